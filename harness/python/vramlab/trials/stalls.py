"""A program that has stopped making progress: noticing that, and finding out where it waits."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Collection
from pathlib import Path

from vramlab.base.text import printable
from vramlab.trials import process_tree
from vramlab.trials.background import Background
from vramlab.trials.session import Session

_STALL_SIGNAL = signal.SIGRTMAX - 3  # as in core/crashes.h
_STACK_SECONDS, _ANSWER_SECONDS = 2, 0.1
_LOOK_SECONDS = 5
_IDLE_SHARE = 0.05  # of a core; a process that polls while it waits uses some
_SAY_AFTER_SECONDS, _GIVE_UP_AFTER_SECONDS = 20, 120
_SHOWN_LINES = 5


def take_stacks(program: Background, spared: Collection[int]) -> None:
    """Has each process that uses CUDA record where it is. They are of no more use afterwards."""
    session, patience = program.session, time.monotonic() + _STACK_SECONDS
    waiting = session.live_processes() - ({1} if spared else set())
    processes, ours = session.read_capture().processes, process_tree.descendants(spared)
    pids = {processes[number].pid for number in waiting & processes.keys()} if not spared else ours
    for pid in set(pids) & set(ours):
        with contextlib.suppress(OSError):
            os.kill(pid, _STALL_SIGNAL)
    while waiting - session.read_capture().stalls.keys() and time.monotonic() < patience:
        program.serve(0.02)


def _catches_stall_signal(pid: int) -> bool:
    caught = Path(f"/proc/{pid}/status").read_bytes().partition(b"SigCgt:")[2].split()[0]
    return bool(int(caught, 16) >> (_STALL_SIGNAL - 1) & 1)


def take_stacks_of_run(session: Session) -> None:
    """Has each process that uses CUDA or runs Python record where it is."""
    waiting, patience = session.live_processes(), time.monotonic() + _STACK_SECONDS
    for pid in process_tree.descendants():
        with contextlib.suppress(OSError):
            if _catches_stall_signal(pid):
                os.kill(pid, _STALL_SIGNAL)
    time.sleep(_ANSWER_SECONDS)
    while waiting - session.read_capture().stalls.keys() and time.monotonic() < patience:
        time.sleep(_ANSWER_SECONDS)


def _say_stalled(program: Background) -> None:
    said = (program.stderr.tail() or program.stdout.tail()).splitlines()[-_SHOWN_LINES:]
    lines = [
        f"vramlab: the program has been idle for {_SAY_AFTER_SECONDS} s, and will be ended after "
        f"{_GIVE_UP_AFTER_SECONDS} s of that; --timeout sets a deadline instead",
        *(f"  said: {printable(line[:300])}" for line in said),
    ]
    print("\n".join(lines), file=sys.stderr, flush=True)


def wait_unless_idle(program: Background) -> int | None:
    """For a run with no deadline: its exit code, or None once it has long done nothing."""
    idle, before = 0, (0.0, "")
    while (status := program.wait(program.pid, time.monotonic() + _LOOK_SECONDS)) is None:
        now = process_tree.cpu_seconds(), program.stdout.tail() + program.stderr.tail()
        is_idle = abs(now[0] - before[0]) < _IDLE_SHARE * _LOOK_SECONDS and now[1] == before[1]
        idle, before = idle + _LOOK_SECONDS if is_idle else 0, now
        if idle == _SAY_AFTER_SECONDS:
            _say_stalled(program)
        if idle == _GIVE_UP_AFTER_SECONDS:
            break
    return status
