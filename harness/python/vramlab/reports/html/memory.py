"""Memory over time, and where it lay at the moments that matter."""

import itertools
from collections import Counter
from collections.abc import Iterator

from vramlab.base.text import plural, printable, size
from vramlab.reports.html import widgets
from vramlab.reports.html.holders import KEYS, alike, holder_table, refusal_list
from vramlab.reports.html.markup import Html, Section, data, join, tag
from vramlab.reports.html.widgets import Stacks, lead
from vramlab.reports.overview.holders import is_fragmented
from vramlab.reports.overview.parts import sentence
from vramlab.results.memory import AddressMap, MemoryView, MomentRow
from vramlab.results.rows import Refusal

_SIGNS = {"peak": "\u25b2", "refusal": "\u2715", "end": "\u25a0"}
_LIVE = {"tensors": "Live tensors", "segments": "The cache's segments", "blocks": "Live blocks"}
_REASONS = {
    "limit": "the limit",
    "device": "the full device",
    "rule": "a fault rule",
    "sticky": "an earlier sticky error",
    "framework": "the framework's allocator",
}
_ROOM_FOR_TABS = 7


def _title(moment: MomentRow) -> str:
    return f"Refusal {moment['number']:,}" if "number" in moment else moment["kind"].capitalize()


def _what_happened(view: MemoryView, moment: MomentRow) -> Html:
    noun = view["level"].removesuffix("s")
    state = f"{size(moment['live_bytes'])} was live in {plural(moment['blocks'], noun)}"
    state += f", and {size(moment['held_bytes'])} was reserved" if moment["held_bytes"] else ""
    if "number" not in moment:
        return lead(f"At the {moment['kind']}, {state}.")
    where = moment["site"] and (" at ", tag("code", widgets.short_site(moment["site"])))
    why = _REASONS.get(moment["reason"], "CUDA")
    return lead(tag("strong", size(moment["bytes"])), where, f" was refused by {why}. {state}.")


def _gaps_text(moment: MomentRow, found: AddressMap) -> str:
    noun = "segment" if found["of_segments"] else "range"
    text = f"{size(found['span_bytes'])} in {plural(found['regions'], noun)}"
    text += ", laid end to end" if found["regions"] > 1 else ""
    if not found["gaps"]:
        return f"{text}, with no gap."
    text += f". {size(found['gap_bytes'])} lies in {plural(found['gaps'], 'gap')}"
    text += f", the largest of {size(found['largest_gap_bytes'])}" if found["gaps"] > 1 else ""
    if is_fragmented(moment):
        return f"{text}: enough in all, but not in one piece."
    return f"{text}." + (
        " These are addresses, and need not hold memory." if noun == "range" else ""
    )


def _address_map(stacks: Stacks, moment: MomentRow, keys: dict[str, int]) -> Html | None:
    found = moment["map"]
    if not found or not found["span_bytes"]:
        return None
    names = list(alike(stacks, moment["holders"]))
    row_of = [names.index(stacks.plain_name(row)) for row in moment["holders"]]
    pieces = {
        **found["pieces"],
        "address": [f"{address:#x}" for address in found["pieces"]["address"]],
        "holder": [row_of[index] if index >= 0 else -1 for index in found["pieces"]["holder"]],
    }
    content = {
        "span": int(found["span_bytes"]),
        "starts": found["region_starts"],
        "pieces": pieces,
        "names": list(map(printable, names)),
        "keys": list(map(keys.get, names)),
        "request": moment.get("bytes"),
        "gap": "Reserved and idle" if found["of_segments"] else "Gap",
        "edge": "Start of a segment" if found["of_segments"] else "Start of a range",
    }
    figure = tag("figure.map", data("content", content), aria_label="Map of the address space")
    return join(tag("p.subhead", "Address space ", tag("span", _gaps_text(moment, found))), figure)


