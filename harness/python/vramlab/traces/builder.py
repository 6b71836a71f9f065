"""What the readers share: writing events through harness/traces/builder.h, and what results."""

import ctypes
import enum
import functools
import os
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vramlab.base.inputs import InputError
from vramlab.base.text import plural
from vramlab.errors import VramlabError
from vramlab.machine import layouts, native

ALLOCATE, FREE, REFUSED = range(3)
MOST_STREAMS, MOST_THREADS = 4095, 256
NO_SIZE = (1 << 64) - 1

Columns = Sequence["array[int]"]  # of 64-bit words

_PROBLEMS = {
    1: "{} is allocated again before it is freed; give each live block its own",
    2: "{} is freed, but is not live; remove the row, or add its allocation",
    3: "{} is freed with another size than it was allocated with",
    4: "{} takes the live bytes past 2^63; sizes must be in bytes",
    5: "{} has no size; give a whole number of bytes",
    6: "{} ends before it starts; check the order of its steps",
}


class Forgive(enum.IntFlag):
    NOTHING = 0
    UNKNOWN_FREES = 1
    NULL = 2
    MISSING_FREES = 4


class Selection(NamedTuple):
    """Of a trace that holds several; None takes the one with most allocations."""

    process: int | None = None
    device: int | None = None


class Totals(NamedTuple):
    events: int
    allocations: int
    live_bytes: int
    peak_live_bytes: int
    slots: int
    streams: int  # beside the default one
    threads: int
    thread_switches: int
    unknown_frees: int
    refusals: int


class Event(NamedTuple):
    bytes: int
    place: int
    slot: int
    stream: int
    thread: int
    is_free: bool


class Trace(NamedTuple):
    format: str
    events_file: Path
    totals: Totals
    place_name: str  # what an event's place counts, such as "line"
    notes: list[str]
    earlier_blocks: int = 0  # live before recording began, and so allocated first

    def event(self, index: int) -> Event:
        with self.events_file.open("rb") as file:
            file.seek(index * layouts.REPLAY_EVENT.size)
            return Event._make(layouts.REPLAY_EVENT.unpack(file.read(layouts.REPLAY_EVENT.size)))

    def events(self, start: int = 0) -> Iterator[tuple[int, int, int, int, int, int]]:
        """With the fields of an Event."""
        with self.events_file.open("rb") as file:
            file.seek(start * layouts.REPLAY_EVENT.size)
            while piece := file.read(layouts.REPLAY_EVENT.size << 14):
                yield from layouts.REPLAY_EVENT.iter_unpack(piece)


@functools.cache
def library() -> ctypes.CDLL:
    native.core()  # which says what is wrong with a broken installation
    loaded = ctypes.CDLL(str(native.directory() / "lib/libvramlab_traces.so"), use_errno=True)
    loaded.vl_builder_open.restype = ctypes.c_void_p
    loaded.vl_builder_close.restype = ctypes.c_bool
    loaded.vl_read_columns.restype = ctypes.c_bool
    loaded.vl_hash_name.restype = ctypes.c_uint64
    return loaded


def _system_error() -> VramlabError:
    return VramlabError(
        f"cannot store the trace's events: {os.strerror(ctypes.get_errno())}; they take "
        f"{layouts.REPLAY_EVENT.size} bytes each in TMPDIR"
    )


def raise_for(problem: int, block: str = "a block", where: str = "") -> None:
    if problem in _PROBLEMS:
        raise InputError(_PROBLEMS[problem].format(block), where)
    if problem:
        raise _system_error()


class Builder:
    def __init__(self, events_file: Path, place_name: str, forgiven: Forgive) -> None:
        self._events_file, self._place_name = events_file, place_name
        self.handle = ctypes.c_void_p(
            library().vl_builder_open(os.fsencode(events_file), int(forgiven))
        )
        if not self.handle:
            raise _system_error()

    def __enter__(self) -> "Builder":
        return self

    def __exit__(self, *_: object) -> None:
        if self.handle:
            self._close()

    def _close(self) -> Totals | None:
        totals = (ctypes.c_uint64 * len(Totals._fields))()
        written = library().vl_builder_close(self.handle, totals)
        self.handle = ctypes.c_void_p()
        return Totals._make(totals) if written else None

    def _add(
        self, function: str, columns: Columns, name_block: Callable[[int], str], *more: int
    ) -> None:
        index, count = ctypes.c_size_t(), ctypes.c_size_t(len(columns[0]))
        starts = (ctypes.c_void_p * len(columns))(*(column.buffer_info()[0] for column in columns))
        add = getattr(library(), function)
        if problem := add(self.handle, count, starts, ctypes.byref(index), *more):
            where = f"{self._place_name} {columns[-1][index.value]}"
            raise_for(problem, name_block(index.value), where)

    def add_rows(self, columns: Columns, name_block: Callable[[int], str]) -> None:
        """The columns are action, key, bytes, stream, thread and place."""
        self._add("vl_builder_add_rows", columns, name_block)

    def add_lifetimes(self, columns: Columns, shift: int) -> None:
        """The columns are first step, step of the free less `shift`, bytes and place."""
        self._add("vl_builder_add_lifetimes", columns, lambda _: "the buffer", shift)

    def finish(self, form: str, notes: list[str], earlier_blocks: int = 0) -> Trace:
        totals = self._close()
        if not totals:
            raise _system_error()
        counted = (
            (totals.unknown_frees, "free", "with no allocation"),
            (totals.refusals, "request", "that failed when recorded"),
        )
        notes = notes + [f"left out {plural(n, noun)} {why}" for n, noun, why in counted if n]
        if totals.streams > MOST_STREAMS or totals.threads > MOST_THREADS:
            notes.append(f"streams past {MOST_STREAMS} and threads past {MOST_THREADS} are shared")
        return Trace(form, self._events_file, totals, self._place_name, notes, earlier_blocks)


def choose(counts: Mapping[Selection, int], wanted: Selection) -> tuple[Selection, list[str]]:
    """One allocator serves one process and is limited by one device. Also returns any note."""

    def words(chosen: Selection) -> str:
        flags = zip(Selection._fields, chosen, strict=True)
        return " ".join(f"--{flag} {value}" for flag, value in flags if value is not None)

    def is_wanted(candidate: Selection) -> bool:
        return all(asked in (None, had) for asked, had in zip(wanted, candidate, strict=True))

    ranked = sorted(counts, key=lambda candidate: (-counts[candidate], candidate))
    chosen = next(filter(is_wanted, ranked), None if any(w is not None for w in wanted) else wanted)
    others = ", ".join([words(other) for other in ranked if other != chosen][:8])
    if chosen is None:
        cure = f"it has {others}" if others else "drop that"
        raise InputError(f"it has no allocation for {words(wanted)}; {cure}")
    return chosen, [f"replayed {words(chosen)} alone; it also has {others}"] if others else []
