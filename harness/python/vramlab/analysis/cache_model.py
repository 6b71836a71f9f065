"""Models of how much an allocator takes from CUDA, to play requests that were never made."""

import bisect
from typing import Protocol

_MIB = 1 << 20
_PAGE = 2 * _MIB


class Cache(Protocol):
    held: int

    def take(self, amount: int, stream: int, room: int) -> object:
        """A block, or None if the cache would have to hold more than `room`."""

    def give(self, block: object) -> None: ...

    def trim(self) -> None: ...


def _rounded(amount: int, unit: int) -> int:
    return amount + -amount % unit


class Exact:
    """It holds only what is live: CUDA's own allocator, or a cache that maps pages as it needs."""

    def __init__(self) -> None:
        self.held = 0

    def take(self, amount: int, stream: int, room: int) -> object:
        amount = _rounded(amount, _PAGE if amount > _MIB else 512)
        if self.held + amount > room:
            return None
        self.held += amount
        return amount

    def give(self, block: object) -> None:
        assert isinstance(block, int)
        self.held -= block

    def trim(self) -> None:
        pass


_Pool = list[tuple[int, int, "_Block"]]  # idle blocks, in order of size and address


class _Block:
    __slots__ = ("above", "address", "below", "is_idle", "pool", "size")

    def __init__(self, address: int, size: int, pool: _Pool) -> None:
        self.address, self.size, self.pool, self.is_idle = address, size, pool, False
        self.below: _Block | None = None  # its neighbours in its segment
        self.above: _Block | None = None

    def set_idle(self, is_idle: bool) -> None:
        self.is_idle = is_idle
        place = bisect.bisect_left(self.pool, (self.size, self.address))
        if is_idle:
            self.pool.insert(place, (self.size, self.address, self))
        else:
            del self.pool[place]

    def absorb_above(self) -> None:
        assert self.above
        self.size, self.above = self.size + self.above.size, self.above.above
        if self.above:
            self.above.below = self


class PyTorch:
    """PyTorch's caching allocator, with its default settings."""

    def __init__(self, grows_down: bool) -> None:
        self.held = 0
        self._pools: dict[tuple[int, bool], _Pool] = {}
        self._address, self._direction = 0, -1 if grows_down else 1

    def _segment(self, amount: int, pool: _Pool, room: int) -> _Block | None:
        size = _PAGE if amount <= _MIB else 20 * _MIB if amount < 10 * _MIB else amount
        size = _rounded(size, _PAGE)
        if self.held + size > room:
            self.trim()
        if self.held + size > room:
            return None
        self.held += size
        self._address += self._direction << 48
        return _Block(self._address, size, pool)

    def take(self, amount: int, stream: int, room: int) -> object:
        amount = _rounded(amount, 512)
        is_small = amount <= _MIB
        pool = self._pools.setdefault((stream, is_small), [])
        if (place := bisect.bisect_left(pool, (amount,))) < len(pool):
            block: _Block | None = pool[place][2]
            pool[place][2].set_idle(False)
        else:
            block = self._segment(amount, pool, room)
        if block and block.size - amount > (0 if is_small else _MIB):
            rest = _Block(block.address + amount, block.size - amount, pool)
            rest.below, rest.above = block, block.above
            if block.above:
                block.above.below = rest
            block.size, block.above = amount, rest
            rest.set_idle(True)
        return block

    def give(self, block: object) -> None:
        assert isinstance(block, _Block)
        if block.above and block.above.is_idle:
            block.above.set_idle(False)
            block.absorb_above()
        if block.below and block.below.is_idle:
            block = block.below
            block.set_idle(False)
            block.absorb_above()
        block.set_idle(True)

    def trim(self) -> None:
        for pool in self._pools.values():
            self.held -= sum(size for size, _, one in pool if not (one.below or one.above))
            pool[:] = [row for row in pool if row[2].below or row[2].above]
