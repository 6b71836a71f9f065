"""Why a request failed, told from the figures of PyTorch's message alone."""

from typing import NamedTuple

from vramlab.base.text import size
from vramlab.machine.cards import CARDS, DEFAULT_CARD
from vramlab.results.log import CardShare, MessageFigures, SummaryTable

FULL = 0.95  # real allocators lose the rest, so it is not what is wrong
LARGEST_CONTEXT = 3 << 29  # with its code, where CUDA loads all of that at once

_LEAST_SHARE = 0.02  # of the card; the next few requests would take any less
_SLACK = 64 << 20  # CUDA cannot hand out all that it calls free, and the figures are rounded
_SAME_CARD = 0.02  # drivers keep different amounts for themselves


class Cause(NamedTuple):
    name: str
    message: str


class _Card(NamedTuple):
    """Who had it. PyTorch may count more than the card has, as when Windows pages memory out."""

    allocated: int
    idle: int
    own_rest: int  # this process's, outside PyTorch
    others: int
    unattributed: int  # the last two, where the message does not tell them apart
    free: int


def _process_bytes(figures: MessageFigures, reserved: int) -> int | None:
    """In a container, PyTorch does not know its own pid, and lists itself among the others."""
    if figures["process_bytes"] is not None:
        return figures["process_bytes"]
    uses = (row["bytes"] for row in figures["listed_processes"])
    return min((use for use in uses if use + _SLACK >= reserved), default=None)


def _card(figures: MessageFigures) -> _Card | None:
    total, free, allocated = (
        figures["total_bytes"],
        figures["free_bytes"],
        figures["allocated_bytes"],
    )
    if total is None or free is None or allocated is None:
        return None
    reserved = max(figures["reserved_bytes"] or 0, allocated)
    outside = max(total - free - reserved, 0)
    own = _process_bytes(figures, reserved)
    rest = 0 if own is None else min(max(own - reserved, 0), outside)
    others, unattributed = (0, outside) if own is None else (outside - rest, 0)
    listed = sum(row["bytes"] for row in figures["listed_processes"])
    listed -= (own or 0) if figures["process_bytes"] is None else 0
    if abs(others - listed) < _SLACK:  # the difference is rounding, and the driver's own
        others = listed
    return _Card(allocated, reserved - allocated, rest, others, unattributed, free)


def shares(figures: MessageFigures) -> list[CardShare]:
    parts = ("allocated", "idle", "outside", "other-processes", "unattributed", "free")
    amounts = zip(parts, _card(figures) or (), strict=False)
    return [{"part": part, "bytes": amount} for part, amount in amounts if amount]


def _in_the_way(card: _Card, figures: MessageFigures) -> list[tuple[int, Cause]]:
    """What the job could do without, and how much room each would give."""
    least = max(int(sum(card) * _LEAST_SHARE), _SLACK)
    pids = [row["process"] for row in figures["listed_processes"]]
    named = f" (pid {', '.join(map(str, pids[:4]))})" if pids and figures["process_bytes"] else ""
    # cudaMallocAsync's message does not give its pool's idle memory.
    unattributed = Cause(
        "other-process",
        f"{size(card.unattributed)} was in use outside PyTorch: more than a context takes, so "
        "another process or another library had it",
    )
    if figures["reserved_bytes"] is None:
        unattributed = Cause(
            "unknown",
            f"{size(card.unattributed)} was idle in cudaMallocAsync's pool, or in use outside "
            "PyTorch; the message does not say which",
        )
    candidates = [
        (card.others, Cause("other-process", f"other processes{named} had {size(card.others)}")),
        (card.unattributed - LARGEST_CONTEXT, unattributed),
        (
            card.own_rest - LARGEST_CONTEXT,
            Cause("outside", f"this process had {size(card.own_rest)} outside PyTorch"),
        ),
    ]
    found = [(amount, cause) for amount, cause in candidates if amount >= least]
    if card.allocated < FULL * (card.allocated + card.idle + card.free) and card.idle:
        text = f"{size(card.idle)} was reserved and idle, in pieces too small for it"
        found.append((card.idle, Cause("fragmentation", text)))
    return sorted(found, reverse=True)


