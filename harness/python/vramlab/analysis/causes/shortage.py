"""Why the last request that the program saw fail found no room."""

from collections.abc import Iterator

from vramlab.analysis.causes import keepers
from vramlab.analysis.causes.evidence import Evidence
from vramlab.analysis.refusals import seen_events
from vramlab.base.text import size
from vramlab.capture.accounts import HOST, Balance
from vramlab.capture.reader import Event
from vramlab.frameworks.caches import cache_of
from vramlab.results.run_causes import Cause

_NOTABLE = 1 / 10  # of what was live, or of the capacity
_MUCH_OUTSIDE = 1 / 4  # less may be what a framework's own libraries take
_SLACK = 1 / 20  # real allocators lose this much of the capacity, so it is not what is wrong
_UNSEEN_OVERHEAD = 2 << 30  # contexts and code take no more of a real card
_MOST_KEEPERS = 3
_ALWAYS_FAULTS = ("exception", "garbage")


class _Shortage:
    def __init__(self, evidence: Evidence, event: Event, balance: Balance) -> None:
        self._evidence, self._event, self._balance = evidence, event, balance
        self._process, self._gaps = event.process, balance.shortfall
        self._asked, self._live = balance.shortfall.bytes, balance.refusal.live
        holders = evidence.capture.holders.get(event, [])
        self._others = {one.process: one.bytes for one in holders if not one.origin}
        self._capacity = event.limit
        taken = self._live + balance.context_bytes + sum(self._others.values())
        self._spare = self._capacity - taken - self._asked
        origin = balance.shortfall.origin
        self._request = f"{size(self._asked)}{evidence.at(event.process, origin)}"
        self._cache = cache_of(evidence.capture.stack_of(event.process, origin))

    def _cause(self, kind: str, message: str, cure: str = "", amount: int | None = None) -> Cause:
        return self._evidence.cause(kind, self._process, self._gaps.origin, message, cure, amount)

    def _met_cuda(self) -> bool:
        causes = self._evidence.capture.processes[self._process].causes
        return "limit" in causes or "device" in causes

    def _of_the_cache(self) -> Cause | None:
        """The request would have fitted, but for the way in which the cache was laid out."""
        idle, largest = self._gaps.idle, self._gaps.largest_idle
        if self._spare < 0 or idle < max(self._asked - self._spare, self._capacity * _SLACK):
            return None
        if largest >= self._asked and self._gaps.pending_events:
            message = (
                f"{size(largest)} had been freed, but another stream's work on it was still "
                f"pending, so {self._request} was refused"
            )
            return self._cause(
                "pending", message, "synchronise that stream first, or ask again", largest
            )
        if largest >= self._asked:
            message = (
                f"{size(largest)} of the cache was idle, but set aside for another stream or a "
                f"graph's pool, so {self._request} was refused"
            )
            return self._cause(
                "other-pool", message, "use one stream, or let graphs share a pool", largest
            )
        if self._spare < self._capacity * _SLACK:
            return None
        message = (
            f"fragmentation: {self._request} was refused with {size(self._spare + self._asked)} "
            f"unused, since {size(idle)} of that lay in the cache, in pieces of at most "
            f"{size(largest)}"
        )
        cure = "allocate what grows once, at its full size"
        if cache_of(self._evidence.capture.stack_of(self._process, self._gaps.origin)) == "PyTorch":
            cure += ", or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"
        return self._cause("fragmentation", message, cure, idle)

    def _of_neighbours(self) -> Iterator[Cause]:
        least, capture = self._capacity * _NOTABLE, self._evidence.capture
        if (total := sum(self._others.values())) >= least:
            names = ", ".join(map(capture.name_of, sorted(self._others)[:8]))
            message = (
                f"{size(total)} of {capture.name_of(self._process)}'s device was held by {names}"
            )
            yield self._cause(
                "other-process", message, "give each process a device of its own", total
            )
        outside = self._balance.refusal.by_role[0]
        if self._event.point == "tensor" and outside >= self._capacity * _MUCH_OUTSIDE:
            message = f"{size(outside)} was taken from CUDA outside the framework's allocator"
            rows = [
                one
                for one in self._evidence.accounts
                if (one.process, one.device, one.role) == (*self._balance[:2], 0)
            ]
            origin = max(rows, key=lambda one: one.at_peak(self._balance)[1]).origin
            message += f", most of it{self._evidence.at(self._process, origin)}"
            yield self._evidence.cause("outside", self._process, origin, message, "", outside)
        elif self._event.point != "tensor" and self._gaps.idle >= max(self._asked, least):
            message = (
                f"{size(self._gaps.idle)} lay idle in a framework's cache, where {self._request} "
                "could not use it"
            )
            yield self._cause("idle-cache", message, "empty the cache first", self._gaps.idle)

    def _of_capacity(self) -> Cause:
        who, capacity = self._evidence.who(self._process), size(self._capacity)
        asked = f"{who} asked for {self._request}"
        if self._asked > self._capacity:
            return self._cause(
                "capacity", f"{asked}, which alone is more than the {capacity} there was"
            )
        if not self._met_cuda():
            message = f"{asked} with {size(self._live)} live, and met the framework's own cap"
            return self._cause("cap", message, "raise its memory fraction, or its pool's limit")
        unseen = self._capacity - self._event.charged - self._asked
        if unseen > _UNSEEN_OVERHEAD:
            message = (
                f"{asked}, and at least {size(unseen)} of the device was held outside this run"
            )
            return self._cause("other-program", message, "`nvidia-smi` lists who uses it", unseen)
        held = (
            f"in the cache of {self._cache}"
            if self._event.point != "tensor" and self._cache
            else "live"
        )
        short = (
            f", and was {size(-self._spare)} short" if self._spare < 0 else ", which left no room"
        )
        return self._cause(
            "capacity", f"{asked} with {size(self._live)} {held} of {capacity}{short}"
        )

    def causes(self) -> list[Cause]:
        least = max(int(self._live * _NOTABLE), 1)
        if self._asked > self._capacity:
            return [self._of_capacity()]
        part = self._evidence, self._process, self._event.device, least
        kept = keepers.faults(*part)[:_MOST_KEEPERS]
        first = [cause for cause in kept if cause["kind"] in _ALWAYS_FAULTS]
        rest = [*(cause for cause in kept if cause not in first), *self._of_neighbours()]
        rest.sort(key=lambda cause: -(cause["bytes"] or 0))
        if layout := self._of_the_cache():
            return [*first, layout, *rest]
        return [*first, *rest, self._of_capacity(), *([] if kept else keepers.largest(*part))]


def _of_pinned_limit(evidence: Evidence, event: Event) -> Cause:
    message = (
        f"{evidence.who(event.process)} asked to pin {size(event.bytes)}"
        f"{evidence.at(event.process, event.origin)}, with {size(event.charged)} of the pinned "
        f"limit of {size(event.limit)} in use"
    )
    return evidence.cause("pinned-limit", event.process, event.origin, message, "", event.charged)


def causes(evidence: Evidence) -> list[Cause]:
    """The most telling first."""
    for event in seen_events(evidence.capture)[-1:]:
        if (event.cause, event.device) == ("limit", HOST):
            return [_of_pinned_limit(evidence, event)]
        balance = evidence.balances.get((event.process, event.device))
        if (
            event.cause not in ("rule", "sticky")
            and balance
            and balance.shortfall.bytes
            and event.limit
        ):
            return _Shortage(evidence, event, balance).causes()
    return []
