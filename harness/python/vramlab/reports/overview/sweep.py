"""The overview of `sweep`."""

from collections.abc import Iterator

from vramlab.base.text import plural, size
from vramlab.reports.overview.parts import (
    PASSED,
    Figure,
    Overview,
    Step,
    Table,
    first_few,
    sentence,
)
from vramlab.reports.text import sweep
from vramlab.reports.text.terminal import finding_text
from vramlab.results.shards import own_obstacles
from vramlab.results.sweep import SweepResult, Trial, by_site

_CURES = {
    "leak": "Free what was taken before the failure",
    "crash": "Check the call's result before using what it returns",
    "hang": "Bound the wait or the retries",
    "wrong-output": "Report the failure, and do not carry on as if it had worked",
    "error": "Handle the failure as the sweep's options require",
}


def _trial_step(group: list[Trial]) -> Step:
    trial = group[0]
    what = sentence(next(sweep.details_of(trial), trial["outcome"]))
    cure = "Fix the misuse" if trial["findings"] else _CURES.get(trial["outcome"], "Look into it")
    where = (
        f"{trial['outcome'].capitalize().replace('-', ' ')} at {trial['site']}, "
        f"{sweep.names_of(group)}"
    )
    return Step(f"{where}. {what} {cure}.", trial["repro"])


def _sweep_steps(result: SweepResult, status: str) -> Iterator[Step]:
    trials = result["trials"]
    failed = by_site([trial for trial in trials if trial["failed"]])
    groups = (group for of_site in failed.values() for group in sweep.alike(of_site))
    yield from first_few(map(_trial_step, groups), "failure")
    yield from (Step(f"Fix the {finding_text(row)}.") for row in result.get("findings", []))
    yield from (
        Step(sentence(text)) for text in own_obstacles(result["obstacles"], result["shard"])
    )
    if not result["calls"]:
        why = result["why_no_calls"] or "; choose another --point, or check the command"
        yield Step(f"No {result['point']} call was made{why}.")
    for trial in [trial for trial in trials if trial["outcome"] == "unexercised"][:1]:
        yield Step(f"Call {trial['ordinal']} tested nothing: {trial['message']}.", trial["repro"])
    if status == PASSED and (count := result["outcomes"].get("error")):
        yield Step(
            f"Nothing needs fixing if the {plural(count, 'error')} below read as you would want. "
            "--expect-exit and --expect-stderr hold a program to its own."
        )


def overview(result: SweepResult, plain: Overview) -> Overview:
    trials, coverage = result["trials"], result["coverage"]
    failed = [trial for trial in trials if trial["failed"]]
    outcomes = ", ".join(f"{count:,} {name}" for name, count in result["outcomes"].items())
    failed_sites = {trial["site"] for trial in failed}
    reached = sum(bool(row["failed"]) for row in coverage)
    figures = [
        Figure("Trials", f"{len(trials):,}", outcomes),
        Figure("Failed", f"{len(failed):,}", f"at {plural(len(failed_sites), 'site')}"),
        Figure("Sites made to fail", f"{reached:,}", f"of {len(coverage):,}"),
        Figure(
            "Clean run's peak",
            size(result["clean"]["peak_bytes"]),
            plural(result["calls"], f"{result['point']} call"),
        ),
    ]
    rows = [
        (
            "FAILED" if row["site"] in failed_sites else "",
            row["site"],
            ", ".join(f"{count} {name}" for name, count in row["outcomes"].items()),
        )
        for row in sorted(result["sites"], key=lambda row: row["site"] not in failed_sites)
    ]
    return plain._replace(
        figures=figures,
        steps=list(_sweep_steps(result, plain.status)),
        tables=[Table("The sweep by site", ("", "Site", "Outcomes"), rows)] if rows else [],
    )
