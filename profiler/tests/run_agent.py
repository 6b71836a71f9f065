"""Runs a program under the agent of a sanitized build, whose library Python itself cannot load."""

import sys

from vramlab.machine.backend import choose_backend
from vramlab.machine.plan import Plan
from vramlab.workflows.profile.session import ProfileSettings, ProfilingSession
from vramlab.workflows.run import run

command, plan = sys.argv[1:], Plan(choose_backend("sim"))
with ProfilingSession(plan, command, ProfileSettings()) as session:
    result = run(command, plan, session=session)
    assert (result["exit_code"], session.failures()) == (0, {}), result["summary"]
    (journal,) = session.journals().values()
    assert journal.stat().st_size > 100 * 168  # the size of an event there
