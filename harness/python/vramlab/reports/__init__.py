"""Renderings of a result. They need nothing but the result, so a saved one can be shown again.

A module named after a format has `render(result)`. Each of three packages has a module for each
kind of result: `text` has `print_result()` and JUnit's `suites()`, `overview` has `overview()`, and
`html` has `sections()`. A module is imported only when it is asked for.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    from vramlab.results.kinds import Result

FORMATS = ("json", "junit", "lcov", "html", "markdown")
# The packages that have a module for each kind.
KINDS = {
    "run": ("text", "overview", "html"),
    "sweep": ("text", "overview", "html"),
    "fit": ("text", "overview", "html"),
    "fit-vary": ("text", "overview", "html"),
    "compare": ("text", "overview", "html"),
    "pytest": ("text", "overview"),
    "profile": ("text", "overview", "html"),
    "diagnosis": ("text", "overview", "html"),
    "log": ("text", "overview"),
    "replay": ("text", "overview", "html"),
    "check": ("text", "overview", "html"),
    "certificate": ("text", "overview", "html"),
    "doctor": ("text", "overview"),
    "report": ("text",),
    "ctl": ("text",),
}
# The command that makes a kind, where their names differ.
COMMANDS = {
    "pytest": "report",
    "fit-vary": "fit",
    "diagnosis": "report",
    "log": "report",
    "certificate": "report",
}


class JUnitCase(NamedTuple):
    """A `failure` means that the subject is wrong, and an `error` that it could not be tested.

    Either is given exactly where it also makes the exit code non-zero.
    """

    name: str
    seconds: float
    status: str = ""  # "failure", "error", "skipped", or nothing for a pass
    kind: str = ""
    lines: tuple[str, ...] = ()  # the message, then details
    output: str = ""


class Suite(NamedTuple):
    name: str
    cases: list[JUnitCase]


def for_kind(package: str, kind: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{package}.{kind.replace('-', '_')}")


def print_result(result: "Result", backend: str, stream: TextIO) -> None:
    for_kind("text", result["kind"]).print_result(result, backend, stream)


def render(form: str, result: "Result") -> str:
    text: str = importlib.import_module(f"{__name__}.{form}").render(result)
    return text
