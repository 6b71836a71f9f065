"""The result of `doctor`."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.doctor import DoctorResult

_ANSWERS = {
    "yes": "can be intercepted",
    "no": "CANNOT be intercepted",
    "unknown": "its files do not tell; --run does, where that back end works",
}
_PREFIXES = {"ok": "", "note": "note: ", "problem": "PROBLEM: "}


def _rows(result: DoctorResult) -> Iterator[Row]:
    for row in result["remarks"]:
        yield row["topic"], _PREFIXES[row["status"]] + row["message"]
        if row["cure"]:
            yield "", f"to do: {row['cure']}"
    for name, answer in result["intercepted"].items():
        elsewhere = name not in result["working"] and answer == "yes"
        yield (
            f"on {name}",
            _ANSWERS[answer] + (", on a machine where that works" if elsewhere else ""),
        )


def print_result(result: DoctorResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: DoctorResult) -> list[Suite]:
    status = {0: "", 1: "failure"}.get(result["exit_code"], "error")
    lines = (result["summary"], *(f"{label:<13}{text}" for label, text in _rows(result)))
    return [Suite("vramlab.doctor", [JUnitCase("doctor", 0, status, "doctor", lines)])]
