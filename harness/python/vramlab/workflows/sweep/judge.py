"""What a trial comes to, beside the clean runs."""

import re
import signal
from typing import NamedTuple

from vramlab.analysis.explanations import Explainer
from vramlab.analysis.holdings import NOTHING, Holdings, Place, measure, place_of
from vramlab.base.text import plural
from vramlab.capture.stacks import resolver
from vramlab.results.rows import Finding
from vramlab.trials.expected_output import ExpectedOutput
from vramlab.trials.observation import Observation, derived_deadline
from vramlab.trials.sanitizers import sanitizer_report
from vramlab.workflows.sweep.settings import SweepSettings

_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*(.+)", re.MULTILINE)

_UNCAUGHT_IN_CXX = re.compile(r"^terminate called after .*\n +what\(\): +(.+)", re.MULTILINE)
# A Python program's last frame and exception, if that is one which only a mistake raises.
_MISTAKE = re.compile(
    r'^  File "(.*)", line (\d+), in (.*)\n(?:    .*\n)*'
    r"((?:Name|UnboundLocal|Attribute|Type|Index|Key|ZeroDivision)Error\b.*)\n?\Z",
    re.MULTILINE,
)
_SEARCHED_CHARACTERS = 1 << 17
# A shell gives 128 plus the signal's number for a command that it saw killed.
_FATAL_SIGNALS = (
    "SIGILL",
    "SIGTRAP",
    "SIGABRT",
    "SIGBUS",
    "SIGFPE",
    "SIGKILL",
    "SIGSEGV",
    "SIGSYS",
)
_SHELL_CODES = {128 + signal.Signals[name] for name in _FATAL_SIGNALS}


class Verdict(NamedTuple):
    outcome: str
    message: str
    failed: bool  # also if the trial has a finding


def final_error_line(stderr: str, usual: set[str]) -> str | None:
    """The exception that ended the program, or else the last line that is not a usual one."""
    lines = (
        _UNCAUGHT_IN_CXX.findall(stderr)
        or _EXCEPTION.findall(stderr)
        or [line for line in stderr.splitlines() if line.strip() and line not in usual]
    )
    return lines[-1].strip()[:500] if lines else None


def _mentions(pattern: str, text: str) -> bool:
    try:
        return pattern in text or bool(re.search(pattern, text, re.MULTILINE))
    except re.error:
        return False


