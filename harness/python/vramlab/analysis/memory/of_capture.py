"""The views of a capture."""

import ctypes
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from vramlab.analysis.memory import history
from vramlab.analysis.memory.history import Block, History, Moment, Sample, Step
from vramlab.analysis.memory.view import DETAIL, RefusedRequest, Source, ViewBuilder
from vramlab.capture.reader import REFUSALS, Capture, Event, RawStack
from vramlab.capture.reader import Block as ListedBlock
from vramlab.frameworks.caches import caches_in
from vramlab.machine import native
from vramlab.results.memory import MemoryView
from vramlab.results.rows import Place
from vramlab.traces.builder import Selection, library, raise_for
from vramlab.traces.from_capture import ROLES, count_allocations, source_of

MOST_VIEWS = 8
_ROLES = (*ROLES, ("tensor",), ("free.tensor",), ("pool.trim",))  # as capture_history.c has them


def _has_tensors(capture: Capture, part: Selection) -> bool:
    process = capture.processes.get(part.process or 0)
    return bool(process and process.tensors)


def _refusals(capture: Capture, part: Selection) -> list[Event]:
    return [
        event
        for event in capture.failures
        if (event.process, event.device) == part and event.cause in REFUSALS
        if event.cause in ("limit", "device") or event.point.startswith(("alloc.", "tensor"))
    ]


def _limit(capture: Capture, refusals: list[Event]) -> int | None:
    """A share of a card is known only from a refusal, since a capture does not size the card."""
    given = capture.description.get("limit")
    limits = [
        event.limit for event in refusals if event.limit and (given or event.cause == "limit")
    ]
    return limits[-1] if limits else native.plain_size(given) if isinstance(given, str) else None


def _listed_steps(blocks: list[ListedBlock], has_tensors: bool, start: int) -> Iterator[Step]:
    """Of a capped capture, whose serials stand for events. The history is whole from `start`."""
    changes = [(block.serial, 1, block) for block in blocks]
    changes += [(block.end_serial, -1, block) for block in blocks if block.end_serial]
    held = 0
    for serial, sign, block in sorted(changes):
        is_segment = has_tensors and block.kind != "tensor"
        held += sign * block.bytes * is_segment
        action = (history.TAKE_SEGMENT if is_segment else history.TAKE_BLOCK) + (sign < 0)
        event, size = serial if serial >= start else 0, block.bytes * (sign > 0)
        yield Step(action, event, 0, block.address, size, block.origin, max(held, 0))


class _Part:
    def __init__(self, capture: Capture, part: Selection) -> None:
        self._capture, self._part = capture, part
        self._process = part.process or 0
        self.has_tensors = _has_tensors(capture, part)
        self.refusals = _refusals(capture, part)

    def _stack_of(self, origin: int) -> RawStack:
        return self._capture.stack_of(self._process, origin)

    def _refusal(self, event: Event | None) -> RefusedRequest:
        if not event:  # the file has grown since its failures were read
            return RefusedRequest(0, "unknown", ())
        return RefusedRequest(event.bytes, event.cause, self._stack_of(event.origin))

    def _segments_at(self, moment: Moment) -> list[Block]:
        """What other libraries took from CUDA is no part of the cache."""
        origins, process = self._capture.origins, self._process
        return [
            block
            for block in moment.blocks or []
            if block.is_segment
            if not (origin := origins.get((process, block.origin))) or origin.for_cache
        ]

    def of_events(self, stop_at_ns: int) -> tuple[History, Source]:
        source = source_of(self._capture, _ROLES)
        source.stop_at_ns = stop_at_ns
        arguments = ctypes.byref(source), *self._part, self.has_tensors
        by_time = {event.time_ns: event for event in self.refusals}

        def refusal_at(sample: Sample) -> RefusedRequest:
            return self._refusal(by_time.get(sample.time_ns))

        read = History(lambda reader: library().vl_history_of_capture(*arguments, reader))
        return read, Source(self._stack_of, refusal_at, self._segments_at)

    def of_list(self, all_blocks: list[ListedBlock]) -> tuple[History, Source]:
        capture = self._capture
        blocks = [block for block in all_blocks if (block.process, block.device) == self._part]
        by_serial = {
            capture.shortages[event].serial: event
            for event in self.refusals
            if event in capture.recent_failures and event in capture.shortages
        }
        recent = [*by_serial, *(block.end_serial for block in blocks if block.end_serial)]
        start = min(recent, default=0) if capture.dropped_events else 0
        steps = [*_listed_steps(blocks, self.has_tensors, start)]
        steps += [Step(history.REFUSE, serial) for serial in by_serial]
        steps.sort(key=lambda step: step.event)

        def refusal_at(sample: Sample) -> RefusedRequest:
            return self._refusal(by_serial.get(sample.event))

        has_addresses = all(block.kind != "physical" for block in blocks)
        source = Source(self._stack_of, refusal_at, self._segments_at, has_addresses)
        return History.of_steps(steps), source


def _parts(capture: Capture, listed: list[ListedBlock]) -> list[Selection]:
    """Those that were refused come first, and then the busiest."""
    counts = Counter(Selection(block.process, block.device) for block in listed)
    if not capture.is_capped:
        counts.update(count_allocations(capture, of_tensors=False))
    failed = {Selection(event.process, event.device) for event in capture.failures}
    refused = {part for part in failed if part.device != -1 and _refusals(capture, part)}
    return sorted({*counts, *refused}, key=lambda part: (part not in refused, -counts[part], part))


def _last_success_ns(capture: Capture) -> int:
    source, time_ns = source_of(capture, ()), ctypes.c_uint64()
    raise_for(library().vl_capture_last_success(ctypes.byref(source), ctypes.byref(time_ns)))
    return time_ns.value


def views(
    capture: Capture,
    locate: Callable[[RawStack], Place],
    *,
    only: Selection | None = None,
    limits: Mapping[int, int | None] | None = None,
    most_events: int = 0,
) -> list[MemoryView]:
    """`limits` are by device. `most_events` is the plan's, if there was no --capture."""
    listed = capture.blocks() if capture.is_capped else []
    parts = _parts(capture, listed)
    is_cut = 0 < most_events <= capture.event_count - len(capture.failures)
    stop_at_ns = _last_success_ns(capture) if is_cut else 0
    cut = None
    if is_cut:
        cut = f"only the first {most_events:,} events are drawn; record with --capture for all"
    elif capture.dropped_events:
        cut = f"the cap kept the last {capture.event_count:,} events, and the older live blocks"
    builder = ViewBuilder(locate, DETAIL if only or len(parts) <= 2 else DETAIL // 3)
    rows = []
    for chosen in [only] if only else parts[:MOST_VIEWS]:
        part = _Part(capture, chosen)
        read = part.of_list(listed) if capture.is_capped else part.of_events(stop_at_ns)
        is_cached = caches_in(capture, chosen.process)
        row: MemoryView = {
            "process": chosen.process,
            "device": chosen.device,
            "level": "tensors" if part.has_tensors else "segments" if is_cached else "blocks",
            "limit_bytes": (limits or {}).get(chosen.device or 0) or _limit(capture, part.refusals),
            "cut": cut,
            "views": len(parts),
            **builder.view(*read),
        }
        row["moments"] = [one for one in row["moments"] if not is_cut or one["kind"] != "end"]
        if row["timeline"]["event"]:
            rows.append(row)
    return rows
