"""The files and folders that a program has changed before its stop; copier/notes.c lists them.

A cold start would leave each of them in the same state for every trial. So a path that holds only
what this run gave it is put back before each copy, and no copy may touch any other.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from vramlab.trials.copies import UnsafeError

_MOST_PATHS, _MOST_BYTES = 2000, 64 << 20
_NOT_FILES = ("/dev/", "/proc/", "/sys/")
_IN_A_CACHE = re.compile(r"/(__pycache__|\.cache|\.triton|\.cupy|\.nv|torchinductor_[^/]*)(/|$)")

_Stamp = tuple[int, ...] | None  # None if there is no such path


class _Saved(NamedTuple):
    mode: int
    content: bytes  # of a file


def _stamp(path: Path, is_open: bool) -> _Stamp:
    try:
        found = path.stat() if is_open else path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _with_contents(path: Path) -> Iterator[Path]:
    yield path
    if path.is_dir() and not path.is_symlink():
        for entry in path.iterdir():
            yield from _with_contents(entry)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class Paths:
    def __init__(self, notes: Iterable[tuple[str, str]], written: Iterable[Path]) -> None:
        """`written` has links, in /proc, to the files that the program can still overwrite."""
        kinds: dict[Path, str] = {}
        for kind, name in notes:
            if name.startswith("/dev/shm/") or not name.startswith(_NOT_FILES):
                # It is what a link leads to that was written. A path that was emptied stays fresh.
                path = Path(os.path.realpath(name))
                kinds[path] = max(kind, kinds.get(path, kind))
        self._open = {link: link.readlink() for link in written}
        for link, path in self._open.items():
            is_unnamed = not link.stat().st_nlink
            kinds.setdefault(link if is_unnamed else path, "N" if is_unnamed else "C")
        self._saved: dict[Path, _Saved] = {}
        self._bytes = 0
        for path in sorted(path for path, kind in kinds.items() if kind != "C"):
            if path not in self._saved and path.exists():
                self._save(path)
        self._stamps = {path: self._stamp(path) for path in (*self._saved, *kinds)}

    def __bool__(self) -> bool:
        return bool(self._stamps)

    def _stamp(self, path: Path) -> _Stamp:
        return _stamp(path, path in self._open)

    def _save(self, top: Path) -> None:
        for path in _with_contents(top):
            mode, _, size, *_ = self._stamp(path) or (0, 0, 0)
            self._bytes += size
            if len(self._saved) == _MOST_PATHS or self._bytes > _MOST_BYTES:
                raise UnsafeError(f"it has written too much to put back, as at {top}")
            if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
                raise UnsafeError(f"it has made {path}, which is not a plain file")
            self._saved[path] = _Saved(mode, path.read_bytes() if stat.S_ISREG(mode) else b"")

    def _put_back(self, path: Path, saved: _Saved, found: _Stamp) -> None:
        before = self._stamps[path]
        if path in self._open.values() and not (found and before and found[1] == before[1]):
            raise UnsafeError(f"it has {path} open, and later removes it")
        if found and stat.S_IFMT(found[0]) != stat.S_IFMT(saved.mode):
            _remove(path)
        if stat.S_ISDIR(saved.mode):
            path.mkdir(exist_ok=True)
            for entry in [entry for entry in path.iterdir() if entry not in self._saved]:
                _remove(entry)
        else:
            path.write_bytes(saved.content)
        path.chmod(stat.S_IMODE(saved.mode))

    def left_behind(self, notes: Iterable[tuple[str, str]]) -> list[Path]:
        """Of the paths that a copy has made, those that the next copy would find."""
        made = {Path(os.path.realpath(name)) for kind, name in notes if kind == "M"}
        return sorted(
            path
            for path in made
            if path.exists() and not _IN_A_CACHE.search(str(path))
            if self._saved.keys().isdisjoint((path, *path.parents))
        )

    def restore(self) -> None:
        """Folders come before what they hold."""
        changed = False
        for path, before in self._stamps.items():
            if (found := self._stamp(path)) == before:
                continue
            if path not in self._saved:
                raise UnsafeError(f"it changes {path} both before and after it starts CUDA")
            self._put_back(path, self._saved[path], found)
            changed = True
        if changed:
            self._stamps |= {path: self._stamp(path) for path in self._saved}
