"""Merges shards into a whole sweep or check, and several results into a report."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from vramlab import errors
from vramlab.base.text import plural
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine.backend import Backend
from vramlab.results import check, waivers
from vramlab.results.check import CheckResult, PointCoverage, SubjectRow
from vramlab.results.common import new_header
from vramlab.results.coverage import merge_coverage
from vramlab.results.kinds import Result, SingleResult, coverage_of, shard_of
from vramlab.results.shards import Shard, describe_missing_shards, missing_shards, own_obstacles
from vramlab.results.simulator import sum_figures
from vramlab.results.sweep import SweepResult, summarise

_Sharded = TypeVar("_Sharded", SweepResult, CheckResult)


def _shard(result: SweepResult | CheckResult) -> Shard:
    assert result["shard"]
    return result["shard"]


def _indices(result: SweepResult | CheckResult) -> list[int]:
    return _shard(result).get("merged") or [_shard(result)["index"]]


def _whole_sweep(merged: SweepResult, shards: list[SweepResult]) -> SweepResult:
    if len({(shard["planned_trials"], shard.get("plan")) for shard in shards}) > 1:
        merged["obstacles"].append("the shards' clean runs made different calls")
    # Every shard made a clean run of its own, and the whole sweep counts one.
    coverage = [row for shard in shards for row in shard["coverage"]]
    coverage += [
        row | {"succeeded": -row["succeeded"], "failed": -row["failed"]}
        for shard in shards[1:]
        for row in shard["clean"]["coverage"]
    ]
    if "findings" in merged:  # each shard saw the same clean run
        merged["findings"] = [row for shard in shards for row in shard.get("findings", [])][:1]
    if untested := [text for shard in shards for text in shard.get("untested", [])]:
        merged["untested"] = list(dict.fromkeys(untested))
    # Libraries' frames have names only in a shard where the stack's trial failed.
    stacks = [pair for shard in shards for pair in shard["stacks"].items()]
    return summarise(
        merged
        | {
            "trials": [trial for shard in shards for trial in shard["trials"]],
            "stacks": dict(sorted(stacks, key=lambda pair: len(str(pair[1])))),
            "forked": any(shard["forked"] for shard in shards),
            "coverage": merge_coverage(coverage),
            "deterministic": all(shard["deterministic"] for shard in shards),
            "allow_unexercised": all(shard["allow_unexercised"] for shard in shards),
            "warnings": list(dict.fromkeys(text for one in shards for text in one["warnings"])),
            "unimplemented": sum_figures(shards)["unimplemented"],
            "seconds": round(sum(shard["seconds"] for shard in shards), 3),
        }
    )


def _whole_subject(parts: list[SubjectRow]) -> SubjectRow:
    calls: dict[str, PointCoverage] = {}
    for row in itertools.chain.from_iterable(part["coverage"] for part in parts):
        total = calls.setdefault(row["point"], row | {"calls": 0, "failed": 0})
        total["calls"] += row["calls"]
        total["failed"] += row["failed"]
    unchecked = [
        name
        for name in parts[0]["capabilities"]
        if all(name in part["unchecked_capabilities"] for part in parts)
    ]
    whole = parts[0] | {"coverage": list(calls.values()), "unchecked_capabilities": unchecked}
    if "sites" in whole:
        whole["sites"] = merge_coverage(row for part in parts for row in part.get("sites", []))
    return whole


def _whole_check(merged: CheckResult, shards: list[CheckResult]) -> CheckResult:
    subjects: dict[str, list[SubjectRow]] = {}
    for subject in itertools.chain.from_iterable(shard["subjects"] for shard in shards):
        subjects.setdefault(subject["name"], []).append(subject)
    cases = [case for shard in shards for case in shard["cases"]]
    cases.sort(key=lambda case: case["position"])
    code = check.exit_code(cases)
    waived = [waivers.from_row(row) for row in merged["waivers"]]
    if sites := [row for shard in shards for row in shard.get("coverage", [])]:
        merged["coverage"] = merge_coverage(sites)
    return {
        **merged,
        **sum_figures(shards),
        "cases": cases,
        "waivers": waivers.summarise(waived, cases, whole=len(cases) == merged["cases_listed"]),
        "subjects": [
            _whole_subject(subjects[name])
            for name in dict.fromkeys(case["subject"] for case in cases)
        ],
        "exit_code": code or (errors.UNEXERCISED if merged["obstacles"] else errors.OK),
    }


def _first_with_gaps(shards: list[_Sharded]) -> _Sharded:
    """A copy of the first shard, which says which shards are missing and has every obstacle."""
    merged, shard = shards[0].copy(), _shard(shards[0])
    present = Counter(index for one in shards for index in _indices(one))
    if doubled := [index for index, times in present.items() if times > 1]:
        raise VramlabError(
            f"shard {doubled[0]}/{shard['count']} of one {merged['kind']} is given twice; give "
            "each once"
        )
    if len({(one["versions"]["vramlab"], one.get("build")) for one in shards}) > 1:
        raise UnexercisedError(
            f"the shards of this {merged['kind']} ran different builds, of the code under test or "
            "of vramlab, so together they show nothing of either; run every shard on one build"
        )
    obstacles = [text for one in shards for text in own_obstacles(one["obstacles"], one["shard"])]
    shard = shard | {"merged": sorted(present)}
    if missing := missing_shards(shard):
        merged["shard"], merged["missing_shards"] = shard, missing
        obstacles.append(describe_missing_shards(shard))
    else:
        merged["shard"] = None
        merged.pop("missing_shards", None)
        if merged["kind"] == "check":  # a whole one has none
            merged.pop("build", None)
    merged["obstacles"] = list(dict.fromkeys(obstacles))
    return merged


def _merge_shards(group: list[SingleResult]) -> SingleResult:
    if sweeps := sorted((one for one in group if one["kind"] == "sweep"), key=_indices):
        return _whole_sweep(_first_with_gaps(sweeps), sweeps)
    checks = sorted((one for one in group if one["kind"] == "check"), key=_indices)
    return _whole_check(_first_with_gaps(checks), checks)


def exit_code(results: Sequence[Result]) -> int:
    codes = {result["exit_code"] for result in results} - {errors.OK}
    if codes - {errors.UNEXERCISED}:
        return errors.FINDINGS
    return errors.UNEXERCISED if codes else errors.OK


def merge_results(results: list[SingleResult]) -> Result:
    """Shards become the whole sweep or check. More than one result is a `report` of them."""
    groups: dict[object, list[SingleResult]] = {}
    for place, result in enumerate(results):
        key: object = place
        if "shard" in result and result["shard"]:
            key = result["kind"], result["identity"], result["shard"]["count"]
        groups.setdefault(key, []).append(result)
    parts = [_merge_shards(group) if shard_of(group[0]) else group[0] for group in groups.values()]
    if len(parts) == 1:
        return parts[0]
    failed = sum(bool(part["exit_code"]) for part in parts)
    all_real = all(part["backend"] != "sim" for part in parts)
    return {
        "kind": "report",
        **new_header(Backend("gpu" if all_real else "sim")),
        "results": parts,
        "coverage": merge_coverage(row for part in parts for row in coverage_of(part)),
        "exit_code": exit_code(parts),
        "summary": f"{failed} of {plural(len(parts), 'result')} did not pass"
        if failed
        else f"all {len(parts)} results passed",
    }
