"""What `report` makes of a log that has PyTorch's out-of-memory message, or its summary table."""

from typing import Literal, TypedDict, final

from vramlab.results.common import CommandResult
from vramlab.results.diagnosis import OtherProcess
from vramlab.results.rows import Place, StackTable


class MessageFigures(TypedDict):
    """None where the message does not give the figure."""

    wording: str
    device: int | None
    request_bytes: int | None
    total_bytes: int | None
    free_bytes: int | None
    allocated_bytes: int | None
    reserved_bytes: int | None
    allowed_bytes: int | None
    process_bytes: int | None
    listed_processes: list[OtherProcess]


class SummaryTable(TypedDict):
    device: int
    failed_requests: int
    retries: int
    allocated_bytes: int
    peak_allocated_bytes: int
    reserved_bytes: int
    peak_reserved_bytes: int
    split_bytes: int


class CardShare(TypedDict):
    part: str
    bytes: int


class LoggedFailure(MessageFigures, Place):
    line: int
    rank: str | None
    shares: list[CardShare]


@final
class LogResult(CommandResult):
    kind: Literal["log"]
    file: str
    failure: LoggedFailure | None
    causes: dict[str, int]
    table: SummaryTable | None
    cause: str | None
    message: str
    advice: list[str]
    stacks: StackTable
    summary: str
    repro: str
