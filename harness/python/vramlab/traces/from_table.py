"""The three kinds of CSV: events (op, id, bytes, stream), RMM's logs, and minimalloc's buffers."""

import io
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from vramlab.base.inputs import InputError
from vramlab.traces.builder import Builder, Columns, Forgive, Selection, Trace, choose
from vramlab.traces.table import Batch, Field, Kind, Table

# In the order of a builder's columns, and with the words in the order of its actions.
_EVENT_FIELDS = {
    "op": Field(Kind.WORD, ("alloc", "free")),
    "id": Field(Kind.NAME),
    "bytes": Field(Kind.SIZE),
}
RMM_FIELDS = {
    "action": Field(Kind.WORD, ("allocate", "free", "allocate failure")),
    "pointer": Field(Kind.ADDRESS),
    "size": Field(Kind.SIZE),
}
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


def _column(table: Table, noun: str) -> str:
    """The name that this table has for the column, as in `stream_id`."""
    names = [name for name in table.names if re.fullmatch(f"{noun}([ _-]?id)?", name)]
    if len(names) > 1:
        raise InputError(f"both '{names[0]}' and '{names[1]}' give the {noun}; remove one")
    return names[0] if names else noun


def _with_places(table: Table, fields: dict[str, Field]) -> dict[str, Field]:
    return fields | {_column(table, noun): Field(Kind.HANDLE) for noun in ("stream", "thread")}


def _notes(table: Table, used: Collection[str]) -> list[str]:
    unused = [f"'{name[:40]}'" for name in table.names if name and name not in used]
    notes = [f"these columns are not used: {', '.join(unused[:10])}"] if unused else []
    if table.commented_row:
        notes.append(f"left out the rows that begin with #, such as line {table.commented_row}")
    return notes


class _Devices:
    """Divides the rows among their devices. A free belongs to the device of its block."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._device_of: dict[int, list[int]] = {}  # by id, which each device may use

    def _owner(self, key: int, named: int, is_free: int) -> int:
        if not is_free:
            self._device_of.setdefault(key, []).append(named)
            return named
        owners = self._device_of.get(key, [named])
        owners.remove(owner := named if named in owners else owners[-1])
        if not owners:
            self._device_of.pop(key, None)
        return owner

    def keep(self, batch: Batch, device: int | None) -> Batch:
        values = dict(batch.values)
        owners = map(self._owner, values["id"], values.pop(self._column), values["op"])
        kept = [row for row, owner in enumerate(owners) if owner == device]

        def only_kept(column: "array[int]") -> "array[int]":
            return array(column.typecode, map(column.__getitem__, kept))

        return Batch(
            {name: only_kept(column) for name, column in values.items()},
            only_kept(batch.lines),
            lambda name, row: batch.text(name, kept[row]),
        )


def _read_events(table: Table, events: Path, wanted: Selection) -> Trace:
    fields, column = _with_places(table, _EVENT_FIELDS), _column(table, "device")
    counts = Counter[Selection]()
    batches: Iterable[Batch] = table.batches(fields)
    if column in table.names:
        fields[column] = Field(Kind.HANDLE)
        # The file may be a pipe, and the busiest device is known only at its end.
        batches = list(table.batches(fields))
        for batch in batches:
            rows = zip(batch.values[column], batch.values["op"], strict=True)
            found = Counter(device for device, is_free in rows if not is_free)
            counts.update({Selection(None, device): count for device, count in found.items()})
    chosen, notes = choose(counts, wanted)
    devices = _Devices(column)
    with Builder(events, "line", Forgive.NOTHING) as builder:
        for batch in batches:
            _add_rows(
                builder,
                devices.keep(batch, chosen.device or 0) if column in fields else batch,
                "id",
            )
        _refuse_cut_line(table)
        return builder.finish("csv", notes + _notes(table, fields))


def _read_rmm(table: Table, events: Path) -> Trace:
    fields = _with_places(table, RMM_FIELDS)
    with Builder(events, "line", Forgive.UNKNOWN_FREES | Forgive.NULL) as builder:
        for batch in table.batches(fields):
            _add_rows(builder, batch, "pointer")
        # RMM does not flush after each row, so this is how the log of a crash ends.
        cut = [f"left out line {table.cut_line}, which is cut short"] if table.cut_line else []
        return builder.finish("rmm", cut + _notes(table, [*fields, "time"]))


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
    notes += _notes(table, [*names, *unused, "gaps", "id", "buffer", "buffer_id"])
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
            "snapshot or profiler's trace, an RMM log, a minimalloc file, or CSV with the header "
            "op,id,bytes,stream",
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
    if kind == _EVENTS:
        return _read_events(table, events, wanted)
    choose({}, wanted)  # refuses --process and --device
    if kind == _MINIMALLOC:
        return _read_minimalloc(table, events, found[kind])
    return _read_rmm(table, events)
