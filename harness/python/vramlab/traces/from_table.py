"""The three kinds of CSV: events (op, id, bytes, stream), RMM's logs, and minimalloc's buffers."""

import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

from vramlab.base.inputs import InputError
from vramlab.traces.builder import Builder, Columns, Forgive, Selection, Trace, choose
from vramlab.traces.table import Batch, Field, Kind, Table

_WHERE = {"stream": Field(Kind.HANDLE), "thread": Field(Kind.HANDLE)}
# In the order of a builder's columns, and with the words in the order of its actions.
_EVENT_FIELDS = {
    "op": Field(Kind.WORD, ("alloc", "free")),
    "id": Field(Kind.NAME),
    "bytes": Field(Kind.SIZE),
} | _WHERE
_RMM_FIELDS = {
    "action": Field(Kind.WORD, ("allocate", "free", "allocate failure")),
    "pointer": Field(Kind.ADDRESS),
    "size": Field(Kind.SIZE),
} | _WHERE
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt)\W*|")  # a spreadsheet's last row
_GAP = re.compile(r"(-?\d{1,18})-(-?\d{1,18})(?:@(\d{1,18}):(\d{1,18}))?")


def _refuse_cut_line(table: Table) -> None:
    if table.cut_line:
        raise InputError("the file ends in mid-row; finish or remove it", f"line {table.cut_line}")


def _add_rows(builder: Builder, batch: Batch, key: str) -> None:
    builder.add_rows(
        [*batch.values.values(), batch.lines],
        lambda row: f"the {key} '{batch.text(key, row)[:60]}'",
    )


def _read_events(table: Table, events: Path) -> Trace:
    with Builder(events, "line", Forgive.NOTHING) as builder:
        for batch in table.batches(_EVENT_FIELDS):
            _add_rows(builder, batch, "id")
        _refuse_cut_line(table)
        return builder.finish("csv", [])


def _read_rmm(table: Table, events: Path) -> Trace:
    with Builder(events, "line", Forgive.UNKNOWN_FREES | Forgive.NULL) as builder:
        for batch in table.batches(_RMM_FIELDS):
            _add_rows(builder, batch, "pointer")
        # RMM does not flush after each row, so this is how the log of a crash ends.
        cut = [f"left out line {table.cut_line}, which is cut short"] if table.cut_line else []
        return builder.finish("rmm", cut)


def _around_gaps(lower: int, upper: int, size: int, gaps: str, shift: int) -> Iterator[list[int]]:
    matches = [_GAP.fullmatch(gap) for gap in gaps.split()]
    spans = sorted((int(m[1]), int(m[2]), int(m[4] or 0) - int(m[3] or 0)) for m in matches if m)
    if len(spans) < len(matches):
        raise ValueError
    for start, end, needed in spans:
        if not lower <= start <= end <= upper or not 0 <= needed <= size:
            raise ValueError
        yield [lower, start - shift, size]
        if needed:
            yield [start, end, needed]
        lower = end + shift
    yield [lower, upper, size]


def _add_buffers(lifetimes: Columns, batch: Batch, shift: int) -> None:
    *buffers, has_gaps = batch.values.values()
    if not any(has_gaps):
        for column, more in zip(lifetimes, [*buffers, batch.lines], strict=True):
            column.extend(more)
        return
    for row, (lower, upper, size, line) in enumerate(zip(*buffers, batch.lines, strict=True)):
        gaps = batch.text("gaps", row)
        try:
            for part in _around_gaps(lower, upper, size, gaps, shift):
                for column, value in zip(lifetimes, [*part, line], strict=True):
                    column.append(value)
        except ValueError:
            raise InputError(
                f"gaps is '{gaps[:60]}', but must be spans A-B or A-B@LOW:HIGH, apart from each "
                "other and inside the buffer",
                f"line {line}",
            ) from None


def _read_minimalloc(table: Table, events: Path, names: list[str]) -> Trace:
    shift = int(names[1] == "end")  # the last live step, not the one after it
    kinds = (Kind.SIGNED, Kind.SIGNED, Kind.SIZE, Kind.RARE)
    lifetimes, total = [array(code) for code in "qqQQ"], None
    for batch in table.batches(dict(zip([*names, "gaps"], map(Field, kinds), strict=True))):
        _add_buffers(lifetimes, batch, shift)
        if batch.lines and _TOTAL.fullmatch(batch.text(table.names[0], len(batch.lines) - 1)):
            total = batch.lines[-1]
    _refuse_cut_line(table)
    sizes, lines = lifetimes[2:]
    if len(sizes) > 2 and lines[-1] == total and 2 * sizes[-1] == sum(sizes):
        raise InputError("this row is the total of the others; remove it", f"line {total}")
    unused = [name for name in ("alignment", "hint", "offset") if name in table.names]
    notes = [f"allocators place blocks themselves, so '{name}' is not used" for name in unused]
    if table.blank_line:
        notes.append(f"read on past the empty line {table.blank_line}, where minimalloc would stop")
    with Builder(events, "line", Forgive.NOTHING) as builder:
        builder.add_lifetimes(lifetimes, shift)
        return builder.finish("minimalloc", notes)


# The columns that each kind needs, with their other spellings.
_EVENTS, _RMM, _MINIMALLOC = "an event trace", "an RMM log", "a minimalloc file"
_NEEDED = {
    _EVENTS: (("op",), ("bytes",), ("id",)),
    _RMM: (("action",), ("pointer",), ("size",)),
    _MINIMALLOC: (("lower", "begin", "start"), ("upper", "end"), ("size",)),
}
_OLD_RMM = ("event type", "device id")


def read(file: io.BufferedReader, events: Path, wanted: Selection) -> Trace:
    known = {name for needed in _NEEDED.values() for names in needed for name in names}
    table = Table(file, {*known, *_OLD_RMM, "stream"})
    where = f"line {table.line}"
    if not table.names:
        raise InputError(
            f"this is {'not a trace' if table.line else 'empty'}; give a capture, a PyTorch "
            "snapshot, an RMM log, a minimalloc file, or CSV with the header op,id,bytes,stream",
            "line 1",
        )
    if _OLD_RMM[0] in table.names:
        raise InputError(
            "the memory manager's log of RMM 0.14 and earlier is unsupported; record one with "
            "logging_resource_adaptor",
            where,
        )
    found = {
        kind: [next((name for name in names if name in table.names), "") for names in needed]
        for kind, needed in _NEEDED.items()
    }
    kind = min(found, key=lambda kind: found[kind].count(""))
    if "" in found[kind]:
        missing = _NEEDED[kind][found[kind].index("")][0]
        raise InputError(f"this looks like {kind}, but the header lacks '{missing}'; add it", where)
    choose({}, wanted)  # refuses --process and --device
    if kind == _MINIMALLOC:
        return _read_minimalloc(table, events, found[kind])
    return _read_events(table, events) if kind == _EVENTS else _read_rmm(table, events)
