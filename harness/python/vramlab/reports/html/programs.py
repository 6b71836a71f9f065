"""The sections of `run`, `sweep` and `fit`, beside those about memory."""

from collections.abc import Iterator
from typing import Any

from vramlab.base.text import plural, size
from vramlab.reports.html import holders, memory, widgets
from vramlab.reports.html.markup import Html, Section, join, table, tag
from vramlab.reports.html.widgets import Stacks, badge, bar, lead
from vramlab.reports.overview.profile import work_tables
from vramlab.reports.text import sweep
from vramlab.results.common import Result
from vramlab.results.sweep import by_site

Row = dict[str, Any]

_MOST_ROWS, _MOST_CELLS, _MOST_GROUPS = 500, 48, 6
_LETTERS = {
    "recovered": "\u2713",
    "error": "E",
    "leak": "L",
    "wrong-output": "W",
    "crash": "C",
    "hang": "H",
}


def findings(result: Result, stacks: Stacks) -> Iterator[Section]:
    if rows := result.get("findings"):
        lines = [
            tag(
                "tr",
                tag("td", badge("bad", row["kind"])),
                tag("td.name", row["message"], row.get("site") and stacks.name(row)),
            )
            for row in rows[:_MOST_ROWS]
        ]
        body = table("Findings", ("Kind", "What happened"), lines, scrolls=len(lines) > 10)
        yield Section("Findings", join(body, widgets.left_out(len(rows) - _MOST_ROWS, "findings")))


def coverage(result: Result) -> Iterator[Section]:
    if not (rows := sorted(result.get("coverage", []), key=lambda row: bool(row["failed"]))):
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


def run_sections(result: Result, stacks: Stacks) -> Iterator[Section]:
    yield from findings(result, stacks)
    yield from memory.sections(result, stacks)
    if rules := result.get("rules"):
        lines = [
            tag(
                "tr",
                tag("td", badge("good", "fired") if row["fired"] else badge("warn", "never fired")),
                tag("td.name", tag("code", row["rule"])),
                tag("td.figure", f"{row['matched']:,}"),
                tag("td.figure", f"{row['fired']:,}"),
            )
            for row in rules[:_MOST_ROWS]
        ]
        yield Section(
            "Fault rules", table("Fault rules", ("State", "Rule", ">Matched", ">Fired"), lines)
        )
    yield from coverage(result)


def profile_sections(result: Result, stacks: Stacks) -> Iterator[Section]:
    yield from map(widgets.plain_table, work_tables(result["profile"]))
    yield from run_sections(result, stacks)


def _tone(trial: Row) -> str:
    tones = {"recovered": "good", "unexercised": "warn"}
    return "bad" if trial["failed"] else tones.get(trial["outcome"], "plain")


def _outcome(trial: Row) -> str:
    return f"{trial['outcome']}{', failed' * bool(trial['failed'])}"


def _cell(trial: Row, **attributes: object) -> Html:
    return tag(f"span.cell.{_tone(trial)}", _LETTERS.get(trial["outcome"], "?"), **attributes)


def _strip(trials: list[Row]) -> Html:
    """Where there is no room for all, those that failed are kept."""
    kept = sorted(range(len(trials)), key=lambda index: not trials[index]["failed"])[:_MOST_CELLS]
    shown = [trials[index] for index in sorted(kept)]
    cells = [_cell(one, title=f"{sweep.names_of([one])}: {_outcome(one)}") for one in shown]
    more = len(trials) - len(shown)
    return tag(
        "span.strip",
        cells,
        tag("span.callers", f" +{more:,}") if more else None,
        aria_hidden="true",
    )


def _group(stacks: Stacks, group: list[Row]) -> Html:
    trial = group[0]
    sizes = sorted({one["bytes"] for one in group} - {0})
    amount = " to ".join(map(size, dict.fromkeys(sizes[:1] + sizes[-1:])))
    what = f" {sweep.names_of(group)}: {trial['point']}" + f" of {amount}" * bool(amount)
    return tag(
        "div.group",
        tag("p", badge(_tone(trial), _outcome(trial)), what),
        [tag("p.said", text) for text in sweep.details_of(trial)],
        stacks.name(trial),
        widgets.output("What it wrote to stderr", trial["stderr"]),
        widgets.command(trial["repro"]),
    )


def _site(stacks: Stacks, site: str, trials: list[Row], is_open: bool) -> Html:
    groups = sorted(sweep.alike(trials), key=lambda group: not group[0]["failed"])
    worst = min(trials, key=lambda trial: ("bad", "warn", "plain", "good").index(_tone(trial)))
    head = (
        tag("span.verdict", badge(_tone(worst), worst["outcome"])),
        tag("code.grows", site),
        _strip(trials),
    )
    body = [_group(stacks, group) for group in groups[:_MOST_GROUPS]]
    more = widgets.left_out(sum(map(len, groups[_MOST_GROUPS:])), "trials")
    is_bad = _tone(worst) in ("bad", "warn")
    return widgets.item(
        head,
        (body, more),
        is_open,
        data_row="bad" if is_bad else "",
    )


def sweep_sections(result: Result, stacks: Stacks) -> Iterator[Section]:
    sites = sorted(
        by_site(result["trials"]).items(),
        key=lambda pair: not any(one["failed"] for one in pair[1]),
    )
    if sites:
        kinds = {(trial["failed"], trial["outcome"]): trial for trial in result["trials"]}
        legend = [
            tag("span", _cell(trial, aria_hidden="true"), " ", _outcome(trial))
            for _, trial in sorted(kinds.items())
        ]
        items = [_site(stacks, *pair, is_open=len(sites) == 1) for pair in sites[:_MOST_ROWS]]
        marks = " N+ is call N and all later ones." * ("from" in result["modes"])
        body = join(
            lead(
                f"Each square is one trial, in which a call from that site was made to fail.{marks}"
            ),
            tag("div.legend", legend),
            widgets.filterable("sites", "Only those that need attention", tag("div.items", items)),
            widgets.left_out(len(sites) - _MOST_ROWS, "sites"),
        )
        yield Section("The sweep by site", body)
    yield from findings(result, stacks)
    yield from coverage(result)


def fit_sections(result: Result, stacks: Stacks) -> Iterator[Section]:
    if refusal := (result["below"] or {}).get("refusal"):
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
                or "the smallest limit" * (row["limit_bytes"] == result["limit_bytes"]),
            ),
        )
        for row in runs
    ]
    columns = (">Limit", "Run", "Used of it", ">Peak", "")
    yield Section(
        "The limits that were tried", table("Runs", columns, lines, scrolls=len(lines) > 12)
    )
