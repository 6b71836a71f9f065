"""Runs a command to the end of its whole process tree, and keeps all that a verdict needs.

The calling process must adopt orphans and run nothing else, since every descendant that it has is
taken to be the command's.
"""

import os
import re
import signal
import time
from pathlib import Path
from typing import NamedTuple

from vramlab.analysis.explanations import Explainer
from vramlab.analysis.obstacles import obstacles
from vramlab.base.text import plural, shell_command
from vramlab.capture.reader import Capture, Event
from vramlab.errors import UnexercisedError
from vramlab.machine.plan import Plan
from vramlab.results.rows import Finding
from vramlab.results.status import SessionStatus
from vramlab.trials import process_tree
from vramlab.trials.background import Background
from vramlab.trials.session import Session
from vramlab.trials.trial import STRAGGLER_SECONDS, Ending

FOR_EVER = 1e9

_SANITIZER_REPORT = re.compile(
    r"(?:ERROR|WARNING): (?:Address|Leak|Thread|Memory|UndefinedBehavior)Sanitizer: .*"
    r"|^\S[^\n:]*:\d+:\d+: runtime error: .*",
    re.MULTILINE,
)
_SHOWN_LINES = 10


class Observation(NamedTuple):
    ending: Ending
    stdout: str
    stderr: str
    capture: Capture
    status: SessionStatus
    calls: list[Event]  # those that the first rule matched, in order, if they were asked for

    @property
    def peak_bytes(self) -> int:
        return max((device["peak_bytes"] for device in self.status["devices"]), default=0)

    @property
    def obstacles(self) -> list[str]:
        return obstacles(self.capture, self.status)

    def findings(self, explainer: Explainer) -> list[Finding]:
        """What is wrong whatever the exit code."""
        suspect = "Sanitizer: " in self.stderr or "runtime error: " in self.stderr
        report = _SANITIZER_REPORT.search(self.stderr) if suspect else None
        sanitizer: list[Finding] = (
            [{"kind": "sanitizer", "message": report[0][:300]}] if report else []
        )
        return explainer.findings() + sanitizer

    def why_not_passed(self, plan: Plan) -> str | None:
        if self.obstacles:
            return "; ".join(self.obstacles)
        if self.ending.timed_out:
            return f"it had not ended after {self.ending.seconds:.1f} s"
        if self.ending.status:
            return f"it {self.ending}"
        findings = self.findings(Explainer(self.capture, plan))
        return f"{findings[0]['kind']}: {findings[0]['message']}" if findings else None


def require_pass(clean: Observation, plan: Plan) -> None:
    """Nothing can be learnt from failing a program that fails by itself."""
    if not (why := clean.why_not_passed(plan)):
        return
    lines = [f"the clean run failed, on {plan.backend}, so nothing was tested: {why}"]
    if skipped := clean.capture.launches_skipped:
        lines.append(
            f"the simulator skipped {plural(skipped, 'kernel launch')}, so computed values are not "
            "real; use --backend gpu, or skip their checks when vl_kernels_run() is false"
        )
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


def _any_left(spared: int) -> bool:
    """Reaps orphans too."""
    try:
        while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if ended.si_pid == spared:
                break
            os.waitpid(ended.si_pid, 0)
    except ChildProcessError:
        return False
    return not spared or bool(process_tree.descendants(spared))


def end_tree(spared: int = 0) -> None:
    if _any_left(spared):
        process_tree.end_descendants(spared=spared)
        _any_left(spared)


def conclude(
    program: Background, status: int | None, started: float, timeout: float, spared: int = 0
) -> Ending:
    """Once the first process has ended or run out of time, sees the rest of its tree to an end."""
    session, deadline = program.session, started + timeout + program.answering_seconds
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
    end_tree(spared)
    program.drain()
    return Ending(-signal.SIGKILL if status is None else status, timed_out, ended - started)


def collect(program: Background, ending: Ending, with_calls: bool) -> Observation:
    capture = program.session.read_capture()
    calls = [event for event in capture.events() if event.match] if with_calls else []
    calls.sort(key=lambda event: event.match)
    status = program.session.status()
    return Observation(ending, program.stdout.text(), program.stderr.text(), capture, status, calls)


def observe(command: list[str], plan: Plan, timeout: float) -> Observation:
    with Session(plan, command) as session:
        started = time.monotonic()
        try:
            with start(command, session) as program:
                status = program.wait(program.pid, started + timeout)
                return collect(program, conclude(program, status, started, timeout), plan.survey)
        finally:
            end_tree()
