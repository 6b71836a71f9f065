"""Memory over time, as a report draws it."""

from typing import Literal, TypedDict

from vramlab.results.rows import Holder

Level = Literal["tensors", "segments", "blocks"]


class Pieces(TypedDict):
    """Lists of equal length."""

    offset: list[int]
    span: list[int]
    bytes: list[int]
    count: list[int]
    holder: list[int]
    address: list[int]


class AddressMap(TypedDict):
    of_segments: bool
    span_bytes: int
    regions: int
    region_starts: list[int]
    gaps: int
    gap_bytes: int
    largest_gap_bytes: int
    pieces: Pieces


class _MomentOptional(TypedDict, total=False):
    # Of a refusal:
    number: int
    bytes: int
    reason: str
    site: str | None
    stack: str | None
    # Of a moment whose blocks were kept:
    blocks: int
    holders: list[Holder]
    map: AddressMap | None


class MomentRow(_MomentOptional):
    kind: str
    event: int
    microseconds: int | None
    live_bytes: int
    held_bytes: int


class Timeline(TypedDict):
    """Lists of equal length."""

    event: list[int]
    microseconds: list[int] | None
    live_bytes: list[int]
    held_bytes: list[int] | None


class MemoryHistory(TypedDict):
    refusals: int
    timeline: Timeline
    moments: list[MomentRow]


class MemoryView(MemoryHistory):
    process: int | None
    device: int | None
    views: int
    level: Level
    limit_bytes: int | None
    cut: str | None
