"""Chooses the next value to run: where a forecast puts the edge, or else by bisection."""

import bisect
import math
from collections.abc import Callable

_PATIENCE = 10  # forecasts that may be followed, before bisection bounds the number of runs
_FIRST_LEAP = 16  # one run does not show whether sizes grow as the value or as its square
_LOOK_AHEAD = 12  # fragmentation lets some values pass above the first that fails


def _edge(fits: Callable[[int], bool], low: int, high: int) -> int:
    """The largest value from `low` to `high` that is forecast to fit, or `low`."""
    edge = low + bisect.bisect_left(range(low + 1, high + 1), True, key=lambda one: not fits(one))
    beyond = range(min(edge + min(_LOOK_AHEAD, edge // 8), high), edge + 1, -1)
    return next(filter(fits, beyond), edge)


class Search:
    def __init__(self, lowest: int, highest: int) -> None:
        self._lowest, self._highest = lowest, highest
        self._outcomes: dict[int, bool] = {}
        self._strides = {True: 0, False: 0}  # upwards and downwards, where the forecast is wrong

    def note(self, value: int, passed: bool) -> None:
        self._outcomes[value] = passed

    @property
    def largest(self) -> int | None:
        return max((value for value, passed in self._outcomes.items() if passed), default=None)

    @property
    def _ceiling(self) -> int:
        failed = (value for value, passed in self._outcomes.items() if not passed)
        return min(failed, default=self._highest + 1)

    def _stride(self, upwards: bool, value: int) -> int:
        """A forecast is mostly out by one, if at all; else by some share of the value."""
        last = self._strides[upwards]
        self._strides[upwards] = max(3 * last, value // 200) if last else 1
        return self._strides[upwards]

    def next_value(self, fits: Callable[[int], bool] | None) -> int | None:
        """None once the largest pass is next to a failure, or at an end of the range."""
        low, high = self.largest, self._ceiling
        if low is None:
            # Many models refuse a batch of one, or take other paths for it.
            first = self._lowest if self._outcomes else min(max(self._lowest, 2), self._highest)
            return first if first < high else None
        if low + 1 == high:
            return None
        middle, has_failed = (low + high) // 2, high <= self._highest
        if fits and sum(self._outcomes.values()) == 1 and high > 4 * (low + 1):
            leap = math.isqrt((low + 1) * high) if has_failed else _FIRST_LEAP * (low + 1)
            return max(_edge(fits, low, min(leap, high - 1)), low + 1)
        if not fits or len(self._outcomes) >= _PATIENCE or (has_failed and fits(high + high // 4)):
            return middle if has_failed else min(2 * low + 1, self._highest)
        if (edge := _edge(fits, low, min(high, self._highest))) == high:
            return max(high - self._stride(False, high), middle)
        return edge if edge > low else min(low + self._stride(True, low), middle)
