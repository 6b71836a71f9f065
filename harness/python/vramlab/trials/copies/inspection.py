"""Looks at a stopped process for whatever its copies would share with it, or would lack."""

import contextlib
import os
from collections.abc import Collection
from pathlib import Path

from vramlab.machine import native
from vramlab.trials import process_tree
from vramlab.trials.copies import UnsafeError

_HARMLESS_FILES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_HELPERS_CHANNEL = 3
_MOST_SHARED_BYTES = 16 << 20


def our_files() -> set[str]:
    """The program's output pipes, and whatever every trial inherits, warm or cold."""
    targets = set(_HARMLESS_FILES)
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):  # one was the listing's own
            targets.add(str(link.readlink()))
    return targets


def helpers_of(pid: int) -> dict[int, str]:
    """The processes that the simulator has started for it, each with the program's end of its
    socket. A copy leaves those alone, and starts its own."""
    helpers = {}
    for other in process_tree.children():
        if other == pid or os.waitpid(other, os.WNOHANG)[0]:
            continue
        if not Path(f"/proc/{other}/exe").readlink().is_relative_to(native.directory().resolve()):
            raise UnsafeError("it has left a process running")
        # The two ends of a pair are numbered in turn.
        number = Path(f"/proc/{other}/fd/{_HELPERS_CHANNEL}").stat().st_ino - 1
        helpers[other] = f"socket:[{number}]"
    return helpers


def written_files(pid: int, harmless: Collection[str], line: int) -> list[Path]:
    """Links to the files that it can overwrite. It must have nothing open but files and folders."""
    written = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        target = str(link.readlink())
        if int(link.name) == line or target in harmless:
            continue
        if not link.is_file() and not link.is_dir():
            kind = target.partition(":[")[0]
            raise UnsafeError(f"it has {kind if kind == target else 'a ' + kind} open")
        facts = Path(f"/proc/{pid}/fdinfo/{link.name}").read_text().split()
        if "lock:" in facts:
            raise UnsafeError(f"it has locked {target}")
        flags = int(facts[facts.index("flags:") + 1], 8)
        if flags & os.O_ACCMODE != os.O_RDONLY and (flags & os.O_RDWR or not flags & os.O_APPEND):
            written.append(link)
    return written


def _has_no_name(name: str, inode: int) -> bool:
    """A semaphore is mapped under a passing name, and may have kept another."""
    if name.startswith("/dev/shm/sem.") and name.endswith(" (deleted)"):
        with os.scandir("/dev/shm") as entries:
            return all(entry.inode() != inode for entry in entries)
    return name == "/dev/zero (deleted)"  # anonymous memory


def shared_memory(pid: int, session: Path) -> list[range]:
    """Addresses that only it and its copies share, as a lock of `multiprocessing` has. What they
    hold can be put back. It must share no others."""
    ranges = []
    for row in Path(f"/proc/{pid}/maps").read_bytes().split(b"\n"):
        if b" rw-s " not in row and b" rwxs " not in row:
            continue
        addresses, _, _, _, inode, *rest = os.fsdecode(row).split(maxsplit=5)
        if (name := "".join(rest)).startswith(f"{session.resolve()}/"):
            continue
        ranges.append(range(*(int(end, 16) for end in addresses.split("-"))))
        if not _has_no_name(name, int(inode)) or sum(map(len, ranges)) > _MOST_SHARED_BYTES:
            raise UnsafeError(f"it has a shared mapping of {name or 'memory'}")
    return ranges


def check_timers(pid: int) -> None:
    timers = Path(f"/proc/{pid}/timers")
    if timers.exists() and timers.read_bytes():
        raise UnsafeError("it has a timer")
