"""What the benchmarks share. Peers take turns, so that drift hits each alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
VRAMLAB = str(ROOT / "scripts/vramlab")
PROGRAMS = ROOT / "build/release/programs"


def output(*command: str) -> list[float]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return [float(word) for word in done.stdout.split()]


def compare(
    title: str, unit: str, peers: dict[str, Callable[[], float]], rounds: int
) -> list[float]:
    samples = [[measure() for measure in peers.values()] for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*samples, strict=True)]
    print(f"{title} (median of {rounds})")
    for name, median in zip(peers, medians, strict=True):
        print(f"  {name:<30}{median:>10.1f} {unit:<4}{median / medians[0]:>8.3f}x", flush=True)
    return medians


def average(measures: list[Callable[[], float]]) -> Callable[[], float]:
    return lambda: statistics.mean(measure() for measure in measures)


def wall_milliseconds(*command: str) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        output(*command)
        return (time.perf_counter() - start) * 1000

    return measure
