"""Memory over time, who held it, where it lay, and the refusals."""

import itertools
from collections.abc import Iterator
from typing import Any

from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Html, Section, data, join, table, tag
from vramlab.reports.html.widgets import Stacks, bar, lead
from vramlab.reports.overview.parts import sentence
from vramlab.reports.overview.programs import holder_name
from vramlab.results import Result
from vramlab.text import plural, printable, size

Row = dict[str, Any]

_KEYS = "ABCDEFGH"  # of the largest holders, which page.css gives colours
_MOST_REFUSALS, _MOST_HOLDERS = 200, 12
_LIVE = {"tensors": "Live tensors", "segments": "The cache's segments", "blocks": "Live blocks"}
_REASONS = {
    "limit": "the limit",
    "device": "the full device",
    "rule": "a fault rule",
    "sticky": "an earlier sticky error",
    "framework": "the framework's allocator",
}


def holders(stacks: Stacks, rows: list[Row], whole: int, rest: str, keyed: bool = False) -> Html:
    """`rest` names whatever of `whole` the rows leave. `keyed` ties them to a map."""
    whole = max(whole, sum(row["bytes"] for row in rows), 1)

    def line(key: object, name: object, amount: int, count: int | None, kind: str) -> Html:
        return tag(
            "tr",
            tag("td.keyed", key) if keyed else None,
            tag("td.name", name),
            tag("td.figure", size(amount)),
            tag("td.share", bar(whole, (kind, amount)), tag("span", f"{amount / whole:.0%}")),
            tag("td.figure", f"{count:,}" if count else ""),
        )

    lines = []
    for index, row in enumerate(rows):
        kind = f"h{index}" if keyed and index < len(_KEYS) else "hx" if keyed else "h0"
        letter = _KEYS[index] if index < len(_KEYS) else "\u00b7"
        label = f"{letter}: show only this holder in the map"
        key = tag(
            f"button.key.{kind}",
            letter,
            type="button",
            data_holder=index,
            aria_pressed="false",
            aria_label=label,
        )
        lines.append(line(key, stacks.name(row), row["bytes"], row["count"], kind))
    if (left := whole - sum(row["bytes"] for row in rows)) > 1:
        lines.append(line(None, tag("div.unstacked.callers", rest), left, None, "hx"))
    columns = [*["Key"] * keyed, "Allocated at", ">Size", "Share", ">Blocks"]
    return table("Holders", columns, lines, scrolls=len(lines) > _MOST_HOLDERS)


def _title(moment: Row) -> str:
    return f"Refusal {moment['number']:,}" if "number" in moment else moment["kind"].capitalize()


def _what_happened(result: Result, view: Row, moment: Row) -> Html:
    noun = view["level"].removesuffix("s")
    state = f"{size(moment['live_bytes'])} was live in {plural(moment['blocks'], noun)}"
    held = f", and {size(moment['held_bytes'])} was reserved" * bool(moment["held_bytes"])
    if "number" not in moment:
        return lead(f"At the {moment['kind']}, {state}{held}.")
    where = (" at ", tag("code", moment["site"])) if moment["site"] else None
    why = _REASONS.get(moment["reason"], "CUDA")
    asked = tag("strong", size(moment["bytes"]))
    return lead("A request for ", asked, where, f" was refused by {why}. Then {state}{held}.")


def _gaps_text(found: Row, asked: int | None) -> str:
    if found["of_segments"]:
        whole = (
            f"The cache's {size(found['span_bytes'])}, in "
            f"{plural(found['regions'], 'segment')} laid end to end."
        )
    else:
        whole = (
            f"The addresses in use, in {plural(found['regions'], 'range')} laid end to end. "
            "Gaps here are addresses, and need not hold memory."
        )
    if not found["gaps"]:
        return f"{whole} There is no gap."
    gaps = (
        f"{size(found['gap_bytes'])} lies in {plural(found['gaps'], 'gap')}, and the "
        f"largest is {size(found['largest_gap_bytes'])}."
    )
    is_split = (
        found["of_segments"] and asked and found["largest_gap_bytes"] < asked <= found["gap_bytes"]
    )
    return (
        f"{whole} {gaps}"
        + " Together they would have held the request, but no one of them could." * bool(is_split)
    )


def _address_map(result: Result, moment: Row) -> Html | None:
    found = moment["map"]
    if not found or not found["span_bytes"]:
        return None
    pieces = found["pieces"] | {"address": [f"{one:#x}" for one in found["pieces"]["address"]]}
    content = {
        "span": found["span_bytes"],
        "starts": found["region_starts"],
        "pieces": pieces,
        "names": [printable(holder_name(result, row)) for row in moment["holders"]],
        "request": moment.get("bytes"),
        "gap": "Reserved and idle" if found["of_segments"] else "Gap",
        "edge": "Start of a segment" if found["of_segments"] else "Start of a range",
    }
    return join(
        tag("p.subhead", "Address space"),
        lead(_gaps_text(found, moment.get("bytes"))),
        tag("figure.map", data("content", content), aria_label="Map of the address space"),
    )


def _moments(result: Result, stacks: Stacks, view: Row) -> Html:
    moments = [moment for moment in view["moments"] if "holders" in moment]
    refusals = [moment for moment in moments if "number" in moment]
    first = refusals[-1] if refusals else next(iter(moments), None)
    tabs, panels = [], []
    for moment in moments:
        rows = moment["holders"]
        table_of_holders = rows and (
            tag("p.subhead", "Holders, by stack"),
            holders(stacks, rows, moment["live_bytes"], "other stacks", keyed=True),
        )
        sign = {"peak": "\u25b2", "refusal": "\u2715"}.get(moment["kind"], "\u25a0")
        mark = tag(f"span.{'bad' if 'number' in moment else 'plain'}", sign, aria_hidden="true")
        selected = str(moment is first).lower()
        tabs.append(
            tag(
                "button",
                mark,
                " ",
                _title(moment),
                type="button",
                role="tab",
                aria_selected=selected,
            )
        )
        body = _what_happened(result, view, moment), _address_map(result, moment), table_of_holders
        panels.append(tag("div.moment", body, role="tabpanel", hidden=moment is not first))
    return join(tag("div.tabs", tabs, role="tablist", aria_label="Moments"), panels)


