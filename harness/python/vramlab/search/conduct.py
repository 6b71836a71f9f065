"""From a search case that has failed to its short trace and C file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vramlab.errors import VramlabError
from vramlab.search import reproducer
from vramlab.search.moves import PER_THREAD, Move, Op, pack, unpack
from vramlab.search.shrinking import Shrunk, shrink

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


class _Failure:
    def __init__(self, play: Play, verdict: str, message: str) -> None:
        self._play = play
        self._kind = kind_of_failure(verdict, message)
        self.message = message
        self.must_match = ""

    def attempt(self, moves: list[Move]) -> list[Move] | None:
        verdict, message, played = self._play(pack(moves))
        if verdict == "pass" or kind_of_failure(verdict, message) != self._kind:
            return None
        if not re.search(self.must_match, message):
            return None
        self.message = message
        return unpack(played)


def shrink_failure(
    play: Play, failed: tuple[str, str, bytes], seconds: float
) -> tuple[Shrunk, str] | None:
    """Also gives the short one's message. None if the sequence does not fail by itself."""
    failure, moves = _Failure(play, *failed[:2]), unpack(failed[2])
    if all(failure.attempt(moves) is None for _ in range(_TRIES_TO_RECUR)):
        return None
    shrunk = shrink(moves, failure.attempt, seconds)
    # Only the simulator sees a bare race. With work held back, any GPU shows the harm.
    if "races with" in failure.message and shrunk.minimal:
        failure.must_match = _SEEN_BEHIND_A_GATE
        if (gated := failure.attempt(_with_uses(shrunk.moves))) is not None:
            shrunk = shrink(gated, failure.attempt, seconds)
    return shrunk, failure.message


def _way_out(shrunk: Shrunk) -> dict[str, str]:
    needed = {
        "per_thread_stream": any(move.stream == PER_THREAD for move in shrunk.moves),
        "recycled_stream": any(move.op == Op.RECYCLE for move in shrunk.moves),
    }
    word = next((word for word in needed if needed[word] and shrunk.minimal), None)
    return (
        {"note": f"if its contract leaves this out, use --declare excludes={word}"} if word else {}
    )


def save(shrunk: Shrunk, scene: reproducer.Scene, folder: Path, case_id: str) -> dict[str, Any]:
    """A folder that cannot be written costs the files, and never the verdict."""
    subject = Path(scene.subject.name).name.replace(".so", "")
    stem = re.sub(r"[^\w.-]+", "-", f"{subject[:100]}-{case_id}", flags=re.ASCII)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        files = folder / f"{stem}.csv", folder / f"{stem}.c"
        return reproducer.save(shrunk, scene, *files) | _way_out(shrunk)
    except (OSError, VramlabError) as error:
        note = f"its files were not written ({error}); name another folder with --reproducers"
        return reproducer.summary(shrunk, scene.message) | {"note": note}
