"""The result of `compare`."""

from collections.abc import Iterator
from typing import TextIO

from vramlab import errors
from vramlab.base.text import plural, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.compare import Compared, CompareResult, LineChange, describe_change
from vramlab.results.peaks import KIND_NAMES

_SHOWN_PARTS, _SHOWN_LINES, _SHOWN_OBSTACLES = 3, 4, 4


def signed(amount: int) -> str:
    return f"{'-' if amount < 0 else '+'}{size(abs(amount))}" if amount else "0"


def line_name(line: LineChange) -> str:
    return line["site"] or "an unknown line"


def history(line: LineChange) -> str:
    """What became of it; empty if it only grew, where it stood."""
    if line["base_site"] is None and line["site"]:
        return "a new line"
    if line["own_growth_bytes"] <= 0:
        return "no larger than before, but live at the peak"
    return f"it was at {line['base_site']}" if line["base_site"] != line["site"] else ""


def kind_changes(part: Compared) -> str:
    changes = sorted(part["kind_changes"].items(), key=lambda row: -row[1])
    return ", ".join(f"{KIND_NAMES.get(kind, kind)} {signed(amount)}" for kind, amount in changes)


def _from_to(base: int, new: int) -> str:
    return f"{size(base)} to {size(new)}: it {describe_change(base, new)}"


def part_rows(part: Compared, most_lines: int = _SHOWN_LINES) -> Iterator[Row]:
    yield "allocated", _from_to(part["base_bytes"], part["new_bytes"])
    for line in part["lines"][:most_lines] if part["verdict"] == "grew" else []:
        gain, remark = signed(line["new_bytes"] - line["base_bytes"]), history(line)
        yield "grew", f"{gain} at {line_name(line)}" + (f"; {remark}" if remark else "")
        yield from [("", f"  {line['source']}")] if line["source"] else []
    if part["verdict"] == "grew" and part["kind_changes"]:
        yield "by kind", kind_changes(part)
    if (before := part["base_reserved_bytes"]) and (after := part["new_reserved_bytes"]):
        yield "reserved", f"{_from_to(before, after)}, which is not judged"


def _rows(result: CompareResult) -> Iterator[Row]:
    yield from (("not tested", text) for text in result["obstacles"][:_SHOWN_OBSTACLES])
    parts = result["parts"]
    grown = [part for part in parts if part["verdict"] == "grew"]
    shown = grown[:_SHOWN_PARTS] or parts[:1]
    for part in shown:
        if len(parts) > 1 or part["base_reserved_bytes"] is None:
            yield "peak of", part["name"]
        yield from part_rows(part, _SHOWN_LINES // len(shown))
    if more := len(grown[_SHOWN_PARTS:]):
        yield "grew too", f"{plural(more, 'more peak')}; --json lists them"
    yield from (("warning", message) for message in result["warnings"])
    yield "compared", f"{result['new']} with {result['base']}"


def print_result(result: CompareResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: CompareResult) -> list[Suite]:
    cases = []
    for part in result["parts"]:
        details = [f"{label} {text}".strip() for label, text in part_rows(part)]
        case = JUnitCase(part["name"], 0, output="\n".join(details))
        if part["verdict"] == "grew" and result["exit_code"] == errors.FINDINGS:
            change = describe_change(part["base_bytes"], part["new_bytes"])
            lines = f"the allocated peak {change}", *details
            case = JUnitCase(part["name"], 0, "failure", "growth", lines)
        cases.append(case)
    if obstacles := result["obstacles"]:
        cases.append(JUnitCase("the two runs", 0, "error", "unexercised", tuple(obstacles)))
    return [Suite("vramlab.compare", cases)]
