"""The parts of the command line's grammar that commands share."""

import argparse
import functools
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

from vramlab.cli import hami
from vramlab.errors import VramlabError, did_you_mean
from vramlab.machine.backend import choose_backend
from vramlab.machine.plan import Plan

NO_SETTINGS = "--no-settings"
_WIDTH = 98  # as wide as the descriptions, which are not wrapped

# Our messages have no translations, and looking for those of argparse takes milliseconds.
vars(argparse)["_"] = lambda text: text


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str, usage: str | None = None) -> None:
        super().__init__(
            f"vramlab {name}",
            usage and f"%(prog)s {usage}",
            description,
            epilog,
            formatter_class=functools.partial(argparse.RawDescriptionHelpFormatter, width=_WIDTH),
            allow_abbrev=False,
        )
        self.takes_command = self._needs_command = False
        self.needs: dict[str, str] = {}  # options that mean something only beside another

    def error(self, message: str) -> NoReturn:
        message = message.replace("expected one argument", "needs a value that is not negative")
        raise VramlabError(f"{message} (see {self.prog} --help)")

    def add_command(self, required: bool = True) -> None:
        """The user's program and its arguments follow the options, and arrive as `command`."""
        self.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
        self.takes_command, self._needs_command = True, required

    @property
    def options(self) -> list[argparse.Action]:
        return [action for action in self._actions if action.option_strings]

    @property
    def operands(self) -> list[argparse.Action]:
        """But for the user's program."""
        return [one for one in self._actions if not one.option_strings and one.dest != "command"]

    @staticmethod
    def repeats(action: argparse.Action) -> bool:
        return isinstance(action, argparse._AppendAction)

    @staticmethod
    def choices(action: argparse.Action) -> list[str]:
        return list(getattr(action.type, "choices", None) or action.choices or ())

    @staticmethod
    def help_of(action: argparse.Action) -> str:
        return (action.help or "").replace("%%", "%")

    def _expect_no_late_flag(self, command: list[str]) -> None:
        """Where the program may not be run, nothing else would show whose flag it was taken for."""
        for flag in (word.partition("=")[0] for word in command):
            if any(flag in action.option_strings for action in self.options):
                self.error(f"put {flag} before the program, or -- there if {flag} is the program's")

    def parse(self, words: list[str]) -> argparse.Namespace:
        parse = self.parse_known_args if self.takes_command else self.parse_known_intermixed_args
        given, unknown = parse(words)
        if unknown:
            flag = unknown[0].partition("=")[0]
            flags = [flag for action in self._actions for flag in action.option_strings]
            self.error(f"unknown argument '{flag}'{did_you_mean(flag, flags, cutoff=0.6)}")
        if self.takes_command:
            if not self._needs_command and given.command[:1] != ["--"]:
                self._expect_no_late_flag(given.command)
            given.command = given.command[given.command[:1] == ["--"] :]
            if given.command[:1] == [""] or (self._needs_command and not given.command):
                raise VramlabError(
                    f"there is no program to run: write {self.prog} [OPTION]... -- COMMAND..."
                )
        return given


class _OneOf:
    def __init__(self, choices: Collection[str]) -> None:
        self.choices = choices

    def __call__(self, text: str) -> str:
        if text not in self.choices:
            hint = did_you_mean(text, self.choices) or "."
            raise argparse.ArgumentTypeError(
                f"unknown choice '{text}'{hint} The choices are {', '.join(self.choices)}"
            )
        return text


class _SomeOf:
    def __init__(self, choices: Collection[str]) -> None:
        self.choices = choices

    def __call__(self, text: str) -> list[str]:
        return [_OneOf(self.choices)(word.strip()) for word in text.split(",")]


one_of, some_of = _OneOf, _SomeOf


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = 0
    if not 0 < value < 1e9:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0, such as 30")
    return value


def count(text: str) -> int:
    if not text.isdecimal() or len(text) > 4 or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to 9999")
    return int(text)


