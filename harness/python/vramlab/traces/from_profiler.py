"""The Chrome traces of torch.profiler, recorded with `profile_memory=True`."""

import io
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from vramlab.base import inputs
from vramlab.base.inputs import InputError
from vramlab.base.text import as_text, size, start_of
from vramlab.capture.reader import RawFrame, RawStack
from vramlab.traces.builder import ALLOCATE, FREE, REFUSED, Selection, choose
from vramlab.traces.recording import Entry, EntryRecording, Failure, label

_LARGEST_FILE = 2 << 30
_CUDA = 1  # c10::DeviceType
_OLDER_BLOCKS = 1  # the address of the one block that stands for all that are never seen
_EARLIER = label("before the trace began")
_MOST_FRAMES = 128
_MEMORY_EVENTS = {"[memory]": False, "[OutOfMemory]": True}  # whether it is a refusal
_SPANS = ("cpu_op", "operator", "user_annotation", "python_function")
_PYTHON_CALL = re.compile(r"(.{1,4096})\(([0-9]{1,9})\): (.{1,200})")
_KEYS = re.compile(r'"(traceEvents|schemaVersion|deviceProperties|baseTimeNanoseconds)"|"ph"\s*:')
_HOW = "record it with torch.profiler.profile(profile_memory=True)"


class _Span(NamedTuple):
    start: float
    end: float
    thread: str
    category: str
    name: str


class _Change(NamedTuple):
    time: float
    order: int
    thread: str
    device: int
    action: int
    address: int
    bytes: int
    allocated: int  # these two are PyTorch's totals afterwards
    reserved: int


def is_trace(file: io.BufferedReader) -> bool:
    text = start_of(file)
    return text.lstrip()[:1] in ("{", "[") and bool(_KEYS.search(text))


def _whole(value: Any) -> int:
    if not abs(number := int(value)) < 1 << 64:
        raise ValueError(number)
    return number


def _time(value: Any) -> float:
    if not math.isfinite(time := float(value)) or abs(time) >= 1 << 62:
        raise ValueError(time)
    return time


def _change(event: dict[str, Any]) -> _Change | None:
    figures = event["args"]
    if _whole(figures["Device Type"]) != _CUDA:
        return None
    amount = _whole(figures["Bytes"])
    is_refused = _MEMORY_EVENTS[event["name"]]
    action = REFUSED if is_refused else ALLOCATE if amount > 0 else FREE
    return _Change(
        _time(event["ts"]),
        _whole(figures.get("Ev Idx", 0)),
        str(event.get("tid")),
        _whole(figures["Device Id"]),
        action,
        0 if action == REFUSED else abs(_whole(figures["Addr"])),
        abs(amount),
        *(max(_whole(figures[f"Total {name}"]), 0) for name in ("Allocated", "Reserved")),
    )


def _load(file: io.BufferedReader) -> tuple[list[_Change], list[_Span], Any]:
    """Each event is cut down as it is parsed, since most of a trace is of no use here."""
    changes: list[_Change] = []
    spans: list[_Span] = []

    def keep(event: dict[str, Any]) -> Any:
        if "ph" not in event:
            return event
        if "Total Reserved" in (event.get("args") or ()) or event.get("name") in _MEMORY_EVENTS:
            changes.extend(filter(None, [_change(event)]))
        elif event["ph"] == "X" and (category := str(event.get("cat")).lower()) in _SPANS:
            start, names = _time(event["ts"]), (str(event.get("tid")), category, str(event["name"]))
            spans.append(_Span(start, start + _time(event["dur"]), *map(sys.intern, names)))
        return None

    with inputs.regular(file) as whole:
        if inputs.size_of(whole) > _LARGEST_FILE:
            raise InputError("a profiler's trace may have at most 2 GiB; record fewer steps")
        try:
            # Some releases write control characters into names unescaped.
            document = json.load(as_text(whole), object_hook=keep, strict=False)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"the trace is not JSON, or is cut short ({error})") from None
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"an event lacks a field, or has a wrong one ({str(error)[:80]}); {_HOW}, with "
                "PyTorch 1.10 or later"
            ) from None
    return changes, spans, document


def _card_bytes(document: Any, device: int | None) -> int | None:
    rows = document.get("deviceProperties") if isinstance(document, dict) else None
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, dict) and row.get("id") == device:
            total = row.get("totalGlobalMem")
            return int(total) if isinstance(total, int | float) and 0 < total < 1 << 60 else None
    return None


