"""A sequence of moves: as allocator/search/sequence.h has it, and as a CSV file."""

import contextlib
import csv
import enum
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vramlab.base.text import read_text
from vramlab.errors import VramlabError, did_you_mean
from vramlab.machine import layouts, native
from vramlab.traces.table import whole_number

MOST_MOVES = 1 << 18
PER_THREAD = -1

_LARGEST_FILE = 64 << 20
_COLUMNS = ("op", "id", "bytes", "stream", "thread", "device", "current", "alignment")
_INJECTIONS = ("fail", "error", "then", "pause")
# Any other column is refused, since it may be a fault under another name.
_REMARKS = ("", "comment", "comments", "note", "notes", "remark", "remarks")
_MOST_CELLS = MOST_MOVES * len(_COLUMNS + _INJECTIONS)
_MOST = {"id": MOST_MOVES - 1, "bytes": (1 << 64) - 1, "stream": 4, "thread": 3, "device": 1}
_MOST |= {"current": 1, "alignment": 1 << 31, "error": 999}


class Op(enum.IntEnum):
    SKIPPED = 0
    CREATE = 1
    ALLOC = 2
    FREE = 3
    USE = 4
    RECORD = 5
    FINISH = 6
    SYNC = 7
    RELEASE = 8
    ROOM = 9
    RENEW = 10
    RECYCLE = 11
    EXIT = 12
    RESUME = 13


ON_A_BLOCK = frozenset((Op.ALLOC, Op.FREE, Op.USE, Op.RECORD, Op.FINISH))


class Move(NamedTuple):
    bytes: int = 0
    fail_points: int = 0
    then_points: int = 0
    pause_points: int = 0
    id: int = 0
    alignment: int = 0
    error: int = 0
    fail_nth: int = 0
    pause_nth: int = 0
    pause_after: int = 0
    op: int = Op.SKIPPED
    stream: int = 0
    thread: int = 0
    device: int = 0
    current: int = 0


def pack(moves: Iterable[Move]) -> bytes:
    return b"".join(layouts.MOVE.pack(*move) for move in moves)


def unpack(packed: bytes) -> list[Move]:
    moves = map(Move._make, layouts.MOVE.iter_unpack(packed))
    return [move for move in moves if move.op != Op.SKIPPED]


def points_text(points: int) -> str:
    return "+".join(name for bit, name in enumerate(native.point_names()) if points >> bit & 1)


def _cells(move: Move) -> dict[str, object]:
    cells: dict[str, object] = {name: getattr(move, name) or "" for name in _COLUMNS}
    cells |= dict.fromkeys(_INJECTIONS, "") | {"op": Op(move.op).name.lower()}
    if move.op in (Op.ALLOC, Op.FREE, Op.USE, Op.RECORD):
        stream = "per-thread" if move.stream == PER_THREAD else move.stream
        cells |= {"stream": stream, "thread": move.thread}
    if move.op in (Op.ALLOC, Op.ROOM):
        cells["bytes"] = move.bytes
    if move.fail_points:
        cells["fail"] = f"{points_text(move.fail_points)} {move.fail_nth}"
        cells |= {"error": move.error or "", "then": points_text(move.then_points)}
    if move.pause_points:
        side = "after" if move.pause_after else "before"
        cells["pause"] = f"{side} {points_text(move.pause_points)} {move.pause_nth}"
    return cells


