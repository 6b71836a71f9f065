"""Writes the exported functions of a stand-in that no one writes by hand.

Usage: generate_entries.py entries OUTPUT NAMES NOT_SUPPORTED SOURCE...
       generate_entries.py forwarders OUTPUT NAMES VERSION

The stubs and forwarders are assembly, since thousands of C functions would take seconds to compile.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from list_names import read_names
from size_queries import DIMENSIONS, SizeQuery, expand, size_queries

# common/routines.h describes this form.
_FAMILY = re.compile(
    r'^EXPORTS\(((?:\s*"[^"]*")+)\)\s*int (\w+)\(const routine \*\w+,?([^)]*)\)', re.M
)


class Entry(NamedTuple):
    name: str
    variant: str  # what the first braces of its pattern gave
    function: str  # that serves its family
    parameters: list[str]  # their types
    workspace: int | None  # the place of `work`, if its size comes next


def _type_of(parameter: str) -> str:
    return "void *" if "*" in parameter else " ".join(parameter.split()[:-1])


def entries_in(source: str) -> Iterator[Entry]:
    for patterns, function, parameters in _FAMILY.findall(source):
        types = [_type_of(parameter) for parameter in parameters.split(",") if parameter]
        found = re.search(r"\*work,\s+(int length|size_t bytes)", parameters)
        workspace = parameters[: found.start()].count(",") if found else None
        for pattern in patterns.replace('"', " ").split():
            yield from (Entry(*named, function, types, workspace) for named in expand(pattern))


def exported_types(entry: Entry) -> list[str]:
    count = "int64_t" if "64" in entry.name else "int"
    return [count if kind == "count" else kind for kind in entry.parameters]


def _wrapper(entry: Entry) -> str:
    declared = ", ".join(f"{kind} p{i}" for i, kind in enumerate(exported_types(entry)))
    passed = "".join(f", p{i}" for i in range(len(entry.parameters)))
    wide = int("64" in entry.name)
    check = ""
    if (at := entry.workspace) is not None:
        check = f"    if (!p{at} && p{at + 1} > 0) return refuse_null_workspace(&r);\n"
    return (
        f"int {entry.function}({', '.join(['const routine *', *entry.parameters])});\n"
        f"int {entry.name}({declared or 'void'}) {{\n"
        f'    static const routine r = {{"{entry.name}", "{entry.variant}", {wide}}};\n'
        f"{check}    return {entry.function}(&r{passed});\n}}\n"
    )


def _query_type(query: SizeQuery, word: str) -> str:
    if word == "f":
        return "double" if query.variant[0] in "DZ" else "float"
    if word[0] in "hpo$>":
        return "void *"
    return "int64_t" if word.isupper() else "int"


def _size_query(query: SizeQuery) -> str:
    words = [
        part for word in query.parameters for part in {">zz": (">z", ">host")}.get(word, [word])
    ]
    declared = ", ".join(f"{_query_type(query, word)} p{i}" for i, word in enumerate(words))
    fields = {"h": "handle", "t": "type", ">i": "as_int", ">z": "as_size", ">host": "for_host"}
    fields |= {letter: f"shape[{i}]" for i, letter in enumerate(DIMENSIONS)}
    given: dict[str, str] = {}
    for i, word in enumerate(words):
        if field := fields.get(word.lower()):
            given.setdefault(field, f"p{i}")
    given.setdefault("type", "NO_TYPE")
    options = [f"p{i}" for i, word in enumerate(words) if "|" in word]
    given |= {f"options[{i}]": option for i, option in enumerate(options)}
    listed = "".join(f", .{field} = {value}" for field, value in given.items())
    return (
        f"int {query.name}({declared}) {{\n"
        f'    return answer_size_query(&(size_query){{.name = "{query.name}"{listed}}});\n}}\n'
    )


def _assembly(body: str, names: list[str]) -> str:
    """Defines each name as `body`, which has it as \\name. A definition in C takes its place."""
    lines = [".pushsection .text", ".macro define name", r".weak \name", r".type \name, @function"]
    lines += [r"\name:", *body.splitlines(), r".size \name, . - \name", ".endm"]
    lines += [*(f"define {name}" for name in names), ".popsection"]
    quoted = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return "__asm__(\n" + "".join(f'"{line}\\n"\n' for line in quoted) + ");\n"


_STUB = r"""lea 1f(%rip), %rdi
jmp vl_library_lacks
.pushsection .rodata
1: .asciz "\name"
.popsection"""


def entries(names: str, not_supported: str, *sources: str) -> str:
    found = [entry for source in sources for entry in entries_in(Path(source).read_text())]
    exported = set(read_names(Path(names)))
    queries = [query for query in size_queries() if query.name in exported]
    lacking = exported - {entry.name for entry in found} - {query.name for query in queries}
    return (
        '#include "sim/libraries/common/routines.h"\n'
        '#include "sim/libraries/common/sizes.h"\n'
        f"const int vl_library_not_supported = {not_supported};\n"
        + "".join(map(_wrapper, found))
        + "".join(map(_size_query, queries))
        + _assembly(_STUB, sorted(lacking))
    )


def forwarders(names: str, version: str) -> str:
    body = f".symver real_\\name, \\name@{version}\njmp *real_\\name@GOTPCREL(%rip)"
    return _assembly(body, read_names(Path(names)))


if __name__ == "__main__":
    write = entries if sys.argv[1] == "entries" else forwarders
    Path(sys.argv[2]).write_text(write(*sys.argv[3:]))
