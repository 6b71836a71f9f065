"""Reads a capture file. docs/reference/formats.md gives the layout."""

import json
import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypedDict

from vramlab.errors import VramlabError
from vramlab.machine import layouts
from vramlab.results.validation import bad_field

VERSION = 1
_IS_CAPPED = 1 << 16  # in the version's upper half
KINDS = (
    *("device", "managed", "pooled", "pinned", "registered", "reservation", "mapping"),
    *("array", "physical", "handle", "event", "stream", "pool", "context", "page", "tensor"),
    "pinned_tensor",
)
MEMORY_KINDS = ("device", "managed", "pooled", "pinned", "registered", "array", "physical")
HANDLE_KINDS = ("mapping", "reservation", "pool", "event", "stream")
REFUSALS = ("rule", "limit", "device", "sticky", "framework")
CAUSES = (
    *("", "rule", "limit", "device", "sticky"),
    *("double-free", "foreign-free", "interior-free", "wrong-kind-free", "framework"),
)

_MAGIC = b"VRAMLAB\n"
_NO_FAILURES_OR_BLOCKS = bytes(24)  # the last three counts of an origin
_TALLY_RECORD, _COMMAND_RECORD, _EVENT_RECORD = 1, 2, 3
_NAME_RECORD, _ORIGIN_RECORD, _HOLDERS_RECORD = 7, 8, 9
_SHORTAGE_RECORD, _KEPT_RECORD, _LABEL_RECORD, _LASTING_EVENT_RECORD = 12, 13, 14, 15
_LIVE_BLOCKS_RECORD, _ENDED_BLOCK_RECORD = 16, 17
_FINDING_RECORD, _DROPPED_RECORD, _STALL_RECORD = 18, 21, 22
_READ_RECORD = 24
_READ_KINDS = ("uncomputed", "number", "no-overflow", "choice", "size")
_NOTE_RECORDS = {
    25: "no_values",
    4: "unimplemented",
    5: "unintercepted",
    6: "race",
    10: "warning",
    11: "unexercised",
    40: "unknown_call",
    41: "unknown_python",
    42: "measured",
    19: "rank",
    20: "raised",
    55: "keepers",
}
_ACCOUNTS_RECORDS = range(50, 55)
_PINNED_CACHE = -2  # in place of a device
_LONGEST_DESCRIPTION = 64 << 20
_LARGEST_CHUNK = 16 << 20


class Event(NamedTuple):
    process: int
    time_ns: int
    handle: int
    bytes: int
    stream: int
    detail: int
    ordinal: int
    charged: int
    limit: int
    thread: int
    result: int
    call: str
    point: str
    cause: str
    device: int
    which: int
    wanted: int = 0
    origin: int = 0
    match: int = 0


class Held(NamedTuple):
    blocks: int
    bytes: int


# A library, no function and an address in that library; or a Python file, function and line.
RawFrame = tuple[str, str, int]
RawStack = tuple[RawFrame, ...]  # innermost first
_Names = dict[int, list[str]]  # by process and number


class Origin(NamedTuple):
    """One stack from which a process made calls of one point on one device."""

    point: str
    device: int
    succeeded: int
    failed: int
    held: Held
    stack: RawStack
    for_cache: bool = False  # a framework made the calls to serve tensors

    @property
    def is_of_tensors(self) -> bool:
        """Its calls are requests to a framework's cache, of device memory or of pinned memory."""
        is_pinned = (self.point, self.device) == ("host.alloc", _PINNED_CACHE)
        return is_pinned or self.point == "tensor"


class Holder(NamedTuple):
    process: int
    origin: int  # 0 for the whole charge of another process
    blocks: int
    bytes: int


class Process(NamedTuple):
    number: int
    pid: int
    command: list[str]
    granted: int
    launches_skipped: int
    causes: dict[str, int]
    held: dict[str, Held]
    events: int = 0  # that it wrote; a cap may since have dropped some
    unlisted_blocks: int = 0
    tensors: int = 0
    peak_tensor_bytes: int = 0


