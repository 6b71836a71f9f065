"""check_includes.py [ROOT]: holds each quoted #include to the directions of architecture.md.

It also fails for a folder of C that has no row here, and if fixtures/ installs anything.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

_COMMON = ("base", "interfaces")
_SUITES = (*_COMMON, "core", "subjects", "conformance/framework")
# What a folder of harness/ may include beside itself. The longest row that holds a file applies.
_HARNESS = {
    "include": (),
    "base": (),
    "core": ("base",),
    "subjects": ("base",),
    "interfaces": ("base", "core"),
    "traces": ("base", "core"),
    "loader": _COMMON,
    "control": _COMMON,
    "shim": (*_COMMON, "core"),
    "profile_agent": (*_COMMON, "core"),
    "copier": ("base", "core"),
    "sim": (*_COMMON, "core/cuda_errors.h"),
    "sim/kernels": _COMMON,
    "sim/libraries": _COMMON,
    "sim/pytorch": _COMMON,
    "replay": ("base", "core", "subjects", "traces/events.h"),
    "conformance/framework": _SUITES,
    "conformance/allocator": _SUITES,
    "conformance/adapter": (*_SUITES, "conformance/allocator"),
    "conformance/dispatcher": _SUITES,
    "conformance/executable": _SUITES,
    "conformance/profiler": _SUITES,
}
MAY_INCLUDE = {
    "allocators": (),
    "profiler": (),
    **{
        f"harness/{folder}": tuple(f"harness/{name}" for name in allowed)
        for folder, allowed in _HARNESS.items()
    },
}
_FREE_FOLDERS = {"tests", "fuzz", "python"}
_SUFFIXES = {".c", ".h", ".cpp", ".def"}


def _resolve(root: Path, source: Path, name: str) -> Path | None:
    """None for a generated file."""
    for folder in source.parent, Path("harness"), Path("allocators"):
        if (root / folder / name).exists():
            return Path(os.path.normpath(folder / name))
    return None


def _include_problems(root: Path, source: Path) -> Iterator[str]:
    rows = [folder for folder in MAY_INCLUDE if source.is_relative_to(folder)]
    if not rows:
        yield f"{source}: its folder has no row in ci/check_includes.py"
        return
    own = max(rows, key=len)
    for number, line in enumerate((root / source).read_text().splitlines(), 1):
        include = re.match(r'\s*#\s*include "(.+?)"', line)
        target = include and _resolve(root, source, include[1])
        if target and not any(target.is_relative_to(name) for name in (own, *MAY_INCLUDE[own])):
            yield f"{source}:{number}: {own}/ may not include {target}"


def problems(root: Path) -> Iterator[str]:
    for part in "harness", "allocators", "profiler":
        for path in sorted((root / part).rglob("*")):
            source = path.relative_to(root)
            if path.suffix in _SUFFIXES and _FREE_FOLDERS.isdisjoint(source.parts):
                yield from _include_problems(root, source)
    for path in sorted((root / "fixtures").rglob("CMakeLists.txt")):
        if re.search(r"\b(vramlab_ship|vramlab_stand_in|install)\s*\(", path.read_text()):
            yield f"{path.relative_to(root)}: nothing in fixtures/ may be installed"


if __name__ == "__main__":
    found = [*problems(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1]))]
    sys.exit("\n".join(found) or None)
