"""Why a run went as it did. `analysis/causes/` works it out."""

from typing import TypedDict

from vramlab.results.rows import Place

WASTES = ("context", "pinned")  # the kinds of cause that end no program by themselves


class Cause(Place):
    kind: str
    process: int
    bytes: int | None  # that it accounts for
    message: str
    cure: str


class Context(Place):
    """The site is that of the call that made it."""

    process: int
    device: int  # its place in the result's `devices`


class Stall(Place):
    """Where a process was when the time ran out."""

    process: int
    pid: int


class GrowingLine(Place):
    process: int
    device: int | None  # None for pinned memory
    bytes_per_step: int
    steps: int
    bytes: int  # that it had come to
    keeper: str | None


class Pinned(TypedDict):
    peak_bytes: int
    limit: str | None
