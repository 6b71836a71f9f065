"""Renderings of a result.

A module named after a format has `render(result) -> str`. One named after a kind of result has
`print_result(result, backend, stream)` and `suites(result) -> list[Suite]`, which need nothing but
the result, so that a saved one can be shown again.
"""

import importlib
from types import ModuleType
from typing import NamedTuple

FORMATS = ("json", "junit", "lcov", "html", "markdown")
KINDS = (
    "certificate",
    "check",
    "ctl",
    "diagnosis",
    "doctor",
    "fit",
    "profile",
    "replay",
    "report",
    "run",
    "sweep",
)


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


def for_kind(kind: str) -> ModuleType:
    return importlib.import_module(f"vramlab.reports.text.{kind}")


def for_format(form: str) -> ModuleType:
    return importlib.import_module(f"vramlab.reports.{form}")
