"""A capture's refusals, misuse and leaks as rows of a result: what happened, where, and why."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from vramlab.analysis.refusals import seen_events
from vramlab.base.text import size
from vramlab.capture import reader
from vramlab.capture.reader import KINDS, REFUSALS, Capture, Event, KeptTensor, RawStack
from vramlab.machine import native
from vramlab.machine.plan import Plan

if TYPE_CHECKING:
    from vramlab.capture.stacks import Resolver
    from vramlab.results.rows import Finding, Holder, Place, Refusal

PAGE_BYTES = 2 << 20
# A handler may make a flag or a message while it has the error in hand. A retry takes more.
_RETRY_SHARE = 1 / 16

_MADE_AND_FREED_BY = {
    "device": ("device memory", "cudaFree"),
    "managed": ("managed memory", "cudaFree"),
    "pooled": ("stream-ordered memory", "cudaFreeAsync"),
    "pinned": ("pinned host memory", "cudaFreeHost"),
    "registered": ("registered host memory", "cudaHostUnregister"),
    "mapping": ("a virtual-memory mapping", "cuMemUnmap"),
    "reservation": ("a reserved address range", "cuMemAddressFree"),
    "array": ("an array", "cudaFreeArray"),
    "handle": ("a physical allocation", "cuMemRelease"),
    "event": ("an event", "cudaEventDestroy"),
    "stream": ("a stream", "cudaStreamDestroy"),
    "pool": ("a memory pool", "cudaMemPoolDestroy"),
}


def needed_limit(event: Event) -> int | None:
    """The least limit that would have let a refused call through."""
    if event.cause == "limit" or (event.cause == "device" and event.ordinal):
        return event.charged + (event.wanted or -(-event.bytes // PAGE_BYTES) * PAGE_BYTES)
    return None


def _what_was_wrong(event: Event) -> str:
    kind = KINDS[event.which] if event.which < len(KINDS) else ""
    what, right_call = _MADE_AND_FREED_BY.get(kind, ("something else", "its own call"))
    return {
        "double-free": "it was freed already",
        "foreign-free": "CUDA did not give it to this process",
        "interior-free": f"it lies {size(event.handle - event.detail)} into {what} at "
        f"{event.detail:#x}; free a block by its start",
        "wrong-kind-free": f"it is {what}, which {right_call} frees",
    }.get(event.cause, "its cause is unknown to this vramlab; upgrade")


class Explainer:
    """`mentioned` collects the stacks that its rows refer to."""

    def __init__(self, capture: Capture, plan: Plan) -> None:
        self._capture = capture
        self._plan = plan
        self.mentioned: dict[RawStack, Place] = {}

    @property
    def stacks(self) -> Resolver:
        from vramlab.capture.stacks import resolver

        return resolver(self._plan.own_code)

    def locate(self, stack: RawStack) -> Place:
        if not self.mentioned:
            self.stacks.prefetch(origin.stack for origin in self._capture.origins.values())
        if stack not in self.mentioned:
            self.mentioned[stack] = self.stacks.locate(stack)
        return self.mentioned[stack]

    def _holders(self, event: Event) -> list[Holder]:
        capture = self._capture
        rows: list[Holder] = [
            {
                **self.locate(capture.stack_of(holder.process, holder.origin)),
                "process": holder.process,
                "count": holder.blocks or None,
                "bytes": holder.bytes,
            }
            for holder in capture.holders.get(event, [])
        ]
        return sorted(rows, key=lambda row: -row["bytes"])

    def _refusal(self, event: Event, is_seen: bool) -> Refusal:
        rules = self._plan.rules
        rule = rules[event.which] if event.cause == "rule" and event.which < len(rules) else None
        error = native.error_name(event.result)
        limit = "the pinned limit" if event.point.startswith("host.") else "limit"
        reason = {
            "rule": f"rule {rule or 'of a scope'} ({error})",
            "limit": f"{limit} ({size(event.charged)} of {size(event.limit)} in use)",
            "device": "the device is full",
            "sticky": "an earlier sticky error",
            "framework": "the framework ran out of memory",
        }[event.cause]
        what = f"allocation {event.ordinal}, {event.call}" if event.ordinal else event.call
        what += f" of {size(event.bytes)}" if event.bytes else ""
        what += f" on device {event.device}" if event.device > 0 else ""
        on_device = event.device >= 0
        return {
            "reason": event.cause,
            "rule": rule,
            "ordinal": event.ordinal or None,
            "point": event.point,
            "call": event.call,
            "bytes": event.bytes,
            "device": event.device if on_device else None,
            "process": event.process,
            "error": error,
            "message": f"{what}: {reason}",
            **self.locate(self._capture.stack_of(event.process, event.origin)),
            "limit_bytes": event.limit if on_device else None,
            "held_bytes": event.charged if on_device else None,
            "needed_limit_bytes": needed_limit(event),
            "holders": self._holders(event),
            "seen": is_seen,
        }

    def refusals(self, most: int | None = None) -> list[Refusal]:
        events = [event for event in self._capture.failures if event.cause in REFUSALS]
        seen = set(seen_events(self._capture))
        return [self._refusal(event, event in seen) for event in events[:most]]

    def _reported(self, finding: reader.Finding) -> Finding:
        stack_of, message = self._capture.stack_of, finding.message
        if made := stack_of(finding.process, finding.block_origin):
            freed = stack_of(finding.process, finding.free_origin)
            fate = f" and freed at {self.stacks.site(freed).name}" if freed else ""
            message += f" (the block was made at {self.stacks.site(made).name}{fate})"
        return {
            "kind": finding.kind,
            "message": message,
            "process": finding.process,
            **self.locate(stack_of(finding.process, finding.origin)),
        }

    def findings(self) -> list[Finding]:
        """Misuse, races, and whatever else the program's processes reported."""
        capture = self._capture
        misuse: list[Finding] = [
            {
                "kind": "foreign-free" if event.cause == "interior-free" else event.cause,
                "message": f"{event.call} of {event.handle:#x}: {_what_was_wrong(event)}",
                "process": event.process,
                **self.locate(capture.stack_of(event.process, event.origin)),
            }
            for event in capture.failures
            if event.cause not in REFUSALS
        ]
        misuse += map(self._reported, dict.fromkeys(capture.findings))
        races: list[Finding] = [{"kind": "race", "message": text} for text in capture.noted("race")]
        return misuse + races

    def _error_chains(self) -> list[list[KeptTensor]]:
        """The tensors of errors that lived at once, as when each retry is inside the last one's
        handler. Those die newest first."""
        by_error: dict[tuple[int, int], list[KeptTensor]] = {}
        for tensor in self._capture.kept_tensors:
            by_error.setdefault((tensor.process, tensor.error), []).append(tensor)
        chains: list[list[KeptTensor]] = []
        for (process, error), tensors in by_error.items():
            if tensors[0].bytes_since < sum(one.bytes for one in tensors) * _RETRY_SHARE:
                continue
            if chains and chains[-1][-1].process == process and chains[-1][-1].error > error:
                chains[-1] += tensors
            else:
                chains.append(tensors)
        return chains

    def kept_by_error(self) -> str | None:
        """Says so if the program retried while a caught error kept tensors alive."""
        chains = self._error_chains()
        if not chains:
            return None
        by_site = Counter[str]()
        for tensor in max(chains, key=lambda chain: sum(one.bytes for one in chain)):
            stack = self._capture.stack_of(tensor.process, tensor.origin)
            by_site[self.stacks.site(stack).name] += tensor.bytes
        where = "".join(f"; {size(n)} from {site}" for site, n in by_site.most_common(3))
        return (
            f"the out-of-memory exception kept {size(by_site.total())} alive while the program "
            f"went on allocating{where}; retry outside the `except` block, and keep no reference "
            "to the exception"
        )

    def held_at_exit(self) -> list[Holder]:
        """By stack, largest first."""
        blocks, held_bytes = Counter[RawStack](), Counter[RawStack]()
        for origin in self._capture.origins.values():
            if origin.held.blocks and not origin.is_of_tensors:
                blocks[origin.stack] += origin.held.blocks
                held_bytes[origin.stack] += origin.held.bytes
        return [
            {**self.locate(stack), "count": blocks[stack], "bytes": amount}
            for stack, amount in held_bytes.most_common()
        ]
