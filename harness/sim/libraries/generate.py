"""Writes the exported functions of a stand-in that no one writes by hand.

Usage: generate.py entries OUTPUT NAMES NOT_SUPPORTED SOURCE...
       generate.py forwarders OUTPUT NAMES VERSION

The stubs and forwarders are assembly, since thousands of C functions would take seconds to compile.
"""

import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from list_names import read_names

# common/routines.h describes this form.
_FAMILY = re.compile(
    r'^EXPORTS\(((?:\s*"[^"]*")+)\)\s*int (\w+)\(const routine \*\w+,?([^)]*)\)', re.M
)


class Entry(NamedTuple):
    name: str
    variant: str  # what the first braces of its pattern gave
    function: str  # that serves its family
    parameters: list[str]  # their types


def expand(pattern: str) -> Iterator[tuple[str, str]]:
    """Each name that the braces give, as a shell's would, and the first choice that it made."""
    parts = re.split(r"\{(.*?)\}", pattern)
    for chosen in itertools.product(*(part.split(",") for part in parts)):
        yield "".join(chosen), "".join(chosen[1:2])


def _type_of(parameter: str) -> str:
    return "void *" if "*" in parameter else " ".join(parameter.split()[:-1])


def entries_in(source: str) -> Iterator[Entry]:
    for patterns, function, parameters in _FAMILY.findall(source):
        types = [_type_of(parameter) for parameter in parameters.split(",") if parameter]
        for pattern in patterns.replace('"', " ").split():
            yield from (Entry(name, variant, function, types) for name, variant in expand(pattern))


def exported_types(entry: Entry) -> list[str]:
    count = "int64_t" if "64" in entry.name else "int"
    return [count if kind == "count" else kind for kind in entry.parameters]


def _wrapper(entry: Entry) -> str:
    declared = ", ".join(f"{kind} p{i}" for i, kind in enumerate(exported_types(entry)))
    passed = "".join(f", p{i}" for i in range(len(entry.parameters)))
    wide = int("64" in entry.name)
    return (
        f"int {entry.function}({', '.join(['const routine *', *entry.parameters])});\n"
        f"int {entry.name}({declared or 'void'}) {{\n"
        f'    static const routine r = {{"{entry.name}", "{entry.variant}", {wide}}};\n'
        f"    return {entry.function}(&r{passed});\n}}\n"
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
    lacking = set(read_names(Path(names))) - {entry.name for entry in found}
    return (
        '#include "sim/libraries/common/routines.h"\n'
        f"const int vl_library_not_supported = {not_supported};\n"
        + "".join(map(_wrapper, found))
        + _assembly(_STUB, sorted(lacking))
    )


def forwarders(names: str, version: str) -> str:
    body = f".symver real_\\name, \\name@{version}\njmp *real_\\name@GOTPCREL(%rip)"
    return _assembly(body, read_names(Path(names)))


if __name__ == "__main__":
    write = entries if sys.argv[1] == "entries" else forwarders
    Path(sys.argv[2]).write_text(write(*sys.argv[3:]))
