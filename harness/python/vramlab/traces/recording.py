"""Recordings: traces that also tell whose the blocks are, and why a request failed."""

import abc
import itertools
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from vramlab.capture.reader import Capture, RawStack
from vramlab.results.memory import Level
from vramlab.traces.builder import ALLOCATE, REFUSED, Builder, Forgive, Selection, Trace

STACK_BITS = 24  # mirrored in harness/traces/from_capture.c
LARGEST_REQUEST = 1 << 62  # a larger one is made as this, which fits no better
TRUNCATED = "the file is cut short, as by a broken copy or a full disk, so its last events are lost"
_REQUEST_KEY = (1 << 63) - 1
_BATCH_ROWS = 1 << 16

Row = tuple[int, int, int, int, int, int]  # as Builder.add_rows() takes them


def label(*names: str) -> RawStack:
    """A stack for blocks whose lines are not known."""
    return tuple(("", name, 0) for name in names)


BACKWARD_PASS = label("the backward pass")


class Entry(NamedTuple):
    action: int | None  # None for a change of segments
    place: int  # 0 for a block from before the history
    time_us: int
    address: int
    bytes: int
    reserved_bytes: int
    stack: RawStack
    stream: int = 0


class Failure(NamedTuple):
    """The last request that found no memory."""

    bytes: int
    stack: RawStack
    stream: int
    # "limit" or "device"; "cap" for the framework's own; "rule" for an injected fault;
    # "unknown" where CUDA had room, but the file does not say which of the last two it was; and
    # "unrecorded" where it does not say how much room CUDA had.
    refused_by: str
    capacity_bytes: (
        int  # that blocks like it could have had in all; at least this, for the last two
    )
    reserved_bytes: int  # what they had
    failed_requests: int  # with this one
    other_processes: tuple[tuple[int, int], ...] = ()  # numbers and bytes
    largest_idle_bytes: int | None = None
    is_in_history: bool = True


class Recording(abc.ABC):
    """Of one process and device."""

    format: str
    chosen: Selection
    notes: list[str]
    capture: Capture | None = None
    backend: str | None = None
    own_code: tuple[str, ...] = ()
    level: Level = "tensors"  # or "blocks", as CUDA gave them; or "segments", of a cache
    caches: tuple[str, ...] = ()
    is_truncated: bool = False  # its end is lost, so it cannot show that nothing failed
    cut: str | None = None  # why the history is not whole
    failure: Failure | None = None
    card_bytes: int | None = None
    # A cache's, until the failure or else the end; None where the file does not tell.
    reserved_bytes: int | None = None
    peak_reserved_bytes: int | None = None

    @abc.abstractmethod
    def trace(self, events: Path) -> Trace:
        """All of it, without the requests that failed."""

    @abc.abstractmethod
    def trace_with_failure(self, events: Path) -> Trace:
        """Up to the failure, whose request is the last event."""

    @abc.abstractmethod
    def trace_by_stack(self, events: Path) -> Trace:
        """Up to any failure. A place is a stack's number, under a clock shifted by STACK_BITS; the
        clock is 0 for a block whose age is not known."""

    @abc.abstractmethod
    def stack(self, number: int) -> RawStack: ...

    def _request(self, place: int) -> Row:
        assert self.failure
        asked = min(self.failure.bytes, LARGEST_REQUEST)
        return ALLOCATE, _REQUEST_KEY, asked, self.failure.stream, 0, place

    def _build(self, events: Path, place_name: str, rows: Iterable[Row], earlier: int) -> Trace:
        def address(index: int) -> str:
            return f"{batch[index][1]:#x}"

        remaining = iter(rows)
        with Builder(events, place_name, Forgive.UNKNOWN_FREES | Forgive.MISSING_FREES) as builder:
            while batch := list(itertools.islice(remaining, _BATCH_ROWS)):
                builder.add_rows([array("Q", part) for part in zip(*batch, strict=True)], address)
            return builder.finish(self.format, self.notes, earlier)


class EntryRecording(Recording):
    """One that is read whole into Python, and so can be walked again."""

    place_name: str
    has_addresses = True
    earlier_blocks = 0
    failed_at = 1 << 64  # the place of the failure

    @abc.abstractmethod
    def entries(self) -> Iterator[Entry]:
        """Every allocation, free, refusal and change of segments, after the earlier blocks."""

    def segment_changes(self, place: int) -> Iterator[tuple[int, int, int, bool]]:
        """Ranges whose sum is the segments after that entry: an address, bytes, 1 or -1, and
        whether the range can grow."""
        return iter(())

    def _changes(self, before: int) -> Iterator[tuple[Row, RawStack]]:
        for action, place, _, address, size, _, stack, stream in self.entries():
            if action is not None and action != REFUSED and place < before:
                yield (action, address, size, stream, 0, place), stack

    def trace(self, events: Path) -> Trace:
        rows = (row for row, _ in self._changes(1 << 64))
        return self._build(events, self.place_name, rows, self.earlier_blocks)

    def trace_with_failure(self, events: Path) -> Trace:
        before = (row for row, _ in self._changes(self.failed_at))
        rows = itertools.chain(before, [self._request(self.failed_at)])
        return self._build(events, self.place_name, rows, self.earlier_blocks)

    def trace_by_stack(self, events: Path) -> Trace:
        numbers: dict[RawStack, int] = {(): 0}
        rows = (
            (*row[:5], row[5] << STACK_BITS | numbers.setdefault(stack, len(numbers)))
            for row, stack in self._changes(self.failed_at)
        )
        trace = self._build(events, self.place_name, rows, self.earlier_blocks)
        self._stacks = list(numbers)
        return trace

    def stack(self, number: int) -> RawStack:
        return self._stacks[number]
