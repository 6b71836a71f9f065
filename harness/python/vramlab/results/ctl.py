"""The result of `ctl`."""

from typing import Literal, TypedDict, final

from vramlab.results.common import CommandResult
from vramlab.results.rows import Device, Order, Rule


class LiveDevice(Device):
    held_bytes: int


class LiveRule(Rule):
    armed: bool


class LiveStatus(TypedDict):
    """What a run that is under way says of itself."""

    command: list[str]
    pid: int
    seconds: float
    processes: int
    allocations: int
    devices: list[LiveDevice]
    rules: list[LiveRule]
    orders: list[Order]


@final
class CtlResult(CommandResult, LiveStatus):
    kind: Literal["ctl"]
    name: str
    summary: str
