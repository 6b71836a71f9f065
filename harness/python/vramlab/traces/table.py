"""Delimited text, as programs and people save it, read a batch of columns at a time."""

import csv
import ctypes
import enum
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from vramlab.base.inputs import InputError
from vramlab.base.text import as_text
from vramlab.traces.builder import NO_SIZE, library

_BATCH_CHARACTERS = 1 << 18
_LONGEST_LINE = 1 << 16
_LINES_BEFORE_HEADER = 100
_MOST_SPARE_LINES = 1 << 20  # as many as a spreadsheet can export
_DELIMITERS = ",;\t| "
_GROUPED = re.compile("-?[0-9]{1,3}([,' \xa0\u202f\u2019][0-9]{3})+|-?[0-9]{1,3}([.][0-9]{3}){2,}")
_POWER = re.compile(r"(-?[0-9])(?:[.,]([0-9]+))?[eE]\+?([0-9]{1,2})")
_ERROR_CELL = re.compile(r"#(N/A|[A-Z/0]+[!?])")  # a spreadsheet's, and no comment
_ZERO_FRACTION = re.compile("(-?[0-9]+)[.,](0{1,2}|0{4,})")  # 1.000 may be a thousand


def whole_number(text: str) -> int:
    if _GROUPED.fullmatch(text):
        return int(re.sub("[^-0-9]", "", text))
    # A spreadsheet's 1.3E+10 has lost digits, so only one that still has them all is taken.
    if (power := _POWER.fullmatch(text)) and len(power[2] or "") == int(power[3]):
        return int(power[1] + (power[2] or ""))
    fraction = _ZERO_FRACTION.fullmatch(text)
    return int(fraction[1] if fraction else text, 16 if text.lower().startswith("0x") else 10)


def _hash(name: str) -> int:
    if not name:
        raise ValueError
    encoded = name.encode()
    return int(library().vl_hash_name(encoded, ctypes.c_size_t(len(encoded))))


class Kind(enum.IntEnum):
    """As in harness/traces/columns.h."""

    IGNORED = 0
    RARE = 1  # text that is usually empty, and is then read quickly
    WORD = 2
    NAME = 3
    SIZE = 4
    SIGNED = 5
    HANDLE = 6
    ADDRESS = 7


_READINGS: dict[Kind, tuple[Callable[[str], int], str]] = {
    Kind.RARE: (bool, ""),
    Kind.NAME: (_hash, "a name for the block"),
    Kind.SIZE: (lambda text: whole_number(text) if text else NO_SIZE, "a whole number of bytes"),
    Kind.SIGNED: (whole_number, "a whole number"),
    Kind.HANDLE: (lambda t: 0 if t in ("", "(nil)") else whole_number(t), "a whole number"),
    Kind.ADDRESS: (lambda text: 0 if text.lower() == "(nil)" else int(text, 16), "hexadecimal"),
}


class Field(NamedTuple):
    kind: Kind
    words: tuple[str, ...] = ()  # of a WORD, whose value is its index

    def blank_column(self, rows: int) -> "array[int]":
        return array("q" if self.kind == Kind.SIGNED else "Q", [0]) * rows

    def convert(self, name: str, texts: Sequence[str], lines: Sequence[int]) -> "array[int]":
        convert, expected = _READINGS.get(self.kind) or (
            lambda text: self.words.index(text.lower()),
            " or ".join(self.words),
        )
        values = self.blank_column(len(texts))
        for index, text in enumerate(texts):
            try:
                values[index] = convert(text)
            except (ValueError, OverflowError):
                message = f"{name} is '{text[:60]}', but must be {expected}"
                raise InputError(message, f"line {lines[index]}") from None
        return values


class _Column(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int),
        ("words", ctypes.POINTER(ctypes.c_char_p)),
        ("values", ctypes.c_void_p),
    )


class Batch(NamedTuple):
    values: dict[str, "array[int]"]  # zeros, for a column that the table lacks
    lines: "array[int]"
    text: Callable[[str, int], str]  # of a column's field in a row


