"""A server's own memory, which may grow with each request that fails on the device."""

import contextlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from vramlab.trials.session import Session

_LEAST_GROWTH = 256 << 10  # a heap grows by less than this as it settles
_BATCHES = (2, 4, 4)


class ServerSession(Session):
    def environment(self, program: str) -> dict[str, str]:
        # Left to itself, glibc raises this threshold and then keeps large blocks that were freed.
        return {"MALLOC_MMAP_THRESHOLD_": str(128 << 10)} | super().environment(program)


def host_bytes(pids: Iterable[int]) -> int:
    """Their private memory, resident or swapped."""
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{pid}/status").read_bytes()
            total += sum(map(int, re.findall(rb"\n(?:RssAnon|VmSwap):\s*(\d+)", status))) << 10
    return total


def recurring_growth(first: int, usual: int, fail_again: Callable[[], int | None]) -> int:
    """What each such failure adds beyond a clean request, or 0 if the growth stops. `fail_again`
    gives the growth of one more, or None if that broke the server.

    A heap grows in jerks, so failures are judged in batches, and every batch must grow."""
    growths = [first - usual]
    for size in _BATCHES:
        while len(growths) < size:
            if (growth := fail_again()) is None:
                return 0
            growths.append(growth - usual)
        if (rate := sum(growths) // size) < _LEAST_GROWTH:
            return 0
        growths = []
    return rate
