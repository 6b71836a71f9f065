"""`vramlab replay`: runs a trace through allocators, each in a process and a session of its own."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from vramlab import errors
from vramlab.analysis.obstacles import obstacles
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.text import size
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine import layouts, native
from vramlab.machine.plan import Plan
from vramlab.results.common import new_header, repro_command
from vramlab.results.replay import (
    SHORTAGES,
    AllocatorRow,
    ReplayFailure,
    ReplayResult,
    ReservedTimeline,
    verdict,
)
from vramlab.results.simulator import SimulatorFigures, sum_figures
from vramlab.traces.builder import Selection, Trace
from vramlab.trials import process_tree
from vramlab.trials.session import Session
from vramlab.trials.trial import Ending, run_detached
from vramlab.workflows.replay.contenders import Contender, argument

_PAGE = 2 << 20  # a limit is charged in these, so no finer one differs
_MOST_THREAD_SWITCHES = 500_000
_MEMORY_CALLS = ("alloc.", "free.", "vmm.")
_RUNNING, _COMPLETED, _EVENT_FAILED, _CREATE_FAILED, _NOT_LOADED, _NOT_STARTED, _UNSOUND = range(7)
_OOM, _INVALID, _UNSUPPORTED = 1, 2, 5


class ReplaySettings(NamedTuple):
    plan: Plan
    path: Path
    wanted: Selection = Selection()
    options: tuple[str, ...] = ()
    fit: bool = False
    timeout: float | None = None
    careful: Path | None = None  # --minimize's file, where CUDA is to be asked about each block


class _Outcome(NamedTuple):
    state: int
    events_done: int
    live_bytes: int
    nanoseconds: int
    card_bytes: int
    status: int
    last_refusal: int
    calls: dict[str, int]
    message: str
    peaks: tuple[int, ...]

    @property
    def ran_out(self) -> bool:
        """An exception or a null has no status, but the ledger saw what CUDA said."""
        return self.status == _OOM or self.last_refusal == self.events_done + 1


def _read_outcome(session: Session, ending: Ending, name: str) -> _Outcome:
    path = session.directory / "outcome"
    if not path.exists():
        raise UnexercisedError(f"the replay loop did not start: it {ending}. {ending.output}")
    content = path.read_bytes().ljust(
        layouts.REPLAY_OUTCOME.size + layouts.REPLAY_PEAKS.size, b"\0"
    )
    *words, _, message = layouts.REPLAY_OUTCOME.unpack_from(content)
    calls = {point: n for point, n in zip(native.point_names(), words[7:], strict=False) if n}
    said = os.fsdecode(message.partition(b"\0")[0]).strip().partition("\n")[0]
    outcome = _Outcome._make(
        [
            *words[:7],
            calls,
            said,
            layouts.REPLAY_PEAKS.unpack_from(content, layouts.REPLAY_OUTCOME.size),
        ]
    )
    if outcome.state == _NOT_STARTED:
        raise UnexercisedError(f"the replay loop {said}")
    if outcome.state == _NOT_LOADED or (outcome.state, outcome.status) == (
        _CREATE_FAILED,
        _INVALID,
    ):
        raise VramlabError(f"{name}: {said}")
    return outcome


def _shortage(outcome: _Outcome, asked: int) -> tuple[str, str]:
    sums = f"with {size(outcome.live_bytes)} live of {size(outcome.card_bytes)}"
    spare = outcome.card_bytes - outcome.live_bytes - asked
    if spare < 0:
        return "capacity", f"{sums}, it is {size(-spare)} more than any allocator could fit"
    return "fragmentation", f"{sums}, a perfect allocator would have had {size(spare)} to spare"


def _failure(outcome: _Outcome, ending: Ending, trace: Trace) -> ReplayFailure:
    started = outcome.state != _CREATE_FAILED and outcome.events_done < trace.totals.events
    event = trace.event(outcome.events_done) if started else None
    if outcome.state == _RUNNING and ending.timed_out:
        cause, why = "timeout", f"the replay had not ended after {ending.seconds:.0f} s"
    elif outcome.state == _RUNNING:
        cause, why = "crash", f"the process {ending}"
    elif outcome.state == _UNSOUND:
        cause, why = "error", outcome.message
    elif outcome.ran_out and not (event and event.is_free):
        cause, why = _shortage(outcome, event.bytes if event else trace.totals.peak_live_bytes)
    elif not event and outcome.status == _UNSUPPORTED:
        cause, why = "unexercised", outcome.message
    else:
        cause, why = "error", outcome.message or "it reported a failure"
    failure: ReplayFailure = {
        "cause": cause,
        "allocator_message": outcome.message,
        "output": ending.output,
        "event": None,
        "message": f"it could not be created: {why}",
    }
    if not event:
        return failure
    number, op = outcome.events_done + 1, "free" if event.is_free else "alloc"
    place = f"{trace.place_name} {event.place}" if event.place else "from before the history"
    return failure | {
        "event": number,
        "place": place,
        "op": op,
        "why": why,
        "unsound": outcome.state == _UNSOUND,
        "bytes": event.bytes,
        "live_bytes": outcome.live_bytes,
        "message": f"event {number} ({place}), {op} of {size(event.bytes)}: {why}",
    }


def repro(contender: Contender, settings: ReplaySettings, limit: str | None) -> str:
    plan = settings.plan
    words = ["replay", str(settings.path.absolute()), "--allocator", argument(contender)]
    flags = {"backend": plan.backend.name, "limit": limit, "card": plan.card}
    flags["minimize"] = str(settings.careful.absolute()) if settings.careful else None
    for flag, value in {**flags, **settings.wanted._asdict(), "timeout": settings.timeout}.items():
        words += [] if value is None else [f"--{flag}", str(value)]
    return repro_command(words + [word for o in settings.options for word in ("--option", o)])


def _timeline(outcome: _Outcome) -> ReservedTimeline:
    span_events, *peaks = outcome.peaks
    count = -(-outcome.events_done // span_events) if span_events else 0
    return {
        "span_events": span_events,
        "live_bytes": peaks[:count],
        "reserved_bytes": peaks[layouts.REPLAY_SPANS : layouts.REPLAY_SPANS + count],
    }


def _threads(trace: Trace) -> int:
    return trace.totals.threads if trace.totals.thread_switches <= _MOST_THREAD_SWITCHES else 1


def replay_once(
    trace: Trace, contender: Contender, settings: ReplaySettings, limit: str | None
) -> tuple[AllocatorRow, SimulatorFigures]:
    subject, totals = contender.subject, trace.totals
    command = [str(native.directory() / "bin/vramlab-replay"), str(trace.events_file)]
    command += map(str, (totals.slots, totals.streams, _threads(trace)))
    command += [str(int(bool(settings.careful))), str(subject.library)]
    command += [*(*subject.symbols, "", "", "")[:3], *contender.options, *settings.options]
    plan = settings.plan._replace(limit=limit, needs_runtime=subject.needs_runtime)
    with Session(plan, command) as session:
        ending = run_detached(command, session, settings.timeout or 600 + totals.events / 1000)
        outcome = _read_outcome(session, ending, subject.name)
        capture, status = session.read_capture(), session.status()

    reserved = max((device["peak_bytes"] for device in status["devices"]), default=0)
    failure = None if outcome.state == _COMPLETED else _failure(outcome, ending, trace)
    if in_the_way := obstacles(capture, status):
        failure = {"cause": "unexercised", "event": None, "message": "; ".join(in_the_way)}
    elif not failure and reserved < totals.peak_live_bytes:
        failure = {
            "cause": "error" if reserved else "unexercised",
            "event": None,
            "message": f"it took {size(reserved)} from CUDA for {size(totals.peak_live_bytes)} "
            "of live blocks, so they overlap or are not device memory; try `vramlab check`",
        }
    row: AllocatorRow = {
        "name": subject.name,
        "completed": not failure,
        "events_done": outcome.events_done,
        "peak_reserved_bytes": reserved,
        "reserved_over_live": None if failure else reserved / max(totals.peak_live_bytes, 1),
        "driver_calls": sum(n for p, n in outcome.calls.items() if p.startswith(_MEMORY_CALLS)),
        "calls": outcome.calls,
        "seconds": outcome.nanoseconds / 1e9,
        "card_bytes": outcome.card_bytes,
        "timeline": _timeline(outcome),
    }
    if failure:
        row |= {"failure": failure, "repro": repro(contender, settings, limit)}
    return row, simulator_figures(capture)


def _ran_out(row: AllocatorRow) -> bool:
    return not row["completed"] and row["failure"]["cause"] in SHORTAGES


def _fit(
    trace: Trace, contender: Contender, settings: ReplaySettings, first: AllocatorRow
) -> AllocatorRow:
    """Steps up from the peak of live bytes, and then bisects. Limits are counted in pages."""
    if not first["completed"] and not _ran_out(first):
        return first | {"limit_bytes": None}
    # An allocator that is told a limit may manage where, told none, it did not.
    failing, ceiling = (trace.totals.peak_live_bytes - 1) // _PAGE, first["card_bytes"] // _PAGE
    passing, step = None, 1
    while failing + 1 < (ceiling + 1 if passing is None else passing):
        pages = min(failing + step, ceiling) if passing is None else (failing + passing) // 2
        row, _ = replay_once(trace, contender, settings, str(pages * _PAGE))
        if row["completed"]:
            passing = pages
        elif _ran_out(row):
            failing, step = pages, 4 * step
        else:
            return row | {"limit_bytes": None}
    if passing is None and first["completed"]:  # only on a card that is not whole pages
        return first | {"limit_bytes": first["card_bytes"]}
    return first | {"limit_bytes": passing and passing * _PAGE}


def with_verdict(result: ReplayResult) -> ReplayResult:
    code, words = verdict(result)
    heading = errors.HEADINGS.get(code, "")
    return result | {"exit_code": code, "summary": heading + words}


def replay(trace: Trace, contenders: list[Contender], settings: ReplaySettings) -> ReplayResult:
    totals, plan = trace.totals, settings.plan
    if not totals.peak_live_bytes:
        raise UnexercisedError(f"{settings.path} allocates nothing, so there is nothing to replay")
    process_tree.adopt_orphans()
    header = new_header(plan.backend)

    def run(contender: Contender) -> tuple[AllocatorRow, SimulatorFigures]:
        row, figures = replay_once(trace, contender, settings, plan.limit)
        return _fit(trace, contender, settings, row) if settings.fit else row, figures

    # On a real card they would disturb each other's time and memory.
    workers = ThreadPoolExecutor(len(os.sched_getaffinity(0)) if plan.backend.simulated else 1)
    try:
        replayed = list(workers.map(run, contenders))
    finally:
        workers.shutdown(wait=False, cancel_futures=True)
        process_tree.end_descendants()
        workers.shutdown()

    notes = list(trace.notes)
    if _threads(trace) < totals.threads:
        notes.append(f"its {totals.thread_switches} changes of thread ran in order on one thread")
    result: ReplayResult = {
        "kind": "replay",
        **header,
        "seed": int(plan.seed),
        "trace": str(settings.path),
        "format": trace.format,
        "events": totals.events,
        "allocations": totals.allocations - trace.earlier_blocks,
        "earlier_blocks": trace.earlier_blocks,
        "streams": totals.streams + 1,
        "threads": totals.threads,
        "peak_live_bytes": totals.peak_live_bytes,
        "limit": plan.limit,
        "notes": notes,
        **sum_figures(figures for _, figures in replayed),
        "allocators": [row for row, _ in replayed],
        "failed_request": None,
        "warnings": [],
        "summary": "",
        "exit_code": errors.UNEXERCISED,
    }
    return with_verdict(result)
