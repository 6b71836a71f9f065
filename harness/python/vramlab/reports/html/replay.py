"""The sections of `replay`."""

from collections.abc import Iterator

from vramlab.base.text import printable, size
from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Html, Section, join, table, tag
from vramlab.reports.html.widgets import Stacks, badge, bar, lead
from vramlab.reports.overview.replay import ranked
from vramlab.results.replay import SHORTAGES, AllocatorRow, ReplayResult, RetriedRequest

_SHOWN_LINES = 4


def _comparison(result: ReplayResult) -> Html:
    rows, live = ranked(result), result["peak_live_bytes"]
    widest, has_fit = max(row["peak_reserved_bytes"] for row in rows), "limit_bytes" in rows[0]
    lines = []
    for row in rows:
        reserved = row["peak_reserved_bytes"]
        shares = (
            [("h0", live), ("idle", reserved - live)] if row["completed"] else [("hx", reserved)]
        )
        cause = None if row["completed"] else row["failure"]["cause"]
        ratio = (
            badge("warn" if cause == "unexercised" else "bad", cause)
            if cause
            else f"{row['reserved_over_live']:.3f}"
        )
        figures = [
            size(reserved),
            ratio,
            f"{row['driver_calls']:,}",
            f"{row['seconds'] * 1000:,.1f} ms",
        ]
        figures += [size(limit) if (limit := row.get("limit_bytes")) else "none"] if has_fit else []
        name = tag("td.name", tag("code", row["name"]))
        lines.append(
            tag(
                "tr",
                name,
                tag("td.share.wide", bar(widest, *shares)),
                [tag("td.figure", one) for one in figures],
            )
        )
    columns = [
        "Allocator",
        "Memory",
        ">Peak reserved",
        ">Over live",
        ">Driver calls",
        ">Time",
        *([">Smallest limit"] if has_fit else []),
    ]
    return join(
        lead(
            f"The solid part of a bar is the {size(live)} that is live at the peak, and the "
            "hatched part is what the allocator reserved beyond it."
        ),
        table("Allocators", columns, lines),
    )


def _mark(row: AllocatorRow) -> dict[str, object]:
    return {
        "title": printable(f"{row['name']} stopped"),
        "kind": "refusal",
        "event": row["failure"]["event"],
        "level": row["timeline"]["reserved_bytes"][-1],
        "request": row["failure"]["bytes"],
        "tab": None,
    }


def _timeline(result: ReplayResult) -> Iterator[Section]:
    rows = [row for row in ranked(result) if row["timeline"]["reserved_bytes"]]
    if not rows:
        return
    longest = max((row["timeline"] for row in rows), key=lambda line: len(line["live_bytes"]))
    count, step = len(longest["live_bytes"]), longest["span_events"]
    # The best, the worst and some between them; the legend brings in the rest.
    shown = {round(index * (len(rows) - 1) / (_SHOWN_LINES - 1)) for index in range(_SHOWN_LINES)}
    series = [{"label": "Live", "values": longest["live_bytes"], "fill": True}]
    for index, row in enumerate(rows):
        values = row["timeline"]["reserved_bytes"]
        ended = [*values, values[-1]][:count]  # or its last step would have no width
        series.append(
            {"label": printable(row["name"]), "values": ended, "hidden": index not in shown}
        )
    content = {
        "events": [index * step + 1 for index in range(count)],
        "series": series,
        "limit": rows[0]["card_bytes"] if result["limit"] else None,
        "marks": [
            _mark(row)
            for row in rows
            if "failure" in row and row["failure"]["cause"] in SHORTAGES and row["failure"]["event"]
        ],
    }
    spans = f"Each step is the peak of {step:,} events. " if step > 1 else ""
    text = f"{spans}A line ends where its allocator stopped. Choose a name to show or hide it."
    yield Section(
        "Reserved along the trace",
        join(lead(text), widgets.chart("Memory reserved by each allocator", content)),
    )


def _stopped(row: AllocatorRow, is_open: bool) -> Html:
    failure = row["failure"]
    head = tag("span.verdict", badge("bad", failure["cause"])), tag("code.grows", row["name"])
    about = [("What happened", failure["message"]), ("It said", failure.get("allocator_message"))]
    body = (
        widgets.facts(about),
        widgets.output("What it wrote", failure.get("output", "")),
        widgets.command(row["repro"]),
        widgets.shrunk(row.get("shrunk")),
    )
    return widgets.item(head, body, is_open)


def _failed_request(request: RetriedRequest) -> Html:
    words = {True: ("good", "fits"), False: ("bad", "does not fit"), None: ("warn", "not tested")}
    lines = [
        tag(
            "tr",
            tag("td", badge(*words[row["fitted"]])),
            tag("td.whole", tag("code", row["name"])),
            tag("td.name", row["message"]),
        )
        for row in sorted(request["allocators"], key=lambda row: not row["fitted"])
    ]
    text = (
        f"The request for {size(request['bytes'])} was made again, with "
        f"{size(request['live_bytes'])} "
        f"live and the original capacity of {size(request['capacity_bytes'])}."
    )
    return join(lead(text), table("The failed request", ("Outcome", "Allocator", "Why"), lines))


def sections(result: ReplayResult, stacks: Stacks) -> Iterator[Section]:
    yield Section("Allocators compared", _comparison(result))
    yield from _timeline(result)
    if stopped := [row for row in result["allocators"] if not row["completed"]]:
        items = [_stopped(row, is_open=len(stopped) == 1) for row in stopped]
        yield Section("Where they stopped", tag("div.items", items))
    if request := result.get("failed_request"):
        yield Section("What would have fitted", _failed_request(request))
