"""Writes files so that a kill or a full disk loses nothing."""

import binascii
import contextlib
import errno
import fcntl
import itertools
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from vramlab.errors import VramlabError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_writable(flag: str, path: Path) -> None:
    """Finds out before a long run that its result would be lost."""
    folder = path.absolute().parent
    if path.is_dir():
        raise VramlabError(f"{flag} {path}: that is a directory; name a file")
    if not folder.is_dir():
        raise VramlabError(f"{flag} {path}: the directory {folder} does not exist; create it first")
    if not os.access(path if _is_stream(path) else folder, os.W_OK):
        raise VramlabError(f"{flag} {path}: permission denied; choose another place")


def _is_stream(path: Path) -> bool:
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())


def _open_draft(draft: Path) -> tuple[int, bool]:
    """With no name yet, where the file system allows, so that a kill leaves nothing behind."""
    try:
        return os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), False
    except OSError:
        return os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666), True


@contextlib.contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".vramlab-{os.urandom(6).hex()}.tmp")
    descriptor, is_named = _open_draft(draft)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with contextlib.suppress(OSError):  # a file that was private stays so
                os.fchmod(descriptor, target.stat().st_mode & 0o777)
            yield file
            file.flush()
            os.fsync(descriptor)
            if not is_named:  # without src_dir_fd, Python would link the link itself
                os.link(f"/proc/self/fd/{descriptor}", draft, src_dir_fd=descriptor)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is whole."""
    try:
        with (
            path.open("ab") if _is_stream(path) else _draft_of(Path(os.path.realpath(path))) as file
        ):
            yield file
    except OSError as error:
        cure = "; make room, or choose another place" if error.errno in _NO_ROOM else ""
        raise VramlabError(f"cannot write {path}: {error.strerror}{cure}") from error


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="surrogateescape"))


def _lock_name(folder: int, path: Path, command: int, kind: int) -> int:
    """A file that gets replaced cannot hold a lock, so its name stands for a byte of its folder."""
    offset = binascii.crc32(os.fsencode(path.resolve().name)) >> 1
    layout = "hhqqi4x"  # struct flock
    answer = fcntl.fcntl(folder, command, struct.pack(layout, kind, os.SEEK_SET, offset, 1, 0))
    return int(struct.unpack(layout, answer)[0])


@contextlib.contextmanager
def claim(path: Path, hold: bool = True) -> Iterator[bool]:
    """Tells other processes that this one is writing the file. False if one of them is."""
    is_free = True
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # where there are no locks, nobody else has one
            stack.callback(os.close, folder := os.open(path.resolve().parent, os.O_RDONLY))
            if hold:
                _lock_name(folder, path, fcntl.F_OFD_SETLK, fcntl.F_RDLCK)
            is_free = _lock_name(folder, path, fcntl.F_OFD_GETLK, fcntl.F_WRLCK) == fcntl.F_UNLCK
        yield is_free


def is_claimed(path: Path) -> bool:
    with claim(path, hold=False) as is_free:
        return not is_free


def unused_name(path: Path, *suffixes: str) -> Path:
    """The path with the first number that no file has, under any of these suffixes either."""
    names = (path.with_name(f"{path.stem}-{n}{path.suffix}") for n in itertools.count(2))
    return next(
        name
        for name in itertools.chain([path], names)
        if not any(name.with_suffix(suffix).exists() for suffix in (path.suffix, *suffixes))
    )
