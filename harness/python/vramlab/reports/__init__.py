"""Renderings of a result.

A module named after a format has `render(result) -> str`. One named after a kind of result has
`print_result(result, backend, stream)` and `suites(result) -> list[Suite]`, which need nothing but
the result, so that a saved one can be shown again.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

FORMATS = ("json", "junit", "lcov", "html", "markdown")


class Case(NamedTuple):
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
    cases: list[Case]


def for_kind(kind: str) -> ModuleType:
    return importlib.import_module(f"vramlab.reports.{kind}")


for_format = for_kind


def kinds() -> list[str]:
    names = (path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
    return [name for name in names if name not in (*FORMATS, "shrunk", "terminal")]
