"""Who kept the tensors, as frameworks/census/keepers.py found, and which of them are at fault."""

import json
from collections import Counter
from typing import NamedTuple

from vramlab.analysis.causes.evidence import Evidence
from vramlab.base.text import plural, size
from vramlab.capture.reader import Capture
from vramlab.results.run_causes import Cause

_LONG_COLLECTION, _MOST_NAMED = 5, 3
_MANY_PASSES = 3  # of one line in one module; two may be a model with two inputs

_CURES = {
    "exception": "retry outside the `except` block, and store the error's text in its place",
    "garbage": "gc.collect() would free it; better, break the cycle or use a weak reference",
    "view": "keep a .clone() or a .cpu() of the view, so that its base can be freed",
    "graph": "keep .detach() or .item() of it, or use torch.no_grad() where no gradient is needed",
    "outlived": "drop it before the next attempt",
    "collection": "bound it, or move its tensors to the CPU",
}


class Keeper(NamedTuple):
    how: str
    name: str  # of a variable and its fields; of a class, for garbage
    function: str  # whose variable that is
    length: int  # if it is a collection
    device: int
    bytes: int
    tensors: int
    shown: int  # the bytes that its views show
    repeats: int  # the most tensors from one line in one module
    origins: list[list[int]]  # the largest: a number, its bytes, and those older than an error

    def __str__(self) -> str:
        if not self.name:
            return "the exception that is being handled"
        where = f" in {self.function}()" if self.function else ""
        items = f" ({plural(self.length, 'item')})" if self.length else ""
        return f"`{self.name}`{where}{items}"

    @property
    def phrase(self) -> str:
        """To follow "kept by"."""
        return {
            "exception": f"the frames of an exception in {self}"
            if self.name
            else f"the frames of {self}",
            "garbage": f"garbage in a reference cycle, through {self}",
            "view": f"views in {self}, which show only {size(self.shown)}",
            "graph": f"the autograd graph of {self}",
            "working graph": f"the autograd graph of {self}",
            "native": f"native code, through {self}",
        }.get(self.how, str(self))


class Census(NamedTuple):
    occasion: str
    earlier_error: int  # the serial at the error before it, or 0
    keepers: list[Keeper]


def censuses(capture: Capture, process: int) -> list[Census]:
    """In the order in which they were taken."""
    texts = (note.text for note in capture.notes if note[:2] == (process, "keepers"))
    return [
        Census(
            found["occasion"], found["earlier_error"], [Keeper(**row) for row in found["keepers"]]
        )
        for found in map(json.loads, texts)
    ]


def keeper_of(
    capture: Capture, process: int, origins: set[int], across_errors: bool = False
) -> Keeper | None:
    """The one that has been seen with most of what these origins made. With `across_errors`, only
    what lasted from one error to the next counts."""

    def share(keeper: Keeper) -> int:
        rows = (row for row in keeper.origins if row[0] in origins)
        return sum(older if across_errors else amount for _, amount, older in rows)

    named = (
        keeper
        for census in reversed(censuses(capture, process))
        for keeper in census.keepers
        if share(keeper) and (keeper.name or keeper.how == "exception")
    )
    return max(named, key=share, default=None)


def _outlived(evidence: Evidence, process: int, census: Census, keeper: Keeper) -> int:
    """The bytes from before the last recovery, of lines that have run again since."""
    older = Counter[str]()
    for origin, _, amount in keeper.origins:
        older[evidence.site(process, origin)] += amount
    again = {
        evidence.site(process, one.origin)
        for one in evidence.accounts
        if older.total() and one.process == process and one.last_serial > census.earlier_error
    }
    return sum(amount for site, amount in older.items() if site in again)


def _cause(evidence: Evidence, process: int, census: Census, keeper: Keeper) -> Cause | None:
    kind, amount, verb = keeper.how, keeper.bytes, "is kept by"
    if kind == "view":
        amount -= keeper.shown
    elif kind == "graph" and keeper.repeats < (2 if keeper.length > 1 else _MANY_PASSES):
        kind = "variable"  # any step has one
    if (
        kind in ("variable", "native", "model")
        and keeper.name
        and (older := _outlived(evidence, process, census, keeper))
    ):
        kind, amount, verb = "outlived", older, "outlived an earlier recovery from this error, in"
    elif keeper.how == "variable" and min(keeper.length, keeper.repeats) >= _LONG_COLLECTION:
        kind = "collection"  # and not one with a tensor for each layer
    if kind not in _CURES:
        return None
    origin = keeper.origins[0][0]
    shown = size(amount if kind == "outlived" else keeper.bytes)
    message = f"{shown} {verb} {keeper.phrase}; it was made{evidence.at(process, origin)}"
    return evidence.cause(kind, process, origin, message, _CURES[kind], amount)


def _merged(keepers: list[Keeper]) -> list[Keeper]:
    """Garbage is freed together, and so is a chain of exceptions; each is named by its largest."""
    merged: dict[object, Keeper] = {}
    for index, keeper in enumerate(keepers):
        key = keeper.how if keeper.how in ("garbage", "exception") else index
        first = merged.get(key)
        merged[key] = first._replace(bytes=first.bytes + keeper.bytes) if first else keeper
    return list(merged.values())


def _at_last_error(evidence: Evidence, process: int, device: int) -> Census:
    errors = [one for one in censuses(evidence.capture, process) if one.occasion == "error"]
    last = errors[-1] if errors else Census("error", 0, [])
    return last._replace(keepers=_merged([one for one in last.keepers if one.device == device]))


def faults(evidence: Evidence, process: int, device: int, least_bytes: int) -> list[Cause]:
    """Those of the process's last error that hold at least so much, largest first."""
    census = _at_last_error(evidence, process, device)
    found = (
        _cause(evidence, process, census, one) for one in census.keepers if one.bytes >= least_bytes
    )
    large = [cause for cause in found if cause and (cause["bytes"] or 0) >= least_bytes]
    return sorted(large, key=lambda cause: -(cause["bytes"] or 0))


def largest(evidence: Evidence, process: int, device: int, least_bytes: int) -> list[Cause]:
    """For an error at which nothing was at fault: one row, if a few variables kept most."""
    keepers = _at_last_error(evidence, process, device).keepers
    large = [one for one in keepers if one.name and one.bytes >= least_bytes]
    named = [one for one in large if one.how != "model"][:_MOST_NAMED]  # the kinds tell of those
    if not named:
        return []
    message = f"{size(named[0].bytes)} was kept by {named[0].phrase}"
    message += "".join(f", {size(one.bytes)} by {one.phrase}" for one in named[1:])
    total = sum(one.bytes for one in named)
    return [evidence.cause("variables", process, named[0].origins[0][0], message, "", total)]
