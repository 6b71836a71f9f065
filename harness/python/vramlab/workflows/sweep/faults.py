"""A fault is addressed by its call's stack, so it falls on the same call however threads race."""

import functools
import os
import re
from typing import NamedTuple

from vramlab.capture.reader import RawFrame, RawStack

_WORD = 2**64 - 1
_NAME = re.compile(r"([0-9a-f]{12}|[^/,]+:\d+|)/([1-9]\d{0,18})/(\d{1,3})(?:/(\d{1,9}))?")


class Fault(NamedTuple):
    at: str  # a stack's address; FILE:LINE, for any stack through that line; or empty, for any
    nth: int  # among the calls from there
    within: int = 0  # the depth of the program's own frame, if a framework may retry beneath it
    rank: str = ""

    def __str__(self) -> str:
        return "/".join(map(str, self)).removesuffix("/")

    @property
    def has_address(self) -> bool:
        return bool(self.at) and ":" not in self.at

    def keys(self) -> list[str]:
        """As a rule has them."""
        keys = [f"{'stack' if ':' in self.at else 'at'}={self.at}"] if self.at else []
        keys += [f"nth={self.nth}"]
        keys += [f"process={self.rank}"] if self.rank else []
        return keys + ([f"within={self.within}"] if self.within else [])


def chain_name(faults: tuple[Fault, ...]) -> str:
    return ",".join(map(str, faults))


def parse_chain(text: str) -> tuple[Fault, ...]:
    """Raises ValueError for what chain_name() did not write."""
    faults = []
    for name in text.split(","):
        if not (found := _NAME.fullmatch(name)):
            raise ValueError(name)
        faults.append(Fault(found[1], int(found[2]), int(found[3]), found[4] or ""))
    return tuple(faults)


def hash_step(state: int, value: int) -> int:
    state = (state ^ value) * 0x9E3779B97F4A7C15 & _WORD
    return state ^ state >> 32


@functools.cache
def _frame_hash(frame: RawFrame) -> int:
    file, function, position = frame
    names = os.fsencode(f"{file.rpartition('/')[2]}\0{function}\0")
    return hash_step(functools.reduce(hash_step, (byte + 1 for byte in names), 1), position)


def address_of(stack: RawStack) -> str:
    """core/origin.c computes the same."""
    return f"{functools.reduce(hash_step, map(_frame_hash, stack), 1) >> 16 | 1:012x}"
