"""`vramlab report` on a recording, such as a capture: why it ran out, told from the file alone."""

import io
import re
from pathlib import Path

from vramlab import errors, traces
from vramlab.analysis import coverage
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.growth import Holding, holdings
from vramlab.analysis.logged_failures import FULL, LARGEST_CONTEXT
from vramlab.analysis.memory import of_capture, of_snapshot
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.scratch import Scratch
from vramlab.base.text import plural, size
from vramlab.capture.reader import RawStack
from vramlab.capture.stacks import Resolver, resolver
from vramlab.machine.backend import Backend
from vramlab.machine.plan import Plan
from vramlab.results.common import new_header, repro_command
from vramlab.results.diagnosis import (
    DiagnosisResult,
    FailedRequest,
    GrowingHolder,
    LineHolder,
    describe_cause,
)
from vramlab.results.rows import Place
from vramlab.results.simulator import sum_figures
from vramlab.traces import from_rmm
from vramlab.traces.builder import Selection, Trace
from vramlab.traces.recording import BACKWARD_PASS, EntryRecording, Failure, Recording

_MOST_ROWS = 100
_MOST_REFUSALS = 1000
_MOST_CALLERS = 3
_LEAST_GROWTH = 0.01  # of the live bytes; less does not explain a failure


def _unrecorded_cause(failure: Failure, live: int, card: int | None) -> tuple[str, str]:
    """The room was at least the most that had been taken, and at most the card."""
    asked, held = failure.bytes, failure.capacity_bytes
    sums = f"{size(live)} live and {size(asked)} asked for"
    if live + asked <= held and live < held * FULL:
        return "fragmentation", f"{sums} would have fitted in the {size(held)} that it had taken"
    if not card:
        return "capacity", f"{sums} are more than it had ever taken; the file does not give a limit"
    if held + asked + LARGEST_CONTEXT < card * FULL:
        return "other-process", (
            f"{size(held)} reserved and {size(asked)} asked for are far less than the card's "
            f"{size(card)}, so another process had the rest, or the program has a cap of its own"
        )
    idle = f"{size(max(held - live, 0))} was reserved and not in use"
    if live < held * FULL and live + asked <= card - LARGEST_CONTEXT:
        return "fragmentation", f"{sums} would have fitted the card's {size(card)}, but {idle}"
    if live < held * FULL and live + asked <= card and 2 * (held - live) > asked:
        return "unknown", (
            f"{sums} may have fitted the card's {size(card)}, since {idle}; the file does not say "
            "how much the context took"
        )
    return "capacity", f"{sums} did not fit beside the context in {size(card)}, of which {idle}"


def _cause(failure: Failure, live: int, recording: Recording) -> tuple[str, str]:
    asked, capacity = failure.bytes, failure.capacity_bytes
    spare = capacity - live - asked
    sums = f"{size(live)} live and {size(asked)} asked for"
    if failure.refused_by == "rule":
        return "injected", "a fault rule refused it, and not a lack of memory"
    if failure.refused_by == "unrecorded":
        return _unrecorded_cause(failure, live, recording.card_bytes)
    if recording.level == "segments" and asked <= capacity:
        return "unknown", (
            f"the cache of {' and '.join(recording.caches)} had {size(live)} of {size(capacity)}, "
            "and this capture does not show how much of that was in use"
        )
    if spare < 0:
        return "capacity", f"{sums} are {size(-spare)} more than the {size(capacity)} there was"
    if capacity and live >= capacity * FULL:
        return "capacity", f"{size(live)} live filled {live / capacity:.1%} of {size(capacity)}"
    idle = max(failure.reserved_bytes - live, 0)
    largest = failure.largest_idle_bytes
    pieces = f", in pieces of at most {size(largest)}" if largest else ""
    return "fragmentation", (
        f"{sums} would have left {size(spare)} of {size(capacity)}, but {size(idle)} was reserved "
        f"and not in use{pieces}"
    )


def _was_granted_next(recording: Recording, before: Trace, folder: Path) -> bool:
    """A program that CUDA refuses often frees something, and asks for the same again."""
    failure = recording.failure
    if not failure or not failure.is_in_history or recording.level == "tensors":
        return False
    later = recording.trace(folder / "whole").events(before.totals.events)
    return next((event[0] for event in later if not event[-1]), None) == failure.bytes


