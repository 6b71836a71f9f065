"""Where a program's own code has read its process id, random bytes or the clock.

All copies share what their original has read, and the clock runs on while that is stopped.
copier/sources.c keeps the counts.
"""

import os
from collections import Counter
from pathlib import Path

from vramlab.capture.reader import RawFrame
from vramlab.capture.stacks import Resolver
from vramlab.machine import layouts
from vramlab.trials.copies import UnsafeError

_MOST_PLACES = 2048
_COUNT_BYTES = 8
_CLOCK = b"T"
_SHARED_BY_COPIES = {b"I": "its process id", b"R": "random bytes"}

ClockReadings = Counter[RawFrame]


class Sources:
    def __init__(self, session: Path, stacks: Resolver) -> None:
        self._session, self._stacks = f"{session}/", stacks
        self.file = os.open(session / "sources", os.O_RDWR | os.O_CREAT, 0o600)
        self._frames: dict[bytes, tuple[bytes, RawFrame | None]] = {}

    def read(self) -> bytes:
        used = int.from_bytes(os.pread(self.file, _COUNT_BYTES, 0), "little")
        return os.pread(self.file, _COUNT_BYTES + used * layouts.SOURCE_PLACE.size, 0)

    def _own_frame(self, place: bytes) -> tuple[bytes, RawFrame | None]:
        _, position, is_python, kind, name = layouts.SOURCE_PLACE.unpack(place)
        file = os.fsdecode(name.partition(b"\0")[0])
        frame = file, "<module>" if is_python else "", position
        is_own = not file.startswith(self._session) and self._stacks.may_be_own(frame)
        return kind, frame if is_own else None

    def _own_readings(self) -> Counter[tuple[bytes, RawFrame]]:
        table, size = self.read(), layouts.SOURCE_PLACE.size
        if len(table) > _MOST_PLACES * size:
            raise UnsafeError("it reads the clock in too many places")
        readings = Counter[tuple[bytes, RawFrame]]()
        for start in range(_COUNT_BYTES, len(table), size):
            place = table[start + _COUNT_BYTES : start + size]
            if place not in self._frames:
                self._frames[place] = self._own_frame(table[start : start + size])
            kind, frame = self._frames[place]
            if frame:
                readings[kind, frame] += int.from_bytes(
                    table[start : start + _COUNT_BYTES], "little"
                )
        return readings

    def check_original(self) -> None:
        for kind, frame in self._own_readings():
            if kind in _SHARED_BY_COPIES:
                where = self._stacks.site((frame,)).name.removesuffix(" (<module>)")
                raise UnsafeError(f"it reads {_SHARED_BY_COPIES[kind]} at {where}")

    def clock_readings(self) -> ClockReadings:
        readings = self._own_readings().items()
        return Counter({frame: count for (kind, frame), count in readings if kind == _CLOCK})
