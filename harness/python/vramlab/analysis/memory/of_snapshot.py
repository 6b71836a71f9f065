"""The view of a PyTorch snapshot, a profiler's trace or an RMM log."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from vramlab.analysis.memory import history
from vramlab.analysis.memory.history import Block, History, Moment, Step
from vramlab.analysis.memory.view import RefusedRequest, Source, ViewBuilder
from vramlab.capture.reader import RawStack
from vramlab.results.memory import MemoryView
from vramlab.results.rows import Place
from vramlab.traces.builder import ALLOCATE, FREE, REFUSED
from vramlab.traces.recording import EntryRecording

_ACTIONS = {ALLOCATE: history.TAKE_BLOCK, FREE: history.GIVE_BLOCK, REFUSED: history.REFUSE}


def _sum_of_ranges(ranges: Iterable[tuple[int, int, int, bool]]) -> Iterator[Block]:
    """A segment that cannot grow ends where the next begins; those that can are joined later."""
    depths, fixed_starts = Counter[int](), Counter[int]()
    for address, size, sign, grows in ranges:
        depths[address] += sign
        depths[address + size] -= sign
        fixed_starts[address] += 0 if grows else sign
    edges = sorted(edge for edge in depths if depths[edge] or fixed_starts[edge] > 0)
    depth = 0
    for start, end in itertools.pairwise(edges):
        depth += depths[start]
        if depth > 0:
            yield Block(start, end - start, is_segment=True, is_mapping=fixed_starts[start] <= 0)


def views(recording: EntryRecording, locate: Callable[[RawStack], Place]) -> list[MemoryView]:
    origins: dict[RawStack, int] = {(): 0}
    refusals: dict[int, RefusedRequest] = {}

    def steps() -> Iterator[Step]:
        live = set()
        for action, place, time_us, address, size, reserved, stack, _ in recording.entries():
            if action == REFUSED:
                refusals[place] = RefusedRequest(size, "framework", stack)
            elif action == ALLOCATE and address in live:  # recording can leave frees out
                yield Step(history.GIVE_BLOCK, place, address=address, held=reserved)
            elif action == ALLOCATE:
                live.add(address)
            elif action == FREE:
                live.discard(address)
            origin = origins.setdefault(stack, len(origins))
            kind = history.NOTE_HELD if action is None else _ACTIONS[action]
            size *= action == ALLOCATE
            yield Step(kind, place, time_us * 1000, address, size, origin, reserved)

    def segments_at(moment: Moment) -> list[Block]:
        return list(_sum_of_ranges(recording.segment_changes(moment.sample.event)))

    read = History.of_steps(steps())
    if not read.samples:
        return []
    stack_of = list(origins).__getitem__
    source = Source(stack_of, lambda at: refusals[at.event], segments_at, recording.has_addresses)
    failure = recording.failure
    is_known = failure and failure.refused_by in ("device", "cap")
    row: MemoryView = {
        "process": recording.chosen.process,
        "device": recording.chosen.device,
        "level": recording.level,
        "limit_bytes": failure.capacity_bytes if failure and is_known else None,
        "cut": recording.cut and f"the history is not whole: {recording.cut}",
        "views": 1,
        **ViewBuilder(locate).view(read, source),
    }
    return [row]
