"""A finished capture records its own length, so that a copy that was cut short can be told."""

import contextlib
import os
import struct
from pathlib import Path
from typing import BinaryIO

from vramlab.machine.layouts import FILE_HEADER

_LENGTH = struct.Struct("<Q")


def _seek_length(file: BinaryIO) -> bool:
    """It lies just before the first chunk, unless the description reaches that far."""
    *_, first_chunk, description_bytes = FILE_HEADER.unpack(file.read(FILE_HEADER.size))
    file.seek(max(first_chunk - _LENGTH.size, 0))
    return bool(FILE_HEADER.size + description_bytes <= file.tell())


def record_length(path: Path) -> None:
    with contextlib.suppress(OSError, struct.error), path.open("r+b") as file:
        length = os.fstat(file.fileno()).st_size
        if _seek_length(file) and file.tell() < length:
            file.write(_LENGTH.pack(length))


def has_lost_bytes(path: Path) -> bool:
    with path.open("rb") as file:
        length = os.fstat(file.fileno()).st_size
        *_, chunk_bytes, first_chunk, _ = FILE_HEADER.unpack(file.read(FILE_HEADER.size))
        file.seek(0)
        recorded = int.from_bytes(file.read(_LENGTH.size), "little") if _seek_length(file) else 0
    return length < recorded or bool(max(length - first_chunk, 0) % chunk_bytes)
