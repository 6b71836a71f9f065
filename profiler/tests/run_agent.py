"""Runs a program under the agent of a sanitized build, whose library Python itself cannot load."""

import sys

from vramlab.backend import choose_backend
from vramlab.profile.session import ProfilingSession, Settings
from vramlab.run import run
from vramlab.session import Plan

command, plan = sys.argv[1:], Plan(choose_backend("sim"))
with ProfilingSession(plan, command, Settings()) as session:
    result = run(command, plan, session=session)
    assert (result["exit_code"], session.failures()) == (0, {}), result["summary"]
    (journal,) = session.journals().values()
    assert journal.stat().st_size > 100 * 168  # the size of an event there
