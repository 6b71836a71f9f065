"""The life of each block of memory, from a capture's events."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vramlab.capture.reader import REFUSALS, Capture, Event
from vramlab.capture.stacks import Resolver
from vramlab.results.profile import AllocationSite

_KINDS = {
    **dict.fromkeys(("alloc.device", "alloc.async", "alloc.managed", "alloc.vmm"), "device"),
    **dict.fromkeys(("host.alloc", "host.register"), "pinned"),
    "tensor": "tensor",
}
# Handles, addresses and tensors' addresses can be equal, so each has a space of its own.
_SPACES = {
    **dict.fromkeys(("alloc.vmm", "free.vmm"), "handle"),
    **dict.fromkeys(("tensor", "free.tensor"), "tensor"),
    **dict.fromkeys(("host.register", "host.unregister"), "registration"),
}
_FREES = ("free.device", "free.async", "free.vmm", "free.tensor", "host.free", "host.unregister")
_SURVIVE_A_RESET = ("alloc.async", "alloc.vmm", "tensor")

Key = tuple[int, str, int]  # a process, a space and a handle


@dataclass(slots=True)
class Block:
    serial: int
    made: Event
    address: int  # 0 while it has none
    references: int = 1  # its handle, and each of its mappings

    @property
    def kind(self) -> str:
        return _KINDS[self.made.point]


class Step(NamedTuple):
    action: str  # "alloc", "free" or "refusal"
    event: Event
    block: Block | None = None


class _Ledger:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._live: dict[Key, Block] = {}
        self._mappings: dict[tuple[int, int], tuple[Block, int]] = {}  # with their sizes
        self._late_frees = Counter[Key]()

    def _release(self, block: Block, event: Event) -> None:
        block.references -= 1
        if not block.references:
            self.steps.append(Step("free", event, block))

    def _allocate(self, key: Key, event: Event) -> None:
        # A call is recorded as it returns, so another thread's free of this address may come later.
        if earlier := self._live.get(key):
            self._release(earlier, event)
            self._late_frees[key] += 1
        has_address = event.point != "alloc.vmm" and "Array" not in event.call
        self._live[key] = Block(len(self.steps), event, event.handle * has_address)
        self.steps.append(Step("alloc", event, self._live[key]))

    def _free(self, key: Key, event: Event) -> None:
        if self._late_frees[key]:
            self._late_frees[key] -= 1
        elif block := self._live.pop(key, None):
            self._release(block, event)

    def _map(self, event: Event) -> None:
        if block := self._live.get((event.process, "handle", event.detail)):
            block.references += 1
            block.address = block.address or event.handle
            self._mappings[event.process, event.handle] = block, event.bytes

    def _unmap(self, event: Event) -> None:
        address = event.handle
        while address < event.handle + event.bytes and (event.process, address) in self._mappings:
            block, length = self._mappings.pop((event.process, address))
            self._release(block, event)
            address += length

    def _reset(self, event: Event) -> None:
        for key, block in list(self._live.items()):
            is_there = (block.made.process, block.made.device) == (event.process, event.device)
            if is_there and block.made.point not in _SURVIVE_A_RESET:
                self._release(self._live.pop(key), event)

    def take(self, event: Event) -> None:
        key = event.process, _SPACES.get(event.point, "address"), event.handle
        if event.cause in REFUSALS:
            self.steps.append(Step("refusal", event))
        elif event.result:
            pass
        elif event.point in _KINDS and event.handle:
            self._allocate(key, event)
        elif event.point in _FREES:
            self._free(key, event)
        elif event.point == "vmm.map":
            self._map(event)
        elif event.point == "vmm.unmap":
            self._unmap(event)
        elif event.point == "device.reset":
            self._reset(event)


def steps_of(capture: Capture) -> list[Step]:
    """In order of time."""
    ledger = _Ledger()
    for event in capture.events():
        ledger.take(event)
    return sorted(ledger.steps, key=lambda step: step.event.time_ns)


def changes(steps: list[Step]) -> Iterator[tuple[Block, int]]:
    """Each step's block, with the bytes that it adds or takes away."""
    for action, _, block in steps:
        if block:
            yield block, block.made.bytes if action == "alloc" else -block.made.bytes


def sites(capture: Capture, steps: list[Step], stacks: Resolver) -> list[AllocationSite]:
    """Largest first, by the most that each held at once."""
    stacks.prefetch(origin.stack for origin in capture.origins.values())
    rows: dict[tuple[str | None, str], AllocationSite] = {}
    by_origin: dict[tuple[int, int, str], AllocationSite] = {}

    def row_of(event: Event) -> AllocationSite:
        key = event.process, event.origin, _KINDS[event.point]
        if key not in by_origin:
            place = stacks.locate(capture.stack_of(*key[:2]))
            empty: AllocationSite = {
                "site": place["site"],
                "kind": key[2],
                "count": 0,
                "refused": 0,
                "bytes": 0,
                "peak_bytes": 0,
                "held_bytes": 0,
            }
            by_origin[key] = rows.setdefault((place["site"], key[2]), empty)
        return by_origin[key]

    for action, event, block in steps:
        if not block:
            if event.point in _KINDS:
                row_of(event)["refused"] += 1
            continue
        row, size = row_of(block.made), block.made.bytes
        if action == "alloc":
            row["count"] += 1
            row["bytes"] += size
        row["held_bytes"] += size if action == "alloc" else -size
        row["peak_bytes"] = max(row["peak_bytes"], row["held_bytes"])
    return sorted(rows.values(), key=lambda row: (-row["peak_bytes"], -row["bytes"]))
