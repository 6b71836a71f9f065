"""Gathers the findings of a check's cases by their cause, so that each cause is told once."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from vramlab.results.check import BROKEN, CaseFinding, CaseResult
from vramlab.results.rows import Reproducer

# The kinds of finding, from the gravest. Those of one row are symptoms of one sort of defect.
_FAMILIES = (
    ("sanitizer",),
    ("crash",),
    ("deadlock", "hang", "retry"),
    ("unbacked", "overlap", "overwritten", "bad_free"),
    ("early_reuse", "race"),
    ("misaligned",),
    ("dead_stream",),
    ("wrong_device",),
    ("over_limit",),
    ("leak",),
    ("idle_memory",),
    ("refusal",),
    ("statistics",),
    ("other",),
    ("error_after_success",),
    ("error_left",),
)
KINDS = {kind: rank for rank, family in enumerate(_FAMILIES) for kind in family}
# Each line that one of these is met at needs a fix of its own. A lock that one line keeps stops
# many others.
_TOLD_BY_SITE = ("sanitizer", "crash", "leak", "error_after_success", "error_left")


def cause_of(kind: str, site: str | None, check: str) -> str:
    """`check` stands for the suite's own test that failed."""
    if kind in _TOLD_BY_SITE:
        return f"{kind} at {site}" if site else kind
    return f"other {check}" if kind == "other" else _FAMILIES[KINDS[kind]][0]


def joined_causes(findings: Iterable[CaseFinding]) -> Callable[[str], str]:
    """Leaks that were seen together have one cause, and so has any other from their sites."""
    parents: dict[str, str] = {}

    def root(cause: str) -> str:
        while cause in parents:
            cause = parents[cause]
        return cause

    for finding in findings:
        if finding["kind"] == "leak":
            first, own = root(finding["cause"]), root(cause_of("leak", finding["site"], ""))
            parents |= {own: first} if own != first else {}
    return root


def leading(findings: list[CaseFinding]) -> CaseFinding:
    """The first that was met, unless that is only an error that a failed call left behind."""
    return min(findings, key=lambda finding: finding["kind"] == "error_left")


def is_excused(finding: CaseFinding) -> bool:
    return "waiver" in finding or bool(finding.get("known"))


def findings_of(case: CaseResult) -> list[CaseFinding]:
    """A case that was not exercised has none of its own, and nor has one of an earlier release."""
    verdict = case.get("waived_verdict", case["verdict"])
    if "findings" in case or verdict not in (*BROKEN, "unexercised"):
        return case.get("findings", [])
    finding: CaseFinding = {
        "verdict": verdict,
        "kind": "other",
        "message": case["message"],
        "cause": re.sub(r"0x[0-9a-f]+|\d+", "", f"{verdict} {case['message']}"),
        "site": None,
        "stacks": [],
        "injected": None,
        "failure": None,
        "calls": [],
    }
    if "waiver" in case:
        finding["waiver"] = case["waiver"]
    if "shrunk" in case:
        finding["shrunk"] = case["shrunk"]
    return [finding | {"known": True} if case.get("known") else finding]


class Sighting(NamedTuple):
    case: CaseResult
    finding: CaseFinding


class Cause(NamedTuple):
    sightings: list[Sighting]  # the plainest first

    @property
    def is_excused(self) -> bool:
        return is_excused(self.sightings[0].finding)

    @property
    def is_required(self) -> bool:
        """Whether it decides the exit code."""
        return self.sightings[0].case["level"] == "must" and not self.is_excused

    @property
    def case_ids(self) -> list[str]:
        cases = sorted((case for case, _ in self.sightings), key=lambda case: case["position"])
        return list(dict.fromkeys(case["id"] for case in cases))

    @property
    def shortest(self) -> Reproducer | None:
        cut = (finding["shrunk"] for _, finding in self.sightings if "shrunk" in finding)
        return min(cut, key=lambda shrunk: shrunk["events"], default=None)

    @property
    def variants(self) -> list[Sighting]:
        """One for each other kind, place and injected call that it was seen with.

        Where there is no site, two rules may have met two defects, so the rule is the place.
        """
        distinct: dict[tuple[str, str | None, str | None], Sighting] = {}
        for case, finding in self.sightings:
            place = finding["site"] or ("search" if "search" in case else case["id"].split("/")[0])
            key = finding["kind"], None if finding["kind"] == "hang" else place, finding["injected"]
            distinct.setdefault(key, Sighting(case, finding))
        plain = {key[:2] for key in distinct if not key[2]}  # and so it shows with any fault too
        others = list(distinct.items())[1:]
        return [sighting for key, sighting in others if not (key[2] and key[:2] in plain)]


def _plainness(sighting: Sighting) -> tuple[object, ...]:
    case, finding = sighting
    return (
        case["level"] != "must",
        "search" in case,
        bool(finding["injected"]),
        not finding["stacks"],
        case["position"],
    )


def _gravity(cause: Cause) -> tuple[object, ...]:
    case, finding = cause.sightings[0]
    is_untested = finding["verdict"] == "unexercised"
    rank = KINDS.get(finding["kind"], KINDS["other"])
    return cause.is_excused, not cause.is_required, is_untested, rank, case["position"]


def causes(cases: list[CaseResult]) -> list[Cause]:
    """From the gravest."""
    groups: dict[object, list[Sighting]] = {}
    joined = joined_causes(finding for case in cases for finding in findings_of(case))
    for case in cases:
        for finding in findings_of(case):
            excuse = finding.get("waiver"), bool(finding.get("known"))
            key = case["subject"], joined(finding["cause"]), excuse
            groups.setdefault(key, []).append(Sighting(case, finding))
    return sorted((Cause(sorted(group, key=_plainness)) for group in groups.values()), key=_gravity)
