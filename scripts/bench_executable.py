"""What a warm run of a 100-thunk plan costs on a GPU, against the same launches written by hand."""

import os
import statistics

from benchmarking import PROGRAMS, output

from vramlab.machine.backend import choose_backend, find_runtime

PROCESSES = 5
TARGET = 1.1


def bench_launches(streams: int) -> None:
    runs = [output(str(PROGRAMS / "launches"), str(streams)) for _ in range(PROCESSES)]
    print(f"100 launches on {streams} stream(s) (median of {PROCESSES} processes)")
    for name, column in (("been queued", 0), ("ended", 2)):
        by_hand, plan = (statistics.median(run[column + peer] for run in runs) for peer in (0, 1))
        ratio = statistics.median(run[column + 1] / run[column] for run in runs)
        print(
            f"  until they have {name:<12} by hand {by_hand:7.1f} us, as a plan {plan:7.1f} us:"
            f" {ratio:.3f}x (the target is {TARGET}x)",
            flush=True,
        )


if __name__ == "__main__":
    backend = choose_backend("auto")
    if backend.simulated:
        print(f"The executable's benchmark is left out: {backend.reason}")
    else:
        folders = [os.environ.get("LD_LIBRARY_PATH"), str(find_runtime().parent)]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
        bench_launches(1)
        bench_launches(2)
