"""Fail a change that makes a program, or one of its tests, take more memory."""

import sys
from argparse import Namespace
from pathlib import Path

from vramlab import reports
from vramlab.cli import load
from vramlab.cli.arguments import Parser, add_outputs
from vramlab.errors import VramlabError
from vramlab.machine.backend import Backend
from vramlab.results.compare import CompareResult
from vramlab.workflows.compare import DEFAULT_TOLERANCE, Side, Tolerance, compare


def parser() -> Parser:
    parser = Parser(
        "compare",
        "Compare the allocated peaks of two results of `run --json` or `pytest --vramlab-json`,\n"
        "and name the lines that grew.",
        "Exit code: 1 if a peak grew by more than the tolerance, 2 for bad input or results of\n"
        "different cards or back ends, 3 if either run failed or proved nothing.",
    )
    parser.add_argument("base", type=Path, metavar="BASE.json", help="the result before the change")
    parser.add_argument("new", type=Path, metavar="NEW.json", help="the result after it")
    parser.add_argument(
        "--tolerance",
        default=DEFAULT_TOLERANCE,
        metavar="N%|SIZE",
        help="how much a peak may grow, such as 5%% or 64M (default 2%%)",
    )
    add_outputs(parser)
    return parser


def _side(path: Path) -> Side:
    result, *more = load.load(path, with_memory_views=False)
    if more or (result["kind"] != "run" and result["kind"] != "pytest"):
        raise VramlabError(
            f"{path} is not one result of `vramlab run --json` or of `pytest --vramlab-json`"
        )
    return Side(str(path), result)


def execute(given: Namespace) -> CompareResult:
    tolerance, base, new = Tolerance.parse(given.tolerance), _side(given.base), _side(given.new)
    with load.refusing_damage():
        result = compare(base, new, tolerance)
    if given.base.samefile(given.new):
        result["warnings"].append("the base and the new result are one file")
    reports.print_result(result, str(Backend(str(result["backend"]))), sys.stdout)
    return result
