"""What a search found: telling whether other moves fail in the same way, and shrinking by that."""

import re
from collections.abc import Callable

from vramlab.shrinking.moves import Move, Op, pack, unpack
from vramlab.shrinking.shrink import Shrunk, shrink

# Plays packed moves, and gives the verdict, its message, and the moves that were begun.
Play = Callable[[bytes], tuple[str, str, bytes]]

_TRIES_TO_RECUR = 3
_SEEN_BEHIND_A_GATE = "was still to read|found it overwritten"


def kind_of_failure(verdict: str, message: str) -> str:
    """Equal for two failures that differ only in their sizes, addresses, streams and calls."""
    if re.search(f"races with|{_SEEN_BEHIND_A_GATE}", message):
        return "order"
    head = re.split("left behind|nothing in its way|the last call was", message)[0]
    particulars = r"\w+\([^()]*\)|0x[0-9a-f]+|\d+( bytes?| [KMG]iB)?|the default|a per-thread"
    return f"{verdict} {''.join(re.sub(particulars, '', head).split())}"


def _with_uses(moves: list[Move]) -> list[Move]:
    quiet = {"fail_points": 0, "then_points": 0, "pause_points": 0}
    pairs = ((move._replace(op=Op.USE, **quiet), move)[move.op != Op.FREE :] for move in moves)
    return [move for pair in pairs for move in pair]


class Failure:
    def __init__(self, play: Play, verdict: str, message: str, moves: list[Move]) -> None:
        self.moves = moves
        self.message = message  # of the latest moves that failed
        self._play = play
        self._kind = kind_of_failure(verdict, message)
        self._must_match = ""

    def _attempt(self, moves: list[Move]) -> list[Move] | None:
        # After a pause two threads may really race, and a short trace should not rest on luck.
        for _ in range(3 if any(move.pause_points for move in moves) else 1):
            verdict, message, played = self._play(pack(moves))
            is_alike = verdict != "pass" and kind_of_failure(verdict, message) == self._kind
            if not is_alike or not re.search(self._must_match, message):
                return None
        self.message = message
        return unpack(played)

    def recurs(self) -> bool:
        tries = (self._play(pack(self.moves))[:2] for _ in range(_TRIES_TO_RECUR))
        return any(kind_of_failure(*tried) == self._kind for tried in tries)

    def shrink(self, seconds: float) -> Shrunk:
        shrunk = shrink(self.moves, self._attempt, seconds)
        # Only the simulator sees a bare race. With work held back, any GPU shows the harm.
        if "races with" in self.message and shrunk.minimal:
            self._must_match = _SEEN_BEHIND_A_GATE
            if (gated := self._attempt(_with_uses(shrunk.moves))) is not None:
                shrunk = shrink(gated, self._attempt, seconds)
        return shrunk
