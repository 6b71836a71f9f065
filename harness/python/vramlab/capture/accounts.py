"""The records that a session keeps in order to explain a run; see core/accounts.h and its kin."""

from typing import NamedTuple

from vramlab.capture.reader import Capture
from vramlab.machine import layouts

_BALANCE_RECORD, _ACCOUNT_RECORD, _TREND_RECORD, _PROGRESS_RECORD, _FACT_RECORD = range(50, 55)
_FACT_KINDS = ("start", "context", "nvml", "in-capture")
HOST = -1  # the device of pinned memory


class Moment(NamedTuple):
    serial: int
    reserved: int
    by_role: tuple[int, ...]

    @property
    def live(self) -> int:
        return sum(self.by_role)


class Shortfall(NamedTuple):
    bytes: int
    idle: int
    largest_idle: int
    origin: int
    pending_events: int


class Balance(NamedTuple):
    process: int
    device: int
    card: int
    peaks: int
    most_reserved: int
    context_bytes: int
    span: int  # the allocations in each span of the timeline
    shortfall: Shortfall
    peak: Moment
    refusal: Moment
    timeline: list[Moment]


class Account(NamedTuple):
    process: int
    origin: int
    module: int
    device: int
    role: int
    blocks: int
    bytes: int
    peaks: int
    blocks_at_peak: int
    bytes_at_peak: int
    origin_most: int
    last_serial: int

    def at_peak(self, balance: Balance) -> tuple[int, int]:
        """Its blocks and bytes."""
        has_changed = self.peaks == balance.peaks
        return (self.blocks_at_peak, self.bytes_at_peak) if has_changed else self[5:7]


class Rise(NamedTuple):
    number: int
    clock: int
    blocks: int
    bytes: int
    device_bytes: int
    backward_passes: int


class Trend(NamedTuple):
    process: int
    origin: int
    module: int
    device: int
    role: int
    blocks: int
    bytes: int
    requests: int
    first_clock: int
    last_clock: int
    model_bytes: int
    longest_pause: int
    rises: list[Rise]


class Progress(NamedTuple):
    clock: int
    backward_passes: int


class Fact(NamedTuple):
    process: int
    kind: str
    call: str
    device: int
    card: int
    origin: int
    child_wanted_cuda: bool
    child_failed: bool
    uuid: bytes


def _balance(process: int, payload: bytes) -> Balance:
    fields = layouts.BALANCE.unpack_from(payload)
    rows = layouts.MOMENT.iter_unpack(payload[layouts.BALANCE.size :])
    _, peak, refusal, *spans = (Moment(row[0], row[1], row[2:]) for row in rows)
    moments = peak, refusal, [span for span in spans if span.serial]
    return Balance._make((process, *fields[:5], 1 << fields[6], Shortfall(*fields[7:]), *moments))


def balances(capture: Capture) -> list[Balance]:
    return [_balance(*record) for record in capture.unread.get(_BALANCE_RECORD, [])]


def accounts(capture: Capture) -> list[Account]:
    return [
        Account(process, *layouts.ACCOUNT.unpack_from(payload))
        for process, payload in capture.unread.get(_ACCOUNT_RECORD, [])
    ]


def _trend(process: int, payload: bytes) -> Trend:
    rises = layouts.RISE.iter_unpack(payload[layouts.TREND.size :])
    kept = [Rise._make(row) for row in rises if row[0]]
    return Trend._make((process, *layouts.TREND.unpack_from(payload), kept))


def trends(capture: Capture) -> list[Trend]:
    return [_trend(*record) for record in capture.unread.get(_TREND_RECORD, [])]


def progress(capture: Capture) -> dict[int, Progress]:
    """By process."""
    return {
        process: Progress(*layouts.PROGRESS.unpack_from(payload))
        for process, payload in capture.unread.get(_PROGRESS_RECORD, [])
    }


def facts(capture: Capture, kind: str) -> list[Fact]:
    return [
        Fact._make((process, kind, capture.description["calls"][call], *rest))
        for process, payload in capture.unread.get(_FACT_RECORD, [])
        for number, call, *rest in [layouts.FACT.unpack_from(payload)]
        if number == _FACT_KINDS.index(kind)
    ]
