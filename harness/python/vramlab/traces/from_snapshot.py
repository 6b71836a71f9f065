"""PyTorch's memory snapshots."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vramlab.base.inputs import InputError
from vramlab.base.text import plural
from vramlab.capture.reader import RawStack
from vramlab.traces import pickles
from vramlab.traces.builder import ALLOCATE, FREE, REFUSED, Selection, Trace, choose
from vramlab.traces.pickles import NOT_A_SNAPSHOT
from vramlab.traces.recording import BACKWARD_PASS, Entry, EntryRecording, Failure, Row

_MIB = 1 << 20
_MOST_FRAMES = 512
_MOST_ECHOES = 16
_NATIVE_FILE = re.compile(r"(^|\?\?|\.(c|cc|cpp|cxx|cu|cuh|h|hpp|inc|S|so[.\d]*))$")
_GROWTH = {"segment_alloc": 1, "segment_map": 1, "segment_free": -1, "segment_unmap": -1}

_Record = dict[str, Any]


def _dicts(value: Any, where: str) -> list[dict[str, Any]]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"it is not a list of dicts; {NOT_A_SNAPSHOT}", where)
    return list(value)


def _refuse_echoes(lists: list[Any]) -> None:
    """A pickle can name one long list again in two bytes, and each would have to be read."""
    lengths = [(id(one), len(one)) for one in lists if isinstance(one, list | tuple)]
    if sum(length for _, length in lengths) > _MOST_ECHOES * sum(dict(lengths).values()):
        raise InputError(f"it repeats its lists more than {_MOST_ECHOES} times; {NOT_A_SNAPSHOT}")


def _word(record: dict[str, Any], key: str, where: str, default: int | None = None) -> int:
    value = record.get(key, default)
    if not isinstance(value, int) or not 0 <= value < 1 << 64:
        raise InputError(f"'{key}' is missing, or is not a whole number from 0 to 2^64", where)
    return value


def _live_blocks(segments: list[_Record]) -> Iterator[tuple[int, Row, _Record]]:
    """Those live when the snapshot was taken, each with its device and what has its frames."""
    for number, segment in enumerate(segments, 1):
        where = f"segment {number}"
        address = _word(segment, "address", where)
        for block in _dicts(segment.get("blocks"), f"{where}'s blocks"):
            address, size = _word(block, "address", where, address), _word(block, "size", where)
            state = block.get("state")
            if isinstance(state, str) and state.startswith("active"):
                history = block.get("history") or [{}]  # in old ones
                first = history[:1] if isinstance(history, list | tuple) else history
                history = _dicts(first, f"{where}'s history")
                asked = _word(history[0], "real_size", where, size)
                asked = _word(block, "requested_size", where, asked)
                row = (ALLOCATE, address, asked, _word(segment, "stream", where, 0), 0, 0)
                yield _word(segment, "device", where, 0), row, history[0] or block
            address += size


def _rows(events: list[dict[str, Any]]) -> Iterator[Row]:
    # A block is reusable from free_completed, but recording can leave out any kind of event.
    kinds = [event.get("action") for event in events]
    frees = ("free_completed",) if "free_completed" in kinds else ("free_requested", "free")
    for place, (kind, event) in enumerate(zip(kinds, events, strict=True), 1):
        where = f"entry {place}"
        if not isinstance(kind, str):
            raise InputError("'action' is missing, or is not text", where)
        if kind == "oom":
            yield REFUSED, 0, 0, 0, 0, place
        elif kind == "alloc" or kind in frees:
            address, size = _word(event, "addr", where), _word(event, "size", where)
            action = ALLOCATE if kind == "alloc" else FREE
            yield action, address, size, _word(event, "stream", where, 0), 0, place


def _earlier_blocks(rows: list[Row], live_at_end: list[Row]) -> list[Row]:
    """The history usually begins in mid-run. These were live then: the first that is seen of each
    is its free, or nothing."""
    first_seen = {row[1]: row for row in reversed(rows) if row[0] != REFUSED}
    freed = [(ALLOCATE, *row[1:5], 0) for row in first_seen.values() if row[0] == FREE]
    return sorted(freed + [row for row in live_at_end if row[1] not in first_seen])


def _stack(record: _Record) -> RawStack:
    """Its Python frames. Native ones stand in where there are none, unless they are PyTorch's."""
    frames = record.get("frames")
    rows = [
        (frame.get("filename"), frame.get("name"), frame.get("line"))
        for frame in (frames[:_MOST_FRAMES] if isinstance(frames, list | tuple) else ())
        if isinstance(frame, dict)
    ]
    located = tuple(
        (file.replace("\\", "/"), name or "?", line)
        for file, name, line in rows
        if isinstance(file, str) and isinstance(name, str) and isinstance(line, int)
        if 0 < line < 1 << 32
    )
    python = tuple(frame for frame in located if not _NATIVE_FILE.search(frame[0][-40:]))
    if python:
        return python
    names = " ".join(name for _, name, _ in rows if isinstance(name, str))
    if "autograd::Engine::" in names or "PythonEngine::thread_init" in names:
        return BACKWARD_PASS
    return () if "c10::" in names or "at::" in names else located


