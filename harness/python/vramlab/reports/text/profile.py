"""The result of `profile`: that of a run, and what the profiler saw."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import plural, size
from vramlab.reports import Suite
from vramlab.reports.text import run
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.profile import AllocationSite, Profile, ProfileResult, Work

_SHOWN = 8
_NAME_WIDTH = 110


def duration(ns: int) -> str:
    for unit, scale in (("s", 10**9), ("ms", 10**6), ("µs", 10**3)):
        if ns >= scale:
            return f"{ns / scale:.{2 if ns < 10 * scale else 1 if ns < 100 * scale else 0}f} {unit}"
    return f"{ns} ns"


def _shortened(name: str) -> str:
    name = name.removeprefix("void ")
    return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 3] + "..."


def _top(label: str, headline: str, lines: list[str]) -> Iterator[Row]:
    yield label, headline
    yield from (("", f"  {line}") for line in lines[:_SHOWN])
    if len(lines) > _SHOWN:
        yield "", f"  and {len(lines) - _SHOWN} more; --json lists them"


def _timed(row: Work, text: str) -> str:
    return f"{duration(row['total_ns']):>8} {row['count']:>7} x  {text}"


def _work_rows(found: Profile) -> Iterator[Row]:
    note = " (simulated times)" if found["simulated_times"] else ""
    for label, noun, rows in (
        ("kernels", "launch", found["kernels"]),
        ("copies", "operation", found["copies"]),
    ):
        count, total = sum(row["count"] for row in rows), sum(row["total_ns"] for row in rows)
        lines = [
            _timed(row, _shortened(row["name"]) if label == "kernels" else _copy_text(row))
            for row in rows
        ]
        yield from _top(
            label, f"{plural(count, noun)} in {duration(total)}{note}" if rows else "none", lines
        )


def _copy_text(row: Work) -> str:
    ends = f"{row['from']} to {row['to']}" if row["from"] else row["to"]
    return f"{row['name']}, {ends}: {size(row['bytes'])}"


def _site_text(row: AllocationSite) -> str:
    notes = [row["kind"]] if row["kind"] != "device" else []
    notes += [f"{row['refused']} refused"] if row["refused"] else []
    where = (row["site"] or "an unknown site") + (f" [{', '.join(notes)}]" if notes else "")
    return f"{size(row['peak_bytes']):>10} {row['count']:>5} x  {where}"


def events_text(found: Profile) -> str:
    reasons = ", ".join(f"{count} {name}" for name, count in found["dropped_by_reason"].items())
    return (
        f"{found['issued']} issued = {plural(found['calls'], 'call')} and "
        f"{plural(found['records'], 'record')} reported + {found['dropped']} dropped"
        + (f" ({reasons})" if reasons else "")
    )


def _rows(result: ProfileResult) -> Iterator[Row]:
    found = result["profile"]
    if found["processes"]:
        yield from _work_rows(found)
    if sites := found["allocation_sites"]:
        yield from _top("sites", "by the most held at once", list(map(_site_text, sites)))
    if found["processes"]:
        yield "events", events_text(found)
    yield from (
        (name, path)
        for name, path in (("trace", found["trace"]), ("snapshot", found["snapshot"]))
        if path
    )
    yield from run.rows(result)


def print_result(result: ProfileResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: ProfileResult) -> list[Suite]:
    return [suite._replace(name="vramlab.profile") for suite in run.suites(result)]