class Shortage(NamedTuple):
    serial: int  # places the refusal among a capped capture's blocks
    overhead: int  # the process's charge that blocks like the refused one could not use


class KeptTensor(NamedTuple):
    """One that only a caught out-of-memory error kept alive."""

    process: int
    error: int  # equal for the tensors of one error
    bytes_since: int  # granted while that error lived
    bytes: int
    origin: int


class Block(NamedTuple):
    """Of a capped capture. Serials put one process's blocks and shortages in order."""

    process: int
    serial: int
    address: int
    bytes: int
    stream: int
    origin: int
    device: int
    kind: str
    end_serial: int = 0  # 0 while it is live


class Finding(NamedTuple):
    process: int
    origin: int
    block_origin: int  # where the block that it concerns was made, or 0
    free_origin: int  # where that was freed, or 0
    kind: str
    message: str


class Dropped(NamedTuple):
    """What a process still held when it reset a device or destroyed a context."""

    process: int
    ending: int  # the origin of that call
    origin: int
    kind: str
    held: Held
    granted: int  # the process's allocations until then


class _CallsAndPoints(TypedDict):
    calls: list[str]
    points: list[str]


class Description(_CallsAndPoints, total=False):
    """The fields that we read of a capture's header."""

    backend: str
    limit: str | None
    rules: list[str]
    own_code: list[str]
    allows_uncomputed: bool


class Read(NamedTuple):
    """The reads, from one stack, of bytes that the simulator did not compute."""

    process: int
    origin: int
    kind: str
    times: int
    first_ns: int
    last_ns: int
    cause: str


class Note(NamedTuple):
    process: int
    kind: str
    text: str


def _name(names: tuple[str, ...] | list[str], index: int) -> str:
    return names[index] if index < len(names) else f"#{index}"


def origin_key(payload: bytes) -> bytes:
    """Its point, device and frames, without its number and counts."""
    return payload[4:8] + payload[layouts.ORIGIN.size :]


def _read_tally(number: int, payload: bytes) -> Process:
    pid, _parent, granted, launches, *rest = layouts.TALLY.unpack_from(payload)
    causes, held = rest[:16], map(Held, rest[16:-4:2], rest[17:-4:2])
    return Process(
        number,
        pid,
        [],
        granted,
        launches,
        {cause: count for cause, count in zip(CAUSES, causes, strict=False) if count},
        {kind: amount for kind, amount in zip(KINDS, held, strict=False) if amount.blocks},
        *rest[-4:],
    )


