"""The peaks that the pytest plugin saved."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, print_rows
from vramlab.results.compare import PeakOfTest, PytestResult

_SHOWN_TESTS = 10


def largest_first(result: PytestResult) -> list[PeakOfTest]:
    tests = (test for test in result["tests"] if test["allocated_bytes"])
    return sorted(tests, key=lambda test: -test["allocated_bytes"])


def _rows(result: PytestResult) -> Iterator[Row]:
    for test in largest_first(result)[:_SHOWN_TESTS]:
        yield "peak", f"{size(test['allocated_bytes'])} in {test['name']}"
    yield from (("not tested", text) for text in result["obstacles"])


def print_result(result: PytestResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: PytestResult) -> list[Suite]:
    cases = [
        JUnitCase(test["name"], 0, output=f"its peak is {size(test['allocated_bytes'])}")
        if test["passed"]
        else JUnitCase(test["name"], 0, "failure", "test", ("the test failed",))
        for test in result["tests"]
    ]
    if obstacles := result["obstacles"]:
        cases.append(JUnitCase("the peaks", 0, "error", "unexercised", tuple(obstacles)))
    return [Suite("vramlab.pytest", cases)]