class Table:
    """Finds the first line with at least two of the `known` names, and takes it for the header."""

    def __init__(self, file: io.BufferedReader, known: Collection[str]) -> None:
        self._text = as_text(file)
        self.line = 0
        self.names: list[str] = []
        self.cut_line: int | None = None  # a last line that is short, and has no line end
        self.blank_line: int | None = None  # the first that has rows after it
        self.commented_row: int | None = None  # the first comment that has a row's fields
        self._delimiter, self._blank = ",", 0
        self._rows_read = 0
        while self.line < _LINES_BEFORE_HEADER and (line := self._text.readline(_LONGEST_LINE)):
            self.line += 1
            for self._delimiter in _DELIMITERS if "\0" not in line else ():
                names = [name.lstrip("#\ufeff").strip().lower() for name in self._split(line)]
                if len(set(names).intersection(known)) >= 2:
                    self._take_header(names)
                    return

    def _take_header(self, names: list[str]) -> None:
        while not names[-1]:
            names.pop()
        if repeated := next((name for name, n in Counter(names).items() if name and n > 1), None):
            raise InputError(
                f"the column '{repeated[:60]}' appears twice; remove one", f"line {self.line}"
            )
        self.names = names

    def _split(self, line: str) -> list[str]:
        if '"' in line and len(line) <= _LONGEST_LINE:
            return next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True))
        return line.split() if self._delimiter == " " else line.split(self._delimiter)

    def batches(self, fields: Mapping[str, Field]) -> Iterator[Batch]:
        while text := self._text.read(_BATCH_CHARACTERS):
            text += self._text.readline(_LONGEST_LINE + 1)
            batch = self._regular(text, fields) or self._irregular(text, fields)
            self._rows_read += len(batch.lines)
            if self.line > _MOST_SPARE_LINES + _LINES_BEFORE_HEADER + 4 * self._rows_read:
                raise InputError(
                    "over a million lines are empty, comments or headers; remove them",
                    f"line {self.line}",
                )
            yield batch

    def _regular(self, text: str, fields: Mapping[str, Field]) -> Batch | None:
        if text[-1] != "\n" or "\0" in text or self._blank:
            return None
        rows = text.count("\n")
        values = {name: field.blank_column(rows) for name, field in fields.items()}
        lines = array("Q", [0]) * rows
        columns = (_Column * len(self.names))()
        for column, name in zip(columns, self.names, strict=True):
            if field := fields.get(name):
                column.kind, column.values = field.kind, values[name].buffer_info()[0]
                words = [word.encode() for word in field.words]
                column.words = (ctypes.c_char_p * (len(words) + 1))(*words)
        if not library().vl_read_columns(
            text.encode(),
            ctypes.c_size_t(rows),
            ord(self._delimiter),
            columns,
            ctypes.c_size_t(len(columns)),
            ctypes.c_uint64(self.line + 1),
            ctypes.c_void_p(lines.buffer_info()[0]),
        ):
            return None
        self.line += rows
        return Batch(
            values,
            lines,
            lambda name, row: self._split(text.split("\n")[row])[self.names.index(name)].strip(),
        )

    def _irregular(self, text: str, fields: Mapping[str, Field]) -> Batch:
        rows, lines = self._rows(text)
        texts = dict(zip(self.names, zip(*rows, strict=True), strict=False))
        values = {
            name: field.convert(name, texts[name], lines)
            if name in texts
            else field.blank_column(len(rows))
            for name, field in fields.items()
        }
        return Batch(values, array("Q", lines), lambda name, row: texts[name][row])

    def _rows(self, text: str) -> tuple[list[list[str]], list[int]]:
        rows, numbers, width = [], [], len(self.names)
        lines = text.split("\n")
        last_is_ended = not lines[-1]
        for index, line in enumerate(lines[:-1] if last_is_ended else lines, 1):
            self.line += 1
            where = f"line {self.line}"
            if len(line) > _LONGEST_LINE or "\0" in line:
                raise InputError("this is not text, or is longer than 65,536 characters", where)
            fields = [field.strip() for field in self._split(line.strip("\x1a\ufeff"))]
            if not any(fields):
                self._blank = self._blank or self.line
            elif fields[0].startswith(("#", "```")) and not _ERROR_CELL.fullmatch(fields[0]):
                if len(fields) == width:
                    self.commented_row = self.commented_row or self.line
            elif fields[0].lower() == self.names[0] and [*map(str.lower, fields)] == self.names:
                continue  # files were joined
            elif len(fields) >= width and not any(fields[width:]):
                rows.append(fields[:width])
                numbers.append(self.line)
                self.blank_line, self._blank = self.blank_line or self._blank or None, 0
            elif len(fields) < width and index == len(lines):
                self.cut_line = self.line
            else:
                raise InputError(
                    f"the row has {len(fields)} fields, but the header has {width}: "
                    f"{line.strip()[:100]}",
                    where,
                )
        return rows, numbers
