"""The result of `fit --vary`."""

from collections.abc import Iterator
from typing import TextIO

from vramlab import errors
from vramlab.base.text import plural, shell_command, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, place, print_rows
from vramlab.results.fit_vary import FitVaryResult, ValueRun
from vramlab.results.simulator import figure_rows

_BAR_WIDTH = 24


def in_order(result: FitVaryResult) -> list[ValueRun]:
    return sorted(result["runs"], key=lambda row: row["value"])


def outcome(row: ValueRun) -> str:
    return "passed" if row["passed"] else "ran out"


def what_stops_it(result: FitVaryResult) -> str:
    if not (above := result["above"]):
        return ""
    text, refusal = f"with {result['name']}={above['value']}, {above['message']}", above["refusal"]
    if refusal and refusal["site"]:
        text += f": it asked for {size(refusal['bytes'])} at {place(result['stacks'], refusal)}"
    return text


def _table(result: FitVaryResult) -> Iterator[Row]:
    """Each bar is the room: # for what was allocated, and - for the rest that was reserved."""
    width = max(len(result["name"]), len(str(result["highest"])))
    yield "runs", f"{result['name']:>{width}}  {'allocated':>11}  {'reserved':>11}"
    for row in in_order(result):
        allocated, reserved = row["allocated_bytes"], row["peak_bytes"]
        used, held = (
            min(round(_BAR_WIDTH * amount / max(result["room_bytes"], 1)), _BAR_WIDTH)
            for amount in (allocated, reserved)
        )
        bar = ("#" * used).ljust(held, "-").ljust(_BAR_WIDTH)
        figures = f"{row['value']:>{width}}  {size(allocated):>11}  {size(reserved):>11}"
        yield "", f"{figures}  [{bar}]  {outcome(row)}"


def _rows(result: FitVaryResult) -> Iterator[Row]:
    yield from _table(result)
    if result["bytes_per_unit"]:
        yield "slope", f"each one more of {result['name']} takes {size(result['bytes_per_unit'])}"
    if stop := what_stops_it(result):
        yield "too large", stop
    if result["backend"] == "sim":
        yield from figure_rows(result)
    yield from (("warning", message) for message in result["warnings"])
    yield from (("not tested", message) for message in result["obstacles"])
    yield "repro", result["repro"]


def print_result(result: FitVaryResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: FitVaryResult) -> list[Suite]:
    output = f"{result['summary']}, from {plural(len(result['runs']), 'run')}"
    case = JUnitCase(shell_command(result["command"]), result["seconds"], output=output)
    if result["exit_code"] == errors.FINDINGS:
        lines = result["summary"], what_stops_it(result)
        case = case._replace(status="failure", kind="refusal", lines=lines)
    elif result["exit_code"]:
        lines = result["summary"], "\n".join(result["obstacles"])
        case = case._replace(status="error", kind="unexercised", lines=lines)
    return [Suite("vramlab.fit", [case])]
