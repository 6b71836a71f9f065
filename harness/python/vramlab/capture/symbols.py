"""Addresses to functions, files and lines, by whichever addr2line the machine has."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from vramlab.capture import first_files

_READERS = ("addr2line", "llvm-addr2line", "eu-addr2line")
_PATIENCE_SECONDS = 300
_PLACE = re.compile(r"(.+?):(\d+)(?::\d+)?(?: \(discriminator \d+\))?")


class Symbol(NamedTuple):
    function: str = ""
    file: str = ""
    line: int = 0


# An address has a symbol for each function that was inlined there, innermost first.
_known: dict[tuple[str, int], list[Symbol]] = {}


@functools.cache
def reader() -> str | None:
    return next(filter(None, map(shutil.which, _READERS)), None)


def _symbol(function: str, place: str) -> Symbol:
    function = "" if function == "??" else function.partition(" inlined at ")[0]
    found = _PLACE.fullmatch(place)
    if not found or found[1] == "??" or not int(found[2]):
        return Symbol(function)
    return Symbol(function, os.path.normpath(found[1]), int(found[2]))


def parse(output: str) -> dict[int, list[Symbol]]:
    """What `addr2line -a -f -i` prints: each address, then pairs of lines."""
    symbols: dict[int, list[Symbol]] = {}
    current: list[Symbol] = []
    lines = iter(output.split("\n"))
    for line in lines:
        if re.fullmatch("0x[0-9a-f]+", line):
            current = symbols[int(line, 16)] = []
        elif line:
            current.append(_symbol(line, next(lines, "")))
    return symbols


_stretches = functools.cache(first_files.stretches)


def _mend_files(library: str, found: dict[int, list[Symbol]]) -> None:
    for address, (innermost, *_) in ((at, some) for at, some in found.items() if some):
        for start, end, mistaken, file in _stretches(library) if innermost.line else ():
            if start <= address < end and innermost.file == mistaken:
                found[address][0] = innermost._replace(file=file)


def _read(library: str, addresses: set[int]) -> None:
    found = {}
    if (program := reader()) and os.path.isfile(library):  # noqa: PTH113 (it never raises)
        try:
            is_large = os.path.getsize(library) > first_files.LARGEST_LIBRARY  # noqa: PTH202
            program = (is_large and shutil.which("llvm-addr2line")) or program
            done = subprocess.run(
                [program, "-a", "-f", "-i", "-C", "-e", library],
                input="".join(f"{address:#x}\n" for address in addresses).encode(),
                capture_output=True,
                env=os.environ | {"DEBUGINFOD_URLS": "", "LC_ALL": "C"},  # never the network
                timeout=_PATIENCE_SECONDS,
                check=False,
            )
            found = parse(os.fsdecode(done.stdout))
            if not is_large:
                _mend_files(library, found)
        except (OSError, subprocess.TimeoutExpired):
            pass  # the addresses are then shown as they are
    _known.update({(library, at): found.get(at) or [Symbol()] for at in addresses})


def prefetch(places: Iterable[tuple[str, int]]) -> None:
    """Reading a library is what takes the time, so its addresses are best asked for together."""
    missing: dict[str, set[int]] = {}
    for library, address in places:
        if (library, address) not in _known:
            missing.setdefault(library, set()).add(address)
    if missing:
        with ThreadPoolExecutor(min(len(missing), 4)) as pool:
            list(pool.map(_read, missing, missing.values()))


def symbols_at(library: str, address: int) -> list[Symbol]:
    prefetch([(library, address)])
    return _known[library, address]
