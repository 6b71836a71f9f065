"""Private temporary directories. What a killed vramlab leaves, the next one removes."""

import binascii
import contextlib
import fcntl
import functools
import os
from pathlib import Path

from vramlab.errors import VramlabError

# Only this machine's are removed, since another's locks may not show on a shared disk.
_PREFIX = f"vramlab-scratch-{binascii.crc32(os.fsencode(os.uname().nodename)):08x}-"
_AS_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@functools.cache
def own_prefix() -> str:
    """Begins the name of each directory of this vramlab and of its workers."""
    return _PREFIX + os.urandom(4).hex()


def _remove(path: str | Path) -> None:
    """Most of these have only files and links in them, and shutil is slow to import."""
    try:
        with os.scandir(path) as entries:
            for entry in entries:
                os.unlink(entry)  # noqa: PTH108
        os.rmdir(path)  # noqa: PTH106
    except OSError:
        import shutil

        shutil.rmtree(path, ignore_errors=True)


def _remove_if_abandoned(path: str) -> None:
    """Its owner locks the directory, and each process of a run the `session` file in it."""
    with contextlib.ExitStack() as stack, contextlib.suppress(OSError):
        stack.callback(os.close, folder := os.open(path, _AS_DIRECTORY))
        if os.fstat(folder).st_uid != os.geteuid():
            return
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with contextlib.suppress(FileNotFoundError):
            stack.callback(os.close, session := os.open("session", os.O_RDWR, dir_fd=folder))
            fcntl.flock(session, fcntl.LOCK_EX | fcntl.LOCK_NB)
        _remove(path)


@functools.cache
def _tidy(parent: str) -> None:
    with contextlib.suppress(OSError), os.scandir(parent) as entries:
        for path in [entry.path for entry in entries if entry.name.startswith(_PREFIX)]:
            _remove_if_abandoned(path)


def _claim(parent: str) -> tuple[Path, int]:
    while True:  # another vramlab may remove it in the moment before it is locked
        path = Path(parent, own_prefix() + os.urandom(4).hex())  # tempfile is slow to import
        path.mkdir(mode=0o700)
        try:
            lock = os.open(path, _AS_DIRECTORY)
        except FileNotFoundError:
            continue
        with contextlib.suppress(OSError):  # where there are no locks, nothing is tidied either
            fcntl.flock(lock, fcntl.LOCK_SH)
        if path.exists():
            return path, lock
        os.close(lock)


class Scratch:
    """As a context, it gives its path. The loader can be given one that is `for_loader`."""

    def __init__(self, for_loader: bool = False) -> None:
        for parent in filter(None, (os.environ.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm")):
            # The loader splits its variables at spaces and colons, and expands `$`.
            if for_loader and (not parent.startswith("/") or any(map(parent.count, " \t\n:;$"))):
                continue
            _tidy(parent)
            with contextlib.suppress(OSError):
                self.path, self._lock = _claim(str(Path(parent).absolute()))
                return
        raise VramlabError(
            "no temporary directory can be made; set TMPDIR to one with no space in its path"
        )

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()

    def remove(self) -> None:
        _remove(self.path)
        if self._lock >= 0:
            os.close(self._lock)
        self._lock = -1
