"""A snapshot for PyTorch's memory viewer, in which each block is a segment of its own."""

import bisect
import functools
import os
import pickle
import time
from collections import Counter
from typing import Any

from vramlab.capture.reader import Capture, Event
from vramlab.capture.stacks import Resolver
from vramlab.workflows.profile.memory import Block, Step, changes

_OUT_OF_MEMORY = 2
# The viewer's numbers are doubles. No real address is this high, so made-up ones begin here.
_LARGEST_NUMBER = (1 << 53) - 1
_FIRST_SPARE_ADDRESS = 1 << 52
_LEGACY_STREAM = 1


def largest_process(steps: list[Step]) -> int | None:
    """A snapshot shows one address space."""
    held, peaks = Counter[int](), Counter[int]()
    for block, change in changes(steps):
        if block.kind == "device":
            process = block.made.process
            held[process] += change
            peaks[process] = max(peaks[process], held[process])
    refused = [step.event.process for step in steps if not step.block]
    return max(peaks, key=peaks.__getitem__, default=refused[-1] if refused else None)


class _Addresses:
    """Live blocks must not overlap, and arrays and unmapped handles have no address."""

    def __init__(self) -> None:
        self.of: dict[int, int] = {}  # by serial
        self._ranges: list[tuple[int, int]] = []
        self._spare = _FIRST_SPARE_ADDRESS

    def place(self, block: Block) -> None:
        start, length = block.address, block.made.bytes
        at = bisect.bisect_left(self._ranges, (start + length, 0))
        if not 0 < start < _FIRST_SPARE_ADDRESS or (at and self._ranges[at - 1][1] > start):
            start, self._spare = self._spare, self._spare + length
        self.of[block.serial] = start
        bisect.insort(self._ranges, (start, start + length))

    def vacate(self, block: Block) -> None:
        del self._ranges[bisect.bisect_left(self._ranges, (self.of.pop(block.serial), 0))]


class _Snapshot:
    def __init__(self, capture: Capture, stacks: Resolver, process: int) -> None:
        self._capture, self._stacks, self._process = capture, stacks, process
        self._addresses = _Addresses()
        self._live: dict[int, Block] = {}
        self._traces: list[list[dict[str, Any]]] = [[]]
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        self._frames = functools.cache(self._find_frames)

    def _find_frames(self, origin: int) -> list[dict[str, Any]]:
        def text(given: str) -> str:
            return os.fsencode(given).decode(errors="replace")

        frames = self._stacks.frames(self._capture.stack_of(self._process, origin))
        return [
            {
                "filename": text(frame.file or frame.library),
                "line": frame.line,
                "name": text(frame.short_function) or f"{frame.address:#x}",
            }
            for frame in [frame for frame in frames if frame.function] or frames
        ]

    def _is_shown(self, event: Event) -> bool:
        """Tensors, where they were followed, stand in for the cache's memory that holds them."""
        origin = self._capture.origins.get((event.process, event.origin))
        is_cache = self._capture.tensors and origin and origin.for_cache
        asks = event.point == "tensor" or (event.point.startswith("alloc.") and not is_cache)
        return event.process == self._process and event.device >= 0 and asks

    def _fields(self, made: Event) -> dict[str, Any]:
        stream = 0 if made.stream == _LEGACY_STREAM else made.stream & _LARGEST_NUMBER
        return {"stream": stream, "frames": self._frames(made.origin)}

    def _add(self, actions: tuple[str, ...], made: Event, at_ns: int, **fields: int) -> None:
        self._traces += [[] for _ in range(made.device + 1 - len(self._traces))]
        shared = self._fields(made) | fields | {"size": min(made.bytes, _LARGEST_NUMBER)}
        shared["time_us"] = (at_ns + self._epoch_ns) // 1000
        self._traces[made.device] += [{"action": action} | shared for action in actions]

    def take(self, step: Step) -> None:
        action, event, block = step
        if not self._is_shown(block.made if block else event):
            return
        if not block:
            if event.result == _OUT_OF_MEMORY:
                free = min(max(event.limit - event.charged, 0), _LARGEST_NUMBER)
                self._add(("oom",), event, event.time_ns, device_free=free)
        elif block.made.bytes and action == "alloc":
            self._addresses.place(block)
            self._live[block.serial] = block
            address = self._addresses.of[block.serial]
            self._add(("segment_alloc", "alloc"), event, event.time_ns, addr=address)
        elif block.made.bytes:
            actions = "free_requested", "free_completed", "segment_free"
            self._add(actions, block.made, event.time_ns, addr=self._addresses.of[block.serial])
            self._addresses.vacate(self._live.pop(block.serial))

    def _segment(self, block: Block) -> dict[str, Any]:
        made, address = block.made, self._addresses.of[block.serial]
        only = {"address": address, "size": made.bytes, "requested_size": made.bytes}
        only_block = only | {"state": "active_allocated", "frames": self._frames(made.origin)}
        sizes = ("total_size", "allocated_size", "active_size", "requested_size")
        return {
            "device": made.device,
            "address": address,
            **dict.fromkeys(sizes, made.bytes),
            **self._fields(made),
            "segment_type": "large",
            "segment_pool_id": (0, 0),
            "is_expandable": False,
            "blocks": [only_block],
        }

    def finish(self) -> dict[str, Any]:
        segments = sorted(map(self._segment, self._live.values()), key=lambda row: row["address"])
        return {"segments": segments, "device_traces": self._traces}


def render(capture: Capture, steps: list[Step], stacks: Resolver, process: int) -> bytes:
    snapshot = _Snapshot(capture, stacks, process)
    for step in steps:
        snapshot.take(step)
    return pickle.dumps(snapshot.finish(), protocol=4)  # the newest that the viewer reads
