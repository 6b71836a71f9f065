"""Several results, merged by `report`. Its suites are those of its parts."""

from typing import TextIO

from vramlab.base.text import printable, shell_command
from vramlab.machine.backend import Backend
from vramlab.reports import for_kind
from vramlab.reports.text.terminal import coverage_rows, print_rows
from vramlab.results.common import Result


def print_result(result: Result, backend: str, stream: TextIO) -> None:
    for part in result["results"]:
        print(
            printable(f"== {part['kind']} {shell_command(part.get('command', []))}".strip()),
            file=stream,
        )
        for_kind(part["kind"]).print_result(part, str(Backend(part["backend"])), stream)
        print(file=stream)
    backends = dict.fromkeys(
        str(Backend(part["backend"])) for part in result["results"] if part["backend"]
    )
    print_rows(result, " and ".join(backends) or "other machines", coverage_rows(result), stream)
