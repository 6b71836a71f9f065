"""Waivers: cases that may fail, each with its author's reason. formats.md has the grammar."""

import csv
import fnmatch
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from vramlab.base.text import read_text
from vramlab.errors import VramlabError, did_you_mean
from vramlab.results.causes import KINDS, findings_of, leading
from vramlab.results.check import CaseFinding, CaseResult, WaiverRow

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


# What a waiver may name, between its id and its reason. Other brackets begin the reason.
_KIND = "|".join(KINDS)
_FINDING = rf"\s*\[\s*(\*|(?:{_KIND})(?:\s+at\s[^]]+)?|at\s[^]]+)\s*\]"


class Waiver(NamedTuple):
    id: str  # a `*` may stand in its variant
    reason: str
    place: str = ""
    finding: str = ""  # "KIND", "KIND at PLACE", "at PLACE", "*" for all, or "" for the first

    @property
    def label(self) -> str:
        return f"{self.id} [{self.finding}]" if self.finding else self.id

    def covers(self, case_id: str) -> bool:
        return fnmatch.fnmatchcase(case_id, self.id)

    def names(self, finding: CaseFinding, first: CaseFinding) -> bool:
        if self.finding in ("", "*"):
            return self.finding == "*" or finding["cause"] == first["cause"]
        kind, _, place = (part.strip() for part in f" {self.finding}".partition(" at "))
        places = f"{finding['site'] or ''} {finding['injected'] or ''}"
        is_there = not place or re.search(rf"(?<!\w){re.escape(place)}(?!\w)", places)
        return kind in ("", finding["kind"]) and bool(is_there)


def from_row(row: WaiverRow, place: str = "") -> Waiver:
    return Waiver(row["id"], row["reason"], place, row.get("finding", "*"))


def line_for(case_id: str, finding: CaseFinding) -> str:
    """A waiver that names it. A function outlasts a change that moves its lines."""
    frames = [frame for stack in finding["stacks"][:1] for frame in stack["frames"][:1]]
    function = re.search(r"([\w~]+)(<.*>)?\)$", frames[0]["text"]) if frames else None
    return f"{case_id} [{finding['kind']}{f' at {function[1]}' if function else ''}] REASON"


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
            named = re.match(_FINDING, entry[2])
            reason, finding = entry[2][named.end() if named else 0 :], named[1] if named else ""
            case_id = entry[1].lower().rstrip("/.")
            found.append(Waiver(case_id, reason, place, " ".join(finding.split())))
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
        if (first := by_id.setdefault(waiver.label, waiver)).reason != waiver.reason:
            raise VramlabError(
                f"{waiver.place}: {waiver.label} has another reason at {first.place}; keep one"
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


def covering(
    waivers: Iterable[Waiver], case_id: str, finding: CaseFinding, first: CaseFinding
) -> Waiver | None:
    """`first` is the case's first finding. The waiver that names most comes before others."""
    found = [one for one in waivers if one.covers(case_id) and one.names(finding, first)]
    return min(found, key=lambda one: (one.id != case_id, -len(one.finding)), default=None)


def apply(waivers: Collection[Waiver], row: CaseResult) -> CaseResult:
    """A case is `waived` if each of its findings is, and keeps what it came to beside that."""
    findings = findings_of(row)
    excuses = [covering(waivers, row["id"], finding, findings[0]) for finding in findings]
    if not any(excuses):
        return row
    marked = [
        finding | {"waiver": excuse.reason} if excuse else finding
        for finding, excuse in zip(findings, excuses, strict=True)
    ]
    if "findings" in row:
        row = row | {"findings": marked}
    if left := [finding for finding in marked if "waiver" not in finding]:
        return row | {"verdict": leading(left)["verdict"], "message": leading(left)["message"]}
    reason = leading(marked)["waiver"]
    return row | {"verdict": "waived", "waived_verdict": row["verdict"], "waiver": reason}


def summarise(waivers: Iterable[Waiver], rows: list[CaseResult], whole: bool) -> list[WaiverRow]:
    """`needed` is None for one whose cases may be among those that were not run."""

    def needed(waiver: Waiver) -> bool | None:
        cases = [row for row in rows if waiver.covers(row["id"])]
        for findings in map(findings_of, cases):
            if any("waiver" in one and waiver.names(one, findings[0]) for one in findings):
                return True
        return False if whole or (cases and not re.search("[*?]", waiver.id)) else None

    def as_row(waiver: Waiver) -> WaiverRow:
        row: WaiverRow = {"id": waiver.id, "reason": waiver.reason, "needed": needed(waiver)}
        return row if waiver.finding == "*" else row | {"finding": waiver.finding}

    return list(map(as_row, waivers))
