"""Kernels on the simulator, with every check on, against plain C loops that do the same."""

import os
import shutil
import subprocess
import sys
import tempfile

from benchmarking import ROOT, compare, wall_milliseconds

SOURCES = ROOT / "fixtures/kernels"
RUN = [sys.executable, "-m", "vramlab", "run", "--backend", "sim", "--"]


def seconds_on(cores: list[int], program: str) -> dict[str, tuple[float, float]]:
    """For each kernel, its time and that of its loop."""
    command = ["taskset", "-c", ",".join(map(str, cores)), *RUN, program]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return {name: (float(kernel), float(loop)) for name, kernel, loop in map(str.split, lines)}


def bench_kernels() -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nvcc", "-O2", SOURCES / "speed.cu", "-o", f"{folder}/speed"], check=True)
        alone, together = (seconds_on(used, f"{folder}/speed") for used in (cores[:1], cores))
    print("Kernels on the simulator (best of 5)")
    for name, (kernel, loop) in alone.items():
        print(
            f"  {name:<12} {kernel * 1e3:6.1f} ms on one core, {kernel / loop:4.1f}x a C loop (the "
            f"target is 20x); {len(cores)} cores give {kernel / together[name][0]:.2f}x"
        )


def bench_start() -> None:
    with tempfile.TemporaryDirectory() as folder:
        peers = {}
        for name, flag in {
            "holds no kernel": "-UKERNELS",
            "holds 100 kernels": "-DKERNELS",
        }.items():
            program = f"{folder}/idle{flag}"
            subprocess.run(["nvcc", flag, SOURCES / "idle.cu", "-o", program], check=True)
            peers[name] = wall_milliseconds(
                *RUN, "sh", "-c", 'for i in $(seq 50); do "$0"; done', program
            )
        compare("50 starts of a program that launches nothing", "ms", peers, 5)


if __name__ == "__main__":
    if shutil.which("nvcc"):
        bench_kernels()
        bench_start()
    else:
        print("The kernels' benchmark is left out: it needs nvcc")
