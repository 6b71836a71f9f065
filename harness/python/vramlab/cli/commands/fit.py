"""Find the smallest memory limit under which a program passes, or the largest batch that fits."""

import re
import sys
from argparse import ArgumentTypeError, Namespace

from vramlab import reports
from vramlab.cli.arguments import (
    Parser,
    add_common,
    add_limits,
    add_program,
    count,
    pattern,
    program_plan,
)
from vramlab.errors import VramlabError
from vramlab.machine.plan import Plan
from vramlab.results.fit import FitResult
from vramlab.results.fit_vary import FitVaryResult
from vramlab.trials.session import validate
from vramlab.trials.trial import check_startable
from vramlab.workflows.fit.driver import fit
from vramlab.workflows.fit_vary.driver import Setting, fit_vary


def _setting(text: str) -> Setting:
    parts = re.fullmatch(r"\s*([A-Za-z_]\w*)=([0-9]{1,12})\.\.([0-9]{1,12})\s*", text, re.ASCII)
    if not parts or int(parts[2]) > int(parts[3]):
        raise ArgumentTypeError(
            f"'{text}' is not a variable's name and a range of whole numbers, such as BATCH=1..512"
        )
    return Setting(parts[1], int(parts[2]), int(parts[3]))


def parser() -> Parser:
    parser = Parser(
        "fit",
        "Find the smallest limit, to 2 MiB, under which a program exits 0 with no finding.\n"
        "With --vary, find the largest value of a setting that fits --limit or --card.",
        "Exit code: 2 for bad usage, 3 if the run with no limit fails or takes no device memory,\n"
        "or if the run under the smallest limit left out work. With --vary, 1 if no value fits,\n"
        "and 3 if a run fails for another reason than memory.",
        "[OPTION]... -- COMMAND...",
    )
    parser.add_argument(
        "--vary",
        type=_setting,
        metavar="NAME=LO..HI",
        help="replace {NAME} in the command, and set that variable, with values of this range",
    )
    add_limits(parser)
    parser.needs = dict.fromkeys(("limit", "device-limit"), "vary")
    parser.add_argument(
        "--probes",
        type=lambda text: 0 if text == "0" else count(text),
        metavar="N",
        help="more limits to try, in case passing is not monotonic (default 32; "
        "for a slow program or one with tensors, 6 if the prediction fails and otherwise 0)",
    )
    parser.add_argument(
        "--ignore-output",
        action="append",
        type=pattern,
        default=[],
        metavar="REGEX",
        help="lines of stdout that may differ under the limit",
    )
    parser.add_argument("--cold", action="store_true", help="start the program anew for each run")
    add_program(parser)
    add_common(
        parser,
        "for each run (default: 5 s plus five times the run with no limit; none with --vary)",
    )
    return parser


def _plan(given: Namespace) -> tuple[Plan, list[str]]:
    if given.vary:
        return program_plan(given)
    if given.limit is not None or given.device_limit:
        raise VramlabError("fit finds the limit; drop it, or add --vary to find what fits under it")
    return program_plan(given)[0]._replace(limit=None, device_limits=()), []


def execute(given: Namespace) -> FitResult | FitVaryResult:
    plan, warnings = _plan(given)
    validate(plan)
    result: FitResult | FitVaryResult
    if given.vary:
        check_startable(given.vary.command(given.command, given.vary.lowest)[0])
        result = fit_vary(given.command, plan, given.vary, given.timeout)
    else:
        check_startable(given.command[0])
        result = fit(
            given.command, plan, given.timeout, given.probes, given.ignore_output, given.cold
        )
    result["warnings"] += warnings
    reports.print_result(result, str(plan.backend), sys.stdout)
    return result
