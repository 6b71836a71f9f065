"""Waivers: cases that may fail, each with its author's reason. formats.md has the grammar."""

import csv
import fnmatch
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from vramlab.base.text import read_text
from vramlab.errors import VramlabError, did_you_mean
from vramlab.results.check import CaseResult, WaiverRow

VERSION = 1
WAIVABLE = ("fail", "crash", "timeout", "unexercised")

_LARGEST_FILE = 1 << 20
_LONGEST_REASON = 10_000
_SEPARATORS = " \t:,;=|#\u2013\u2014"
_QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}
_VERSION_LINE = r"(?i)\W*(?:vramlab[ -]waivers|version)\W+(\d{1,9})\W*"
_ID_TITLE, _REASON_TITLE = "case|rule|id|case[ _-]id", "reason|why"
_NO_WAIVER = rf"(?i)[\W_]*|\s*\"?(#|//|```).*|sep=.|\W*({_ID_TITLE})\W+({_REASON_TITLE})\W*"
_LINES_BEFORE_HEADER = 20
# After any bullet, bar or quote: a dotted word, and then any variant.
_WAIVER = (
    r"(?:[-*\u2022]\s)?[\s|\"'`\u201c\u2018]*"
    r"([\w*?]+(?:\.[\w*?]+)+(?:/[\w./*?]*)?)[\"'`\u201d\u2019]?(.*)"
)


class Waiver(NamedTuple):
    id: str  # a `*` may stand in its variant
    reason: str
    place: str = ""

    def covers(self, case_id: str) -> bool:
        return fnmatch.fnmatchcase(case_id, self.id)


def _text_of(path: Path) -> str:
    try:
        text = read_text(path, _LARGEST_FILE)
    except OSError as error:
        raise VramlabError(f"cannot read the waivers {path}: {error.strerror}") from error
    if text is None:
        raise VramlabError(f"{path} is over 1 MiB, which is too large for a file of waivers")
    if "\0" in text:
        raise VramlabError(f"{path} is not text; save the waivers as UTF-8")
    return text


def _reason(text: str) -> str:
    text = re.sub(r"^-+\s", "", " ".join(text.split()).lstrip(_SEPARATORS)).rstrip(" ,;|")
    if len(text) > 1 and _QUOTES.get(text[0]) == text[-1]:
        inner = text[1:-1]
        if text[-1] not in inner.replace('""', ""):
            return inner.replace('""', '"').strip()
    return text


def _columns(line: str) -> tuple[str, int, int, int] | None:
    """Of a table's header: the delimiter, the places of the id and the reason, and its width."""
    for delimiter in ",;\t|":
        titles = [title.strip(" \"'").lower() for title in line.rstrip(delimiter).split(delimiter)]
        ids, reasons = (
            [at for at, title in enumerate(titles) if re.fullmatch(pattern, title)]
            for pattern in (_ID_TITLE, _REASON_TITLE)
        )
        if ids and reasons:
            return delimiter, ids[0], reasons[0], sum(map(bool, titles))
    return None


def _from_columns(lines: list[str], delimiter: str, id_at: int, reason_at: int) -> list[str]:
    """Each row as a plain waiver, on the line where it began."""
    plain = [""] * len(lines)
    spaced = (f"{line} " for line in lines)  # for a cell of several lines
    rows, start = csv.reader(spaced, delimiter=delimiter, skipinitialspace=True), 0
    for row in rows:
        case_id, reason = ("".join(row[at : at + 1]) for at in (id_at, reason_at))
        if not lines[start].lstrip(' "').startswith(("#", "//", "```")):
            plain[start] = '{} "{}"'.format(case_id.strip(), reason.replace('"', '""'))
        start = rows.line_num
    return plain


def _lines(path: Path) -> list[str]:
    """Without any title above a header or a version, and without a table's other columns."""
    lines = _text_of(path).replace("\ufeff", "").split("\n")
    for at, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        if re.fullmatch(_WAIVER, line.strip()):
            break
        if re.fullmatch(_VERSION_LINE, line):
            lines[:at] = [one if re.fullmatch(_VERSION_LINE, one) else "" for one in lines[:at]]
        elif not line.lstrip().startswith(("#", "//")) and (columns := _columns(line)):
            delimiter, id_at, reason_at, width = columns
            above = [one if re.fullmatch(_VERSION_LINE, one) else "" for one in lines[: at + 1]]
            if width == 2 and id_at < reason_at:  # where a reason needs no quotes
                return above + lines[at + 1 :]
            try:
                return above + _from_columns(lines[at + 1 :], delimiter, id_at, reason_at)
            except csv.Error:
                raise VramlabError(
                    f"{path}: a cell is too long, or a quote is never closed"
                ) from None
    return lines


