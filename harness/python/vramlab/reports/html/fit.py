"""The sections of `fit`."""

from collections.abc import Iterator

from vramlab.base.text import size
from vramlab.reports.html import holders
from vramlab.reports.html.markup import Section, table, tag
from vramlab.reports.html.widgets import Stacks, badge, bar
from vramlab.results.fit import FitResult


def sections(result: FitResult, stacks: Stacks) -> Iterator[Section]:
    if result["below"] and (refusal := result["below"]["refusal"]):
        yield Section(
            "What stops it at 2 MiB lower",
            holders.refusal_list(stacks, [refusal], 1, opens_last=True),
        )
    distinct = {(row["limit_bytes"], row["passed"]): row for row in result["runs"]}
    runs = [distinct[key] for key in sorted(distinct)]
    widest = max((row["limit_bytes"] for row in runs), default=0)
    lines = [
        tag(
            "tr.chosen" if row["limit_bytes"] == result["limit_bytes"] else "tr",
            tag("td.figure", f"{row['limit_bytes'] >> 20:,} MiB"),
            tag("td", badge("good", "passed") if row["passed"] else badge("bad", "failed")),
            tag(
                "td.share",
                bar(
                    widest,
                    ("h0", row["peak_bytes"]),
                    ("idle", row["limit_bytes"] - row["peak_bytes"]),
                ),
            ),
            tag("td.figure", size(row["peak_bytes"])),
            tag(
                "td.name",
                row["message"]
                or ("the smallest limit" if row["limit_bytes"] == result["limit_bytes"] else ""),
            ),
        )
        for row in runs
    ]
    columns = (">Limit", "Run", "Used of it", ">Peak", "")
    yield Section(
        "The limits that were tried", table("Runs", columns, lines, scrolls=len(lines) > 12)
    )
