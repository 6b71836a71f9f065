"""Runs a command to the end of its whole process tree, and keeps all that a verdict needs.

The calling process must adopt orphans and run nothing else, since every descendant that it has is
taken to be the command's.
"""

import os
import signal
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from vramlab.analysis.explanations import Explainer
from vramlab.analysis.obstacles import obstacles
from vramlab.analysis.reads import doubts_of_failure
from vramlab.base.text import shell_command
from vramlab.capture.reader import Capture, Event
from vramlab.errors import UnexercisedError
from vramlab.machine.plan import Plan
from vramlab.results.rows import Finding
from vramlab.results.status import SessionStatus
from vramlab.trials import process_tree
from vramlab.trials.background import Background
from vramlab.trials.sanitizers import sanitizer_report
from vramlab.trials.session import Session
from vramlab.trials.stalls import take_stacks, wait_unless_idle
from vramlab.trials.trial import STRAGGLER_SECONDS, Ending

FOR_EVER = 1e9

_SHOWN_LINES = 10


class Observation(NamedTuple):
    ending: Ending
    stdout: str
    stderr: str
    capture: Capture
    status: SessionStatus
    calls: list[Event]  # if asked for: those that the first rule matched, or the memory events
    files: frozenset[str] = frozenset()  # the libraries and Python modules that it loaded
    origin_keys: frozenset[bytes] = frozenset()  # with `calls`
    is_one_process: bool = False  # CUDA was used by the command's first process, and by no other

    @property
    def peak_bytes(self) -> int:
        return max((device["peak_bytes"] for device in self.status["devices"]), default=0)

    @property
    def obstacles(self) -> list[str]:
        return obstacles(self.capture, self.status)

    def findings(self, explainer: Explainer) -> list[Finding]:
        """What is wrong whatever the exit code."""
        found = explainer.findings()
        if report := sanitizer_report(self.stderr, self.files):
            found.append({"kind": "sanitizer", "message": report})
        return found

    def stalls(self, explainer: Explainer) -> str:
        """Clauses that say where the processes were when the time ran out."""
        capture = self.capture
        return "".join(
            f"; {capture.name_of(number)} was at {explainer.stacks.site(stack).name}"
            for number, origin in sorted(capture.stalls.items())[:_SHOWN_LINES]
            if (stack := capture.stack_of(number, origin))
        )

    def why_not_passed(self, plan: Plan) -> str | None:
        if self.obstacles:
            return "; ".join(self.obstacles)
        if self.ending.timed_out:
            where = self.stalls(Explainer(self.capture, plan))
            return f"it had not ended after {self.ending.seconds:.1f} s{where}"
        if self.ending.status:
            return f"it {self.ending}"
        findings = self.findings(Explainer(self.capture, plan))
        return f"{findings[0]['kind']}: {findings[0]['message']}" if findings else None


def require_pass(clean: Observation, plan: Plan) -> None:
    """Nothing can be learnt from failing a program that fails by itself."""
    if not (why := clean.why_not_passed(plan)):
        return
    lines = [f"the clean run failed, on {plan.backend}, so nothing was tested: {why}"]
    if not clean.obstacles:
        lines += doubts_of_failure(clean.capture)
    if os.path.realpath("/proc/self/fd/0").rpartition("/")[2].startswith("pipe:"):
        lines.append("it was given no input, since a pipe can be read only once; use < FILE")
    said = (clean.stderr or clean.stdout).splitlines()[-_SHOWN_LINES:]
    raise UnexercisedError("\n  ".join(lines + [f"said: {line[:300]}" for line in said]))


def derived_deadline(clean_seconds: float) -> float:
    """Failure paths retry and wait, and machines are shared, so it is generous."""
    return 5 + 5 * clean_seconds


def _input() -> Path:
    """A file on our stdin is given to every run, whole."""
    path = Path(f"/proc/{os.getpid()}/fd/0")
    return path if os.access(path, os.R_OK) and path.is_file() else Path(os.devnull)


def input_redirection() -> str:
    """What a repro command ends with, to have the same input."""
    path = _input().resolve()
    return f" < {shell_command([str(path)])}" if path.is_file() else ""


def start(command: list[str], session: Session) -> Background:
    return Background(command, session, str(_input()))


def _any_left(spared: Collection[int]) -> bool:
    """Reaps orphans too."""
    if spared:
        while others := [pid for pid in process_tree.children() if pid not in spared]:
            if not all(os.waitpid(pid, os.WNOHANG)[0] for pid in others):
                return True
        return False
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def end_tree(spared: Collection[int] = ()) -> None:
    if _any_left(spared):
        process_tree.end_descendants(spared=spared)
        _any_left(spared)


def conclude(
    program: Background,
    status: int | None,
    started: float,
    timeout: float,
    spared: Collection[int] = (),
) -> Ending:
    """Once the first process has ended or run out of time, sees the rest of its tree to an end."""
    session, deadline = (
        program.session,
        started + timeout + program.session.socket.answering_seconds,
    )
    ended = time.monotonic()
    timed_out = status is None
    # A process in the background may be yet to make its first CUDA call.
    while not timed_out and _any_left(spared):
        in_use = session.is_in_use(but_for=1 if spared else 0)
        if in_use:
            ended = time.monotonic()
            timed_out = ended > deadline
        elif time.monotonic() > ended + STRAGGLER_SECONDS:
            break
        program.serve(0.01)
    if timed_out and session.plan.watch_crashes:
        take_stacks(program, spared)
    end_tree(spared)
    program.drain()
    status = -signal.SIGKILL if status is None else status
    return Ending(status, timed_out, ended - started, at=ended)


def collect(
    program: Background, ending: Ending, with_calls: bool, usual: Collection[bytes] = ()
) -> Observation:
    capture = program.session.read_capture(() if with_calls else usual)
    calls = list(capture.events()) if with_calls or program.session.plan.memory_events else []
    if with_calls:
        calls = sorted((event for event in calls if event.match), key=lambda event: event.match)
    status = program.session.status()
    outputs, files = (program.stdout.text(), program.stderr.text()), program.session.loaded_files()
    keys = frozenset(capture.origin_keys() if with_calls else ())
    is_one = [process.pid for process in capture.processes.values()] == [program.pid]
    return Observation(ending, *outputs, capture, status, calls, files, keys, is_one)


def observe(
    command: list[str],
    plan: Plan,
    timeout: float,
    usual: Collection[bytes] = (),
    memory_events: int = 0,
) -> Observation:
    """With `memory_events`, its `calls` are the first so many allocations and frees."""
    with Session(plan._replace(lists_files=True), command) as session:
        if memory_events:
            session.record_memory(memory_events)
        started = time.monotonic()
        try:
            with start(command, session) as program:
                if timeout < FOR_EVER:
                    status = program.wait(program.pid, started + timeout)
                else:
                    status = wait_unless_idle(program)
                ending = conclude(program, status, started, timeout)
                seen = collect(program, ending, plan.survey, usual)
                return seen._replace(calls=[*seen.capture.events()]) if memory_events else seen
        finally:
            end_tree()
