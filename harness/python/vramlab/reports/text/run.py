"""The result of `run`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, TextIO

from vramlab.base.text import plural, shell_command, size
from vramlab.errors import UNEXERCISED
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import (
    MOST_LINES,
    Row,
    finding_text,
    holder_rows,
    listed,
    print_rows,
)
from vramlab.results.card import describe_smallest
from vramlab.results.simulator import figure_rows

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.run import RunFields
    from vramlab.results.run_causes import Pinned

_SHOWN_MESSAGES, _SHOWN_DEVICES = 4, 4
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


def notable_pinned(result: RunFields) -> Pinned | None:
    """Libraries pin a few bytes for themselves."""
    pinned = result.get("pinned")
    return pinned if pinned and (pinned["limit"] or pinned["peak_bytes"] >= 1 << 20) else None


def _peak_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    devices = result["devices"]
    used = [pair for pair in enumerate(devices) if pair[1]["peak_bytes"]] or [*enumerate(devices)][
        :1
    ]
    among = ""
    if len(used) > _SHOWN_DEVICES and not verbose:
        among = f", the fullest of {len(used)}"
        used = [max(used, key=lambda pair: pair[1]["peak_bytes"])]
    for index, device in used:
        limit, total = device["limit_bytes"], device["total_bytes"]
        room = size(total) if limit is None or limit >= total else f"a limit of {size(limit)}"
        which = f" on device {index}" if len(devices) > 1 else ""
        yield "peak", f"{size(device['peak_bytes'])} of {room}{which}{among}"
    if pinned := notable_pinned(result):
        room = f" of a limit of {pinned['limit']}" if pinned["limit"] else ""
        yield "pinned peak", size(pinned["peak_bytes"]) + room


def _measured_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    if result["processes"]:
        tree = f" in {result['processes']} processes" if result["processes"] > 1 else ""
        yield (
            "allocations",
            f"{result['allocations']} asked for, {result['allocations_granted']} granted{tree}",
        )
    if tensors := result.get("tensors"):
        peak, held = size(tensors["peak_bytes"]), size(tensors["held_bytes"])
        yield "tensors", f"{tensors['granted']} granted; peak {peak} in a process; {held} at exit"
    yield from _peak_rows(result, verbose)
    if result["processes"]:
        # A run with no CUDA call is spared the import.
        from vramlab.reports.text import run_causes

        yield from run_causes.memory_rows(result, verbose)
        yield from run_causes.refused_rows(result, verbose)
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


def _few(label: str, messages: list[str], verbose: bool) -> Iterator[Row]:
    """Repeats are folded into one row."""
    texts = [text + (f" ({n} times)" if n > 1 else "") for text, n in Counter(messages).items()]
    shown = texts if verbose or len(texts) <= _SHOWN_MESSAGES + 1 else texts[:_SHOWN_MESSAGES]
    yield from ((label, text) for text in shown)
    if len(texts) > len(shown):
        yield label, f"and {len(texts) - len(shown)} more; --verbose lists them"


def _leading_rows(result: RunFields, verbose: bool) -> Iterator[Row]:
    """What the exit code rests on."""
    untested = _few("not tested", result["obstacles"] or result["unexercised"], verbose)
    yield from untested if result["exit_code"] == UNEXERCISED else ()
    yield from _few("finding", [finding_text(row) for row in result["findings"]], verbose)
    if result.get("causes") or result.get("stalls"):
        from vramlab.reports.text import run_causes

        yield from run_causes.cause_rows(result, verbose)
    yield from untested


def rows(result: RunFields, verbose: bool = False) -> Iterator[Row]:
    body = [*_leading_rows(result, verbose), *_measured_rows(result, verbose)]
    ending = [*_few("warning", result["warnings"], verbose)]
    ending += [("repro", result["repro"])] if result["exit_code"] else []
    if not verbose and len(body) > (room := MOST_LINES - 1 - len(ending)):
        body[room - 1 :] = [("", f"and {len(body) - room + 1} more lines; --verbose shows them")]
    yield from body + ending


def print_result(result: RunFields, backend: str, stream: TextIO, verbose: bool = False) -> None:
    print_rows(result, backend, rows(result, verbose), stream)


def suites(result: RunFields) -> list[Suite]:
    case = JUnitCase(shell_command(result["command"]), result["seconds"])
    if result["exit_code"]:
        failed = not result["obstacles"] and (
            result["program_exit_code"] or result["timed_out"] or result["findings"]
        )
        details = [finding_text(row) for row in result["findings"][:100]]
        details += [f"cause: {row['message']}" for row in result.get("causes", [])]
        details += [*result["obstacles"], *result["unexercised"], f"repro: {result['repro']}"]
        case = case._replace(
            status="failure" if failed else "error",
            kind=f"exit {result['exit_code']}",
            lines=(result["summary"], *details),
        )
    return [Suite("vramlab.run", [case])]
