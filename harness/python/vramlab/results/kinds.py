"""Every kind of result, and the fields that only some kinds have."""

from typing import Literal, final, get_args

from vramlab.results.certificate import CertificateResult
from vramlab.results.check import CheckResult
from vramlab.results.common import Header
from vramlab.results.compare import CompareResult, PytestResult
from vramlab.results.coverage import SiteCoverage
from vramlab.results.ctl import CtlResult
from vramlab.results.diagnosis import DiagnosisResult
from vramlab.results.doctor import DoctorResult
from vramlab.results.fit import FitResult
from vramlab.results.fit_vary import FitVaryResult
from vramlab.results.log import LogResult
from vramlab.results.profile import ProfileResult
from vramlab.results.replay import ReplayResult
from vramlab.results.rows import StackTable
from vramlab.results.run import RunResult
from vramlab.results.shards import Shard
from vramlab.results.sweep import SweepResult

SingleResult = (
    RunResult
    | SweepResult
    | FitResult
    | FitVaryResult
    | CompareResult
    | PytestResult
    | ProfileResult
    | DiagnosisResult
    | LogResult
    | ReplayResult
    | CheckResult
    | CertificateResult
    | CtlResult
    | DoctorResult
)


@final
class ReportResult(Header):
    """Several results, merged by `report`."""

    kind: Literal["report"]
    results: list[SingleResult]
    coverage: list[SiteCoverage]
    exit_code: int
    summary: str


# Spelt out, since mypy does not narrow a union that is nested in another.
Result = (
    RunResult
    | SweepResult
    | FitResult
    | FitVaryResult
    | CompareResult
    | PytestResult
    | ProfileResult
    | DiagnosisResult
    | LogResult
    | ReplayResult
    | CheckResult
    | CertificateResult
    | CtlResult
    | DoctorResult
    | ReportResult
)

TYPES: dict[str, type] = {get_args(one.__annotations__["kind"])[0]: one for one in get_args(Result)}


def parts_of(result: Result) -> list[SingleResult]:
    return result["results"] if result["kind"] == "report" else [result]


def command_of(result: Result) -> list[str]:
    return result["command"] if "command" in result else []


def coverage_of(result: Result) -> list[SiteCoverage]:
    return result["coverage"] if "coverage" in result else []


def stacks_of(result: Result) -> StackTable:
    return result["stacks"] if "stacks" in result else {}


def shard_of(result: Result) -> Shard | None:
    return result["shard"] if "shard" in result else None
