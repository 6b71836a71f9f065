"""The sections of `compare`."""

from collections.abc import Iterator

from vramlab.base.text import size
from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Html, Section, join, table, tag
from vramlab.reports.html.widgets import Stacks, badge, bar
from vramlab.reports.overview.compare import reserved, share, with_lines
from vramlab.reports.text.compare import history, line_name, signed
from vramlab.results.compare import Compared, CompareResult

_MOST_PARTS, _MOST_WITH_LINES = 500, 20


def _figures(whole: int, base: int, new: int, tone: str = "bad") -> Html:
    """The bar has what was there before, and then what was added or saved."""
    change = (tone, new - base) if new > base else ("idle", base - new)
    return join(
        tag("td.share", bar(whole, ("h0", min(base, new)), change)),
        [tag("td.figure", text) for text in (size(base), size(new), signed(new - base))],
    )


def _lines(part: Compared) -> Html:
    whole = max(line["new_bytes"] for line in part["lines"])
    rows = [
        tag(
            "tr",
            tag(
                "td.name",
                tag("code", widgets.short_site(line_name(line))),
                tag("span.meaning", tag("code", line["source"])),
                tag("span.meaning", history(line)),
            ),
            _figures(whole, line["base_bytes"], line["new_bytes"]),
        )
        for line in part["lines"]
    ]
    return table(part["name"], ("Line", "At the peak", ">Before", ">Now", ">Change"), rows)


def _parts(parts: list[Compared]) -> Html:
    whole = max(max(part["base_bytes"], part["new_bytes"]) for part in parts)
    rows = []
    for part in parts[:_MOST_PARTS]:
        grew = part["verdict"] == "grew"
        cells = (
            tag("td", badge("bad" if grew else "good", part["verdict"])),
            tag("td.name", part["name"]),
            _figures(whole, part["base_bytes"], part["new_bytes"], "bad" if grew else "hx"),
            [tag("td.figure", text) for text in (share(part), reserved(part))],
        )
        rows.append(tag("tr", cells))
    has_reserved = ">Reserved" if any(map(reserved, parts)) else ""
    columns = ("Verdict", "Of", "Allocated", ">Before", ">Now", ">Change", ">Share", has_reserved)
    body = table("Peaks", columns, rows, scrolls=len(rows) > 12)
    return join(body, widgets.left_out(len(parts) - len(rows), "peaks"))


def sections(result: CompareResult, stacks: Stacks) -> Iterator[Section]:
    is_one = len(result["parts"]) == 1
    if grown := with_lines(result)[:_MOST_WITH_LINES]:
        tables = [(not is_one and tag("p.subhead", one["name"]), _lines(one)) for one in grown]
        yield Section("Lines that grew", join(tables))
    if result["parts"]:
        yield Section("Peaks", _parts(result["parts"]))
