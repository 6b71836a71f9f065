"""The result of `fit`."""

from collections.abc import Iterator
from typing import TextIO

from vramlab.base.text import plural, shell_command, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import Row, print_rows, refusal_rows
from vramlab.results.card import describe_smallest
from vramlab.results.fit import FitResult
from vramlab.results.simulator import figure_rows


def _rows(result: FitResult) -> Iterator[Row]:
    runs = plural(len(result["runs"]), "run")
    yield (
        "limit",
        f"{size(result['limit_bytes'])}, from {runs}; "
        f"with no limit the peak is {size(result['peak_bytes'])}",
    )
    contexts = (
        f"{size(result['context_bytes'])} of contexts and code"
        if result["context_bytes"]
        else "the context cost that was given"
    )
    yield "card needed", f"{size(result['card_bytes'])}, with {contexts}"
    if "smallest_card" in result:
        yield "smallest", describe_smallest(result["smallest_card"])
    if below := result["below"]:
        yield "2 MiB less", below["message"]
        if below["refusal"]:
            yield from refusal_rows(result["stacks"], [below["refusal"]])
    if result["backend"] == "sim":
        yield from figure_rows(result)
    yield from (("warning", message) for message in result["warnings"])
    yield from (("not tested", message) for message in result.get("obstacles", []))
    yield "repro", result["repro"]


def print_result(result: FitResult, backend: str, stream: TextIO) -> None:
    print_rows(result, backend, _rows(result), stream)


def suites(result: FitResult) -> list[Suite]:
    output = "\n".join([result["summary"], *result["warnings"]])
    case = JUnitCase(shell_command(result["command"]), result["seconds"], output=output)
    if obstacles := result.get("obstacles"):
        case = case._replace(status="error", kind="unexercised", lines=tuple(obstacles))
    return [Suite("vramlab.fit", [case])]
