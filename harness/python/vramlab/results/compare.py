"""The result of `compare`, and the peaks that the pytest plugin saves for it."""

from typing import Literal, TypedDict, final

from vramlab.base.text import size
from vramlab.results.common import CommandResult


class SourceLine(TypedDict):
    """The fields of a PeakLine that a comparison reads."""

    site: str | None
    file: str
    line: int
    function: str
    source: str
    bytes: int
    most_bytes: int


class PeakOfTest(TypedDict):
    name: str
    passed: bool
    allocated_bytes: int
    lines: list[SourceLine]


@final
class PytestResult(CommandResult):
    kind: Literal["pytest"]
    card_name: str
    card_bytes: int
    tests: list[PeakOfTest]
    obstacles: list[str]
    summary: str


class LineChange(TypedDict):
    site: str | None
    base_site: str | None  # None for a line that the base lacks
    source: str
    base_bytes: int
    new_bytes: int
    own_growth_bytes: int  # of the most that it holds, at the peak or elsewhere


class Compared(TypedDict):
    """One process on one device, or one test."""

    name: str
    verdict: Literal["grew", "steady", "shrank"]
    base_bytes: int
    new_bytes: int
    allowed_bytes: int
    base_reserved_bytes: int | None
    new_reserved_bytes: int | None
    lines: list[LineChange]
    kind_changes: dict[str, int]


@final
class CompareResult(CommandResult):
    kind: Literal["compare"]
    base: str
    new: str
    command: list[str]
    tolerance: str
    parts: list[Compared]
    obstacles: list[str]
    warnings: list[str]
    summary: str


def describe_change(base: int, new: int) -> str:
    """Such as "grew by 64 MiB (3.1%)"."""
    if base == new:
        return "is unchanged"
    share = f" ({abs(new - base) / base:.1%})" if base else ", from nothing"
    return f"{'grew' if new > base else 'fell'} by {size(abs(new - base))}{share}"
