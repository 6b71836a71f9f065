"""Fail each of a program's allocations in turn, and see what it does."""

import re
import sys
from argparse import ArgumentTypeError, Namespace

from vramlab.cli.arguments import (
    Parser,
    add_common,
    add_lcov,
    add_limits,
    add_program,
    count,
    one_of,
    ordinal,
    pattern,
    program_plan,
    seconds,
    shard,
    some_of,
)
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.reports.text.sweep import print_result
from vramlab.results.sweep import MODES, OUTCOMES, SweepResult
from vramlab.trials.session import validate
from vramlab.trials.trial import check_startable
from vramlab.workflows.sweep.driver import sweep
from vramlab.workflows.sweep.faults import Fault, parse_chain
from vramlab.workflows.sweep.settings import (
    ALWAYS_FAIL,
    FAIL_ON,
    POINT,
    READY_SECONDS,
    Serving,
    SweepSettings,
)

_EPILOG = """\
Outcomes: recovered (exit 0, like a clean run), error (another exit code), leak (exit 0, holding
more), wrong-output (exit 0, other stdout), crash (of any process), hang, absorbed (a framework
kept the fault from the program), unexercised. A bad free or pointer, a race, a sanitizer's report
or exit 0 past a sticky error fails a trial whatever its outcome.

With --workload, COMMAND is a server that is started once. Its growth from trial to trial is a leak,
a dead worker is a crash, and a failed probe fails the trial and restarts the server.

Exit code: 1 if a trial failed, 2 for bad usage, 3 if the clean run failed or a site was not
tested."""


def _exit_codes(text: str) -> list[int]:
    if not all(
        re.fullmatch("[0-9]{1,3}", word.strip()) and 0 < int(word) < 256 for word in text.split(",")
    ):
        raise ArgumentTypeError(f"'{text}' is not a list of exit codes from 1 to 255, such as 1,2")
    return [int(word) for word in text.split(",")]


def _trial(text: str) -> tuple[int, tuple[Fault, ...]]:
    number, has_faults, chain = text.partition("@")
    try:
        return ordinal(number), parse_chain(chain) if has_faults else ()
    except ValueError:
        raise ArgumentTypeError(f"'{text}' names no trial; copy it from a repro command") from None


def parser() -> Parser:
    parser = Parser(
        "sweep",
        "Run a program once for each call that can be failed, failing that call.",
        _EPILOG,
        "[OPTION]... -- COMMAND...",
    )
    add = parser.add_argument
    add(
        "--point",
        default=POINT,
        help="the calls to fail, as in a fault rule: memory (the default: device and pinned "
        "memory, and tensors), oom (all that can run out of memory), 'event.*' or alloc:min=1M",
    )
    add(
        "--mode",
        type=one_of((*MODES, "both")),
        default="once",
        metavar="once|from|both",
        help="fail the one call (the default), or it and all later ones",
    )
    add("--per-site", action="store_true", help="fail only the first call from each call site")
    add(
        "--every-call",
        action="store_true",
        help="fail every call, however often its line repeats it",
    )
    add("--trial", type=_trial, metavar="N", help="fail only call N, and show more of it")
    add(
        "--fail-on",
        action="extend",
        type=some_of(OUTCOMES),
        metavar="OUTCOME,...",
        help="the outcomes that fail a trial, beside wrong-output, crash and hang (default leak)",
    )
    add(
        "--expect-exit",
        action="extend",
        type=_exit_codes,
        default=[],
        metavar="CODE,...",
        help="the exit codes of a graceful error; any other fails, and so does its leak",
    )
    add("--expect-stderr", metavar="TEXT", help="likewise, a text or regular expression on stderr")
    add(
        "--ignore-output",
        action="append",
        type=pattern,
        default=[],
        metavar="REGEX",
        help="lines of stdout that are never wrong",
    )
    add(
        "--verbose",
        action="store_true",
        help="list every trial, however long that makes the summary",
    )
    add("--allow-unexercised", action="store_true", help="accept trials that tested nothing")
    add(
        "-j",
        "--jobs",
        type=count,
        metavar="N",
        help="trials at once (default: one a core; on a GPU, 1 cold or up to 4 warm)",
    )
    add(
        "--shard",
        type=shard,
        metavar="I/N",
        help="run part I of N, from 1; `vramlab report` merges them",
    )
    add("--cold", action="store_true", help="start the program anew for each trial")
    add("--fork", action="store_true", help="use warm starts even where cold ones are quick")
    add("--resume", action="store_true", help="go on from where an interrupt stopped this sweep")
    add("--workload", metavar="CMD", help="COMMAND is a server: fail its calls while this runs")
    add("--probe", metavar="CMD", help="must then pass, with no faults (default: the workload)")
    add("--ready", metavar="CMD", help="is tried until the server is up (default: the probe)")
    add(
        "--ready-timeout",
        type=seconds,
        metavar="SECONDS",
        help=f"for the server to get ready (default {READY_SECONDS})",
    )
    add_limits(parser)
    add_program(parser)
    add_common(parser, "for each run (default: 5 s plus five times the clean run)")
    add_lcov(parser)
    return parser


def _serving(given: Namespace) -> Serving | None:
    commands = {"--ready": given.ready, "--workload": given.workload, "--probe": given.probe}
    for flag, command in commands.items():
        if command is not None and not command.strip():
            raise VramlabError(f"{flag} is empty; give it a shell command")
    if not given.workload:
        if any(commands.values()) or given.ready_timeout:
            raise VramlabError("--ready and --probe are for a server; add --workload CMD")
        return None
    if given.fork or given.resume or (given.jobs or 1) > 1:
        raise VramlabError(
            "a server's trials run one after another in one server; drop -j, --fork and --resume, "
            "and use --shard to split them"
        )
    probe = given.probe or given.workload
    return Serving(
        given.ready or probe, given.workload, probe, given.ready_timeout or READY_SECONDS
    )


def execute(given: Namespace) -> SweepResult:
    plan, warnings = program_plan(given)
    native.check_selector(given.point)
    if given.per_site and given.every_call:
        raise VramlabError("--per-site and --every-call ask for opposite things; give one")
    validate(plan)
    check_startable(given.command[0])
    result = sweep(
        SweepSettings(
            given.command,
            plan,
            point=given.point,
            modes=MODES if given.mode == "both" else (given.mode,),
            per_site=given.per_site,
            every_call=given.every_call,
            fail_on=tuple(dict.fromkeys([*(given.fail_on or FAIL_ON), *ALWAYS_FAIL])),
            expect_exit=tuple(given.expect_exit),
            expect_stderr=given.expect_stderr,
            ignore_output=tuple(given.ignore_output),
            allow_unexercised=given.allow_unexercised,
            timeout=given.timeout,
            only=given.trial,
            shard=given.shard,
            jobs=given.jobs,
            cold=given.cold,
            fork=given.fork and not given.cold,
            resume=given.resume,
            serving=_serving(given),
        )
    )
    result["warnings"] += warnings
    print_result(result, str(plan.backend), sys.stdout, given.verbose)
    return result
