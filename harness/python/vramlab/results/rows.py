"""The rows that several kinds of result share."""

from typing import TypedDict


class Place(TypedDict):
    """Where a call was made. Both fields are None if no stack was taken."""

    site: str | None
    stack: str | None  # a key of the result's `stacks`


class _StackFrameOptional(TypedDict, total=False):
    function: str
    file: str
    line: int
    library: str
    address: int


class StackFrame(_StackFrameOptional):
    text: str
    own: bool


StackTable = dict[str, list[StackFrame]]


class _HolderOptional(TypedDict, total=False):
    process: int


class Holder(Place, _HolderOptional):
    count: int | None  # None for the whole charge of another process
    bytes: int


class _RefusalOptional(TypedDict, total=False):
    seen: bool  # false if a framework absorbed it


class Refusal(Place, _RefusalOptional):
    reason: str
    rule: str | None
    ordinal: int | None
    point: str
    call: str
    bytes: int
    device: int | None
    process: int
    error: str
    message: str
    limit_bytes: int | None
    held_bytes: int | None
    needed_limit_bytes: int | None
    holders: list[Holder]


class _FindingOptional(TypedDict, total=False):
    process: int
    site: str | None
    stack: str | None
    repro: str


class Finding(_FindingOptional):
    kind: str
    message: str


class Device(TypedDict):
    total_bytes: int
    peak_bytes: int
    limit_bytes: int | None


class RuleCounts(TypedDict):
    matched: int
    fired: int


class Rule(RuleCounts):
    rule: str


class Order(TypedDict):
    """A change that `vramlab ctl` made."""

    order: str
    value: str | None
    seconds: float


class _ReproducerOptional(TypedDict, total=False):
    trace_file: str
    c_file: str
    repro: str
    note: str


class Reproducer(_ReproducerOptional):
    """A failure that has been cut down to a short trace."""

    from_events: int
    events: int
    minimal: bool
    message: str
    trace: str | None
