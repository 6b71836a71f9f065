"""Cutting a failing sequence down, by trying it with parts left out or made plainer."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vramlab.shrinking.moves import ON_A_BLOCK, PER_THREAD, Move, Op

# Plays the moves. If they fail in the same way, it returns those that had a part in it.
Attempt = Callable[[list[Move]], list[Move] | None]
Change = Callable[[Move], Move]


_FIRST_SPARE_ID = 1 << 28


class Shrunk(NamedTuple):
    moves: list[Move]
    minimal: bool  # no one block or move can go; otherwise time ran out


class _OutOfTimeError(Exception):
    pass


def _replacing(**pairs: tuple[int, int]) -> Change:
    def change(move: Move) -> Move:
        found = {name: new for name, (old, new) in pairs.items() if getattr(move, name) == old}
        return move._replace(**found)

    return change


def _plainer_sizes(size: int) -> list[int]:
    rounder = (1024, 1 << 20, 1 << max(size.bit_length() - 1, 0))
    return [other for other in dict.fromkeys(rounder) if other < size]


def _changes_to_all() -> Iterator[Change]:
    yield lambda move: move._replace(fail_points=0, then_points=0)
    yield lambda move: move._replace(pause_points=0)
    yield lambda move: move._replace(thread=0)
    yield lambda move: move._replace(device=0, current=0)
    yield lambda move: move._replace(current=0)
    yield lambda move: move._replace(stream=0)
    yield lambda move: move._replace(alignment=0)


def _changes_of_values(moves: list[Move]) -> Iterator[Change]:
    for thread in sorted({move.thread for move in moves} - {0})[:8]:
        yield _replacing(thread=(thread, 0))
    streams = {move.stream for move in moves}
    if PER_THREAD in streams:
        yield _replacing(stream=(PER_THREAD, min({*range(1, len(streams) + 1)} - streams)))
    for size in sorted({move.bytes for move in moves if move.op == Op.ALLOC})[:32]:
        for plainer in _plainer_sizes(size):
            yield _replacing(bytes=(size, plainer))


def _plainer_moves(move: Move) -> Iterator[Move]:
    if move.fail_points:
        yield move._replace(fail_points=0, then_points=0)
        yield move._replace(then_points=0)
        yield move._replace(error=0)
    yield move._replace(pause_points=0)


def _with_own_ids(moves: list[Move]) -> list[Move]:
    """So that a move about no block can be left out by its id, as a block's moves are."""
    numbered = enumerate(moves, _FIRST_SPARE_ID)
    return [move if move.op in ON_A_BLOCK else move._replace(id=n) for n, move in numbered]


def _with_ids_in_order(moves: list[Move]) -> list[Move]:
    ids: dict[int, int] = {}
    return [
        move._replace(id=ids.setdefault(move.id, len(ids) + 1) if move.op in ON_A_BLOCK else 0)
        for move in moves
    ]


def _with_lowest_numbers(moves: list[Move]) -> list[Move]:
    streams, threads = {PER_THREAD: PER_THREAD, 0: 0}, {0: 0}
    return [
        move._replace(
            stream=streams.setdefault(move.stream, len(streams) - 1),
            thread=threads.setdefault(move.thread, len(threads)),
        )
        for move in moves
    ]


class _Shrinker:
    def __init__(self, moves: list[Move], attempt: Attempt, seconds: float) -> None:
        self.moves = moves
        self._attempt = attempt
        self._deadline = time.monotonic() + seconds
        self._refused: set[int] = set()

    def accepts(self, candidate: list[Move]) -> bool:
        key = hash(tuple(candidate))
        if candidate == self.moves or key in self._refused:
            return False
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError
        if (played := self._attempt(candidate)) is None:
            self._refused.add(key)
            return False
        self.moves = played
        return True

    def _parts(self) -> list[int]:
        """The ids, with those that matter last at the end. A live block matters to the end."""
        latest_first = list(dict.fromkeys(move.id for move in reversed(self.moves)))
        live = {move.id for move in self.moves if move.op == Op.ALLOC}
        live -= {move.id for move in self.moves if move.op == Op.FREE}
        latest_first[1:] = sorted(latest_first[1:], key=lambda part: part not in live)
        creation = {move.id for move in self.moves[:1] if move.op == Op.CREATE}
        return [part for part in reversed(latest_first) if part not in creation]

    def _accepts_without(self, parts: list[int]) -> bool:
        dropped = set(parts)
        return self.accepts([move for move in self.moves if move.id not in dropped])

    def keep_the_end(self) -> None:
        """Most failures owe nothing to the distant past, and short tries are cheap."""
        parts, kept = self._parts(), 1
        while 4 * kept < len(parts) and not self._accepts_without(parts[:-kept]):
            kept *= 4

    def drop_blocks(self) -> None:
        parts = self._parts()
        width = len(parts) + 1
        while width > 1 and parts:
            width, start = (min(width, len(parts)) + 1) // 2, 0
            while start < len(parts):
                if self._accepts_without(parts[start : start + width]):
                    left = {move.id for move in self.moves}
                    parts = [part for part in parts if part in left]
                else:
                    start += width

    def drop_moves(self) -> None:
        for at in reversed(range(len(self.moves))):
            if at < len(self.moves) and self.moves[at].op != Op.ALLOC:
                self.accepts(self.moves[:at] + self.moves[at + 1 :])

    def apply(self, changes: Iterator[Change]) -> None:
        for change in changes:
            self.accepts([change(move) for move in self.moves])

    def make_moves_plainer(self) -> None:
        for at in reversed(range(len(self.moves))):
            for plainer in _plainer_moves(self.moves[at]) if at < len(self.moves) else ():
                if self.accepts([*self.moves[:at], plainer, *self.moves[at + 1 :]]):
                    break

    def run(self) -> None:
        self.keep_the_end()
        before = None
        while before != self.moves:
            before = self.moves
            self.drop_blocks()
            self.apply(_changes_to_all())
            self.drop_moves()
            self.make_moves_plainer()
            self.apply(_changes_of_values(self.moves))
        self.accepts(_with_lowest_numbers(self.moves))


def shrink(moves: list[Move], attempt: Attempt, seconds: float) -> Shrunk:
    """`moves` are known to fail. So are those returned, which were the last to."""
    shrinker = _Shrinker(_with_own_ids(moves), attempt, seconds)
    try:
        shrinker.run()
    except _OutOfTimeError:
        return Shrunk(_with_ids_in_order(shrinker.moves), minimal=False)
    return Shrunk(_with_ids_in_order(shrinker.moves), minimal=True)
