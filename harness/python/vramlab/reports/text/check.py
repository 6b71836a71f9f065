"""The result of `check`."""

from collections import Counter
from collections.abc import Iterator
from typing import TextIO

from vramlab import errors
from vramlab.base.text import plural, printable
from vramlab.reports import JUnitCase, Suite
from vramlab.reports.text.causes import cause_lines, evidence_lines, heading
from vramlab.reports.text.shrunk import shrunk_lines
from vramlab.reports.text.terminal import GREEN, RED, YELLOW, paint
from vramlab.results.causes import causes
from vramlab.results.check import (
    CaseResult,
    CheckResult,
    SearchTotals,
    SubjectRow,
    is_excused,
    is_no_longer_checked,
    share,
)
from vramlab.results.simulator import describe_figures
from vramlab.results.waivers import WAIVABLE

_ID_WIDTH = 40
_HEADLINES = {
    1: "a required rule is broken",
    3: "a rule could not be tested",
}


def excuse_rows(result: CheckResult) -> Iterator[tuple[str, str]]:
    for waiver in result.get("waivers", []):
        if waiver["needed"] is False:
            named = f" [{waiver['finding']}]" if waiver.get("finding") else ""
            yield "waiver no longer needed", f"{waiver['id']}{named}; remove it"
    for case in result["cases"] if result.get("baseline") else []:
        before, now = case.get("baseline_verdict"), case["verdict"]
        change = f"{case['id']} ({before or 'absent'} in the baseline, now {now})"
        if before == now:
            change = f"{case['id']} (it has a finding that the baseline lacks)"
        if now in WAIVABLE and not case.get("known"):
            yield "new", change
        elif before in WAIVABLE and now == "pass":
            yield "fixed", change
        elif before not in (None, now) and now == "unsupported":
            cure = "; if that is meant, make a new baseline" if is_no_longer_checked(case) else ""
            yield "no longer checked", f"{change}: {case['message']}{cure}"


def gaps_of(result: CheckResult) -> list[tuple[str, str]]:
    """What is wrong with the check as a whole, each with the word that introduces it."""
    return [
        *(("not tested", text) for text in result["obstacles"]),
        *(("no certificate", text) for text in result.get("certificate", {}).get("bars", [])),
        *(("differs", text) for text in result.get("verification", {}).get("differences", [])),
    ]


def headline(result: CheckResult, if_passed: str = "passed") -> str:
    if verification := result.get("verification"):
        if verification["differences"]:
            return f"{verification['file']} does not hold"
        return f"verified: {verification['headline']}"
    certificate = result.get("certificate", {})
    if certificate.get("headline"):
        return f"{certificate['headline']}; written to {certificate['file']}"
    counts = {
        "waived": sum(case["verdict"] == "waived" for case in result["cases"]),
        "known from the baseline": sum(bool(case.get("known")) for case in result["cases"]),
    }
    excused = " and ".join(f"{plural(n, 'case')} {how}" for how, n in counts.items() if n)
    return (
        (_HEADLINES[result["exit_code"]] if result["exit_code"] else if_passed)
        + (f", with {excused}" if excused else "")
        + ("; no certificate was written" if certificate else "")
    )


def _searched(search: SearchTotals) -> list[str]:
    pauses = [plural(search["pauses"], "pause")] if search["pauses"] else []
    return [
        *pauses,
        f"{plural(search['events'], 'event')} in {plural(search['sequences'], 'sequence')}",
    ]