def _by_line(held: list[Holding], recording: Recording, stacks: Resolver) -> list[LineHolder]:
    """Each with the stacks that hold most of it."""
    rows: dict[str | None, LineHolder] = {}
    for holding in held:
        place = stacks.locate(recording.stack(holding.stack))
        row = rows.setdefault(place["site"], {**place, "count": 0, "bytes": 0, "stacks": []})
        if len(row["stacks"]) < _MOST_CALLERS:
            row["stacks"].append({**place, "bytes": holding.bytes})
        row["count"] = (row["count"] or 0) + holding.blocks
        row["bytes"] += holding.bytes
    return sorted(rows.values(), key=lambda row: -row["bytes"])


def _warnings(recording: Recording) -> list[str]:
    failure, warnings = recording.failure, []
    if recording.level == "segments":
        warnings.append(
            "these are a cache's segments, each held by whichever line made the cache grow; "
            "record with --tensors or --torch-snapshot to see tensors"
        )
    if failure and failure.refused_by in ("cap", "unknown"):
        injected = " or an injected fault" if failure.refused_by == "unknown" else ""
        warnings.append(
            f"CUDA had room, so the request met the framework's own cap{injected}; where the file "
            "does not give that cap, the capacity is taken to be what had been reserved"
        )
    if failure and not failure.is_in_history:
        warnings.append(
            "the failure is older than the events that were kept, so only its largest holders "
            "are known, each as one block"
        )
    return warnings


def _verdict(result: DiagnosisResult, is_truncated: bool) -> tuple[int, str]:
    failure = result["failure"]
    if failure and not failure["retry_succeeded"]:
        cause = failure["cause"]
        is_hidden = cause == "unknown" and result["level"] == "segments"
        how = "in a framework's cache" if is_hidden else describe_cause(cause)
        growing = ", with a stack that keeps growing" if result["growing"] else ""
        return errors.FINDINGS, f"ran out of memory {how}{growing}"
    if result["findings"]:
        return errors.FINDINGS, plural(len(result["findings"]), "finding")
    if missing := ", ".join(result["unimplemented"]):
        return errors.UNEXERCISED, f"its run proves nothing, since the simulator lacks {missing}"
    if is_truncated:
        return errors.UNEXERCISED, "the file is cut short, so it cannot show that nothing failed"
    if failure:
        return errors.OK, "a request was refused, and granted when it was made again"
    if not result["history"]["events"]:
        return errors.UNEXERCISED, "it holds no allocation"
    return errors.OK, "it records no failed request"


def _add_views(result: DiagnosisResult, recording: EntryRecording, stacks: Resolver) -> None:
    mentioned: list[RawStack] = []

    def locate(stack: RawStack) -> Place:
        mentioned.append(stack)
        return stacks.locate(stack)

    result["memory"] = of_snapshot.views(recording, locate)
    result["stacks"] |= stacks.describe(mentioned, in_full=False)


def _add_capture_fields(
    result: DiagnosisResult,
    recording: Recording,
    own_code: tuple[str, ...],
    with_memory_views: bool,
) -> None:
    capture, chosen = recording.capture, recording.chosen
    assert capture
    rules = tuple(capture.description.get("rules", ()))
    plan = Plan(Backend(str(recording.backend)), rules=rules, own_code=own_code)
    explainer = Explainer(capture, plan)
    if with_memory_views:
        is_chosen = None not in chosen
        result["memory"] = (
            of_capture.views(capture, explainer.locate, only=chosen) if is_chosen else []
        )
        result["refusals"] = explainer.refusals(_MOST_REFUSALS)
    result["findings"] = explainer.findings()
    result["coverage"] = coverage.measure(capture, explainer.stacks)
    result["stacks"] |= explainer.stacks.describe(explainer.mentioned, in_full=False)


def _failed_request(
    recording: Recording, trace: Trace, folder: Path, stacks: Resolver
) -> FailedRequest | None:
    if not (failure := recording.failure):
        return None
    if failure.refused_by == "unrecorded" and not failure.capacity_bytes:
        most = trace.totals.peak_live_bytes
        failure = failure._replace(capacity_bytes=most, reserved_bytes=trace.totals.live_bytes)
    cause, message = _cause(failure, trace.totals.live_bytes, recording)
    return {
        **stacks.locate(failure.stack),
        "bytes": failure.bytes,
        "cause": cause,
        "message": message,
        "refused_by": failure.refused_by,
        "count": failure.failed_requests,
        "capacity_bytes": failure.capacity_bytes,
        "reserved_bytes": failure.reserved_bytes,
        "largest_idle_bytes": failure.largest_idle_bytes,
        "other_processes": [{"process": n, "bytes": b} for n, b in failure.other_processes],
        "retry_succeeded": _was_granted_next(recording, trace, folder),
    }


