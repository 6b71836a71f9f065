"""What a search case is asked and what it answers: `search_record` in search/sequence.h."""

import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

USUAL_SEQUENCES = 12

_HEADER = struct.Struct("<11Q")
_MOVE_BYTES = 56


class Search(NamedTuple):
    """As the user asked for it."""

    budget: float | None = None  # seconds, for the whole check
    sequences: int | None = None
    sequences_by_case: Mapping[str, int] = {}  # as a certificate has them
    trace: Path | None = None
    given: bytes | None = None  # its moves, packed
    reproducers: Path | None = None  # with no folder for them, failures are not shrunk


class Order(NamedTuple):
    stuck_seconds: float
    deadline_seconds: float
    sequences: int = 1
    budget_seconds: float = 0
    given: bytes | None = None  # packed moves, in place of random ones


class Played(NamedTuple):
    sequences: int
    moves: int
    faults: int
    pauses: int
    latest: bytes  # the packed moves that the last sequence had begun

    @property
    def latest_count(self) -> int:
        return len(self.latest) // _MOVE_BYTES


def is_search(case_id: str) -> bool:
    return case_id.startswith("alloc.search.")


def missed(given: bytes, played: Played) -> str:
    """Why these moves, which passed, have not shown what they were written for."""
    from vramlab.search.moves import unpack

    asked, made = unpack(given), unpack(played.latest)
    for field, what in ("fail_points", "fault"), ("pause_points", "pause"):
        if sum(bool(getattr(m, field)) for m in made) < sum(bool(getattr(m, field)) for m in asked):
            return f"a {what} of the trace never came about: the subject made no such call there"
    return "" if made else "no event of the trace could be played"


def write(folder: Path, order: Order) -> None:
    moves = order.given or b""
    seconds: Sequence[float] = order.budget_seconds, order.stuck_seconds, order.deadline_seconds
    times = (int(min(each, 1e9) * 1000) for each in seconds)
    asked = order.given is not None, min(order.sequences, 1 << 62), *times
    header = _HEADER.pack(*asked, 0, 0, 0, 0, len(moves) // _MOVE_BYTES, 0)
    (folder / "search").write_bytes(header + moves)


def read(folder: Path) -> Played:
    with (folder / "search").open("rb") as file:
        sequences, moves, faults, pauses, _, reached = _HEADER.unpack(file.read(_HEADER.size))[5:]
        return Played(
            sequences, moves, faults, pauses, file.read(min(reached, 1 << 18) * _MOVE_BYTES)
        )
