"""The result of `fit`."""

from typing import Literal, TypedDict, final

from vramlab.results.card import SmallestCard
from vramlab.results.common import CommandResult
from vramlab.results.rows import Refusal, StackTable


class FitRun(TypedDict):
    limit_bytes: int
    passed: bool
    message: str
    peak_bytes: int
    seconds: float


class RunBelow(TypedDict):
    """The run under the next smaller limit, which failed."""

    limit_bytes: int
    message: str
    refusal: Refusal | None
    repro: str


class _FitOptional(TypedDict, total=False):
    obstacles: list[str]
    smallest_card: SmallestCard | None


@final
class FitResult(CommandResult, _FitOptional):
    kind: Literal["fit"]
    command: list[str]
    limit_bytes: int
    context_bytes: int
    card_bytes: int
    peak_bytes: int
    below: RunBelow | None
    stacks: StackTable
    monotonic: bool
    runs: list[FitRun]
    warnings: list[str]
    summary: str
    seconds: float
    repro: str
