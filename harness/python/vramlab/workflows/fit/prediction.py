"""Predicts a fit's answer by replaying the clean run's requests in a model of PyTorch's cache.

That cache gives its free segments back when it is refused, so a job needs less than its peak. A
wrong prediction costs only runs, since real ones are made on both sides of it.
"""

import bisect
import itertools
from typing import NamedTuple

from vramlab.analysis.explanations import PAGE_BYTES
from vramlab.frameworks.caches import caches_in
from vramlab.trials.observation import Observation

MOST_EVENTS = 200_000
_MOST_REPLAYED_EVENTS = 1_500_000

_MIB = 1 << 20
# PyTorch's own figures.
_ALIGNMENT, _LARGEST_SMALL, _SMALL_SEGMENT = 512, _MIB, 2 * _MIB
_SHARES_A_SEGMENT_BELOW, _SHARED_SEGMENT = 10 * _MIB, 20 * _MIB
# The cache prefers the lower of two equal blocks, so the driver's choice of addresses matters. It
# maps them in steps, each below the last.
_MAPPING_STEP, _ADDRESS_SPACE = 32 * _MIB, 1 << 46

_TENSOR, _FREE_TENSOR, _EMPTY_CACHE, _CHARGE = range(4)


class _Request(NamedTuple):
    kind: int
    handle: int
    bytes: int  # for a charge outside the cache, its change
    stream: int


class _Span:
    __slots__ = ("above", "below", "bytes", "heap", "key", "parent", "start")

    def __init__(self, heap: "_Heap", start: int, size: int, parent: "_Span | None") -> None:
        self.heap, self.start, self.bytes, self.parent = heap, start, size, parent
        self.below: _Span | None = None
        self.above: _Span | None = None
        self.key: tuple[int, int, _Span] | None = None  # among the holes, while it is free

    @property
    def is_whole(self) -> bool:
        return not self.below and not self.above


class _Heap:
    """Best fit. Of two equal holes it takes the lower, or else the older."""

    def __init__(self, by_age: bool) -> None:
        self.holes: list[tuple[int, int, _Span]] = []
        self._clock = itertools.count() if by_age else None

    def _list(self, hole: _Span) -> None:
        hole.key = hole.bytes, next(self._clock) if self._clock else hole.start, hole
        bisect.insort(self.holes, hole.key)

    def unlist(self, hole: _Span) -> None:
        assert hole.key
        del self.holes[bisect.bisect_left(self.holes, hole.key[:2])]
        hole.key = None

    def take_hole(self, least: int) -> _Span | None:
        if (index := bisect.bisect_left(self.holes, (least,))) == len(self.holes):
            return None
        hole = self.holes.pop(index)[2]
        hole.key = None
        return hole

    def split(self, span: _Span, size: int, keeps_lower: bool = True) -> _Span:
        rest = span.bytes - size
        if not rest:
            return span
        span.bytes = size if keeps_lower else rest
        upper = _Span(self, span.start + span.bytes, rest if keeps_lower else size, span.parent)
        upper.below, upper.above, span.above = span, span.above, upper
        if upper.above:
            upper.above.below = upper
        self._list(upper if keeps_lower else span)
        return span if keeps_lower else upper

    def give(self, span: _Span) -> _Span:
        """Returns the hole that it has become a part of."""
        if span.below and span.below.key:
            self.unlist(span := span.below)
            self._absorb(span)
        if span.above and span.above.key:
            self.unlist(span.above)
            self._absorb(span)
        self._list(span)
        return span

    @staticmethod
    def _absorb(lower: _Span) -> None:
        assert lower.above
        lower.bytes += lower.above.bytes
        lower.above = lower.above.above
        if lower.above:
            lower.above.below = lower


class _RefusedError(Exception):
    pass


