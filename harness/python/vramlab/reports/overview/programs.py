"""The overviews of `run`, `sweep` and `fit`."""

from collections.abc import Iterator
from typing import Any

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
from vramlab.reports.text.terminal import finding_text, place
from vramlab.results.common import Result
from vramlab.results.sweep import by_site

Row = dict[str, Any]

NO_FAILURE_PATH = Step(
    "No call failed, so no failure path ran. `vramlab sweep` fails each in turn."
)

_CURES = {
    "leak": "Free what was taken before the failure",
    "crash": "Check the call's result before using what it returns",
    "hang": "Bound the wait or the retries",
    "wrong-output": "Report the failure, and do not carry on as if it had worked",
    "error": "Handle the failure as the sweep's options require",
}


def holder_name(result: Result, row: Row) -> str:
    if row["site"]:
        return place(result, row)
    is_other = row.get("count") is None and "process" in row
    return f"process {row['process']}" if is_other else "no recorded stack"


def holder_table(result: Result, title: str, holders: list[Row]) -> list[Table]:
    rows = [
        (size(row["bytes"]), str(row["count"] or ""), holder_name(result, row)) for row in holders
    ]
    return [Table(title, (">Held", ">Blocks", "By"), rows)] * bool(rows)


def _at(row: Row) -> str:
    return f" at {row['site']}" if row.get("site") else ""


def _refusal_advice(refusal: Row) -> str:
    what = (
        f"{size(refusal['bytes'])}{_at(refusal)}"
        if refusal["bytes"]
        else refusal["call"] + _at(refusal)
    )
    if refusal["reason"] in ("rule", "sticky"):
        return f"Look at how it handles the injected failure of {what}."
    text = f"The last refused request was for {what}."
    if needed := refusal.get("needed_limit_bytes"):
        bound = "limit" if refusal["reason"] == "limit" else "card"
        text += f" It needed a {bound} of {-(-needed >> 20)} MiB."
    if largest := next((row for row in refusal.get("holders", []) if row["site"]), None):
        text += f" The largest holder then had {size(largest['bytes'])}, from {largest['site']}."
    return text


def is_fragmented(moment: Row) -> bool:
    """Whether a cache had room for a refused request, but not in one piece."""
    found = moment.get("map")
    if not found or not found["of_segments"] or moment.get("reason") in (None, "rule", "sticky"):
        return False
    return bool(found["largest_gap_bytes"] < moment["bytes"] <= found["gap_bytes"])


def _fragmentation_steps(result: Result) -> Iterator[Step]:
    moments = [moment for view in result.get("memory", [])[:1] for moment in view["moments"]]
    for last in [moment for moment in moments if moment["kind"] == "refusal"][-1:]:
        if is_fragmented(last):
            yield Step(
                f"The cache had {size(last['map']['gap_bytes'])} idle, but in pieces of at most "
                f"{size(last['map']['largest_gap_bytes'])}. Record it with --capture, and "
                "`vramlab replay` shows which allocator or setting would have fitted."
            )


def _run_steps(result: Result, status: str) -> Iterator[Step]:
    yield from (Step(sentence(text)) for text in result["obstacles"] or result["unexercised"])
    findings = (Step(f"Fix the {finding_text(row)}.") for row in result["findings"])
    yield from first_few(findings, "finding")
    if any(row["kind"] == "leak" for row in result["findings"]):
        for row in [row for row in result.get("held_by", []) if row["site"]][:1]:
            yield Step(f"Begin with {row['site']}, which held {size(row['bytes'])} at exit.")
    if status == PASSED:
        if not result["refusal_count"]:
            yield NO_FAILURE_PATH
        return
    if result["refusals"] and (result["program_exit_code"] or result["timed_out"]):
        advice = _refusal_advice(result["refusals"][-1])
        is_last = len(result["refusals"]) == result["refusal_count"]
        yield Step(advice if is_last else advice.replace("last refused", "last listed", 1))
        yield from _fragmentation_steps(result)
    elif result["timed_out"]:
        yield Step("Find what it was waiting for, or raise --timeout.")
    elif result["program_exit_code"] and not result["findings"] and not result["obstacles"]:
        yield Step("No call was refused, so look for the cause in the program's own output.")
    yield Step("Run it again:", result["repro"])


