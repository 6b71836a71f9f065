"""`vramlab run`: one run under limits and faults, and the verdict on it."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from vramlab import errors, native
from vramlab.capture import KINDS, Capture, Event
from vramlab.results import Result, new_result, obstacles, repro_command
from vramlab.session import Plan, Session, validate
from vramlab.text import plural, shell_command, size
from vramlab.trial import Ending, check_startable, run_attached

FAIL_ON = ("leak", "refusal")

_REFUSALS = ("rule", "limit", "device", "sticky")
_MEMORY = ("device", "managed", "pooled", "pinned", "registered", "array", "physical")
_HANDLES = ("mapping", "reservation", "pool", "event", "stream")
_MADE_AND_FREED_BY = {
    "device": ("device memory", "cudaFree"),
    "managed": ("managed memory", "cudaFree"),
    "pooled": ("stream-ordered memory", "cudaFreeAsync"),
    "pinned": ("pinned host memory", "cudaFreeHost"),
    "registered": ("registered host memory", "cudaHostUnregister"),
    "mapping": ("a virtual-memory mapping", "cuMemUnmap"),
    "reservation": ("a reserved address range", "cuMemAddressFree"),
    "array": ("an array", "cudaFreeArray"),
    "handle": ("a physical allocation", "cuMemRelease"),
    "event": ("an event", "cudaEventDestroy"),
    "stream": ("a stream", "cudaStreamDestroy"),
    "pool": ("a memory pool", "cudaMemPoolDestroy"),
}


def _refusal(event: Event, rules: tuple[str, ...]) -> dict[str, Any]:
    rule = rules[event.which] if event.cause == "rule" else None
    reason = {
        "rule": f"rule {rule} ({native.error_name(event.result)})",
        "limit": f"limit ({size(event.charged)} of {size(event.limit)} in use)",
        "device": "the device is full",
        "sticky": "an earlier sticky error",
    }[event.cause]
    what = f"allocation {event.ordinal}, {event.call}" if event.ordinal else event.call
    what += f" of {size(event.bytes)}" if event.bytes else ""
    what += f" on device {event.device}" if event.device > 0 else ""
    return {
        "reason": event.cause,
        "rule": rule,
        "ordinal": event.ordinal or None,
        "point": event.point,
        "call": event.call,
        "bytes": event.bytes,
        "device": event.device if event.device >= 0 else None,
        "process": event.process,
        "error": native.error_name(event.result),
        "message": f"{what}: {reason}",
    }


def _misuse(event: Event) -> dict[str, Any]:
    what, right_call = _MADE_AND_FREED_BY.get(
        KINDS[event.which], ("something else", "its own call")
    )
    problem = {
        "double-free": "it was freed already",
        "foreign-free": "CUDA did not give it to this process",
        "interior-free": f"it lies {size(event.handle - event.detail)} into {what} at "
        f"{event.detail:#x}; free a block by its start",
        "wrong-kind-free": f"it is {what}, which {right_call} frees",
    }[event.cause]
    return {
        "kind": "foreign-free" if event.cause == "interior-free" else event.cause,
        "message": f"{event.call} of {event.handle:#x}: {problem}",
        "process": event.process,
    }


def _held(capture: Capture, kinds: tuple[str, ...]) -> list[dict[str, Any]]:
    rows = []
    for kind in kinds:
        amounts = [
            process.held[kind] for process in capture.processes.values() if kind in process.held
        ]
        if amounts:
            blocks, held_bytes = map(sum, zip(*amounts, strict=True))
            rows.append({"kind": kind, "count": blocks, "bytes": held_bytes})
    return rows


def _unexercised(plan: Plan, status: dict[str, Any]) -> list[str]:
    if not status["processes"]:
        return [
            "no CUDA call was seen; a program that does use CUDA is missed only if it is fully "
            "static or setuid, or is started with LD_PRELOAD and LD_AUDIT cleared"
        ]
    return [
        f"the rule {rule} never fired: {plural(counts['matched'], 'call')} matched it"
        for rule, counts in zip(plan.rules, status["rules"], strict=True)
        if not counts["fired"]
    ]


def _warnings(plan: Plan, status: dict[str, Any], ending: Ending) -> list[str]:
    warnings = [
        f"the limit of {size(device['limit_bytes'])} is above the card's "
        f"{size(device['total_bytes'])}, so the card is the limit"
        for device in status["devices"]
        if (device["limit_bytes"] or 0) > device["total_bytes"]
    ][:1]
    if status["processes"] and not status["allocations"] and plan.limit is not None:
        warnings.append(
            "the program asked for no device memory, so the limit was not put to the test"
        )
    if ending.stragglers:
        warnings.append(
            f"the program left {plural(ending.stragglers, 'process')} running, outside this result"
        )
    return warnings


def _repro(plan: Plan, command: list[str], extra_flags: list[str]) -> str:
    flags = {
        "--backend": plan.backend.name,
        "--limit": plan.limit,
        "--seed": plan.seed if plan.seed != "0" else None,
        "--devices": plan.devices,
        "--card": plan.card,
        "--context-cost": plan.context_cost,
    }
    words = [word for flag, value in flags.items() if value is not None for word in (flag, value)]
    words += [word for rule in plan.rules for word in ("--fail", rule)]
    vramlab = repro_command(["run", *words, *extra_flags, "--", *command])
    return f"{shell_command(['cd', str(Path.cwd())])} && {vramlab}"


def _measurements(plan: Plan, capture: Capture, status: dict[str, Any]) -> Result:
    processes = capture.processes.values()
    causes = sum((Counter(process.causes) for process in processes), Counter[str]())
    held = _held(capture, _MEMORY)
    return {
        "limit": plan.limit,
        "seed": int(plan.seed),
        "processes": status["processes"],
        "devices": status["devices"],
        "allocations": status["allocations"],
        "allocations_granted": sum(process.granted for process in processes),
        "peak_bytes": max((device["peak_bytes"] for device in status["devices"]), default=0),
        "faults_fired": causes["rule"],
        "rules": [
            {"rule": rule, **counts}
            for rule, counts in zip(plan.rules, status["rules"], strict=True)
        ],
        "refusal_count": sum(causes[cause] for cause in _REFUSALS),
        "refusals": [
            _refusal(event, plan.rules) for event in capture.failures if event.cause in _REFUSALS
        ],
        "leaked_bytes": sum(row["bytes"] for row in held),
        "held": held,
        "held_handles": _held(capture, _HANDLES),
        "kernels_skipped": sum(process.launches_skipped for process in processes),
        "unimplemented": capture.noted("unimplemented"),
    }


def _findings(capture: Capture, measured: Result, fail_on: Collection[str]) -> list[dict[str, Any]]:
    findings = [_misuse(event) for event in capture.failures if event.cause not in _REFUSALS]
    findings += [{"kind": "race", "message": message} for message in capture.noted("race")]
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


def run(
    command: list[str],
    plan: Plan,
    *,
    timeout: float | None = None,
    fail_on: Collection[str] = (),
    allow_unexercised: bool = False,
) -> Result:
    """Runs the command in the foreground. This process becomes the reaper of its whole tree."""
    if plan.capture:  # a mistake must not cost the capture that is there
        validate(plan)
        check_startable(command[0])
    result = new_result("run", plan.backend) | {"command": command}
    with Session(plan, command) as session:
        ending = run_attached(command, session, timeout)
        capture, status = session.read_capture(), session.status()

    result |= _measurements(plan, capture, status)
    result["findings"] = _findings(capture, result, fail_on)
    result["obstacles"] = obstacles(capture, status)
    result["unexercised"] = _unexercised(plan, status)
    result["warnings"] = _warnings(plan, status, ending)
    result["exit_code"], result["summary"] = _verdict(result, ending, allow_unexercised)
    result |= {
        "program_exit_code": ending.shell_code,
        "timed_out": ending.timed_out,
        "seconds": round(ending.seconds, 3),
    }

    flags = [word for choice in fail_on for word in ("--fail-on", choice)]
    flags += ["--timeout", f"{timeout:g}"] if timeout else []
    flags += ["--allow-unexercised"] if allow_unexercised else []
    result["repro"] = _repro(plan, command, flags)
    for finding in result["findings"]:
        finding["repro"] = result["repro"]
    return result
