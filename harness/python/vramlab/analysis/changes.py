"""How a peak changed between two versions of a program, and which lines changed it."""

import difflib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from vramlab.results.compare import Compared, LineChange, SourceLine

_MOST_LINES = 20
_MOST_RIVALS = 60  # lines on each side that are each held against all the others
_LEAST_LIKENESS = 0.6
_LEAST_SHARE = 0.01  # of all that lines gained

_Pair = tuple[SourceLine, SourceLine]


def _same_text(base: list[SourceLine], new: list[SourceLine]) -> list[_Pair]:
    """Equal lines keep their order. Where one was added or removed, sizes show which."""
    base, new = (sorted(side, key=lambda one: one["line"]) for side in (base, new))
    if len(base) == len(new) or max(len(base), len(new)) > _MOST_RIVALS:
        return list(zip(base, new, strict=False))
    before, after = ([one["most_bytes"] for one in side] for side in (base, new))
    runs = difflib.SequenceMatcher(None, before, after).get_opcodes()
    return [
        pair
        for _, start, end, new_start, new_end in runs
        for pair in zip(base[start:end], new[new_start:new_end], strict=False)
    ]


def _edited(base: list[SourceLine], new: list[SourceLine]) -> list[_Pair]:
    """The most alike first."""
    likeness = {
        (i, j): difflib.SequenceMatcher(None, old["source"], line["source"]).ratio()
        + (old["most_bytes"] == line["most_bytes"]) / 2
        for (i, old), (j, line) in itertools.product(
            enumerate(base[:_MOST_RIVALS]), enumerate(new[:_MOST_RIVALS])
        )
    }
    chosen: dict[int, int] = {}
    for i, j in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[i, j] >= _LEAST_LIKENESS and i not in chosen and j not in chosen.values():
            chosen[i] = j
    return [(base[i], new[j]) for i, j in chosen.items()]


def _place(line: SourceLine) -> tuple[str, ...]:
    """With no debug information, only a site's name is known."""
    return (line["file"], line["function"]) if line["file"] else (line["site"] or "",)


def _named_file(line: SourceLine) -> tuple[str, ...]:
    return (PurePath(line["file"]).name, line["function"]) if line["file"] else _place(line)


# From the surest match to the least sure: the line moved in its function; its file moved; it moved
# to another function or file; it was edited.
_ROUNDS: Sequence[
    tuple[
        Callable[[SourceLine], object], Callable[[list[SourceLine], list[SourceLine]], list[_Pair]]
    ]
] = (
    (lambda line: (_place(line), line["source"]), _same_text),
    (lambda line: (_named_file(line), line["source"]), _same_text),
    (lambda line: line["source"] or _place(line), _same_text),
    (_named_file, _edited),
)


def _matched(
    base: Sequence[SourceLine], new: Sequence[SourceLine]
) -> Iterator[tuple[SourceLine | None, SourceLine]]:
    """Each new line, with what it was."""
    left = [{id(line): line for line in side} for side in (base, new)]
    for key_of, pair_up in _ROUNDS:
        groups: dict[object, list[list[SourceLine]]] = defaultdict(lambda: [[], []])
        for side, lines in enumerate(left):
            for line in lines.values():
                groups[key_of(line)][side].append(line)
        for olds, news in groups.values():
            for old, line in pair_up(olds, news):
                yield left[0].pop(id(old)), left[1].pop(id(line))
    yield from ((None, line) for line in left[1].values())


def grown_lines(base: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[LineChange]:
    """When a change moves the peak to another moment, lines that it did not touch hold more there.
    So those that have themselves grown come first."""
    changes: list[LineChange] = [
        {
            "site": line["site"],
            "base_site": old["site"] if old else None,
            "source": line["source"],
            "base_bytes": old["bytes"] if old else 0,
            "new_bytes": line["bytes"],
            "own_growth_bytes": line["most_bytes"] - (old["most_bytes"] if old else 0),
        }
        for old, line in _matched(base, new)
        if line["bytes"] > (old["bytes"] if old else 0)
    ]

    def rank(change: LineChange) -> tuple[int, int]:
        gain = change["new_bytes"] - change["base_bytes"]
        return max(min(gain, change["own_growth_bytes"]), 0), gain

    least = [_LEAST_SHARE * sum(ranks) for ranks in zip(*map(rank, changes), strict=True)]
    notable = (one for one in changes if rank(one)[0] > least[0] or rank(one)[1] > least[1])
    return sorted(notable, key=rank, reverse=True)[:_MOST_LINES]


def _lines_to_blame(base: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[LineChange]:
    """Where tensors peak at another moment than all memory does, each line is taken at its most."""
    at_most = ([line | {"bytes": line["most_bytes"]} for line in side] for side in (base, new))
    return grown_lines(base, new) or grown_lines(*at_most)


class Measure(NamedTuple):
    allocated: int = 0
    lines: Sequence[SourceLine] = ()
    reserved: int | None = None
    kinds: Sequence[tuple[str, int]] = ()


def compared(name: str, base: Measure, new: Measure, allowed: int) -> Compared:
    change, kinds = new.allocated - base.allocated, dict(base.kinds)
    return {
        "name": name,
        "verdict": "grew" if change > allowed else "shrank" if -change > allowed else "steady",
        "base_bytes": base.allocated,
        "new_bytes": new.allocated,
        "allowed_bytes": allowed,
        "base_reserved_bytes": base.reserved,
        "new_reserved_bytes": new.reserved,
        "lines": _lines_to_blame(base.lines, new.lines) if change > 0 else [],
        "kind_changes": {
            kind: amount - kinds.get(kind, 0)
            for kind, amount in new.kinds
            if amount != kinds.get(kind, 0)
        },
    }
