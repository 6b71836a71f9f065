"""What interception and the simulator cost."""

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable

from benchmarking import PROGRAMS, ROOT, VRAMLAB, average, compare, output, wall_milliseconds

from vramlab.machine.backend import choose_backend, find_runtime

PAIRS = str(PROGRAMS / "pairs")
ON_GPU = [VRAMLAB, "run", "--backend", "gpu", "--limit", "90%", "--"]
ON_SIMULATOR = [VRAMLAB, "run", "--backend", "sim", "--"]
SANITIZER = ["compute-sanitizer", "--log-file", os.devnull]


def pair_time(*command: str) -> Callable[[], float]:
    return lambda: output(*command)[0]


def gpu_wrappers() -> dict[str, list[str]]:
    wrappers = {"plain": [], "vramlab": ON_GPU}
    return wrappers | ({"compute-sanitizer": SANITIZER} if shutil.which(SANITIZER[0]) else {})


def bench_async_pair() -> None:
    peers = {
        name: pair_time(
            *wrapper,
            PAIRS,
            "async",
            "256",
            "30000" if wrapper is SANITIZER else "300000",
            str(4 << 20),
        )
        for name, wrapper in gpu_wrappers().items()
    }
    compare("cudaMallocAsync and free, 256 live blocks of 256 B to 4 MiB", "ns", peers, 5)


def bench_training_step() -> None:
    def start(wrapper: list[str], stack: contextlib.ExitStack) -> Callable[[], float]:
        steps = "1" if wrapper is SANITIZER else "10"
        command = [*wrapper, sys.executable, str(ROOT / "fixtures/frameworks/train_step.py"), steps]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        trainer = stack.enter_context(subprocess.Popen(command, text=True, **pipes))  # type: ignore[call-overload]

        def measure() -> float:
            print(file=trainer.stdin, flush=True)
            return float(trainer.stdout.readline()) * 1000

        return measure

    if not importlib.util.find_spec("torch"):
        print("PyTorch is not installed, so the training step is left out")
        return

    # Two processes of the same command may differ by a few percent, so each peer has several, and a
    # second plain peer shows what noise is left.
    wrappers = gpu_wrappers() | {"plain, again": []}
    with contextlib.ExitStack() as stack:
        peers = {
            name: average([start(wrapper, stack) for _ in range(1 if wrapper is SANITIZER else 5)])
            for name, wrapper in wrappers.items()
        }
        for warm_up in peers.values():
            warm_up()
        compare("A PyTorch training step", "ms", peers, 9)


def bench_gpu_memory() -> None:
    def extra_bytes(live: int) -> float:
        command = [PAIRS, "async", str(live), "0", "256"]
        return (output(*ON_GPU, *command)[1] - output(*command)[1]) * 1024

    fixed = extra_bytes(1)
    each = (extra_bytes(200_000) - fixed) / 200_000
    print(
        f"Host memory that interception adds: {fixed / 2**20:.1f} MiB, "
        f"and {each:.0f} bytes for each live block"
    )


def bench_start() -> None:
    peers = {"true": wall_milliseconds("true")}
    peers["vramlab run -- true"] = wall_milliseconds(
        VRAMLAB, "run", "--allow-unexercised", "--", "true"
    )
    plain, wrapped = compare("Start and exit", "ms", peers, 21)
    print(f"  added: {wrapped - plain:.0f} ms")


def bench_simulator() -> None:
    peers = {
        name: pair_time(*ON_SIMULATOR, PAIRS, "plain", str(live), "400000", "4096", str(churned))
        for name, live, churned in (
            ("1,000 live", 1000, 1000),
            ("1,000,000 live, 1,000 in use", 1_000_000, 1000),
            ("1,000,000 live, all in use", 1_000_000, 1_000_000),
        )
    }
    compare("Simulator: cudaMalloc and free, 256 B to 4 KiB", "ns", peers, 5)


def main() -> None:
    bench_start()
    bench_simulator()
    backend = choose_backend("auto")
    if backend.simulated:
        print(f"The GPU benchmarks are left out: {backend.reason}")
        return
    folders = [os.environ.get("LD_LIBRARY_PATH"), str(find_runtime().parent)]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    bench_async_pair()
    bench_gpu_memory()
    bench_training_step()


if __name__ == "__main__":
    main()