class Judge:
    def __init__(self, settings: SweepSettings) -> None:
        self.settings = settings
        self._stacks = resolver(settings.plan.own_code)
        self.output = ExpectedOutput(settings.ignore_output)
        self.usual_stderr: set[str] = set()
        # The most that any clean run had of each.
        self._held = NOTHING
        self._usual_places: set[Place] = set()
        self.kept_when_clean: str | None = None  # a retry under an exception, with no fault
        self._crashes = 0
        self._seconds = 0.0

    def learn(self, clean: Observation) -> None:
        self._stacks.prefetch(origin.stack for origin in clean.capture.origins.values())
        self.output.learn(clean.stdout)
        self.usual_stderr.update(clean.stderr.splitlines())
        self._held = self._held.joined(measure(clean.capture, self._stacks))
        self._usual_places.update(
            place_of(origin.stack, origin.point, self._stacks)
            for origin in clean.capture.origins.values()
            if not origin.for_cache
        )
        explainer = Explainer(clean.capture, self.settings.plan)
        self.kept_when_clean = self.kept_when_clean or explainer.kept_by_error()
        self._crashes = max(self._crashes, clean.status["crashes"])
        self._seconds = max(self._seconds, clean.ending.seconds)

    @property
    def deadline(self) -> float:
        return self.settings.timeout or derived_deadline(self._seconds)

    def extra(self, seen: Observation) -> Holdings:
        """Beyond what any clean run held at its end, site by site."""
        usual = self._usual_places
        return measure(seen.capture, self._stacks, usual=usual).leaked(self._held, usual)

    def ends_as_usual(self, clean: Observation) -> bool:
        """For a run with no fault that is not to be learnt from."""
        held = measure(clean.capture, self._stacks)
        return held == self._held and clean.status["crashes"] == self._crashes

    def _leak(self, seen: Observation) -> str | None:
        kept = Explainer(seen.capture, self.settings.plan).kept_by_error()
        if kept and not self.kept_when_clean:
            return kept
        extra = self.extra(seen)
        return (
            None if extra.is_empty else f"it kept {extra.amount} more than a clean run{extra.where}"
        )

    def _wrong_output(self, seen: Observation) -> str | None:
        return self.output.difference(seen.stdout)

    def _unexpected(self, seen: Observation) -> str | None:
        codes, text = self.settings.expect_exit, self.settings.expect_stderr
        if codes and seen.ending.status not in codes:
            return f"not the expected {' or '.join(map(str, codes))}"
        if text is not None and not _mentions(text, seen.stderr):
            return f"without the expected {text!r} on stderr"
        return None

    def _error(self, seen: Observation) -> Verdict:
        settings, message = self.settings, f"it {seen.ending}"
        if not settings.expect_exit and settings.expect_stderr is None:
            if len(seen.status["rules"]) > 1:  # once its fallback has failed too, it may give up
                return Verdict("error", message, False)
            return self.named("error", message)
        if unexpected := self._unexpected(seen):
            return Verdict("error", f"{message}, {unexpected}", True)
        if leak := self._leak(seen):
            return self.named("leak", f"{message} as expected, but {leak}")
        return Verdict("error", f"{message}, as expected", False)

    def named(self, outcome: str, message: str) -> Verdict:
        return Verdict(outcome, message, outcome in self.settings.fail_on)

    def _mistake(self, seen: Observation) -> str | None:
        """What a crash is in Python, such as a handler's misspelt name."""
        tracebacks = [*_EXCEPTION.finditer(seen.stderr[-_SEARCHED_CHARACTERS:])]
        found = _MISTAKE.search(tracebacks[-1][0]) if tracebacks else None
        if not found or found[4] in self.usual_stderr:
            return None
        stack = ((found[1], found[3], int(found[2])),)
        if self._stacks.own_depth(stack) is None:
            return None
        return f"it ended with {found[4].partition(':')[0]} at {self._stacks.site(stack).name}"

    def _crash(self, seen: Observation) -> str | None:
        status, expected = seen.ending.status, self.settings.expect_stderr
        if status < 0 and not seen.ending.timed_out:
            return f"it {seen.ending}"
        if seen.status["crashes"] > self._crashes:
            number = seen.status["crash_signal"]
            return f"one of its processes got signal {number} ({signal.strsignal(number)})"
        if status in _SHELL_CODES and status not in self.settings.expect_exit:
            return f"it {seen.ending}, a shell's for a signal ({signal.strsignal(status - 128)})"
        if status <= 0 or (expected is not None and _mentions(expected, seen.stderr)):
            return None
        return self._mistake(seen)

    def _hang(self, seen: Observation) -> str | None:
        if not seen.ending.timed_out:
            return None
        where = seen.stalls(Explainer(seen.capture, self.settings.plan))
        return f"it had not ended by the deadline{where}"

    def findings(self, seen: Observation, explainer: Explainer) -> list[Finding]:
        """Without a fault, a trial is only another clean run, and has none of its own."""
        return seen.findings(explainer)[:100] if seen.status["rules"][0]["fired"] else []

    def verdict(self, seen: Observation) -> Verdict:
        verdict = self._outcome(seen)
        if verdict.failed or not self.findings(seen, Explainer(seen.capture, self.settings.plan)):
            return verdict
        return verdict._replace(failed=True)

    def reads_alike(self, model: Observation, seen: Observation, verdict: Verdict) -> bool:
        """Whether a trial that differs from a passed one only in output has the same verdict."""
        if seen is model:
            return True
        if not seen.ending.status and seen.stdout is model.stdout:
            return not sanitizer_report(seen.stderr, seen.files)
        return self.verdict(seen) == verdict

    def _outcome(self, seen: Observation) -> Verdict:
        counts = seen.status["rules"][-1]
        if seen.obstacles:
            return self.named("unexercised", "; ".join(seen.obstacles))
        if not counts["fired"]:
            made = plural(counts["matched"], "matching call")
            return self.named("unexercised", f"the fault never fired: this run made {made}")
        problems = {"crash": self._crash(seen), "hang": self._hang(seen)}
        if not any(problems.values()):
            if seen.ending.status:
                return self._error(seen)
            problems = {"leak": self._leak(seen), "wrong-output": self._wrong_output(seen)}
        found = [self.named(outcome, text) for outcome, text in problems.items() if text]
        # One that counts must not hide behind one that does not.
        if found:
            return max(found, key=lambda one: one.failed)
        if counts["absorbed"] == counts["fired"]:
            return self.named("absorbed", "its framework found another way, and raised no error")
        return self.named("recovered", "")
