"""The pool beside other allocators, on a GPU. docs/benchmarks.md gives the method and figures."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from benchmarking import PROGRAMS, ROOT, VRAMLAB, compare, output

os.environ["VRAMLAB_NATIVE"] = str(PROGRAMS.parent / "native")

from vramlab.machine.backend import choose_backend, find_runtime
from vramlab.results.replay import ReplayResult
from vramlab.workflows.replay.contenders import find_contender

TRACES = ROOT / "fixtures/traces"
ROUNDS = int(os.getenv("ROUNDS", "5"))


class JobFigures(TypedDict):
    """What fixtures/models/steps.py prints."""

    job: str
    allocator: str
    allocated: int
    reserved: int
    losses: list[float]
    milliseconds: list[float]


def pair_nanoseconds(name: str, threads: int, stream: str) -> Callable[[], float]:
    subject, options = find_contender(name)
    pairs = 1_000_000 if "pool" in name else 10_000 if name == "cub" else 100_000
    words = map(str, (PROGRAMS / "warm_pairs", threads, stream, pairs, subject.library, *options))
    command = list(words)
    return lambda: output(*command)[0]


def warm_pairs() -> None:
    for stream in ("default", "own"):
        names = ("torch-pool", "torch", "cub", "cuda-async", "pool")
        peers = {name: pair_nanoseconds(name, 1, stream) for name in names}
        peers["pool, 8 threads"] = pair_nanoseconds("pool", 8, stream)
        medians = compare(f"A warm pair, on the thread's {stream} stream", "ns", peers, ROUNDS)
        print(f"  8 threads give {medians[-2] / medians[-1]:.1f}x the throughput of one")


def replayed(trace: Path, *flags: str) -> ReplayResult:
    with tempfile.NamedTemporaryFile() as file:
        command = [VRAMLAB, "replay", str(trace), "--backend", "gpu", "--json", file.name, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode > 1:
            sys.exit(done.stdout + done.stderr)
        result: ReplayResult = json.loads(Path(file.name).read_text())
    return result


def replays(traces: list[Path]) -> None:
    print(f"Replays (median of {ROUNDS}): reserved over live, then time, for the pool and for")
    print("PyTorch with expandable segments; then the pool on a card of 1.01x the live bytes")
    ratios = []
    for trace in sorted(traces):
        flags = ("--allocator", "pool", "--allocator", "torch-expandable")
        results = [replayed(trace, *flags) for _ in range(ROUNDS)]
        sides = list(zip(*(result["allocators"] for result in results), strict=True))
        memory = [max(row["reserved_over_live"] for row in side) for side in sides]
        ours, theirs = (statistics.median(row["seconds"] * 1e3 for row in side) for side in sides)
        limit = str(results[0]["peak_live_bytes"] * 101 // 100)
        tight = replayed(trace, "--allocator", "pool", "--limit", limit)["allocators"][0]
        ratios.append((*memory, ours / theirs))
        print(
            f"  {trace.name.partition('.')[0]:<30}{memory[0]:7.3f}{memory[1]:7.3f}"
            f"{ours:8.1f} ms{theirs:8.1f} ms{ours / theirs:6.2f}x  ",
            f"{tight['seconds'] * 1e3:.0f} ms" if tight["completed"] else "did not complete",
            flush=True,
        )
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"  {'geometric mean':<30}{means[0]:7.3f}{means[1]:7.3f}{means[2]:28.2f}x")


def tuned() -> None:
    replays([*TRACES.glob("*.csv.gz"), *TRACES.glob("jobs/*.csv.gz")])


def held_out() -> None:
    replays([*TRACES.glob("held_out/*.csv.gz")])


def jobs() -> None:
    command = [sys.executable, str(ROOT / "fixtures/models/steps.py")]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "harness/python")}
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    figures: list[JobFigures] = [json.loads(line) for line in lines if line.startswith('{"job"')]
    figures.sort(key=lambda run: (run["job"], run["allocator"] == "vramlab"))
    print("Jobs, on the pool over PyTorch's allocator: peak allocated, peak reserved and the")
    print("median step; then how far apart the first losses are, and the furthest")
    for theirs, ours in zip(figures[::2], figures[1::2], strict=True):
        step = statistics.median(ours["milliseconds"]) / statistics.median(theirs["milliseconds"])
        losses = zip(ours["losses"], theirs["losses"], strict=True)
        apart = [abs(one / other - 1) for one, other in losses] or [0]
        print(
            f"  {ours['job']:<30}{ours['allocated'] / theirs['allocated']:7.3f}"
            f"{ours['reserved'] / theirs['reserved']:7.3f}{step:7.3f}"
            f"{apart[0]:9.1e}{max(apart):9.1e}"
        )


if __name__ == "__main__":
    if choose_backend("auto").simulated:
        print("The pool's benchmarks need a GPU, and PyTorch")
        sys.exit()
    folders = (os.environ.get("LD_LIBRARY_PATH"), str(find_runtime().parent))
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    for part in (warm_pairs, tuned, held_out, jobs):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
