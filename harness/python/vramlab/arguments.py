"""The command line's grammar."""

import argparse
import math
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NoReturn

from vramlab import __version__
from vramlab.errors import VramlabError, did_you_mean
from vramlab.run import FAIL_ON

_RULE_HELP = """\
A rule is POINT[:KEY=VALUE,...], such as alloc:nth=3, alloc:from=9,min=64M or event.create:p=0.1.
  points  alloc (.device .async .managed .vmm), free.*, host.*, vmm.*, pool.*, event.*, stream.*,
          device.*, meminfo, copy, memset, launch, module.*, graph.*, or a CUDA function's name
  keys    nth, from, every, p, count, min, max, device, process, error, sticky

Exit code: the program's own if not 0; else 1 for findings, 2 for bad usage, 3 if nothing was
exercised, and 124 at the timeout."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = message.replace("expected one argument", "needs a value that is not negative")
        raise VramlabError(f"{message} (see {self.prog} --help)")

    def flags(self) -> list[str]:
        return [flag for action in self._actions for flag in action.option_strings]


def _one_of(choices: Collection[str]) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if text not in choices:
            hint = did_you_mean(text, choices) or "."
            raise argparse.ArgumentTypeError(
                f"unknown choice '{text}'{hint} The choices are {', '.join(choices)}"
            )
        return text

    return convert


def _conditions(text: str) -> list[str]:
    return [_one_of(FAIL_ON)(word.strip()) for word in text.split(",")]


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 1e9:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0, such as 30")
    return seconds


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 4 or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to 9999")
    return int(text)


def _add_common(parser: _Parser, timeout_help: str) -> None:
    add = parser.add_argument
    add(
        "--backend",
        type=_one_of(("auto", "gpu", "sim")),
        default="auto",
        metavar="auto|gpu|sim",
        help="auto, the default, takes a GPU if there is one",
    )
    add("--devices", metavar="N", help="how many devices the simulator has (default 1)")
    add("--card", metavar="NAME", help="the card that the simulator is, such as T4 or A100")
    add("--seed", default="0", metavar="N", help="decides everything random (default 0)")
    add("--timeout", type=_seconds, metavar="SECONDS", help=timeout_help)
    add("--json", type=Path, metavar="FILE", help="write the result as JSON")
    add("--junit", type=Path, metavar="FILE", help="write the result as JUnit XML")


def _run_parser() -> _Parser:
    parser = _Parser(
        prog="vramlab run",
        usage="%(prog)s [OPTION]... -- COMMAND...",
        description="Run an unmodified CUDA program under a memory limit and injected failures.",
        epilog=_RULE_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--limit",
        metavar="SIZE",
        help="memory per device for the whole process tree: 1G, 1.5GiB, 50%%",
    )
    add(
        "--fail",
        action="append",
        default=[],
        metavar="RULE",
        help="fail the calls that RULE picks; may be repeated",
    )
    add(
        "--fail-on",
        action="extend",
        type=_conditions,
        default=[],
        metavar="leak,refusal",
        help="also exit 1 for memory held at exit, or for any refused call",
    )
    add(
        "--allow-unexercised",
        action="store_true",
        help="accept a run with no CUDA call, or a rule that never fired",
    )
    add("--context-cost", metavar="SIZE|auto", help="charge each CUDA context this much")
    _add_common(parser, "end the whole process tree after this long")
    add("--capture", type=Path, metavar="FILE", help="record every intercepted call")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _check_parser() -> _Parser:
    parser = _Parser(
        prog="vramlab check",
        description="Put an allocator through the conformance suite. With no SUBJECT, check ours.",
        epilog=(
            "Exit code: 1 if a required rule is broken, 2 for bad usage, "
            "3 if one could not be tested."
        ),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("kind", nargs="?", metavar="KIND", help="allocator")
    add(
        "subject",
        nargs="?",
        metavar="SUBJECT",
        help="a built-in name, LIB.so with an ops table, or LIB.so:ALLOC,FREE[,RELEASE]",
    )
    add(
        "--case",
        action="append",
        default=[],
        metavar="GLOB",
        help="run only these cases, such as 'alloc.fail.*'",
    )
    add(
        "--declare",
        action="append",
        default=[],
        metavar="CAP,...",
        help="capabilities, and alignment=SIZE, growth=SIZE, wait_ms=N, zero=null|distinct",
    )
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="passed to the subject's create()",
    )
    add(
        "-j",
        "--jobs",
        type=_count,
        metavar="N",
        help="cases at once (default: one a core; 1 on a GPU)",
    )
    _add_common(parser, "for each case (default 30; 300 on a GPU)")
    return parser


_COMMANDS = {
    "run": (_run_parser, "run a CUDA program under a memory limit and injected failures"),
    "check": (_check_parser, "put an allocator through the conformance suite"),
}


def _overview() -> str:
    commands = "".join(f"  {name:<8}{summary}\n" for name, (_, summary) in _COMMANDS.items())
    return f"usage: vramlab COMMAND [OPTION]...\n\n{commands}\n`vramlab COMMAND --help` says more."


def parse(words: list[str]) -> tuple[str, argparse.Namespace]:
    """Returns the command's name and its arguments. Help and the version end the process."""
    if not words:
        raise VramlabError(f"a command is needed\n{_overview()}")
    name, rest = words[0], words[1:]
    if name in ("-h", "--help", "help", "--version"):
        print(f"vramlab {__version__}" if name == "--version" else _overview())
        sys.exit(0)
    if name not in _COMMANDS:
        raise VramlabError(
            f"unknown command '{name}'{did_you_mean(name, _COMMANDS)}\n{_overview()}"
        )
    parser = _COMMANDS[name][0]()
    parse_known = parser.parse_known_args if name == "run" else parser.parse_known_intermixed_args
    arguments, unknown = parse_known(rest)
    if unknown:
        flag = unknown[0].partition("=")[0]
        parser.error(f"unknown argument '{flag}'{did_you_mean(flag, parser.flags(), cutoff=0.6)}")
    return name, arguments
