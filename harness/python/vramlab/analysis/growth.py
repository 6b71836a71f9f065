"""What each stack holds at the end of a trace, and whether that keeps growing."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from vramlab.traces.builder import Trace
from vramlab.traces.recording import STACK_BITS

_QUARTERS = 4
_SPANS = 8
_LIFETIMES = 3  # a step's activations pile up too, but only for as long as they usually live
_LEAST_RISE = 1.25


class Holding(NamedTuple):
    stack: int
    blocks: int
    bytes: int
    growing_for: float  # the share of the history, up to its end; 0 if it does not keep growing
    is_mostly_mirrored: bool  # of one that grows: as gradients are, by older blocks of their sizes


class _Stack:
    def __init__(self) -> None:
        self.level = 0
        self.longest_life = 0  # of the blocks that it has freed
        self.peaks = [0] * _SPANS  # in equal spans of the history
        self.births: list[int] = []  # of the blocks that it still holds
        self.sizes = Counter[int]()  # of the same

    def _piling_up_for(self, end: int) -> int:
        """The span, if it has kept blocks from every part of the time since its oldest."""
        births = sorted(filter(None, self.births))
        span = end + 1 - births[0] if births else 0
        quarters = {(birth - births[0]) * _QUARTERS // span for birth in births}
        return span if len(quarters) == _QUARTERS and span > _LIFETIMES * self.longest_life else 0

    def _swells(self) -> bool:
        """It replaces its blocks with ever larger ones."""
        rises = all(earlier < later for earlier, later in itertools.pairwise(self.peaks))
        return rises and self.peaks[-1] >= _LEAST_RISE * self.peaks[0] > 0

    def growing_for(self, end: int) -> float:
        return 1.0 if self._swells() else self._piling_up_for(end) / (end + 1)


def _unmirrored_bytes(stack: _Stack, live: Iterable[tuple[_Stack, int, int]]) -> int:
    """Gradients and an optimiser's state have one block for each parameter, which is older."""
    first = min(stack.births)
    older = Counter(size for _, birth, size in live if birth < first)
    return sum(size * count for size, count in (stack.sizes - older).items())


def holdings(trace: Trace) -> list[Holding]:
    """Of a trace by stack; largest first."""
    count = trace.totals.events
    end = trace.event(count - 1).place >> STACK_BITS if count else 0
    stacks: dict[int, _Stack] = defaultdict(_Stack)
    live: dict[int, tuple[_Stack, int, int]] = {}
    for size, place, slot, _, _, is_free in trace.events():
        clock = min(place >> STACK_BITS, end)  # a damaged file's can run backwards
        if is_free:
            stack, birth, _ = live.pop(slot)
            stack.level -= size
            stack.longest_life = max(stack.longest_life, clock - birth)
        else:
            stack = stacks[place % (1 << STACK_BITS)]
            live[slot] = stack, clock, size
            stack.level += size
            span = clock * _SPANS // (end + 1)
            stack.peaks[span] = max(stack.peaks[span], stack.level)
    for stack, birth, size in live.values():
        stack.births.append(birth)
        stack.sizes[size] += 1
    found = []
    for number, stack in stacks.items():
        share = stack.growing_for(end) if stack.births else 0
        unmirrored = _unmirrored_bytes(stack, live.values()) if share else stack.level
        if not unmirrored and len(stack.sizes) > 1:
            share = 0
        if stack.births:
            found.append(
                Holding(number, len(stack.births), stack.level, share, 2 * unmirrored < stack.level)
            )
    return sorted(found, key=lambda holding: -holding.bytes)
