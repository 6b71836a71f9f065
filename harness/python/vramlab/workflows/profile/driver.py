"""Runs the program, and gathers what its processes recorded into a result and files."""

import contextlib
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO, NamedTuple

from vramlab import errors
from vramlab.base.files import replacing
from vramlab.base.text import plural
from vramlab.capture.stacks import resolver
from vramlab.errors import VramlabError
from vramlab.machine.plan import Plan
from vramlab.results.profile import JournalTotals, Profile, ProfileResult, Work
from vramlab.results.run import RunFields, RunResult
from vramlab.workflows.profile import memory, snapshot, trace
from vramlab.workflows.profile.journal import DROP_REASONS, Journal
from vramlab.workflows.profile.session import SIMULATED_KINDS, ProfileSettings, ProfilingSession
from vramlab.workflows.run import check_before_capturing, run

_CURES = {
    "call_limit": "raise --max-calls",
    "record_limit": "raise --max-records",
    "buffer": "raise --max-records",
    "driver": "raise --buffer-size",
    "bad_time": "work that had not ended has no times, so synchronise before exiting",
}


class Files(NamedTuple):
    trace: Path | None = None
    snapshot: Path | None = None


class _Tally:
    """Of every process's journal."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.dropped = Counter[str]()
        self.cut_short: list[int] = []
        self.versions: set[int] = set()
        self._totals: dict[tuple[str, str | None, str | None], Work] = {}

    def add(self, journal: Journal) -> None:
        summary = journal.summary
        rows, launches, records = journal.totals()
        self.counts.update(processes=1, calls=summary.calls, records=summary.records)
        self.counts.update(launches_without_record=launches, records_without_call=records)
        self.counts.update(simulated=summary.simulated)
        self.dropped.update(dict(zip(DROP_REASONS, summary.dropped, strict=True)))
        self.cut_short += [summary.process] if summary.cut_short else []
        self.versions.add(summary.cupti_version)
        for row in rows:
            total = self._totals.setdefault((row["name"], row.get("from"), row.get("to")), row)
            if total is not row:
                total["count"] += row["count"]
                total["total_ns"] += row["total_ns"]
                if "bytes" in row:
                    total["bytes"] += row["bytes"]
                total["longest_ns"] = max(total["longest_ns"], row["longest_ns"])

    def fields(self) -> JournalTotals:
        rows = sorted(self._totals.values(), key=lambda row: (-row["total_ns"], row["name"]))
        dropped = self.dropped.total()
        return {
            "processes": self.counts["processes"],
            "calls": self.counts["calls"],
            "records": self.counts["records"],
            "launches_without_record": self.counts["launches_without_record"],
            "records_without_call": self.counts["records_without_call"],
            "cupti_versions": sorted(self.versions),
            "simulated_times": bool(self.counts["simulated"]),
            "dropped": dropped,
            "dropped_by_reason": dict(+self.dropped),
            "issued": self.counts["calls"] + self.counts["records"] + dropped,
            "cut_short": self.cut_short,
            "kernels": [row for row in rows if "bytes" not in row],
            "copies": [row for row in rows if "bytes" in row],
        }


def _warnings(found: JournalTotals, settings: ProfileSettings) -> list[str]:
    cures = dict.fromkeys(filter(None, map(_CURES.get, found["dropped_by_reason"])))
    warnings = [f"events were dropped; {cure}" for cure in cures]
    warnings += [
        f"process {pid} ended without notice, so up to its last quarter second of calls and device "
        "work is missing"
        for pid in found["cut_short"]
    ]
    unfed = [kind for kind in settings.kinds if kind not in SIMULATED_KINDS]
    if found["simulated_times"] and unfed:
        warnings.append(f"the simulator makes no records of {', '.join(unfed)}")
    return warnings


def _lost_records(found: JournalTotals) -> bool:
    """Whether device work is missing for a reason that the counts of drops do not give."""
    return bool(
        found["launches_without_record"] and not found["dropped"] and not found["cut_short"]
    )


def _read_journals(
    session: ProfilingSession, trace_file: BinaryIO | None, origin_ns: int
) -> tuple[JournalTotals, list[str]]:
    """One at a time, to bound the memory. Then why some could not be made or read."""
    tally, failures = _Tally(), session.failures()
    for number, path in session.journals().items():
        try:
            journal = Journal(path)
        except VramlabError as reason:
            failures.setdefault(number, str(reason))
            continue
        with journal:
            tally.add(journal)
            if trace_file:
                trace_file.flush()
                journal.append_trace(trace_file.fileno(), origin_ns)
    reasons = dict.fromkeys(failures.values())
    return tally.fields(), [f"the program could not be profiled: {reason}" for reason in reasons]


def _gather(
    session: ProfilingSession, result: RunResult, files: Files, start_ns: int
) -> tuple[Profile, list[str]]:
    """Adds its warnings to the run's result. The list says why processes were not profiled."""
    capture, stacks = session.read_capture(), resolver(session.plan.own_code)
    steps = memory.steps_of(capture)
    end_ns = start_ns + int(result["seconds"] * 1e9)
    span_ns = start_ns, max([end_ns, *(step.event.time_ns for step in steps[-1:])])
    sites = memory.sites(capture, steps, stacks)
    with replacing(files.trace) if files.trace else contextlib.nullcontext() as file:
        if file:
            limits = [device["limit_bytes"] for device in result["devices"]]
            trace.begin(file, capture, steps, stacks, limits, span_ns)
        found, failures = _read_journals(session, file, start_ns)
        if file:
            trace.end(file)
    result["warnings"] += _warnings(found, session.settings)
    if 0 < (limit := session.most_memory_events) <= capture.event_count - len(capture.failures):
        result["warnings"].append(
            f"only the first {limit} allocations and frees were followed; raise --max-calls"
        )
    if files.snapshot:
        process = snapshot.largest_process(steps) or 0
        with replacing(files.snapshot) as file:
            file.write(snapshot.render(capture, steps, stacks, process))
        if len(capture.processes) > 1 and process:
            pid = capture.processes[process].pid
            result["warnings"].append(f"the snapshot is of process {pid}, which held the most")
    return {
        **found,
        "allocation_sites": sites,
        "trace": str(files.trace) if files.trace else None,
        "snapshot": str(files.snapshot) if files.snapshot else None,
    }, failures


