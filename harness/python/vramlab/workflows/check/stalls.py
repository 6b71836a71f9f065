"""Tells that a case has stalled, long before its deadline, and has it end with its stacks."""

import contextlib
import os
import signal
from pathlib import Path
from typing import NamedTuple

from vramlab.machine import layouts

_STALL_SIGNAL = signal.SIGRTMAX - 4  # conformance/framework/crashes.c answers it with stacks
LOOK_SECONDS = 0.1
_LOOKS_TO_BE_DEADLOCKED = 4
_FUTEX, _FUTEX_WAITS = "202", (0, 6, 9, 11)


class _Activity(NamedTuple):
    progress: int
    holds: int
    process: int
    watchdog: int
    operation: int
    trials: int
    returns: int


def _waits_for_ever(thread: Path) -> bool:
    """Whether it is in a futex with no time limit, as for any lock, condition or join."""
    number, *arguments = (thread / "syscall").read_text().split()
    return (
        number == _FUTEX
        and int(arguments[1], 16) & 0x7F in _FUTEX_WAITS
        and not int(arguments[3], 16)
    )


def _processor_seconds(process: Path) -> float:
    fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Watch:
    """Neither test looks at the clock, so a busy machine raises no alarm."""

    def __init__(self, outcome: Path, spin_seconds: float | None) -> None:
        self._outcome, self._spin_seconds = outcome, spin_seconds
        self._last: _Activity | None = None
        self._blocked_looks, self._used_before = 0, 0.0
        self.has_intervened = False
        self.trials_begun = self.calls_returned = 0  # at the last look

    def _activity(self) -> _Activity:
        content = self._outcome.read_bytes().ljust(layouts.CASE_BYTES, b"\0")
        return _Activity(*layouts.CASE_ACTIVITY.unpack_from(content, layouts.CASE_OUTCOME.size)[:7])

    def _look(self) -> tuple[str, str] | None:
        now = self._activity()
        self.trials_begun, self.calls_returned = now.trials, now.returns
        process = Path(f"/proc/{now.process}")
        used = _processor_seconds(process)
        if now != self._last:
            self._last, self._blocked_looks, self._used_before = now, 0, used
            return None
        if now.operation and self._spin_seconds and used - self._used_before > self._spin_seconds:
            return "hang", "a call never returned, and its thread spins"
        threads = (one for one in (process / "task").iterdir() if one.name != str(now.watchdog))
        is_blocked = not now.holds and all(map(_waits_for_ever, threads))
        self._blocked_looks = self._blocked_looks + 1 if is_blocked else 0
        if self._blocked_looks < _LOOKS_TO_BE_DEADLOCKED:
            return None
        return "deadlock", "it is deadlocked: each of its threads waits for a lock or for another"

    def look(self) -> None:
        with contextlib.suppress(OSError, ValueError, IndexError):  # then the deadline will do
            if stall := self._look():
                self.stop(*stall)

    def stop(self, kind: str, message: str) -> None:
        """Has the process that is at work end with this finding."""
        self._last, self.has_intervened = None, True
        with contextlib.suppress(OSError), self._outcome.open("r+b", buffering=0) as file:
            file.seek(layouts.CASE_BYTES - layouts.CASE_STALL.size)
            file.write(layouts.CASE_STALL.pack(kind.encode(), message.encode()))
            if process := self._activity().process:
                os.kill(process, _STALL_SIGNAL)