def _segment_for(asked: int) -> int:
    """What PyTorch asks of CUDA."""
    return (
        2 * _MIB
        if asked <= _MIB
        else 20 * _MIB
        if asked < 10 * _MIB
        else asked + -asked % (2 * _MIB)
    )


def _size(record: _Record, key: str) -> int:
    """Of a field that only a diagnosis needs, so that its loss does not stop a replay."""
    value = record.get(key)
    return value if isinstance(value, int) and 0 <= value < 1 << 64 else 0


def _reserved_after_each(segments: list[_Record], history: list[_Record]) -> list[int]:
    """Found by undoing the history. The first figure is from before it."""
    levels = [sum(_size(segment, "total_size") for segment in segments)]
    for event in reversed(history):
        levels.append(levels[-1] - _GROWTH.get(event["action"], 0) * _size(event, "size"))
    return levels[::-1]


def _largest_idle(segments: list[_Record], later: list[_Record]) -> int | None:
    """Known if nothing has changed since the failure."""
    if any(event["action"] not in ("oom", "snapshot") for event in later):
        return None
    blocks = (block for segment in segments for block in segment["blocks"])
    return max((block["size"] for block in blocks if block.get("state") == "inactive"), default=0)


class Snapshot(EntryRecording):
    format = "pytorch-snapshot"
    caches = ("PyTorch",)
    place_name = "entry"

    def __init__(self, file: io.BufferedReader, wanted: Selection, at_failure: bool) -> None:
        snapshot = pickles.load(file)
        if isinstance(snapshot, list):  # of old, and from torch.cuda.memory_snapshot()
            snapshot = {"segments": snapshot}
        if not isinstance(snapshot, dict) or not snapshot.keys() & {"segments", "device_traces"}:
            raise InputError(f"this pickle has no 'segments' or 'device_traces'; {NOT_A_SNAPSHOT}")
        histories = snapshot.get("device_traces") or []
        if not isinstance(histories, list | tuple) or len(histories) > 1024:
            raise InputError(f"it is not a list for each device; {NOT_A_SNAPSHOT}", "device_traces")
        segments = _dicts(snapshot.get("segments", []), "segments")
        _refuse_echoes([*histories, *(segment.get("blocks") for segment in segments)])
        histories = [_dicts(history, f"device_traces[{i}]") for i, history in enumerate(histories)]
        live = list(_live_blocks(segments))
        self._choose(histories, [device for device, *_ in live], wanted, at_failure)

        device = self.chosen.device or 0
        self._history = histories[device] if device < len(histories) else []
        self._rows = list(_rows(self._history))
        self._earlier = _earlier_blocks(self._rows, [row for on, row, _ in live if on == device])
        touched = {row[1] for row in self._rows}
        self._untouched = {row[1]: block for _, row, block in live if row[1] not in touched}
        self.earlier_blocks = len(self._earlier)
        if self._earlier:
            self.notes.append(
                f"{plural(len(self._earlier), 'block')} from before the history came first"
            )
            self.cut = f"{plural(len(self._earlier), 'block')} had been allocated before it begins"
        if not self._history:
            self.cut = "it was not recorded; `vramlab run --torch-snapshot` records it"

        ours = snapshot.get("vramlab")  # what --torch-snapshot adds
        ours = ours if isinstance(ours, dict) else {}
        self.backend = next((name for name in ("sim", "gpu") if name == ours.get("backend")), None)
        own_segments = [segment for segment in segments if segment.get("device", 0) == device]
        reserved = _reserved_after_each(own_segments, self._history)
        self._segments, self._reserved = own_segments, reserved
        if reserved[0] > 0 and not self.cut:
            self.cut = "the cache was warm before it begins"
        places = [row[5] for row in self._rows if row[0] == REFUSED]
        self.failed_at = places[-1] if places else len(self._history) + 1
        until = [max(level, 0) for level in reserved[: self.failed_at + 1]]
        self.reserved_bytes, self.peak_reserved_bytes = until[-1], max(until)
        if places:
            idle = _largest_idle(own_segments, self._history[self.failed_at :])
            self.failure = self._failure(reserved, _size(ours, "allowed_bytes"))._replace(
                failed_requests=len(places), largest_idle_bytes=idle
            )

    def _choose(
        self,
        histories: list[list[_Record]],
        live_on: list[int],
        wanted: Selection,
        at_failure: bool,
    ) -> None:
        counts = Counter(Selection(device=device) for device in live_on)
        failures = []
        for device, history in enumerate(histories):
            counts[Selection(device=device)] += sum(e.get("action") == "alloc" for e in history)
            if wanted.device in (None, device):
                failures += [
                    (_size(e, "time_us"), device) for e in history if e.get("action") == "oom"
                ]
        if at_failure and failures:
            self.chosen, self.notes = Selection(device=max(failures)[1]), []
            return
        self.chosen, self.notes = choose(+counts, wanted)
        if failures and (device := max(failures)[1]) != (self.chosen.device or 0):
            self.notes.append(f"its last failed request is on --device {device}")

    def _failure(self, reserved: list[int], allowed: int) -> Failure:
        event, held = self._history[self.failed_at - 1], max(reserved[self.failed_at], 0)
        asked, free = _size(event, "size"), _size(event, "device_free")
        if free < _segment_for(asked):
            refused_by, capacity = "device", min(held + free, allowed or held + free)
        elif not allowed:
            refused_by, capacity = "unknown", max(held, *reserved[: self.failed_at])
        elif held + _segment_for(asked) > allowed:
            refused_by, capacity = "cap", allowed
        else:
            refused_by, capacity = "rule", held + free
        stack, stream = _stack(event), _size(event, "stream")
        return Failure(asked, stack, stream, refused_by, capacity, held, 1)

    def trace(self, events: Path) -> Trace:
        """With no stacks read, which makes a replay quicker."""
        return self._build(events, "entry", self._earlier + self._rows, self.earlier_blocks)

    def entries(self) -> Iterator[Entry]:
        for _, address, size, stream, *_ in self._earlier:
            stack = _stack(self._untouched.get(address, {}))
            yield Entry(ALLOCATE, 0, 0, address, size, max(self._reserved[0], 0), stack, stream)
        rows = {row[5]: row for row in self._rows}
        for place, record in enumerate(self._history, 1):
            action = rows[place][0] if place in rows else None
            if action is not None or record["action"] in _GROWTH:
                time_us, address, size = (_size(record, key) for key in ("time_us", "addr", "size"))
                stack = _stack(record) if action in (ALLOCATE, REFUSED) else ()
                reserved, stream = max(self._reserved[place], 0), _size(record, "stream")
                yield Entry(action, place, time_us, address, size, reserved, stack, stream)

    def segment_changes(self, place: int) -> Iterator[tuple[int, int, int, bool]]:
        for segment in self._segments:
            grows = bool(segment.get("is_expandable"))
            yield _size(segment, "address"), _size(segment, "total_size"), 1, grows
        for record in self._history[place:]:
            if sign := _GROWTH.get(record["action"]):
                grows = record["action"].endswith("map")
                yield _size(record, "addr"), _size(record, "size"), -sign, grows
