"""Results as one HTML file that needs no network.

Python writes all the text, through markup.py. The scripts in assets/ add the pictures, and put
text into the page only as text.
"""

import io
import re
from collections.abc import Iterator

from vramlab import reports
from vramlab.reports.html import check, tables, widgets
from vramlab.reports.html.document import document
from vramlab.reports.html.markup import Html, Section, join, tag
from vramlab.reports.html.widgets import SIGNS, Stacks, badge, prose
from vramlab.reports.overview import overview, where
from vramlab.reports.overview.parts import FAILED, PARTIAL, PASSED, STATUSES, UNTESTED, Overview
from vramlab.results.kinds import ReportResult, Result, stacks_of

_TONES = {PASSED: "good", FAILED: "bad", UNTESTED: "warn", PARTIAL: "warn"}
_MOST_TEXT = 200_000


def _figures(seen: Overview) -> Html | None:
    cards = [
        tag(
            "div",
            tag("dt", one.label),
            tag("dd", tag("strong", one.value), tag("span", one.detail)),
        )
        for one in seen.figures
    ]
    return tag("dl.figures", cards) if cards else None


def _next_steps(seen: Overview) -> Section:
    steps = [
        tag("li", tag("p", prose(step.text)), step.command and widgets.command(step.command))
        for step in seen.steps
    ]
    notes = tag("ul.notes", [tag("li", prose(note)) for note in seen.notes]) if seen.notes else None
    return Section(
        "What to do next", join(tag("ol.steps" if len(steps) > 1 else "ul.steps", steps), notes)
    )


def _record(result: Result, is_all: bool) -> Section:
    """With the terminal's text, which `is_all` that there is for a kind with no sections."""
    stream = io.StringIO()
    reports.print_result(result, where(result), stream)
    text = stream.getvalue()
    versions = ", ".join(f"{name} {one}" for name, one in result["versions"].items() if one)
    about = [
        ("Started", f"{result['started'].replace('T', ' ')} UTC"),
        (
            "Took",
            f"{result['seconds']:,.2f} s" if "seconds" in result and result["seconds"] else None,
        ),
        ("Seed", str(result["seed"]) if "seed" in result and result["seed"] is not None else None),
        ("Exit code", str(result["exit_code"])),
        ("Versions", versions),
    ]
    shown = tag("pre.output", "..." if len(text) > _MOST_TEXT else "", text[-_MOST_TEXT:])
    terminal = tag("details.more", tag("summary", "As the terminal shows it"), shown, open=is_all)
    return Section("Record", join(widgets.facts(about), terminal))


def _anchor(section: Section) -> str:
    return re.sub("[^a-z0-9]+", "-", section.title.lower())


def _section(section: Section, is_part: bool = False) -> Html:
    heading = tag("h3" if is_part else "h2", section.title)
    return tag("section", heading, section.body, id=None if is_part else _anchor(section))


def _sections(result: Result, seen: Overview, stacks: Stacks) -> list[Section]:
    if "html" in reports.KINDS[result["kind"]]:
        sections = list(reports.for_kind("html", result["kind"]).sections(result, stacks))
    else:
        sections = list(map(widgets.plain_table, seen.tables))
    return [*sections, _record(result, is_all=not sections)]


def _part(result: Result, seen: Overview) -> Html:
    stacks, tone = Stacks(stacks_of(result)), _TONES[seen.status]
    sections = [
        _section(one, is_part=True) for one in [_next_steps(seen), *_sections(result, seen, stacks)]
    ]
    name = tag(
        "span.grows",
        tag("strong", result["kind"]),
        " ",
        tag("code.clipped", seen.subject),
        tag("span.meaning", seen.headline),
    )
    head = tag("summary.columns", tag("span.verdict", badge(tone, seen.word.lower())), name)
    body = tag("div.body.result", _figures(seen), sections, stacks.frames())
    return tag("details.item", head, body, data_row="bad" if tone != "good" else "")


def _merged_sections(result: ReportResult) -> Iterator[Section]:
    parts = sorted(
        ((part, overview(part)) for part in result["results"]),
        key=lambda pair: STATUSES.index(pair[1].status),
    )
    items = tag("div.items", [_part(part, seen) for part, seen in parts])
    yield Section(
        "Results",
        widgets.filterable("results", "Only those that did not pass", items)
        if len(parts) > 8
        else items,
    )
    checks = [
        part
        for part in result["results"]
        if part["kind"] == "check" or part["kind"] == "certificate"
    ]
    if len(checks) > 1:
        yield check.rules_by_subject([one for part in checks for one in check.columns_of(part)])
    yield from tables.coverage(result["coverage"])


def _verdict(result: Result, seen: Overview) -> Html:
    tone = _TONES[seen.status]
    command = reports.COMMANDS.get(result["kind"], result["kind"])
    return tag(
        f"header.opening.{tone}",
        tag("span.sign", SIGNS[tone], aria_hidden="true"),
        tag(
            "div",
            tag(
                "p.kicker",
                tag("strong", seen.word),
                f" \u00b7 vramlab {command}, on {where(result)}",
            ),
            tag("h1", seen.headline),
            seen.subject and tag("p.subject", tag("code.clipped", seen.subject)),
        ),
    )


def render(result: Result) -> str:
    seen, stacks = overview(result), Stacks(stacks_of(result))
    own = (
        _merged_sections(result) if result["kind"] == "report" else _sections(result, seen, stacks)
    )
    sections = [_next_steps(seen), *own]
    links = [tag("a", section.title, href=f"#{_anchor(section)}") for section in sections]
    theme = tag("button.theme", "Theme", type="button")
    top = tag(
        "nav",
        tag("div", tag("strong", "vramlab"), tag("span.links", links), theme),
        aria_label="Sections",
    )
    main = tag(
        "main.result",
        _verdict(result, seen),
        _figures(seen),
        map(_section, sections),
        stacks.frames(),
    )
    title = f"{seen.word}: {seen.headline} \u00b7 vramlab {result['kind']}"
    return document(title, join(top, main))
