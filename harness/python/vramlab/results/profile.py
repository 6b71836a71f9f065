"""The result of `profile`."""

from typing import Literal, TypedDict, final

from vramlab.results.run import RunFields

# Of a copy or a memset. `from` is a keyword, so the class syntax cannot name it.
_CopyFields = TypedDict("_CopyFields", {"from": str | None, "to": str, "bytes": int}, total=False)


class Work(_CopyFields):
    """The kernels, copies or memsets that have one name."""

    name: str
    count: int
    total_ns: int
    longest_ns: int


class AllocationSite(TypedDict):
    site: str | None
    kind: str
    count: int
    refused: int
    bytes: int
    peak_bytes: int
    held_bytes: int


class JournalTotals(TypedDict):
    processes: int
    calls: int
    records: int
    launches_without_record: int
    records_without_call: int
    cupti_versions: list[int]
    simulated_times: bool
    dropped: int
    dropped_by_reason: dict[str, int]
    issued: int
    cut_short: list[int]
    kernels: list[Work]
    copies: list[Work]


class Profile(JournalTotals):
    allocation_sites: list[AllocationSite]
    trace: str | None
    snapshot: str | None


@final
class ProfileResult(RunFields):
    kind: Literal["profile"]
    profile: Profile
