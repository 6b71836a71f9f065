"""The result of `fit --vary`."""

from typing import Literal, TypedDict, final

from vramlab.results.common import CommandResult
from vramlab.results.rows import Refusal, StackTable


class ValueRun(TypedDict):
    value: int
    passed: bool
    message: str
    allocated_bytes: int  # until the failure, if there was one
    peak_bytes: int
    seconds: float


class RunAbove(TypedDict):
    """The run with the least value that ran out of memory."""

    value: int
    message: str
    refusal: Refusal | None
    repro: str


@final
class FitVaryResult(CommandResult):
    kind: Literal["fit-vary"]
    command: list[str]
    name: str
    lowest: int
    highest: int
    largest: int | None
    room_bytes: int
    room: str
    bytes_per_unit: int | None
    above: RunAbove | None
    stacks: StackTable
    runs: list[ValueRun]
    obstacles: list[str]
    warnings: list[str]
    summary: str
    seconds: float
    repro: str
