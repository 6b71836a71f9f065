"""The result of `run`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

from vramlab.base.text import plural, shell_command, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import (
    Row,
    finding_text,
    holder_rows,
    listed,
    print_rows,
    refusal_rows,
)
from vramlab.results.card import describe_smallest
from vramlab.results.simulator import figure_rows

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.run import RunFields

_HELD_NOUNS = {
    "physical": "virtual-memory allocation",
    "registered": "registered range",
    "array": "array",
}


def _held(result: RunFields) -> str:
    parts = [
        (
            f"{size(row['bytes'])} in "
            f"{plural(row['count'], _HELD_NOUNS.get(row['kind'], row['kind'] + ' block'))}"
        )
        for row in result["held"]
    ]
    return (
        ", ".join(parts + [plural(row["count"], row["kind"]) for row in result["held_handles"]])
        or "nothing"
    )


def rows(result: RunFields) -> Iterator[Row]:
    if result["processes"]:
        tree = f" in {result['processes']} processes" if result["processes"] > 1 else ""
        yield (
            "allocations",
            f"{result['allocations']} asked for, {result['allocations_granted']} granted{tree}",
        )
    if tensors := result.get("tensors"):
        peak, held = size(tensors["peak_bytes"]), size(tensors["held_bytes"])
        yield "tensors", f"{tensors['granted']} granted; peak {peak} in a process; {held} at exit"
    for index, device in enumerate(result["devices"]):
        if device["peak_bytes"] or (index == 0 and not result["peak_bytes"]):
            limit, total = device["limit_bytes"], device["total_bytes"]
            room = size(total) if limit is None or limit >= total else f"a limit of {size(limit)}"
            which = f" on device {index}" if len(result["devices"]) > 1 else ""
            yield "peak", f"{size(device['peak_bytes'])} of {room}{which}"
    yield from refusal_rows(result["stacks"], result["refusals"], result["refusal_count"])
    if result["processes"]:
        yield "held at exit", _held(result)
    if any(row["kind"] == "leak" for row in result["findings"]):
        yield from holder_rows(result["stacks"], result["held_by"], 0)
    if (capture := result.get("capture")) and capture["dropped"]:
        total = capture["events"] + capture["dropped"]
        yield "capture", f"the last {capture['events']} of {total} events, and the live blocks"
    yield from (("snapshot", path) for path in result.get("torch_snapshots", []))
    orders = [f"{o['order']} {o['value'] or ''}".strip() for o in result.get("orders", [])]
    yield from listed("ctl", orders, len(orders))
    if card := result.get("card"):
        whole, overhead = size(card["peak_bytes"]), size(card["overhead_bytes"])
        yield "whole card", f"{whole} on the {card['name']}; contexts and code take {overhead}"
    if "smallest_card" in result:
        yield "smallest", describe_smallest(result["smallest_card"])
    if result["backend"] == "sim":
        yield from figure_rows(result)
    findings = [finding_text(row) for row in result["findings"]]
    yield from listed("finding", findings, len(findings))
    yield from (("warning", message) for message in result["warnings"])
    yield from (("not tested", message) for message in result["obstacles"] or result["unexercised"])
    if result["exit_code"]:
        yield "repro", result["repro"]


def print_result(result: RunFields, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, rows(result), stream)


def suites(result: RunFields) -> list[Suite]:
    case = JUnitCase(shell_command(result["command"]), result["seconds"])
    if result["exit_code"]:
        failed = not result["obstacles"] and (
            result["program_exit_code"] or result["timed_out"] or result["findings"]
        )
        details = [finding_text(row) for row in result["findings"][:100]]
        details += [*result["obstacles"], *result["unexercised"], f"repro: {result['repro']}"]
        case = case._replace(
            status="failure" if failed else "error",
            kind=f"exit {result['exit_code']}",
            lines=(result["summary"], *details),
        )
    return [Suite("vramlab.run", [case])]
