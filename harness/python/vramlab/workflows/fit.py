"""`vramlab fit`: the smallest limit under which a command passes."""

import contextlib
import itertools
import re
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from vramlab import errors
from vramlab.analysis.card import smallest_card
from vramlab.analysis.explanations import PAGE_BYTES, Explainer, needed_limit
from vramlab.analysis.refusals import seen_refusals
from vramlab.analysis.simulator import simulator_figures
from vramlab.analysis.work import COUNTING_RULE, measure_work, skipped_work
from vramlab.base.text import size
from vramlab.capture.stacks import resolver
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine.cards import find_card
from vramlab.machine.context_cost import context_cost
from vramlab.machine.plan import Plan
from vramlab.results.common import new_header, repro_here
from vramlab.results.fit import FitResult, FitRun, RunBelow
from vramlab.results.rows import StackTable
from vramlab.trials import observation
from vramlab.trials.expected_output import ExpectedOutput
from vramlab.trials.observation import FOR_EVER, Observation
from vramlab.trials.workers import Workers

_QUICK_SECONDS = 2
_MORE_CLEAN_RUNS = 2
_PROBES_IF_QUICK, _PROBES_IF_SLOW = 32, 6


class Attempt(NamedTuple):
    """A run under one limit. All of these are in pages."""

    passed: bool
    # Unless the program asks how much memory there is, it runs alike under all of these limits.
    alike: range


