"""The result of `run`."""

from typing import Literal, TypedDict, final

from vramlab.results.card import SmallestCard, WholeCard
from vramlab.results.common import CommandResult
from vramlab.results.coverage import SiteCoverage
from vramlab.results.memory import MemoryView
from vramlab.results.peaks import Peak
from vramlab.results.rows import Device, Finding, Holder, Order, Refusal, Rule, StackTable
from vramlab.results.run_causes import Cause, Context, GrowingLine, Pinned, Stall


class HeldKind(TypedDict):
    kind: str
    count: int
    bytes: int


class Tensors(TypedDict):
    granted: int
    peak_bytes: int
    held_bytes: int


class CappedCapture(TypedDict):
    events: int
    dropped: int


class _RunOptional(TypedDict, total=False):
    name: str
    card: WholeCard
    smallest_card: SmallestCard | None
    orders: list[Order]
    peaks: list[Peak]
    causes: list[Cause]
    advice: list[str]
    contexts: list[Context]
    stalls: list[Stall]
    growth: list[GrowingLine]
    pinned: Pinned
    ranks: dict[str, str]  # by the process's number
    refusals_seen: int
    out_of_memory_errors: int
    tensors: Tensors
    capture: CappedCapture
    torch_snapshots: list[str]
    memory: list[MemoryView]
    coverage: list[SiteCoverage]


class Measurements(TypedDict):
    processes: int
    devices: list[Device]
    allocations: int
    allocations_granted: int
    peak_bytes: int
    faults_fired: int
    refusal_count: int
    leaked_bytes: int
    held: list[HeldKind]
    held_handles: list[HeldKind]


class RunFields(CommandResult, Measurements, _RunOptional):
    """A `profile` has these too."""

    command: list[str]
    limit: str | None
    rules: list[Rule]
    refusals: list[Refusal]
    findings: list[Finding]
    held_by: list[Holder]
    stacks: StackTable
    obstacles: list[str]
    unexercised: list[str]
    warnings: list[str]
    summary: str
    program_exit_code: int
    timed_out: bool
    seconds: float
    repro: str


def advice_after(result: RunFields) -> list[str]:
    """For a run that ran out of memory with nothing else to blame."""
    is_too_large = any(one["kind"] in ("capacity", "cap") for one in result.get("causes", [])[:1])
    return result.get("advice", [])[:2] if is_too_large else []


@final
class RunResult(RunFields):
    kind: Literal["run"]
