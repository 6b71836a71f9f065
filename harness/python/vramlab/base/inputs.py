"""Reading other people's files at a bounded cost. docs/reference/formats.md lists the limits."""

import gzip
import io
import json
import os
import stat
import tempfile
from typing import Any, BinaryIO

from vramlab.base.text import size

DEEPEST_JSON = 100

_LARGEST_PIPED = 1 << 30
# Traces pack about tenfold, and gzip can reach a thousandfold.
_ALWAYS_UNPACKED, _HIGHEST_RATIO = 256 << 20, 100
_PIECE = 1 << 20


class InputError(Exception):
    """What is wrong with a file, for whoever knows its name to pass on."""

    def __init__(self, message: str, where: str = "") -> None:
        super().__init__(f"{where}: {message}" if where else message)
        self.where = where


class _Counted(io.RawIOBase):
    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self.count = 0

    def readinto(self, buffer: Any) -> int:
        self.count += (count := self._file.readinto(buffer))
        return count


def _copied(source: io.BufferedIOBase, packed: _Counted | None = None) -> io.BufferedReader:
    """To a file with no name, which nothing can leave behind."""
    try:
        with tempfile.TemporaryFile() as copy:
            while piece := source.read(_PIECE):
                total = copy.tell() + len(piece)
                if not packed and total > _LARGEST_PIPED:
                    raise InputError("over 1 GiB is too large for a pipe; save it to a file")
                if packed and total > max(_ALWAYS_UNPACKED, _HIGHEST_RATIO * packed.count):
                    raise InputError(
                        f"it unpacks to over {size(_ALWAYS_UNPACKED)} and {_HIGHEST_RATIO} times "
                        "its size, which is too large; if it is sound, unpack it first"
                    )
                copy.write(piece)
            copy.seek(0)
            return os.fdopen(os.dup(copy.fileno()), "rb")
    except gzip.BadGzipFile:
        raise
    except OSError as error:
        raise InputError(f"cannot copy it into TMPDIR: {error.strerror}") from error


def unpacked(file: io.BufferedReader) -> io.BufferedReader:
    """All at once, so that a bomb is refused before any reader has spent time on it."""
    packed = _Counted(file)
    return _copied(gzip.GzipFile(fileobj=packed, mode="rb"), packed)


def regular(file: io.BufferedReader) -> io.BufferedReader:
    """A file of its own that can be measured and read twice, even if this one is a pipe."""
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return _copied(file)
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return os.fdopen(os.dup(file.fileno()), "rb")


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def json_text(file: io.BufferedReader, most_bytes: int, noun: str) -> bytes:
    """Of what cannot be an object, only enough for an error."""
    if file.peek(1).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] != b"{":
        return file.read(_PIECE)
    with regular(file) as whole:
        if size_of(whole) > most_bytes:
            raise InputError(f"it is over {size(most_bytes)}, which is too large for {noun}")
        return whole.read()


def parse_json(text: bytes, **options: Any) -> Any:
    """Raises ValueError also for what could not be written out again."""
    too_deep = ValueError(f"it is nested more than {DEEPEST_JSON} deep")
    try:
        document = json.loads(text, parse_float=whole_if_possible, **options)
    except RecursionError:
        raise too_deep from None
    level = [document]
    for _ in range(DEEPEST_JSON + 1):
        inner: list[Any] = []
        for value in level:
            if type(value) is dict:
                inner += value
                inner += value.values()
            elif type(value) is list:
                inner += value
            elif type(value) is str and not value.isascii():
                value.encode(errors="surrogateescape")
        if not (level := inner):
            return document
    raise too_deep


def whole_if_possible(text: str) -> float:
    """Other tools rewrite 1.0 as 1, and 1 as 1.0."""
    return int(value) if (value := float(text)).is_integer() else value
