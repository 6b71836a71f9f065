"""orphans.py PREFIX: kills the processes of the sessions whose directories begin so.

guardian.py runs it as a script, so it imports nothing of vramlab's.
"""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

_PATIENCE_SECONDS = 10


def _is_in_session(process: Path, prefix: bytes) -> bool:
    """A static program maps none of our libraries, and others write over their environment."""
    variables = (process / "environ").read_bytes().split(b"\0")
    if any(one.startswith(b"LD_AUDIT=") and prefix in one for one in variables):
        return True
    maps = (process / "maps").read_bytes().splitlines()
    return any(
        prefix in line and line.endswith((b"/session", b"/session (deleted)")) for line in maps
    )


def _find(prefix: bytes) -> list[int]:
    """With their descendants."""
    found: list[int] = []
    children: dict[int, list[int]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            state, parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(process.name))
                if _is_in_session(process, prefix):
                    found.append(int(process.name))
    for pid in found:
        found += children.pop(pid, [])
    return found


def main(prefix: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (found := _find(os.fsencode(prefix))) and time.monotonic() < deadline:
        for pid in found:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.02)


if __name__ == "__main__":
    main(sys.argv[1])
