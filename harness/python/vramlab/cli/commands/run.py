"""Run a CUDA program under a memory limit and injected failures."""

from __future__ import annotations

import os
import sys
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from vramlab.cli.arguments import (
    Parser,
    add_common,
    add_lcov,
    add_limits,
    add_program,
    program_plan,
    some_of,
)
from vramlab.errors import VramlabError
from vramlab.machine.native import points_of
from vramlab.reports.text.run import print_result
from vramlab.workflows.run import FAIL_ON, run

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.run import RunResult

_FAULTINJ_VARIABLE = "FAULT_INJECTOR_CONFIG_PATH"
_POOL_VARIABLE = "VRAMLAB_POOL"
_RULE_HELP = """\
A rule is POINT[:KEY=VALUE,...], such as alloc:nth=3, alloc:from=9,min=64M or event.create:p=0.1.
  points  alloc (.device .async .managed .vmm), free.*, host.*, vmm.*, pool.*, event.*, stream.*,
          device.*, meminfo, copy, memset, launch, module.*, graph.*, or a CUDA function's name;
          tensor, for PyTorch's and CuPy's own allocations, cache hits included
  keys    nth, from, every, p, count, min, max, device, process, stack, call, error, sticky,
          at, within, onward

Exit code: the program's own if not 0; else 1 for findings, 2 for bad usage, 3 if nothing was
exercised, and 124 at the timeout."""


def add_faults(parser: Parser) -> None:
    add = parser.add_argument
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
        type=some_of(FAIL_ON),
        default=[],
        metavar=",".join(FAIL_ON),
        help="also exit 1 for memory that is never freed, for memory that rises step after step, "
        "for an out-of-memory error that the program sees, or for any refusal that it sees",
    )
    add(
        "--allow-unexercised",
        action="store_true",
        help="accept a run with no CUDA call, or a rule that never fired",
    )


def parser() -> Parser:
    parser = Parser(
        "run",
        "Run an unmodified CUDA program under a memory limit and injected failures.",
        _RULE_HELP,
        "[OPTION]... -- COMMAND...",
    )
    add = parser.add_argument
    add_limits(parser)
    add("--pinned-limit", metavar="SIZE", help="pinned host memory for the whole process tree")
    add_faults(parser)
    add(
        "--pending-work",
        action="store_true",
        help="report work on a stream as unfinished until the program waits for it",
    )
    add(
        "--verbose",
        action="store_true",
        help="list every refusal, context and stack in the summary",
    )
    add("--faultinj", type=Path, metavar="FILE", help="take fault rules from faultinj's JSON")
    add("--no-stacks", action="store_true", help="take no stacks, and so name no call sites")
    add("--name", help="let `vramlab ctl NAME` steer the run")
    add(
        "--tensors",
        action=BooleanOptionalAction,
        help="follow PyTorch's and CuPy's tensors (the default, unless --no-stacks is given)",
    )
    add("--pool", action="store_true", help="make vramlab's pool PyTorch's allocator")
    add_program(parser)
    add_common(parser, "end the whole process tree after this long")
    add("--capture", type=Path, metavar="FILE", help="record every intercepted call")
    add(
        "--capture-max",
        metavar="SIZE",
        help="keep the capture within this size: every live block, and the most recent events",
    )
    add(
        "--torch-snapshot",
        type=Path,
        metavar="FILE",
        help="save PyTorch's memory snapshot when it runs out",
    )
    add_lcov(parser)
    return parser


def _faultinj_file(given: Namespace) -> Path | None:
    """Its variable counts only where no rule is given, and faultinj itself is not loaded."""
    inherited = os.environ.get(_FAULTINJ_VARIABLE)
    if given.faultinj or given.fail or not inherited or os.environ.get("CUDA_INJECTION64_PATH"):
        return given.faultinj or None
    return Path(inherited)


def check_ordinary_file(flag: str, path: Path | None) -> None:
    if path and path.exists() and not path.is_file():
        raise VramlabError(f"{flag} {path}: a {flag.rpartition('-')[2]} must be an ordinary file")


def _check_flags(given: Namespace) -> None:
    check_ordinary_file("--capture", given.capture)
    check_ordinary_file("--torch-snapshot", given.torch_snapshot)
    if given.no_stacks and given.lcov:
        raise VramlabError("--lcov needs stacks; drop --no-stacks")
    if "growth" in given.fail_on and (given.no_stacks or given.tensors is False):
        flag = "--no-stacks" if given.no_stacks else "--no-tensors"
        raise VramlabError(f"--fail-on growth follows tensors by their stacks; drop {flag}")
    if given.capture_max is not None and not given.capture:
        raise VramlabError("--capture-max needs a capture to bound; add --capture FILE")
    if given.tensors is False and any("tensor" in points_of(rule) for rule in given.fail):
        raise VramlabError("a tensor rule needs tensors to be followed; drop --no-tensors")


def _pool_was_used() -> bool:
    from vramlab.frameworks import torch_pool

    return torch_pool.answer.cache_info().currsize > 0


def execute(given: Namespace) -> RunResult:
    _check_flags(given)
    if given.pool and os.environ.get(_POOL_VARIABLE, "0") in ("", "0"):
        os.environ[_POOL_VARIABLE] = "1"
    plan, warnings = program_plan(given)
    plan = plan._replace(rules=tuple(given.fail), capture=given.capture, stacks=not given.no_stacks)
    is_long = given.name is not None or given.capture_max is not None
    plan = plan._replace(
        capture_max=given.capture_max,
        tensors=is_long or plan.stacks if given.tensors is None else given.tensors,
        torch_snapshot=given.torch_snapshot,
        pinned_limit=given.pinned_limit,
        keeps_work_pending=given.pending_work,
    )
    if path := _faultinj_file(given):
        from vramlab.cli import faultinj

        faults = faultinj.read(path)
        seed = plan.seed if given.seed is not None else faults.seed or plan.seed
        plan = plan._replace(rules=plan.rules + faults.rules, seed=seed)
        warnings += faults.warnings
        warnings += [] if given.faultinj else [f"the rules are those of {_FAULTINJ_VARIABLE}"]
    result = run(
        given.command,
        plan,
        timeout=given.timeout,
        fail_on=given.fail_on,
        allow_unexercised=given.allow_unexercised,
        with_coverage=bool(given.json or given.lcov or given.html or given.markdown),
        with_memory_views=bool(given.json or given.html),
        name=given.name,
    )
    if given.pool and not _pool_was_used():
        warnings.append("--pool did nothing, since the program did not import PyTorch")
    result["warnings"] += warnings
    print_result(result, str(plan.backend), sys.stderr, given.verbose)
    return result
