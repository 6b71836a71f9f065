"""The sections of `run`."""

from collections.abc import Iterator

from vramlab.reports.html import memory, run_causes
from vramlab.reports.html.holders import holder_table
from vramlab.reports.html.markup import Section, table, tag
from vramlab.reports.html.tables import coverage, findings
from vramlab.reports.html.widgets import Stacks, badge
from vramlab.results.run import RunFields

_MOST_RULES = 500


def sections(result: RunFields, stacks: Stacks) -> Iterator[Section]:
    yield from findings(result["findings"], stacks)
    yield from memory.sections(
        result.get("memory", []),
        result["refusals"],
        stacks,
        result["refusal_count"],
        limit_changed=any(order["order"] == "limit" for order in result.get("orders", [])),
    )
    yield from run_causes.sections(result, stacks)
    if held := result["held_by"]:
        body = holder_table(stacks, held[:100], result["leaked_bytes"], "other stacks")
        yield Section("Held at exit", body)
    if rules := result["rules"]:
        lines = [
            tag(
                "tr",
                tag("td", badge("good", "fired") if row["fired"] else badge("warn", "never fired")),
                tag("td.name", tag("code", row["rule"])),
                tag("td.figure", f"{row['matched']:,}"),
                tag("td.figure", f"{row['fired']:,}"),
            )
            for row in rules[:_MOST_RULES]
        ]
        yield Section(
            "Fault rules", table("Fault rules", ("State", "Rule", ">Matched", ">Fired"), lines)
        )
    yield from coverage(result.get("coverage", []))
