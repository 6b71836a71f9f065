"""What sweeps and stacks cost, on the simulator."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarking import PROGRAMS, VRAMLAB, compare

RETRIES = str(PROGRAMS / "retries")


def sweep(flags: list[str], *arguments: str) -> tuple[float, list[str]]:
    """The whole command's seconds, and the outcomes."""
    with tempfile.TemporaryDirectory() as folder:
        result, start = Path(folder, "result.json"), time.perf_counter()
        words = ["sweep", "--backend", "sim", "--json", str(result), *flags, "--", RETRIES]
        subprocess.run([VRAMLAB, *words, *arguments], capture_output=True, check=True)
        seconds = time.perf_counter() - start
        return seconds, [trial["outcome"] for trial in json.loads(result.read_text())["trials"]]


def bench_rate() -> None:
    def each(*flags: str) -> Callable[[], float]:
        return lambda: sweep(list(flags), "500")[0] / 500 * 1000

    peers = {"afresh": each(), "--fork": each("--fork")}
    times = compare("A trial of a small C program, in a sweep of 500", "ms", peers, 3)
    print(f"  trials a second: {1000 / times[0]:.0f} and {1000 / times[1]:.0f}")


def bench_fork() -> None:
    outcomes = []

    def whole(*flags: str) -> Callable[[], float]:
        def measure() -> float:
            seconds, found = sweep(list(flags), "40", "1000")
            outcomes.append(found)
            return seconds

        return measure

    peers = {"--fork": whole("--fork"), "afresh": whole()}
    compare("A sweep of 40 calls, after a start that takes a second", "s", peers, 1)
    print(f"  the outcomes are {'the same' if outcomes[0] == outcomes[1] else 'NOT the same'}")


def many_sites(count: int, folder: Path) -> Path:
    """A program that allocates once in each of so many functions."""
    lines = ["int cudaMalloc(void **, unsigned long), cudaFree(void *);", "static void *p;"]
    lines += [
        f"void f{n}(void) {{ if (!cudaMalloc(&p, 4096)) cudaFree(p); }}" for n in range(count)
    ]
    lines += ["int main(void) {", *(f"f{n}();" for n in range(count)), "}"]
    source, program = folder / f"sites{count}.c", folder / f"sites{count}"
    source.write_text("\n".join(lines))
    runtime = PROGRAMS.parent / "native/sim/libcudart.so.13"
    link = [str(runtime), "-Wl,--allow-shlib-undefined"]
    subprocess.run(["cc", "-g", source, "-o", program, *link], check=True)
    return program


def cost_of_sweep(program: Path) -> tuple[float, float]:
    """The CPU seconds of all its processes, and the MiB of the largest."""
    words = [VRAMLAB, "sweep", "--backend", "sim", "-j1", "--", str(program)]
    silence = [(os.POSIX_SPAWN_OPEN, file, os.devnull, os.O_WRONLY, 0) for file in (1, 2)]
    _, status, usage = os.wait4(os.posix_spawn(VRAMLAB, words, os.environ, file_actions=silence), 0)
    assert not status
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def bench_sites() -> None:
    with tempfile.TemporaryDirectory() as folder:
        programs = [many_sites(count, Path(folder)) for count in (100, 1000)]
        rounds = [[cost_of_sweep(program) for program in programs] for _ in range(3)]
    print("A sweep of 100 sites, and one of 1,000 (median of 3)")
    for index, unit in enumerate(("CPU s", "MiB")):
        few, many = (statistics.median(one[which][index] for one in rounds) for which in (0, 1))
        print(f"  {few:.1f} and {many:.1f} {unit}: {many / few:.1f}x")


def bench_stacks(depth: int) -> None:
    def pair(*flags: str) -> Callable[[], float]:
        words = [
            VRAMLAB,
            "run",
            "--backend",
            "sim",
            *flags,
            "--",
            RETRIES,
            "500000",
            "0",
            str(depth),
        ]
        return lambda: float(
            subprocess.run(words, capture_output=True, check=True).stderr.split()[0]
        )

    peers = {"--no-stacks": pair("--no-stacks"), "with stacks": pair()}
    without, with_stacks = compare(
        f"cudaMalloc and free, {depth} frames below main", "ns", peers, 5
    )
    print(f"  a stack: {with_stacks - without:.0f} ns")


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    bench_rate()
    bench_fork()
    bench_sites()
    for frames in (1, 100):
        bench_stacks(frames)
