"""`vramlab run`: one run under limits and faults, and the verdict on it."""

import contextlib
import shutil
from collections import Counter
from collections.abc import Collection
from typing import Any

from vramlab import errors
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.obstacles import obstacles
from vramlab.base.text import plural, size
from vramlab.capture.reader import HANDLE_KINDS, MEMORY_KINDS, REFUSALS, Capture
from vramlab.frameworks.caches import why_unfired
from vramlab.machine.plan import Plan
from vramlab.results.common import Result, new_result, repro_here
from vramlab.trials.session import Session, validate
from vramlab.trials.trial import Ending, check_startable, run_attached

FAIL_ON = ("leak", "refusal")

_MOST_MEMORY_EVENTS = 1 << 20
_ROOM_FOR_AN_EVENT = 4 * 104  # so that they take at most a quarter of what the disk has free


def _held(capture: Capture, kinds: tuple[str, ...]) -> list[dict[str, Any]]:
    amounts = {kind: capture.held(kind) for kind in kinds}
    return [
        {"kind": kind, "count": held.blocks, "bytes": held.bytes}
        for kind, held in amounts.items()
        if held.blocks
    ]


def _unexercised(
    rules: list[dict[str, Any]], capture: Capture, status: dict[str, Any]
) -> list[str]:
    if not status["processes"]:
        return [
            "no CUDA call was seen; a program that does use CUDA is missed only if it is fully "
            "static or setuid, or is started with LD_PRELOAD and LD_AUDIT cleared; "
            "`vramlab doctor COMMAND` tells which"
        ]
    return [
        f"the rule {row['rule']} never fired: {plural(row['matched'], 'call')} matched it"
        + why_unfired(row["rule"], capture)
        for row in rules
        if not row["fired"]
    ]


def _warnings(plan: Plan, status: dict[str, Any], ending: Ending) -> list[str]:
    warnings = [
        f"the limit of {size(device['limit_bytes'])} is above the card's "
        f"{size(device['total_bytes'])}, so the card is the limit"
        for device in status["devices"]
        if (device["limit_bytes"] or 0) > device["total_bytes"]
    ][:1]
    if (
        status["processes"]
        and not status["allocations"]
        and (plan.limit is not None or plan.device_limits)
    ):
        warnings.append(
            "the program asked for no device memory, so the limit was not put to the test"
        )
    if ending.stragglers:
        warnings.append(
            f"the program left {plural(ending.stragglers, 'process')} running, outside this result"
        )
    return warnings


def _measurements(plan: Plan, capture: Capture, status: dict[str, Any]) -> Result:
    processes = capture.processes.values()
    causes = sum((Counter(process.causes) for process in processes), Counter[str]())
    held = _held(capture, MEMORY_KINDS)
    return {
        "limit": plan.limit,
        "seed": int(plan.seed),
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
        "kernels_skipped": capture.launches_skipped,
        "unimplemented": capture.noted("unimplemented"),
    }


def _long_run_fields(capture: Capture) -> Result:
    fields: Result = {}
    if capture.tensors:
        fields["tensors"] = {
            "granted": capture.tensors,
            "peak_bytes": max(one.peak_tensor_bytes for one in capture.processes.values()),
            "held_bytes": capture.held("tensor").bytes,
        }
    if capture.is_capped:
        fields["capture"] = {"events": capture.event_count, "dropped": capture.dropped_events}
    return fields


def _idle_limits(plan: Plan, result: Result) -> list[str]:
    ordered = [row["value"] for row in result.get("orders", []) if row["order"] == "limit"]
    named = {int(text.partition("=")[0]) for text in [*plan.device_limits, *ordered] if "=" in text}
    return [
        f"the program used no device {device}, so its limit was not put to the test"
        for device in sorted(named)
        if device >= len(result["devices"])
    ]


def _long_run_warnings(plan: Plan, capture: Capture, result: Result) -> list[str]:
    warnings = _idle_limits(plan, result)
    if capture.unlisted_blocks:
        blocks = plural(capture.unlisted_blocks, "block")
        warnings.append(f"the capture had no room to list {blocks}; raise --capture-max")
    if plan.torch_snapshot and not result["torch_snapshots"]:
        warnings.append(f"no out-of-memory error of PyTorch's was saved to {plan.torch_snapshot}")
    if result.get("orders") and result["exit_code"]:
        warnings.append("the repro command leaves out what `vramlab ctl` changed")
    return warnings


