"""What a search case is asked and what it answers: `search_record` in search/sequence.h."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vramlab.machine import layouts

USUAL_SEQUENCES = 48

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
    each_alone: bool = False
    skipped: int = 0  # sequences that were played before, which count towards `sequences`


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


def write(folder: Path, order: Order) -> None:
    moves = order.given or b""
    seconds = order.budget_seconds, order.stuck_seconds, order.deadline_seconds
    budget, stuck, deadline = (int(min(each, 1e9) * 1000) for each in seconds)
    asked = order.given is not None, min(order.sequences, 1 << 62), budget, order.each_alone
    header = layouts.SEARCH_HEADER.pack(
        *asked, stuck, deadline, order.skipped, 0, 0, 0, len(moves) // _MOVE_BYTES, 0
    )
    (folder / "search").write_bytes(header + moves)


def read(folder: Path) -> Played:
    with (folder / "search").open("rb") as file:
        sequences, moves, faults, pauses, _, reached = layouts.SEARCH_HEADER.unpack(
            file.read(layouts.SEARCH_HEADER.size)
        )[6:]
        return Played(
            sequences, moves, faults, pauses, file.read(min(reached, 1 << 18) * _MOVE_BYTES)
        )
