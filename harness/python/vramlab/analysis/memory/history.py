"""Reads a history through harness/traces/history.h, whose types these mirror."""

import ctypes
from array import array
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from vramlab.machine import layouts
from vramlab.traces.builder import library, raise_for

TAKE_BLOCK, GIVE_BLOCK, TAKE_SEGMENT, GIVE_SEGMENT, GIVE_ALL, REFUSE, NOTE_HELD = range(7)
_KINDS = ("peak", "refusal", "end")

_SPANS = 300
_MOST_MARKS = 200
_FIRST_REFUSALS, _LAST_REFUSALS = 4, 6
_MOST_BLOCKS = 300_000  # in all moments; beyond it, only the peak and the last refusal are drawn
_MOST_BLOCKS_AT_ONCE = 1 << 20  # each takes 300 bytes here
_WORD = (1 << 64) - 1

_OnSample = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_OnMoment = ctypes.CFUNCTYPE(
    None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint64
)


class _Reader(ctypes.Structure):
    _fields_ = (("spans", ctypes.c_uint64), ("sample", _OnSample), ("moment", _OnMoment))


class Step(NamedTuple):
    action: int
    event: int
    time_ns: int = 0
    address: int = 0
    bytes: int = 0
    origin: int = 0
    held: int = 0
    is_mapping: bool = False


class Sample(NamedTuple):
    event: int
    time_ns: int
    live: int
    held: int


class Block(NamedTuple):
    address: int
    bytes: int
    origin: int = 0
    is_segment: bool = False
    is_mapping: bool = False


class Moment(NamedTuple):
    kind: str
    refusal: int  # its number, from 1; else 0
    sample: Sample
    blocks: list[Block] | None  # None where it is only marked


class History:
    """`read` takes the C reader, and returns the problem that it met."""

    def __init__(self, read: Callable[[Any], int]) -> None:
        self.samples: list[Sample] = []
        self.moments: list[Moment] = []
        self.refusals = 0
        self._blocks_kept = 0
        reader = _Reader(_SPANS, _OnSample(self._on_sample), _OnMoment(self._on_moment))
        raise_for(read(ctypes.byref(reader)))

    @classmethod
    def of_steps(cls, steps: Iterable[Step]) -> "History":
        words = array("Q", (min(word, _WORD) for step in steps for word in step))
        start = ctypes.c_void_p(words.buffer_info()[0])
        count = ctypes.c_size_t(len(words) // len(Step._fields))
        return cls(lambda reader: library().vl_history_of_steps(start, count, reader))

    @staticmethod
    def _sample_at(address: int) -> Sample:
        return Sample._make(
            layouts.HISTORY_SAMPLE.unpack(ctypes.string_at(address, layouts.HISTORY_SAMPLE.size))
        )

    def _on_sample(self, sample: int) -> None:
        self.samples.append(self._sample_at(sample))

    def _on_moment(self, kind: int, sample: int, blocks: int, count: int, total: int) -> None:
        name, number = _KINDS[kind], 0
        is_wanted = name == "peak" or self._blocks_kept + count <= _MOST_BLOCKS
        if name == "refusal":
            number = self.refusals = self.refusals + 1
            is_outer = number <= _FIRST_REFUSALS or number > total - _LAST_REFUSALS
            is_wanted = number == total or (is_wanted and is_outer)
            if not is_wanted and number % -(-total // _MOST_MARKS):
                return
        kept = None
        if is_wanted and count <= _MOST_BLOCKS_AT_ONCE:
            self._blocks_kept += count
            content = ctypes.string_at(blocks, count * layouts.HISTORY_BLOCK.size) if count else b""
            kept = list(map(Block._make, layouts.HISTORY_BLOCK.iter_unpack(content)))
        self.moments.append(Moment(name, number, self._sample_at(sample), kept))