class _Card:
    """The driver and the cache, under one limit."""

    def __init__(self, limit: float) -> None:
        self._limit, self._used, self.peak = limit, 0, 0
        self._addresses, self._mapped = _Heap(by_age=True), _Heap(by_age=True)
        self._addresses.give(_Span(self._addresses, 0, _ADDRESS_SPACE, None))
        self._pools: dict[
            tuple[int, bool], _Heap
        ] = {}  # by stream, and whether it is for small ones

    def _charge(self, size: int) -> _Span:
        if self._used + size > self._limit:
            raise _RefusedError
        self._used += size
        self.peak = max(self.peak, self._used)
        if not (hole := self._mapped.take_hole(size)):
            steps = size + -size % _MAPPING_STEP
            space = self._addresses.take_hole(steps)
            assert space
            mapping = self._addresses.split(space, steps, keeps_lower=False)
            hole = _Span(self._mapped, mapping.start, steps, mapping)
        return self._mapped.split(hole, size)

    def _refund(self, span: _Span) -> None:
        self._used -= span.bytes
        if (hole := self._mapped.give(span)).is_whole and hole.parent:
            self._mapped.unlist(hole)
            self._addresses.give(hole.parent)

    def _empty_cache(self) -> None:
        for _, pool in sorted(self._pools.items(), key=lambda item: item[0][::-1]):
            for hole in [hole for _, _, hole in pool.holes if hole.is_whole]:
                assert hole.parent
                pool.unlist(hole)
                self._refund(hole.parent)

    def _tensor(self, size: int, stream: int) -> _Span:
        size += -size % _ALIGNMENT
        is_small = size <= _LARGEST_SMALL
        if not (pool := self._pools.get((stream, is_small))):
            pool = self._pools[stream, is_small] = _Heap(by_age=False)
        if not (hole := pool.take_hole(size)):
            large = _SHARED_SEGMENT if size < _SHARES_A_SEGMENT_BELOW else size + -size % PAGE_BYTES
            wanted = _SMALL_SEGMENT if is_small else large
            if self._used + wanted > self._limit:
                self._empty_cache()
            segment = self._charge(wanted)
            hole = _Span(pool, segment.start, wanted, segment)
        return pool.split(hole, size) if is_small or hole.bytes - size > _LARGEST_SMALL else hole

    def replay(self, requests: list[_Request]) -> bool:
        """Whether none was refused."""
        tensors: dict[int, _Span] = {}
        others: dict[int, _Span] = {}
        try:
            for kind, handle, size, stream in requests:
                if kind == _TENSOR:
                    tensors[handle] = self._tensor(size, stream)
                elif kind == _FREE_TENSOR and (freed := tensors.pop(handle, None)):
                    freed.heap.give(freed)
                elif kind == _EMPTY_CACHE:
                    self._empty_cache()
                elif kind == _CHARGE and size > 0:
                    others[handle] = self._charge(size)
                elif kind == _CHARGE and (freed := others.pop(handle, None)):
                    self._refund(freed)
        except _RefusedError:
            return False
        return True


def _requests(clean: Observation) -> list[_Request]:
    requests, charged = [], 0
    segments: set[int] = set()
    for event in clean.calls:
        if event.result:
            continue
        if event.point in ("tensor", "free.tensor"):
            kind = _TENSOR if event.point == "tensor" else _FREE_TENSOR
            requests.append(_Request(kind, event.handle, event.bytes, event.stream))
            continue
        origin = clean.capture.origins.get((event.process, event.origin))
        if origin and origin.for_cache and event.point == "alloc.device":
            segments.add(event.handle)
        elif event.handle in segments:
            segments.remove(event.handle)
            if requests[-1].kind != _EMPTY_CACHE:
                requests.append(_Request(_EMPTY_CACHE, 0, 0, 0))
        elif event.charged != charged:
            requests.append(_Request(_CHARGE, event.handle, event.charged - charged, 0))
        charged = event.charged
    return requests


class Prediction(NamedTuple):
    pages: int  # from which on every limit passes
    peak_bytes: int  # under that limit


def predict(clean: Observation) -> Prediction:
    """A program whose requests the model does not explain is predicted to need its peak."""
    best = Prediction(-(-clean.peak_bytes // PAGE_BYTES), clean.peak_bytes)
    if caches_in(clean.capture) != ["PyTorch"] or not 0 < len(clean.calls) < MOST_EVENTS:
        return best
    requests, card = _requests(clean), _Card(float("inf"))
    if not card.replay(requests) or card.peak != clean.peak_bytes:
        return best
    # A run is the same under every limit down to its own peak, so only the next below is news.
    floor = max(one.peak_tensor_bytes for one in clean.capture.processes.values()) // PAGE_BYTES
    stride = (best.pages - floor) * len(requests) // _MOST_REPLAYED_EVENTS + 1
    while stride:
        card = _Card((best.pages - stride) * PAGE_BYTES)
        if best.pages > stride and card.replay(requests):
            best = Prediction(card.peak // PAGE_BYTES, card.peak)
        else:
            stride //= 2
    return best
