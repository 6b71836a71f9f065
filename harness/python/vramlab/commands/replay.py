"""Run an allocation trace through allocators, side by side."""

import argparse
import os
import sys
from pathlib import Path

from vramlab import process_tree, retry
from vramlab.arguments import Parser, add_common, common_plan, index
from vramlab.errors import VramlabError
from vramlab.peers import find_contender, usual_contenders
from vramlab.replay import Settings
from vramlab.reports.replay import print_result
from vramlab.results import Result
from vramlab.scratch import Scratch
from vramlab.session import validate
from vramlab.traces import read_with_recording
from vramlab.traces.builder import Selection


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


def execute(given: argparse.Namespace) -> Result:
    if given.option and not given.allocator:
        raise VramlabError("--option needs an --allocator to take it")
    for output in filter(None, (given.json, given.junit, given.html, given.markdown)):
        if os.path.realpath(output) == os.path.realpath(given.trace):
            raise VramlabError(f"{output} is the trace; write the result to another file")
    plan = common_plan(given)._replace(limit=given.limit)
    validate(plan)
    contenders = [find_contender(text) for text in dict.fromkeys(given.allocator)]
    wanted = Selection(given.process, given.device)
    settings = Settings(plan, given.trace, wanted, tuple(given.option), given.fit, given.timeout)
    process_tree.exit_on_termination()
    with Scratch() as folder:
        trace, recording = read_with_recording(given.trace, folder, wanted)
        result = retry.replay_recording(
            trace, recording, contenders or usual_contenders(), settings
        )
    print_result(result, str(plan.backend), sys.stdout)
    return result
