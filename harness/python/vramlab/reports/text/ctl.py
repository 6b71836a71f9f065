"""The result of `ctl`."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import plural, shell_command, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.ctl import CtlResult

_SHOWN_DISARMED = 5


def _rows(result: CtlResult) -> Iterator[Row]:
    yield "command", shell_command(result["command"])
    yield (
        "running",
        f"{result['seconds']:.0f} s, with {plural(result['processes'], 'CUDA process')}",
    )
    yield "allocations", str(result["allocations"])
    for index, device in enumerate(result["devices"]):
        limit, total = device["limit_bytes"], device["total_bytes"]
        room = size(total) if limit is None or limit > total else f"a limit of {size(limit)}"
        held, peak = size(device["held_bytes"]), size(device["peak_bytes"])
        yield f"device {index}", f"{held} held of {room}; peak {peak}"
    armed = [row for row in result["rules"] if row["armed"]]
    disarmed = [row for row in result["rules"] if not row["armed"]][-_SHOWN_DISARMED:]
    for row in disarmed + armed:
        counts = f"{row['matched']} matched, {row['fired']} fired"
        yield "armed" if row["armed"] else "disarmed", f"{row['rule']}: {counts}"
    if not armed:
        yield "armed", "nothing"


def print_result(result: CtlResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: CtlResult) -> list[Suite]:
    return [Suite("vramlab.ctl", [JUnitCase(result["summary"], 0)])]
