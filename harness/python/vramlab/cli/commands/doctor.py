"""See what works on this machine, and whether a program can be intercepted."""

import sys
from argparse import Namespace

from vramlab import errors
from vramlab.cli.arguments import Parser, add_backend, add_outputs, seconds
from vramlab.errors import VramlabError
from vramlab.machine.backend import Backend, choose_backend
from vramlab.reports.text.doctor import print_result
from vramlab.results.common import new_header
from vramlab.results.doctor import DoctorResult
from vramlab.results.simulator import no_figures
from vramlab.trials import process_tree
from vramlab.workflows.doctor import machine, program

_RUN_SECONDS = 60
_EPILOG = """\
COMMAND is read and not run, unless --run is given. Only a run can tell for a script, or for a
program that loads CUDA later.

Exit code: 1 if the back end does not work here, 2 for bad usage, 3 if the program cannot be
intercepted on it."""


def parser() -> Parser:
    parser = Parser(
        "doctor",
        "Try each back end. Given a program, say whether it can be intercepted on each, and what\n"
        "to change if not.",
        _EPILOG,
        "[OPTION]... [COMMAND...]",
    )
    add = parser.add_argument
    add("--run", action="store_true", help="also run the program, on each back end that works")
    add(
        "--timeout",
        type=seconds,
        default=_RUN_SECONDS,
        metavar="SECONDS",
        help=f"for each of those runs (default {_RUN_SECONDS})",
    )
    add_backend(parser)
    add_outputs(parser)
    parser.add_command(required=False)
    return parser


def _verdict(works: bool, intercepted: str | None) -> tuple[int, str]:
    if not works:
        return errors.FINDINGS, "it does not work here"
    if intercepted == "no":
        return errors.UNEXERCISED, "the program cannot be intercepted"
    if intercepted == "unknown":
        return errors.OK, "only --run can tell whether the program is intercepted"
    return errors.OK, "the program can be intercepted" if intercepted else "ready"


def execute(given: Namespace) -> DoctorResult:
    if given.run and not given.command:
        raise VramlabError("--run needs a program: write vramlab doctor --run -- COMMAND...")
    about_program = program.inspect(given.command) if given.command else []
    process_tree.adopt_orphans()
    process_tree.exit_on_termination()
    remarks = list(machine.examine())
    working = machine.working(remarks)
    for name in working if given.run else []:
        if given.backend in ("auto", name):
            about_program.append(program.try_on(Backend(name), given.command, given.timeout))

    backend = choose_backend("auto") if given.backend == "auto" else Backend(given.backend)
    verdicts = program.verdicts(about_program) if given.command else {}
    code, summary = _verdict(backend.name in working, verdicts.get(backend.name))
    result: DoctorResult = {
        "kind": "doctor",
        **new_header(backend),
        "command": given.command,
        "working": working,
        "intercepted": verdicts,
        "remarks": [remark.as_row() for remark in remarks + about_program],
        "seed": None,
        **no_figures(),
        "exit_code": code,
        "summary": summary,
    }
    print_result(result, str(backend), sys.stdout)
    return result
