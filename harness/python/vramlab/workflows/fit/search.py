"""Which limits a fit tries. All of them are in pages."""

from collections.abc import Callable
from typing import NamedTuple

_NEAR_STEPS = 4  # that double from a guess, before bisection takes over


class Attempt(NamedTuple):
    """A run under one limit."""

    passed: bool
    # Unless the program asks how much memory there is, it runs alike under all of these limits.
    alike: range


class Search:
    """Passing need not be monotonic in the limit. A limit below one that fails is of no use, since
    no card has exactly that room, so the answer is the least pass above every failure."""

    def __init__(self, attempt: Callable[[int], Attempt], peak: int, card: int) -> None:
        self._attempt = attempt
        self._peak, self._card = peak, card
        self.tried: dict[int, Attempt] = {}

    def passes(self, pages: int) -> bool:
        if pages not in self.tried:
            self.tried[pages] = self._attempt(pages)
        return self.tried[pages].passed

    @property
    def _highest_failure(self) -> int:
        return max((pages for pages, tried in self.tried.items() if not tried.passed), default=-1)

    @property
    def answer(self) -> int | None:
        failure = self._highest_failure
        return min((pages for pages in self.tried if pages > failure), default=None)

    @property
    def passes_below(self) -> list[int]:
        failure = self._highest_failure
        return sorted(at for at, tried in self.tried.items() if at < failure and tried.passed)

    def _climb(self) -> None:
        """What the last failure lacked is often all that it takes."""
        step = 1
        while self.answer is None and (failure := self._highest_failure) < self._card:
            lacking = self.tried[failure].alike.stop
            pages = max(failure + step, lacking if lacking <= self._card else 0)
            self.passes(min(pages, self._card))
            step = 2 * step if step < _NEAR_STEPS else max(2 * step, self._peak // 8)

    def narrow(self) -> None:
        """Until the answer lies just above a failure."""
        self._climb()
        step = 0
        while (high := self.answer) and (low := self._highest_failure) < high - 1:
            # The run that passed would have passed under its own peak too.
            own_peak = min(self.tried[high].alike.start or high, high)
            near = own_peak if own_peak < high else high - 2**step
            self.passes(near if step < _NEAR_STEPS and near > low else (low + high) // 2)
            step += 1

    def _widest_gap(self, top: int, trusts_alike: bool) -> int | None:
        """Its middle. Limits that no run speaks for come before those that are merely untried."""
        alike = [(run.alike.start, run.alike.stop) for run in self.tried.values()]
        points = [(pages, pages + 1) for pages in self.tried]
        for spans in [alike + points] if trusts_alike else [alike + points, points]:
            gaps, reached = [], 0
            for start, stop in [*sorted(spans), (top + 1, top + 1)]:
                gaps.append(range(reached, min(start, top + 1)))
                reached = max(reached, stop)
            # Only a failure above the answer would change it.
            above = [gap for gap in gaps if gap and gap.start > (self.answer or 0)]
            if widest := max(above or gaps, key=len):
                return widest[len(widest) // 2]
        return None

    def probe(self, count: int, trusts_alike: bool) -> None:
        """Tries more limits, up to half as much again as the peak."""
        for _ in range(count):
            most = max(self._peak, self.answer or 0)
            pages = self._widest_gap(min(most + most // 2 + 1, self._card), trusts_alike)
            if pages is None:
                break
            self.passes(pages)
            self.narrow()
