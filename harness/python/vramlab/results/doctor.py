"""The result of `doctor`."""

from typing import Literal, TypedDict, final

from vramlab.results.common import CommandResult


class RemarkRow(TypedDict):
    topic: str
    status: str
    message: str
    cure: str
    backends: list[str]


@final
class DoctorResult(CommandResult):
    kind: Literal["doctor"]
    command: list[str]
    working: list[str]
    intercepted: dict[str, str]
    remarks: list[RemarkRow]
    summary: str
