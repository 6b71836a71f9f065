"""Explain an out-of-memory message, a snapshot or a capture, or merge saved results."""

import sys
from argparse import Namespace
from pathlib import Path

from vramlab import reports
from vramlab.cli import load
from vramlab.cli.arguments import Parser, add_lcov, add_outputs, add_own_code, index
from vramlab.errors import VramlabError
from vramlab.machine.backend import Backend
from vramlab.results import merge
from vramlab.results.kinds import Result
from vramlab.traces.builder import Selection


def parser() -> Parser:
    parser = Parser(
        "report",
        "Explain why a program ran out of memory, from its log, snapshot, trace or capture. Or\n"
        "merge what --json wrote, show it again, and write it in other formats.",
        "Exit code: 1 if a result failed or a file shows a failed request, 2 for bad input, 3 if\n"
        "one tested nothing or a shard is missing.",
    )
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a log with PyTorch's message, a PyTorch snapshot, a torch.profiler trace, an RMM "
        "log, a capture, a saved result or a certificate",
    )
    for flag in ("process", "device"):
        parser.add_argument(
            f"--{flag}",
            type=index,
            metavar="N",
            help=f"which {flag} to explain (default: the last to run out)",
        )
    add_own_code(parser)
    add_outputs(parser)
    add_lcov(parser)
    return parser


def execute(given: Namespace) -> Result:
    wanted, parts = Selection(given.process, given.device), []
    for path in given.files:
        parts += load.load(path, wanted, tuple(given.own_code), bool(given.json or given.html))
        if (
            given.json
            and given.json.resolve() == path.resolve()
            and parts[-1]["kind"] in ("diagnosis", "log", "certificate")
        ):
            raise VramlabError(f"{path} is being explained; write the report to another file")
    with load.refusing_damage():
        result = merge.merge_results(parts)
        reports.print_result(result, str(Backend(str(result["backend"]))), sys.stdout)
    return result


def render(form: str, result: Result) -> str:
    with load.refusing_damage():
        return reports.render(form, result)


def exit_code(result: Result) -> int:
    """A saved run has its program's, which here could be taken for one of ours."""
    return merge.exit_code([result])
