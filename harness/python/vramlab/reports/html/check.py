"""The sections of `check`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from vramlab.reports.html import tables, widgets
from vramlab.reports.html.markup import Html, Section, join, table, tag
from vramlab.reports.html.widgets import SIGNS, Stacks, badge, bar
from vramlab.reports.overview.check import STANDING_WORDS, STANDINGS, standing
from vramlab.reports.text.causes import cause_lines, evidence_lines, heading
from vramlab.results.causes import Cause, causes
from vramlab.results.certificate import CertificateResult
from vramlab.results.check import CaseFinding, CaseResult, CaseVerdict, CheckResult

Column = tuple[str, str, Sequence[CaseVerdict]]  # a subject's kind, its heading and its cases

_TONES = dict(zip(STANDINGS, ("bad", "warn", "warn", "warn", "good", "plain"), strict=True))
_MOST_CASES, _MOST_HEADLINE = 400, 160


def _word(case: CaseVerdict) -> str:
    why = {"advice": ", optional", "excused": ", known" if case.get("known") else ""}
    return str(case["verdict"]) + why.get(standing(case), "")


def _badge(case: CaseVerdict) -> Html:
    return badge(_TONES[standing(case)], _word(case))


def _finding(finding: CaseFinding) -> Html:
    lines = [f"{finding['kind']}: {finding['message']}", *evidence_lines(finding)]
    return tag("pre.output", "\n".join(lines))


def _cause(cause: Cause, is_open: bool) -> Html:
    case, finding = cause.sightings[0]
    head = (
        tag("span.verdict", badge("bad" if cause.is_required else "warn", heading(cause))),
        tag("span.grows", finding["message"][:_MOST_HEADLINE]),
        tag("span.callers", Path(case["subject"]).name),
    )
    return widgets.item(head, tag("pre.output", "\n".join(cause_lines(cause))), is_open)


def _case(case: CaseResult, is_open: bool) -> Html:
    head = (
        tag("span.verdict", _badge(case)),
        tag("code.grows", case["id"]),
        tag("span.callers", Path(case["subject"]).name),
    )
    about = [
        ("What happened", case["message"]),
        ("The rule", case["rule"]),
        ("Waived", case.get("waiver") and f"{case['waived_verdict']}, because: {case['waiver']}"),
        ("In the baseline", case.get("baseline_verdict")),
    ]
    body = (
        widgets.facts(about),
        [_finding(finding) for finding in case.get("findings", [])],
        widgets.output("What it wrote", case["output"]),
        widgets.command(case["repro"]),
        widgets.shrunk(case.get("shrunk")),
    )
    return widgets.item(head, body, is_open)


def _subjects(result: CheckResult) -> Html:
    counts = Counter((case["subject"], standing(case)) for case in result["cases"])
    present = [
        (name, word)
        for name, word in zip(STANDINGS, STANDING_WORDS, strict=True)
        if name == "broken" or any(one == name for _, one in counts)
    ]
    lines = []
    for subject in result["subjects"]:
        own = {name: counts[subject["name"], name] for name, _ in present}
        lines.append(
            tag(
                "tr",
                tag(
                    "td.name",
                    tag("code", subject["name"]),
                    tag("span.callers", " ", subject["kind"]),
                ),
                tag(
                    "td.share",
                    bar(sum(own.values()), *((_TONES[name], n) for name, n in own.items())),
                ),
                [
                    tag("td.figure.bad" if name == "broken" and n else "td.figure", n)
                    for name, n in own.items()
                ],
            )
        )
    return table("Subjects", ("Subject", "Cases", *(f">{word}" for _, word in present)), lines)


def _cell(case: CaseVerdict | None, is_alone: bool) -> Html:
    if not case:
        return tag("td.mark")
    if is_alone:
        return join(tag("td", _badge(case)), tag("td.name", case["message"]))
    tone, word = _TONES[standing(case)], _word(case)
    sign = "W" if standing(case) == "excused" else SIGNS[tone]
    title = f"{word}: {case['message'][:300]}" if case["message"] else word
    return tag("td.mark", tag(f"span.cell.{tone}", sign, role="img", aria_label=word, title=title))


def _rule_of(case_id: str) -> str:
    return case_id.partition("/")[0]


def _matrix(kind: str, columns: list[Column]) -> Html:
    by_id = [{case["id"]: case for case in cases} for _, _, cases in columns]
    every = {case["id"]: case for _, _, cases in columns for case in cases}
    rules = {rule: place for place, rule in enumerate(dict.fromkeys(map(_rule_of, every)))}
    is_alone, lines = len(columns) == 1, []
    for name, case in sorted(every.items(), key=lambda pair: rules[_rule_of(pair[0])]):
        cases = [of_subject.get(name) for of_subject in by_id]
        is_bad = any(one and standing(one) not in ("passed", "unsupported") for one in cases)
        level = tag("span.callers", " optional") if case["level"] == "should" else None
        rule = tag(
            "th.rule", tag("code", name), level, tag("span.meaning", case.get("rule")), scope="row"
        )
        lines.append(
            tag(
                "tr",
                rule,
                [_cell(one, is_alone) for one in cases],
                data_row="bad" if is_bad else "",
            )
        )
    heads = ["Verdict", "Why"] if is_alone else [heading for _, heading, _ in columns]
    grid = table(
        f"Rules of the {kind} suite", [f"Rule for the {kind}", *heads], lines, scrolls=True
    )
    return tag(
        "div" if is_alone else "div.matrix.crowded" if len(columns) > 5 else "div.matrix", grid
    )


def rules_by_subject(columns: list[Column]) -> Section:
    kinds: dict[str, list[Column]] = {}
    for column in columns:
        kinds.setdefault(column[0], []).append(column)
    signs = [
        ("good", SIGNS["good"], "pass"),
        ("bad", SIGNS["bad"], "broken"),
        ("warn", "!", "optional, or not tested"),
        ("warn", "W", "waived or known"),
        ("plain", SIGNS["plain"], "unsupported"),
    ]
    legend = [
        tag("span", tag(f"span.cell.{tone}", sign, aria_hidden="true"), " ", word)
        for tone, sign, word in signs
    ]
    legend.append(tag("span", "blank: not run"))
    has_signs = any(len(group) > 1 for group in kinds.values())
    matrices = [_matrix(kind, group) for kind, group in kinds.items()]
    body = widgets.filterable("rules", "Only those that a subject did not pass", matrices)
    return Section("Rules by subject", join(tag("div.legend", legend) if has_signs else None, body))


def columns_of(result: CheckResult | CertificateResult) -> list[Column]:
    if result["kind"] == "certificate":
        subject = result["document"]["subject"]
        return [(subject["kind"], Path(subject["name"]).name, result["document"]["cases"])]
    return [
        (
            one["kind"],
            Path(one["name"]).name,
            [case for case in result["cases"] if case["subject"] == one["name"]],
        )
        for one in result["subjects"]
    ]


def sections(result: CheckResult, stacks: Stacks) -> Iterator[Section]:
    cases = [case for case in result["cases"] if standing(case) not in ("passed", "unsupported")]
    cases.sort(key=lambda case: STANDINGS.index(standing(case)))
    if found := causes([case for case in cases if "findings" in case])[:_MOST_CASES]:
        yield Section("Causes", tag("div.items", [_cause(one, one is found[0]) for one in found]))
    if cases:
        items = [_case(case, is_open=len(cases) == 1) for case in cases[:_MOST_CASES]]
        yield Section(
            "Cases that did not pass",
            join(tag("div.items", items), widgets.left_out(len(cases) - _MOST_CASES, "cases")),
        )
    if len(result["subjects"]) > 1:
        yield Section("Subjects", _subjects(result))
    if result["cases"]:
        yield rules_by_subject(columns_of(result))
    yield from tables.coverage(result.get("coverage", []))
