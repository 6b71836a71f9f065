"""Our own captures. An uncapped one's records are walked by harness/traces/from_capture.c."""

import ctypes
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vramlab.base.text import plural
from vramlab.capture.length import has_lost_bytes
from vramlab.capture.reader import Block, Capture, Event, RawStack, Shortage
from vramlab.frameworks.caches import caches_in
from vramlab.traces.builder import (
    ALLOCATE,
    FREE,
    Builder,
    Forgive,
    Selection,
    Trace,
    choose,
    library,
    raise_for,
)
from vramlab.traces.recording import LARGEST_REQUEST, STACK_BITS, TRUNCATED, Failure, Recording, Row

MAGIC = b"VRAMLAB\n"

ROLES = (
    ("alloc.device", "alloc.async", "alloc.managed"),
    ("free.device", "free.async"),
    ("alloc.vmm",),
    ("free.vmm",),
    ("vmm.map",),
    ("vmm.unmap",),
    ("device.reset",),
)
_TENSOR_ROLES = (("tensor",), ("free.tensor",))
_OUT_OF_MEMORY = 2
_LEGACY_STREAM = 1
_Report = ctypes.CFUNCTYPE(None, ctypes.c_uint32, ctypes.c_int, ctypes.c_uint64)


class _Source(ctypes.Structure):
    _fields_ = (
        ("path", ctypes.c_char_p),
        ("first_chunk", ctypes.c_uint64),
        ("chunk_bytes", ctypes.c_uint64),
        ("roles", ctypes.c_char_p),
        ("stop_at_ns", ctypes.c_uint64),
        ("largest_request", ctypes.c_uint64),
        ("by_stack", ctypes.c_bool),
    )


def source_of(capture: Capture, groups: tuple[tuple[str, ...], ...]) -> _Source:
    """For the C code to walk. The points of each group have one role, numbered from 1."""
    role_of = {name: role for role, names in enumerate(groups, 1) for name in names}
    roles = bytes(role_of.get(name, 0) for name in capture.description["points"])
    return _Source(os.fsencode(capture.path), *capture.layout, roles.ljust(256, b"\0"))


def count_allocations(capture: Capture, of_tensors: bool) -> dict[Selection, int]:
    counts: dict[Selection, int] = {}
    report = _Report(lambda process, device, n: counts.update({Selection(process, device): n}))
    source = source_of(capture, _TENSOR_ROLES if of_tensors else ROLES)
    raise_for(library().vl_capture_list_sources(ctypes.byref(source), report))
    return counts


def _shortfalls(capture: Capture) -> list[Event]:
    """A cache that CUDA refuses tries again, so where tensors are known only they count."""

    def counts(event: Event) -> bool:
        origin = capture.origins.get((event.process, event.origin))
        if event.result != _OUT_OF_MEMORY or event.device < 0 or (origin and origin.for_cache):
            return False
        asks = event.point == "tensor" or event.point.startswith("alloc.")
        return event.cause in ("limit", "device") or (asks and event.cause != "sticky")

    return list(filter(counts, capture.failures))


def _refused_by(capture: Capture, event: Event) -> str:
    if event.cause != "framework":
        return event.cause
    own = [one for one in capture.failures if one.thread == event.thread]
    beneath = own[: own.index(event)][-1:]
    if beneath and beneath[0].point != "tensor" and beneath[0].charged == event.charged:
        return beneath[0].cause
    return "cap"


def _failure(capture: Capture, event: Event, count: int) -> Failure:
    holders = capture.holders.get(event, [])
    others = tuple((row.process, row.bytes) for row in holders if row.process != event.process)
    overhead = capture.shortages.get(event, Shortage(0, 0)).overhead
    unusable = overhead + sum(amount for _, amount in others)
    refused_by, reserved = _refused_by(capture, event), max(event.charged - unusable, 0)
    capacity = max(event.limit - unusable, 0)
    # A real card has other users, whose share is not recorded.
    if refused_by == "cap" or (refused_by, capture.description.get("backend")) == ("device", "gpu"):
        capacity = reserved
    return Failure(
        event.bytes,
        capture.stack_of(event.process, event.origin),
        0 if event.stream == _LEGACY_STREAM else event.stream,
        refused_by,
        capacity,
        reserved,
        count,
        others,
        is_in_history=event in capture.recent_failures,
    )


