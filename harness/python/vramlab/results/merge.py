"""Saved results, read back and merged."""

import io
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from vramlab import check, coverage, errors, inputs, reports, traces, waivers
from vramlab.backend import Backend
from vramlab.diagnosis import diagnose
from vramlab.errors import VramlabError
from vramlab.results import SCHEMA, Result, new_result
from vramlab.sweep.summary import summarise
from vramlab.text import plural
from vramlab.traces.builder import Selection

_LARGEST_FILE = 1 << 30
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
_MISSING = "these shards are missing: "
_CERTIFICATE = "vramlab-certificate"


def _check_whole(result: Result, forms: Collection[str]) -> None:
    """By using every part of it, so that a file is refused before anything is written."""
    report = reports.for_kind(result["kind"])
    report.print_result(result, "", io.StringIO())
    for form in {"junit", "lcov", *forms} - {"json"}:
        reports.for_format(form).render(result)
    if type(result["exit_code"]) is not int:
        raise TypeError("exit_code")
    if result.get("shard"):
        _merge_shards([result])


def _expect_known(path: Path, result: Any, is_part: bool = False) -> None:
    if (
        not isinstance(result, dict)
        or not isinstance(result.get("schema"), int)
        or "kind" not in result
        or (is_part and result["kind"] == "report")
    ):
        raise VramlabError(f"{path} is not a result of vramlab's; report takes what --json wrote")
    if result["schema"] > SCHEMA or result["kind"] not in reports.kinds():
        raise VramlabError(f"{path} is a result of a later vramlab; upgrade to read it")


def load(
    path: Path,
    wanted: Selection | None = None,
    own_code: tuple[str, ...] = (),
    forms: Collection[str] = reports.FORMATS,
) -> list[Result]:
    """A merged report gives back its parts, and a capture or a snapshot its diagnosis.

    `forms` are the formats that it is going to be written in.
    """
    drawn = "json" in forms or "html" in forms
    try:
        with traces.opened(path, "") as file:
            if found := diagnose(path, file, wanted or Selection(), own_code, drawn):
                return [found]
            text = inputs.json_text(file, _LARGEST_FILE, "a result")
        result = inputs.parse_json(text)
    except OSError as error:
        raise VramlabError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise VramlabError(
            f"{path} is not JSON, or is cut short ({error}); report takes what --json wrote, "
            "a capture or a PyTorch snapshot"
        ) from error
    if isinstance(result, dict) and result.get("format") == _CERTIFICATE:
        from vramlab.reports.certificate import read

        result = read(path)
    _expect_known(path, result)
    if result["kind"] == "report" and isinstance(result.get("results"), list):
        for part in result["results"]:
            _expect_known(path, part, is_part=True)
    try:
        _check_whole(result, forms)
    except _DAMAGE as error:
        raise VramlabError(f"{path} is damaged, at {error}; make it again") from error
    return list(result["results"]) if result["kind"] == "report" else [result]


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
            "coverage": coverage.merge(_joined(shards, "coverage") + repeated),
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
        whole["sites"] = coverage.merge(row for part in parts for row in part.get("sites", []))
    return whole


def _whole_check(merged: Result, shards: list[Result]) -> Result:
    subjects: dict[str, list[Result]] = {}
    for subject in _joined(shards, "subjects"):
        subjects.setdefault(subject["name"], []).append(subject)
    cases = sorted(_joined(shards, "cases"), key=lambda case: case["position"])
    code = check.exit_code(cases)
    waived = [waivers.Waiver(row["id"], row["reason"]) for row in merged.get("waivers", [])]
    if sites := [row for shard in shards for row in shard.get("coverage", [])]:
        merged = merged | {"coverage": coverage.merge(sites)}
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


def _merge_shards(shards: list[Result]) -> Result:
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


def merge(results: list[Result], forms: Collection[str] = ()) -> Result:
    """Shards become the whole sweep or check. More than one result is a `report` of them."""
    try:
        merged = _merge(results)
        if merged is not results[0]:
            _check_whole(merged, forms)
    except _DAMAGE as error:
        raise VramlabError(f"one of the results is damaged, at {error}; make it again") from error
    return merged


def _merge(results: list[Result]) -> Result:
    groups: dict[object, list[Result]] = {}
    for place, result in enumerate(results):
        is_shard = result.get("shard")
        key = (str(result.get("identity")), result["shard"]["count"]) if is_shard else place
        groups.setdefault(key, []).append(result)
    parts = [
        _merge_shards(group) if isinstance(key, tuple) else group[0]
        for key, group in groups.items()
    ]
    if len(parts) == 1:
        return parts[0]
    failed = sum(bool(part["exit_code"]) for part in parts)
    all_real = all(part["backend"] != "sim" for part in parts)
    return new_result("report", Backend("gpu" if all_real else "sim")) | {
        "results": parts,
        "coverage": coverage.merge(row for part in parts for row in part.get("coverage", [])),
        "exit_code": exit_code(parts),
        "summary": f"{failed} of {plural(len(parts), 'result')} did not pass"
        if failed
        else f"all {len(parts)} results passed",
    }
