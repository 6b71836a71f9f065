"""Runs a case's process to its end, and tells a stall long before the deadline."""

import contextlib
import os
import signal
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path
from typing import NamedTuple

from vramlab.machine import layouts
from vramlab.trials.background import Background
from vramlab.trials.session import Session
from vramlab.trials.trial import Ending

_STALL_SIGNAL = signal.SIGRTMAX - 4  # conformance/framework/crashes.c answers it with stacks
_LOOK_SECONDS = 0.1
_LOOKS_TO_BE_DEADLOCKED = 4
_SPIN_SECONDS = 4
_ANSWER_SECONDS = 1.5
_FUTEX, _FUTEX_WAITS = "202", (0, 6, 9, 11)


class Patience(NamedTuple):
    seconds: float  # for the whole case
    # Of processor time, for one call into the subject in which it calls nothing of CUDA's.
    spin_seconds: float | None = _SPIN_SECONDS


class _Activity(NamedTuple):
    progress: int
    holds: int
    process: int
    watchdog: int
    operation: int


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


class _Watch:
    """Neither test looks at the clock, so a busy machine raises no alarm."""

    def __init__(self, outcome: Path, spin_seconds: float | None) -> None:
        self._outcome, self._spin_seconds = outcome, spin_seconds
        self._last: _Activity | None = None
        self._blocked_looks, self._used_before = 0, 0.0

    def _activity(self) -> _Activity:
        content = self._outcome.read_bytes().ljust(layouts.CASE_BYTES, b"\0")
        return _Activity(*layouts.CASE_ACTIVITY.unpack_from(content, layouts.CASE_OUTCOME.size)[:5])

    def _look(self) -> tuple[str, str] | None:
        now = self._activity()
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
        self._last = None
        with contextlib.suppress(OSError), self._outcome.open("r+b", buffering=0) as file:
            file.seek(layouts.CASE_BYTES - layouts.CASE_STALL.size)
            file.write(layouts.CASE_STALL.pack(kind.encode(), message.encode()))
            if process := self._activity().process:
                os.kill(process, _STALL_SIGNAL)


def overdue(seconds: float) -> str:
    return f"it had not ended after {seconds:g} s"


def run_case(
    command: list[str], session: Session, patience: Patience, cancelled: threading.Event
) -> tuple[Ending, str]:
    """Also returns all that it wrote. Its process group is killed afterwards. Thread-safe."""
    start = time.monotonic()
    watch = _Watch(session.directory / "outcome", patience.spin_seconds)
    status, timed_out = None, False
    with Background(command, session, merge_output=True) as program:
        try:
            while status is None and not timed_out:
                if cancelled.is_set():
                    raise CancelledError
                deadline = start + patience.seconds + session.socket.answering_seconds
                status = program.wait(program.pid, min(time.monotonic() + _LOOK_SECONDS, deadline))
                timed_out = status is None and time.monotonic() >= deadline
                if status is None and not timed_out:
                    watch.look()
            if timed_out:
                watch.stop("deadline", overdue(patience.seconds))
                status = program.wait(program.pid, time.monotonic() + _ANSWER_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(program.pid, signal.SIGKILL)
        if status is None:
            status = os.waitstatus_to_exitcode(os.waitpid(program.pid, 0)[1])
        program.drain()
        ending = Ending(status, timed_out, time.monotonic() - start, program.stdout.tail())
        return ending, program.stdout.text()