class Capture:
    """A capture, whole or cut short. `failures` holds the events that have a cause."""

    def __init__(self, path: Path, usual: Collection[bytes] = ()) -> None:
        """The `usual` origins are left out unless something happened at them, so that a trial of a
        sweep does not pay for every site of the program."""
        self.path = path
        self.processes: dict[int, Process] = {}
        self.notes: list[Note] = []
        self.reads: list[Read] = []
        self.failures: list[Event] = []
        self.findings: list[Finding] = []
        self.dropped: list[Dropped] = []
        self.stalls: dict[int, int] = {}  # by process: the origin at which its time ran out
        self.origins: dict[tuple[int, int], Origin] = {}  # by process and number
        self.holders: dict[Event, list[Holder]] = {}  # at each refusal
        self.shortages: dict[Event, Shortage] = {}  # likewise, with --capture
        self.kept_tensors: list[KeptTensor] = []
        self.recent_failures: set[Event] = set()  # those that a cap has left among the events
        self.names: _Names = {}
        self.unread: dict[int, list[tuple[int, bytes]]] = {}  # by type, for accounts.py
        self.event_count = 0
        self._skipped = Counter[int]()  # the events of each process that are not shown
        try:
            with path.open("rb") as file:
                self._read_header(file)
            self._read_summary(usual)
        except OSError as error:
            raise VramlabError(f"cannot read the capture {path}: {error.strerror}") from error
        except (struct.error, ValueError, LookupError, TypeError, RecursionError) as error:
            raise VramlabError(f"{path} is a capture, but is damaged; record it again") from error

    def events(self) -> Iterator[Event]:
        """Each process's events are in order; sort by `time_ns` to merge processes."""
        skipped = self._skipped.copy()
        for process, kind, payload in self._records():
            if kind == _EVENT_RECORD and skipped and skipped[process]:
                skipped[process] -= 1
            elif kind == _EVENT_RECORD and len(payload) >= layouts.EVENT.size:
                yield self._read_event(process, payload)

    def since(self, earlier: "Capture") -> "Capture":
        """With only the events, races and kept tensors that an earlier reading of it lacked."""
        import copy

        view = copy.copy(self)
        view._skipped = Counter({n: process.events for n, process in earlier.processes.items()})
        known = set(earlier.failures)
        view.failures = [event for event in self.failures if event not in known]
        old_findings = Counter(earlier.findings)
        view.findings = list((Counter(self.findings) - old_findings).elements())
        old_races = {note for note in earlier.notes if note.kind == "race"}
        view.notes = [note for note in self.notes if note not in old_races]
        view.kept_tensors = list(set(self.kept_tensors) - set(earlier.kept_tensors))
        return view

    def blocks(self) -> list[Block]:
        """Of a capped capture: every live block, and those that ended among the events it kept."""
        found: dict[tuple[int, int], Block] = {}
        for process, kind, payload in self._records():
            layout = {
                _LIVE_BLOCKS_RECORD: layouts.LISTED_BLOCK,
                _ENDED_BLOCK_RECORD: layouts.ENDED_BLOCK,
            }.get(kind)
            if not layout or len(payload) % layout.size:
                continue
            # A kill can leave a block both listed and ended; ends are read last.
            for row in layout.iter_unpack(payload):
                if row[0]:
                    end = row[7] if kind == _ENDED_BLOCK_RECORD else 0
                    fields = process, *row[:6], _name(KINDS, row[6]), end
                    found[process, row[0]] = Block._make(fields)
        return list(found.values())

    @property
    def layout(self) -> tuple[int, int]:
        """Where the first chunk starts, and the size of each."""
        return self._first_chunk, self._chunk_bytes

    def _read_header(self, file: BinaryIO) -> None:
        header = file.read(layouts.FILE_HEADER.size)
        if not header.startswith(_MAGIC):
            raise VramlabError(f"{self.path} is not a capture; `vramlab run --capture` writes one")
        _, version, self._chunk_bytes, self._first_chunk, length = layouts.FILE_HEADER.unpack(
            header
        )
        self.is_capped = bool(version & _IS_CAPPED)
        if version & ~_IS_CAPPED > VERSION:
            raise VramlabError(
                f"{self.path} is a capture of version {version}; upgrade vramlab to read it"
            )
        if (
            length > _LONGEST_DESCRIPTION
            or not 8 < self._chunk_bytes <= _LARGEST_CHUNK
            or self._first_chunk >> 32
        ):
            raise ValueError("impossible sizes")
        self.description: Description = json.loads(file.read(length))
        if bad_field(self.description, Description):
            raise ValueError("a damaged description")
        self._calls, self._points = self.description["calls"], self.description["points"]

    def _chunks(self, file: BinaryIO) -> Iterator[bytes]:
        file.seek(self._first_chunk)
        if not self.is_capped:
            while len(chunk := file.read(self._chunk_bytes)) >= layouts.TWO_WORDS.size:
                yield chunk
            return
        # Read at once, since a run that is under way reuses its chunks.
        labelled = []
        while len(chunk := file.read(self._chunk_bytes)) >= layouts.LABELLED_START.size:
            process, used, _, _, index, is_lasting = layouts.LABELLED_START.unpack_from(chunk)
            labelled += [(not is_lasting, process, index, chunk)] if used else []
        yield from (row[-1] for row in sorted(labelled))

    @staticmethod
    def _plain_events(chunk: bytes) -> int:
        """How many events it has, if it holds only whole ones with no cause; else 0.

        Walking ten million of them in Python would take seconds.
        """
        step = layouts.TWO_WORDS.size + layouts.EVENT.size
        records = chunk[
            layouts.TWO_WORDS.size : layouts.TWO_WORDS.size
            + layouts.TWO_WORDS.unpack_from(chunk)[1]
        ]
        kinds, causes = (
            records[::step],
            records[layouts.TWO_WORDS.size + layouts.EVENT_CAUSE_OFFSET :: step],
        )
        lengths = set(records[4::step])
        is_plain = set(kinds) == {_EVENT_RECORD} and lengths == {step - 8} and not any(causes)
        return len(records) // step if is_plain else 0

    def _records(self, skim: bool = False) -> Iterator[tuple[int, int, bytes]]:
        """With `skim`, chunks of plain events are only added to `event_count`."""
        with self.path.open("rb") as file:
            for chunk in self._chunks(file):
                if skim and (count := self._plain_events(chunk)):
                    self.event_count += count
                    continue
                process, used = layouts.TWO_WORDS.unpack_from(chunk)
                start, end = layouts.TWO_WORDS.size, min(layouts.TWO_WORDS.size + used, len(chunk))
                while start + layouts.TWO_WORDS.size <= end:
                    kind, length = layouts.TWO_WORDS.unpack_from(chunk, start)
                    start += layouts.TWO_WORDS.size
                    if start + length <= end:
                        yield process, kind, chunk[start : start + length]
                    start += length + -length % 8

    def _read_event(self, process: int, payload: bytes) -> Event:
        fields = layouts.EVENT.unpack_from(payload)
        call, point, cause = fields[10:13]
        names = _name(self._calls, call), _name(self._points, point), _name(CAUSES, cause)
        return Event._make((process, *fields[:10], *names, *fields[13:]))

    def _read_origin(self, process: int, payload: bytes, names: list[str]) -> None:
        number, point, for_cache, device, succeeded, failed, *held = layouts.ORIGIN.unpack_from(
            payload
        )
        frames = layouts.FRAME.iter_unpack(payload[layouts.ORIGIN.size :])
        stack = tuple([(names[file], names[function], at) for file, function, at in frames])
        self.origins[process, number] = Origin(
            _name(self._points, point), device, succeeded, failed, Held(*held), stack, for_cache
        )

    def origin_keys(self) -> set[bytes]:
        """What another run's capture can take as `usual`."""
        records = self._records(skim=False)
        return {origin_key(payload) for _, kind, payload in records if kind == _ORIGIN_RECORD}

    def _read_mentioned(self, unread: dict[tuple[int, bytes], bytes], names: _Names) -> None:
        mentioned = [
            *self.stalls.items(),
            *((one.process, one.origin) for one in self.kept_tensors),
        ]
        mentioned += [(one.process, n) for one in self.findings for n in one[1:4]]
        mentioned += [(one.process, n) for one in self.dropped for n in one[1:3]]
        for process, number in mentioned:
            if payload := unread.pop((process, number.to_bytes(4, "little")), None):
                self._read_origin(process, payload, names[process])

    def _read_summary(self, usual: Collection[bytes]) -> None:
        unread: dict[tuple[int, bytes], bytes] = {}
        names = self.names
        last_failure: dict[int, Event] = {}
        last_label = (0, 0, b"")
        for process, kind, payload in self._records(skim=not self.is_capped):
            if (
                usual
                and kind == _ORIGIN_RECORD
                and payload[16:40] == _NO_FAILURES_OR_BLOCKS
                and origin_key(payload) in usual
            ):
                unread[process, payload[:4]] = payload
            elif kind in (_EVENT_RECORD, _LASTING_EVENT_RECORD):
                self.event_count += kind == _EVENT_RECORD
                if (
                    len(payload) > layouts.EVENT_CAUSE_OFFSET
                    and payload[layouts.EVENT_CAUSE_OFFSET]
                ):
                    last_failure[process] = self._read_event(process, payload)
                    self.failures.append(last_failure[process])
                    if kind == _EVENT_RECORD:
                        self.recent_failures.add(last_failure[process])
            elif kind == _LABEL_RECORD:
                index = int.from_bytes(payload[:8], "little")
                if last_label != (process, index - 1, payload[8:12]):
                    last_failure.pop(process, None)  # rows that follow may have lost their event
                last_label = process, index, payload[8:12]
            elif kind == _NAME_RECORD:
                names.setdefault(process, [""]).append(os.fsdecode(payload.removesuffix(b"\0")))
            elif kind == _ORIGIN_RECORD:
                self._read_origin(process, payload, names.setdefault(process, [""]))
            elif kind == _HOLDERS_RECORD and process in last_failure:
                self.holders[last_failure[process]] = [
                    *map(Holder._make, layouts.HOLDER.iter_unpack(payload))
                ]
            elif kind == _SHORTAGE_RECORD and process in last_failure:
                self.shortages[last_failure[process]] = Shortage(
                    *layouts.SHORTAGE.unpack_from(payload)
                )
            elif kind == _KEPT_RECORD:
                self.kept_tensors.append(
                    KeptTensor(process, *layouts.KEPT_TENSOR.unpack_from(payload))
                )
            elif kind == _FINDING_RECORD:
                name, _, message = os.fsdecode(payload[layouts.THREE_WORDS.size :]).partition("\0")
                used, made, freed = layouts.THREE_WORDS.unpack_from(payload)
                self.findings.append(Finding(process, used, made, freed, name, message))
            elif kind == _DROPPED_RECORD:
                ending, origin, of_kind, count, total, granted = layouts.DROPPED.unpack_from(
                    payload
                )
                what = _name(KINDS, of_kind), Held(count, total)
                self.dropped.append(Dropped(process, ending, origin, *what, granted))
            elif kind == _STALL_RECORD:
                self.stalls[process] = int.from_bytes(payload, "little")
            elif kind == _READ_RECORD:
                origin, what, *counts = layouts.READ.unpack_from(payload)
                cause = os.fsdecode(payload[layouts.READ.size :])
                self.reads.append(Read._make((process, origin, _READ_KINDS[what], *counts, cause)))
            elif kind == _TALLY_RECORD:
                self.processes[process] = _read_tally(process, payload)
            elif kind == _COMMAND_RECORD:
                words = payload.removesuffix(b"\0").split(b"\0")
                self.processes[process].command.extend(map(os.fsdecode, words))
            elif kind in _ACCOUNTS_RECORDS:
                self.unread.setdefault(kind, []).append((process, payload))
            elif kind in _NOTE_RECORDS:
                self.notes.append(Note(process, _NOTE_RECORDS[kind], os.fsdecode(payload)))
        self._read_mentioned(unread, names)
        self.failures = sorted(dict.fromkeys(self.failures), key=lambda event: event.time_ns)

    def stack_of(self, process: int, origin: int) -> RawStack:
        """Empty if none was taken."""
        return self.origins[process, origin].stack if (process, origin) in self.origins else ()

    def rank_of(self, process: int) -> str | None:
        """As its launcher gave it."""
        return next((note.text for note in self.notes if note[:2] == (process, "rank")), None)

    def name_of(self, process: int) -> str:
        return f"rank {rank}" if (rank := self.rank_of(process)) else f"process {process}"

    def held(self, kind: str) -> Held:
        """By all processes, at their ends."""
        amounts = [
            process.held[kind] for process in self.processes.values() if kind in process.held
        ]
        return Held(
            sum(amount.blocks for amount in amounts), sum(amount.bytes for amount in amounts)
        )

    @property
    def launches_skipped(self) -> int:
        return sum(process.launches_skipped for process in self.processes.values())

    @property
    def tensors(self) -> int:
        """How many were granted; none, unless they were followed."""
        return sum(process.tensors for process in self.processes.values())

    @property
    def dropped_events(self) -> int:
        """Those that the cap had no room for."""
        written = sum(process.events for process in self.processes.values())
        return max(written - self.event_count, 0) if self.is_capped else 0

    @property
    def unlisted_blocks(self) -> int:
        return sum(process.unlisted_blocks for process in self.processes.values())

    def noted(self, kind: str) -> list[str]:
        """The distinct texts of one kind of note, in order."""
        return list(dict.fromkeys(note.text for note in self.notes if note.kind == kind))
