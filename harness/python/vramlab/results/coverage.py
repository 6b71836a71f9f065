"""Failure-path coverage, as rows of a result."""

from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]


def merge_coverage(rows: Iterable[Row]) -> list[Row]:
    merged: dict[tuple[str, int, str, str], Row] = {}
    for row in rows:
        key = row["file"] or "", row["line"] or 0, row["site"], row["point"]
        total = merged.setdefault(key, row | {"succeeded": 0, "failed": 0})
        total["succeeded"] += row["succeeded"]
        total["failed"] += row["failed"]
    return [merged[key] for key in sorted(merged)]
