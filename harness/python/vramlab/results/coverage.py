"""Failure-path coverage, as rows of a result."""

from collections.abc import Iterable
from typing import TypedDict


class SiteCoverage(TypedDict):
    site: str
    file: str | None
    line: int | None
    function: str | None
    point: str
    succeeded: int
    failed: int


def merge_coverage(rows: Iterable[SiteCoverage]) -> list[SiteCoverage]:
    merged: dict[tuple[str, int, str, str], SiteCoverage] = {}
    for row in rows:
        key = row["file"] or "", row["line"] or 0, row["site"], row["point"]
        total = merged.setdefault(key, row | {"succeeded": 0, "failed": 0})
        total["succeeded"] += row["succeeded"]
        total["failed"] += row["failed"]
    return [merged[key] for key in sorted(merged)]
