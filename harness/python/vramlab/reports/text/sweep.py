"""The result of `sweep`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TextIO

from vramlab.base.text import plural, printable, shell_command, size
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.terminal import (
    GREEN,
    MOST_LINES,
    RED,
    YELLOW,
    Row,
    callers,
    coverage_rows,
    finding_text,
    listed,
    paint,
    print_rows,
)
from vramlab.results.shards import is_one_shard
from vramlab.results.simulator import figure_rows
from vramlab.results.sweep import SweepResult, Trial, by_site, left_untested

_SHOWN_TRIALS = 4
_SHOWN_ALIKE_ROWS, _LEAST_ROOM = 2, 6  # where the whole would be too long
_SHOWN_CHARACTERS = 160
_SHOWN_STDERR_LINES = 20


def names_of(trials: list[Trial]) -> str:
    names = [f"{one['ordinal']}{'+' if one['mode'] == 'from' else ''}" for one in trials]
    more = f" and {len(names) - _SHOWN_TRIALS} more" if len(names) > _SHOWN_TRIALS else ""
    return f"call{'s' if len(names) > 1 else ''} {', '.join(names[:_SHOWN_TRIALS])}{more}"


def _then(trial: Trial) -> str:
    return ", and then a call on its failure path" if trial.get("earlier_faults") else ""


def details_of(trial: Trial) -> Iterator[str]:
    if trial["failed"] or trial["outcome"] in ("absorbed", "unexercised"):
        yield from filter(None, [trial["message"]])
        yield from map(finding_text, trial["findings"][:3])
    if trial["exception"] and (trial["failed"] or trial["outcome"] != "recovered"):
        yield trial["exception"][:_SHOWN_CHARACTERS] + (
            "..." if len(trial["exception"]) > _SHOWN_CHARACTERS else ""
        )
    elif trial["outcome"] == "error" and not trial["failed"]:
        yield trial["message"]


def alike(trials: list[Trial]) -> Iterator[list[Trial]]:
    """Those with one outcome, and one message but for its figures."""
    groups: dict[object, list[Trial]] = {}
    for trial in trials:
        words = "".join(filter(str.isalpha, "".join(details_of(trial))[:60]))
        groups.setdefault(
            (trial["outcome"], trial["failed"], trial["point"], _then(trial), words), []
        ).append(trial)
    return iter(groups.values())


def _group_lines(group: list[Trial], stream: TextIO) -> Iterator[str]:
    trial = group[0]
    colour = RED if trial["failed"] else GREEN if trial["outcome"] == "recovered" else YELLOW
    outcome = trial["outcome"].upper() if trial["failed"] else trial["outcome"]
    sizes = sorted({one["bytes"] for one in group} - {0})
    amount = " to ".join(map(size, dict.fromkeys(sizes[:1] + sizes[-1:])))
    what = f"{trial['point']} of {amount}" if amount else trial["point"]
    yield f"  {paint(f'{outcome:<13}', colour, stream)}{names_of(group)}{_then(trial)}: {what}"
    details = [*details_of(trial), *([f"repro: {trial['repro']}"] if trial["failed"] else [])]
    yield from (f"{'':<15}{printable(detail)}" for detail in details)


def _one_trial_rows(result: SweepResult, trial: Trial) -> Iterator[Row]:
    yield from (("called from", text) for text in callers(result["stacks"], trial["stack"]))
    yield from (
        ("said", line[:300]) for line in trial["stderr"].splitlines()[-_SHOWN_STDERR_LINES:]
    )
    yield "by itself", trial["run"]


def _rows(result: SweepResult) -> Iterator[Row]:
    trials = result["trials"]
    shard = result["shard"] if is_one_shard(result["shard"]) else None
    scope = f", in shard {shard['index']}/{shard['count']}" if shard else ""
    scope += (
        f", {result['resumed_trials']} of them before an interrupt"
        if result["resumed_trials"]
        else ""
    )
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in result["outcomes"].items())
    yield "trials", f"{outcomes or 'none'}{scope}"
    if server := result.get("server"):
        yield (
            "server",
            f"started {'once' if server['starts'] == 1 else plural(server['starts'], 'time')}",
        )
    marks = "; N+ is call N and all later ones" if "from" in result["modes"] else ""
    yield (
        "clean run",
        f"{plural(result['calls'], result['point'] + ' call')}, "
        f"peak {size(result['clean']['peak_bytes'])}{marks}",
    )
    left_out = result["calls"] - result["planned_trials"] // len(result["modes"])
    if left_out > 0 and len(trials) > 1 and not result["per_site"]:
        yield "left out", f"{plural(left_out, 'call')} from the same lines; --every-call fails all"
    if why := result.get("why_cold"):
        yield "cold starts", f"the program was started anew for each trial, since {why}"
    if result["outcomes"].get("leak") and "leak" not in result["fail_on"]:
        yield "accepted", "leaks, since --fail-on does not list them"
    if len(trials) == 1:
        yield from _one_trial_rows(result, trials[0])
    else:
        yield from coverage_rows(result["coverage"], name_sites=not shard)
    if result["backend"] == "sim":
        yield from figure_rows(result)
    yield from (("finding", finding_text(row)) for row in result.get("findings", []))
    if why := result["why_no_calls"]:
        yield "not tested", f"no {result['point']} call was made{why}"
    untested = left_untested(result)
    yield from listed("not tested", untested, len(untested))
    yield from (("warning", message) for message in result["warnings"])
    yield from (("not tested", message) for message in result["obstacles"])


def _site_lines(site: str, groups: Iterable[list[Trial]], stream: TextIO) -> list[str]:
    return [printable(site), *(line for group in groups for line in _group_lines(group, stream))]


def _few_sites(sites: dict[str, list[Trial]], room: int, stream: TextIO) -> list[str]:
    """Those whose trials failed come first, with those trials alone."""
    failed = {site: [one for one in trials if one["failed"]] for site, trials in sites.items()}
    chosen = {site: trials for site, trials in failed.items() if trials} or sites
    lines: list[str] = []
    shown = 0
    for site, trials in chosen.items():
        more = _site_lines(site, alike(trials), stream)
        if lines and len(lines) + len(more) >= room:
            break
        lines, shown = (lines + more)[: room - 1], shown + 1
    bad = len(chosen) - shown if chosen is not sites else 0
    rest = plural(len(sites) - shown, "more site") + (f", {bad} of them failed" if bad else "")
    return [*lines, f"and {rest}; --verbose lists every trial"]


def _few_rows(rows: list[Row]) -> Iterator[Row]:
    for label, group in itertools.groupby(rows, lambda row: row[0]):
        alike_rows = list(group)
        if len(alike_rows) <= _SHOWN_ALIKE_ROWS + 1:
            yield from alike_rows
        elif label == "said":
            yield from alike_rows[-_SHOWN_ALIKE_ROWS:]
        else:
            yield from [*alike_rows[:_SHOWN_ALIKE_ROWS], (label, "and more; --verbose lists them")]


def print_result(result: SweepResult, backend: str, stream: TextIO, verbose: bool = False) -> None:
    sites, rows = by_site(result["trials"]), list(_rows(result))
    lines = [line for site in sites for line in _site_lines(site, alike(sites[site]), stream)]
    if not verbose and len(lines) + len(rows) >= MOST_LINES:
        rows = list(_few_rows(rows))
    if not verbose and len(lines) + len(rows) >= MOST_LINES:
        lines = _few_sites(sites, max(MOST_LINES - 1 - len(rows), _LEAST_ROOM), stream)
    stream.writelines(f"{line}\n" for line in lines)
    print_rows(result, backend, rows, stream)


def _case(trial: Trial, allow_unexercised: bool) -> JUnitCase:
    case = JUnitCase(
        f"call {trial['ordinal']} {trial['mode']}{_then(trial)} at {trial['site']}",
        trial["seconds"],
    )
    if not trial["failed"] and trial["outcome"] != "unexercised":
        return case
    status = "failure" if trial["failed"] else "skipped" if allow_unexercised else "error"
    details = list(details_of(trial)) or ["--fail-on counts this outcome"]
    lines = (f"{trial['outcome']}: {details[0]}", *details[1:], f"repro: {trial['repro']}")
    return case._replace(status=status, kind=trial["outcome"], lines=lines, output=trial["stderr"])


def suites(result: SweepResult) -> list[Suite]:
    cases = [_case(trial, result["allow_unexercised"]) for trial in result["trials"]]
    for row in result.get("findings", []):
        cases.append(JUnitCase("with no fault", 0, "failure", row["kind"], (finding_text(row),)))
    untested = [*result["obstacles"], *left_untested(result)]
    if untested or not result["calls"]:
        status = "error" if result["exit_code"] else "skipped"
        cases.append(
            JUnitCase(
                "the whole sweep",
                0,
                status,
                "unexercised",
                (result["summary"], *untested),
            )
        )
    return [Suite(f"vramlab.sweep {shell_command(result['command'])}", cases)]
