"""Whether a program would fit at another value of a setting, told from its runs at two values.

A request is known in both runs by its stack and its turn there. Its size is extrapolated, and the
requests are played through a model of the allocator, so that fragmentation is foreseen too.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from vramlab.analysis import cache_model
from vramlab.capture.reader import Capture, Event
from vramlab.capture.stacks import stack_id
from vramlab.frameworks.caches import caches_in

_TRIM = None  # among the steps: the program emptied its cache
_TAKES = ("tensor", "alloc.device", "alloc.async", "alloc.managed", "alloc.vmm")
_GIVES = ("free.tensor", "free.device", "free.async", "free.vmm")
_NO_LIMIT = 1 << 62


class Request(NamedTuple):
    key: tuple[str, int]
    bytes: int
    stream: int
    is_tensor: bool


class Demand:
    """What one process asked of one device. A step is a request's index, or ~index for its free."""

    def __init__(self, capture: Capture, events: list[Event]) -> None:
        self.requests: list[Request] = []
        self.steps: list[int | None] = []
        self.peak_bytes = 0
        segments: list[int] = []
        live: dict[tuple[bool, int], int] = {}
        names: dict[int, str] = {}
        turns, level, is_retrying = Counter[int](), 0, False
        for event in events:
            origin, is_tensor = (
                capture.origins.get((event.process, event.origin)),
                "tensor" in event.point,
            )
            if event.result:
                is_retrying = True
            elif event.point in _TAKES and origin and origin.for_cache:
                segments += [event.handle] if event.point == "alloc.device" else []
            elif event.point in _TAKES:
                if event.origin not in names:
                    names[event.origin] = stack_id(origin.stack if origin else ())
                turns[event.origin] += 1
                key = names[event.origin], turns[event.origin]
                live[is_tensor, event.handle] = len(self.requests)
                self.steps.append(len(self.requests))
                self.requests.append(Request(key, event.bytes, event.stream, is_tensor))
                level, is_retrying = level + event.bytes, False
                self.peak_bytes = max(self.peak_bytes, level)
            elif (index := live.pop((is_tensor, event.handle), None)) is not None:
                self.steps.append(~index)
                level -= self.requests[index].bytes
            elif event.point == "free.device" and not is_retrying:
                self.steps.append(_TRIM)
        self.has_segments = bool(segments) and "PyTorch" in caches_in(capture, events[0].process)
        stacks = (origin.stack for origin in capture.origins.values())
        self.uses_cudnn = any("/libcudnn" in frame[0] for stack in stacks for frame in stack)
        falls = sum(later < earlier for earlier, later in itertools.pairwise(segments))
        self.grows_down = 2 * falls > len(segments)

    @property
    def total_bytes(self) -> int:
        return sum(request.bytes for request in self.requests)

    def play(self, sizes: list[int], room: int) -> int | None:
        """The most that it holds, or None if it runs out.

        A tensor that is freed at once may be a workspace, which cuDNN can do without.
        """
        direct = cache_model.Exact()
        cached = cache_model.PyTorch(self.grows_down) if self.has_segments else cache_model.Exact()
        blocks: dict[int, object] = {}
        most = 0
        for step, following in itertools.pairwise([*self.steps, _TRIM]):
            if step is _TRIM:
                cached.trim()
                continue
            request = self.requests[max(step, ~step)]
            cache: cache_model.Cache = cached if request.is_tensor else direct
            if step < 0:
                if (block := blocks.pop(~step)) is not None:
                    cache.give(block)
                continue
            others = direct.held + cached.held - cache.held
            blocks[step] = cache.take(sizes[step], request.stream, room - others)
            is_workspace = self.uses_cudnn and request.is_tensor and following == ~step
            if blocks[step] is None and not is_workspace:
                return None
            most = max(most, others + cache.held)
        return most


def demand_of(capture: Capture, events: Iterable[Event]) -> Demand | None:
    """That of the process and device with the highest peak."""
    parts: dict[tuple[int, int], list[Event]] = defaultdict(list)
    for event in events:
        if event.point in _TAKES or event.point in _GIVES:
            parts[event.process, event.device].append(event)
    demands = (Demand(capture, own) for own in parts.values())
    return max(demands, key=lambda demand: demand.peak_bytes, default=None)


class Sample(NamedTuple):
    value: int
    demand: Demand
    reserved_bytes: int | None  # the device's peak, if no request was refused


def _growth(near: int, size: int, far: int, other: int | None) -> Callable[[int], int]:
    """A size is mostly a power of the value, as a batch or a square of attention is. One that the
    other run lacks is taken to be in proportion."""
    if size == other or not size:
        return lambda _: size
    if not other:
        return lambda value: size * value // max(near, 1)
    power = math.log(size / other) / math.log(near / far) if near and far else 0
    if 1 <= round(power) <= 4 and abs(power - round(power)) < 0.001:
        return lambda value: size * value ** round(power) // near ** round(power)
    slope = max((size - other) / (near - far), 0)
    return lambda value: max(size + int(slope * (value - near)), 1)


class Forecast:
    """From the run that is nearest the limit, and one other. With no other, every size is taken to
    be in proportion to the value, which errs towards a small next value."""

    def __init__(self, near: Sample, far: Sample | None, room: int) -> None:
        self._demand = demand = near.demand
        others = {one.key: one.bytes for one in far.demand.requests} if far else {}
        self._sizes = [
            _growth(near.value, one.bytes, far.value if far else 0, others.get(one.key))
            for one in demand.requests
        ]
        # What the model does not know of, such as another process on the device.
        modelled = demand.play([one.bytes for one in demand.requests], _NO_LIMIT) or 0
        is_modelled = demand.has_segments or not any(one.is_tensor for one in demand.requests)
        unknown = (near.reserved_bytes or 0) - modelled if is_modelled else 0
        self._room = room - max(unknown, 0)

    def fits(self, value: int) -> bool:
        return self._demand.play([size(value) for size in self._sizes], self._room) is not None
