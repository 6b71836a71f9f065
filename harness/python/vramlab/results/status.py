"""The counters that a session's processes share, as `vl_session_status()` reports them."""

from typing import TypedDict

from vramlab.results.card import CardStatus
from vramlab.results.rows import Device, RuleCounts


class RuleStatus(RuleCounts):
    absorbed: int


class SessionStatus(TypedDict):
    allocations: int
    contexts: int
    pinned_peak_bytes: int
    matches_digest: int  # of the stacks and sizes of the calls that the first rule matched
    size_queries: int  # of a device's free memory
    processes: int
    errno: int
    crashes: int
    cuda_crashes: int
    crash_signal: int
    rules: list[RuleStatus]
    earlier_rules: int
    held_bytes: list[int]
    devices: list[Device]
    cards: list[CardStatus]
