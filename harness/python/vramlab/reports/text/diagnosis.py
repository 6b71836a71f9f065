"""What `report` makes of a recording, such as a capture or a snapshot."""

from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import plural, size
from vramlab.errors import FINDINGS
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import (
    Row,
    finding_text,
    listed,
    place,
    print_rows,
)
from vramlab.results.diagnosis import DiagnosisResult, FailedRequest, GrowingHolder
from vramlab.results.simulator import figure_rows

_SHOWN_GROWING, _SHOWN_HOLDERS, _HOLDERS_WITH_CALLERS = 3, 8, 2
_NO_STACK = "no recorded line (a backward pass, or before stacks were taken)"


def _amount(result: DiagnosisResult, count: int | None, held: int) -> str:
    return f"{size(held)} in {plural(count or 0, result['level'].removesuffix('s'))}"


def _growing_rows(result: DiagnosisResult) -> Iterator[Row]:
    """Stacks that look the same are shown as one."""
    alike: dict[str, list[GrowingHolder]] = {}
    for row in result["growing"]:
        alike.setdefault(place(result["stacks"], row) if row["site"] else _NO_STACK, []).append(row)
    sums = [
        (sum(row["bytes"] for row in rows), sum(row["count"] or 0 for row in rows), where)
        for where, rows in alike.items()
    ]
    for held, count, where in sorted(sums, reverse=True)[:_SHOWN_GROWING]:
        share = max(row["history_share"] for row in alike[where])
        yield (
            "growing",
            f"{where}: {_amount(result, count, held)}, over the last {share:.0%} of the history",
        )


def _failure_rows(result: DiagnosisResult, failure: FailedRequest) -> Iterator[Row]:
    where = f" at {place(result['stacks'], failure)}" if failure["site"] else ""
    which = f", the last of {failure['count']} that failed" if failure["count"] > 1 else ""
    yield "cause", f"{failure['cause']}: {failure['message']}"
    yield "request", f"{size(failure['bytes'])} ({failure['bytes']:,} bytes){where}{which}"


def _peak_rows(result: DiagnosisResult) -> Iterator[Row]:
    until, when = (" until the failure", "failure") if result["failure"] else ("", "end")
    yield "peak", f"{size(result['peak_live_bytes'])} live{until}"
    if "reserved_bytes" in result and "peak_reserved_bytes" in result:
        last, most = size(result["reserved_bytes"]), size(result["peak_reserved_bytes"])
        yield "reserved", f"{last} at the {when}, and {most} at its peak"


def _holder_rows(result: DiagnosisResult) -> Iterator[Row]:
    when = "at the failure" if result["failure"] else "at the end"
    yield "held", f"{_amount(result, result['live_blocks'], result['live_bytes'])} {when}"
    shown = result["holders"][:_SHOWN_HOLDERS]
    for index, row in enumerate(shown):
        yield "", f"  {_amount(result, row['count'], row['bytes'])} from {row['site'] or _NO_STACK}"
        ways = Counter[str]()
        for stack in row["stacks"] if row["site"] else []:
            ways[place(result["stacks"], stack).partition(" < ")[2]] += stack["bytes"]
        if len(ways) > 1 and index < _HOLDERS_WITH_CALLERS:
            yield from (("", f"    {size(n)} through {way}") for way, n in ways.items() if way)
    if rest := result["live_bytes"] - sum(row["bytes"] for row in shown):
        yield "", f"  {size(rest)} from other lines"
    for other in result["failure"]["other_processes"] if result["failure"] else []:
        yield "also held", f"{size(other['bytes'])} in process {other['process']}"


def _rows(result: DiagnosisResult) -> Iterator[Row]:
    failure, history = result["failure"], result["history"]
    part = [
        f"{key} {number}"
        for key, number in (("process", result["process"]), ("device", result["device"]))
        if number is not None
    ]
    yield from _growing_rows(result)
    if failure:
        yield from _failure_rows(result, failure)
    yield "file", ", ".join([f"{result['file']} ({result['format']})", *part])
    yield from _peak_rows(result)
    yield from _holder_rows(result)
    if not result["growing"]:
        yield "growing", "no stack, as far as the history shows"
    yield "history", f"cut off: {history['why']}" if history["cut_off"] else "whole"
    if result["backend"] == "sim" and result["format"] == "capture":
        yield from figure_rows(result)
    findings = [finding_text(row) for row in result["findings"]]
    yield from listed("finding", findings, len(findings))
    yield from (("warning", message) for message in result["warnings"])
    if failure and failure["cause"] == "fragmentation":
        yield "what fits", result["repro"]


def print_result(result: DiagnosisResult, backend: str, stream: TextIO) -> None:
    where = backend if result["backend"] else "the machine that recorded it"
    print_rows(result, where, _rows(result), stream)


def suites(result: DiagnosisResult) -> list[Suite]:
    case = JUnitCase(result["file"], 0)
    if result["exit_code"]:
        lines = (result["summary"], *(f"{label} {text}".strip() for label, text in _rows(result)))
        status = "failure" if result["exit_code"] == FINDINGS else "error"
        case = case._replace(status=status, kind="diagnosis", lines=lines)
    return [Suite("vramlab.report", [case])]
