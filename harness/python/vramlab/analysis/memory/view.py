"""A history as one row of a result's `memory`. docs/reference/formats.md has the fields."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from vramlab.analysis.memory.address_map import address_map
from vramlab.analysis.memory.history import Block, History, Moment, Sample
from vramlab.capture.reader import RawStack
from vramlab.results.memory import MemoryHistory, MomentRow
from vramlab.results.rows import Place

DETAIL = 600  # of an address map; see address_map()
_MOST_HOLDERS = 32


class RefusedRequest(NamedTuple):
    bytes: int
    reason: str
    stack: RawStack


class Source(NamedTuple):
    """What a history's numbers stand for."""

    stack_of: Callable[[int], RawStack]  # an origin
    refusal_at: Callable[[Sample], RefusedRequest]
    segments_at: Callable[[Moment], list[Block]]
    has_addresses: bool = True


class ViewBuilder:
    """`locate` gives the fields that name a stack, and puts its frames in the result."""

    def __init__(self, locate: Callable[[RawStack], Place], detail: int = DETAIL) -> None:
        self._locate, self._detail = locate, detail

    def _with_blocks(self, row: MomentRow, moment: Moment, source: Source) -> MomentRow:
        blocks = [block for block in moment.blocks or [] if not block.is_segment]
        stacks = {origin: source.stack_of(origin) for origin in {one.origin for one in blocks}}
        counts, amounts = Counter(block.origin for block in blocks), Counter[int]()
        for block in blocks:
            amounts[block.origin] += block.bytes
        count_of, bytes_of = Counter[RawStack](), Counter[RawStack]()
        for origin, stack in sorted(stacks.items()):
            count_of[stack] += counts[origin]
            bytes_of[stack] += amounts[origin]
        largest = {stack: i for i, (stack, _) in enumerate(bytes_of.most_common(_MOST_HOLDERS))}
        holder_of = {origin: largest.get(stack, -1) for origin, stack in stacks.items()}
        return {
            **row,
            "blocks": len(blocks),
            "holders": [
                {**self._locate(stack), "count": count_of[stack], "bytes": bytes_of[stack]}
                for stack in largest
            ],
            "map": address_map(blocks, source.segments_at(moment), holder_of, self._detail)
            if source.has_addresses
            else None,
        }

    def _moment(self, moment: Moment, source: Source, start_ns: int) -> MomentRow:
        sample = moment.sample
        row: MomentRow = {
            "kind": moment.kind,
            "event": sample.event,
            "microseconds": max(sample.time_ns - start_ns, 0) // 1000 if start_ns else None,
            "live_bytes": sample.live,
            "held_bytes": sample.held,
        }
        if moment.refusal:
            refusal = source.refusal_at(sample)
            row |= {"number": moment.refusal, "bytes": refusal.bytes, "reason": refusal.reason}
            row = {**row, **self._locate(refusal.stack)}
        return row if moment.blocks is None else self._with_blocks(row, moment, source)

    def view(self, history: History, source: Source) -> MemoryHistory:
        samples = history.samples
        start_ns = next((sample.time_ns for sample in samples if sample.time_ns), 0)
        times = [max(sample.time_ns - start_ns, 0) // 1000 for sample in samples]
        held = [sample.held for sample in samples]
        return {
            "refusals": history.refusals,
            "timeline": {
                "event": [sample.event for sample in samples],
                "microseconds": times if start_ns else None,
                "live_bytes": [sample.live for sample in samples],
                "held_bytes": held if any(held) else None,
            },
            "moments": [self._moment(moment, source, start_ns) for moment in history.moments],
        }
