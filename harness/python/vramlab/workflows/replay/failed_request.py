"""The rest of `replay` for a recording: what would have fitted its failed request."""

from vramlab.base.text import size
from vramlab.results.replay import SHORTAGES, ReplayResult, RetriedRequest, Retry
from vramlab.traces.builder import Trace
from vramlab.traces.recording import TRUNCATED, Failure, Recording
from vramlab.workflows.replay.contenders import Contender, with_torch_setting
from vramlab.workflows.replay.driver import ReplaySettings, replay, with_verdict

_TORCH_SETTINGS = (
    "expandable_segments:True",
    "max_split_size_mb:32",
    "max_split_size_mb:128",
    "max_split_size_mb:512",
    "roundup_power2_divisions:4",
)
_PAGE = 2 << 20


def _attempt(trace: Trace, contenders: list[Contender], settings: ReplaySettings) -> list[Retry]:
    rows: list[Retry] = []
    for row in replay(trace, contenders, settings)["allocators"]:
        fitted: bool | None
        if row["completed"]:
            fitted, message = True, None
        elif row["failure"]["cause"] not in SHORTAGES:
            fitted, message = None, row["failure"]["message"]
        elif row["card_bytes"] < int(settings.plan.limit or 0):
            fitted, message = None, "this card is smaller; use --backend sim"
        else:
            fitted, message = False, row["failure"]["message"]
        rows.append({"name": row["name"], "fitted": fitted, "message": message})
    return rows


def _notes(recording: Recording, failure: Failure, trace: Trace, rows: list[Retry]) -> list[str]:
    needed, notes = trace.totals.peak_live_bytes, []
    fitted = {row["name"]: row["fitted"] for row in rows}
    if recording.level == "segments" and failure.bytes <= failure.capacity_bytes:
        notes.append("idle parts of segments count as live here, so more may have fitted")
    elif failure.refused_by == "unrecorded":
        notes.append("the capacity is taken to be what had been reserved; there may have been more")
    elif needed > failure.capacity_bytes:
        notes.append(f"no allocator or setting could have: it needs at least {size(needed)}")
    elif "PyTorch" in recording.caches and "torch" not in fitted:
        notes.append("with PyTorch installed, --allocator torch tries its settings too")
    if "PyTorch" in recording.caches and recording.level == "tensors" and fitted.get("torch"):
        why = "its history is cut off" if recording.cut else "it had other settings or streams"
        notes.append(
            f"PyTorch's defaults fitted it here, so the run's layout was not reproduced ({why}), "
            "and a fit proves less"
        )
    if failure.refused_by in ("cap", "unknown"):
        notes.append("it met a cap of the framework's own, which may have been a little higher")
    return notes


def _retry(
    recording: Recording, whole: Trace, contenders: list[Contender], settings: ReplaySettings
) -> RetriedRequest:
    failure = recording.failure
    assert failure
    trace = recording.trace_with_failure(whole.events_file.with_name("events-to-failure"))
    capacity = min(failure.capacity_bytes, 1 << 46)
    plan = settings.plan._replace(limit=str(capacity))
    if plan.backend.simulated:
        plan = plan._replace(card_bytes=capacity + _PAGE - capacity % _PAGE)
    settings = settings._replace(plan=plan, fit=False)
    rows = _attempt(trace, contenders, settings)
    torch = next((one for one in contenders if one.subject.name == "torch"), None)
    if torch and trace.totals.peak_live_bytes <= capacity:
        tried = _attempt(trace, [with_torch_setting(torch, s) for s in _TORCH_SETTINGS], settings)
        rows += [row | {"setting": s} for row, s in zip(tried, _TORCH_SETTINGS, strict=True)]
    return {
        "bytes": failure.bytes,
        "live_bytes": trace.totals.live_bytes - trace.event(trace.totals.events - 1).bytes,
        "capacity_bytes": failure.capacity_bytes,
        "needed_bytes": trace.totals.peak_live_bytes,
        "allocators": rows,
        "notes": _notes(recording, failure, trace, rows),
    }


def _warnings(recording: Recording) -> list[str]:
    if recording.level != "segments":
        return []
    return [
        f"this capture holds the segments of the cache of {' and '.join(recording.caches)}, and "
        "not tensors, so comparing allocators on it misleads; record with --tensors or "
        "--torch-snapshot"
    ]


def replay_recording(
    trace: Trace, recording: Recording | None, contenders: list[Contender], settings: ReplaySettings
) -> ReplayResult:
    """The exit code stays that of the trace as it ran: a failure of its day is not one of ours."""
    result = replay(trace, contenders, settings)
    if not recording:
        return result
    result["warnings"] = _warnings(recording)
    if recording.is_truncated:
        result = with_verdict(result | {"obstacles": [TRUNCATED]})
    elif recording.cut and recording.format == "capture":
        result["notes"].append(f"{recording.cut}; older blocks that were still live came first")
    failure = recording.failure
    if failure and failure.bytes and failure.refused_by != "rule" and failure.is_in_history:
        result["failed_request"] = _retry(recording, trace, contenders, settings)
    return result
