"""python_lines.py prepare|collect FOLDER: measures which lines of the package the tests run.

coverage.py would take longer to start in each of thousands of processes than most of them run, and
would lose the lines of those that are killed. So `prepare` compiles the package to bytecode in
which each statement first sets a byte of one shared file. Python loads that bytecode while
PYTHONPYCACHEPREFIX is FOLDER/bytecode. `collect` writes FOLDER/data, for coverage.py to report on.
"""

import ast
import importlib.util
import marshal
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent / "harness/python/vramlab"

# Python's own mmap would keep a descriptor open, which a test of descriptors would see.
_MAP_THE_MARKS = """
def _map(path, size):
    import ctypes, os
    if not os.access(path, os.W_OK):
        return bytearray(size)
    mmap, file, word = ctypes.CDLL(None).mmap, os.open(path, os.O_RDWR), ctypes.c_long
    mmap.restype = ctypes.c_void_p
    read_and_write, shared = 3, 1
    address = mmap(None, word(size), read_and_write, shared, file, word(0))
    os.close(file)
    return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")
_ran = _map({path!r}, {size})
"""


def _sources() -> Iterator[tuple[Path, range]]:
    """Each file, and where the marks of its lines lie. The first stands for no line."""
    start = 0
    for path in sorted(PACKAGE.rglob("*.py")):
        marks = range(start, start := start + len(path.read_bytes().splitlines()) + 1)
        yield path, marks


def _must_come_first(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _marked(block: list[ast.stmt], marks: range, lines: list[int]) -> list[ast.stmt]:
    """`lines` are run on the way into the block, as an `except` is."""
    count = next((i for i, one in enumerate(block) if not _must_come_first(one)), len(block))
    first, rest = block[:count], block[count:]

    def marking(numbers: list[int]) -> list[ast.stmt]:
        texts = ("\n" * (line - 1) + f"_ran[{marks[line]}] = 1" for line in numbers)
        return [ast.parse(text).body[0] for text in texts]

    marked = first + marking(lines + [statement.lineno for statement in first])
    for statement in rest:
        heads = [statement, *getattr(statement, "decorator_list", [])]
        marked += [*marking([head.lineno for head in heads]), statement]
    return marked


def _instrument(path: Path, marks: range, prologue: str) -> ast.Module:
    tree = ast.parse(path.read_bytes())
    count = next((i for i, one in enumerate(tree.body) if not _must_come_first(one)), 1)
    for node in list(ast.walk(tree)):
        entered = [node.lineno] if isinstance(node, ast.ExceptHandler) else []
        entered += [node.pattern.lineno] if isinstance(node, ast.match_case) else []
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list) and block:
                setattr(node, field, _marked(block, marks, entered))
    tree.body[count:count] = ast.parse(prologue).body
    return tree


def prepare(folder: Path) -> None:
    sources = list(_sources())
    size = sources[-1][1].stop
    (folder / "marks").write_bytes(bytes(size))
    prologues = {PACKAGE / "__init__.py": _MAP_THE_MARKS.format(path=f"{folder}/marks", size=size)}
    sys.pycache_prefix = str(folder / "bytecode")
    for path, marks in sources:
        tree = _instrument(path, marks, prologues.get(path, "from vramlab import _ran"))
        code, status = compile(tree, path, "exec", dont_inherit=True), path.stat()
        stamp = struct.pack("<3I", 0, int(status.st_mtime), status.st_size)  # PEP 552
        cached = Path(importlib.util.cache_from_source(str(path)))
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(importlib.util.MAGIC_NUMBER + stamp + marshal.dumps(code))


def collect(folder: Path) -> None:
    from coverage import CoverageData

    ran, sources = (folder / "marks").read_bytes(), list(_sources())
    if len(ran) != sources[-1][1].stop:
        sys.exit("the package changed while its lines were counted; run the tests again")
    data = CoverageData(str(folder / "data"))
    data.add_lines(
        {str(path): [n for n, mark in enumerate(marks) if ran[mark]] for path, marks in sources}
    )
    data.write()


if __name__ == "__main__":
    {"prepare": prepare, "collect": collect}[sys.argv[1]](Path(sys.argv[2]).resolve())
