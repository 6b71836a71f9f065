"""What a trial comes to, beside the clean runs."""

import re
import signal
from typing import NamedTuple

from vramlab.analysis.explanations import Explainer
from vramlab.base.text import plural
from vramlab.capture.stacks import resolver
from vramlab.results.rows import Finding
from vramlab.trials.expected_output import ExpectedOutput
from vramlab.trials.observation import Observation, derived_deadline
from vramlab.workflows.sweep.holdings import NOTHING, Holdings, measure
from vramlab.workflows.sweep.settings import SweepSettings

_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*(.+)", re.MULTILINE)


class Verdict(NamedTuple):
    outcome: str
    message: str
    failed: bool  # also if the trial has a finding


def final_error_line(stderr: str, usual: set[str]) -> str | None:
    """The exception that ended a Python program, or else the last line that is not a usual one."""
    lines = _EXCEPTION.findall(stderr) or [
        line for line in stderr.splitlines() if line.strip() and line not in usual
    ]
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
        self._keeps_errors = False
        self._crashes = self._kernels = 0
        self._seconds = 0.0

    def learn(self, clean: Observation) -> None:
        self.output.learn(clean.stdout)
        self.usual_stderr.update(clean.stderr.splitlines())
        self._held = self._held.joined(measure(clean.capture, self._stacks))
        self._keeps_errors |= bool(Explainer(clean.capture, self.settings.plan).kept_by_error())
        self._crashes = max(self._crashes, clean.status["crashes"])
        self._kernels = max(self._kernels, clean.capture.launches_skipped)
        self._seconds = max(self._seconds, clean.ending.seconds)

    @property
    def deadline(self) -> float:
        return self.settings.timeout or derived_deadline(self._seconds)

    def extra(self, seen: Observation) -> Holdings:
        """Beyond what any clean run held at its end."""
        return measure(seen.capture, self._stacks).beyond(self._held)

    def _leak(self, seen: Observation) -> str | None:
        kept = Explainer(seen.capture, self.settings.plan).kept_by_error()
        if kept and not self._keeps_errors:
            return kept
        extra = self.extra(seen)
        return (
            None if extra.is_empty else f"it kept {extra.amount} more than a clean run{extra.where}"
        )

    def _wrong_output(self, seen: Observation) -> str | None:
        difference = self.output.difference(seen.stdout)
        if difference and self._kernels:
            difference += " (kernels were skipped, so check this on a GPU)"
        return difference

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
            return self.named("error", message)
        if unexpected := self._unexpected(seen):
            return Verdict("error", f"{message}, {unexpected}", True)
        if leak := self._leak(seen):
            return self.named("leak", f"{message} as expected, but {leak}")
        return Verdict("error", f"{message}, as expected", False)

    def named(self, outcome: str, message: str) -> Verdict:
        return Verdict(outcome, message, outcome in self.settings.fail_on)

    def _crash(self, seen: Observation) -> str | None:
        if seen.ending.status < 0 and not seen.ending.timed_out:
            return f"it {seen.ending}"
        if seen.status["crashes"] <= self._crashes:
            return None
        number = seen.status["crash_signal"]
        return f"one of its processes was killed by signal {number} ({signal.strsignal(number)})"

    def findings(self, seen: Observation, explainer: Explainer) -> list[Finding]:
        """Without a fault, a trial is only another clean run, and has none of its own."""
        return seen.findings(explainer)[:100] if seen.status["rules"][0]["fired"] else []

    def verdict(self, seen: Observation) -> Verdict:
        verdict = self._outcome(seen)
        if verdict.failed or not self.findings(seen, Explainer(seen.capture, self.settings.plan)):
            return verdict
        return verdict._replace(failed=True)

    def _outcome(self, seen: Observation) -> Verdict:
        counts = seen.status["rules"][0]
        if seen.obstacles:
            return self.named("unexercised", "; ".join(seen.obstacles))
        if not counts["fired"]:
            made = plural(counts["matched"], "matching call")
            return self.named("unexercised", f"the fault never fired: this run made {made}")
        problems = {
            "crash": self._crash(seen),
            "hang": seen.ending.timed_out and "it had not ended by the deadline",
        }
        if not any(problems.values()):
            if seen.ending.status:
                return self._error(seen)
            problems = {"leak": self._leak(seen), "wrong-output": self._wrong_output(seen)}
        found = [self.named(outcome, text) for outcome, text in problems.items() if text]
        # One that counts must not hide behind one that does not.
        return max(found, key=lambda one: one.failed, default=self.named("recovered", ""))
