"""The sections of a recording's diagnosis."""

from collections.abc import Iterator

from vramlab.reports.html import memory, tables
from vramlab.reports.html.holders import holder_table
from vramlab.reports.html.markup import Section
from vramlab.reports.html.widgets import Stacks
from vramlab.results.diagnosis import DiagnosisResult


def sections(result: DiagnosisResult, stacks: Stacks) -> Iterator[Section]:
    views, live = result.get("memory", []), result["live_bytes"]
    yield from tables.findings(result["findings"], stacks)
    refusal_count = sum(view["refusals"] for view in views)
    yield from memory.sections(views, result.get("refusals", []), stacks, refusal_count)
    if growing := result["growing"]:
        body = holder_table(stacks, growing, live, "stacks that do not")
        yield Section("Stacks that keep growing", body)
    shows_refusal = any("number" in moment for view in views for moment in view["moments"])
    if result["holders"] and not (shows_refusal if result["failure"] else views):
        yield Section("Holders", holder_table(stacks, result["holders"], live, "other lines"))
    yield from tables.coverage(result["coverage"])
