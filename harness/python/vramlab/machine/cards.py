"""The cards that the simulator can be. docs/reference/cards.md gives the source of each figure."""

from collections.abc import Iterator
from typing import NamedTuple

from vramlab.errors import VramlabError, did_you_mean

_KIB, _MIB = 1 << 10, 1 << 20

# A context takes a fixed part, and a part for each thread that the card can hold at once. The
# second grows once a module has an assertion in it, as most of PyTorch's do.
_CONTEXT_BYTES, _CONTEXT_THREAD_BYTES, _ASSERTION_THREAD_BYTES = 29_032_448, 1936, 349


class _Multiprocessor(NamedTuple):
    threads: int
    blocks: int
    shared_kib: int
    double_ratio: int  # how many times slower double precision is than single


_MULTIPROCESSORS = {  # by compute capability
    70: _Multiprocessor(2048, 32, 96, 2),
    75: _Multiprocessor(1024, 16, 64, 32),
    80: _Multiprocessor(2048, 32, 164, 2),
    86: _Multiprocessor(1536, 16, 100, 64),
    87: _Multiprocessor(1536, 16, 164, 64),
    89: _Multiprocessor(1536, 24, 100, 64),
    90: _Multiprocessor(2048, 32, 228, 2),
    100: _Multiprocessor(2048, 32, 228, 2),
    120: _Multiprocessor(1536, 24, 100, 64),
}


class Card(NamedTuple):
    name: str
    compute_capability: int
    total_mib: float  # as CUDA reports it
    board_mib: int  # as NVML does, with what the driver keeps for itself
    multiprocessors: int
    l2_mib: float
    integrated: bool = False

    @property
    def total_bytes(self) -> int:
        return int(self.total_mib * _MIB)

    @property
    def threads(self) -> int:
        return self.multiprocessors * _MULTIPROCESSORS[self.compute_capability].threads

    @property
    def has_peer_access(self) -> bool:
        """Whether two of them can use each other's memory. GeForce cards cannot, over PCIe."""
        return "GeForce" not in self.name and not self.integrated

    @property
    def context_bytes(self) -> int:
        """Of a new one."""
        return _CONTEXT_BYTES + _CONTEXT_THREAD_BYTES * self.threads

    @property
    def working_context_bytes(self) -> int:
        """Of one that has run a framework's kernels."""
        return self.context_bytes + _ASSERTION_THREAD_BYTES * self.threads

    def _attributes(self) -> dict[int, int]:
        """By CUdevice_attribute."""
        capability = self.compute_capability
        each, reserved = _MULTIPROCESSORS[capability], _KIB * (capability >= 80)
        l2_bytes = int(self.l2_mib * _MIB)
        return {
            16: self.multiprocessors,
            32: int("GeForce" not in self.name and not self.integrated),  # ECC_ENABLED
            38: l2_bytes,
            39: each.threads,
            81: each.shared_kib * _KIB,
            87: each.double_ratio,
            97: each.shared_kib * _KIB - reserved,  # MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
            106: each.blocks,
            108: l2_bytes * 5 // 8 * (capability >= 80),  # MAX_PERSISTING_L2_CACHE_SIZE
            109: 128 * _MIB * (capability >= 80),  # MAX_ACCESS_POLICY_WINDOW_SIZE
            111: reserved,  # RESERVED_SHARED_MEMORY_PER_BLOCK
            120: int(capability >= 90),  # CLUSTER_LAUNCH
            126: 4 if capability >= 90 else 1,  # MEM_SYNC_DOMAIN_COUNT
            127: int(capability >= 90),  # TENSOR_MAP_ACCESS_SUPPORTED
        }

    def settings(self) -> Iterator[tuple[str, str]]:
        """What makes a session's machine this card."""
        yield "card-name", self.name
        yield "card-memory", str(self.total_bytes)
        yield "card-reserved", str(self.board_mib * _MIB - self.total_bytes)
        yield "compute-capability", str(self.compute_capability)
        yield "card-peers", str(int(self.has_peer_access))
        yield "integrated", str(int(self.integrated))
        yield from (("card-attribute", f"{key}={n}") for key, n in self._attributes().items())


CARDS = {
    "T4": Card("Tesla T4", 75, 14909, 15360, 40, 4),
    "V100": Card("Tesla V100-SXM2-32GB", 70, 32494, 32768, 80, 6),
    "A10": Card("NVIDIA A10", 86, 22515.75, 23028, 72, 6),
    "A10G": Card("NVIDIA A10G", 86, 22587, 23028, 80, 6),
    "A40": Card("NVIDIA A40", 86, 45416.125, 46068, 84, 6),
    "A100": Card("NVIDIA A100-SXM4-80GB", 80, 81157.75, 81920, 108, 40),
    "A100-40G": Card("NVIDIA A100-SXM4-40GB", 80, 40339.3125, 40960, 108, 40),
    "L4": Card("NVIDIA L4", 89, 22487, 23034, 58, 48),
    "L40S": Card("NVIDIA L40S", 89, 45486, 46068, 142, 96),
    "H100": Card("NVIDIA H100 80GB HBM3", 90, 81079, 81559, 132, 50),
    "H200": Card("NVIDIA H200", 90, 143155.9375, 143771, 132, 60),
    "B200": Card("NVIDIA B200", 100, 182630, 183359, 148, 126.5),
    "RTXA6000": Card("NVIDIA RTX A6000", 86, 48676.75, 49140, 84, 6),
    "RTX3060": Card("NVIDIA GeForce RTX 3060", 86, 11931, 12288, 28, 2.25),
    "RTX3090": Card("NVIDIA GeForce RTX 3090", 86, 24248, 24576, 82, 6),
    "RTX4060": Card("NVIDIA GeForce RTX 4060", 89, 7782, 8188, 24, 24),
    "RTX4070": Card("NVIDIA GeForce RTX 4070", 89, 11866, 12282, 46, 36),
    "RTX4080": Card("NVIDIA GeForce RTX 4080", 89, 16049, 16376, 76, 64),
    "RTX4090": Card("NVIDIA GeForce RTX 4090", 89, 24207, 24564, 128, 72),
    "RTX5060Ti": Card("NVIDIA GeForce RTX 5060 Ti", 120, 15848.0625, 16311, 36, 32),
    "RTX5080": Card("NVIDIA GeForce RTX 5080", 120, 15880, 16303, 84, 64),
    "RTX5090": Card("NVIDIA GeForce RTX 5090", 120, 32117.0625, 32607, 170, 96),
    "Orin": Card("Orin", 87, 62827, 62827, 16, 4, integrated=True),
}
DEFAULT_CARD = "H100"


def overhead_settings(*, with_contexts: bool) -> Iterator[tuple[str, str]]:
    """What makes a session charge its card for code and streams, and perhaps for contexts."""
    yield "card-context", str(_CONTEXT_BYTES * with_contexts)
    yield "card-context-thread", str(_CONTEXT_THREAD_BYTES * with_contexts)


def _spelling(name: str) -> str:
    letters = "".join(filter(str.isalnum, name.upper()))
    for word in ("NVIDIA", "GEFORCE", "TESLA", "RTX"):
        letters = letters.removeprefix(word)
    return letters


def find_card(name: str | None) -> Card:
    name = DEFAULT_CARD if name is None else name
    for key, card in CARDS.items():
        if _spelling(name) in (_spelling(key), _spelling(card.name)):
            return card
    hint = did_you_mean(name, CARDS) or "."
    raise VramlabError(f"--card: unknown card '{name}'{hint} The cards are {', '.join(CARDS)}")