class CheckPrinter:
    """Prints each subject's causes, and what it came to; with `lists_cases`, first each case."""

    def __init__(self, backend: str, stream: TextIO, lists_cases: bool = False) -> None:
        self._heading = backend and f"check, on {backend}\n"
        self._lists_cases = lists_cases
        self._stream = stream
        self._subject: str | None = None

    def _print(self, text: str = "") -> None:
        print(self._heading + text, file=self._stream, flush=True)
        self._heading = ""

    def case(self, case: CaseResult) -> None:
        if not self._lists_cases:
            return
        if case["subject"] != self._subject:
            self._print(f"{'' if self._subject is None else chr(10)}{printable(case['subject'])}")
            self._subject = case["subject"]
        if case.get("unclaimed") == "not declared":
            self._print(f"  {'unsupported':<12}{case['id']:<{_ID_WIDTH - 1}} {case['message']}")
            return
        serious = case["level"] == "must" and "repro" in case and not is_excused(case)
        colour = GREEN if case["verdict"] == "pass" else RED if serious else YELLOW
        verdict = paint(
            f"{case['verdict'].upper() if serious else case['verdict']:<12}", colour, self._stream
        )
        remarks = [plural(case["faults_fired"], "fault")] if case["faults_fired"] else []
        remarks += _searched(case["search"]) if "search" in case else []
        remarks += ["should"] if case["level"] == "should" else []
        remarks += ["known from the baseline"] if case.get("known") else []
        self._print(f"  {verdict}{case['id']:<{_ID_WIDTH - 1}} {', '.join(remarks)}".rstrip())

        if case["message"] and "repro" not in case:
            self._print(f"{'':<16}{printable(case['message'])}")

    def _causes(self, cases: list[CaseResult]) -> None:
        for cause in causes(cases):
            word = paint(heading(cause), RED if cause.is_required else YELLOW, self._stream)
            self._print(f"{word}: {printable(cause.sightings[0].finding['message'])}")
            for line in cause_lines(cause):
                self._print(f"  {printable(line)}")
            self._print()

    def _subject_summary(self, subject: SubjectRow, cases: list[CaseResult]) -> None:
        self._causes(cases)
        counts = Counter(
            case["verdict"] + (" (should)" if case["level"] == "should" and "repro" in case else "")
            for case in cases
        )
        self._print(
            f"{printable(subject['name'])}: "
            + ", ".join(f"{n} {verdict}" for verdict, n in counts.most_common())
        )
        failed = [row["point"] for row in subject["coverage"] if row["failed"]]
        spared = [row["point"] for row in subject["coverage"] if not row["failed"]]
        faults = plural(sum(row["failed"] for row in subject["coverage"]), "fault")
        self._print(
            f"  coverage     {faults}, at {len(failed)} of the {len(subject['coverage'])} "
            "points that it reached"
        )
        for label, points in (
            ("failed", failed if self._lists_cases else []),
            ("never failed", spared),
        ):
            if points:
                self._print(f"  {label:<13}{' '.join(points)}")
        if "sites" in subject:
            sites = share(subject["sites"])
            self._print(
                f"  call sites   {sites['failed']} of {sites['total']} were made to fail "
                f"({sites['share']:.0%}); {sites['total'] - sites['reached']} were never reached"
            )
        unshown = [c for c in cases if c["verdict"] == "unsupported" and "unclaimed" not in c]
        for message in dict.fromkeys(case["message"] for case in unshown):
            ids = [case["id"] for case in unshown if case["message"] == message]
            named = " ".join(ids) if len(ids) < 4 else f"{ids[0]} and {len(ids) - 1} more"
            self._print(f"  not shown    {named}: {printable(message)}")
        if unchecked := " ".join(subject["unchecked_capabilities"]):
            self._print(f"  not checked  the rules of its capabilities: {unchecked}")

    def summary(self, result: CheckResult) -> None:
        if self._subject is not None:
            self._print()
        for subject in result["subjects"]:
            self._subject_summary(
                subject, [case for case in result["cases"] if case["subject"] == subject["name"]]
            )
        if result["cases"]:
            is_simulated = result["backend"] == "sim"
            self._print(
                f"simulated: {describe_figures(result)}" if is_simulated else "run on a GPU"
            )
        notes = [("note", text) for text in result.get("notes", [])]
        for label, text in (*excuse_rows(result), *notes, *gaps_of(result)):
            self._print(f"{label}: {printable(text)}")
        colour = RED if result["exit_code"] else GREEN
        opening = errors.HEADINGS.get(result["exit_code"], "")
        self._print(
            f"vramlab: {paint(printable(opening + headline(result)), colour, self._stream)}"
        )


def print_result(result: CheckResult, backend: str, stream: TextIO) -> None:
    CheckPrinter(backend, stream).summary(result)


def _case(row: CaseResult) -> JUnitCase:
    name, seconds, verdict, message = row["id"], row["seconds"], row["verdict"], row["message"]
    if verdict == "pass":
        return JUnitCase(name, seconds)
    if is_no_longer_checked(row):
        return JUnitCase(name, seconds, "error", verdict, (f"no longer checked: {message}",))
    if verdict == "unsupported":
        return JUnitCase(name, seconds, "skipped", lines=(f"unsupported: {message}",))
    status = "error" if verdict == "unexercised" else "failure"
    if row["level"] == "should":
        status, message = "skipped", f"{verdict} (should): {message}"
    if is_excused(row):
        excuse = f"waived: {row['waiver']}" if "waiver" in row else "known from the baseline"
        status, message = "skipped", f"{excuse} ({row.get('waived_verdict', verdict)}: {message})"
    lines = [message, f"rule: {row['rule']}", f"repro: {row['repro']}"]
    for finding in row.get("findings", []):
        lines += [f"{finding['kind']}: {finding['message']}", *evidence_lines(finding)]
        lines += shrunk_lines(finding.get("shrunk"))
    lines += [] if "findings" in row else shrunk_lines(row.get("shrunk"))
    return JUnitCase(name, seconds, status, verdict, tuple(lines), row["output"])


def suites(result: CheckResult) -> list[Suite]:
    gaps = [
        JUnitCase("the whole check", 0, "failure", "verification", (text,))
        if label == "differs"
        else JUnitCase("the whole check", 0, "error", "unexercised", (text,))
        for label, text in gaps_of(result)
    ]
    return ([Suite("vramlab.check", gaps)] if gaps else []) + [
        Suite(
            f"vramlab.{subject['kind']}.{subject['name']}",
            [_case(row) for row in result["cases"] if row["subject"] == subject["name"]],
        )
        for subject in result["subjects"]
    ]