def profile(
    command: list[str],
    plan: Plan,
    settings: ProfileSettings,
    files: Files,
    *,
    timeout: float | None = None,
    fail_on: Collection[str] = (),
    allow_unexercised: bool = False,
    with_coverage: bool = False,
    with_memory_views: bool = False,
) -> ProfileResult:
    check_before_capturing(plan, command)
    session = ProfilingSession(plan, command, settings)
    with session:
        start_ns = time.monotonic_ns()
        result = run(
            command,
            plan,
            timeout=timeout,
            fail_on=fail_on,
            allow_unexercised=allow_unexercised,
            with_coverage=with_coverage,
            with_memory_views=with_memory_views,
            session=session,
            invoked_as=("profile", *settings.flags()),
        )
        found, failures = _gather(session, result, files, start_ns)
    result["obstacles"] += failures
    if failures:
        result |= {"exit_code": errors.UNEXERCISED, "summary": "this run was not profiled"}
    elif _lost_records(found) and not result["exit_code"]:
        result["obstacles"].append(
            f"{plural(found['launches_without_record'], 'kernel launch')} left no record, as "
            "happens when a profiler inside the program, such as torch.profiler, takes CUPTI's "
            "buffers; turn that profiler off"
        )
        result |= {"exit_code": errors.UNEXERCISED, "summary": "this profile is incomplete"}
    elif not found["processes"] and not result["exit_code"] and not allow_unexercised:
        result["unexercised"].append("no process started CUDA, so there was nothing to trace")
        result |= {"exit_code": errors.UNEXERCISED, "summary": "nothing was profiled"}
    elif found["dropped"]:
        result["summary"] += f", with {plural(found['dropped'], 'event')} dropped"
    fields: RunFields = result
    return {**fields, "kind": "profile", "profile": found}
