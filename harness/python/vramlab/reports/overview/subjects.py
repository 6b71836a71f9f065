"""The overviews of `check` and of a certificate."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
from vramlab.reports.text.certificate import NOT_VERIFIED
from vramlab.results.common import Result

Case = dict[str, Any]

# What a case comes to for the verdict, from the worst.
STANDINGS = ("broken", "untested", "advice", "excused", "passed", "unsupported")
STANDING_WORDS = ("Broken", "Not tested", "Optional, not met", "Excused", "Passed", "Unsupported")


def standing(case: Case) -> str:
    if case["verdict"] in ("pass", "unsupported"):
        return "passed" if case["verdict"] == "pass" else "unsupported"
    if check.is_excused(case):
        return "excused"
    if case["level"] == "should":
        return "advice"
    return "untested" if case["verdict"] == "unexercised" else "broken"


def _case_step(case: Case) -> Step:
    what = "breaks" if standing(case) == "broken" else "could not be tested on"
    name = Path(case["subject"]).name
    return failure_step(f"{name} {what} {case['id']}: {case['message'] or case['verdict']}.", case)


def _check_steps(result: Result, status: str, counts: Counter[str]) -> Iterator[Step]:
    serious = [case for case in result["cases"] if standing(case) in ("broken", "untested")]
    serious.sort(key=lambda case: standing(case) != "broken")
    yield from first_few(map(_case_step, serious), "case")
    is_merged = "merged" in (result.get("shard") or {})
    for label, text in check.gaps_of(result):
        if not (is_merged and label == "not tested"):
            yield Step(sentence(f"{label}: {text}"))
    changes = (Step(sentence(f"{label}: {text}")) for label, text in check.excuse_rows(result))
    yield from first_few(changes, "change")
    if status == PASSED and counts["advice"]:
        yield Step(
            f"Nothing is required. {plural(counts['advice'], 'optional case')} did not pass."
        )


def of_check(result: Result, plain: Overview) -> Overview:
    cases, names = result["cases"], [subject["name"] for subject in result["subjects"]]
    counts = Counter(map(standing, cases))
    figures = [
        Figure(word, f"{counts[name]:,}", f"of {plural(len(cases), 'case')}" * (name == "passed"))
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
    tables += [
        Table("Cases that did not pass", ("Subject", "Case", "Verdict", "Level", "Why"), others)
    ] * bool(others)
    return plain._replace(
        subject=", ".join(names) if len(names) <= 3 else plural(len(names), "subject"),
        status=PARTIAL if is_partial and plain.status == PASSED else plain.status,
        headline=re.sub("^passed", "no required rule is broken", check.headline(result)),
        notes=[f"Only {len(cases):,} of {listed:,} cases were run."] * (len(cases) < listed),
        figures=figures,
        steps=list(_check_steps(result, plain.status, counts)),
        tables=tables,
    )


def of_certificate(result: Result, plain: Overview) -> Overview:
    saved = result["document"]
    counts, sites = saved["counts"], saved["call_sites"]
    figures = [
        Figure("Passed", str(counts["passed"]), f"of {plural(len(saved['cases']), 'case')}"),
        Figure("Waived", str(counts["waived"])),
        Figure("Required, not shown", str(counts["not_shown"])),
        Figure("Sites made to fail", str(sites["failed"]), f"of {sites['total']}"),
    ]
    is_sound = not result["findings"]
    steps = [Step(f"Do not rely on it: {row['message']}.") for row in result["findings"]]
    waivers = [(row["id"], row["reason"]) for row in saved["waivers"]]
    return plain._replace(
        status=PARTIAL if is_sound and saved["status"] != "full" else plain.status,
        subject=saved["subject"]["name"],
        headline=f"a {saved['status']} certificate, issued on {saved['issued'][:10]}"
        if is_sound
        else plain.headline,
        figures=figures,
        steps=steps or [Step("Check it against the library that you have:", result["repro"])],
        notes=[f"It says: {saved['headline']}.", sentence(NOT_VERIFIED)],
        tables=[Table("Waivers", ("Case", "Reason"), waivers)] * bool(waivers),
    )
