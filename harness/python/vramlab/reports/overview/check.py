"""The overview of `check`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vramlab.base.text import plural
from vramlab.reports.overview.parts import (
    PARTIAL,
    PASSED,
    Figure,
    Overview,
    Step,
    Table,
    failure_step,
    first_few,
    sentence,
)
from vramlab.reports.text import check
from vramlab.results.causes import Cause, causes
from vramlab.results.check import CaseVerdict, CheckResult, is_excused
from vramlab.results.shards import own_obstacles

# What a case comes to for the verdict, from the worst.
STANDINGS = ("broken", "untested", "advice", "excused", "passed", "unsupported")
STANDING_WORDS = ("Broken", "Not tested", "Optional, not met", "Excused", "Passed", "Unsupported")


def standing(case: CaseVerdict) -> str:
    if case["verdict"] in ("pass", "unsupported"):
        return "passed" if case["verdict"] == "pass" else "unsupported"
    if is_excused(case):
        return "excused"
    if case["level"] == "should":
        return "advice"
    return "untested" if case["verdict"] == "unexercised" else "broken"


def _cause_step(cause: Cause) -> Step:
    case, finding = cause.sightings[0]
    what = "could not be tested on" if finding["verdict"] == "unexercised" else "breaks"
    others = len(cause.case_ids) - 1
    ids = case["id"] + (f" and {plural(others, 'more case')}" if others else "")
    where = f", at {finding['site']}" if finding["site"] else ""
    said = finding["message"] or finding["verdict"]
    return failure_step(f"{Path(case['subject']).name} {what} {ids}: {said}{where}.", case)


def _check_steps(result: CheckResult, status: str, counts: Counter[str]) -> Iterator[Step]:
    serious = [cause for cause in causes(result["cases"]) if cause.is_required]
    yield from first_few(map(_cause_step, serious), "cause")
    own = result | {"obstacles": own_obstacles(result["obstacles"], result.get("shard"))}
    yield from (Step(sentence(f"{label}: {text}")) for label, text in check.gaps_of(own))
    changes = (Step(sentence(f"{label}: {text}")) for label, text in check.excuse_rows(result))
    yield from first_few(changes, "change")
    if status == PASSED and counts["advice"]:
        yield Step(
            f"Nothing is required. {plural(counts['advice'], 'optional case')} did not pass."
        )


def overview(result: CheckResult, plain: Overview) -> Overview:
    cases, names = result["cases"], [subject["name"] for subject in result["subjects"]]
    counts = Counter(map(standing, cases))
    figures = [
        Figure(
            word,
            f"{counts[name]:,}",
            f"of {plural(len(cases), 'case')}" if name == "passed" else "",
        )
        for name, word in zip(STANDINGS, STANDING_WORDS, strict=True)
        if counts[name] or name in ("broken", "passed")
    ]
    figures.append(Figure("Faults injected", f"{sum(case['faults_fired'] for case in cases):,}"))
    is_partial = result.get("certificate", {}).get("status") == "partial"
    listed = result.get("cases_listed", 0)
    by_subject = Counter((case["subject"], standing(case)) for case in cases)
    rows = [(name, *(str(by_subject[name, one]) for one in STANDINGS)) for name in names]
    tables = [Table("Subjects", ("Subject", *(f">{word}" for word in STANDING_WORDS)), rows)]
    others = [
        (
            case["subject"],
            case["id"],
            case["verdict"],
            case["level"],
            case.get("waiver") or case["message"],
        )
        for name in STANDINGS[:4]
        for case in cases
        if standing(case) == name
    ]
    tables += (
        [Table("Cases that did not pass", ("Subject", "Case", "Verdict", "Level", "Why"), others)]
        if others
        else []
    )
    return plain._replace(
        subject=", ".join(names) if len(names) <= 3 else plural(len(names), "subject"),
        status=PARTIAL if is_partial and plain.status == PASSED else plain.status,
        headline=check.headline(result, if_passed="no required rule is broken"),
        notes=[f"Only {len(cases):,} of {listed:,} cases were run."] if len(cases) < listed else [],
        figures=figures,
        steps=list(_check_steps(result, plain.status, counts)),
        tables=tables,
    )
