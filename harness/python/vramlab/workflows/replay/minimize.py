"""`replay --minimize`: the first allocator's failure, as a short trace and a C file."""

import re
import struct
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from vramlab import errors
from vramlab.base.text import shell_command
from vramlab.results.common import Result
from vramlab.shrinking import reproducer
from vramlab.shrinking.moves import Move, Op
from vramlab.shrinking.shrink import shrink
from vramlab.traces.builder import Totals, Trace
from vramlab.workflows.check import case_runner
from vramlab.workflows.replay.contenders import Contender
from vramlab.workflows.replay.driver import ReplaySettings, Row, replay_once, verdict

_SECONDS = 50
_MOST_EVENTS = 4_000_000  # each takes about 300 bytes here
_EVENT = struct.Struct("<QQIHBB")


def files_for(path: Path) -> tuple[Path, Path]:
    """The trace's, and the C file's."""
    if path.suffix == ".c":
        return path.with_suffix(".csv"), path
    return path, path.with_suffix(".c") if path.name else path


def _moves(trace: Trace, count: int) -> list[Move]:
    ids: dict[int, int] = {}
    moves = []
    for number, (size, _, slot, stream, thread, is_free) in enumerate(
        islice(trace.events(), count), 1
    ):
        if not is_free:
            ids[slot] = number
        op = Op.FREE if is_free else Op.ALLOC
        moves.append(Move(size, id=ids[slot], op=op, stream=stream, thread=thread))
    return moves


class _Events(dict[Move, bytes]):
    """Each move is packed once, however many tries it is in. Its id is its slot."""

    def __missing__(self, move: Move) -> bytes:
        packed = _EVENT.pack(move.bytes, 0, move.id, move.stream, move.thread, move.op == Op.FREE)
        return self.setdefault(move, packed)


def _kind(failure: Row) -> tuple[str, ...]:
    said = (
        failure["message"].rpartition(": ")[2]
        if failure.get("unsound") or failure["cause"] == "crash"
        else ""
    )
    return failure["cause"], failure.get("op", ""), re.sub(r"0x\w+|\d+", "", said)


class _Failure:
    def __init__(
        self, row: Row, contender: Contender, settings: ReplaySettings, whole: Trace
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
        row = replay_once(self._trace(moves), self._contender, settings, settings.plan.limit)
        if row["completed"] or _kind(row["failure"]) != self._kind:
            return None
        self.row = row
        return moves[: row["failure"]["event"]]


def _scene(row: Row, contender: Contender, settings: ReplaySettings) -> reproducer.Scene:
    plan, failure = settings.plan, row["failure"]
    asked = case_runner.CheckSettings(plan._replace(limit=None), options=settings.options)
    described = case_runner.describe(contender.subject, asked)
    return reproducer.Scene(
        contender.subject,
        (*contender.options, *settings.options),
        [*described.capabilities, *described.promises],
        failure["message"].replace(f" ({failure['place']})", "", 1),
        plan.flags(),
        refusal=failure["cause"] not in ("crash", "timeout") and not failure["unsound"],
        limit_bytes=row["card_bytes"] if plan.limit and "limit" in described.capabilities else 0,
    )


def _with_path(command: str, word: str, old: Path, new: Path) -> str:
    before, after = (shell_command([word, str(path.absolute())]) for path in (old, new))
    return command.replace(before, after, 1)


def _cut(
    trace: Trace, row: Row, contender: Contender, settings: ReplaySettings, path: Path
) -> dict[str, Any] | str:
    """Or why it was not."""
    if (count := row["failure"]["event"]) > _MOST_EVENTS:
        return f"it came after over {_MOST_EVENTS:,} events, which is too many"
    failure = _Failure(row, contender, settings, trace)
    moves = _moves(trace, count)
    shrunk = shrink(moves, failure.attempt, _SECONDS)
    trace_file, c_file = (file.absolute() for file in files_for(path))
    saved = reproducer.save(shrunk, _scene(failure.row, contender, settings), trace_file, c_file)
    repro = _with_path(row["repro"], "replay", settings.path, trace_file)
    if settings.careful:
        again = trace_file.with_name(f"{trace_file.stem}-again.csv")
        repro = _with_path(repro, "--minimize", settings.careful, again)
    return saved | {"from_events": count, "repro": repro}


def minimize(
    result: Result, trace: Trace, contenders: list[Contender], settings: ReplaySettings, path: Path
) -> Result:
    rows, notes = list(result["allocators"]), list(result["notes"])
    for at, contender in enumerate(contenders):
        asked = settings._replace(fit=False)
        if rows[at]["completed"]:
            asked = asked._replace(careful=path)
            if (again := replay_once(trace, contender, asked, asked.plan.limit))["completed"]:
                continue
            del again["unimplemented"], again["kernels_skipped"]
            rows[at] |= again
        if not rows[at]["failure"]["event"]:
            continue
        if isinstance(cut := _cut(trace, rows[at], contender, asked, path), str):
            notes.append(f"the failure of {rows[at]['name']} was not minimized: {cut}")
            continue
        rows[at] |= {"shrunk": cut}
        break
    exit_code, summary = verdict(rows)
    if not any("shrunk" in row for row in rows):
        why = "nothing failed" if exit_code == errors.OK else "no event's failure was minimized"
        notes.append(f"{why}, so {path} was not written")
    return result | {"allocators": rows, "notes": notes, "exit_code": exit_code, "summary": summary}
