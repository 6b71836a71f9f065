"""Drawing up a certificate from a check's result, and reading one. See formats.md."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from vramlab import __version__
from vramlab.base import inputs
from vramlab.base.inputs import whole_if_possible
from vramlab.base.text import plural
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.machine.backend import Backend
from vramlab.results.certificate import FORMAT, CaseCounts, Certificate
from vramlab.results.check import CaseResult, CaseVerdict, CheckResult, Library, SubjectRow, share
from vramlab.results.waivers import WAIVABLE
from vramlab.subjects.subject import Subject
from vramlab.workflows.check.case_runner import CheckSettings

VERSION = 1


_LARGEST_FILE = 16 << 20


def _hash(value: object) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def digest(certificate: Mapping[str, object]) -> str:
    return _hash({name: value for name, value in certificate.items() if name != "digest"})


def _named(ids: list[str]) -> str:
    return ", ".join(ids[:8]) + (f" and {len(ids) - 8} more" if len(ids) > 8 else "")


def _used_cuda(subject: SubjectRow) -> bool:
    """An allocator that asks CUDA only which device is current has been shown nothing of."""
    called = {row["point"] for row in subject["coverage"] if row["calls"]} - {"heap"}
    if subject["kind"] == "allocator":
        called &= {*native.points_named("alloc"), "host.alloc", "host.register"}
    return bool(called)


def bars(result: CheckResult) -> list[str]:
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
    own: Library = {"path": subject["name"], "sha256": subject["sha256"]}
    for file in [own, *subject["libraries"]]:
        if not file["sha256"]:
            found.append(f"{file['path']} changed or went away during the check; run it again")
    return found


def count_cases(cases: list[CaseResult]) -> CaseCounts:
    def heading(case: CaseResult) -> str:
        if case["verdict"] in ("pass", "waived"):
            return "passed" if case["verdict"] == "pass" else "waived"
        if "unclaimed" in case:
            return "not_claimed"
        return "not_shown" if case["level"] == "must" else "should_not_passed"

    counts = Counter(map(heading, cases))
    return {
        "passed": counts["passed"],
        "waived": counts["waived"],
        "not_shown": counts["not_shown"],
        "should_not_passed": counts["should_not_passed"],
        "not_claimed": counts["not_claimed"],
    }


def _headline(subject: Subject, backend: str, counts: CaseCounts) -> str:
    others = {
        "required but unsupported": counts["not_shown"],
        "WAIVED": counts["waived"],
        "optional and not passed": counts["should_not_passed"],
        "not claimed": counts["not_claimed"],
    }
    return (
        f"{'PARTIAL certificate' if counts['not_shown'] else 'certificate'} for the {subject.kind} "
        f"{Path(subject.name).name}, on {Backend(backend)}: "
        f"{plural(counts['passed'], 'case')} passed"
        + "".join(f", {count} {words}" for words, count in others.items() if count)
    )


def _kept_of(case: CaseResult) -> CaseVerdict:
    kept = {name: value for name, value in case.items() if name in CaseVerdict.__annotations__}
    return cast(CaseVerdict, kept)


def draw_up(
    result: CheckResult, subject: Subject, settings: CheckSettings, path: Path
) -> Certificate:
    """It says what the check showed, whether or not anything bars it."""
    (checked,), cases, plan = result["subjects"], result["cases"], settings.plan
    counts = count_cases(cases)
    relative = os.path.relpath(subject.library, path.absolute().parent)
    certificate: Certificate = {
        "format": FORMAT,
        "version": VERSION,
        "headline": _headline(subject, plan.backend.name, counts),
        "status": "partial" if counts["not_shown"] else "full",
        "counts": counts,
        "issued": result["started"],
        "backend": plan.backend.name,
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
        "seeds": [int(plan.seed)],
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
        "cases": list(map(_kept_of, cases)),
        "digest": "",
    }
    # Other tools rewrite 1.0 as 1, which would change the digest.
    certificate = json.loads(json.dumps(certificate), parse_float=whole_if_possible)
    return certificate | {"digest": digest(certificate)}


def _refuse_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Or a reader could be shown one verdict, and --verify another."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


def load(path: Path) -> Certificate:
    """Its fields can be relied on only if `signs_of_editing()` finds nothing."""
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
    return cast(Certificate, certificate)
