"""The result of `replay`."""

from typing import Literal, TypedDict, final

from vramlab import errors
from vramlab.base.text import plural
from vramlab.results.common import CommandResult
from vramlab.results.rows import Reproducer

SHORTAGES = ("capacity", "fragmentation")


class _ReplayFailureOptional(TypedDict, total=False):
    allocator_message: str
    output: str
    # If an event failed:
    place: str
    op: str
    unsound: bool
    bytes: int
    live_bytes: int
    why: str


class ReplayFailure(_ReplayFailureOptional):
    cause: str
    event: int | None
    message: str


class ReservedTimeline(TypedDict):
    span_events: int
    live_bytes: list[int]
    reserved_bytes: list[int]


class _AllocatorRowOptional(TypedDict, total=False):
    failure: ReplayFailure
    repro: str
    shrunk: Reproducer
    limit_bytes: int | None


class AllocatorRow(_AllocatorRowOptional):
    name: str
    completed: bool
    events_done: int
    peak_reserved_bytes: int
    reserved_over_live: float | None
    driver_calls: int
    calls: dict[str, int]
    seconds: float
    card_bytes: int
    timeline: ReservedTimeline


class _RetryOptional(TypedDict, total=False):
    setting: str  # of PyTorch's allocator


class Retry(_RetryOptional):
    name: str
    fitted: bool | None
    message: str | None


class RetriedRequest(TypedDict):
    bytes: int
    live_bytes: int
    capacity_bytes: int
    needed_bytes: int
    allocators: list[Retry]
    notes: list[str]


class _ReplayOptional(TypedDict, total=False):
    obstacles: list[str]


@final
class ReplayResult(CommandResult, _ReplayOptional):
    kind: Literal["replay"]
    trace: str
    format: str
    events: int
    allocations: int
    earlier_blocks: int
    streams: int
    threads: int
    peak_live_bytes: int
    limit: str | None
    allocators: list[AllocatorRow]
    failed_request: RetriedRequest | None
    notes: list[str]
    warnings: list[str]
    summary: str


def verdict(result: ReplayResult) -> tuple[int, str]:
    rows = result["allocators"]
    causes = [row["failure"]["cause"] for row in rows if not row["completed"]]
    untested = causes.count("unexercised")
    of_all = f"of {plural(len(rows), 'allocator')}"
    if len(causes) > untested:
        return errors.FINDINGS, f"{len(causes) - untested} {of_all} did not complete"
    if untested:
        return errors.UNEXERCISED, f"{untested} {of_all} could not be tested"
    if obstacles := result.get("obstacles"):
        return errors.UNEXERCISED, obstacles[0]
    return errors.OK, f"{plural(len(rows), 'allocator')} completed"
