"""Drawing up a certificate from a check's result, and reading one. See docs/formats.md."""

import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from vramlab import __version__
from vramlab.base import inputs
from vramlab.base.text import plural
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.machine.backend import Backend
from vramlab.results.check import share
from vramlab.results.common import Result
from vramlab.results.waivers import WAIVABLE
from vramlab.subjects.subject import Subject
from vramlab.workflows.check.case_runner import CheckSettings

FORMAT = "vramlab-certificate"
VERSION = 1

Certificate = dict[str, Any]

_LARGEST_FILE = 16 << 20
# How the reason for `unsupported` begins when the subject does not claim the rule at all.
_UNCLAIMED = ("not declared: ", "excluded: ")
_KEPT_OF_A_CASE = (
    "id",
    "level",
    "verdict",
    "waived_verdict",
    "waiver",
    "message",
    "faults_fired",
    "search",
)


def _hash(value: object) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def digest(certificate: Certificate) -> str:
    return _hash({name: value for name, value in certificate.items() if name != "digest"})


def _named(ids: list[str]) -> str:
    return ", ".join(ids[:8]) + f" and {len(ids) - 8} more" * (len(ids) > 8)


def _used_cuda(subject: dict[str, Any]) -> bool:
    """An allocator that asks CUDA only which device is current has been shown nothing of."""
    called = {row["point"] for row in subject["coverage"] if row["calls"]} - {"heap"}
    if subject["kind"] == "allocator":
        called &= {*native.points_named("alloc"), "host.alloc", "host.register"}
    return bool(called)


def bars(result: Result) -> list[str]:
    """Why this check of one subject earns no certificate."""
    (subject,), cases = result["subjects"], result["cases"]
    found = list(result["obstacles"])
    for verdict in WAIVABLE:
        if ids := [c["id"] for c in cases if (c["level"], c["verdict"]) == ("must", verdict)]:
            found.append(f"{verdict}: {_named(ids)}; fix each, or waive it with --waivers")
    if left_out := result["cases_listed"] - len(cases):
        found.append(f"it left out {plural(left_out, 'case')}")
    if not _used_cuda(subject):
        what = "took memory from" if subject["kind"] == "allocator" else "called"
        found.append(f"the subject never {what} CUDA, which no waiver can make up for")
    elif not any(case["verdict"] == "pass" for case in cases):
        found.append("no case passed")
    for file in [{"path": subject["name"], "sha256": subject["sha256"]}, *subject["libraries"]]:
        if not file["sha256"]:
            found.append(f"{file['path']} changed or went away during the check; run it again")
    return found


def count_cases(cases: list[dict[str, Any]]) -> dict[str, int]:
    def heading(case: dict[str, Any]) -> str:
        if case["verdict"] in ("pass", "waived"):
            return "passed" if case["verdict"] == "pass" else "waived"
        if case["verdict"] == "unsupported" and case["message"].startswith(_UNCLAIMED):
            return "not_claimed"
        return "not_shown" if case["level"] == "must" else "should_not_passed"

    counts = Counter(map(heading, cases))
    names = ("passed", "waived", "not_shown", "should_not_passed", "not_claimed")
    return {name: counts[name] for name in names}


def _headline(subject: Subject, backend: str, counts: dict[str, int]) -> str:
    phrases = {
        "not_shown": f"{counts['not_shown']} required but unsupported",
        "waived": f"{counts['waived']} WAIVED",
        "should_not_passed": f"{counts['should_not_passed']} optional and not passed",
        "not_claimed": f"{counts['not_claimed']} not claimed",
    }
    return (
        f"{'PARTIAL certificate' if counts['not_shown'] else 'certificate'} for the {subject.kind} "
        f"{Path(subject.name).name}, on {Backend(backend)}: "
        f"{plural(counts['passed'], 'case')} passed"
        + "".join(f", {phrase}" for name, phrase in phrases.items() if counts[name])
    )


def _whole_if_possible(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value


def draw_up(result: Result, subject: Subject, settings: CheckSettings, path: Path) -> Certificate:
    """It says what the check showed, whether or not anything bars it."""
    (checked,), cases, plan = result["subjects"], result["cases"], settings.plan
    counts = count_cases(cases)
    relative = os.path.relpath(subject.library, path.absolute().parent)
    certificate: Certificate = {
        "format": FORMAT,
        "version": VERSION,
        "headline": _headline(subject, result["backend"], counts),
        "status": "partial" if counts["not_shown"] else "full",
        "counts": counts,
        "issued": result["started"],
        "backend": result["backend"],
        "versions": result["versions"],
        "suite": {
            "version": __version__,
            "sha256": _hash([(case["id"], case["level"], case["rule"]) for case in cases]),
        },
        "subject": {
            "name": subject.name,
            "kind": subject.kind,
            "path": None if subject.built_in else relative,
            "absolute_path": None if subject.built_in else str(subject.library),
            "package": checked["package"],
            "symbols": list(subject.symbols),
            "sha256": checked["sha256"],
            "capabilities": checked["capabilities"],
            "promises": checked["promises"],
        },
        "libraries": checked["libraries"],
        "seeds": [result["seed"]],
        "settings": {
            "declare": settings.declarations,
            "options": list(settings.options),
            "card": plan.card,
            "devices": plan.devices,
            "timeout": settings.timeout,
            "budget": settings.search.budget,
        },
        "call_sites": share(checked["sites"]),
        "line_coverage": result.get("line_coverage"),
        "kernels_skipped": result["kernels_skipped"],
        "waivers": result["waivers"],
        "cases": [{name: case[name] for name in _KEPT_OF_A_CASE if name in case} for case in cases],
    }
    # Other tools rewrite 1.0 as 1, which would change the digest.
    certificate = json.loads(json.dumps(certificate), parse_float=_whole_if_possible)
    return certificate | {"digest": digest(certificate)}


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Or a reader could be shown one verdict, and --verify another."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


def load(path: Path) -> Certificate:
    advice = "give what --certificate wrote"
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise VramlabError(f"{path} is over 16 MiB, which is too large; {advice}")
        certificate = inputs.parse_json(content, object_pairs_hook=_refuse_repeats)
    except OSError as error:
        raise VramlabError(f"cannot read the certificate {path}: {error.strerror}") from error
    except ValueError as error:
        raise VramlabError(f"{path} is not JSON, or is cut short ({error}); {advice}") from error
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise VramlabError(f"{path} is not a certificate; {advice}")
    if certificate.get("version") != VERSION:
        raise VramlabError(
            f"{path} is a certificate of version {certificate.get('version')}; upgrade vramlab"
        )
    return certificate
