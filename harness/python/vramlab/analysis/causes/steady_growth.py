"""--fail-on growth: the lines whose live memory rises step after step; see core/trends.h.

Nothing marks a program's steps. A trend's loop is known by its companions, which are the trends
that were making requests in the middle of its rise: they tell when the loop ended, and how many
steps it took.
"""

from collections import defaultdict
from os.path import commonprefix
from statistics import median_low
from typing import NamedTuple

from vramlab.analysis.causes.evidence import Evidence
from vramlab.analysis.causes.keepers import keeper_of
from vramlab.base.text import plural, size
from vramlab.capture import accounts
from vramlab.capture.accounts import HOST, Progress, Trend
from vramlab.capture.reader import RawStack
from vramlab.results.peaks import ROLES
from vramlab.results.rows import Finding
from vramlab.results.run_causes import GrowingLine

_LEAST_RATE = 4 << 10  # bytes a step, on a device; a history of losses stays below it
_LEAST_LATE_RISES = 3  # after the first third of the time, which is warm-up
_SLOWING = 1 / 4  # a rise that has fallen to this share of its earlier rate is levelling off
_CLOSE = 4 / 3
_MOST_FINDINGS = 3


class _Rate(NamedTuple):
    trend: Trend
    bytes_per_step: float
    steps: int


class _Judge:
    """Of one trend that has risen."""

    def __init__(
        self, evidence: Evidence, trend: Trend, repeated: list[Trend], progress: Progress
    ) -> None:
        self._evidence = evidence
        self._trend, self._progress = trend, progress
        self._first, self._last = first, last = trend.rises[0], trend.rises[-1]
        self._window = last.clock - first.clock
        self._late = [one for one in trend.rises if one.clock >= first.clock + self._window / 3]
        self._span = last.clock - self._late[0].clock
        self._rises = last.number - self._late[0].number
        self._grown = last.bytes - self._late[0].bytes
        self._trains = last.backward_passes > first.backward_passes
        self._repeated = repeated

    def _companions(self) -> list[Trend]:
        middle = self._first.clock + self._window / 2
        return [
            one
            for one in self._repeated
            if one.first_clock <= middle <= one.last_clock and one is not self._trend
        ]

    def _requests_in_span(self, trend: Trend) -> float:
        return (trend.requests - 1) * self._span / (trend.last_clock - trend.first_clock)

    def _swells(self) -> bool:
        """It replaces its blocks with larger ones, where a leak adds blocks."""
        return self._last.blocks <= self._late[0].blocks

    def _is_set_up(self) -> bool:
        """Such as loading a model or its data, or one pass through many layers."""
        trend, last = self._trend, self._last
        is_in_backward = ROLES[trend.role] == "temporaries" and not trend.module
        return not self._trains and (
            is_in_backward
            or trend.model_bytes >= last.bytes / 2
            or self._progress.backward_passes > last.backward_passes
            or self._progress.clock - last.clock >= self._window
        )

    def _python_frames(self, trend: Trend) -> RawStack:
        """Outermost first."""
        stack = self._evidence.capture.stack_of(trend.process, trend.origin)
        return tuple(frame for frame in reversed(stack) if frame[1])

    def _loops_in_a_library(self, companions: list[Trend]) -> bool:
        """The loop is in the frame at which its stack parts from those of its companions."""
        frames = self._python_frames(self._trend)
        shared = [len(commonprefix([frames, self._python_frames(one)])) for one in companions]
        loop = frames[median_low(shared) :][:1] if shared else ()
        return bool(loop) and self._evidence.explainer.stacks.own_depth(loop) is None

    def _is_generation(self, companions: list[Trend]) -> bool:
        """A cache of keys and values, which lasts for one sequence."""
        if not self._swells() or self._trains:
            return False
        was_freed = self._trend.bytes < self._last.bytes / 2
        is_in_model = ROLES[self._trend.role] == "activations"
        return is_in_model or (was_freed and self._loops_in_a_library(companions))

    def _is_uneven(self) -> bool:
        """Batches of many sizes set a record now and then."""
        return self._swells() and self._rises < self._requests_in_span(self._trend) / 2

    def _replaces_other_memory(self) -> bool:
        start = self._late[0].device_bytes
        return all(abs(one.device_bytes - start) < self._grown / 4 for one in self._late)

    def _levels_off(self, companions: list[Trend]) -> bool:
        trend, last, base = self._trend, self._last, self._late[0]
        end = median_low([one.last_clock for one in companions] or [self._progress.clock])
        rest = max(end, trend.last_clock) - last.clock
        if rest > max(2 * trend.longest_pause, self._window / (10 if companions else 3)):
            return True
        early = trend.rises[1]
        if early.clock >= base.clock or base.clock - early.clock < self._window / 8:
            return False
        early_rate = (base.bytes - early.bytes) / (base.clock - early.clock)
        return self._grown / self._span < early_rate * _SLOWING

    def _steps_in_span(self, companions: list[Trend]) -> float:
        counts = [self._requests_in_span(one) for one in companions]
        passes = self._last.backward_passes - self._late[0].backward_passes
        steps = median_low(counts or [self._rises])
        steps = min(steps, passes) if passes else steps
        # The counts of companions are estimates, and that of the rises is exact.
        # A step may have several backward passes, but a backward pass has no more than one step.
        counts = [one for one in counts if not passes or one < passes * _CLOSE]
        is_close = any(1 / _CLOSE < self._rises / one < _CLOSE for one in [steps, *counts])
        return self._rises if is_close else max(steps, 1)

    def rate(self, has_model: bool) -> _Rate | None:
        if self._rises < _LEAST_LATE_RISES or self._is_set_up() or self._is_uneven():
            return None
        companions = self._companions()
        if self._is_generation(companions) or self._replaces_other_memory():
            return None
        # Beside a model, a loop that does nothing else copies its tensors, and is no step.
        if self._levels_off(companions) or (has_model and not companions and not self._trains):
            return None
        steps = self._steps_in_span(companions)
        return _Rate(self._trend, self._grown / steps, round(steps * self._window / self._span))


