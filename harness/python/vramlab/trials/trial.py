"""One isolated trial: a command, a session and a deadline in; how it ended out."""

import contextlib
import errno
import os
import signal
import time
from pathlib import Path
from typing import NamedTuple

from vramlab.base.programs import find_program
from vramlab.trials import process_tree
from vramlab.trials.session import Session

_FORWARDED = {
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
}
_AWAITED = _FORWARDED | {signal.SIGCHLD, signal.SIGIO}
_SENT_BY_TERMINAL = 0x80  # SI_KERNEL; the program has been sent that one too
_POLL_SECONDS = 0.05
STRAGGLER_SECONDS = 1.0
_GRACE_SECONDS = 2.0


class Ending(NamedTuple):
    status: int  # the exit code, or minus the signal
    timed_out: bool
    seconds: float
    output: str = ""  # the end of it, for a detached trial
    stragglers: int = 0  # processes left running, for an attached one
    at: float = 0  # on the monotonic clock, for an observed one

    @property
    def shell_code(self) -> int:
        return self.status if self.status >= 0 else 128 - self.status

    def __str__(self) -> str:
        if self.status >= 0:
            return f"exited with code {self.status}"
        return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"


def _cannot_start(program: str, error: OSError) -> Exception:
    from vramlab.trials.background import cannot_start  # which a run that starts does not need

    return cannot_start(program, error)


def check_startable(program: str) -> None:
    if not find_program(program):
        number = errno.EACCES if "/" in program and Path(program).exists() else errno.ENOENT
        raise _cannot_start(program, OSError(number, os.strerror(number)))


class _AttachedProgram:
    """Runs with signals blocked, taking them one at a time, so that their senders are known."""

    def __init__(self, command: list[str], session: Session, mask: set[int]) -> None:
        self._socket = session.socket
        environment = session.environment(command[0])
        try:
            self.pid = os.posix_spawnp(
                command[0],
                command,
                environment,
                setsigmask=mask,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these
            )
        except OSError as error:
            raise _cannot_start(command[0], error) from error
        self.status: int | None = None
        self.interrupted = False

    def reap(self) -> bool:
        """Returns whether any child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    self.status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def wait_for_signal(self, seconds: float) -> None:
        received = signal.sigtimedwait(_AWAITED, max(seconds, 0))
        self._socket.answer()
        if not received or received.si_signo not in _FORWARDED:
            return
        if self.status is not None:
            self.interrupted = True
        elif received.si_code != _SENT_BY_TERMINAL:
            os.kill(self.pid, received.si_signo)


def run_attached(command: list[str], session: Session, timeout: float | None) -> Ending:
    """Runs with our standard streams, terminal and signals, as if we were not there.

    It ends when the program has, and every process of its tree that has used CUDA.
    """
    process_tree.adopt_orphans()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        session.socket.announce_by_signal(True)
        start = time.monotonic()
        deadline = start + timeout if timeout else float("inf")
        program = _AttachedProgram(command, session, set(mask))
        session.socket.answer()  # an order may have come before any signal could tell of it
        while program.reap() and program.status is None and time.monotonic() < deadline:
            program.wait_for_signal(min(deadline - time.monotonic(), 3600))
            deadline = start + session.socket.answering_seconds + timeout if timeout else deadline

        # A process in the background may be yet to make its first CUDA call.
        patience = min(time.monotonic() + STRAGGLER_SECONDS, deadline)
        while program.reap() and not program.interrupted and time.monotonic() < deadline:
            if time.monotonic() > patience and not session.is_in_use():
                break
            program.wait_for_signal(_POLL_SECONDS)

        timed_out = program.status is None or (
            not program.interrupted and session.is_in_use() and program.reap()
        )
        if timed_out and session.plan.explains:
            from vramlab.trials.stalls import take_stacks_of_run

            take_stacks_of_run(session)
        if timed_out or program.interrupted:
            process_tree.end_descendants(_GRACE_SECONDS)
        stragglers = len(process_tree.descendants()) if program.reap() else 0
        status = -signal.SIGKILL if program.status is None else program.status
        if program.interrupted and not status:
            status = -signal.SIGINT
        return Ending(status, timed_out, time.monotonic() - start, stragglers=stragglers)
    finally:
        session.socket.announce_by_signal(False)
        while signal.sigtimedwait(_FORWARDED | {signal.SIGIO}, 0):
            pass  # meant for a program that is gone
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def run_detached(command: list[str], session: Session, timeout: float) -> Ending:
    """Runs with no input in a process group of its own, which is killed afterwards. Thread-safe."""
    from vramlab.trials.background import Background

    start = time.monotonic()
    with Background(command, session, merge_output=True) as program:
        status = program.wait(program.pid, start + timeout)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(program.pid, signal.SIGKILL)
        timed_out = status is None
        if status is None:
            status = os.waitstatus_to_exitcode(os.waitpid(program.pid, 0)[1])
        program.drain()
        return Ending(status, timed_out, time.monotonic() - start, program.stdout.tail())