def _asked_findings(measured: Result, fail_on: Collection[str]) -> list[dict[str, Any]]:
    findings = []
    if "leak" in fail_on and measured["held"]:
        blocks = plural(sum(row["count"] for row in measured["held"]), "block")
        findings.append(
            {
                "kind": "leak",
                "message": f"{size(measured['leaked_bytes'])} in {blocks} was never freed",
            }
        )
    if "refusal" in fail_on and measured["refusal_count"]:
        findings.append(
            {"kind": "refusal", "message": f"{plural(measured['refusal_count'], 'call')} refused"}
        )
    return findings


def _memory(capture: Capture, explainer: Explainer, result: Result, most_events: int) -> Result:
    from vramlab.analysis.memory.of_capture import views

    limits = {
        index: min(device["limit_bytes"], device["total_bytes"])
        for index, device in enumerate(result["devices"])
        if device["limit_bytes"] is not None
    }
    return {"memory": views(capture, explainer.locate, limits=limits, most_events=most_events)}


def _verdict(result: Result, ending: Ending, allow_unexercised: bool) -> tuple[int, str]:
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
    detailed: bool = False,
    name: str | None = None,
    drawn: bool = False,
    session: Session | None = None,
    invoked_as: tuple[str, ...] = ("run",),
) -> Result:
    """Runs the command in the foreground. This process becomes the reaper of its whole tree.

    `detailed` adds what takes time and only a file shows: coverage, and the frames of libraries.
    With a `name`, `vramlab ctl` can steer it. `drawn` adds `memory`, for a report's pictures.
    A `session` that is given stays open.
    """
    if not session:
        check_before_capturing(plan, command)
    result = new_result("run", plan.backend) | {"command": command}
    with contextlib.ExitStack() as stack:
        if name is not None:
            from vramlab.trials import live_control

            name_file = stack.enter_context(live_control.reserved(name))
        session = session or stack.enter_context(Session(plan, command))
        if name is not None:
            orders = live_control.Controller(name_file, session, command).orders
            result |= {"name": name, "orders": orders}
        if drawn and not plan.capture and not session.most_memory_events:
            room = shutil.disk_usage(session.directory).free // _ROOM_FOR_AN_EVENT
            session.record_memory(max(min(_MOST_MEMORY_EVENTS, room), 1))
        ending = run_attached(command, session, timeout)
        capture, status = session.read_capture(), session.status()
        if plan.torch_snapshot:
            result["torch_snapshots"] = session.torch_snapshots()
        result |= _measurements(plan, capture, status) | _long_run_fields(capture)
        explainer = Explainer(capture, plan._replace(rules=tuple(session.rules)))
        if drawn:  # while the session's own capture is still there
            result |= _memory(capture, explainer, result, session.most_memory_events)

    result["rules"] = session.rule_counts(status)
    result["warnings"] = _warnings(plan, status, ending) + capture.noted("warning")
    result["refusals"] = explainer.refusals()
    result["findings"] = explainer.findings() + _asked_findings(result, fail_on)
    if (kept := explainer.kept_by_error()) and "leak" in fail_on:
        result["findings"].append({"kind": "leak", "message": kept})
    elif kept:
        result["warnings"].append(kept)
    result["held_by"] = explainer.held_at_exit() if detailed or "leak" in fail_on else []
    mentioned = explainer.mentioned
    result["stacks"] = explainer.stacks.describe(mentioned, in_full=detailed) if mentioned else {}
    if detailed:
        from vramlab.analysis import coverage

        result["coverage"] = coverage.measure(capture, explainer.stacks)
        result["warnings"] += coverage.missing_lines(result["coverage"])
    result["obstacles"] = obstacles(capture, status)
    result["unexercised"] = _unexercised(result["rules"], capture, status)
    result["unexercised"] += capture.noted("unexercised")
    result["exit_code"], result["summary"] = _verdict(result, ending, allow_unexercised)
    result["warnings"] += _long_run_warnings(plan, capture, result)
    result |= {
        "program_exit_code": ending.shell_code,
        "timed_out": ending.timed_out,
        "seconds": round(ending.seconds, 3),
    }

    flags = [word for choice in fail_on for word in ("--fail-on", choice)]
    flags += ["--timeout", f"{timeout:g}"] if timeout else []
    flags += ["--allow-unexercised"] if allow_unexercised else []
    result["repro"] = repro_here([*invoked_as, *plan.flags(), *flags, "--", *command])
    for finding in result["findings"]:
        finding["repro"] = result["repro"]
    return result
