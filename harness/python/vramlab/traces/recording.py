"""Captures and snapshots: traces that also tell whose the blocks are, and why a request failed."""

import abc
from array import array
from pathlib import Path
from typing import NamedTuple

from vramlab.capture.reader import Capture, RawStack
from vramlab.results.memory import Level
from vramlab.traces.builder import ALLOCATE, Builder, Forgive, Selection, Trace

STACK_BITS = 24  # mirrored in harness/traces/from_capture.c
LARGEST_REQUEST = 1 << 62  # a larger one is made as this, which fits no better
TRUNCATED = "the file is cut short, as by a broken copy or a full disk, so its last events are lost"
_REQUEST_KEY = (1 << 63) - 1

Row = tuple[int, int, int, int, int, int]  # as Builder.add_rows() takes them


class Failure(NamedTuple):
    """The last request that found no memory."""

    bytes: int
    stack: RawStack
    stream: int
    # "limit" or "device"; "cap" for the framework's own; "rule" for an injected fault; and
    # "unknown" where CUDA had room, but the file does not say which of the last two it was.
    refused_by: str
    capacity_bytes: int  # that blocks like it could have had in all; at least this, if "unknown"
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

    def _build(self, events: Path, place_name: str, rows: list[Row], earlier: int) -> Trace:
        with Builder(events, place_name, Forgive.UNKNOWN_FREES | Forgive.MISSING_FREES) as builder:
            columns = [array("Q", (row[i] for row in rows)) for i in range(6)]
            builder.add_rows(columns, lambda index: f"{rows[index][1]:#x}")
            return builder.finish(self.format, self.notes, earlier)
