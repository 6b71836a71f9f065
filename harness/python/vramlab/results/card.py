"""What a job needs of a whole card. `analysis/card.py` works it out."""

from typing import TypedDict

from vramlab.base.text import size


class CardStatus(TypedDict):
    """One device's peaks, as the session counts them."""

    peak_bytes: int  # of the charges and the overhead together
    overhead_bytes: int
    thread_bytes: int  # the part of that which is for each thread that the card can hold
    users: int  # processes with a charge


class SmallestCard(TypedDict):
    name: str  # as --card takes it
    total_bytes: int
    needed_bytes: int


class WholeCard(TypedDict):
    """Of the simulated device that was fullest."""

    name: str
    peak_bytes: int
    overhead_bytes: int


def describe_smallest(card: SmallestCard | None) -> str:
    if not card:
        return "none of the known cards holds it"
    return f"{card['name']}, with about {size(card['needed_bytes'])} of {size(card['total_bytes'])}"
