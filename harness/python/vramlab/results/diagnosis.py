"""What `report` makes of a capture, a PyTorch snapshot, a profiler's trace or an RMM log."""

from typing import Literal, TypedDict, final

from vramlab.results.common import CommandResult
from vramlab.results.coverage import SiteCoverage
from vramlab.results.memory import Level, MemoryView
from vramlab.results.rows import Finding, Holder, Place, Refusal, StackTable

_CAUSES = {
    "injected": "by an injected fault",
    "other-process": "through another process's use",
    "outside": "through use outside PyTorch's allocator",
    "cap": "at the program's own cap",
    "unknown": "for a cause that the file does not show",
}


def describe_cause(cause: str) -> str:
    """What follows "ran out of memory"."""
    return _CAUSES.get(cause, f"through {cause}")


class OtherProcess(TypedDict):
    process: int
    bytes: int


class FailedRequest(Place):
    bytes: int
    cause: str
    message: str
    refused_by: str
    count: int
    capacity_bytes: int
    reserved_bytes: int
    largest_idle_bytes: int | None
    other_processes: list[OtherProcess]
    retry_succeeded: bool


class StackShare(Place):
    bytes: int


class LineHolder(Holder):
    stacks: list[StackShare]


class GrowingHolder(Holder):
    history_share: float


class HistoryExtent(TypedDict):
    events: int
    cut_off: bool
    why: str | None


class _DiagnosisOptional(TypedDict, total=False):
    memory: list[MemoryView]
    refusals: list[Refusal]
    reserved_bytes: int
    peak_reserved_bytes: int


@final
class DiagnosisResult(CommandResult, _DiagnosisOptional):
    kind: Literal["diagnosis"]
    file: str
    format: str
    process: int | None
    device: int | None
    level: Level
    failure: FailedRequest | None
    live_bytes: int
    live_blocks: int
    peak_live_bytes: int
    holders: list[LineHolder]
    growing: list[GrowingHolder]
    history: HistoryExtent
    findings: list[Finding]
    coverage: list[SiteCoverage]
    stacks: StackTable
    warnings: list[str]
    summary: str
    repro: str
