"""What a program holds, by site, measured so that two moments or two runs can be compared."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from vramlab.base.text import plural, size
from vramlab.capture.reader import (
    HANDLE_KINDS,
    MEMORY_KINDS,
    REFUSALS,
    Capture,
    Dropped,
    Held,
    Origin,
    RawStack,
)
from vramlab.capture.stacks import Resolver
from vramlab.frameworks.caches import cache_of

# A cache makes these as it sees fit, and keeps them.
_CACHES_HANDLES = ("mapping", "reservation", "event")
# A framework keeps what these take for it: its pinned blocks, and its libraries' handles.
_FRAMEWORK = re.compile(r"/(libtorch_(cuda|cpu)[^/]*|cupy(_backends)?/.*)\.so$")
_KEPT_BY_CUPY = re.compile(r"/(pinned_memory\.|libcu(?!da)|libnccl)[^/]*$")

Place = tuple[str, str]  # a site and a point


class Holding(NamedTuple):
    stack: RawStack  # empty if none was taken
    point: str
    held: Held


def _is_a_frameworks_own(origin: Origin, stacks: Resolver) -> bool:
    if origin.for_cache or origin.is_of_tensors or cache_of(origin.stack):
        return origin.for_cache
    files = [frame[0] for frame in origin.stack[: stacks.own_depth(origin.stack)]]
    callers = list(filter(_FRAMEWORK.search, files))
    return bool(callers) and ("/libtorch" in callers[0] or any(map(_KEPT_BY_CUPY.search, files)))


def _was_a_fresh_start(
    capture: Capture, row: Dropped, stacks: Resolver, usual: Collection[Place]
) -> bool:
    """A reset that only a failure path makes, before it starts again, is its way of freeing."""
    process, ending = capture.processes[row.process], capture.origins.get((row.process, row.ending))
    return (
        process.granted > row.granted
        and any(cause in process.causes for cause in REFUSALS)
        and not (ending and (stacks.site(ending.stack).name, ending.point) in usual)
    )


def _dropped(
    capture: Capture, stacks: Resolver, only: Collection[int], usual: Collection[Place]
) -> list[Dropped]:
    return [
        row
        for row in capture.dropped
        if row.process in only and not _was_a_fresh_start(capture, row, stacks, usual)
    ]


def holdings(
    capture: Capture,
    stacks: Resolver,
    only: Collection[int] | None = None,
    usual: Collection[Place] = (),
) -> Iterator[Holding]:
    """The memory that all processes, or `only` those, hold or held as a context ended. Tensors
    count, and not what their framework keeps for reasons of its own."""
    only = capture.processes if only is None else only
    rest = [
        held
        for number, process in capture.processes.items()
        for kind, held in process.held.items()
        if number in only and kind in (*MEMORY_KINDS, "tensor", "pinned_tensor")
    ]
    blocks, total = sum(held.blocks for held in rest), sum(held.bytes for held in rest)
    origins = [
        origin
        for (number, _), origin in capture.origins.items()
        if number in only and origin.held.blocks
    ]
    blocks -= sum(origin.held.blocks for origin in origins)
    total -= sum(origin.held.bytes for origin in origins)
    for row in _dropped(capture, stacks, only, usual):
        if origin := capture.origins.get((row.process, row.origin)):
            origins.append(origin._replace(held=row.held))
        elif row.kind in MEMORY_KINDS:
            blocks, total = blocks + row.held.blocks, total + row.held.bytes
    stacks.prefetch(origin.stack for origin in origins)
    for origin in origins:
        if not _is_a_frameworks_own(origin, stacks):
            yield Holding(origin.stack, origin.point, origin.held)
    if blocks > 0:
        yield Holding((), "", Held(blocks, total))


class Holdings(NamedTuple):
    bytes: int
    handles: Counter[str]
    by_place: Counter[Place]

    def joined(self, other: "Holdings") -> "Holdings":
        """The more of each."""
        return Holdings(
            max(self.bytes, other.bytes),
            self.handles | other.handles,
            self.by_place | other.by_place,
        )

    def beyond(self, other: "Holdings") -> "Holdings":
        return Holdings(
            max(self.bytes - other.bytes, 0),
            self.handles - other.handles,
            self.by_place - other.by_place,
        )

    def leaked(self, clean: "Holdings", usual: Collection[Place]) -> "Holdings":
        """Each of the `usual` places, which clean runs reach, may hold what it holds in those. Any
        other place is a fallback, and may stand in for what the usual ones now lack."""
        extra = self.by_place - clean.by_place
        fallbacks = Counter({place: n for place, n in extra.items() if place not in usual})
        lacking = (clean.by_place - self.by_place).total()
        excused = min(fallbacks.total(), lacking)
        shown = extra - fallbacks if fallbacks.total() <= lacking else extra
        return Holdings(extra.total() - excused, self.handles - clean.handles, shown)

    @property
    def is_empty(self) -> bool:
        return not self.bytes and not self.handles

    @property
    def amount(self) -> str:
        parts = [plural(count, kind) for kind, count in self.handles.items()]
        return " and ".join(([size(self.bytes)] if self.bytes else []) + parts)

    @property
    def where(self) -> str:
        """Clauses to end a message with."""
        places = self.by_place.most_common(3) if self.bytes else []
        return "".join(f"; {size(amount)} from {site}" for (site, _), amount in places)


NOTHING = Holdings(0, Counter(), Counter())


def place_of(stack: RawStack, point: str, stacks: Resolver) -> Place:
    """Any line may be the one that makes a cache grow, so a cache is one place."""
    cache = point in ("alloc.device", "alloc.vmm") and cache_of(stack)
    return (f"the cache of {cache}", "") if cache else (stacks.site(stack).name, point)


def measure(
    capture: Capture,
    stacks: Resolver,
    only: Collection[int] | None = None,
    usual: Collection[Place] = (),
) -> Holdings:
    only = capture.processes if only is None else only
    counts = [
        (number, kind, held.blocks)
        for number, process in capture.processes.items()
        for kind, held in process.held.items()
        if number in only
    ]
    counts += [(r.process, r.kind, r.held.blocks) for r in _dropped(capture, stacks, only, usual)]
    handles, by_place = Counter[str](), Counter[Place]()
    for number, kind, count in counts:
        if kind in HANDLE_KINDS and not (
            kind in _CACHES_HANDLES and capture.processes[number].tensors
        ):
            handles[kind] += count
    for one in holdings(capture, stacks, only, usual):
        by_place[place_of(one.stack, one.point, stacks)] += one.held.bytes
    return Holdings(by_place.total(), handles, +by_place)
