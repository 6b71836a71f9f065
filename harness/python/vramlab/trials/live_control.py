"""Steering a run that is under way: its name, and what `vramlab ctl` may ask of it.

A name is a locked file, in a directory that only its user can enter, which holds the path of the
session. Orders go over the session's socket, and the run checks who is at the other end.
"""

import contextlib
import fcntl
import json
import os
import re
import socket
import stat
import struct
import time
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from vramlab.errors import VramlabError, did_you_mean
from vramlab.machine import native
from vramlab.results.ctl import LiveStatus
from vramlab.results.rows import Order
from vramlab.trials.session import Session
from vramlab.trials.session_socket import Line

_NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)
_PATIENCE_SECONDS = 30
_CREDENTIALS = struct.Struct("iII")


class Status(LiveStatus):
    backend: str | None


def _is_same_user(line: Line) -> bool:
    credentials = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(credentials)[1] == os.geteuid())


def _names_directory() -> Path:
    """No variable chooses it by default, since two shells of one user may differ in them."""
    folder = Path(os.environ.get("VRAMLAB_RUNS") or f"/tmp/vramlab_runs_{os.geteuid()}")
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError as error:
        raise VramlabError(
            f"cannot make {folder}: {error.strerror}; set VRAMLAB_RUNS to another directory"
        ) from error
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise VramlabError(
            f"{folder}, which holds the names of runs, is not a directory of yours with mode 700; "
            "make it so, or set VRAMLAB_RUNS to one that is"
        )
    return folder


def _path_of(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise VramlabError(
            f"'{name[:80]}' cannot name a run: use up to 64 letters, digits, '_', '.' and '-', and "
            "start with none of the last two"
        )
    return _names_directory() / name


@contextlib.contextmanager
def reserved(name: str) -> Iterator[Path]:
    """The lock goes with this process, so a run that was killed leaves its name free."""
    path = _path_of(name)
    while True:
        with path.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise VramlabError(
                    f"--name {name}: a run of that name is under way; choose another"
                ) from None
            if not os.fstat(file.fileno()).st_nlink:  # its last run ended just now
                continue
            file.truncate(0)
            try:
                yield path
            finally:
                path.unlink(missing_ok=True)
            return


class Controller:
    """The run's end. `orders` lists the changes that it has made."""

    def __init__(self, name_file: Path, session: Session, command: list[str]) -> None:
        self._session, self._command = session, command
        self._started = time.monotonic()
        self.orders: list[Order] = []
        session.socket.on_order = self._obey
        name_file.write_bytes(bytes(session.directory))

    def _seconds(self) -> float:
        return round(time.monotonic() - self._started, 3)

    def _change(self, verb: str, value: str) -> None:
        session = self._session
        if verb == "arm":
            native.check_rule(value)
            if "tensor" in native.points_of(value) and not session.follows_tensors:
                raise VramlabError("the run was started with --no-tensors; start it without")
            session.arm(value)
        elif verb == "disarm":
            session.disarm()
        elif verb == "limit":
            session.change_limit(value)
        else:
            raise VramlabError(f"this run does not know '{verb}'; use the vramlab that started it")
        self.orders.append({"order": verb, "value": value or None, "seconds": self._seconds()})

    def _status(self) -> Status:
        session, status = self._session, self._session.status()
        return {
            "backend": session.plan.backend.name,
            "command": self._command,
            "pid": os.getpid(),
            "seconds": self._seconds(),
            "processes": len(session.live_processes()),
            "allocations": status["allocations"],
            "devices": [
                {**device, "held_bytes": held}
                for device, held in zip(status["devices"], status["held_bytes"], strict=True)
            ],
            "rules": [
                {**row, "armed": index >= session.first_armed}
                for index, row in enumerate(session.rule_counts(status))
            ],
            "orders": self.orders,
        }

    def _obey(self, line: Line, order: bytes) -> bytes:
        try:
            if not _is_same_user(line):
                raise VramlabError("only the user who started a run can control it")
            verb, _, value = os.fsdecode(order).partition(" ")
            if verb != "status":
                self._change(verb, value)
            return json.dumps(self._status()).encode()
        except VramlabError as error:
            return json.dumps({"error": str(error)}).encode()


def _connect(name_file: Path) -> socket.socket | None:
    line = socket.socket(socket.AF_UNIX)
    line.settimeout(_PATIENCE_SECONDS)
    with contextlib.suppress(OSError, ValueError):
        folder = os.open(name_file.read_bytes(), os.O_PATH)  # too long a path for a socket, maybe
        try:
            line.connect(f"/proc/self/fd/{folder}/socket")
        finally:
            os.close(folder)
        if _is_same_user(line):
            return line
    line.close()
    return None


def _names_under_way() -> Iterator[str]:
    for path in sorted(_names_directory().iterdir()):
        if line := _connect(path):
            line.close()
            yield path.name


def send(name: str, verb: str, value: str) -> Status:
    """Returns the run's status once the order is in force."""
    line = _connect(_path_of(name))
    if not line:
        names = list(_names_under_way())
        others = f"; those under way are {', '.join(names)}" if names else ""
        cure = did_you_mean(name, names) or others or "; start one with `vramlab run --name`"
        raise VramlabError(f"you have no run named '{name}' under way{cure}")
    with line:
        try:
            line.sendall(b"C" + os.fsencode(f"{verb} {value}") + b"\0")
            reply = json.loads(b"".join(iter(lambda: line.recv(65536), b"")))
        except TimeoutError:
            raise VramlabError(
                f"the run '{name}' has not answered in {_PATIENCE_SECONDS} s; is it stopped? It "
                "will carry out the order when it goes on"
            ) from None
        except (OSError, ValueError):
            raise VramlabError(f"the run '{name}' ended before it answered") from None
    if "error" in reply:
        raise VramlabError(f"{verb} {value[:120]}".strip() + f": {reply['error']}")
    return cast(Status, reply)