def _entries(path: Path) -> list[Waiver]:
    """With each reason as it was typed."""
    found: list[Waiver] = []
    margin = 0
    for number, line in enumerate(_lines(path), 1):
        place = f"{path}, line {number}"
        indent = len(line) - len(line.lstrip())
        entry = re.fullmatch(_WAIVER, line.strip())
        if found and len(found[-1].reason) > _LONGEST_REASON:
            break
        if version := re.fullmatch(_VERSION_LINE, line):
            if int(version[1]) > VERSION:
                raise VramlabError(f"{path} has waivers of version {version[1]}; upgrade vramlab")
        elif re.fullmatch(_NO_WAIVER, line) and not (found and _is_in_quotes(found[-1])):
            continue
        elif found and (_is_in_quotes(found[-1]) or (indent > margin and not _names_a_case(entry))):
            found[-1] = found[-1]._replace(reason=f"{found[-1].reason} {line}")
        elif entry:
            found.append(Waiver(entry[1].lower().rstrip("/."), entry[2], place))
            margin = indent
        else:
            raise VramlabError(
                f"{place}: '{line.strip()[:60]}' is not a waiver; write a case's id and then the "
                "reason, or begin a comment with #"
            )
    if found and _is_in_quotes(found[-1]):
        raise VramlabError(f"{found[-1].place}: the quote before the reason is never closed")
    if found and len(found[-1].reason) > _LONGEST_REASON:
        raise VramlabError(f"{found[-1].place}: shorten the reason to {_LONGEST_REASON} characters")
    return found


def _is_in_quotes(entry: Waiver) -> bool:
    return entry.reason.lstrip(_SEPARATORS).startswith('"') and entry.reason.count('"') % 2 == 1


def _names_a_case(entry: re.Match[str] | None) -> bool:
    """Rather than beginning with "e.g." or a version number."""
    return bool(entry and re.match(r"[a-z]{3,}\.[a-z_*]{3}|[a-z]{3,}\.\w+\.", entry[1], re.I))


def checked(waivers: Iterable[Waiver]) -> tuple[Waiver, ...]:
    by_id: dict[str, Waiver] = {}
    for waiver in waivers:
        if re.search(r"[*?\[]", waiver.id.partition("/")[0]):
            raise VramlabError(
                f"{waiver.place}: '{waiver.id}' would waive rules that it does not name; give each "
                "its own line. Only a variant, after the /, may have a *"
            )
        if not any(map(str.isalnum, waiver.reason)):
            raise VramlabError(
                f"{waiver.place}: {waiver.id} has no reason; say after it why the case may fail"
            )
        if (first := by_id.setdefault(waiver.id, waiver)).reason != waiver.reason:
            raise VramlabError(
                f"{waiver.place}: {waiver.id} has another reason at {first.place}; keep one"
            )
    return tuple(by_id.values())


def read(paths: Iterable[Path]) -> tuple[Waiver, ...]:
    entries = (entry for path in paths for entry in _entries(path))
    return checked(entry._replace(reason=_reason(entry.reason)) for entry in entries)


def encoding_notes(waivers: Iterable[Waiver]) -> list[str]:
    return [
        f"{waiver.place}: the reason is not UTF-8, so some of its letters are shown as escapes; "
        "save the file as UTF-8"
        for waiver in waivers
        if re.search(r"\\x[89a-f][0-9a-f]", waiver.reason)
    ]


def expect_known(waivers: Iterable[Waiver], case_ids: Collection[str]) -> None:
    for waiver in waivers:
        if not any(map(waiver.covers, case_ids)):
            hint = did_you_mean(waiver.id, case_ids, cutoff=0.7) or "; remove it"
            raise VramlabError(f"{waiver.place}: this check has no case '{waiver.id}'{hint}")


def covering(waivers: Iterable[Waiver], case_id: str, verdict: str) -> Waiver | None:
    """The waiver that excuses this verdict. One that names the case exactly comes first."""
    found = [waiver for waiver in waivers if verdict in WAIVABLE and waiver.covers(case_id)]
    return min(found, key=lambda waiver: waiver.id != case_id, default=None)


def apply(waivers: Iterable[Waiver], row: CaseResult) -> CaseResult:
    """A case's result, with what it came to kept beside the verdict `waived`."""
    if not (waiver := covering(waivers, row["id"], row["verdict"])):
        return row
    return row | {"verdict": "waived", "waived_verdict": row["verdict"], "waiver": waiver.reason}


def summarise(waivers: Iterable[Waiver], rows: list[CaseResult], whole: bool) -> list[WaiverRow]:
    """`needed` is None for one whose cases may be among those that were not run."""

    def needed(waiver: Waiver) -> bool | None:
        verdicts = [row["verdict"] for row in rows if waiver.covers(row["id"])]
        if "waived" in verdicts:
            return True
        return False if whole or (verdicts and not re.search("[*?]", waiver.id)) else None

    return [{"id": w.id, "reason": w.reason, "needed": needed(w)} for w in waivers]
