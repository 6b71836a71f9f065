"""Several results, merged by `report`. Its suites are those of its parts."""

from typing import TextIO

from vramlab import reports
from vramlab.base.text import printable, shell_command
from vramlab.machine.backend import Backend
from vramlab.reports.text.terminal import coverage_rows, print_rows
from vramlab.results.kinds import ReportResult, command_of


def print_result(result: ReportResult, backend: str, stream: TextIO) -> None:
    for part in result["results"]:
        print(
            printable(f"== {part['kind']} {shell_command(command_of(part))}".strip()),
            file=stream,
        )
        reports.print_result(part, str(Backend(str(part["backend"]))), stream)
        print(file=stream)
    backends = dict.fromkeys(
        str(Backend(part["backend"])) for part in result["results"] if part["backend"]
    )
    print_rows(
        result,
        " and ".join(backends) or "other machines",
        coverage_rows(result["coverage"]),
        stream,
    )
