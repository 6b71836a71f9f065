"""The tables of findings and of coverage, which several kinds of result have."""

from collections.abc import Iterator

from vramlab.base.text import plural
from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Section, join, table, tag
from vramlab.reports.html.widgets import Stacks, badge
from vramlab.results.coverage import SiteCoverage
from vramlab.results.rows import Finding

_MOST_ROWS = 500


def findings(rows: list[Finding], stacks: Stacks) -> Iterator[Section]:
    if rows:
        lines = [
            tag(
                "tr",
                tag("td", badge("bad", row["kind"])),
                tag("td.name", row["message"], stacks.site(row.get("site"), row.get("stack"))),
            )
            for row in rows[:_MOST_ROWS]
        ]
        body = table("Findings", ("Kind", "What happened"), lines, scrolls=len(lines) > 10)
        yield Section("Findings", join(body, widgets.left_out(len(rows) - _MOST_ROWS, "findings")))


def coverage(sites: list[SiteCoverage]) -> Iterator[Section]:
    if not (rows := sorted(sites, key=lambda row: bool(row["failed"]))):
        return
    lines = [
        tag(
            "tr",
            tag(
                "td",
                badge("good", "made to fail") if row["failed"] else badge("plain", "never failed"),
            ),
            tag("td.name", tag("code", row["site"])),
            tag("td.whole", row["point"]),
            tag("td.figure", f"{row['succeeded']:,}"),
            tag("td.figure", f"{row['failed']:,}"),
        )
        for row in rows[:_MOST_ROWS]
    ]
    summary = (
        f"{sum(bool(row['failed']) for row in rows):,} of "
        f"{plural(len(rows), 'call site')} made to fail"
    )
    body = table(
        "Call sites",
        ("Failure path", "Site", "Point", ">Succeeded", ">Failed"),
        lines,
        scrolls=len(lines) > 10,
    )
    more = widgets.left_out(len(rows) - _MOST_ROWS, "sites")
    yield Section("Coverage", tag("details.more", tag("summary", summary), body, more))
