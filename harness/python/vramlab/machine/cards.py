"""The cards that the simulator can be."""

from typing import NamedTuple

from vramlab.errors import VramlabError, did_you_mean


class Card(NamedTuple):
    name: str
    memory: str  # as on the box; a real card's driver keeps a little of it
    compute_capability: int
    integrated: bool = False


CARDS = {
    "T4": Card("Tesla T4", "16G", 75),
    "V100": Card("Tesla V100-SXM2-32GB", "32G", 70),
    "A10": Card("NVIDIA A10", "24G", 86),
    "A100": Card("NVIDIA A100-SXM4-80GB", "80G", 80),
    "A100-40G": Card("NVIDIA A100-SXM4-40GB", "40G", 80),
    "L4": Card("NVIDIA L4", "24G", 89),
    "L40S": Card("NVIDIA L40S", "48G", 89),
    "H100": Card("NVIDIA H100 80GB HBM3", "80G", 90),
    "H200": Card("NVIDIA H200", "141G", 90),
    "RTX3090": Card("NVIDIA GeForce RTX 3090", "24G", 86),
    "RTX4090": Card("NVIDIA GeForce RTX 4090", "24G", 89),
    "RTX5090": Card("NVIDIA GeForce RTX 5090", "32G", 120),
    "Orin": Card("Orin", "64G", 87, integrated=True),
}


def _spelling(name: str) -> str:
    letters = "".join(filter(str.isalnum, name.upper()))
    for word in ("NVIDIA", "GEFORCE", "TESLA", "RTX"):
        letters = letters.removeprefix(word)
    return letters


def find_card(name: str) -> Card:
    for key, card in CARDS.items():
        if _spelling(name) in (_spelling(key), _spelling(card.name)):
            return card
    hint = did_you_mean(name, CARDS) or "."
    raise VramlabError(f"--card: unknown card '{name}'{hint} The cards are {', '.join(CARDS)}")
