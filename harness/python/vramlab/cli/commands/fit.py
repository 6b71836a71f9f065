"""Find the smallest memory limit under which a program passes."""

import sys
from argparse import Namespace

from vramlab.cli.arguments import Parser, add_common, add_program, count, pattern, program_plan
from vramlab.reports.text.fit import print_result
from vramlab.results.fit import FitResult
from vramlab.trials.session import validate
from vramlab.trials.trial import check_startable
from vramlab.workflows.fit.driver import fit


def parser() -> Parser:
    parser = Parser(
        "fit",
        "Find the smallest limit, to 2 MiB, under which a program exits 0 with no finding.",
        "Exit code: 2 for bad usage, 3 if the run with no limit fails or takes no device memory,\n"
        "or if the run under the smallest limit left out work.",
        "[OPTION]... -- COMMAND...",
    )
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
    add_common(parser, "for each run (default: 5 s plus five times the run with no limit)")
    return parser


def execute(given: Namespace) -> FitResult:
    plan, _ = program_plan(given)
    validate(plan)
    check_startable(given.command[0])
    result = fit(given.command, plan, given.timeout, given.probes, given.ignore_output, given.cold)
    print_result(result, str(plan.backend), sys.stdout)
    return result
