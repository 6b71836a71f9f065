"""Each trial's record, written as it ends, so that an interrupted sweep can be resumed."""

import contextlib
import fcntl
import hashlib
import json
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO, TypedDict

from vramlab import __version__
from vramlab.machine import native
from vramlab.results.coverage import SiteCoverage
from vramlab.results.rows import StackTable
from vramlab.results.simulator import SimulatorFigures
from vramlab.results.sweep import Trial
from vramlab.workflows.sweep.settings import SweepSettings

_LAYOUT = 2  # of an entry

Stamps = dict[str, list[int]]


class _EntryOptional(TypedDict, total=False):
    is_warm: bool  # it was a copy


class Entry(_EntryOptional):
    job: str  # its name and its mode
    further: list[tuple[str, str, str]]  # sites that only it reached: faults, a site and a point
    files: Stamps  # that it loaded, and no clean run did
    trial: Trial
    stacks: StackTable
    coverage: list[SiteCoverage]
    figures: SimulatorFigures


def _path(settings: SweepSettings) -> Path:
    name = ascii((settings.identity(), settings.shard, Path.cwd()))
    return (
        native.cache_directory() / f"sweep-{hashlib.sha256(name.encode()).hexdigest()[:24]}.jsonl"
    )


def stamps_of(files: Iterable[str]) -> Stamps:
    """Each changes when its file does. What is not a file is left out."""
    stamps = {}
    for name in files:
        with contextlib.suppress(OSError, ValueError):
            if stat.S_ISREG((found := Path(name).stat()).st_mode):
                stamps[name] = [found.st_size, found.st_mtime_ns, found.st_ctime_ns]
    return stamps


def _fingerprint(command: list[str], files: Iterable[str]) -> str:
    """Changes when the program does: the files on its command line, and those that it loads."""
    stamps = stamps_of(sorted({shutil.which(command[0]) or "", *command, *files}))
    return hashlib.sha256(ascii((__version__, _LAYOUT, stamps)).encode()).hexdigest()


class Journal:
    """With no place to write, or beside an equal sweep, it keeps nothing and `is_kept` is false."""

    def __init__(self, settings: SweepSettings, files: Iterable[str], is_warm: bool) -> None:
        self.entries: list[Entry] = []
        self.why_not_resumed: str | None = None
        self._file: TextIO | None = None
        fingerprint = _fingerprint(settings.command, files)
        with contextlib.suppress(OSError, RuntimeError):
            self._path = _path(settings)
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)  # it holds what the program printed
            file = self._path.open("a+", encoding="ascii", errors="replace")
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.seek(0)
            if settings.resume:
                self._read(file, fingerprint)
            if not is_warm and any(entry.get("is_warm") for entry in self.entries):
                self.entries, self.why_not_resumed = [], "the interrupted sweep had warm starts"
            file.truncate(0)
            self._file = file
            for line in (fingerprint, *map(json.dumps, self.entries)):
                self._write(line)
        if settings.resume and not self.entries and not self.why_not_resumed:
            self.why_not_resumed = "no interrupted sweep has these options and this directory"

    def _read(self, file: TextIO, fingerprint: str) -> None:
        if (first := file.readline().strip()) and first != fingerprint:
            self.why_not_resumed = "the program has changed, or the release of vramlab has"
            return
        with contextlib.suppress(ValueError):  # the last line may be cut short
            for line in file:
                self.entries.append(json.loads(line))
        if any(stamps_of(entry["files"]) != entry["files"] for entry in self.entries):
            self.entries, self.why_not_resumed = [], "the program has changed"

    def _write(self, line: str) -> None:
        if self._file:
            try:
                print(line, file=self._file, flush=True)
            except OSError:
                self.discard()

    @property
    def is_kept(self) -> bool:
        return self._file is not None

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._write(json.dumps(entry))

    def drop_copies(self) -> None:
        """Makes way for a cold sweep, which may still resume if no entry is a copy's."""
        if any(entry.get("is_warm") for entry in self.entries):
            self.discard()
        self._close()

    def _close(self) -> None:
        file, self._file = self._file, None
        if file:
            with contextlib.suppress(OSError):
                file.close()

    def discard(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._path.unlink()
        self._close()
