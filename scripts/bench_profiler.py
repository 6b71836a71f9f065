"""How fast records are decoded; and on a GPU, what profiling costs a loop of tiny kernels."""

import contextlib
import importlib.util
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable

from benchmarking import PROGRAMS, ROOT, VRAMLAB, average, compare

from vramlab.machine.backend import choose_backend, find_library
from vramlab.workflows.profile.session import cupti_in_wheels

RECORDS = 2_000_000
ROUNDS, PROCESSES = 7, 3

Peer = tuple[list[str], dict[str, str]]  # a command, and what it adds to the environment


def bench_decoding() -> None:
    command = [str(PROGRAMS / "flood"), "0", str(RECORDS), "0"]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    assert all(run["records"] == RECORDS for run in runs)
    ours, walk = (
        statistics.median(run[key] for run in runs) for key in ("seconds", "walk_seconds")
    )
    print(f"Decoding {RECORDS} records on one core (median of {ROUNDS})")
    print(f"  {RECORDS / ours / 1e6:.1f} million a second, {ours / walk:.1f}x only walking them")


def _started(peer: Peer, launches: int, stack: contextlib.ExitStack) -> Callable[[], float]:
    process = stack.enter_context(
        subprocess.Popen(
            peer[0], env=os.environ | peer[1], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
    )
    assert process.stdin
    stack.callback(process.communicate)

    def measure() -> float:
        assert process.stdin
        assert process.stdout
        process.stdin.write(f"{launches}\n".encode())
        process.stdin.flush()
        return float(process.stdout.readline())

    return measure


def bench_loop(
    title: str, loop: list[str], launches: int, cupti: str, more: dict[str, Peer]
) -> None:
    bare = {"CUDA_INJECTION64_PATH": str(PROGRAMS / "libbare_cupti.so"), "BARE_CUPTI": cupti}
    bare["BARE_BUFFER_BYTES"] = str(1 << 20)  # as `profile` has by default
    peers: dict[str, Peer] = {
        "CUPTI, records and callbacks": (loop, bare | {"BARE_CALLS": "callbacks"}),
        "vramlab profile": ([VRAMLAB, "profile", "--cupti", cupti, "--", *loop], {}),
        "CUPTI, with calls as records": (loop, bare | {"BARE_CALLS": "records"}),
        "CUPTI, with no calls": (loop, bare),
        "plain": (loop, {}),
    }
    # Two processes of one command may differ by a few percent, so each peer has several.
    with contextlib.ExitStack() as stack:
        started = {
            name: average([_started(peer, launches, stack) for _ in range(PROCESSES)])
            for name, peer in (peers | more).items()
        }
        for warm_up in started.values():
            warm_up()
        compare(title, "ns", started, ROUNDS)


def bench_on_a_gpu() -> None:
    cupti = cupti_in_wheels() or find_library("libcupti.so.13")
    if not cupti:
        sys.exit("the profiler's benchmark needs CUPTI: pip install nvidia-cuda-cupti")
    bench_loop("A launch from C", [str(PROGRAMS / "launch_loop")], 40_000, str(cupti), {})
    if importlib.util.find_spec("torch"):
        loop = [sys.executable, str(ROOT / "fixtures/frameworks/launch_loop.py")]
        theirs: dict[str, Peer] = {"torch.profiler": ([*loop, "torch"], {})}
        bench_loop("A launch from PyTorch", loop, 30_000, str(cupti), theirs)


if __name__ == "__main__":
    bench_decoding()
    backend = choose_backend("auto")
    if backend.simulated:
        print(f"The profiler's cost is left out: {backend.reason}")
    else:
        bench_on_a_gpu()
