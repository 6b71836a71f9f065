"""Replays ten million events on the simulator. docs/reference/replay.md gives the figures."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarking import PROGRAMS, VRAMLAB, output

EVENTS, LIVE = 10_000_000, 1000


def replacements() -> Iterator[tuple[int, int, int, int]]:
    """A slot, and the step at which its block began, its step now and its size."""
    draw = random.Random(1).random
    blocks = [(0, 0)] * LIVE
    for step in range(1, EVENTS // 2 + 1):
        slot = int(draw() * LIVE)
        size = int(2 ** (8 + 16 * draw()))
        yield slot, *blocks[slot], size
        blocks[slot] = step, size


def events() -> Iterator[str]:
    yield "op,id,bytes,stream\n"
    for step, (slot, old, old_size, size) in enumerate(replacements(), 1):
        yield (
            f"free,{old},{old_size},{slot % 2}\n" * bool(old) + f"alloc,{step},{size},{slot % 2}\n"
        )


def rmm() -> Iterator[str]:
    yield "Thread,Time,Action,Pointer,Size,Stream\n"
    for step, (slot, old, old_size, size) in enumerate(replacements(), 1):
        start = f"{4711 + slot % 4},09:15:02.{step % 10**6:06},"
        yield f"{start}free,{0x7F00_0000_0000 + old * 256:#x},{old_size},0\n" * bool(old)
        yield f"{start}allocate,{0x7F00_0000_0000 + step * 256:#x},{size},0\n"


def minimalloc() -> Iterator[str]:
    yield "id,lower,upper,size\n"
    for step, (_, old, old_size, _) in enumerate(replacements(), 1):
        yield f"b{old},{old},{step},{old_size}\n" * bool(old)


def measure(name: str, trace: Path) -> None:
    command = [VRAMLAB, "replay", str(trace), "--backend", "sim", "--allocator", "pool"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    seconds = time.perf_counter() - start
    print(f"  {name:<30}{seconds:>10.1f} s{usage.ru_maxrss / 1024:>10.0f} MiB", flush=True)


if __name__ == "__main__":
    print("Ten million events through the pool, on the simulator: time, and the largest process")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace")
        for lines in (events, rmm, minimalloc):
            with path.open("w") as file:
                file.writelines(lines())
            measure(lines.__name__, path)
        pairs = EVENTS * 2 // 5  # it first warms up with a quarter as many
        program = (str(PROGRAMS / "pairs"), "async", str(LIVE), str(pairs), str(1 << 24))
        output(VRAMLAB, "run", "--backend", "sim", "--capture", str(path), "--", *program)
        measure("capture", path)
