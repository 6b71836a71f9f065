"""What `report` makes of a log."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import plural, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, place, print_rows
from vramlab.results.log import LoggedFailure, LogResult

PARTS = {
    "allocated": "allocated to tensors",
    "idle": "reserved by PyTorch, and idle",
    "outside": "in this process, outside PyTorch",
    "other-processes": "in other processes",
    "unattributed": "in contexts, libraries and any other process",
    "free": "free",
}


def position(failure: LoggedFailure) -> str:
    facts = (("line", failure["line"]), ("rank", failure["rank"]), ("device", failure["device"]))
    return ", ".join(f"{name} {value}" for name, value in facts if value is not None)


def all_causes(result: LogResult) -> str:
    """Empty unless the log has several messages."""
    if (count := sum(result["causes"].values())) < 2:
        return ""
    each = ", ".join(f"{times} {cause}" for cause, times in result["causes"].items())
    return f"the log has {count} messages ({each}); this is the last of the fullest"


def _failure_rows(result: LogResult, failure: LoggedFailure) -> Iterator[Row]:
    asked = size(failure["request_bytes"]) if failure["request_bytes"] else "of an unknown size"
    where = f" at {place(result['stacks'], failure)}" if failure["site"] else ""
    if failure["request_bytes"] or where:
        yield "request", asked + where
    if failure["total_bytes"]:
        yield "card", size(failure["total_bytes"])
    for row in failure["shares"]:
        yield "", f"  {size(row['bytes'])} {PARTS[row['part']]}"


def _rows(result: LogResult) -> Iterator[Row]:
    failure, table = result["failure"], result["table"]
    if result["cause"]:
        yield "cause", f"{result['cause']}: {result['message']}"
    yield "file", result["file"] + (f", {position(failure)}" if failure else "")
    if failure:
        yield from _failure_rows(result, failure)
    if several := all_causes(result):
        yield "messages", several
    if table:
        failed = plural(table["failed_requests"], "failed request")
        yield "table", f"device {table['device']}, after {failed}"
        now, peak = size(table["allocated_bytes"]), size(table["peak_allocated_bytes"])
        yield "allocated", f"{now}, and {peak} at the peak"
        now, peak = size(table["reserved_bytes"]), size(table["peak_reserved_bytes"])
        yield "reserved", f"{now}, and {peak} at the peak"
    yield from (("advice", text) for text in result["advice"])
    if result["repro"]:
        yield "repro", result["repro"]


def print_result(result: LogResult, backend: str, stream: TextIO) -> None:
    print_rows(result, "the machine that recorded it", _rows(result), stream)


def suites(result: LogResult) -> list[Suite]:
    case = JUnitCase(result["file"], 0)
    if result["exit_code"]:
        lines = (result["summary"], *(f"{label} {text}".strip() for label, text in _rows(result)))
        case = case._replace(status="failure", kind="diagnosis", lines=lines)
    return [Suite("vramlab.report", [case])]
