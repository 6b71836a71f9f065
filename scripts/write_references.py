"""Writes the reference pages and the list of exported symbols. scripts/references runs it."""

import argparse
import ast
import functools
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from vramlab.cli import commands
from vramlab.cli.arguments import Parser
from vramlab.machine import native

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "harness/python/vramlab"
GENERATED = "`scripts/references` writes this page from the code; change that, and run it again."

# NVIDIA's names follow its headers, C++ templates the compiler, and gcov's the build.
_NOT_OURS = (
    r"(__cuda|cuda|cu|cupti|nvml|nvtx)[A-Z].*|lib.*\.so.*|_Z.*|__gcov.*|mangle_path"
    r"|(cublas|cudnn|(__)?cufft|curand|cusolver|cusparse|pegasus|p?nccl).*|vl_library_request"
)
_PYTHON_MODULES = {"testing": "testing.md#python", "torch": "pool.md", "cupy": "pool.md"}
_C_INTRODUCTION = f"""\
# The C API

{GENERATED}

Each header has its types and, beside each function, its contract. Failure is a `vl_status`, with a
message in a `vl_error`. Tables open with their size and version, and grow only at their end.
[Installing](../guides/install.md#cmake-and-pkg-config) shows how to link."""
_PYTHON_INTRODUCTION = f"""\
# The Python API

{GENERATED}

Only these names, and pytest's [markers](testing.md#pytest), are public. Bad input raises
`vramlab.errors.VramlabError` or `ValueError`. To drive a command from Python, start it with
`--json` and read the [result](formats.md)."""


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _argument_row(action: argparse.Action) -> str:
    value = [] if action.nargs == 0 else [str(action.metavar or action.dest.upper())]
    form = " ".join(filter(None, [", ".join(action.option_strings), *value]))
    text = re.sub(r"[*<]", r"\\\g<0>", Parser.help_of(action))
    text += "; may be repeated" if Parser.repeats(action) and "repeated" not in text else ""
    return f"| `{_cell(form)}` | {_cell(text)} |"


def command_line() -> Iterator[str]:
    yield f"# The command line\n\n{GENERATED}\n\n| Command | Does |\n|---|---|"
    yield from (f"| [`{name}`](#{name}) | {commands.summary(name)} |" for name in commands.names())
    yield from (f"| `{_cell(flag)}` | {text} |" for flag, text in commands.QUERIES.items())
    yield "\nA long flag can be a [setting](../guides/install.md#settings) in `pyproject.toml`."
    for name in commands.names():
        parser = commands.parser(name)
        operands = [
            {"?": "[{}]", "+": "{}..."}.get(str(action.nargs), "{}").format(action.metavar)
            for action in parser.operands
        ]
        usage = (parser.usage or " ".join(["%(prog)s [OPTION]...", *operands])) % vars(parser)
        yield f"\n## {name}\n\n```\n{usage}\n```\n\n{parser.description}\n"
        yield "| Argument | Meaning |\n|---|---|"
        arguments = [*parser.operands, *parser.options]
        yield from (_argument_row(action) for action in arguments if action.dest != "help")
        yield f"\n```\n{parser.epilog}\n```"


@functools.cache
def exported() -> dict[str, list[str]]:
    """By library, in the native directory."""
    folder = native.directory()
    paths = [*folder.rglob("*.so"), *folder.rglob("*.so.*[0-9]")]
    files = sorted(str(path.relative_to(folder)) for path in paths)
    command = ["nm", "--dynamic", "--defined-only", "--format=posix", "--print-file-name", *files]
    table = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    found: dict[str, list[str]] = {file: [] for file in files}
    for file, name in sorted(set(re.findall(r"(?m)^(\S+): ([^ @]+)", table))):
        if not re.fullmatch(_NOT_OURS, name):
            found[file].append(name)
    return found


def export_list() -> Iterator[str]:
    yield "# What each library exports beside NVIDIA's own names; scripts/references writes it."
    yield "# A name may leave a library that has a pkg-config file only with a new major version."
    for library, names in exported().items():
        yield from (f"{library} {name}" for name in names)


