"""The sections of `fit --vary`."""

import itertools
import math
from collections.abc import Iterator

from vramlab.base.text import size
from vramlab.reports.html import holders
from vramlab.reports.html.markup import Html, Section, join, table, tag
from vramlab.reports.html.widgets import SIGNS, Stacks, badge, bar
from vramlab.reports.text.fit_vary import in_order, outcome
from vramlab.results.fit_vary import FitVaryResult, ValueRun


def _ticks(top: float, base: int, factors: tuple[int, ...]) -> range:
    least = max(top / 5, 1)
    power = base ** int(math.log(least, base))
    return range(0, int(top) + 1, next(power * n for n in factors if power * n >= least))


def _plot(result: FitVaryResult) -> Html:
    """Positions are percentages, so that it needs no script and its text keeps its size."""
    runs, room = in_order(result), result["room_bytes"]
    right = 1.06 * max(1, *(row["value"] for row in runs))
    top = 1.1 * max(1, room, *(max(row["peak_bytes"], row["allocated_bytes"]) for row in runs))

    def x(value: float) -> str:
        return f"{value / right:.2%}"

    def y(amount: float) -> str:
        return f"{1 - amount / top:.2%}"

    def level(spec: str, amount: int) -> Html:
        return tag(spec, x1=0, x2="100%", y1=y(amount), y2=y(amount))

    def series(spec: str, name: str, points: list[tuple[int, int]]) -> Html:
        lines = (
            tag("line", x1=x(a), y1=y(low), x2=x(b), y2=y(high))
            for (a, low), (b, high) in itertools.pairwise(points)
        )
        dots = (
            tag("circle", tag("title", f"{a}: {size(amount)} {name}"), cx=x(a), cy=y(amount), r=4)
            for a, amount in points
        )
        return tag(spec, lines, dots)

    def failure(row: ValueRun) -> Html:
        title = tag("title", f"{row['value']}: ran out")
        return tag("text.failed", title, SIGNS["bad"], x=x(row["value"]), y=y(room), dy=-7)

    passed = [row for row in runs if row["passed"]]
    drawing = tag(
        "svg",
        [
            (level("line.grid", n), tag("text.side", size(n) if n else "0", x=-8, y=y(n), dy=4))
            for n in _ticks(top, 2, (1, 2))
        ],
        [tag("text", f"{n:,}", x=x(n), y="100%", dy=18) for n in _ticks(right, 10, (1, 2, 5, 10))],
        tag("text", result["name"], x="50%", y="100%", dy=38),
        level("line.room", room),
        series("g.h1", "reserved", [(row["value"], row["peak_bytes"]) for row in passed]),
        series("g.h0", "allocated", [(row["value"], row["allocated_bytes"]) for row in passed]),
        [failure(row) for row in runs if not row["passed"]],
        role="img",
        aria_label="Peak memory against the value. The table below has the same figures.",
    )

    def key(spec: str, dashes: str, text: str) -> Html:
        sample = tag(spec, x1=0, x2=28, y1=6, y2=6, stroke_dasharray=dashes)
        return tag("span", tag("svg.swatch", sample, aria_hidden="true"), text)

    legend = tag(
        "div.legend",
        key("line.h0", "none", "Allocated"),
        key("line.h1", "2 3", "Reserved"),
        key("line.bad", "6 4", f"Room, {size(room)}"),
        result["above"] and tag("span", tag("span.bad", SIGNS["bad"]), "Ran out"),
    )
    return join(legend, tag("div.scatter", drawing))


def _row(result: FitVaryResult, row: ValueRun) -> Html:
    allocated, reserved = row["allocated_bytes"], row["peak_bytes"]
    parts = ("h0", allocated), ("idle", reserved - allocated)
    return tag(
        "tr.chosen" if row["value"] == result["largest"] else "tr",
        tag("td.figure", f"{row['value']:,}"),
        tag("td", badge("good" if row["passed"] else "bad", outcome(row))),
        tag("td.share", bar(result["room_bytes"], *parts)),
        tag("td.figure", size(allocated)),
        tag("td.figure", size(reserved)),
        tag("td.name", row["message"]),
    )


def sections(result: FitVaryResult, stacks: Stacks) -> Iterator[Section]:
    columns = (f">{result['name']}", "Run", "Of the room", ">Allocated", ">Reserved", "")
    rows = [_row(result, row) for row in in_order(result)]
    yield Section("Memory against the value", join(_plot(result), table("Runs", columns, rows)))
    if (above := result["above"]) and above["refusal"]:
        refusals = holders.refusal_list(stacks, [above["refusal"]], 1, opens_last=True)
        yield Section(f"What stops it at {above['value']:,}", refusals)