def _makes_gradients(stack: RawStack) -> bool:
    """A profiler's trace names each node of the backward pass."""
    return stack == BACKWARD_PASS or any(
        re.search(r"Backward[0-9]*$|AccumulateGrad$", name) for _, name, _ in stack[:1]
    )


def _explain(path: Path, recording: Recording, folder: Path, stacks: Resolver) -> DiagnosisResult:
    """With all that every recording tells."""
    failure, capture = recording.failure, recording.capture
    trace = recording.trace_by_stack(folder / "events")
    held, live = holdings(trace), trace.totals.live_bytes
    mentioned = [recording.stack(holding.stack) for holding in held]
    mentioned += [failure.stack] if failure else []
    stacks.prefetch(mentioned)
    least = live * _LEAST_GROWTH if failure else 0
    # Beside blocks that have stacks, those with none are many lines' work, such as all gradients.
    has_stacks = any(mentioned)
    growing: list[GrowingHolder] = [
        {
            **stacks.locate(recording.stack(one.stack)),
            "count": one.blocks,
            "bytes": one.bytes,
            "history_share": round(one.growing_for, 3),
        }
        for one in held
        if one.growing_for and one.bytes >= least and (recording.stack(one.stack) or not has_stacks)
        if not (one.is_mostly_mirrored and _makes_gradients(recording.stack(one.stack)))
    ]
    holders = _by_line(held, recording, stacks)[:_MOST_ROWS]
    request = _failed_request(recording, trace, folder, stacks)
    shown = {row["stack"] for holder in holders for row in holder["stacks"]}
    shown |= {row["stack"] for row in growing[:_MOST_ROWS]} | {
        request["stack"] if request else None
    }
    kept = [stack for stack in mentioned if stacks.locate(stack)["stack"] in shown]
    chosen = [f"--{flag}={n}" for flag, n in recording.chosen._asdict().items() if n is not None]
    return {
        "kind": "diagnosis",
        **new_header(Backend("sim")),
        "backend": recording.backend,
        **sum_figures([simulator_figures(capture)] if capture else []),
        "seed": None,
        "file": str(path),
        "format": recording.format,
        "level": recording.level,
        "process": recording.chosen.process,
        "device": recording.chosen.device,
        "live_bytes": live,
        "live_blocks": sum(holding.blocks for holding in held),
        "peak_live_bytes": trace.totals.peak_live_bytes,
        "holders": holders,
        "growing": growing[:_MOST_ROWS],
        "history": {
            "events": trace.totals.events,
            "cut_off": bool(recording.cut),
            "why": recording.cut,
        },
        "failure": request,
        "findings": [],
        "coverage": [],
        "stacks": stacks.describe(kept, in_full=False),
        "warnings": _warnings(recording),
        "exit_code": errors.UNEXERCISED,  # until the verdict
        "summary": "",
        "repro": repro_command(["replay", str(path.absolute()), *chosen]),
    }


def diagnose(
    path: Path,
    file: io.BufferedReader,
    wanted: Selection,
    own_code: tuple[str, ...],
    with_memory_views: bool,
) -> DiagnosisResult | None:
    """None if the file is no capture, snapshot or profiler's trace. Nothing of it is then read."""
    with Scratch() as folder:
        recording = traces.read_recording(path, file, folder, wanted, at_failure=True)
        if not recording:
            return None
        return _diagnose(path, recording, folder, own_code, with_memory_views)


def diagnose_rmm(
    path: Path, file: io.BufferedReader, wanted: Selection, with_memory_views: bool
) -> DiagnosisResult | None:
    """None if the file is no log of RMM's."""
    if not (table := from_rmm.table_of(file)):
        return None
    with Scratch() as folder:
        return _diagnose(path, from_rmm.RmmLog(table, wanted), folder, (), with_memory_views)


def _diagnose(
    path: Path,
    recording: Recording,
    folder: Path,
    own_code: tuple[str, ...],
    with_memory_views: bool,
) -> DiagnosisResult:
    own_code = recording.own_code + own_code
    result = _explain(path, recording, folder, resolver(own_code))
    if recording.reserved_bytes is not None and recording.peak_reserved_bytes is not None:
        result["reserved_bytes"] = recording.reserved_bytes
        result["peak_reserved_bytes"] = recording.peak_reserved_bytes
    if not isinstance(recording, EntryRecording):
        _add_capture_fields(result, recording, own_code, with_memory_views)
    elif with_memory_views:
        _add_views(result, recording, resolver(own_code))
    result["exit_code"], result["summary"] = _verdict(result, recording.is_truncated)
    return result
