"""`replay --minimize`: the first allocator's failure, as a short trace and a C file."""

import re
from itertools import islice
from operator import attrgetter
from pathlib import Path

from vramlab import errors
from vramlab.base.files import unused_name
from vramlab.base.text import size
from vramlab.machine import layouts
from vramlab.results.replay import AllocatorRow, ReplayFailure, ReplayResult
from vramlab.results.rows import Reproducer
from vramlab.shrinking import reproducer
from vramlab.shrinking.moves import Move, Op
from vramlab.shrinking.shrink import shrink
from vramlab.traces.builder import Selection, Totals, Trace
from vramlab.workflows.check import case_runner
from vramlab.workflows.replay.contenders import Contender
from vramlab.workflows.replay.driver import ReplaySettings, replay_once, repro, with_verdict

_SECONDS = 50
_MOST_EVENTS = 4_000_000  # each takes about 300 bytes here


def files_for(path: Path) -> tuple[Path, Path]:
    """The trace's, and the C file's."""
    if path.suffix == ".c":
        return path.with_suffix(".csv"), path
    return path, path.with_suffix(".c") if path.name else path


def _moves(trace: Trace, count: int) -> list[Move]:
    ids: dict[int, int] = {}
    moves = []
    for number, (amount, _, slot, stream, thread, is_free) in enumerate(
        islice(trace.events(), count), 1
    ):
        if not is_free:
            ids[slot] = number
        op = Op.FREE if is_free else Op.ALLOC
        moves.append(Move(amount, id=ids[slot], op=op, stream=stream, thread=thread))
    return moves


class _Events(dict[Move, bytes]):
    """Each move is packed once, however many tries it is in. Its id is its slot."""

    def __missing__(self, move: Move) -> bytes:
        packed = layouts.REPLAY_EVENT.pack(
            move.bytes, 0, move.id, move.stream, move.thread, move.op == Op.FREE
        )
        return self.setdefault(move, packed)


def _kind(failure: ReplayFailure) -> tuple[str, ...]:
    is_told_apart = failure.get("unsound") or failure["cause"] == "crash"
    said = failure.get("why", "") if is_told_apart else ""
    return failure["cause"], failure.get("op", ""), re.sub(r"0x\w+|\d+", "", said)


class _Failure:
    def __init__(
        self, row: AllocatorRow, contender: Contender, settings: ReplaySettings, whole: Trace
    ) -> None:
        self.row = row
        self._contender, self._settings, self._whole = contender, settings, whole
        self._events = _Events()
        self._kind = _kind(row["failure"])

    def _trace(self, moves: list[Move]) -> Trace:
        """With only the totals that the loop needs."""
        file = self._whole.events_file.with_name("events-cut")
        file.write_bytes(b"".join(map(self._events.__getitem__, moves)))
        slots, streams, threads = (
            max(map(attrgetter(name), moves)) for name in ("id", "stream", "thread")
        )
        switches = self._whole.totals.thread_switches
        totals = Totals(len(moves), 0, 0, 0, slots, streams, threads + 1, switches, 0, 0)
        return Trace("csv", file, totals, "line", [])

    def attempt(self, moves: list[Move]) -> list[Move] | None:
        if not moves:
            return None
        settings = self._settings
        patience = 2 + len(moves) / 20_000 if self._kind[0] == "timeout" else _SECONDS
        settings = settings._replace(timeout=min(settings.timeout or patience, patience))
        row, _ = replay_once(self._trace(moves), self._contender, settings, settings.plan.limit)
        if row["completed"] or _kind(row["failure"]) != self._kind:
            return None
        self.row = row
        return moves[: row["failure"]["event"]]


def _finding_kind(failure: ReplayFailure) -> str:
    if failure["unsound"]:
        return "misaligned" if "not aligned" in failure["why"] else "other"
    return "other" if failure["cause"] in ("crash", "timeout") else "refusal"


def _setup(row: AllocatorRow, contender: Contender, settings: ReplaySettings) -> reproducer.Setup:
    plan, failure = settings.plan, row["failure"]
    asked = case_runner.CheckSettings(plan._replace(limit=None), options=settings.options)
    described = case_runner.describe(contender.subject, asked)
    return reproducer.Setup(
        contender.subject,
        (*contender.options, *settings.options),
        [*described.capabilities, *described.promises],
        f"event {failure['event']}, {failure['op']} of {size(failure['bytes'])}: {failure['why']}",
        plan.flags(),
        kind=_finding_kind(failure),
        limit_bytes=row["card_bytes"] if plan.limit and "limit" in described.capabilities else 0,
    )


def _cut(
    trace: Trace, row: AllocatorRow, contender: Contender, settings: ReplaySettings, path: Path
) -> Reproducer | str:
    """Or why it was not."""
    if (count := row["failure"]["event"] or 0) > _MOST_EVENTS:
        return f"it came after over {_MOST_EVENTS:,} events, which is too many"
    failure = _Failure(row, contender, settings, trace)
    moves = _moves(trace, count)
    shrunk = shrink(moves, failure.attempt, _SECONDS)
    trace_file, c_file = (file.absolute() for file in files_for(path))
    setup = _setup(failure.row, contender, settings)
    if c_file.is_file() and trace_file.is_file():  # an earlier reproducer moves aside
        earlier = unused_name(trace_file, ".c")
        trace_file.rename(earlier)
        c_file.rename(earlier.with_suffix(".c"))
    saved = reproducer.save(shrunk, count, setup, trace_file, c_file)
    careful = trace_file.with_name(f"{trace_file.stem}-again.csv") if settings.careful else None
    again = settings._replace(path=trace_file, careful=careful, wanted=Selection())
    return saved | {"repro": repro(contender, again, settings.plan.limit)}


def minimize(
    result: ReplayResult,
    trace: Trace,
    contenders: list[Contender],
    settings: ReplaySettings,
    path: Path,
) -> ReplayResult:
    rows, notes = list(result["allocators"]), list(result["notes"])
    for at, contender in enumerate(contenders):
        asked = settings._replace(fit=False)
        if rows[at]["completed"]:
            asked = asked._replace(careful=path)
            again, _ = replay_once(trace, contender, asked, asked.plan.limit)
            if again["completed"]:
                continue
            rows[at] |= again
        if not rows[at]["failure"]["event"]:
            continue
        if isinstance(cut := _cut(trace, rows[at], contender, asked, path), str):
            notes.append(f"the failure of {rows[at]['name']} was not minimized: {cut}")
            continue
        rows[at] |= {"shrunk": cut}
        break
    result = with_verdict(result | {"allocators": rows})
    if not any("shrunk" in row for row in rows):
        why = (
            "nothing failed"
            if result["exit_code"] == errors.OK
            else "no event's failure was minimized"
        )
        notes.append(f"{why}, so {path} was not written")
    return result | {"notes": notes}