def _rates(evidence: Evidence) -> list[_Rate]:
    by_process: dict[int, list[Trend]] = defaultdict(list)
    for trend in accounts.trends(evidence.capture):
        by_process[trend.process].append(trend)
    found = []
    for process, progress in accounts.progress(evidence.capture).items():
        trends = by_process[process]
        repeated = [one for one in trends if one.requests > _LEAST_LATE_RISES]
        has_model = any(one.module for one in trends)
        found += [
            _Judge(evidence, trend, repeated, progress).rate(has_model)
            for trend in repeated
            if len(trend.rises) > _LEAST_LATE_RISES
        ]
    return list(filter(None, found))


def _line(evidence: Evidence, rates: list[_Rate]) -> GrowingLine:
    fastest = max(rates, key=lambda rate: rate.bytes_per_step)
    process, device = fastest.trend.process, fastest.trend.device
    keeper = keeper_of(evidence.capture, process, {rate.trend.origin for rate in rates})
    return {
        "process": process,
        "device": None if device == HOST else evidence.balances[process, device].card,
        **evidence.place(process, fastest.trend.origin),
        "bytes_per_step": round(sum(rate.bytes_per_step for rate in rates)),
        "steps": fastest.steps,
        "bytes": sum(rate.trend.rises[-1].bytes for rate in rates),
        "keeper": keeper.phrase if keeper else None,
    }


def growing_lines(evidence: Evidence) -> list[GrowingLine]:
    """The fastest first. A device whose lines together grow by little has none."""
    by_line: dict[tuple[int, int, str], list[_Rate]] = defaultdict(list)
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for rate in _rates(evidence):
        part = rate.trend.process, rate.trend.device
        by_line[(*part, evidence.site(part[0], rate.trend.origin))].append(rate)
        totals[part] += rate.bytes_per_step
    lines = [
        _line(evidence, rates) for key, rates in by_line.items() if totals[key[:2]] >= _LEAST_RATE
    ]
    return sorted(lines, key=lambda line: -line["bytes_per_step"])


def findings(evidence: Evidence, lines: list[GrowingLine]) -> list[Finding]:
    """One for each of the fastest lines, however many ranks run it."""
    by_site: dict[str | None, list[GrowingLine]] = defaultdict(list)
    for line in lines:
        if line["bytes_per_step"] >= lines[0]["bytes_per_step"] / 100:
            by_site[line["site"]].append(line)
    found: list[Finding] = []
    for line, *alike in list(by_site.values())[:_MOST_FINDINGS]:
        memory = "pinned memory" if line["device"] is None else "live memory"
        who = evidence.who(line["process"])
        who += f" (and {plural(len(alike), 'other')})" if alike else ""
        message = (
            f"{memory} of {who} rose by {size(line['bytes_per_step'])} a step, over "
            f"{plural(line['steps'], 'step')}"
        )
        message += f", kept by {line['keeper']}" if line["keeper"] else ""
        place = line["site"], line["stack"]
        found.append(
            {
                "kind": "growth",
                "message": message,
                "process": line["process"],
                "site": place[0],
                "stack": place[1],
            }
        )
    return found
