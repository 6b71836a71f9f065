"""What a run took of its card, and the smallest card that would hold it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vramlab.machine.cards import CARDS, Card, find_card
from vramlab.machine.plan import Plan
from vramlab.results.card import CardStatus, SmallestCard, WholeCard

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.status import SessionStatus


def whole_card(plan: Plan, status: SessionStatus) -> WholeCard:
    fullest = max(status["cards"], key=lambda card: card["peak_bytes"])
    return {
        "name": find_card(plan.card).name,
        "peak_bytes": fullest["peak_bytes"],
        "overhead_bytes": fullest["overhead_bytes"],
    }


def _overhead_on(card: Card, plan: Plan, seen: CardStatus) -> int:
    if not plan.backend.simulated:  # only the driver knows it there
        return seen["users"] * card.working_context_bytes if plan.context_cost is None else 0
    more_threads = card.threads - find_card(plan.card).threads
    return max(seen["overhead_bytes"] + seen["thread_bytes"] * more_threads, 0)


def smallest_card(
    plan: Plan, status: SessionStatus, limit_bytes: int | None = None
) -> SmallestCard | None:
    """Its allocations are taken to need `limit_bytes`, or else their peak."""
    for name, card in sorted(CARDS.items(), key=lambda row: row[1].total_bytes):
        needed = max(
            (device["peak_bytes"] if limit_bytes is None else limit_bytes)
            + _overhead_on(card, plan, seen)
            for device, seen in zip(status["devices"], status["cards"], strict=True)
        )
        if needed <= card.total_bytes and not card.integrated:
            return {"name": name, "total_bytes": card.total_bytes, "needed_bytes": needed}
    return None
