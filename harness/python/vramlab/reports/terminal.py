"""Results as plain text. Colour only repeats what the words say."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from vramlab.results import Result
from vramlab.text import plural, printable, size

_SHOWN_ROWS = 20
_SHOWN_OUTPUT_LINES = 5
_GREEN, _RED, _YELLOW = "32", "31", "33"
_HELD_NOUNS = {
    "physical": "virtual-memory allocation",
    "registered": "registered range",
    "array": "array",
}


def _paint(text: str, colour: str, stream: TextIO) -> str:
    plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\033[{colour}m{text}\033[0m"


def _simulator_note(result: Result) -> str:
    missing = ", ".join(result["unimplemented"]) or "none"
    return (
        f"{plural(result['kernels_skipped'], 'kernel launch')} skipped; unimplemented calls: "
        f"{missing}"
    )


def _listed(label: str, messages: list[str], count: int) -> Iterator[tuple[str, str]]:
    shown = messages[:_SHOWN_ROWS]
    yield from ((label, message) for message in shown)
    if count > len(shown):
        yield label, f"and {count - len(shown)} more; --json lists them"


def _held(result: Result) -> str:
    parts = [
        (
            f"{size(row['bytes'])} in "
            f"{plural(row['count'], _HELD_NOUNS.get(row['kind'], row['kind'] + ' block'))}"
        )
        for row in result["held"]
    ]
    return (
        ", ".join(parts + [plural(row["count"], row["kind"]) for row in result["held_handles"]])
        or "nothing"
    )


def _run_rows(result: Result) -> Iterator[tuple[str, str]]:
    if result["processes"]:
        tree = f" in {result['processes']} processes" if result["processes"] > 1 else ""
        yield (
            "allocations",
            f"{result['allocations']} asked for, {result['allocations_granted']} granted{tree}",
        )
    for index, device in enumerate(result["devices"]):
        if device["peak_bytes"] or (index == 0 and not result["peak_bytes"]):
            limited = (
                device["limit_bytes"] is not None and device["limit_bytes"] < device["total_bytes"]
            )
            room = (
                f"a limit of {size(device['limit_bytes'])}"
                if limited
                else size(device["total_bytes"])
            )
            which = f" on device {index}" if len(result["devices"]) > 1 else ""
            yield "peak", f"{size(device['peak_bytes'])} of {room}{which}"
    yield from _listed(
        "refused", [row["message"] for row in result["refusals"]], result["refusal_count"]
    )
    if result["processes"]:
        yield "held at exit", _held(result)
    if result["backend"] == "sim":
        yield "simulated", _simulator_note(result)
    findings = [f"{row['kind']}: {row['message']}" for row in result["findings"]]
    yield from _listed("finding", findings, len(findings))
    yield from (("warning", message) for message in result["warnings"])
    yield from (("not tested", message) for message in result["obstacles"] or result["unexercised"])
    if result["exit_code"]:
        yield "repro", result["repro"]


def print_run(result: Result, backend: str, stream: TextIO) -> None:
    colour = _RED if result["exit_code"] else _GREEN
    lines = [f"vramlab: {_paint(result['summary'], colour, stream)}, on {backend}"]
    lines += [f"  {label:<13}{printable(text)}" for label, text in _run_rows(result)]
    print("\n".join(lines), file=stream, flush=True)


class CheckPrinter:
    """Prints each case as it ends, then what each subject came to."""

    def __init__(self, backend: str, stream: TextIO) -> None:
        self._backend = backend
        self._stream = stream
        self._subject: str | None = None

    def _print(self, text: str = "") -> None:
        print(text, file=self._stream, flush=True)

    def case(self, case: dict[str, Any]) -> None:
        if case["subject"] != self._subject:
            self._print(
                f"{'' if self._subject is None else chr(10)}{printable(case['subject'])}, "
                f"on {self._backend}"
            )
            self._subject = case["subject"]
        serious = case["level"] == "must" and "repro" in case
        colour = _GREEN if case["verdict"] == "pass" else _RED if serious else _YELLOW
        verdict = _paint(
            f"{case['verdict'].upper() if serious else case['verdict']:<12}", colour, self._stream
        )
        remarks = [plural(case["faults_fired"], "fault")] if case["faults_fired"] else []
        remarks += ["should"] if case["level"] == "should" else []
        self._print(f"  {verdict}{case['id']:<30}{', '.join(remarks)}".rstrip())

        details = [case["message"]] if case["message"] else []
        if "repro" in case:
            details.append(f"rule:  {case['rule']}")
            details += [
                f"said:  {line[:300]}"
                for line in case["output"].splitlines()[-_SHOWN_OUTPUT_LINES:]
            ]
            details.append(f"repro: {case['repro']}")
        for detail in details:
            self._print(f"{'':<16}{printable(detail)}")

    def _subject_summary(self, subject: dict[str, Any], cases: list[dict[str, Any]]) -> None:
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
        for label, points in (("failed", failed), ("never failed", spared)):
            if points:
                self._print(f"  {label:<13}{' '.join(points)}")
        if unchecked := " ".join(subject["unchecked_capabilities"]):
            self._print(f"  not checked  the rules of its capabilities: {unchecked}")

    def summary(self, result: Result) -> None:
        self._print()
        for subject in result["subjects"]:
            self._subject_summary(
                subject, [case for case in result["cases"] if case["subject"] == subject["name"]]
            )
        if result["backend"] == "sim":
            self._print(f"simulated: {_simulator_note(result)}")
        headline = {
            0: "passed",
            1: "FAILED: a required rule is broken",
            3: "NOT EXERCISED: a rule could not be tested",
        }
        colour = _RED if result["exit_code"] else _GREEN
        self._print(f"vramlab: {_paint(headline[result['exit_code']], colour, self._stream)}")
