"""A certificate, and the result that `report` makes of one."""

from typing import Literal, TypedDict, final

from vramlab.results.check import CallSites, CaseVerdict, Library, LineCoverage, WaiverRow
from vramlab.results.common import CommandResult, Versions
from vramlab.results.rows import Finding

FORMAT = "vramlab-certificate"


class CaseCounts(TypedDict):
    passed: int
    waived: int
    not_shown: int
    should_not_passed: int
    not_claimed: int


class SuiteVersion(TypedDict):
    version: str
    sha256: str


class CertifiedSubject(TypedDict):
    name: str
    kind: str
    path: str | None
    absolute_path: str | None
    package: str | None
    symbols: list[str]
    sha256: str | None
    capabilities: list[str]
    promises: list[str]


class CertifiedSettings(TypedDict):
    declare: str
    options: list[str]
    card: str | None
    devices: str | None
    timeout: float | None
    budget: float | None


class Certificate(TypedDict):
    format: str
    version: int
    headline: str
    status: str
    counts: CaseCounts
    issued: str
    backend: str
    versions: Versions
    suite: SuiteVersion
    subject: CertifiedSubject
    libraries: list[Library]
    seeds: list[int]
    settings: CertifiedSettings
    call_sites: CallSites
    line_coverage: LineCoverage | None
    kernels_skipped: int | None
    waivers: list[WaiverRow]
    cases: list[CaseVerdict]
    digest: str


@final
class CertificateResult(CommandResult):
    kind: Literal["certificate"]
    file: str
    document: Certificate
    findings: list[Finding]
    summary: str
    repro: str
