"""Readers for allocation traces. Each turns its format into the events that `replay` runs."""

import contextlib
import gzip
import io
import os
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

from vramlab.base import inputs
from vramlab.base.inputs import InputError
from vramlab.errors import VramlabError
from vramlab.traces import from_capture, from_profiler, from_snapshot, from_table, pickles
from vramlab.traces.builder import Selection, Trace
from vramlab.traces.recording import Recording

_COMPRESSED = {b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"PK\3\4": "zip"}


@contextlib.contextmanager
def opened(path: Path, noun: str = "the trace ") -> Iterator[io.BufferedReader]:
    """Unpacked. Within it, what is wrong with the trace is told with the file's name."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise VramlabError(f"cannot read {noun}{path}: {error.strerror}") from error
    with file, contextlib.ExitStack() as copies:
        try:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            unpacked = copies.enter_context(inputs.unpacked(file)) if is_packed else file
            for magic, name in _COMPRESSED.items():
                if unpacked.peek(8).startswith(magic):
                    raise InputError(f"it is packed with {name}; unpack it, or use gzip")
            yield unpacked
        except InputError as error:
            raise VramlabError(f"{path}{', ' if error.where else ': '}{error}") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise VramlabError(
                f"{path}: the gzip data is damaged or cut short ({error}); copy the file again"
            ) from error


def read_recording(
    path: Path, file: io.BufferedReader, folder: Path, wanted: Selection, at_failure: bool = False
) -> Recording | None:
    """None for any other format. `at_failure` prefers the process and device that ran out."""
    if file.peek(8).startswith(pickles.MAGIC):
        return from_snapshot.Snapshot(file, wanted, at_failure)
    if from_profiler.is_trace(file):
        return from_profiler.ProfilerTrace(file, wanted, at_failure)
    if not file.peek(8).startswith(from_capture.MAGIC):
        return None
    with inputs.regular(file) as whole:
        if not os.path.samestat(os.fstat(whole.fileno()), path.stat()):
            path = folder / "capture"
            with path.open("wb") as copy:
                shutil.copyfileobj(whole, copy)
    return from_capture.read(path, wanted, at_failure)


def read_with_recording(
    path: Path, folder: Path, wanted: Selection
) -> tuple[Trace, Recording | None]:
    """Tells the format by content. The event file, and any scratch file, go in `folder`."""
    with opened(path) as file:
        if recording := read_recording(path, file, folder, wanted):
            return recording.trace(folder / "events"), recording
        return from_table.read(file, folder / "events", wanted), None


def read_trace(path: Path, folder: Path, wanted: Selection | None = None) -> Trace:
    return read_with_recording(path, folder, wanted or Selection())[0]
