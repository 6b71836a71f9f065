"""What a search found: telling whether other moves fail in the same way, and shrinking by that."""

from collections.abc import Callable
from typing import NamedTuple

from vramlab.shrinking.moves import Move, Op, pack, unpack
from vramlab.shrinking.shrink import Shrunk, shrink

_TRIES_TO_RECUR = 3
_OF_ORDER = {"race", "early_reuse"}  # the first only the simulator sees; the second, any GPU


class Symptom(NamedTuple):
    kind: str
    check: str  # the suite's own test that failed
    message: str

    def resembles(self, other: "Symptom") -> bool:
        return self[:2] == other[:2] or {self.kind, other.kind} <= _OF_ORDER


# Plays packed moves, and gives what went wrong, if anything, and the moves that were begun.
Play = Callable[[bytes], tuple[Symptom | None, bytes]]


def _with_uses(moves: list[Move]) -> list[Move]:
    quiet = {"fail_points": 0, "then_points": 0, "pause_points": 0}
    pairs = ((move._replace(op=Op.USE, **quiet), move)[move.op != Op.FREE :] for move in moves)
    return [move for pair in pairs for move in pair]


class Failure:
    def __init__(self, play: Play, symptom: Symptom, moves: list[Move]) -> None:
        self.moves = moves
        self.symptom = symptom  # of the latest moves that failed
        self._play = play
        self._is_bare_race_enough = True

    def _is_alike(self, symptom: Symptom) -> bool:
        is_enough = self._is_bare_race_enough or symptom.kind != "race"
        return is_enough and symptom.resembles(self.symptom)

    def _attempt(self, moves: list[Move]) -> list[Move] | None:
        # After a pause two threads may really race, and a short trace should not rest on luck.
        for _ in range(3 if any(move.pause_points for move in moves) else 1):
            symptom, played = self._play(pack(moves))
            if not symptom or not self._is_alike(symptom):
                return None
        self.symptom = symptom or self.symptom
        return unpack(played)

    def recurs(self) -> bool:
        tries = (self._play(pack(self.moves))[0] for _ in range(_TRIES_TO_RECUR))
        return any(symptom and self._is_alike(symptom) for symptom in tries)

    def shrink(self, seconds: float) -> Shrunk:
        shrunk = shrink(self.moves, self._attempt, seconds)
        # With work held back, any GPU shows the harm.
        if self.symptom.kind == "race" and shrunk.minimal:
            self._is_bare_race_enough = False
            if (gated := self._attempt(_with_uses(shrunk.moves))) is not None:
                shrunk = shrink(gated, self._attempt, seconds)
        return shrunk
