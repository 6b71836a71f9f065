"""`vramlab run`: one run under limits and faults, and the verdict on it."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from vramlab import errors
from vramlab.analysis.card import smallest_card, whole_card
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.obstacles import obstacles
from vramlab.analysis.reads import doubts_of_failure
from vramlab.analysis.refusals import saw_out_of_memory, seen_refusals
from vramlab.analysis.run_findings import leaked_blocks, run_findings
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.text import plural, size
from vramlab.capture.reader import HANDLE_KINDS, MEMORY_KINDS, REFUSALS, Capture
from vramlab.frameworks.caches import unfollowed_caches, why_unfired
from vramlab.machine.plan import Plan
from vramlab.results.common import new_header, repro_here
from vramlab.trials.session import Session, validate
from vramlab.trials.trial import Ending, check_startable, run_attached

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.memory import MemoryView
    from vramlab.results.rows import Rule
    from vramlab.results.run import HeldKind, Measurements, RunResult
    from vramlab.results.status import SessionStatus

FAIL_ON = ("leak", "growth", "oom", "refusal")

_MOST_MEMORY_EVENTS = 1 << 20
_ROOM_FOR_AN_EVENT = 4 * 104  # so that they take at most a quarter of what the disk has free


def _held(capture: Capture, kinds: tuple[str, ...]) -> list[HeldKind]:
    amounts = {kind: capture.held(kind) for kind in kinds}
    return [
        {"kind": kind, "count": held.blocks, "bytes": held.bytes}
        for kind, held in amounts.items()
        if held.blocks
    ]


def _unexercised(rules: list[Rule], capture: Capture, status: SessionStatus) -> list[str]:
    if not status["processes"]:
        return [
            "no CUDA call was seen; a program that does use CUDA is missed only if it is fully "
            "static or setuid, or is started through another machine or a container; "
            "`vramlab doctor COMMAND` tells which"
        ]
    return [
        f"the rule {row['rule']} never fired: {plural(row['matched'], 'call')} matched it"
        + why_unfired(row["rule"], capture)
        for row in rules
        if not row["fired"]
    ]


def _absorbed(rule: str) -> str:
    return (
        f"the rule {rule} fired, but the framework found another way and the program never saw a "
        "failure; the point `memory` or `tensor` fails the program's own requests"
    )


def _idle_limits(plan: Plan, result: RunResult, status: SessionStatus) -> list[str]:
    if not status["processes"]:
        return []
    if plan.pinned_limit and not status["pinned_peak_bytes"] and not result["refusal_count"]:
        return ["the program pinned no memory, so the pinned limit was not put to the test"]
    if not (status["contexts"] or status["allocations"] or result["refusal_count"]):
        return [
            "the program looked for a GPU but never used one; a framework that falls back to the "
            "CPU does that, and its own messages say why"
        ]
    was_met = status["allocations"] or status["size_queries"] or result["refusal_count"]
    if (plan.limit is not None or plan.device_limits) and not was_met:
        return ["the program asked for no device memory, so the limit was not put to the test"]
    ordered = [row["value"] or "" for row in result.get("orders", []) if row["order"] == "limit"]
    named = {int(text.partition("=")[0]) for text in [*plan.device_limits, *ordered] if "=" in text}
    return [
        f"the program used no device {device}, so its limit was not put to the test"
        for device in sorted(named)
        if device >= len(result["devices"])
    ]


def _warnings(status: SessionStatus, ending: Ending) -> list[str]:
    warnings = [
        f"the limit of {size(limit)} is above the card's "
        f"{size(device['total_bytes'])}, so the card is the limit"
        for device in status["devices"]
        if (limit := device["limit_bytes"] or 0) > device["total_bytes"]
    ][:1]
    if ending.stragglers:
        warnings.append(
            f"the program left {plural(ending.stragglers, 'process')} running, outside this result"
        )
    return warnings


def _measurements(capture: Capture, status: SessionStatus) -> Measurements:
    processes = capture.processes.values()
    causes = sum((Counter(process.causes) for process in processes), Counter[str]())
    held = _held(capture, MEMORY_KINDS)
    return {
        "processes": status["processes"],
        "devices": status["devices"],
        "allocations": status["allocations"],
        "allocations_granted": sum(process.granted for process in processes),
        "peak_bytes": max((device["peak_bytes"] for device in status["devices"]), default=0),
        "faults_fired": causes["rule"],
        "refusal_count": sum(causes[cause] for cause in REFUSALS),
        "leaked_bytes": sum(row["bytes"] for row in held),
        "held": held,
        "held_handles": _held(capture, HANDLE_KINDS),
    }


def _add_long_run_fields(result: RunResult, capture: Capture) -> None:
    if capture.tensors:
        result["tensors"] = {
            "granted": capture.tensors,
            "peak_bytes": max(one.peak_tensor_bytes for one in capture.processes.values()),
            "held_bytes": capture.held("tensor").bytes,
        }
    if capture.is_capped:
        result["capture"] = {"events": capture.event_count, "dropped": capture.dropped_events}


def _long_run_warnings(plan: Plan, capture: Capture, result: RunResult) -> list[str]:
    warnings = []
    if capture.unlisted_blocks:
        blocks = plural(capture.unlisted_blocks, "block")
        warnings.append(f"the capture had no room to list {blocks}; raise --capture-max")
    if plan.torch_snapshot and not result["torch_snapshots"]:
        warnings.append(f"no out-of-memory error of PyTorch's was saved to {plan.torch_snapshot}")
    if result.get("orders") and result["exit_code"]:
        warnings.append("the repro command leaves out what `vramlab ctl` changed")
    return warnings


def _memory(
    capture: Capture, explainer: Explainer, status: SessionStatus, most_events: int
) -> list[MemoryView]:
    from vramlab.analysis.memory.of_capture import views
    from vramlab.base.inputs import InputError

    limits = {
        index: min(device["limit_bytes"], device["total_bytes"])
        for index, device in enumerate(status["devices"])
        if device["limit_bytes"] is not None
    }
    try:
        return views(capture, explainer.locate, limits=limits, most_events=most_events)
    except InputError:  # an allocator granted a size that wrapped around, which cannot be drawn
        return []


def _unjudged(capture: Capture, fail_on: Collection[str], result: RunResult) -> list[str]:
    """What --fail-on asks about may lie hidden in a cache."""
    if "growth" not in fail_on and not ("oom" in fail_on and result["refusal_count"]):
        return []
    return [
        f"the tensors of {name} cannot be followed, so --fail-on has only its cache to judge"
        for name in unfollowed_caches(capture)
    ]


def _explain(
    result: RunResult,
    capture: Capture,
    explainer: Explainer,
    plan: Plan,
    status: SessionStatus,
    in_full: bool,
) -> None:
    from vramlab.analysis import causes  # a run with no CUDA call is spared the import

    result["refusals_seen"] = seen_refusals(capture)
    result["out_of_memory_errors"] = saw_out_of_memory(capture)
    result["ranks"] = {str(one.process): one.text for one in capture.notes if one.kind == "rank"}
    if status["pinned_peak_bytes"] or plan.pinned_limit:
        result["pinned"] = {"peak_bytes": status["pinned_peak_bytes"], "limit": plan.pinned_limit}
    if plan.explains:
        causes.add_to(result, capture, explainer, in_full, plan.follows_growth)


def _verdict(result: RunResult, ending: Ending, allow_unexercised: bool) -> tuple[int, str]:
    if result["obstacles"]:
        return errors.UNEXERCISED, "this run proves nothing"
    if ending.timed_out:
        return errors.TIMED_OUT, f"timed out after {ending.seconds:.1f} s"
    if ending.status:
        return ending.shell_code, f"the program {ending}"
    if result["findings"]:
        return errors.FINDINGS, plural(len(result["findings"]), "finding")
    if result["unexercised"] and not allow_unexercised:
        return errors.UNEXERCISED, "not exercised (--allow-unexercised accepts that)"
    return errors.OK, "passed"


def check_before_capturing(plan: Plan, command: list[str]) -> None:
    """A mistake must not cost the capture that is there."""
    if plan.capture:
        validate(plan)
        check_startable(command[0])


def run(
    command: list[str],
    plan: Plan,
    *,
    timeout: float | None = None,
    fail_on: Collection[str] = (),
    allow_unexercised: bool = False,
    with_coverage: bool = False,
    name: str | None = None,
    with_memory_views: bool = False,
    session: Session | None = None,
    invoked_as: tuple[str, ...] = ("run",),
) -> RunResult:
    """Runs the command in the foreground. This process becomes the reaper of its whole tree.

    `with_coverage` also names the frames of libraries; both take time, and only a file shows them.
    With a `name`, `vramlab ctl` can steer the run. A `session` that is given stays open.
    """
    if not session:
        plan = plan._replace(watch_crashes=True, leaks="alone" if "leak" in fail_on else "")
        plan = plan._replace(explains=plan.stacks, follows_growth="growth" in fail_on)
        check_before_capturing(plan, command)
    header = new_header(plan.backend)
    with contextlib.ExitStack() as stack:
        if name is not None:
            from vramlab.trials import live_control

            name_file = stack.enter_context(live_control.reserved(name))
        session = session or stack.enter_context(Session(plan, command))
        if name is not None:
            orders = live_control.Controller(name_file, session, command).orders
        if with_memory_views and not plan.capture and not session.most_memory_events:
            disk = os.statvfs(session.directory)
            room = disk.f_bavail * disk.f_frsize // _ROOM_FOR_AN_EVENT
            session.record_memory(max(min(_MOST_MEMORY_EVENTS, room), 1))
        ending = run_attached(command, session, timeout)
        capture, status = session.read_capture(), session.status()
        snapshots = session.torch_snapshots() if plan.torch_snapshot else []
        explainer = Explainer(capture, plan._replace(rules=tuple(session.rules)))
        if with_memory_views:  # while the session's own capture is still there
            memory = _memory(capture, explainer, status, session.most_memory_events)

    flags = [word for choice in fail_on for word in ("--fail-on", choice)]
    flags += ["--timeout", f"{timeout:g}"] if timeout else []
    flags += ["--allow-unexercised"] if allow_unexercised else []
    flags += ["--no-tensors"] if invoked_as == ("run",) and not session.follows_tensors else []
    flags += ["--pool"] if invoked_as == ("run",) and os.getenv("VRAMLAB_POOL") == "1" else []
    measured, rules = _measurements(capture, status), session.rule_counts(status)
    result: RunResult = {
        "kind": "run",
        **header,
        "command": command,
        "limit": plan.limit,
        "seed": int(plan.seed),
        **measured,
        **simulator_figures(capture),
        "rules": rules,
        "warnings": _warnings(status, ending) + capture.noted("warning"),
        "refusals": explainer.refusals(),
        "findings": run_findings(capture, status, explainer, fail_on, not ending.status),
        "held_by": explainer.held_at_exit() if with_coverage else [],
        "stacks": {},
        "obstacles": obstacles(capture, status),
        "unexercised": _unexercised(rules, capture, status) + capture.noted("unexercised"),
        "exit_code": errors.UNEXERCISED,  # until the verdict, below
        "summary": "",
        "program_exit_code": ending.shell_code,
        "timed_out": ending.timed_out,
        "seconds": round(ending.seconds, 3),
        "repro": repro_here([*invoked_as, *plan.flags(), *flags, "--", *command]),
    }
    _add_long_run_fields(result, capture)
    if name is not None:
        result["name"], result["orders"] = name, orders
    if plan.torch_snapshot:
        result["torch_snapshots"] = snapshots
    if with_memory_views:
        result["memory"] = memory
    if "leak" in fail_on:
        result["held_by"] = leaked_blocks(capture, explainer)
    result["unexercised"] += map(_absorbed, session.absorbed_rules(status))
    result["unexercised"] += _idle_limits(plan, result, status)
    result["unexercised"] += _unjudged(capture, fail_on, result)
    if capture.processes:
        _explain(result, capture, explainer, plan, status, with_coverage)
    if explainer.mentioned:
        result["stacks"] = explainer.stacks.describe(explainer.mentioned, in_full=with_coverage)
    if with_coverage:
        from vramlab.analysis import coverage

        result["coverage"] = coverage.measure(capture, explainer.stacks)
        result["warnings"] += coverage.missing_lines(result["coverage"])
    refused = any(finding["kind"] in ("refusal", "oom") for finding in result["findings"])
    if (ending.status or ending.timed_out or refused) and not result["obstacles"]:
        result["obstacles"] = doubts_of_failure(capture)
    result["exit_code"], result["summary"] = _verdict(result, ending, allow_unexercised)
    if plan.backend.simulated and status["cards"]:
        result["card"] = whole_card(plan, status)
    if not result["exit_code"] and result["peak_bytes"]:
        result["smallest_card"] = smallest_card(plan, status)
    result["warnings"] += _long_run_warnings(plan, capture, result)
    for finding in result["findings"]:
        finding["repro"] = result["repro"]
    return result