def _stack(around: list[_Span]) -> RawStack:
    """A trace gives the first line of each function, so the operator is named beside it."""
    operator = next((one.name for one in around if one.category in _SPANS[:2]), "")
    operator = operator.removeprefix("autograd::engine::evaluate_function: ")
    calls = (_PYTHON_CALL.fullmatch(one.name) for one in reversed(around))
    frames: list[RawFrame] = [
        (call[1], f"{call[3]}: {operator}" if operator else call[3], int(call[2]))
        for call in calls
        if call and call[1].partition("/")[0].removesuffix(".py") not in sys.stdlib_module_names
    ]
    if frames:
        return tuple(frames)
    names = [operator, *(one.name for one in reversed(around) if one.category == "user_annotation")]
    return label(*(re.sub(r"#[0-9]+$", "", name) for name in names if name))


def _stacks(changes: list[_Change], spans: list[_Span]) -> Iterator[RawStack]:
    """One for each change, in their order of time."""
    waiting = sorted(spans, key=lambda span: (-span.start, span.end))
    around: dict[str, list[_Span]] = defaultdict(list)  # by thread, outermost first
    known: dict[RawStack, RawStack] = {}

    def open_at(thread: str, time: float) -> list[_Span]:
        nest = around[thread]
        while nest and nest[-1].end < time:
            nest.pop()
        return nest

    for change in changes:
        while waiting and waiting[-1].start <= change.time:
            span = waiting.pop()
            open_at(span.thread, span.start).append(span)
        nest = [] if change.action == FREE else open_at(change.thread, change.time)
        stack = _stack([span for span in nest[-_MOST_FRAMES:] if span.end >= change.time])
        yield known.setdefault(stack, stack)


def _earlier_blocks(changes: list[_Change]) -> list[tuple[int, int]]:
    """Those that were live when recording began: an address and bytes."""
    first = changes[0]
    before = first.allocated - {ALLOCATE: first.bytes, FREE: -first.bytes}.get(first.action, 0)
    first_seen = {change.address: change for change in reversed(changes)}
    freed = sorted((one.address, one.bytes) for one in first_seen.values() if one.action == FREE)
    rest = before - sum(amount for _, amount in freed)
    return freed + ([(_OLDER_BLOCKS, rest)] if rest > 0 else [])


class ProfilerTrace(EntryRecording):
    format = "torch-profiler"
    caches = ("PyTorch",)
    place_name = "event"
    has_addresses = False

    def __init__(self, file: io.BufferedReader, wanted: Selection, at_failure: bool) -> None:
        changes, spans, document = _load(file)
        if not changes:
            raise InputError(f"this trace has no allocation of CUDA memory; {_HOW}")
        changes.sort(key=lambda change: change[:2])
        failed = [one.device for one in changes if one.action == REFUSED]
        if at_failure and failed and wanted == Selection():
            wanted = Selection(device=failed[-1])
        self.chosen, self.notes = choose(
            Counter(Selection(None, c.device) for c in changes), wanted
        )
        changes = [change for change in changes if change.device == self.chosen.device]

        earlier, start = _earlier_blocks(changes), changes[0]
        self.earlier_blocks = len(earlier)
        self._entries = [
            Entry(ALLOCATE, 0, 0, *block, start.reserved, _EARLIER) for block in earlier
        ]
        for place, (one, stack) in enumerate(zip(changes, _stacks(changes, spans), strict=True), 1):
            time_us, figures = int(one.time - start.time) + 1, (one.address, one.bytes)
            self._entries.append(Entry(one.action, place, time_us, *figures, one.reserved, stack))
        if earlier:
            self.cut = f"{size(sum(n for _, n in earlier))} had been allocated before it begins"
            self.notes.append(f"{self.cut}; what is never freed of that is one block")

        refusals = [one for one in self._entries if one.action == REFUSED]
        until = changes[: refusals[-1].place] if refusals else changes
        self.reserved_bytes = held = until[-1].reserved
        self.peak_reserved_bytes = max(one.reserved for one in until)
        if refusals:
            last = refusals[-1]
            self.failed_at, self.card_bytes = last.place, _card_bytes(document, self.chosen.device)
            self.failure = Failure(
                last.bytes, last.stack, 0, "unrecorded", held, held, len(refusals)
            )

    def entries(self) -> Iterator[Entry]:
        return iter(self._entries)
