"""What overviews say of refusals, and of the stacks that held memory."""

from collections.abc import Sequence

from vramlab.base.text import size
from vramlab.reports.overview.parts import (
    Table,
)
from vramlab.reports.text.terminal import place
from vramlab.results.memory import MomentRow
from vramlab.results.rows import Holder, Place, Refusal, StackTable


def holder_name(stacks: StackTable, row: Holder) -> str:
    if row["site"]:
        return place(stacks, row)
    is_other = row["count"] is None and "process" in row
    return f"process {row['process']}" if is_other else "no recorded stack"


def holder_table(stacks: StackTable, title: str, holders: Sequence[Holder]) -> list[Table]:
    rows = [
        (size(row["bytes"]), str(row["count"] or ""), holder_name(stacks, row)) for row in holders
    ]
    return [Table(title, (">Held", ">Blocks", "By"), rows)] if rows else []


def _at(row: Place) -> str:
    return f" at {row['site']}" if row["site"] else ""


def refusal_advice(refusal: Refusal, is_last: bool = True) -> str:
    what = (
        f"{size(refusal['bytes'])}{_at(refusal)}"
        if refusal["bytes"]
        else refusal["call"] + _at(refusal)
    )
    if refusal["reason"] in ("rule", "sticky"):
        return f"Look at how it handles the injected failure of {what}."
    text = f"The last {'refused' if is_last else 'listed'} request was for {what}."
    if needed := refusal["needed_limit_bytes"]:
        bound = "limit" if refusal["reason"] == "limit" else "card"
        text += f" It needed a {bound} of {-(-needed >> 20)} MiB."
    if largest := next((row for row in refusal["holders"] if row["site"]), None):
        text += f" The largest holder then had {size(largest['bytes'])}, from {largest['site']}."
    return text


def is_fragmented(moment: MomentRow) -> bool:
    """Whether a cache had room for a refused request, but not in one piece."""
    found = moment.get("map")
    if not found or not found["of_segments"] or moment.get("reason") in (None, "rule", "sticky"):
        return False
    return bool(found["largest_gap_bytes"] < moment["bytes"] <= found["gap_bytes"])
