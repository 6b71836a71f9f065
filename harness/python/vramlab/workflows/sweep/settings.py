"""What a sweep is asked to do."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from vramlab.base.text import shell_command
from vramlab.capture.reader import RawStack
from vramlab.machine.plan import Plan
from vramlab.results.common import repro_command, repro_here
from vramlab.workflows.sweep.faults import Fault, chain_name

POINT = "memory"
ALWAYS_FAIL = ("wrong-output", "crash", "hang")
FAIL_ON = ("leak", *ALWAYS_FAIL)
READY_SECONDS = 300

_NEVER = 2**64 - 1


class Target(NamedTuple):
    """The call that a trial is meant to fail, as far as it is known beforehand."""

    site: str
    point: str
    call: str
    bytes: int
    stack: RawStack


class Job(NamedTuple):
    """One run of the program. A clean one has ordinal 0, and no faults."""

    ordinal: int  # of its first fault, among a clean run's calls
    mode: str
    timeout: float
    faults: tuple[Fault, ...] = ()  # each but the last only leads to a failure path
    target: Target = Target("", "", "", 0, ())
    is_fixed: bool = False  # its ordinal names the same call in every run

    @property
    def name(self) -> str:
        """As --trial takes it."""
        return str(self.ordinal) if self.is_fixed else f"{self.ordinal}@{chain_name(self.faults)}"


class Serving(NamedTuple):
    """Shell commands to run against a server."""

    ready: str
    workload: str
    probe: str
    ready_timeout: float = READY_SECONDS

    def flags(self) -> list[str]:
        words = [f"--ready={self.ready}", f"--workload={self.workload}", f"--probe={self.probe}"]
        is_usual = self.ready_timeout == READY_SECONDS
        return words + ([] if is_usual else ["--ready-timeout", f"{self.ready_timeout:g}"])


class SweepSettings(NamedTuple):
    command: list[str]
    plan: Plan
    point: str = POINT
    modes: tuple[str, ...] = ("once",)
    per_site: bool = False
    every_call: bool = False
    fail_on: tuple[str, ...] = FAIL_ON
    expect_exit: tuple[int, ...] = ()
    expect_stderr: str | None = None
    ignore_output: tuple[re.Pattern[str], ...] = ()
    allow_unexercised: bool = False
    timeout: float | None = None
    only: tuple[int, tuple[Fault, ...]] | None = None  # one ordinal, and perhaps its faults
    shard: tuple[int, int] | None = None
    jobs: int | None = None
    cold: bool = False  # every trial starts the program anew
    fork: bool = False  # trials are copies even where cold starts would be quick
    resume: bool = False
    serving: Serving | None = None

    def filters_by(self, key: str) -> bool:
        return bool(re.search(rf"[:,]\s*{key}\s*=", self.point))

    def _rule(self, keys: list[str]) -> str:
        return f"{self.point}{',' if ':' in self.point else ':'}{','.join(keys)}"

    def rules_for(self, job: Job) -> tuple[str, ...]:
        """A clean run has a rule too, so that it counts the calls as the trials will."""
        keys = [fault.keys() for fault in job.faults] or [[f"nth={_NEVER}"]]
        keys[-1] += ["onward"] if job.mode == "from" else []
        return tuple(map(self._rule, keys))

    def plan_for(self, job: Job) -> Plan:
        return self.plan._replace(
            rules=self.rules_for(job),
            stacks=True,
            watch_crashes=True,
            survey=not job.faults,
            tensors=True,
            leaks="" if self.serving else "beside-clean",
            lists_files=True,
        )

    def _verdict_flags(self) -> list[str]:
        """All that bears on what one trial comes to."""
        words = self.plan.flags() + (self.serving.flags() if self.serving else [])
        words += ["--point", self.point] if self.point != POINT else []
        words += ["--fail-on", ",".join(self.fail_on)] if self.fail_on != FAIL_ON else []
        words += ["--expect-exit", ",".join(map(str, self.expect_exit))] if self.expect_exit else []
        words += [f"--expect-stderr={self.expect_stderr}"] if self.expect_stderr is not None else []
        words += [f"--ignore-output={pattern.pattern}" for pattern in self.ignore_output]
        return words + (["--timeout", f"{self.timeout:g}"] if self.timeout else [])

    def repro(self, job: Job, stdin: str) -> str:
        trial = ["--trial", job.name, "--mode", job.mode]
        return repro_here(["sweep", *self._verdict_flags(), *trial, "--", *self.command]) + stdin

    def run_command(self, job: Job, stdin: str) -> str:
        """The trial in the foreground, as for a debugger."""
        if self.serving:
            server = repro_here(["run", *self.plan.flags(), "--name", "trial", "--", *self.command])
            arm = repro_command(["ctl", "trial", "arm", self.plan_for(job).rules[0]])
            ready, work = (shell_command(["sh", "-c", line]) for line in self.serving[:2])
            here = shell_command(["cd", str(Path.cwd())])
            return f"({server}) & {here}; until {ready}; do sleep 1; done; {arm} && {work}"
        return repro_here(["run", *self.plan_for(job).flags(), "--", *self.command]) + stdin

    def identity(self) -> str:
        """Equal for the shards of one sweep."""
        parts = (
            self._verdict_flags(),
            self.command,
            self.modes,
            self.per_site,
            self.every_call,
            self.only,
        )
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
