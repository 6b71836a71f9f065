"""Runs a fit: it predicts the limit, searches if that was wrong, and confirms the answer cold."""

import re
import sys
import time
from collections.abc import Sequence

from vramlab import errors
from vramlab.analysis.card import smallest_card
from vramlab.analysis.explanations import PAGE_BYTES, Explainer, needed_limit
from vramlab.analysis.refusals import seen_refusals
from vramlab.analysis.simulator import simulator_figures
from vramlab.analysis.work import measure_work, skipped_work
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
from vramlab.trials.copies import UnsafeError
from vramlab.trials.expected_output import ExpectedOutput
from vramlab.trials.observation import FOR_EVER, Observation
from vramlab.trials.workers import Workers
from vramlab.workflows.fit import prediction
from vramlab.workflows.fit.runner import Job, runner
from vramlab.workflows.fit.search import Attempt, Search

_QUICK_SECONDS = 2
_WORTH_COPYING_SECONDS = 0.05
_MORE_CLEAN_RUNS = 2
_PROBES_IF_QUICK, _PROBES_IF_SLOW = 32, 6


def _requests(seen: Observation) -> tuple[int, ...]:
    """Equal for runs that did the same work, however their caches fared."""
    processes = seen.capture.processes.values()
    tensor_bytes = sum(process.peak_tensor_bytes for process in processes)
    return (seen.capture.tensors, tensor_bytes) if tensor_bytes else (seen.status["allocations"],)


class _Fit:
    def __init__(
        self, plan: Plan, workers: Workers[Job, Observation | None], timeout: float | None
    ) -> None:
        self._plan, self._workers = plan, workers
        recorded = plan._replace(memory_events=prediction.MOST_EVENTS)
        self.clean = self._run(recorded, timeout or FOR_EVER)
        observation.require_pass(self.clean, plan)
        if not self.clean.peak_bytes:
            raise UnexercisedError(
                f"the program took no device memory, on {plan.backend}, so there is nothing to fit"
            )
        self._deadline = timeout or observation.derived_deadline(self.clean.ending.seconds)
        self.card = max(device["total_bytes"] for device in self.clean.status["devices"])
        self.warnings: list[str] = []
        self.why_cold = ""
        self.runs: list[FitRun] = []
        self.seen: dict[int, Observation] = {}
        self._search = Search(self._attempt, _pages(self.clean.peak_bytes), _pages(self.card))
        self._copies: set[int] = set()  # the limits whose last run was a copy
        self._is_warm = self._has_original = False

    def _run(self, plan: Plan, timeout: float, is_warm: bool = False) -> Observation:
        seen = self._workers.alone(Job(plan, timeout, is_warm))
        assert seen
        return seen

    def under(self, pages: int) -> Plan:
        return self._plan._replace(limit=f"{pages * PAGE_BYTES >> 20}M")

    def _start_original(self) -> None:
        if not self.clean.is_one_process:
            raise UnsafeError("it has more than one process")
        copy, clean = self._run(self._plan, self._deadline, is_warm=True), self.clean
        if why := copy.why_not_passed(self._plan):
            raise UnsafeError(f"a copy failed with no limit: {why}")
        if (_requests(copy), copy.peak_bytes) != (_requests(clean), clean.peak_bytes):
            raise UnsafeError("its calls differ from run to run")
        self._has_original = True

    def _attempt(self, pages: int) -> Attempt:
        if self._is_warm and not self._has_original:
            self._start_original()
        seen = self.seen[pages] = self._run(self.under(pages), self._deadline, self._is_warm)
        (self._copies.add if self._is_warm else self._copies.discard)(pages)
        if seen.obstacles:
            text = f"under a limit of {size(pages * PAGE_BYTES)}, {'; '.join(seen.obstacles)}"
            raise UnsafeError(text) if self._is_warm else UnexercisedError(text)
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

    def _is_as_predicted(self) -> bool:
        """Tries the predicted limit, and the one below it."""
        predicted, search = prediction.predict(self.clean), self._search
        pages = min(predicted.pages, _pages(self.card))
        if not search.passes(pages) or search.passes(pages - 1):
            return False
        seen = self.seen[pages]
        return (_requests(seen), seen.peak_bytes) == (_requests(self.clean), predicted.peak_bytes)

    def _explore(self, probes: int) -> None:
        self._search.narrow()
        self._search.probe(probes, trusts_alike=not self.clean.status["size_queries"])

    def _explore_warm(self, probes: int) -> None:
        """The runs on both sides of the answer are then made again, cold."""
        search, self._is_warm = self._search, True
        try:
            self._explore(probes)
        finally:
            self._is_warm = False
        self._workers.alone(Job(None, self._deadline))
        for pages in sorted({search.answer or 0, (search.answer or 0) - 1} & self._copies):
            as_copy, search.tried[pages] = search.tried[pages], self._attempt(pages)
            if as_copy.passed != search.tried[pages].passed:
                raise UnsafeError(f"a copy and a cold run differ under {size(pages * PAGE_BYTES)}")

    def _holds_again(self) -> bool:
        """Runs the answer a second time, and goes on searching from any that does not hold."""
        search, held = self._search, True
        while (pages := search.answer) is not None:
            runs = [run for run in self.runs if run["limit_bytes"] == pages * PAGE_BYTES]
            if sum(run["passed"] for run in runs) > 1:
                break
            search.tried[pages] = self._attempt(pages)
            held &= search.tried[pages].passed
            search.narrow()
        return held

    def search(self, probes: int | None, is_cold: bool) -> tuple[Search, bool]:
        """Also returns whether no limit has both passed and failed."""
        search, clean = self._search, self.clean
        as_predicted = self._is_as_predicted()
        if probes is None:
            is_quick = clean.ending.seconds < _QUICK_SECONDS and not clean.capture.tensors
            probes = _PROBES_IF_QUICK if is_quick else 0 if as_predicted else _PROBES_IF_SLOW
        try:
            if not is_cold and clean.ending.seconds > _WORTH_COPYING_SECONDS:
                self._explore_warm(probes)
                probes = 0
        except UnsafeError as reason:
            self.why_cold = str(reason)
            for pages in self._copies:
                search.tried.pop(pages, None)
        self._explore(probes)
        # A run that asked for just what the clean run did has shown that the program is steady.
        is_known = as_predicted and search.answer == next(iter(search.tried))
        return search, is_known or self._holds_again()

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
    is_cold: bool = False,
) -> FitResult:
    started, plan = time.monotonic(), plan._replace(stacks=True)
    header = new_header(plan.backend)
    with Workers(1, lambda: runner(command)) as workers:
        fitting = _Fit(plan, workers, timeout)
        clean = fitting.clean
        search, is_steady = fitting.search(probes, is_cold)
        if (least := search.answer) is None:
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

    if lower := [pages * PAGE_BYTES for pages in search.passes_below]:
        warnings.append(
            f"passing is not monotonic in the limit: it also passes under {size(lower[0])}, but "
            "fails with more memory than that, so the answer is the limit above all failures"
        )
    if fitting.why_cold:
        warnings.append(f"the program was started anew for each run, since {fitting.why_cold}")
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
        "monotonic": not lower,
        "runs": fitting.runs,
        **simulator_figures(clean.capture),
        "warnings": warnings,
        "seconds": round(time.monotonic() - started, 3),
    }