def to_text(moves: Iterable[Move]) -> str:
    """With only the columns that it needs, so that `replay` reads one of allocations and frees."""
    rows = [_cells(move) for move in moves]
    rare = (*_COLUMNS[4:], *_INJECTIONS)
    columns = [*_COLUMNS[:4], *(name for name in rare if any(row[name] for row in rows))]
    lines = [columns, *([str(row[name]) for name in columns] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


def _points(text: str) -> int:
    names = native.points_named(text) if text else []
    return sum(1 << native.point_names().index(name) for name in names)


def _number(row: dict[str, str], name: str) -> int:
    text = row.get(name) or "0"
    if name == "stream" and text == "per-thread":
        return PER_THREAD
    with contextlib.suppress(ValueError):
        if 0 <= (number := whole_number(text)) <= _MOST[name]:
            return number
    raise VramlabError(f"the {name} '{text[:40]}' is not a whole number up to {_MOST[name]}")


def _call(text: str, sides: str, example: str) -> tuple[str, int, int]:
    if not text:
        return "", 0, 0
    if not (parts := re.fullmatch(rf"({sides}) *(\S+) +([1-9][0-9]{{0,3}})", text)):
        raise VramlabError(f"'{text[:60]}' does not name a call; write it as '{example}'")
    return parts[1], _points(parts[2]), int(parts[3])


def _move(row: dict[str, str]) -> Move:
    names = [op.name.lower() for op in Op if op]
    if row["op"] not in names:
        hint = did_you_mean(row["op"], names) or f"; the ops are {', '.join(names)}"
        raise VramlabError(f"there is no op '{row['op'][:40]}'{hint}")
    _, fail_points, fail_nth = _call(row.get("fail", ""), "", "event.record 1")
    side, pause_points, pause_nth = _call(
        row.get("pause", ""), "before|after", "before event.record 1"
    )
    numbers = {name: _number(row, name) for name in _MOST}
    if numbers["alignment"] & (numbers["alignment"] - 1):
        raise VramlabError(f"the alignment {numbers['alignment']} is not a power of two")
    return Move(
        op=Op[row["op"].upper()],
        fail_points=fail_points,
        fail_nth=fail_nth,
        then_points=_points(row.get("then", "")),
        pause_points=pause_points,
        pause_nth=pause_nth,
        pause_after=side == "after",
        **numbers,
    )


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """From the header on."""
    try:
        if (text := read_text(path, _LARGEST_FILE)) is None:
            raise VramlabError(f"{path} is over 64 MiB, which is too large; use `vramlab replay`")
        lines, separator = text.count("\n"), max(",;\t", key=text.count)
        if lines > MOST_MOVES:
            raise VramlabError(f"{path} has over {MOST_MOVES - 1} moves; use `vramlab replay`")
        if text.count(separator) > _MOST_CELLS:
            raise VramlabError(f"{path} has more columns than a move has; remove the others")
        reader = csv.reader(io.StringIO(text), delimiter=separator)
        rows = [
            (reader.line_num, [" ".join(cell.lower().split()) for cell in row]) for row in reader
        ]
    except OSError as error:
        raise VramlabError(f"cannot read the trace {path}: {error.strerror}") from error
    except csv.Error as error:
        raise VramlabError(f"{path} is not CSV text; give a trace that a search wrote") from error
    rows = [(line, row) for line, row in rows if any(row) and not row[0].startswith(("#", "```"))]
    return list(itertools.dropwhile(lambda row: "op" not in row[1], rows))


def read(path: Path) -> Sequence[Move]:
    rows = _rows(path)
    if len(rows) < 2:
        raise VramlabError(f"{path} needs a header such as op,id,bytes,stream, and then its moves")
    if len(rows) > MOST_MOVES:
        raise VramlabError(f"{path} has over {MOST_MOVES - 1} moves; use `vramlab replay`")
    header = rows[0][1]
    for name in {*header} - {*_COLUMNS, *_INJECTIONS, *_REMARKS}:
        hint = did_you_mean(name, (*_COLUMNS, *_INJECTIONS)) or "; remove it"
        raise VramlabError(f"{path} has the unknown column '{name[:40]}'{hint}")
    moves = []
    for line, cells in rows[1:]:
        try:
            if any(cells[len(header) :]):
                raise VramlabError("the row has more fields than the header")
            moves.append(_move({"op": ""} | dict(zip(header, cells, strict=False))))
        except VramlabError as error:
            raise VramlabError(f"{path}, line {line}: {error}") from None
    return moves
