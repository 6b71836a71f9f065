"""The places in a subject's code that call CUDA, and how many of them were made to fail.

A site is a call instruction. The cases show those that were reached, and the disassembly any
others that call a CUDA function by name.
"""

import functools
import itertools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from vramlab.capture import symbols
from vramlab.capture.reader import Origin, RawStack
from vramlab.capture.stacks import Frame
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.results.coverage import SiteCoverage
from vramlab.workflows.check.evidence import is_harness, is_system

_LARGEST_DISASSEMBLED = 64 << 20
RUNTIME_FUNCTION = re.compile(
    r"(cudaError(_t)? )?cuda[A-Z]\w+($|[<(])|__cuda|libcudart_static|cudart::"
)
_LABEL = re.compile(r"[0-9a-f]+ <(.*)>:")
_CALL = re.compile(r" *([0-9a-f]+):\t([0-9a-f ]+)\tcall.*<(cu\w+)(?:@[^>]*)?>")
_TAIL_CALL = 0

Place = tuple[str, int]  # a library, and the last byte of a call in it


def is_cuda(library: str) -> bool:
    """Whether it is CUDA itself, or stands in for it."""
    path = Path(library)
    return path.name.startswith(("libcudart.so", "libcuda.so", "libvramlab_driver.so"))


def _place(stack: RawStack) -> Place | None:
    """None where the caller's frame is the suite's."""
    above = list(itertools.dropwhile(lambda frame: is_cuda(frame[0]), stack))
    if not above or is_harness(Path(above[0][0])) or is_system(Path(above[0][0])):
        return None
    library = above[0][0]
    addresses = [at for _, _, at in itertools.takewhile(lambda f: f[0] == library, above)]
    symbols.prefetch((library, at) for at in addresses)
    # On a GPU a static runtime has frames of its own in the subject's library.
    first = 0
    for index, at in enumerate(addresses[:-1]):
        if RUNTIME_FUNCTION.match(symbols.symbols_at(library, at)[-1].function):
            first = index + 1
    return library, addresses[first]


@functools.cache
def _point_of(function: str) -> str | None:
    try:
        return native.points_named(re.sub("(_v\\d|_pt[sd][sz])+$", "", function))[0]
    except VramlabError:
        return None  # such as cudaGetErrorName, which cannot fail


def _calls_by_name(library: str) -> Iterator[tuple[int, str]]:
    program = shutil.which("objdump") or shutil.which("llvm-objdump")
    if not program or not 0 < _size(library) <= _LARGEST_DISASSEMBLED:
        return
    command = [program, "--disassemble", "--demangle", "--wide", library]
    environment = os.environ | {"DEBUGINFOD_URLS": "", "LC_ALL": "C"}
    in_runtime = False
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as dump:
        for line in map(os.fsdecode, dump.stdout or ()):
            if line.endswith(">:\n") and (label := _LABEL.match(line)):
                in_runtime = bool(RUNTIME_FUNCTION.match(label[1]))
            call = "<cu" in line and not in_runtime and _CALL.match(line)
            if call and (point := _point_of(call[3])):
                yield int(call[1], 16) + len(call[2].split()) - 1, point


def _size(library: str) -> int:
    return Path(library).stat().st_size if Path(library).exists() else 0


def _row(place: Place, point: str, counts: list[int]) -> SiteCoverage:
    library, address = place
    frames = [Frame(*symbol, library, address) for symbol in symbols.symbols_at(library, address)]
    frame = next((f for f in frames if not RUNTIME_FUNCTION.match(f.function)), frames[-1])
    known = address != _TAIL_CALL
    return {
        "site": str(frame) if known else f"{Path(library).name} (a tail call to {point})",
        "file": (known and frame.file) or None,
        "line": (frame.line or None) if known else None,
        "function": (known and frame.short_function) or None,
        "point": point,
        "succeeded": counts[0],
        "failed": counts[1],
    }


def measure(library: Path, origins: Iterable[Origin]) -> list[SiteCoverage]:
    """One row for each site, with the fields of any result's `coverage`."""
    own = str(library.resolve())
    by_stack: dict[tuple[RawStack, str], list[int]] = {}
    for origin in origins:
        total = by_stack.setdefault((origin.stack, origin.point), [0, 0])
        total[:] = total[0] + origin.succeeded, total[1] + origin.failed
    symbols.prefetch((own, at) for stack, _ in by_stack for file, _, at in stack if file == own)

    counts: dict[tuple[Place, str], list[int]] = {}
    points: dict[Place, str] = {}
    for (stack, point), (succeeded, failed) in sorted(by_stack.items()):
        place = _place(stack)
        if not place and not succeeded:
            continue  # the suite's own calls have a stack only when they fail
        # One runtime call may make several of the driver's.
        key = (place, points.setdefault(place, point)) if place else ((own, _TAIL_CALL), point)
        total = counts.setdefault(key, [0, 0])
        total[:] = total[0] + succeeded, total[1] + failed
    for name in dict.fromkeys([own, *(name for name, _ in points)]):
        for address, point in _calls_by_name(name):
            if (name, address) not in points:
                counts[(name, address), point] = [0, 0]
    symbols.prefetch(place for place, _ in counts)
    return [_row(place, point, counts[place, point]) for place, point in sorted(counts)]
