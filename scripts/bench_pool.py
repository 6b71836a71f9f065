"""The pool beside other allocators, on a GPU. pool.md gives the method and the figures."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarking import PROGRAMS, ROOT, VRAMLAB, compare, output

os.environ["VRAMLAB_NATIVE"] = str(PROGRAMS.parent / "native")

from vramlab.machine.backend import choose_backend, find_runtime
from vramlab.workflows.replay.contenders import find_contender

TRACES = sorted((ROOT / "fixtures/traces").glob("*.csv.gz"))
ROUNDS = 5


def pair_nanoseconds(name: str, threads: int, stream: str) -> Callable[[], float]:
    subject, options = find_contender(name)
    pairs = {"pool": 1_000_000, "cub": 10_000}.get(name, 100_000)
    words = map(str, (PROGRAMS / "warm_pairs", threads, stream, pairs, subject.library, *options))
    command = list(words)
    return lambda: output(*command)[0]


def warm_pairs() -> None:
    for stream in ("default", "own"):
        names = ("pool", "torch", "cub", "cuda-async")
        peers = {name: pair_nanoseconds(name, 1, stream) for name in names}
        peers["pool, 8 threads"] = pair_nanoseconds("pool", 8, stream)
        medians = compare(f"A warm pair, on the thread's {stream} stream", "ns", peers, ROUNDS)
        print(f"  8 threads give {medians[0] / medians[-1]:.1f}x the throughput of one")


def replayed(trace: Path, *flags: str) -> dict[str, Any]:
    with tempfile.NamedTemporaryFile() as file:
        command = [VRAMLAB, "replay", str(trace), "--backend", "gpu", "--json", file.name, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode > 1:
            sys.exit(done.stdout + done.stderr)
        result: dict[str, Any] = json.loads(Path(file.name).read_text())
    return result


def replays() -> None:
    print(f"Replays (median of {ROUNDS}): reserved over live, then time, for the pool and for")
    print("PyTorch with expandable segments; then the pool on a card of 1.01x the live bytes")
    ratios = []
    for trace in TRACES:
        flags = ("--allocator", "pool", "--allocator", "torch-expandable")
        results = [replayed(trace, *flags) for _ in range(ROUNDS)]
        sides = list(zip(*(result["allocators"] for result in results), strict=True))
        memory = [max(row["reserved_over_live"] for row in side) for side in sides]
        ours, theirs = (statistics.median(row["seconds"] * 1e3 for row in side) for side in sides)
        limit = str(results[0]["peak_live_bytes"] * 101 // 100)
        tight = replayed(trace, "--allocator", "pool", "--limit", limit)["allocators"][0]
        ratios.append((*memory, ours / theirs))
        print(
            f"  {trace.name.partition('.')[0]:<22}{memory[0]:7.3f}{memory[1]:7.3f}"
            f"{ours:8.1f} ms{theirs:8.1f} ms{ours / theirs:6.2f}x  ",
            f"{tight['seconds'] * 1e3:.0f} ms" if tight["completed"] else "did not complete",
            flush=True,
        )
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"  {'geometric mean':<22}{means[0]:7.3f}{means[1]:7.3f}{means[2]:28.2f}x")


def training() -> None:
    peaks = {}

    def step_milliseconds(allocator: str) -> Callable[[], float]:
        def measure() -> float:
            script = str(ROOT / "fixtures/frameworks/train_on.py")
            milliseconds, peaks[allocator], *_ = output(sys.executable, script, allocator, "150")
            return milliseconds

        return measure

    compare("A training step", "ms", {n: step_milliseconds(n) for n in ("default", "pool")}, 3)
    print(f"  peak MiB reserved: {peaks}")


if __name__ == "__main__":
    if choose_backend("auto").simulated:
        print("The pool's benchmarks need a GPU, and PyTorch")
        sys.exit()
    folders = (os.environ.get("LD_LIBRARY_PATH"), str(find_runtime().parent))
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    for part in (warm_pairs, replays, training):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
