"""Runners: the processes that fork each case. Starting one costs more than most cases do."""

import contextlib
import ctypes
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import NamedTuple

from vramlab.machine import layouts, native
from vramlab.machine.plan import Plan
from vramlab.subjects.subject import Subject
from vramlab.trials.background import Background, Output
from vramlab.trials.trial import Ending
from vramlab.workflows.check.evidence import EvidenceSession
from vramlab.workflows.check.sanitized import SubjectSession
from vramlab.workflows.check.stalls import LOOK_SECONDS, Watch

_SPIN_SECONDS = 4
_ANSWER_SECONDS = 1.5
_MOST_DEADLINES_FOR_A_TRIAL = 10


class Patience(NamedTuple):
    seconds: float
    # Of processor time, for one call into the subject in which it calls nothing of CUDA's.
    spin_seconds: float | None = _SPIN_SECONDS
    # The time starts again with each trial, which on a shared GPU may take seconds to start CUDA,
    # and with each call that returns, since a subject that is slow has not hung.
    is_renewed: bool = True


class Setup(NamedTuple):
    """All that a runner is started with, but for its first task."""

    subject: Subject
    plan: Plan
    declarations: str
    options: tuple[str, ...]
    counts: Path | None  # as an EvidenceSession takes it

    def command(self, task: str) -> list[str]:
        subject = self.subject
        suffix = "" if subject.kind == "allocator" else f"-{subject.kind}"
        return [
            str(native.directory() / f"bin/vramlab-case{suffix}"),
            task,
            str(subject.library),
            *(*subject.symbols, "", "", "")[:3],
            self.declarations,
            *subject.options,
            *self.options,
            *subject.framework,
        ]


def overdue(seconds: float) -> str:
    return f"it had not ended after {seconds:g} s"


class Runner:
    """A session, and the process of conformance/framework/runner.c in it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        plan = setup.plan._replace(needs_runtime=setup.subject.needs_runtime)
        arguments = plan, setup.command(""), setup.subject.library
        self.session = session = (
            EvidenceSession(*arguments, setup.counts)
            if setup.counts
            else SubjectSession(*arguments)
        )
        self.outcome = session.directory / "outcome"
        self._program: Background | None = None
        self._status: int | None = None
        self._is_waiting = False  # for its next task
        self._new_files = {*os.listdir(session.directory), self.outcome.name}  # noqa: PTH208
        self._new_capture_bytes = (session.directory / "capture").stat().st_size
        self._new_session = ctypes.create_string_buffer(native.core().vl_session_bytes())
        native.core().vl_session_save(session.handle, self._new_session)

    def _begin(self, task: str) -> Background:
        questions = self.session.socket
        if not self._program or not questions.stopped:
            self._program = Background(self.setup.command(task), self.session, merge_output=True)
            return self._program
        with contextlib.closing(questions.stopped[0]) as line, contextlib.suppress(OSError):
            line.sendall(os.fsencode(task))
        questions.stopped, self._is_waiting = None, False
        return self._program

    def _kill(self) -> int:
        """With its process group. Returns how it ended."""
        assert self._program
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._program.pid, signal.SIGKILL)
        if self._status is None:
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._program.pid, 0)[1])
        return self._status

    def run(self, task: str, patience: Patience, cancelled: threading.Event) -> tuple[Ending, str]:
        """Also returns all that the task wrote. None of its processes is left in the group."""
        questions, watch = self.session.socket, Watch(self.outcome, patience.spin_seconds)
        start, trials, returns = time.monotonic(), 0, 0
        timed_from = trial_from = start - questions.answering_seconds
        program, timed_out = self._begin(task), False
        while not timed_out:
            if cancelled.is_set():
                raise CancelledError
            now = time.monotonic() - questions.answering_seconds
            if patience.is_renewed and watch.trials_begun != trials:
                trials, timed_from, trial_from = watch.trials_begun, now, now
            latest = trial_from + (_MOST_DEADLINES_FOR_A_TRIAL - 1) * patience.seconds
            if patience.is_renewed and watch.calls_returned != returns:
                returns, timed_from = watch.calls_returned, min(now, latest)
            deadline = timed_from + questions.answering_seconds + patience.seconds
            self._status = program.wait(program.pid, min(time.monotonic() + LOOK_SECONDS, deadline))
            if self._status is not None or questions.stopped:
                break
            if timed_out := time.monotonic() >= deadline:
                deadlines = _MOST_DEADLINES_FOR_A_TRIAL if timed_from == latest else 1
                watch.stop("deadline", overdue(deadlines * patience.seconds))
                self._status = program.wait(program.pid, time.monotonic() + _ANSWER_SECONDS)
            else:
                watch.look()
        # A signal that was meant for the case may have reached the runner.
        self._is_waiting = self._status is None and not watch.has_intervened
        status = 0 if self._is_waiting else self._kill()
        program.drain()
        ending = Ending(status, timed_out, time.monotonic() - start, program.stdout.tail())
        return ending, program.stdout.text()

    def reset(self) -> bool:
        """Makes the session as it was when new, for another task. Returns whether it could."""
        session = self.session
        # Evidence includes what the runner itself loaded, which only its first task would show.
        if not self._is_waiting or not self._program or self.setup.counts or session.is_in_use():
            return False
        try:
            names = set(os.listdir(session.directory))  # noqa: PTH208
            for name in names - self._new_files:
                (session.directory / name).unlink()
            os.truncate(session.directory / "capture", self._new_capture_bytes)
            # Not left to the runner: were that killed first, the old verdict would stand.
            with self.outcome.open("r+b", buffering=0) as file:
                file.write(bytes(layouts.CASE_BYTES))
        except OSError:
            return False
        native.core().vl_session_restore(session.handle, self._new_session)
        self._program.stdout = Output()
        return names >= self._new_files

    def close(self) -> None:
        if self._program:
            if self._status is None:
                self._kill()
            self._program.close()
        if stopped := self.session.socket.stopped:
            stopped[0].close()
        self.session.close()


class Runners:
    """Keeps idle runners for later tasks. It is thread-safe."""

    def __init__(self, most_idle: int = 0) -> None:
        self._most_idle = most_idle
        self._idle: list[Runner] = []  # the longest idle first
        self._lock = threading.Lock()

    def _keep(self, *runners: Runner) -> None:
        with self._lock:
            self._idle += runners
            spare = [self._idle.pop(0) for _ in range(len(self._idle) - self._most_idle)]
        for runner in spare:
            runner.close()

    @contextlib.contextmanager
    def lend(self, setup: Setup) -> Iterator[Runner]:
        """For one task, whose files last until the context ends."""
        with self._lock:
            if idle := next((one for one in self._idle if one.setup == setup), None):
                self._idle.remove(idle)
        runner = idle or Runner(setup)
        with contextlib.ExitStack() as unless_kept:
            unless_kept.callback(runner.close)
            yield runner
            if self._most_idle and runner.reset():
                unless_kept.pop_all()
                self._keep(runner)

    def close(self) -> None:
        """A runner that is still lent is closed when it comes back."""
        self._most_idle = 0
        self._keep()