def _room(result: Result) -> str:
    device = max(result["devices"], key=lambda row: row["peak_bytes"], default=None)
    if not device:
        return ""
    limit, total = device["limit_bytes"], device["total_bytes"]
    return (
        f"of {size(total)}" if limit is None or limit >= total else f"of a limit of {size(limit)}"
    )


def of_run(result: Result, plain: Overview) -> Overview:
    granted, blocks = result["allocations_granted"], sum(row["count"] for row in result["held"])
    figures = [
        Figure("Peak", size(result["peak_bytes"]), _room(result)),
        Figure("Allocations", f"{result['allocations']:,}", f"{granted:,} granted"),
        Figure("Refused", f"{result['refusal_count']:,}", f"{result['faults_fired']:,} by a rule"),
        Figure("Held at exit", size(result["leaked_bytes"]), f"in {plural(blocks, 'block')}"),
    ]
    if tensors := result.get("tensors"):
        figures.insert(
            1,
            Figure(
                "Tensors at peak", size(tensors["peak_bytes"]), f"{tensors['granted']:,} granted"
            ),
        )
    refusals = [(row["message"], row.get("site") or "") for row in result["refusals"]]
    tables = [Table("Refusals", ("Call", "Site"), refusals)] * bool(refusals)
    for last in result["refusals"][-1:]:
        tables += holder_table(result, "Holders at the last of them", last.get("holders", []))
    tables += holder_table(result, "Held at exit", result.get("held_by", []))
    headline = "the program exited 0 with no finding" if plain.status == PASSED else plain.headline
    if result["refusal_count"] and headline.startswith(("the program", "timed out")):
        headline += f", after {plural(result['refusal_count'], 'refused call')}"
    steps = list(_run_steps(result, plain.status))
    return plain._replace(headline=headline, figures=figures, steps=steps, tables=tables)


def _trial_step(group: list[Row]) -> Step:
    trial = group[0]
    what = sentence(next(sweep.details_of(trial), trial["outcome"]))
    cure = "Fix the misuse" if trial["findings"] else _CURES.get(trial["outcome"], "Look into it")
    where = (
        f"{trial['outcome'].capitalize().replace('-', ' ')} at {trial['site']}, "
        f"{sweep.names_of(group)}"
    )
    return Step(f"{where}. {what} {cure}.", trial["repro"])


def _sweep_steps(result: Result, status: str) -> Iterator[Step]:
    trials = result["trials"]
    failed = by_site([trial for trial in trials if trial["failed"]])
    groups = (group for of_site in failed.values() for group in sweep.alike(of_site))
    yield from first_few(map(_trial_step, groups), "failure")
    yield from (Step(f"Fix the {finding_text(row)}.") for row in result.get("findings", []))
    if "merged" not in (result["shard"] or {}):
        yield from (Step(sentence(text)) for text in result["obstacles"])
    if not result["calls"]:
        why = result.get("why_no_calls") or "; choose another --point, or check the command"
        yield Step(f"No {result['point']} call was made{why}.")
    for trial in [trial for trial in trials if trial["outcome"] == "unexercised"][:1]:
        yield Step(f"Call {trial['ordinal']} tested nothing: {trial['message']}.", trial["repro"])
    if status == PASSED and (count := result["outcomes"].get("error")):
        yield Step(
            f"Nothing needs fixing if the {plural(count, 'error')} below read as you would want. "
            "--expect-exit and --expect-stderr hold a program to its own."
        )


def of_sweep(result: Result, plain: Overview) -> Overview:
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
        tables=[Table("The sweep by site", ("", "Site", "Outcomes"), rows)] * bool(rows),
    )


def of_fit(result: Result, plain: Overview) -> Overview:
    context = result["context_bytes"]
    figures = [
        Figure(
            "Smallest limit",
            size(result["limit_bytes"]),
            f"from {plural(len(result['runs']), 'run')}",
        ),
        Figure("Peak", size(result["peak_bytes"]), "with no limit"),
        Figure(
            "Card needed",
            size(result["card_bytes"]),
            f"with {size(context)} of context" * bool(context),
        ),
    ]
    steps, tables = [Step("Hold it to that limit in CI:", result["repro"])], []
    if (below := result["below"]) and (refusal := below["refusal"]):
        text = f"To need less, see what stops it at 2 MiB lower. {_refusal_advice(refusal)}"
        steps.append(Step(text, below["repro"]))
        tables = holder_table(result, "Holders at 2 MiB lower", refusal["holders"])
    return plain._replace(figures=figures, steps=steps, tables=tables)
