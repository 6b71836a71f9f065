"""The result of `check`, and the parts of it that follow from its cases."""

from collections.abc import Sequence
from typing import Literal, TypedDict, final

from vramlab import errors
from vramlab.results.common import CommandResult
from vramlab.results.coverage import SiteCoverage
from vramlab.results.rows import Reproducer, StackFrame
from vramlab.results.shards import Shard

BROKEN = ("fail", "crash", "timeout")


class SearchTotals(TypedDict):
    seed: int
    sequences: int
    events: int
    pauses: int


class _CaseVerdictOptional(TypedDict, total=False):
    waived_verdict: str
    waiver: str
    search: SearchTotals


class CaseVerdict(_CaseVerdictOptional):
    """What a certificate keeps of a case."""

    id: str
    level: str
    verdict: str
    message: str
    faults_fired: int


class TitledStack(TypedDict):
    title: str
    frames: list[StackFrame]  # the subject's own, innermost first


class _CaseFindingOptional(TypedDict, total=False):
    shrunk: Reproducer
    waiver: str  # its reason

    known: bool


class CaseFinding(_CaseFindingOptional):
    verdict: str
    kind: str
    message: str
    cause: str  # equal for findings that are told together
    site: str | None
    stacks: list[TitledStack]  # the first is the site's
    injected: str | None  # the site of the first call that was made to fail
    failure: TitledStack | None  # that call, or else the latest that failed
    calls: list[TitledStack]  # the latest to CUDA, oldest first


class _CaseResultOptional(TypedDict, total=False):
    findings: list[CaseFinding]
    unclaimed: str  # "not declared" or "excluded", for a rule that the subject does not claim
    shrunk: Reproducer
    repro: str
    output: str
    baseline_verdict: str | None
    known: bool


class CaseResult(CaseVerdict, _CaseResultOptional):
    subject: str
    rule: str
    seconds: float
    seeded: bool
    position: int


class PointCoverage(TypedDict):
    point: str
    calls: int
    failed: int


class Library(TypedDict):
    path: str
    sha256: str | None  # None if it changed or went away in the course of the check


class Evidence(TypedDict, total=False):
    sha256: str | None
    libraries: list[Library]
    sites: list[SiteCoverage]


class SubjectRow(Evidence):
    name: str
    kind: str
    package: str | None
    capabilities: list[str]
    promises: list[str]
    unchecked_capabilities: list[str]
    coverage: list[PointCoverage]


class _WaiverOptional(TypedDict, total=False):
    finding: str  # what it names, or "" for the first; left out if it covers the whole case


class WaiverRow(_WaiverOptional):
    id: str
    reason: str
    needed: bool | None


class LineCoverage(TypedDict):
    lines: int
    lines_run: int


class _IssuanceOptional(TypedDict, total=False):
    headline: str
    digest: str


class Issuance(_IssuanceOptional):
    file: str
    status: str
    bars: list[str]


class Verification(TypedDict):
    file: str
    headline: str
    differences: list[str]


class _CheckOptional(TypedDict, total=False):
    # A certificate that is refuted before any case runs leaves these six out.
    budget: float | None
    identity: str
    shard: Shard | None
    cases_listed: int
    waivers: list[WaiverRow]
    baseline: str | None
    build: str  # of a shard: a digest of the subjects' libraries
    missing_shards: list[int]
    coverage: list[SiteCoverage]
    notes: list[str]
    line_coverage: LineCoverage
    certificate: Issuance
    verification: Verification


@final
class CheckResult(CommandResult, _CheckOptional):
    kind: Literal["check"]
    subjects: list[SubjectRow]
    cases: list[CaseResult]
    obstacles: list[str]


class CallSites(TypedDict):
    total: int
    reached: int
    failed: int
    share: float
    never_failed: list[str]


def is_no_longer_checked(case: CaseResult) -> bool:
    """Of a required rule that held in the baseline, and now could hide any regression."""
    change = case.get("baseline_verdict"), case["verdict"]
    return case["level"] == "must" and change == ("pass", "unsupported")


def exit_code(cases: list[CaseResult]) -> int:
    required = {
        case["verdict"] for case in cases if case["level"] == "must" and not case.get("known")
    }
    if required.intersection(BROKEN):
        return errors.FINDINGS
    judged = any(case.get("waived_verdict", case["verdict"]) in ("pass", *BROKEN) for case in cases)
    is_whole = "unexercised" not in required and not any(map(is_no_longer_checked, cases))
    return errors.OK if judged and is_whole else errors.UNEXERCISED


def is_excused(case: CaseVerdict) -> bool:
    """A certificate's case is never known from a baseline."""
    return case["verdict"] == "waived" or bool(case.get("known"))


def share(rows: Sequence[SiteCoverage]) -> CallSites:
    failed = sum(bool(row["failed"]) for row in rows)
    return {
        "total": len(rows),
        "reached": sum(bool(row["succeeded"] or row["failed"]) for row in rows),
        "failed": failed,
        "share": round(failed / len(rows), 4) if rows else 0.0,
        "never_failed": [f"{row['site']}: {row['point']}" for row in rows if not row["failed"]],
    }
