"""What a CUDA context itself takes from a card, and what the card has left."""

import ctypes
import itertools
import subprocess
import sys
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.machine.cards import find_card
from vramlab.machine.plan import Plan


def _probe(question: str) -> int:
    """In a process of its own, so that ours keeps nothing on the card. 0 if it cannot say."""
    probe = subprocess.run(
        [sys.executable, "-m", __name__, question],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    return 0 if probe.returncode else max(int(probe.stdout), 0)


def context_cost(plan: Plan) -> int:
    if cost := find_card(plan.card).context_bytes if plan.backend.simulated else _probe("context"):
        return cost
    raise VramlabError("a context could not be measured; give its size, as in --context-cost 512M")


def free_bytes_of_fullest_card() -> int:
    return _probe("free")


def _free_bytes_of_each_card() -> list[int]:
    nvml = ctypes.CDLL("libnvidia-ml.so.1")
    card, memory, free = ctypes.c_void_p(), (ctypes.c_uint64 * 3)(), []
    nvml.nvmlInit_v2()
    for index in itertools.count():
        if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(card)):
            break
        if nvml.nvmlDeviceGetMemoryInfo(card, memory) == 0:
            free.append(memory[1])
    nvml.nvmlShutdown()
    return free


def _measure_context() -> int:
    """The middle one of several rises and falls, since others may use the card meanwhile."""
    cuda, changes = ctypes.CDLL("libcuda.so.1"), []
    for _ in range(3):
        before = sum(_free_bytes_of_each_card())
        if cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0):
            return 0
        during = sum(_free_bytes_of_each_card())
        cuda.cuDevicePrimaryCtxRelease_v2(0)
        changes += [before - during, sum(_free_bytes_of_each_card()) - during]
    return sorted(changes)[len(changes) // 2]


if __name__ == "__main__":
    print(_measure_context() if sys.argv[1] == "context" else min(_free_bytes_of_each_card()))
