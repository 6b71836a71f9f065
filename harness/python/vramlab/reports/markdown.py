"""Results as a summary in GitHub's and GitLab's Markdown.

Backslashes do not stop those sites from making links, mentions and emoji of a text, so any word
that is not plain goes into a code span.
"""

import itertools
import re
from collections.abc import Iterator

from vramlab.base.text import plural, printable
from vramlab.reports import COMMANDS
from vramlab.reports.overview import overview, where
from vramlab.reports.overview.parts import (
    FAILED,
    PARTIAL,
    PASSED,
    STATUSES,
    UNTESTED,
    Overview,
    Table,
)
from vramlab.results.kinds import Result

_SIGNS = {PASSED: "\u2705", FAILED: "\u274c", UNTESTED: "\u26a0\ufe0f", PARTIAL: "\u26a0\ufe0f"}
_MOST_BYTES = 1_000_000  # GitHub drops a step's summary of over 1 MiB
_MOST_ROWS, _MOST_CHARACTERS, _LONGEST_COMMAND = 25, 600, 20_000
_PLAIN_WORD = re.compile(r"[+-]?[0-9][0-9.,/]*[%+]?|[^\W_]+(?:['_-][^\W_]+)*")
# A commit, a ticket, or what a full stop after it turns into a link.
_REFERENCE = re.compile(r"(?=.*[a-f])[0-9a-f]{7,}|.+-[0-9]+|(?i:.*www)")
_EDGES = re.compile(r"""([('"]{0,2})(.*?)([).,;:?'"]{0,3})""", re.DOTALL)
_OUR_CODE = re.compile(r"`vramlab [a-z]+`")


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _one_line(text: str) -> str:
    shown = printable(text[:_MOST_CHARACTERS]).replace("\n", "\\n").replace("\t", "\\t")
    return shown + ("..." if len(text) > _MOST_CHARACTERS else "")


def _code(line: str) -> str:
    ticks = "`" * (_longest_run(line) + 1)
    pad = " " if len(ticks) > 1 else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def _word(word: str) -> str:
    parts = _EDGES.fullmatch(word)
    assert parts
    before, core, after = parts.groups()
    if core.count("(") > core.count(")") or not core:
        return _code(word)
    is_plain = _PLAIN_WORD.fullmatch(core) and not _REFERENCE.fullmatch(core)
    return word if is_plain else f"{before}{_code(core)}{after}"


def _prose(text: str) -> str:
    line = _one_line(text)
    pieces = itertools.zip_longest(_OUR_CODE.split(line), _OUR_CODE.findall(line), fillvalue="")
    words = [word for piece, ours in pieces for word in (*map(_word, piece.split()), ours) if word]
    return re.sub(r"^([0-9]+)([.)])(?= |$)", r"\1\\\2", " ".join(words))  # or it starts a list


def _block(command: str) -> Iterator[str]:
    if len(command) > _LONGEST_COMMAND:
        yield "The command is too long to show; the JSON result has it."
        return
    fence = "`" * max(3, _longest_run(command) + 1)
    yield from (f"{fence}sh", *printable(command).split("\n"), fence)


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _source(text: str) -> str:
    return text and _code(_one_line(text))


def _table(table: Table) -> Iterator[str]:
    yield _row([column.lstrip(">`") for column in table.columns])
    yield _row(["---:" if column.startswith(">") else "---" for column in table.columns])
    forms = [_source if column.startswith("`") else _prose for column in table.columns]
    for cells in table.rows[:_MOST_ROWS]:
        yield _row([form(cell) for form, cell in zip(forms, cells, strict=True)])
    if len(table.rows) > _MOST_ROWS:
        yield from ("", f"And {len(table.rows) - _MOST_ROWS:,} more, which the JSON result has.")


def _lines(result: Result, seen: Overview, level: str) -> Iterator[str]:
    yield f"{level} {_SIGNS[seen.status]} {seen.word}: {_prose(seen.headline)}"
    about = _code(_one_line(seen.subject)) + ", " if seen.subject.strip() else ""
    command = COMMANDS.get(result["kind"], result["kind"])
    yield from ("", f"`vramlab {command}`: {about}on {where(result)}.")
    if seen.figures:
        labels = [figure.label for figure in seen.figures]
        cells = [f"**{_prose(one.value)}** {_prose(one.detail)}".strip() for one in seen.figures]
        yield from ("", _row(labels), _row(["---"] * len(labels)), _row(cells))
    yield from ("", "**What to do next**")
    for step in seen.steps:
        yield from ("", f"- {_prose(step.text)}")
        yield from ["", *_block(step.command)] if step.command else []
    for table in seen.tables:
        yield from ("", f"**{_prose(table.title)}**", "", *_table(table))
    for note in seen.notes[:_MOST_ROWS]:
        yield from ("", f"> {_prose(note)}")
    yield ""


def render(result: Result) -> str:
    pieces = ["\n".join(_lines(result, overview(result), "##"))]
    merged = result["results"] if result["kind"] == "report" else []
    parts = [(part, overview(part)) for part in merged]
    parts.sort(key=lambda pair: STATUSES.index(pair[1].status))
    room = _MOST_BYTES - len(pieces[0].encode())
    for index, (part, seen) in enumerate(parts):
        piece = "\n".join(_lines(part, seen, "###"))
        room -= len(piece.encode()) + 1
        if room < 0:
            pieces.append(
                f"There is no room here for {plural(len(parts) - index, 'more result')}.\n"
            )
            break
        pieces.append(piece)
    return "\n".join(pieces)
