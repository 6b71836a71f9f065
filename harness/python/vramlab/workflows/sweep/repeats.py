"""Knows a trial that went as an earlier one did, from the bytes of its capture alone.

The trials of one stack in a loop mostly differ only in counts that no verdict reads. Reading and
judging each capture would cost more than running its trial.
"""

import io
import struct
from collections import deque
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from vramlab.capture.reader import origin_key
from vramlab.machine import layouts

_TALLY, _EVENT, _ORIGIN, _HOLDERS, _DROPPED = 1, 3, 8, 9, 21
_RULE = 1  # the cause of an event
_KEPT_MODELS = 8


def _span(before: str, fields: str) -> slice:
    start = struct.calcsize(f"<{before}")
    return slice(start, start + struct.calcsize(f"<{fields}"))


_PIDS, _GRANTED = _span("", "2Q"), _span("2Q", "Q")
_TIME_TO_THREAD, _MATCH = _span("", "8QI"), _span("8QIiHBBhHQI", "I")
_SUCCEEDED, _FAILED = _span("IB?h", "Q"), _span("IB?hQ", "Q")


class Model(NamedTuple):
    name: int
    mask: int
    pattern: int

    def masks(self, chunks: list[bytes]) -> list[bytes]:
        whole = io.BytesIO(self.mask.to_bytes(sum(map(len, chunks)), "little"))
        return [whole.read(len(chunk)) for chunk in chunks]


def _records(chunks: list[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """Each one's kind, where its payload lies in the joined chunks, and the payload."""
    base = 0
    for chunk in chunks:
        start = layouts.TWO_WORDS.size
        while start < len(chunk):
            kind, length = layouts.TWO_WORDS.unpack_from(chunk, start)
            start += layouts.TWO_WORDS.size
            yield kind, base + start, chunk[start : start + length]
            start += length + -length % 8
        base += len(chunk)


def _mask(chunks: list[bytes], usual: Collection[bytes], counts_retries: bool) -> int:
    """Ones for every byte but those that are known not to bear on a trial's entry."""
    mask, records = bytearray(b"\xff") * sum(map(len, chunks)), list(_records(chunks))
    has_dropped = any(kind == _DROPPED for kind, _, _ in records)
    for kind, start, payload in records:
        spans = [slice(len(payload), len(payload) + -len(payload) % 8)]
        if kind == _TALLY:
            spans += [_PIDS] if has_dropped else [_PIDS, _GRANTED]
        elif kind == _EVENT and payload[layouts.EVENT_CAUSE_OFFSET] == _RULE:
            spans += [_TIME_TO_THREAD, _MATCH]
        elif kind == _HOLDERS:
            spans.append(slice(0, len(payload)))
        elif kind == _ORIGIN and origin_key(payload) in usual:
            spans += [] if counts_retries and any(payload[_FAILED]) else [_SUCCEEDED]
        for span in spans:
            mask[start + span.start : start + span.stop] = bytes(span.stop - span.start)
    return int.from_bytes(mask, "little")


class Repeats:
    def __init__(self, usual: Collection[bytes]) -> None:
        self._usual = usual
        self._models: dict[Hashable, deque[Model]] = {}

    def find(self, key: Hashable, chunks: list[bytes]) -> Model | None:
        """A trial with the same key whose capture was alike."""
        if models := self._models.get((key, *map(len, chunks))):
            content = int.from_bytes(b"".join(chunks), "little")
            for model in models:
                if content & model.mask == model.pattern:
                    return model
        return None

    def add(self, name: int, key: Hashable, chunks: list[bytes], counts_retries: bool) -> None:
        mask = _mask(chunks, self._usual, counts_retries)
        models = self._models.setdefault((key, *map(len, chunks)), deque(maxlen=_KEPT_MODELS))
        models.appendleft(Model(name, mask, int.from_bytes(b"".join(chunks), "little") & mask))
