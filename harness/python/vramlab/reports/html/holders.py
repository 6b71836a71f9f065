"""Who held memory: as a table, and at each refusal."""

import itertools
from collections.abc import Mapping, Sequence

from vramlab.base.text import size
from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Html, join, table, tag
from vramlab.reports.html.widgets import Stacks, lead
from vramlab.results.rows import Holder, Refusal

KEYS = "ABCDEFGH"  # of the largest holders; page.css gives each a colour
_MOST_REFUSALS, _SHOWN_ROWS = 200, 12
_SAME_REFUSAL = ("reason", "call", "bytes", "stack", "process", "held_bytes", "holders")


def alike(stacks: Stacks, rows: Sequence[Holder]) -> dict[str, Holder]:
    """Stacks that look the same, as one row under that name. The largest comes first."""
    merged: dict[str, Holder] = {}
    for row in rows:
        total = merged.setdefault(stacks.plain_name(row), row | {"bytes": 0, "count": None})
        total["bytes"] += row["bytes"]
        total["count"] = (total["count"] or 0) + (row["count"] or 0) or None
    return dict(sorted(merged.items(), key=lambda pair: -pair[1]["bytes"]))


def _key(index: int, number: int | None) -> Html:
    letter = "\u00b7" if number is None else KEYS[number]
    label = f"{letter}: show only this holder in the map"
    spec = f"button.key.h{'x' if number is None else number}"
    return tag(
        spec, letter, type="button", data_holder=index, aria_pressed="false", aria_label=label
    )


def holder_table(
    stacks: Stacks,
    rows: Sequence[Holder],
    whole: int,
    rest: str,
    keys: Mapping[str, int] | None = None,
) -> Html:
    """`rest` names whatever of `whole` the rows leave. `keys`, by name, tie them to a map."""
    listed = sum(row["bytes"] for row in rows)
    whole = max(whole, listed, 1)

    def line(key: Html | None, name: Html, amount: int, count: int | None, kind: str) -> Html:
        return tag(
            "tr",
            keys is not None and tag("td.keyed", key),
            tag("td.name", name),
            tag("td.figure", size(amount)),
            widgets.share(whole, kind, amount),
            tag("td.figure", count and f"{count:,}"),
        )

    lines = []
    for index, (name, row) in enumerate(alike(stacks, rows).items()):
        number = 0 if keys is None else keys.get(name)
        kind = f"h{'x' if number is None else number}"
        lines.append(
            line(_key(index, number), stacks.holder(row), row["bytes"], row["count"], kind)
        )
    if whole - listed > 1:
        lines.append(line(None, tag("div.unstacked.callers", rest), whole - listed, None, "hx"))
    columns = [*(["Key"] if keys is not None else []), "Allocated at", ">Size", "Share", ">Blocks"]
    return table("Holders", columns, lines, scrolls=len(lines) > _SHOWN_ROWS)


def _refusal(stacks: Stacks, group: list[Refusal], is_open: bool) -> Html:
    row = group[0]
    needed, bound = row["needed_limit_bytes"], "limit" if row["reason"] == "limit" else "card"
    about = [
        ("Site", stacks.site(row["site"], row["stack"])),
        ("Needed", needed and f"a {bound} of {-(-needed >> 20):,} MiB"),
        ("Process", row["process"]),
        ("Error", row["error"]),
    ]
    held, rest = row["holders"], "other stacks, rounding, idle caches and contexts"
    body = widgets.facts(about), held and holder_table(stacks, held, row["held_bytes"] or 0, rest)
    again = len(group) > 1 and tag("span.callers", f" and {len(group) - 1:,} more like it")
    site = tag("code.callers", widgets.short_site(row["site"] or ""))
    return widgets.item((tag("span.grows", row["message"], again), site), body, is_open)


def refusal_list(stacks: Stacks, rows: list[Refusal], count: int, opens_last: bool) -> Html:
    """A retry that meets the same holders is one entry."""
    runs = itertools.groupby(rows, lambda row: [*map(row.get, _SAME_REFUSAL)])
    groups = [list(group) for _, group in runs]
    if len(groups) > _MOST_REFUSALS:
        groups = groups[: _MOST_REFUSALS // 2] + groups[-_MOST_REFUSALS // 2 :]
    items = [_refusal(stacks, group, opens_last and group is groups[-1]) for group in groups]
    shown = sum(map(len, groups))
    text = "Open one to see who held memory then." if not opens_last else ""
    text += f" These are {shown:,} of {count:,}." if count > shown else ""
    spec = "div.items.scrolls" if len(items) > _SHOWN_ROWS else "div.items"
    return join(text and lead(text), tag(spec, items))