def _timeline(view: Row) -> Html:
    line, tabs = view["timeline"], itertools.count()
    marks = [
        {
            "title": _title(moment),
            "kind": moment["kind"],
            "event": moment["event"],
            "microseconds": moment["microseconds"],
            "level": moment["live_bytes"]
            if moment["kind"] != "refusal"
            else max(moment["held_bytes"], moment["live_bytes"]),
            "request": moment.get("bytes"),
            "tab": next(tabs) if "holders" in moment else None,
        }
        for moment in view["moments"]
    ]
    series = [{"label": _LIVE[view["level"]], "values": line["live_bytes"], "fill": True}]
    series += [{"label": "Reserved from CUDA", "values": line["held_bytes"]}] * bool(
        line["held_bytes"]
    )
    content = {"events": line["event"], "microseconds": line["microseconds"], "series": series}
    return widgets.chart(
        "Memory over time", content | {"limit": view["limit_bytes"], "marks": marks}
    )


def _view(result: Result, stacks: Stacks, view: Row) -> Html:
    notes = [sentence(view["cut"])] if view["cut"] else []
    if view["views"] > 1 or result.get("process") not in (None, 1):
        notes.append(
            "What is live is this process's, and what is reserved is that of all on the device."
        )
    if view["refusals"] > (marked := sum("number" in moment for moment in view["moments"])):
        notes.append(f"{marked} of its {view['refusals']:,} refusals are marked.")
    return tag(
        "div.view",
        lead(" ".join(notes)) if notes else None,
        _timeline(view),
        _moments(result, stacks, view),
    )


def _views(result: Result, stacks: Stacks) -> Html:
    views = result["memory"]
    if len(views) == 1:
        return _view(result, stacks, views[0])
    tabs = [
        tag(
            "button",
            f"Process {view['process']}, device {view['device']}",
            type="button",
            role="tab",
            aria_selected=str(view is views[0]).lower(),
        )
        for view in views
    ]
    panels = [
        tag("div", _view(result, stacks, view), role="tabpanel", hidden=view is not views[0])
        for view in views
    ]
    more = views[0]["views"] - len(views)
    rest = (
        f"{more} more are not drawn. `vramlab report` on a capture draws any, with "
        "--process and --device."
    )
    return join(
        tag("div.tabs", tabs, role="tablist", aria_label="Processes and devices"),
        panels,
        lead(widgets.prose(rest)) if more > 0 else None,
    )


def _refusal(stacks: Stacks, group: list[Row], is_open: bool) -> Html:
    row = group[0]
    again = tag("span.callers", f" and {len(group) - 1:,} more like it") if len(group) > 1 else None
    needed = row.get("needed_limit_bytes")
    about = [
        ("Site", row.get("site") and stacks.name(row)),
        (
            "Needed",
            needed
            and f"a {'limit' if row['reason'] == 'limit' else 'card'} of {-(-needed >> 20):,} MiB",
        ),
        ("Process", row["process"]),
        ("Error", row["error"]),
    ]
    held = row.get("holders", [])[:_MOST_HOLDERS]
    rest = "other stacks, rounding, idle caches and contexts"
    body = widgets.facts(about), held and holders(stacks, held, row["held_bytes"] or 0, rest)
    return tag(
        "details.item",
        tag("summary", tag("span.bad", "\u2715 ", aria_hidden="true"), row["message"], again),
        tag("div.body", body),
        open=is_open,
    )


def refusal_list(stacks: Stacks, rows: list[Row], count: int, opens_last: bool) -> Html:
    """A retry that meets the same holders is one entry."""
    same = ("reason", "call", "bytes", "stack", "process", "held_bytes", "holders")
    groups = [
        list(group) for _, group in itertools.groupby(rows, lambda row: [*map(row.get, same)])
    ]
    if len(groups) > _MOST_REFUSALS:
        groups = groups[: _MOST_REFUSALS // 2] + groups[-_MOST_REFUSALS // 2 :]
    items = [_refusal(stacks, group, opens_last and group is groups[-1]) for group in groups]
    shown = sum(map(len, groups))
    note = (
        lead(f"These are {shown:,} of {count:,}: the first and last that were listed.")
        if count > shown
        else None
    )
    return join(
        note, tag("div.items.scrolls" if len(items) > _MOST_HOLDERS else "div.items", items)
    )


def sections(result: Result, stacks: Stacks) -> Iterator[Section]:
    """Of a run or a diagnosis, with whichever of these fields it has."""
    views = result.get("memory")
    if views:
        yield Section("Memory over time", _views(result, stacks))
    if rows := result.get("refusals"):
        count = max(
            result.get("refusal_count", 0), len(rows), *(view["refusals"] for view in views or [])
        )
        yield Section("Refusals", refusal_list(stacks, rows, count, opens_last=not views))
    if rows := result.get("growing"):
        yield Section(
            "Stacks that keep growing",
            holders(stacks, rows, result["live_bytes"], "stacks that do not"),
        )
    if not views and (rows := result.get("holders")):
        yield Section("Holders", holders(stacks, rows, result["live_bytes"], "other lines"))
    if rows := result.get("held_by"):
        yield Section(
            "Held at exit", holders(stacks, rows[:100], result["leaked_bytes"], "other stacks")
        )
