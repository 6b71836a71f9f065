"""Run an allocation trace through allocators, side by side."""

import argparse
import os
import sys
from pathlib import Path

from vramlab.base.files import check_writable
from vramlab.base.scratch import Scratch
from vramlab.cli.arguments import Parser, add_common, common_plan, index
from vramlab.errors import VramlabError
from vramlab.reports.text.replay import print_result
from vramlab.results.replay import ReplayResult
from vramlab.traces import read_with_recording
from vramlab.traces.builder import Selection
from vramlab.trials import process_tree
from vramlab.trials.session import validate
from vramlab.workflows.replay import failed_request
from vramlab.workflows.replay.contenders import find_contender, usual_contenders
from vramlab.workflows.replay.driver import ReplaySettings


def parser() -> Parser:
    parser = Parser(
        "replay",
        "Run an allocation trace through allocators, and compare their memory and time.",
        "Exit code: 1 if an allocator did not complete, 2 for bad usage or a malformed trace,\n"
        "3 if nothing could be tested.",
    )
    add = parser.add_argument
    add(
        "trace",
        type=Path,
        metavar="TRACE",
        help="a capture, a PyTorch snapshot, an RMM log, a minimalloc file or op,id,bytes,stream "
        "CSV; plain or gzip",
    )
    add(
        "--allocator",
        action="append",
        default=[],
        metavar="SUBJECT",
        help="a built-in name, torch, torch-expandable, cuda-async, LIB.so or LIB.so:ALLOC,FREE; "
        "may be repeated (default: all that are built in or installed)",
    )
    add("--limit", metavar="SIZE", help="the card's size, such as 8G or 50%%")
    add("--fit", action="store_true", help="also find the smallest limit for each allocator")
    add(
        "--minimize",
        type=Path,
        metavar="FILE",
        help="cut the first failure to a short trace in FILE, with a C file beside it",
    )
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="passed to the create() of each --allocator",
    )
    for flag in ("process", "device"):
        add(
            f"--{flag}",
            type=index,
            metavar="N",
            help=f"which {flag} of the trace to replay (default: the one with most allocations)",
        )
    add_common(parser, "for each replay (default 600, and more for a long trace)")
    return parser


def _check_minimized(given: argparse.Namespace) -> None:
    from vramlab.shrinking.reproducer import is_reproducer
    from vramlab.workflows.replay.minimize import files_for

    others = {
        os.path.realpath(path)
        for path in vars(given).values()
        if isinstance(path, Path) and path is not given.minimize
    }
    for path in files_for(given.minimize):
        check_writable("--minimize", path)
        if os.path.realpath(path) in others:
            raise VramlabError(
                f"--minimize would write {path}, the trace or another output; name another file"
            )
        if (
            path != given.minimize
            and path.suffix == ".c"
            and path.exists()
            and not is_reproducer(path)
        ):
            raise VramlabError(
                f"--minimize would overwrite {path}; move that, or name another file"
            )


def execute(given: argparse.Namespace) -> ReplayResult:
    if given.option and not given.allocator:
        raise VramlabError("--option needs an --allocator to take it")
    if given.minimize:
        _check_minimized(given)
    plan = common_plan(given)._replace(limit=given.limit)
    validate(plan)
    contenders = [find_contender(text) for text in dict.fromkeys(given.allocator)]
    wanted = Selection(given.process, given.device)
    settings = ReplaySettings(
        plan, given.trace, wanted, tuple(given.option), given.fit, given.timeout
    )
    process_tree.exit_on_termination()
    with Scratch() as folder:
        trace, recording = read_with_recording(given.trace, folder, wanted)
        contenders = contenders or usual_contenders()
        result = failed_request.replay_recording(trace, recording, contenders, settings)
        if given.minimize:
            from vramlab.workflows.replay.minimize import minimize

            result = minimize(result, trace, contenders, settings, given.minimize)
    print_result(result, str(plan.backend), sys.stdout)
    return result
