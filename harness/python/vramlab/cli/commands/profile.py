"""Show a CUDA program's kernels, copies and memory over time."""

import re
import sys
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

from vramlab.cli.arguments import Parser, add_common, add_limits, add_program, program_plan, some_of
from vramlab.cli.commands.run import add_faults, check_ordinary_file
from vramlab.errors import VramlabError
from vramlab.reports.text.profile import print_result
from vramlab.results.profile import ProfileResult
from vramlab.workflows.profile.driver import Files, profile
from vramlab.workflows.profile.session import RECORD_KINDS, ProfileSettings

_USUAL = ProfileSettings()
_EPILOG = f"""\
Kinds of record: {", ".join(RECORD_KINDS[:5])},
  {", ".join(RECORD_KINDS[5:])}

Exit code: as for `vramlab run`, and 3 if CUPTI could not be used."""


def _limit(text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise ArgumentTypeError(
            f"'{text}' is not a whole number, such as 100000, or 0 for no limit"
        )
    return int(text)


def _buffer_size(text: str) -> int:
    parts = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:([kmg])i?)?b?\s*", text.lower())
    size = int(parts[1]) << 10 * " kmg".index(parts[2] or " ") if parts else 0
    if not 8 <= size <= 1 << 30:
        raise ArgumentTypeError(f"'{text}' is not a size from 8 bytes to 1G, such as 32K")
    return size


def parser() -> Parser:
    parser = Parser(
        "profile",
        "Run an unmodified CUDA program, and show its kernels, copies and memory over time.",
        _EPILOG,
        "[OPTION]... -- COMMAND...",
    )
    add = parser.add_argument
    add("--trace", type=Path, metavar="FILE", help="write a timeline for Perfetto")
    add("--snapshot", type=Path, metavar="FILE", help="write a file for PyTorch's memory viewer")
    add("--tensors", action="store_true", help="follow PyTorch's and CuPy's tensors too")
    add_limits(parser)
    add_faults(parser)
    add(
        "--record",
        type=some_of(RECORD_KINDS),
        default=_USUAL.kinds,
        metavar="KIND,...",
        help=f"the device's records to collect (default {','.join(_USUAL.kinds)})",
    )
    for name, usual in ("calls", _USUAL.max_calls), ("records", _USUAL.max_records):
        add(
            f"--max-{name}",
            type=_limit,
            default=usual,
            metavar="N",
            help=f"keep each process's first N {name} (default {usual}; 0 for all)",
        )
    add(
        "--buffer-size",
        type=_buffer_size,
        default=_USUAL.buffer_bytes,
        metavar="SIZE",
        help="of each buffer that CUPTI fills (default 1M)",
    )
    add("--cupti", type=Path, metavar="FILE", help="the CUPTI library, in place of a search")
    add_program(parser)
    add_common(parser, "end the whole process tree after this long")
    add("--capture", type=Path, metavar="FILE", help="record every intercepted call")
    return parser


def execute(given: Namespace) -> ProfileResult:
    check_ordinary_file("--capture", given.capture)
    if given.cupti and not given.cupti.is_file():
        raise VramlabError(f"--cupti {given.cupti}: there is no such file; name a libcupti.so")
    plan, warnings = program_plan(given)
    plan = plan._replace(
        rules=tuple(given.fail), capture=given.capture, stacks=True, tensors=given.tensors
    )
    if "growth" in given.fail_on:
        plan = plan._replace(tensors=True, explains=True, follows_growth=True)
    result = profile(
        given.command,
        plan,
        ProfileSettings(
            tuple(given.record), given.max_calls, given.max_records, given.buffer_size, given.cupti
        ),
        Files(given.trace, given.snapshot),
        timeout=given.timeout,
        fail_on=given.fail_on,
        allow_unexercised=given.allow_unexercised,
        with_coverage=bool(given.json or given.html or given.markdown),
        with_memory_views=bool(given.json or given.html),
    )
    result["warnings"] += warnings
    print_result(result, str(plan.backend), sys.stderr)
    return result
