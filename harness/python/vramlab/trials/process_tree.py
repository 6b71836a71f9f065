"""Keeping hold of every process that a command starts."""

import contextlib
import ctypes
import io
import os
import signal
import sys
import time
from collections.abc import Collection

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_STATE, _PARENT, _USER_TICKS, _SYSTEM_TICKS, _THREADS, _START = 0, 1, 11, 12, 17, 19

# Processes older than this one cannot descend from it. A reused pid gets another inode.
_elders: set[tuple[str, int]] = set()


def _set_option(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def adopt_orphans() -> None:
    """From now on a descendant whose parent dies becomes our child, so none can slip away."""
    _set_option(_PR_SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, exit codes are lost


def end_with_parent() -> None:
    _set_option(_PR_SET_PDEATHSIG, signal.SIGTERM)


def exit_on_termination() -> None:
    """As an exception, so that trials are ended and their directories removed."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))


def _status(process: str) -> list[bytes]:
    """The fields of its `stat`, from the third on."""
    file = os.open(f"/proc/{process}/stat", os.O_RDONLY)
    try:
        return os.read(file, 4096).rpartition(b")")[2].split()
    finally:
        os.close(file)


def descendants(spared: Collection[int] = ()) -> list[int]:
    """Those that are alive, parents first."""
    children: dict[int, list[int]] = {}
    our_start = int(_status("self")[_START])
    with os.scandir("/proc") as listing:
        entries = {(entry.name, entry.inode()) for entry in listing if entry.name.isdecimal()}
    for entry in entries - _elders:
        with contextlib.suppress(OSError, ValueError, IndexError):
            fields = _status(entry[0])
            if int(fields[_START]) < our_start:
                _elders.add(entry)
            elif fields[_STATE] != b"Z" or int(fields[_THREADS]) > 1:  # the first may end early
                children.setdefault(int(fields[_PARENT]), []).append(int(entry[0]))
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, [])
    return [pid for pid in found[1:] if pid not in spared]


def list_of_children() -> io.FileIO:
    """Of this process's first thread, with those that have ended. Not every kernel has it."""
    return io.FileIO(f"/proc/self/task/{os.getpid()}/children")


def children() -> list[int]:
    with list_of_children() as file:
        return [*map(int, file.read(1 << 16).split())]


def cpu_seconds() -> float:
    """What the living descendants have used."""
    ticks = 0
    for pid in descendants():
        with contextlib.suppress(OSError, IndexError):
            fields = _status(str(pid))
            ticks += int(fields[_USER_TICKS]) + int(fields[_SYSTEM_TICKS])
    return ticks / os.sysconf("SC_CLK_TCK")


def is_busy(pid: int) -> bool:
    """Whether its first thread is running, or waits for a core or for the kernel."""
    try:
        return _status(str(pid))[_STATE] in (b"R", b"D")
    except (OSError, IndexError):
        return False


def _signal_descendants(number: int, spared: Collection[int] = ()) -> bool:
    reached = False
    for pid in descendants(spared):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
            reached = True
    return reached


def end_descendants(grace_seconds: float = 0, spared: Collection[int] = ()) -> None:
    """Asks them to end, if there is time for that, and then kills them."""
    deadline = time.monotonic() + grace_seconds
    if grace_seconds and _signal_descendants(signal.SIGTERM):
        while descendants() and time.monotonic() < deadline:
            time.sleep(0.02)
    # A process that is stuck in the driver outlasts even this.
    while _signal_descendants(signal.SIGKILL, spared) and time.monotonic() < deadline + 10:
        time.sleep(0.01)
