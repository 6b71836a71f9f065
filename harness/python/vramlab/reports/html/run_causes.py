"""The sections of `run` that say what its memory was, and where its processes were."""

from collections.abc import Iterator

from vramlab.base.text import size
from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Html, Section, join, table, tag
from vramlab.reports.html.widgets import Stacks, lead
from vramlab.reports.overview.parts import sentence
from vramlab.reports.text.terminal import process_name
from vramlab.results.peaks import KIND_NAMES, Peak, by_layer, describe_kinds, has_kinds
from vramlab.results.run import RunFields

_MOST_PEAKS, _MOST_ROWS, _SHOWN_ROWS = 8, 200, 12
_TONES = dict(zip(KIND_NAMES, ("h0", "h1", "h2", "h3", "h4", "h5", "hx", "h7", "h6"), strict=True))
# What lasts longest lies at the bottom of the plot.
_FROM_THE_TOP = (
    *("cache", "temporaries", "activations", "gradients"),
    *("other", "optimizer", "outside", "weights"),
)


def _table(title: str, columns: tuple[str, ...], lines: list[Html]) -> Html:
    shown = table(title, columns, lines[:_MOST_ROWS], scrolls=len(lines) > _SHOWN_ROWS)
    return join(shown, widgets.left_out(len(lines) - _MOST_ROWS, "rows"))


def _kinds(peak: Peak) -> Html:
    whole = sum(peak["kinds"].values())
    lines = [
        tag(
            "tr",
            tag("td.name", KIND_NAMES.get(kind, kind).capitalize()),
            tag("td.figure", size(amount)),
            widgets.share(whole, _TONES.get(kind, "hx"), amount),
        )
        for kind, amount in sorted(peak["kinds"].items(), key=lambda pair: -pair[1])
        if amount > 0
    ]
    return _table("Kinds at the peak", ("Kind", ">At the peak", "Share"), lines)


def _over_time(peak: Peak) -> Html | None:
    if not (timeline := peak.get("timeline")):
        return None
    kinds = timeline["kinds"]
    series = [
        {
            "label": KIND_NAMES[kind].capitalize(),
            "values": kinds[kind],
            "fill": True,
            "tone": _TONES[kind],
        }
        for kind in _FROM_THE_TOP
        if kind in kinds
    ]
    content = {
        "events": timeline["allocation"],
        "series": series,
        "unit": "Allocation",
        "stacked": True,
    }
    head = tag(
        "p.subhead", "Over time ", tag("span", "stacked, by the number of allocations so far")
    )
    return join(head, widgets.chart("Kinds of memory over time", content))


def _modules(peak: Peak) -> Html | None:
    modules = by_layer(peak["modules"])
    most = max((module["bytes"] for module in modules), default=0)
    lines = [
        tag(
            "tr",
            tag(
                "td.name",
                tag("code", row["name"]),
                tag("div.callers", describe_kinds(row["kinds"])),
            ),
            tag("td.figure", size(row["bytes"])),
            tag(
                "td.share",
                widgets.bar(
                    most, *((tone, row["kinds"].get(kind, 0)) for kind, tone in _TONES.items())
                ),
            ),
        )
        for row in modules
    ]
    head = tag("p.subhead", "By module ", tag("span", "at the peak; * stands for every index"))
    return join(head, _table("Modules", ("Module", ">Size", "Kinds"), lines)) if lines else None


def _what_it_is(result: RunFields) -> Iterator[Section]:
    peaks = sorted(
        filter(has_kinds, result.get("peaks", [])), key=lambda one: -one["reserved_bytes"]
    )
    ranks = result.get("ranks")
    panels = [
        (
            f"{process_name(peak['process'], ranks).capitalize()}, device {peak['device']}",
            tag("div", _kinds(peak), _over_time(peak), _modules(peak)),
        )
        for peak in peaks[:_MOST_PEAKS]
    ]
    if panels:
        body = widgets.tabs("Peaks", panels) if len(panels) > 1 else panels[0][1]
        advice = [lead(sentence(text)) for text in result.get("advice", [])]
        yield Section("What the memory is", join(advice, body))


def _growth(result: RunFields, stacks: Stacks) -> Iterator[Section]:
    lines = [
        tag(
            "tr",
            tag("td.name", stacks.site(row["site"], row["stack"])),
            tag("td.figure", size(row["bytes_per_step"])),
            tag("td.figure", f"{row['steps']:,}"),
            tag("td", process_name(row["process"], result.get("ranks"))),
            tag("td", row["keeper"]),
        )
        for row in result.get("growth", [])
    ]
    if lines:
        columns = "Allocated at", ">Each step", ">Steps", "Process", "Kept by"
        yield Section("Growth", _table("Growing lines", columns, lines))


def _processes(result: RunFields, stacks: Stacks) -> Iterator[Section]:
    ranks, contexts = result.get("ranks"), result.get("contexts", [])
    waiting = [
        tag(
            "tr",
            tag("td", process_name(row["process"], ranks)),
            tag("td.name", stacks.site(row["site"], row["stack"])),
        )
        for row in result.get("stalls", [])
    ]
    if waiting:
        yield Section("Where the time ran out", _table("Processes", ("Process", "Was at"), waiting))
    made = [
        tag(
            "tr",
            tag("td", process_name(row["process"], ranks)),
            tag("td.figure", row["device"]),
            tag("td.name", stacks.site(row["site"], row["stack"])),
        )
        for row in contexts
    ]
    if len(made) > 1:
        yield Section("Contexts", _table("Contexts", ("Process", ">Device", "Made at"), made))


def sections(result: RunFields, stacks: Stacks) -> Iterator[Section]:
    yield from _growth(result, stacks)
    yield from _what_it_is(result)
    yield from _processes(result, stacks)