def _keys(stacks: Stacks, moments: list[MomentRow]) -> dict[str, int]:
    """A holder keeps its letter and colour from moment to moment."""
    most = Counter[str]()
    for moment in moments:
        rows = alike(stacks, moment["holders"]).items()
        most |= Counter({name: row["bytes"] for name, row in rows if row["site"]})
    return {name: number for number, (name, _) in enumerate(most.most_common(len(KEYS)))}


def _moments(stacks: Stacks, view: MemoryView) -> Html:
    moments = [moment for moment in view["moments"] if "holders" in moment]
    refusals = [index for index, moment in enumerate(moments) if "number" in moment]
    keys, panels = _keys(stacks, moments), []
    for index, moment in enumerate(moments):
        is_brief = len(moments) > _ROOM_FOR_TABS and index in refusals[1:-1]
        words = (tag("span.unseen", "Refusal "), moment["number"]) if is_brief else _title(moment)
        tone = "bad" if index in refusals else "plain"
        sign = tag(f"span.{tone}", _SIGNS[moment["kind"]], aria_hidden="true")
        rows = moment["holders"]
        held = rows and holder_table(stacks, rows, moment["live_bytes"], "other stacks", keys)
        body = _what_happened(view, moment), _address_map(stacks, moment, keys), held
        panels.append(((sign, " ", words), body))
    if not panels:
        return lead("Too many blocks were live to list their holders.")
    return widgets.tabs("Moments", panels, refusals[-1] if refusals else 0)


def _timeline(view: MemoryView) -> Html:
    line, tabs = view["timeline"], itertools.count()
    marks = [
        {
            "title": printable(_title(moment)),
            "kind": moment["kind"],
            "event": moment["event"],
            "microseconds": moment["microseconds"],
            "level": max(moment["live_bytes"], moment["held_bytes"] if "number" in moment else 0),
            "request": moment.get("bytes"),
            "tab": next(tabs) if "holders" in moment else None,
        }
        for moment in view["moments"]
    ]
    series = [{"label": _LIVE[view["level"]], "values": line["live_bytes"], "fill": True}]
    if line["held_bytes"]:
        series.append({"label": "Reserved from CUDA", "values": line["held_bytes"]})
    content = {
        "events": line["event"],
        "microseconds": line["microseconds"],
        "series": series,
        "limit": view["limit_bytes"],
        "marks": marks,
    }
    return widgets.chart("Memory over time", content)


def _view(stacks: Stacks, view: MemoryView, limit_changed: bool) -> Html:
    notes = [sentence(view["cut"])] if view["cut"] else []
    if view["views"] > 1:
        notes.append("What is live is this process's; what is reserved is every process's.")
    if limit_changed:
        notes.append("The limit was changed during the run, and the line is its last value.")
    if view["refusals"] > (marked := sum("number" in moment for moment in view["moments"])):
        notes.append(f"{marked} of its {view['refusals']:,} refusals are marked.")
    return tag("div", notes and lead(" ".join(notes)), _timeline(view), _moments(stacks, view))


def _views(views: list[MemoryView], stacks: Stacks, limit_changed: bool) -> Html:
    panels = [
        (f"Process {view['process']}, device {view['device']}", _view(stacks, view, limit_changed))
        for view in views
    ]
    body = widgets.tabs("Processes and devices", panels) if len(views) > 1 else panels[0][1]
    rest = (
        f"This shows {len(views)} of {views[0]['views']} processes and devices. `vramlab report` "
        "on a capture shows any, with --process and --device."
    )
    return join(body, views[0]["views"] > len(views) and tag("p.lead.after", widgets.prose(rest)))


def sections(
    views: list[MemoryView],
    refusals: list[Refusal],
    stacks: Stacks,
    refusal_count: int,
    limit_changed: bool = False,
) -> Iterator[Section]:
    if views:
        yield Section("Memory over time", _views(views, stacks, limit_changed))
    if refusals:
        yield Section(
            "Refusals", refusal_list(stacks, refusals, refusal_count, opens_last=not views)
        )
