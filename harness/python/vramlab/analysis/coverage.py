"""Failure-path coverage: how often the calls of each site succeeded, and how often they failed."""

from collections.abc import Iterable
from typing import Any

from vramlab import symbols
from vramlab.capture import Capture
from vramlab.stacks import Resolver

Row = dict[str, Any]


def merge(rows: Iterable[Row]) -> list[Row]:
    merged: dict[tuple[str, int, str, str], Row] = {}
    for row in rows:
        key = row["file"] or "", row["line"] or 0, row["site"], row["point"]
        total = merged.setdefault(key, row | {"succeeded": 0, "failed": 0})
        total["succeeded"] += row["succeeded"]
        total["failed"] += row["failed"]
    return [merged[key] for key in sorted(merged)]


def measure(capture: Capture, stacks: Resolver) -> list[Row]:
    origins = capture.origins.values()
    stacks.prefetch(origin.stack for origin in origins)
    return merge(
        {
            "site": site.name,
            "file": site.file or None,
            "line": site.line or None,
            "function": site.function or None,
            "point": origin.point,
            "succeeded": origin.succeeded,
            "failed": origin.failed,
        }
        for origin in origins
        for site in [stacks.site(origin.stack)]
    )


def missing_lines(rows: list[Row]) -> list[str]:
    """A warning, if no site could be given a file and a line."""
    if not rows or any(row["line"] for row in rows):
        return []
    cure = (
        "build with -g, or name installed code as yours with --own-code"
        if symbols.reader()
        else "install binutils, for addr2line"
    )
    return [f"no call site has a file and a line: {cure}"]
