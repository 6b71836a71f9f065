"""What a CUDA context itself takes from a card, for --context-cost auto."""

import ctypes
import subprocess
import sys
from pathlib import Path

from vramlab.backend import Backend
from vramlab.errors import VramlabError

H200_CONTEXT_BYTES = 552_402_944  # measured with driver 580.178


def context_cost(backend: Backend) -> int:
    if backend.simulated:
        return H200_CONTEXT_BYTES
    # In a process of its own, so that ours keeps no context on the card.
    probe = subprocess.run(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
        check=False,
    )
    if probe.returncode != 0 or int(probe.stdout) <= 0:
        raise VramlabError(
            "--context-cost auto: a context could not be measured; give a size, such as 512M"
        )
    return int(probe.stdout)


def _free_bytes_of_all_cards(nvml: ctypes.CDLL) -> int:
    card, memory, index, free = ctypes.c_void_p(), (ctypes.c_uint64 * 3)(), 0, 0
    while nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(card)) == 0:
        if nvml.nvmlDeviceGetMemoryInfo(card, memory) == 0:
            free += memory[1]
        index += 1
    return free


def _measure() -> int:
    nvml, cuda = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.CDLL("libcuda.so.1")
    nvml.nvmlInit_v2()
    before = _free_bytes_of_all_cards(nvml)
    if cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0):
        return 0
    return before - _free_bytes_of_all_cards(nvml)


if __name__ == "__main__":
    print(_measure())