def declarations(header: Path) -> dict[str, str]:
    """Each function's name, and its declaration on one line."""
    code = re.sub(r"/\*.*?\*/|//[^\n]*|^#[^\n]*", "", header.read_text(), flags=re.S | re.M)
    found = re.findall(r"\bVL_\w*API\s+([^;{(]*?(\w+)\([^;{]*\))\s*;", code)
    return {name: " ".join(text.split()) for text, name in found}


def headers() -> list[Path]:
    return sorted(ROOT.glob("*/include/vramlab/*.h"), key=lambda path: path.name)


def c_api() -> Iterator[str]:
    exports = exported()
    packages = sorted(path.stem for path in (native.directory() / "pkgconfig").glob("*.pc"))
    yield _C_INTRODUCTION
    for header in headers():
        comment = re.match(r"(?s)/\*(.*?)(\n \*\n|\*/)", header.read_text())
        about = _cell(re.sub(r"\n \*", " ", comment[1])) if comment else ""
        about = re.sub(r"<vramlab/[\w.]+>", r"`\g<0>`", about)
        link = f"[`<vramlab/{header.name}>`](../../{header.relative_to(ROOT)})"
        yield f"\n## {header.name}\n\n{link}. {about}"
        functions = declarations(header)
        for package in packages:
            if functions.keys() & exports[f"lib/lib{package.replace('-', '_')}.so"]:
                target = package.removeprefix("vramlab-")
                yield f"\nLink with `vramlab::{target}` in CMake, or pkg-config's `{package}`."
        if functions:
            yield "\n```c\n" + "".join(f"{text};\n" for text in functions.values()) + "```"


def _definitions(module: str) -> dict[str, ast.stmt]:
    """Read and not imported, since importing may need a framework."""
    found: dict[str, ast.stmt] = {}
    for node in ast.parse((PACKAGE / f"{module}.py").read_bytes()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign):
            found[ast.unparse(node.targets[0])] = node
        elif isinstance(node, ast.ImportFrom) and node.module == "vramlab.frameworks.bindings":
            found = _definitions("frameworks/bindings") | found
    return found


def _signature(name: str, function: ast.FunctionDef) -> str:
    if any(ast.unparse(decorator) == "property" for decorator in function.decorator_list):
        return f"{name}: {ast.unparse(function.returns or function)}"
    parameters = re.sub("^self(, )?", "", ast.unparse(function.args))
    returns = function.returns and function.name != "__init__" and ast.unparse(function.returns)
    return f"{name}({parameters})" + (f" -> {returns}" if returns else "")


def _python_entry(node: ast.stmt) -> Iterator[str]:
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    lines = [_signature(node.name, node)] if isinstance(node, ast.FunctionDef) else []
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(ast.unparse, node.bases))
        lines.append(f"class {node.name}" + (f"({bases})" if bases else ""))
        for member in node.body:
            if isinstance(member, ast.AnnAssign):
                lines.append(f"    {ast.unparse(member)}")
            elif isinstance(member, ast.FunctionDef) and re.match("[^_]|__init__", member.name):
                lines.append(f"    {_signature(member.name, member)}")
    yield f"\n### {node.name}\n\n```\n" + "\n".join(lines) + "\n```"
    yield from [f"\n{text}"] if (text := ast.get_docstring(node)) else []


def python_api() -> Iterator[str]:
    yield _PYTHON_INTRODUCTION
    for module, page in _PYTHON_MODULES.items():
        yield f"\n## vramlab.{module}\n\n[{page.partition('#')[0]}]({page}) has examples."
        definitions = _definitions(module)
        public = definitions["__all__"]
        assert isinstance(public, ast.Assign)
        for name in ast.literal_eval(public.value):
            yield from _python_entry(definitions[name])


FILES: dict[str, Callable[[], Iterator[str]]] = {
    "docs/reference/cli.md": command_line,
    "docs/reference/c-api.md": c_api,
    "docs/reference/python-api.md": python_api,
    "fixtures/formats/exports.txt": export_list,
}


def text_of(name: str) -> str:
    return "".join(f"{line}\n" for line in FILES[name]())


if __name__ == "__main__":
    for name in FILES:
        (ROOT / name).write_text(text_of(name))
