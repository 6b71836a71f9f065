"""What an overview is made of. All of it is plain text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vramlab.base.text import plural
from vramlab.results.check import CaseResult
from vramlab.results.replay import AllocatorRow
from vramlab.results.rows import Reproducer

FAILED, UNTESTED, PARTIAL, PASSED = STATUSES = "failed", "untested", "partial", "passed"
WORDS = {FAILED: "Failed", UNTESTED: "Not tested", PARTIAL: "Partial", PASSED: "Passed"}

_MOST_STEPS = 5


class Figure(NamedTuple):
    label: str
    value: str
    detail: str = ""


class Step(NamedTuple):
    text: str
    command: str = ""


class Table(NamedTuple):
    title: str
    columns: Sequence[str]  # one that begins with ">" holds figures; with "`", code
    rows: Sequence[Sequence[str]]
    weights: Sequence[int] = ()  # of the rows, for a bar beside the first column


class Overview(NamedTuple):
    status: str
    subject: str  # the command, file or library that it is about
    headline: str
    figures: Sequence[Figure] = ()
    steps: Sequence[Step] = ()  # what to do next
    notes: Sequence[str] = ()  # what limits the verdict
    tables: Sequence[Table] = ()  # for a format that has no pictures

    @property
    def word(self) -> str:
        return WORDS[self.status]


def sentence(text: str) -> str:
    """Of one of our own messages. A first word that may be a name is left as it is."""
    first, space, rest = text.partition(" ")
    is_word = first.isalpha() and first.islower()
    return (
        (first.capitalize() if is_word else first)
        + space
        + rest
        + ("." if text[-1:] not in ".?" else "")
    )


def how_short(cut: Reproducer) -> str:
    text = f"cut from {cut['from_events']:,} to {plural(cut['events'], 'event')}"
    if cut["from_events"] == cut["events"]:
        text = f"kept at {plural(cut['events'], 'event')}"
    return text if cut["minimal"] else f"{text}, when time ran out"


def failure_step(text: str, row: CaseResult | AllocatorRow) -> Step:
    """With the row's shortest reproducer."""
    if not (cut := row.get("shrunk")):
        return Step(text, row["repro"])
    program = f", and {cut['c_file']} does the same in C" if "c_file" in cut else ""
    return Step(f"{text} It was {how_short(cut)}{program}.", cut.get("repro", row["repro"]))


def first_few(steps: Iterable[Step], noun: str) -> list[Step]:
    every = list(dict.fromkeys(steps))
    more = len(every) - _MOST_STEPS
    return every[:_MOST_STEPS] + (
        [Step(f"Then see to {plural(more, f'more {noun}')}.")] if more > 0 else []
    )