class Search:
    """Finds the least passing limit by bisection, and then probes for what bisection would miss."""

    def __init__(self, attempt: Callable[[int], Attempt], peak: int, card: int) -> None:
        self._attempt = attempt
        self._peak, self._card = peak, card
        self.tried: dict[int, Attempt] = {}

    def _passes(self, pages: int) -> bool:
        if pages not in self.tried:
            self.tried[pages] = self._attempt(pages)
        return self.tried[pages].passed

    @property
    def least(self) -> int | None:
        return min((pages for pages, tried in self.tried.items() if tried.passed), default=None)

    @property
    def failures_above(self) -> list[int]:
        least = self.least or 0
        return sorted(at for at, tried in self.tried.items() if at > least and not tried.passed)

    def _narrow(self) -> None:
        for step in itertools.count():
            if not (high := self.least):
                return
            low = max((pages for pages in self.tried if pages < high), default=-1)
            if low == high - 1:
                return
            # Most programs need exactly their peak, so the first guess is one step below it.
            self._passes((low + high) // 2 if step else high - 1)

    def _widest_gap(self, top: int) -> int | None:
        """Its middle. Limits that no run speaks for come before those that are merely untried."""
        alike = [(run.alike.start, run.alike.stop) for run in self.tried.values()]
        points = [(pages, pages + 1) for pages in self.tried]
        for spans in (alike + points, points):
            gaps, reached = [], 0
            for start, stop in [*sorted(spans), (top + 1, top + 1)]:
                gaps.append(range(reached, min(start, top + 1)))
                reached = max(reached, stop)
            if widest := max(gaps, key=len):
                return widest[len(widest) // 2]
        return None

    def run(self, probes: int) -> None:
        pages, step = min(self._peak, self._card), max(self._peak // 8, 1)
        while not self._passes(pages) and pages < self._card:
            pages, step = min(pages + step, self._card), step * 2
        self._narrow()
        for _ in range(probes):
            if (probe := self._widest_gap(min(pages + pages // 2 + 1, self._card))) is None:
                break
            self._passes(probe)
            self._narrow()

    def confirm(self) -> bool:
        """Runs the answer again, and goes on searching from any that does not hold."""
        held = True
        while (least := self.least) is not None and not (again := self._attempt(least)).passed:
            self.tried[least], held = again, False
            if self.least is None and max(self.tried) < self._card:
                self._passes(min(2 * max(self.tried) + 1, self._card))
            self._narrow()
        return held


class _Fit:
    def __init__(
        self, plan: Plan, run: Callable[[Plan, float], Observation], timeout: float | None
    ) -> None:
        self._plan, self._run = plan, run
        self.clean = run(plan, timeout or FOR_EVER)
        observation.require_pass(self.clean, plan)
        if not self.clean.peak_bytes:
            raise UnexercisedError(
                f"the program took no device memory, on {plan.backend}, so there is nothing to fit"
            )
        self._deadline = timeout or observation.derived_deadline(self.clean.ending.seconds)
        self.card = max(device["total_bytes"] for device in self.clean.status["devices"])
        self.warnings: list[str] = []
        self.runs: list[FitRun] = []
        self.seen: dict[int, Observation] = {}

    def under(self, pages: int) -> Plan:
        return self._plan._replace(limit=f"{pages * PAGE_BYTES >> 20}M")

    def attempt(self, pages: int) -> Attempt:
        seen = self.seen[pages] = self._run(self.under(pages), self._deadline)
        if seen.obstacles:
            raise UnexercisedError(
                f"under a limit of {size(pages * PAGE_BYTES)}, {'; '.join(seen.obstacles)}"
            )
        why = seen.why_not_passed(self._plan)
        self.runs.append(
            {
                "limit_bytes": pages * PAGE_BYTES,
                "passed": not why,
                "message": why or "",
                "peak_bytes": seen.peak_bytes,
                "seconds": round(seen.ending.seconds, 3),
            }
        )
        if sys.stderr.isatty() or seen.ending.seconds > _QUICK_SECONDS:
            print(
                f"vramlab: under {size(pages * PAGE_BYTES)}, {why or 'it passed'}", file=sys.stderr
            )
        needs = filter(None, map(needed_limit, seen.capture.failures))
        alike = range(_pages(seen.peak_bytes), _pages(min(needs, default=self.card + PAGE_BYTES)))
        return Attempt(not why, alike)

    def context_bytes(self, pages: int) -> int:
        """What contexts take beside the limit: one for each process that is on the card at once."""
        if self._plan.backend.simulated:  # which knows their code and streams too
            cards = self.seen[pages].status["cards"]
            return max((card["overhead_bytes"] for card in cards), default=0)
        if self._plan.context_cost is not None:
            return 0
        try:
            cost = context_cost(self._plan)
        except VramlabError:
            cost = find_card("H200").context_bytes
            self.warnings.append("a context could not be measured here, so an H200's is assumed")
        if self.clean.status["processes"] == 1:
            return cost
        charged = self._run(self._plan._replace(context_cost=str(cost)), self._deadline)
        return max(round((charged.peak_bytes - self.clean.peak_bytes) / cost), 1) * cost

    def doubts(self, pages: int, ignore_output: Sequence[re.Pattern[str]]) -> list[str]:
        """Why the run that passed under this limit may not have done the program's work."""
        if not pages:
            return ["it passes with no device memory at all; make it exit non-zero if it gets none"]
        seen, stacks = self.seen[pages], resolver(self._plan.own_code)
        expected, done = (
            ExpectedOutput(ignore_output),
            measure_work(seen.capture, seen.status),
        )
        expected.learn(self.clean.stdout)
        whole = measure_work(self.clean.capture, self.clean.status)

        def changed_output() -> str | None:
            """A program that met no refusal may still print how much memory it took or found."""
            return expected.difference(seen.stdout) if seen_refusals(seen.capture) else None

        for _ in range(_MORE_CLEAN_RUNS):  # what differs between these is no sign of anything
            if changed_output() or skipped_work(whole, done, stacks):
                again = self._run(self._plan, self._deadline)
                expected.learn(again.stdout)
                whole = whole.common_with(measure_work(again.capture, again.status))
        under = f"under {size(pages * PAGE_BYTES)} it exits 0, but"
        if skipped := skipped_work(whole, done, stacks):
            return [f"{under} {skipped}; make it exit non-zero when it leaves work out"]
        if difference := changed_output():
            return [f"{under} {difference}; if that is as it should be, use --ignore-output"]
        return []


def _pages(amount: int) -> int:
    return -(-amount // PAGE_BYTES)


def _repro(fitting: _Fit, pages: int, command: list[str]) -> str:
    words = ["run", *fitting.under(pages).flags(), "--", *command]
    return repro_here(words) + observation.input_redirection()


def _below(fitting: _Fit, pages: int, command: list[str]) -> tuple[RunBelow, StackTable]:
    seen, plan = fitting.seen[pages], fitting.under(pages)
    explainer = Explainer(seen.capture, plan)
    below: RunBelow = {
        "limit_bytes": pages * PAGE_BYTES,
        "message": seen.why_not_passed(plan) or "",
        "refusal": next(reversed(explainer.refusals()), None),
        "repro": _repro(fitting, pages, command),
    }
    return below, explainer.stacks.describe(explainer.mentioned, in_full=False)


def fit(
    command: list[str],
    plan: Plan,
    timeout: float | None,
    probes: int | None,
    ignore_output: Sequence[re.Pattern[str]] = (),
) -> FitResult:
    started, plan = time.monotonic(), plan._replace(stacks=True)
    header = new_header(plan.backend)

    def observe(job: tuple[Plan, float]) -> Observation:
        asked, seconds = job
        return observation.observe(
            command, asked._replace(rules=(COUNTING_RULE,), tensors=True), seconds
        )

    with Workers(1, lambda: contextlib.nullcontext(observe)) as workers:
        fitting = _Fit(plan, lambda *job: workers.alone(job), timeout)
        clean = fitting.clean
        search = Search(fitting.attempt, _pages(clean.peak_bytes), _pages(fitting.card))
        quick = clean.ending.seconds < _QUICK_SECONDS
        search.run((_PROBES_IF_QUICK if quick else _PROBES_IF_SLOW) if probes is None else probes)
        is_steady = search.confirm()
        if (least := search.least) is None:
            raise UnexercisedError("the program passed once, and then under no limit at all")
        contexts = fitting.context_bytes(least)
        below, stacks = _below(fitting, least - 1, command) if least else (None, {})
        warnings = fitting.warnings
        obstacles = fitting.doubts(least, ignore_output)
    if not is_steady:
        obstacles.append(
            "it both passed and failed under one limit, so one pass shows nothing; "
            "make its use of memory the same in every run"
        )

    if above := [pages * PAGE_BYTES for pages in search.failures_above]:
        warnings.append(
            "passing is not monotonic in the limit: it also fails under "
            f"{', '.join(map(size, above[:5]))}{' and others' if len(above) > 5 else ''}, and a "
            "smaller limit that passes may have been missed"
        )
    return {
        "kind": "fit",
        **header,
        "command": command,
        "seed": int(plan.seed),
        "limit_bytes": least * PAGE_BYTES,
        "context_bytes": contexts,
        "card_bytes": least * PAGE_BYTES + contexts,
        "smallest_card": smallest_card(
            plan, (fitting.seen[least] if least else clean).status, least * PAGE_BYTES
        ),
        "below": below,
        "stacks": stacks,
        "repro": _repro(fitting, least, command),
        "exit_code": errors.UNEXERCISED if obstacles else errors.OK,
        "summary": "this fit proves nothing"
        if obstacles
        else f"it fits in {least * PAGE_BYTES >> 20} MiB",
        "obstacles": obstacles,
        "peak_bytes": clean.peak_bytes,
        "monotonic": not above,
        "runs": fitting.runs,
        **simulator_figures(clean.capture),
        "warnings": warnings,
        "seconds": round(time.monotonic() - started, 3),
    }
