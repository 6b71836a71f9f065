"""One start of a server, and the commands that are run against it.

The calling process must adopt orphans and run nothing else.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from typing import IO, NamedTuple

from vramlab.capture.reader import Capture
from vramlab.errors import UnexercisedError
from vramlab.trials import process_tree
from vramlab.trials.background import KEPT_BYTES, Background, Output
from vramlab.trials.trial import Ending
from vramlab.workflows.sweep.host_memory import ServerSession
from vramlab.workflows.sweep.settings import SweepSettings

_POLL_SECONDS = 0.002
_RETRY_SECONDS = 0.05
_QUIET_SECONDS, _LONGEST_SETTLING = 0.025, 1.0
_LONGEST_EXIT = 10
_PROBE_PATIENCE = 10  # a ready command may pass on the socket that the last start left behind
_GRACE_SECONDS = 2
_SHOWN_LINES = 10


class Reply(NamedTuple):
    """Of a workload, a probe or a ready command."""

    ending: Ending
    stdout: str
    stderr: str

    @property
    def passed(self) -> bool:
        return not self.ending.status

    def __str__(self) -> str:
        if self.ending.timed_out:
            return f"had not ended after {self.ending.seconds:.1f} s"
        said = (self.stderr or self.stdout).strip().rpartition("\n")[2][:200]
        return f"{self.ending}" + (f" ({said})" if said else "")


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return os.fsdecode(file.read(KEPT_BYTES))


class Server:
    def __init__(self, program: Background) -> None:
        self._program = program
        self.session, self.pid = program.session, program.pid
        self.ending: Ending | None = None  # of its first process, which may have forked a daemon
        self._spinners: set[int] = set()  # that poll for work, and so never rest

    def _reap(self, spared: int = 0) -> None:
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if ended.si_pid == spared:
                    return
                status = os.waitstatus_to_exitcode(os.waitpid(ended.si_pid, 0)[1])
                if ended.si_pid == self.pid:
                    self.ending = Ending(status, False, 0)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._program.serve(left)

    def ask(self, command: str, timeout: float) -> Reply:
        """Runs a shell command outside the session, and ends whatever it leaves in its group."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            started, answered = time.monotonic(), self.session.socket.answering_seconds
            child = subprocess.Popen(
                ["/bin/sh", "-c", command],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
            seconds = 0.0
            while child.poll() is None and seconds < timeout:
                self._program.serve(max(_POLL_SECONDS, min(seconds / 20, _RETRY_SECONDS)))
                self._reap(spared=child.pid)
                seconds = (
                    time.monotonic() - started - self.session.socket.answering_seconds + answered
                )
            timed_out = child.poll() is None
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            return Reply(Ending(child.wait(), timed_out, seconds), _text(out), _text(err))

    def _await_rest(self) -> None:
        """A worker with a framework to tear down takes seconds to die."""
        patience = time.monotonic() + _LONGEST_EXIT
        while (busy := set(filter(process_tree.is_busy, self.processes()))) - self._spinners:
            if time.monotonic() > patience:
                self._spinners |= busy
            self.pause(_QUIET_SECONDS)

    def settle(self) -> Capture:
        """A server may answer first and tidy up afterwards, so this waits for it to fall quiet."""
        self._await_rest()
        path, patience = self.session.directory / "capture", time.monotonic() + _LONGEST_SETTLING
        before, now = b"", path.read_bytes()
        while now != before and time.monotonic() < patience:
            self.pause(_QUIET_SECONDS)
            before, now = now, path.read_bytes()
        return self.session.read_capture()

    def processes(self) -> set[int]:
        """The pids of those that are alive."""
        alive = set(process_tree.descendants())
        self._reap()  # afterwards, so that a server that is not listed has its ending
        return alive

    def take_stderr(self) -> str:
        """What it has written since the last call."""
        self._program.drain()
        said, self._program.stderr = self._program.stderr, Output()
        return said.text()

    def give_up(self, why: str) -> UnexercisedError:
        said = (self.take_stderr() or self._program.stdout.tail()).splitlines()[-_SHOWN_LINES:]
        return UnexercisedError("\n  ".join([why, *(f"said: {line[:300]}" for line in said)]))

    def await_pass(self, name: str, command: str, timeout: float, patience: float) -> None:
        """Tries it again and again for `patience` seconds."""
        end = time.monotonic() + patience
        while not (reply := self.ask(command, timeout)).passed:
            if not self.processes() or (self.ending and self.ending.status):
                raise self.give_up(f"the server {self.ending or 'ended'} before it was ready")
            # The shell could not find or start the command, and waiting will not change that.
            if time.monotonic() > end or reply.ending.status in (126, 127):
                raise self.give_up(
                    f"the server never got ready: the {name} {reply}; correct it, or raise "
                    "--ready-timeout"
                )
            self.pause(_RETRY_SECONDS)


@contextlib.contextmanager
def started(settings: SweepSettings) -> Iterator[Server]:
    """Ready, and with its whole tree ended afterwards."""
    serving = settings.serving
    assert serving
    plan = settings.plan._replace(stacks=True, watch_crashes=True, tensors=True, explains=True)
    with ServerSession(plan, settings.command) as session:
        try:
            with Background(settings.command, session) as program:
                server = Server(program)
                limit = serving.ready_timeout
                server.await_pass("ready command", serving.ready, limit, limit)
                server.await_pass("probe", serving.probe, limit, min(limit, _PROBE_PATIENCE))
                yield server
        finally:
            process_tree.end_descendants(_GRACE_SECONDS)