def ordinal(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a call's number, which counts from 1")
    return int(text)


def index(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number, such as 1")
    return int(text)


def shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a shard: write 1/4 to 4/4, counting from 1"
        )
    return int(parts[1]), int(parts[2])


def add_lcov(parser: Parser) -> None:
    parser.add_argument(
        "--lcov", type=Path, metavar="FILE", help="write failure-path coverage as lcov data"
    )


def add_limits(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--limit",
        metavar="SIZE",
        help="memory per device for the whole process tree: 1G, 1.5GiB, 50%%",
    )
    add(
        "--device-limit",
        action="append",
        default=[],
        metavar="INDEX=SIZE",
        help="another limit for one device",
    )


def add_own_code(parser: Parser) -> None:
    parser.add_argument(
        "--own-code",
        action="append",
        default=[],
        metavar="[!]GLOB",
        help="frames that are, or with ! are not, your own code, where call sites lie",
    )


def add_program(parser: Parser) -> None:
    parser.add_argument(
        "--context-cost", metavar="SIZE|auto", help="charge each CUDA context this much"
    )
    parser.add_argument(
        "--compute-budget",
        metavar="STEPS",
        help="the simulator's work on kernels, for each process, such as 100G (default 8G)",
    )
    parser.add_argument(
        "--allow-uncomputed",
        action="store_true",
        help="give a verdict even if the program reads bytes that the simulator did not compute",
    )
    add_own_code(parser)
    parser.add_command()


def add_outputs(parser: Parser) -> None:
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the result as JSON")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write the result as JUnit XML")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a report for a browser")
    parser.add_argument(
        "--markdown", type=Path, metavar="FILE", help="write a summary, as for a CI job's page"
    )


def add_backend(parser: Parser) -> None:
    parser.add_argument(
        "--backend",
        type=one_of(("auto", "gpu", "sim")),
        default="auto",
        metavar="auto|gpu|sim",
        help="auto, the default, takes a GPU if there is one",
    )


def add_common(parser: Parser, timeout_help: str) -> None:
    add_backend(parser)
    add = parser.add_argument
    add("--devices", metavar="N", help="how many devices the simulator has (default 1)")
    add("--card", metavar="NAME", help="the card that the simulator is, such as T4 or A100")
    add("--seed", metavar="N", help="decides everything random (default 0)")
    add("--timeout", type=seconds, metavar="SECONDS", help=timeout_help)
    add_outputs(parser)


def common_plan(given: argparse.Namespace) -> Plan:
    """What the options of add_common() ask for."""
    simulator_flags = [
        f"--{name}" for name in ("devices", "card") if getattr(given, name) is not None
    ]
    backend = choose_backend(given.backend, next(iter(simulator_flags), None))
    return Plan(
        backend,
        seed="0" if given.seed is None else given.seed,
        devices=given.devices,
        card=given.card,
    )


def program_plan(given: argparse.Namespace) -> tuple[Plan, list[str]]:
    """With add_program()'s options too, and any of add_limits(); then warnings to pass on."""
    plan = common_plan(given)._replace(
        context_cost=given.context_cost,
        own_code=tuple(given.own_code),
        allows_uncomputed=given.allow_uncomputed,
        compute_budget=given.compute_budget,
    )
    if plan.context_cost == "auto":
        from vramlab.machine.context_cost import context_cost

        plan = plan._replace(context_cost=str(context_cost(plan)))
    if "limit" not in given:
        return plan, []
    if given.limit is not None or given.device_limit:
        return plan._replace(limit=given.limit, device_limits=tuple(given.device_limit)), []
    limit, device_limits = hami.limits(os.environ)
    warnings = ["the limit is the one in HAMi's CUDA_DEVICE_MEMORY_LIMIT variables"]
    plan = plan._replace(limit=limit, device_limits=device_limits)
    return plan, warnings if limit or device_limits else []


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not a regular expression: {error}"
        ) from error
