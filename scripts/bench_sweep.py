"""What sweeps, fits and stacks cost. PyTorch's parts need it, and GPT-2's needs transformers."""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarking import PROGRAMS, ROOT, VRAMLAB, compare, output

from vramlab.machine.backend import choose_backend

RETRIES = str(PROGRAMS / "retries")
JOBS = ROOT / "fixtures/frameworks"


def seconds_of(words: str, *command: str, backend: str = "sim") -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        line = [VRAMLAB, *words.split(), "--backend", backend, "--", *command]
        subprocess.run(line, capture_output=True, check=True)
        return time.perf_counter() - start

    return measure


def bench_rate(calls: int) -> None:
    def each(flags: str) -> Callable[[], float]:
        whole = seconds_of(f"sweep {flags}", RETRIES, str(calls))
        return lambda: whole() / calls * 1e6

    peers = {"by default": each(""), "--cold": each("--cold")}
    peers["a bare fork, exit and wait"] = lambda: output(str(PROGRAMS / "bare_forks"))[0] / 1000
    times = compare(f"A trial of a small C program, in a sweep of {calls}", "us", peers, 3)
    print(f"  a second: {', '.join(f'{1e6 / one:.0f}' for one in times)}")


def bench_job(title: str, script: str, rounds: int) -> None:
    command = sys.executable, str(JOBS / script)
    peers = {name: seconds_of(name, *command) for name in ("run", "fit", "sweep")}
    peers["run"]()  # which may build the simulator's operators
    compare(title, "s", peers, rounds)


def bench_on_a_gpu() -> None:
    command = sys.executable, str(JOBS / "convolve.py")
    peers = {
        name: seconds_of(name, *command, backend="gpu")
        for name in ("sweep", "sweep -j1", "sweep --cold")
    }
    compare("The README's sweep, on a GPU", "s", peers, 1)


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
    has_torch = importlib.util.find_spec("torch")
    if has_torch and not choose_backend("auto").simulated:
        bench_on_a_gpu()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    bench_rate(500)
    if has_torch:
        bench_job("A PyTorch script with ten tensors", "ten_tensors.py", 3)
    if has_torch and importlib.util.find_spec("transformers"):
        bench_job("Three training steps of GPT-2", "gpt2_steps.py", 1)
    bench_sites()
    for frames in (1, 100):
        bench_stacks(frames)