class _Whole(Recording):
    format = "capture"
    capture: Capture

    def __init__(self, capture: Capture, wanted: Selection, at_failure: bool) -> None:
        self.capture = capture
        written = sum(process.events for process in capture.processes.values())
        lacks_events = written > capture.event_count and not capture.is_capped
        self.is_truncated = lacks_events or has_lost_bytes(capture.path)
        self.backend = "sim" if capture.description.get("backend") == "sim" else "gpu"
        self.own_code = tuple(capture.description.get("own_code", ()))
        shortfalls = [event for event in _shortfalls(capture) if self._is_wanted(event, wanted)]
        process = capture.processes.get(wanted.process or 0)
        self._of_tensors = bool(process.tensors if process else capture.tensors)
        if at_failure and shortfalls:
            last = shortfalls[-1]
            self._of_tensors = last.point == "tensor"
            self.chosen, self.notes = Selection(last.process, last.device), []
        else:
            self.chosen, self.notes = choose(self._count_allocations(), wanted)
        self.caches = tuple(caches_in(capture, self.chosen.process))
        self.level = "tensors" if self._of_tensors else "segments" if self.caches else "blocks"
        own = [
            event
            for event in shortfalls
            if self._is_wanted(event, self.chosen) and (event.point == "tensor") == self._of_tensors
        ]
        self._event = own[-1] if own else None
        self.failure = self._event and _failure(capture, self._event, len(own))

    @staticmethod
    def _is_wanted(event: Event, wanted: Selection) -> bool:
        return wanted.process in (None, event.process) and wanted.device in (None, event.device)

    def _count_allocations(self) -> dict[Selection, int]:
        return count_allocations(self.capture, self._of_tensors)

    def _walk(self, events: Path, stop_at: Event | None = None, **settings: int) -> Trace:
        source = source_of(self.capture, _TENSOR_ROLES if self._of_tensors else ROLES)
        for name, value in {"stop_at_ns": stop_at.time_ns if stop_at else 0, **settings}.items():
            setattr(source, name, value)
        with Builder(events, "call", Forgive.MISSING_FREES) as builder:
            if None not in self.chosen:
                add = library().vl_builder_add_capture
                raise_for(add(builder.handle, ctypes.byref(source), *self.chosen))
            return builder.finish(self.format, self.notes)

    def trace(self, events: Path) -> Trace:
        return self._walk(events)

    def trace_with_failure(self, events: Path) -> Trace:
        return self._walk(events, self._event, largest_request=LARGEST_REQUEST)

    def trace_by_stack(self, events: Path) -> Trace:
        return self._walk(events, self._event, by_stack=True)

    def stack(self, number: int) -> RawStack:
        return self.capture.stack_of(self.chosen.process or 0, number)


class _Capped(_Whole):
    """Read from its list of blocks, since the events that made the older ones are gone."""

    def __init__(self, capture: Capture, wanted: Selection, at_failure: bool) -> None:
        self._all_blocks = capture.blocks()
        super().__init__(capture, wanted, at_failure)
        self._blocks = [one for one in self._of_level() if (one.process, one.device) == self.chosen]
        self._failed_at = capture.shortages.get(self._event) if self._event else None
        if self.failure and not self._failed_at:  # the run was killed as it wrote the record
            self.failure = self.failure._replace(is_in_history=False)
        if capture.dropped_events:
            total = capture.event_count + capture.dropped_events
            self.cut = f"the cap kept the last {capture.event_count} of {total} events"
        if capture.unlisted_blocks:
            missing = f"the cap had no room to list {plural(capture.unlisted_blocks, 'block')}"
            self.cut = ", and ".join(filter(None, (self.cut, missing)))

    def _of_level(self) -> Iterator[Block]:
        return (one for one in self._all_blocks if (one.kind == "tensor") == self._of_tensors)

    def _count_allocations(self) -> dict[Selection, int]:
        return Counter(Selection(block.process, block.device) for block in self._of_level())

    def _rows(self, stop_at: Shortage | None, by_stack: bool = False) -> list[Row]:
        steps = [(block.serial, ALLOCATE, block) for block in self._blocks]
        steps += [(block.end_serial, FREE, block) for block in self._blocks if block.end_serial]
        rows = []
        for serial, action, block in sorted(steps):
            if not stop_at or serial < stop_at.serial:
                place = (serial << STACK_BITS | block.origin) % (1 << 64) if by_stack else serial
                stream = 0 if block.stream == _LEGACY_STREAM else block.stream
                rows.append((action, block.serial, block.bytes, stream, 0, place))
        return rows

    def trace(self, events: Path) -> Trace:
        return self._build(events, "step", self._rows(None), 0)

    def trace_with_failure(self, events: Path) -> Trace:
        assert self._failed_at
        request = self._request(self._failed_at.serial)
        return self._build(events, "step", [*self._rows(self._failed_at), request], 0)

    def trace_by_stack(self, events: Path) -> Trace:
        if not self._event or not self.failure or self.failure.is_in_history:
            return self._build(events, "step", self._rows(self._failed_at, by_stack=True), 0)
        # All that is left of that moment is the sum of each of its largest holders.
        holders = self.capture.holders.get(self._event, [])
        rows = [
            (ALLOCATE, row.origin, row.bytes, 0, 0, row.origin) for row in holders if row.origin
        ]
        return self._build(events, "step", rows, 0)


def read(path: Path, wanted: Selection, at_failure: bool) -> Recording:
    capture = Capture(path)
    recording = (_Capped if capture.is_capped else _Whole)(capture, wanted, at_failure)
    if recording.is_truncated:
        recording.cut = TRUNCATED
    return recording
