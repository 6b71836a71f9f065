"""What every command's result has in common, and writing files safely."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from vramlab import __version__
from vramlab.backend import Backend
from vramlab.capture import Capture
from vramlab.errors import VramlabError
from vramlab.text import shell_command

SCHEMA = 1
NVIDIA_LIBRARIES = ("libcu", "libnv", "libnpp", "libnccl")
RELINK = (
    "relink it with `-cudart shared` (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared), leave it "
    "unstripped, or use --backend gpu"
)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# A result is the JSON object that docs/formats.md describes. Every report is drawn from one.
Result = dict[str, Any]

# Flags that every repro command of this process needs, after its command's name.
repro_flags: list[str] = []


def _driver_version() -> str | None:
    try:
        words = Path("/proc/driver/nvidia/version").read_text().split()
    except OSError:
        return None
    return next((word for word in words if word[0].isdigit() and "." in word), None)


def new_result(kind: str, backend: Backend) -> Result:
    return {
        "schema": SCHEMA,
        "kind": kind,
        "backend": backend.name,
        "versions": {
            "vramlab": __version__,
            "python": sys.version.split()[0],
            "driver": None if backend.simulated else _driver_version(),
        },
        "started": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime()),
    }


def repro_command(arguments: list[str]) -> str:
    """A command that runs this very vramlab, whatever is on the PATH."""
    launcher = Path(os.environ.get("VRAMLAB_LAUNCHER") or sys.argv[0])
    words = (
        [str(launcher.absolute())]
        if launcher.name == "vramlab"
        else [sys.executable, "-m", "vramlab"]
    )
    return shell_command(words + arguments[:1] + repro_flags + arguments[1:])


def repro_here(arguments: list[str]) -> str:
    """The same, from any directory."""
    return f"{shell_command(['cd', str(Path.cwd())])} && {repro_command(arguments)}"


def obstacles(capture: Capture, status: dict[str, Any]) -> list[str]:
    """Why a trial shows nothing either way, whatever else happened in it."""
    found = []
    for path in capture.noted("unintercepted"):
        if Path(path).name.startswith(NVIDIA_LIBRARIES):
            found.append(f"the simulator cannot run NVIDIA's {Path(path).name}; use --backend gpu")
        else:
            found.append(
                f"{path} has a static CUDA runtime with its symbols stripped, which the simulator "
                f"cannot reach; {RELINK}"
            )
    if names := capture.noted("unimplemented"):
        found.append(f"the simulator does not implement {', '.join(names)}; use --backend gpu")
    if status["errno"] == errno.ENOTCONN:
        found.append(
            "a stack= rule went unanswered: the program must be able to use /proc and Unix sockets"
        )
    elif status["errno"] == errno.EFBIG and capture.is_capped:
        found.append("the processes and their stacks alone filled the capture; raise --capture-max")
    elif status["errno"] == errno.ENOMEM:
        found.append("the host had no memory left for vramlab; free some, or raise `ulimit -v`")
    elif status["errno"]:
        found.append(
            f"vramlab's own records are incomplete: {os.strerror(status['errno'])}; make room for "
            "the capture and in TMPDIR, and use at most 32 devices and 512 CUDA processes at once"
        )
    return found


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
        cure = "; make room, or choose another place" * (error.errno in _NO_ROOM)
        raise VramlabError(f"cannot write {path}: {error.strerror}{cure}") from error


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="surrogateescape"))