def _cap(figures: MessageFigures, card: _Card, asked: int) -> Cause | None:
    allowed = figures["allowed_bytes"]
    if allowed is None or card.allocated + card.idle + asked + _SLACK <= allowed:
        return None
    text = f"{size(card.allocated)} allocated and {size(asked)} asked for"
    if card.allocated + asked <= allowed and card.allocated < FULL * allowed and card.idle:
        idle = f"{size(card.idle)} of that was reserved and idle"
        return Cause("fragmentation", f"{text} are within the {size(allowed)} allowed, but {idle}")
    return Cause(
        "cap",
        f"{text} met the program's own cap of {size(allowed)}, with {size(card.free)} free on "
        "the card",
    )


def _without_the_card(figures: MessageFigures) -> Cause:
    asked, total = figures["request_bytes"], figures["total_bytes"]
    if figures["wording"] == "call":
        return Cause(
            "outside",
            "a CUDA call outside PyTorch's allocator found no memory, as for a context, a "
            "library's handle or pinned memory; the message has no figures",
        )
    if asked and asked > (total or max(card.total_bytes for card in CARDS.values())):
        whole = f"the whole card of {size(total)}" if total else "any card"
        return Cause("capacity", f"the request alone is larger than {whole}")
    return Cause("unknown", "the message ends before the figures that would tell why")


def cause_of(figures: MessageFigures) -> Cause:
    """Of what would have made room for the request, the largest. If nothing would, capacity."""
    asked, card = figures["request_bytes"], _card(figures)
    if figures["wording"] == "cap":
        return Cause("cap", "the request met the program's own per_process_memory_fraction")
    if figures["wording"] == "segment-reserve":
        return Cause("cap", "the request is larger than the program's expandable_segments_reserve")
    if not card or not asked or asked > (figures["total_bytes"] or 0):
        return _without_the_card(figures)
    if asked <= card.free and (capped := _cap(figures, card, asked)):
        return capped
    if asked + _SLACK <= card.free:
        return Cause(
            "unknown",
            f"CUDA refused it though it had {size(card.free)} free, as when another process has "
            "just freed memory, a shared card has a quota, or Windows is short of host memory",
        )
    short, in_the_way = max(asked - card.free, 1), _in_the_way(card, figures)
    lack = f"{size(asked)} was asked for with {size(card.free)} free"
    if sum(amount for amount, _ in in_the_way) >= short:
        clauses = ", and ".join(cause.message for _, cause in in_the_way)
        return Cause(in_the_way[0][1].name, f"{lack}, while {clauses}")
    return Cause(
        "capacity",
        f"{lack}, and the job's own tensors had {size(card.allocated)} of the card's "
        f"{size(figures['total_bytes'] or 0)}",
    )


def cause_of_table(table: SummaryTable) -> Cause:
    """It has no request and no card, and may have been printed long after the failure."""
    split, reserved = table["split_bytes"], table["reserved_bytes"]
    peaks = table["peak_allocated_bytes"], table["peak_reserved_bytes"]
    used = f"tensors took at most {size(peaks[0])} of the {size(peaks[1])} reserved"
    if peaks[0] >= FULL * peaks[1]:
        return Cause("capacity", f"{used}; the table does not show other processes")
    if split > (1 - FULL) * reserved and table["allocated_bytes"] >= FULL * peaks[0]:
        return Cause("fragmentation", f"{used}, and {size(split)} was idle in split segments")
    return Cause("unknown", f"{used}; the error's own message would tell why")


def _card_flags(total: int, limit: int | None) -> list[str]:
    """With no `limit`, the program is to see a card of this total."""
    cards = [(card.total_bytes, name) for name, card in CARDS.items() if not card.integrated]
    known, name = min(cards, key=lambda row: abs(row[0] - total))
    if abs(known - total) <= total * _SAME_CARD:
        flags = ["--card", name]
    else:
        limit = total if limit is None else limit
        flags = ["--card", max(cards)[1]] if limit > CARDS[DEFAULT_CARD].total_bytes else []
    return flags + ([] if limit is None else limit_flags(limit))


def limit_flags(limit: int) -> list[str]:
    return ["--limit", f"{limit >> 20}M"]


def reproducing_flags(figures: MessageFigures) -> list[str]:
    """Those of `run` that give a job the memory that this one had; none if that is not known."""
    total, card = figures["total_bytes"], _card(figures)
    if not total:
        return []
    # A cap is a share of the total, which a limit would change.
    if not card or figures["allowed_bytes"] is not None or figures["reserved_bytes"] is None:
        return _card_flags(total, None)
    # A limit counts what libraries allocate, and not the context.
    libraries = max(card.own_rest - LARGEST_CONTEXT, 0)
    had = card.allocated + card.idle + card.free + libraries
    return _card_flags(total, min(had, total - card.others))
