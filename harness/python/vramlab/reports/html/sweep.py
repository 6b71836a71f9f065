"""The sections of `sweep`."""

from collections.abc import Iterator

from vramlab.base.text import size
from vramlab.reports.html import widgets
from vramlab.reports.html.markup import Html, Section, join, tag
from vramlab.reports.html.tables import coverage, findings
from vramlab.reports.html.widgets import Stacks, badge, lead
from vramlab.reports.text import sweep
from vramlab.results.sweep import SweepResult, Trial, by_site

_MOST_ROWS, _MOST_CELLS, _MOST_GROUPS = 500, 48, 6
_LETTERS = {
    "recovered": "\u2713",
    "absorbed": "~",
    "error": "E",
    "leak": "L",
    "wrong-output": "W",
    "crash": "C",
    "hang": "H",
}


def _tone(trial: Trial) -> str:
    tones = {"recovered": "good", "absorbed": "warn", "unexercised": "warn"}
    return "bad" if trial["failed"] else tones.get(trial["outcome"], "plain")


def _outcome(trial: Trial) -> str:
    return f"{trial['outcome']}{', failed' if trial['failed'] else ''}"


def _cell(trial: Trial, **attributes: object) -> Html:
    return tag(f"span.cell.{_tone(trial)}", _LETTERS.get(trial["outcome"], "?"), **attributes)


def _strip(trials: list[Trial]) -> Html:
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


def _group(stacks: Stacks, group: list[Trial]) -> Html:
    trial = group[0]
    sizes = sorted({one["bytes"] for one in group} - {0})
    amount = " to ".join(map(size, dict.fromkeys(sizes[:1] + sizes[-1:])))
    what = f" {sweep.names_of(group)}: {trial['point']}" + (f" of {amount}" if amount else "")
    return tag(
        "div.group",
        tag("p", badge(_tone(trial), _outcome(trial)), what),
        [tag("p.said", text) for text in sweep.details_of(trial)],
        stacks.site(trial["site"], trial["stack"]),
        widgets.output("What it wrote to stderr", trial["stderr"]),
        widgets.command(trial["repro"]),
    )


def _site(stacks: Stacks, site: str, trials: list[Trial], is_open: bool) -> Html:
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


def sections(result: SweepResult, stacks: Stacks) -> Iterator[Section]:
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
        marks = " N+ is call N and all later ones." if "from" in result["modes"] else ""
        body = join(
            lead(
                f"Each square is one trial, in which a call from that site was made to fail.{marks}"
            ),
            tag("div.legend", legend),
            widgets.filterable("sites", "Only those that need attention", tag("div.items", items)),
            widgets.left_out(len(sites) - _MOST_ROWS, "sites"),
        )
        yield Section("The sweep by site", body)
    yield from findings(result.get("findings", []), stacks)
    yield from coverage(result["coverage"])
