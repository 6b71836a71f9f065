"""The result of `sweep`, and the parts of it that follow from its trials."""

from collections import Counter
from typing import Literal, TypedDict, final

from vramlab import errors
from vramlab.base.text import plural
from vramlab.results.common import CommandResult
from vramlab.results.coverage import SiteCoverage
from vramlab.results.rows import Finding, StackTable
from vramlab.results.shards import Shard

OUTCOMES = (
    "recovered",
    "error",
    "leak",
    "wrong-output",
    "crash",
    "hang",
    "absorbed",
    "unexercised",
)
MODES = ("once", "from")


class _TrialOptional(TypedDict, total=False):
    earlier_faults: int  # that led to the failure path on which its call lies


class Trial(_TrialOptional):
    ordinal: int
    mode: str
    point: str
    call: str
    bytes: int
    site: str
    stack: str | None
    outcome: str
    failed: bool
    message: str
    exception: str | None
    findings: list[Finding]
    program_exit_code: int
    faults_fired: int
    leaked_bytes: int
    seconds: float
    stderr: str
    repro: str
    run: str


class CleanRun(TypedDict):
    seconds: float
    peak_bytes: int
    leaked_bytes: int
    coverage: list[SiteCoverage]


class Server(TypedDict):
    ready: str
    workload: str
    probe: str
    ready_timeout: float
    starts: int


class SiteOutcomes(TypedDict):
    site: str
    trials: int
    outcomes: dict[str, int]


class _SweepOptional(TypedDict, total=False):
    server: Server
    findings: list[Finding]
    build: str
    plan: str
    untested: list[str]
    missing_shards: list[int]
    why_cold: str  # a warm start was not safe


@final
class SweepResult(CommandResult, _SweepOptional):
    kind: Literal["sweep"]
    command: list[str]
    identity: str
    point: str
    modes: list[str]
    limit: str | None
    per_site: bool
    fail_on: list[str]
    allow_unexercised: bool
    shard: Shard | None
    calls: int
    why_no_calls: str
    planned_trials: int
    resumed_trials: int
    deterministic: bool
    forked: bool
    deadline_seconds: float
    clean: CleanRun
    trials: list[Trial]
    stacks: StackTable
    coverage: list[SiteCoverage]
    obstacles: list[str]
    warnings: list[str]
    seconds: float
    # summarise() fills these, and the exit code.
    outcomes: dict[str, int]
    sites: list[SiteOutcomes]
    summary: str


def _count(trials: list[Trial]) -> dict[str, int]:
    counts = Counter(trial["outcome"] for trial in trials)
    return {outcome: counts[outcome] for outcome in OUTCOMES if counts[outcome]}


def by_site(trials: list[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial["site"], []).append(trial)
    return groups


def unfailed_sites(result: SweepResult) -> list[str]:
    """Those at which the program was never shown a failure. Another shard may yet do that."""
    trials = by_site(result["trials"]) if not result["shard"] else {}
    return [
        site
        for site, group in trials.items()
        if all(trial["outcome"] in ("absorbed", "unexercised") for trial in group)
    ]


def left_untested(result: SweepResult) -> list[str]:
    """What --allow-unexercised accepts, beside single trials."""
    sites = [f"the program was shown no failure at {site}" for site in unfailed_sites(result)]
    return sites + result.get("untested", [])


def _verdict(result: SweepResult) -> tuple[int, str]:
    trials = result["trials"]
    of_all = f"of {plural(len(trials), 'trial')}"
    if failed := sum(trial["failed"] for trial in trials):
        return errors.FINDINGS, f"{failed} {of_all} failed"
    if findings := result.get("findings"):
        return errors.FINDINGS, plural(len(findings), "finding")
    if result["obstacles"]:
        return errors.UNEXERCISED, "this sweep is not whole"
    unexercised = result["outcomes"].get("unexercised")
    if unexercised and not result["allow_unexercised"]:
        return (
            errors.UNEXERCISED,
            f"{unexercised} {of_all} tested nothing (--allow-unexercised accepts that)",
        )
    if left_untested(result) and not result["allow_unexercised"]:
        return errors.UNEXERCISED, "some sites were not tested (--allow-unexercised accepts that)"
    if not result["calls"]:
        code = errors.OK if result["allow_unexercised"] else errors.UNEXERCISED
        who = "the workload led to" if result.get("server") else "the program made"
        return code, f"nothing was tested: {who} no {result['point']} call"
    return errors.OK, f"passed {plural(len(trials), 'trial')}"


def summarise(result: SweepResult) -> SweepResult:
    trials = sorted(
        result["trials"],
        key=lambda row: (row["ordinal"], MODES.index(row["mode"]), row.get("earlier_faults", 0)),
    )
    sites: list[SiteOutcomes] = [
        {"site": site, "trials": len(group), "outcomes": _count(group)}
        for site, group in by_site(trials).items()
    ]
    result = result | {"trials": trials, "outcomes": _count(trials), "sites": sites}
    result["stacks"] = dict(sorted(result["stacks"].items()))
    result["exit_code"], result["summary"] = _verdict(result)
    return result
