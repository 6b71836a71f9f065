"""The result of `replay`."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import plural, printable, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.shrunk import shrunk_lines
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.replay import AllocatorRow, ReplayResult, RetriedRequest
from vramlab.results.simulator import describe_figures


def _cells(row: AllocatorRow, peak_live_bytes: int) -> list[str]:
    cells = [
        printable(row["name"]),
        size(row["peak_reserved_bytes"]),
        f"{row['reserved_over_live']:.3f}" if row["completed"] else row["failure"]["cause"],
        str(row["driver_calls"]),
        f"{row['seconds'] * 1000:.1f} ms",
    ]
    if limit := row.get("limit_bytes"):
        return [*cells, size(limit), f"{limit / peak_live_bytes:.3f}"]
    return [*cells, "none", ""] if "limit_bytes" in row else cells


def _table(result: ReplayResult) -> Iterator[str]:
    rows = [_cells(row, result["peak_live_bytes"]) for row in result["allocators"]]
    titles = "allocator,peak reserved,over live,driver calls,time,smallest limit,over live"
    rows.insert(0, titles.split(",")[: len(rows[0])])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        aligned = map(str.rjust, figures, widths[1:])
        yield "  ".join([name.ljust(widths[0]), *aligned]).rstrip()


def details_of(row: AllocatorRow) -> list[str]:
    failure = row["failure"]
    said = [failure.get("allocator_message", ""), *failure.get("output", "").splitlines()[-3:]]
    return [
        f"{failure['cause']}: {failure['message']}",
        *(f"said: {line[:300]}" for line in said if line not in failure["message"]),
        f"repro: {row['repro']}",
        *shrunk_lines(row.get("shrunk")),
    ]


def _retry_lines(request: RetriedRequest) -> Iterator[str]:
    yield (
        f"the failed request of {size(request['bytes'])}, made again with "
        f"{size(request['live_bytes'])} live at the original capacity of "
        f"{size(request['capacity_bytes'])}:"
    )
    for label, fitted in ("would have fitted", True), ("would not", False):
        rows = [row for row in request["allocators"] if row["fitted"] is fitted]
        settings = [row["name"] for row in rows if "setting" in row]
        plain = ", ".join(row["name"] for row in rows if "setting" not in row)
        yield from (f"  {label:<19}{text}" for text in (plain, *settings) if text)
    for row in request["allocators"]:
        if row["fitted"] is None:
            yield f"  {'not tested':<19}{row['name']}: {row['message']}"
    yield from (f"  {note}" for note in request["notes"])


def _rows(result: ReplayResult) -> Iterator[Row]:
    counts = (
        plural(result["events"], "event"),
        plural(result["allocations"], "allocation"),
        plural(result["streams"], "stream"),
        plural(result["threads"], "thread"),
    )
    yield "trace", f"{result['trace']} ({result['format']}): {', '.join(counts)}"
    yield "peak live", f"{size(result['peak_live_bytes'])} ({result['peak_live_bytes']:,} bytes)"
    if result["limit"]:
        yield "limit", size(result["allocators"][0]["card_bytes"])
    yield from (("note", note) for note in result["notes"])
    yield from (("warning", warning) for warning in result["warnings"])
    if result["backend"] == "sim":
        yield "simulated", f"times are not a GPU's; {describe_figures(result)}"


def print_result(result: ReplayResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)
    lines = ["", *(f"  {line}" for line in _table(result))]
    for row in result["allocators"]:
        if not row["completed"]:
            lines += ["", f"  {printable(row['name'])}"]
            lines += [f"    {printable(line)}" for line in details_of(row)]
    if result["failed_request"]:
        lines += ["", *(f"  {printable(line)}" for line in _retry_lines(result["failed_request"]))]
    print("\n".join(lines), file=stream, flush=True)


def _case(row: AllocatorRow) -> JUnitCase:
    if row["completed"]:
        return JUnitCase(row["name"], row["seconds"])
    cause = row["failure"]["cause"]
    status = "error" if cause == "unexercised" else "failure"
    output = row["failure"].get("output", "")
    return JUnitCase(row["name"], row["seconds"], status, cause, tuple(details_of(row)), output)


def suites(result: ReplayResult) -> list[Suite]:
    cases = list(map(_case, result["allocators"]))
    if obstacles := result.get("obstacles"):
        cases.append(JUnitCase("the whole trace", 0, "error", "unexercised", tuple(obstacles)))
    return [Suite(f"vramlab.replay.{result['trace']}", cases)]
