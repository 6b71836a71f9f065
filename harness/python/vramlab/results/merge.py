"""Merges shards into a whole sweep or check, and several results into a report."""

from collections import Counter
from typing import Any

from vramlab import errors
from vramlab.base.text import plural
from vramlab.errors import VramlabError
from vramlab.machine.backend import Backend
from vramlab.results import check, waivers
from vramlab.results.common import Result, new_result
from vramlab.results.coverage import merge_coverage
from vramlab.results.sweep import summarise

_MISSING = "these shards are missing: "


def _joined(results: list[Result], field: str) -> list[Any]:
    return [row for result in results for row in result[field]]


def _indices(shard: Result) -> list[int]:
    return list(shard["shard"].get("merged") or [shard["shard"]["index"]])


def _whole_sweep(merged: Result, shards: list[Result]) -> Result:
    if len({shard["planned_trials"] for shard in shards}) > 1:
        merged["obstacles"].append("the shards' clean runs made different numbers of calls")
    # Every shard made a clean run of its own, and the whole sweep counts one.
    repeated = [
        row | {"succeeded": -row["succeeded"], "failed": -row["failed"]}
        for shard in shards[1:]
        for row in shard["clean"]["coverage"]
    ]
    if "findings" in merged:
        merged["findings"] = _joined(shards, "findings")[:1]  # each shard saw the same server
    return summarise(
        merged
        | {
            "trials": _joined(shards, "trials"),
            "stacks": {key: frames for shard in shards for key, frames in shard["stacks"].items()},
            "coverage": merge_coverage(_joined(shards, "coverage") + repeated),
            "deterministic": all(shard["deterministic"] for shard in shards),
            "allow_unexercised": all(shard["allow_unexercised"] for shard in shards),
            "warnings": list(dict.fromkeys(_joined(shards, "warnings"))),
            "seconds": round(sum(shard["seconds"] for shard in shards), 3),
        }
    )


def _whole_subject(parts: list[Result]) -> Result:
    calls: dict[str, Result] = {}
    for row in _joined(parts, "coverage"):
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


def _whole_check(merged: Result, shards: list[Result]) -> Result:
    subjects: dict[str, list[Result]] = {}
    for subject in _joined(shards, "subjects"):
        subjects.setdefault(subject["name"], []).append(subject)
    cases = sorted(_joined(shards, "cases"), key=lambda case: case["position"])
    code = check.exit_code(cases)
    waived = [waivers.Waiver(row["id"], row["reason"]) for row in merged.get("waivers", [])]
    if sites := [row for shard in shards for row in shard.get("coverage", [])]:
        merged = merged | {"coverage": merge_coverage(sites)}
    return merged | {
        "cases": cases,
        "waivers": waivers.summarise(waived, cases, whole=len(cases) == merged.get("cases_listed")),
        "subjects": [
            _whole_subject(subjects[name])
            for name in dict.fromkeys(case["subject"] for case in cases)
        ],
        "kernels_skipped": sum(shard["kernels_skipped"] for shard in shards),
        "exit_code": code or (errors.UNEXERCISED if merged["obstacles"] else errors.OK),
    }


def merge_shards(shards: list[Result]) -> Result:
    shards = sorted(shards, key=_indices)
    first, count = shards[0], shards[0]["shard"]["count"]
    present = Counter(index for shard in shards for index in _indices(shard))
    if doubled := [index for index, times in present.items() if times > 1]:
        raise VramlabError(
            f"shard {doubled[0]}/{count} of one {first['kind']} is given twice; give each once"
        )
    missing = [
        f"{index}/{count}" for index in range(1, min(count, 9999) + 1) if index not in present
    ]
    obstacles = [text for text in _joined(shards, "obstacles") if not text.startswith(_MISSING)]
    obstacles += [_MISSING + ", ".join(missing[:20])] * bool(missing)
    merged = first | {
        "shard": first["shard"] | {"merged": sorted(present)} if missing else None,
        "obstacles": list(dict.fromkeys(obstacles)),
        "unimplemented": sorted(set(_joined(shards, "unimplemented"))),
    }
    return (_whole_sweep if first["kind"] == "sweep" else _whole_check)(merged, shards)


def exit_code(results: list[Result]) -> int:
    codes = {result["exit_code"] for result in results} - {errors.OK}
    return (
        errors.FINDINGS
        if codes - {errors.UNEXERCISED}
        else errors.UNEXERCISED
        if codes
        else errors.OK
    )


def merge_results(results: list[Result]) -> Result:
    groups: dict[object, list[Result]] = {}
    for place, result in enumerate(results):
        is_shard = result.get("shard")
        key = (str(result.get("identity")), result["shard"]["count"]) if is_shard else place
        groups.setdefault(key, []).append(result)
    parts = [
        merge_shards(group) if isinstance(key, tuple) else group[0] for key, group in groups.items()
    ]
    if len(parts) == 1:
        return parts[0]
    failed = sum(bool(part["exit_code"]) for part in parts)
    all_real = all(part["backend"] != "sim" for part in parts)
    return new_result("report", Backend("gpu" if all_real else "sim")) | {
        "results": parts,
        "coverage": merge_coverage(row for part in parts for row in part.get("coverage", [])),
        "exit_code": exit_code(parts),
        "summary": f"{failed} of {plural(len(parts), 'result')} did not pass"
        if failed
        else f"all {len(parts)} results passed",
    }
