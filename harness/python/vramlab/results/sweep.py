"""The parts of a sweep's result that follow from its trials, for a whole sweep or merged shards."""

from collections import Counter
from typing import Any

from vramlab import errors
from vramlab.base.text import plural
from vramlab.results.common import Result


def _count(trials: list[dict[str, Any]]) -> dict[str, int]:
    counts = Counter(trial["outcome"] for trial in trials)
    return {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}


def by_site(trials: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for trial in trials:
        groups.setdefault(trial["site"], []).append(trial)
    return groups


def _verdict(result: Result) -> tuple[int, str]:
    trials = result["trials"]
    of_all = f"of {plural(len(trials), 'trial')}"
    if failed := sum(trial["failed"] for trial in trials):
        return errors.FINDINGS, f"{failed} {of_all} failed"
    if findings := result.get("findings"):
        return errors.FINDINGS, plural(len(findings), "finding")
    if result["obstacles"]:
        return errors.UNEXERCISED, "this sweep is not whole"
    unexercised = result["outcomes"].get("unexercised")
    if unexercised and not result["allow_unexercised"]:
        return (
            errors.UNEXERCISED,
            f"{unexercised} {of_all} tested nothing (--allow-unexercised accepts that)",
        )
    if not result["calls"]:
        code = errors.OK if result["allow_unexercised"] else errors.UNEXERCISED
        who = "the workload led to" if result.get("server") else "the program made"
        return code, f"nothing was tested: {who} no {result['point']} call"
    return errors.OK, f"passed {plural(len(trials), 'trial')}"


def summarise(result: Result) -> Result:
    trials = sorted(result["trials"], key=lambda row: (row["ordinal"], MODES.index(row["mode"])))
    sites = [
        {"site": site, "trials": len(group), "outcomes": _count(group)}
        for site, group in by_site(trials).items()
    ]
    result = result | {"trials": trials, "outcomes": _count(trials), "sites": sites}
    result["stacks"] = dict(sorted(result["stacks"].items()))
    result["exit_code"], result["summary"] = _verdict(result)
    return result


OUTCOMES = ("recovered", "error", "leak", "wrong-output", "crash", "hang", "unexercised")
MODES = ("once", "from")
