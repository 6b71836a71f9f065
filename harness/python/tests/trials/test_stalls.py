"""A clean run that waits for ever must not hold a sweep up in silence."""

import os
import signal

import pytest

from vramlab.machine.backend import Backend
from vramlab.machine.plan import Plan
from vramlab.trials import stalls
from vramlab.trials.background import Background
from vramlab.trials.session import Session


@pytest.mark.parametrize(("wait", "status"), [("exec sleep 99", None), ("exit 4", 4)])
def test_an_idle_program_is_shown_and_given_up(monkeypatch, capsys, wait, status):
    for name, seconds in ("LOOK", 0.25), ("SAY_AFTER", 0.5), ("GIVE_UP_AFTER", 1):
        monkeypatch.setattr(stalls, f"_{name}_SECONDS", seconds)
    command = ["sh", "-c", f"echo rank 1 has died >&2; {wait}"]
    with Session(Plan(Backend("sim")), command) as session, Background(command, session) as program:
        assert stalls.wait_unless_idle(program) == status
        if status is None:
            os.kill(program.pid, signal.SIGKILL)
            os.waitpid(program.pid, 0)
    assert ("said: rank 1 has died" in capsys.readouterr().err) == (status is None)
