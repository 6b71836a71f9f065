"""What a program holds, measured so that two moments or two runs can be compared."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from vramlab.base.text import plural, size
from vramlab.capture.reader import HANDLE_KINDS, MEMORY_KINDS, Capture, RawStack
from vramlab.capture.stacks import Resolver

# A cache makes these as it sees fit, and keeps them.
_CACHES_HANDLES = ("mapping", "reservation", "event")


class Holdings(NamedTuple):
    bytes: int
    handles: Counter[str]
    by_site: Counter[str]

    def joined(self, other: "Holdings") -> "Holdings":
        """The more of each."""
        return Holdings(
            max(self.bytes, other.bytes), self.handles | other.handles, self.by_site | other.by_site
        )

    def beyond(self, other: "Holdings") -> "Holdings":
        return Holdings(
            max(self.bytes - other.bytes, 0),
            self.handles - other.handles,
            self.by_site - other.by_site,
        )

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
        sites = self.by_site.most_common(3) if self.bytes else []
        return "".join(f"; {size(amount)} from {site}" for site, amount in sites)


NOTHING = Holdings(0, Counter(), Counter())


def measure(capture: Capture, stacks: Resolver, only: Collection[int] | None = None) -> Holdings:
    """Of all processes, or `only` those. Where tensors are followed they count, and not the cache
    that serves them, which grows for reasons of its own."""
    total, handles, by_stack = 0, Counter[str](), Counter[RawStack]()
    for number, process in capture.processes.items():
        if only is None or number in only:
            ignored = _CACHES_HANDLES if process.tensors else ()
            for kind, held in process.held.items():
                total += held.bytes if kind in (*MEMORY_KINDS, "tensor") else 0
                handles[kind] += held.blocks if kind in HANDLE_KINDS and kind not in ignored else 0
    for (number, _), origin in capture.origins.items():
        if only is not None and number not in only:
            continue
        if origin.for_cache:
            total -= origin.held.bytes
        else:
            by_stack[origin.stack] += origin.held.bytes
    by_site = Counter[str]()
    for stack, amount in (+by_stack).items():
        by_site[stacks.site(stack).name] += amount
    return Holdings(total, +handles, by_site)
