"""Builds the result of a sweep, whether of a program or of a server."""

import time
from typing import NamedTuple

from vramlab import errors
from vramlab.analysis.coverage import missing_lines
from vramlab.analysis.simulator import simulator_figures
from vramlab.frameworks.caches import unreached_caches, why_unfired
from vramlab.machine.native import points_of
from vramlab.results.common import Header
from vramlab.results.coverage import SiteCoverage
from vramlab.results.rows import Finding, StackTable
from vramlab.results.shards import shard_row
from vramlab.results.simulator import SimulatorFigures
from vramlab.results.sweep import Server, SweepResult, Trial, summarise
from vramlab.trials.observation import Observation
from vramlab.workflows.sweep.build import build_digest
from vramlab.workflows.sweep.planning import plan_digest
from vramlab.workflows.sweep.settings import Job, SweepSettings


class SweepRecord(NamedTuple):
    """What the runs of a sweep showed."""

    clean: Observation  # the first clean run
    clean_coverage: list[SiteCoverage]
    clean_leaked_bytes: int
    calls: int
    planned: list[Job]  # of all shards
    deterministic: bool
    deadline_seconds: float
    trials: list[Trial]
    stacks: StackTable
    coverage: list[SiteCoverage]
    figures: SimulatorFigures  # summed over the trials
    warnings: list[str]
    obstacles: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    resumed_trials: int = 0
    forked: bool = False
    why_cold: str = ""
    server: Server | None = None
    findings: tuple[Finding, ...] = ()  # with no fault


def build_result(
    settings: SweepSettings, record: SweepRecord, header: Header, started: float
) -> SweepResult:
    clean, plan = record.clean, settings.plan
    result: SweepResult = {
        "kind": "sweep",
        **header,
        "command": settings.command,
        "identity": settings.identity(),
        "point": settings.point,
        "modes": list(settings.modes),
        "limit": plan.limit,
        "seed": int(plan.seed),
        "per_site": settings.per_site,
        "fail_on": list(settings.fail_on),
        "allow_unexercised": settings.allow_unexercised,
        "shard": shard_row(settings.shard),
        "calls": record.calls,
        "why_no_calls": "" if record.calls else why_unfired(settings.point, clean.capture),
        "planned_trials": len(record.planned),
        "build": build_digest(settings.command, clean.files),
        "plan": plan_digest(record.planned),
        "resumed_trials": record.resumed_trials,
        "deterministic": record.deterministic,
        "forked": record.forked,
        "deadline_seconds": round(record.deadline_seconds, 3),
        "clean": {
            "seconds": round(clean.ending.seconds, 3),
            "peak_bytes": clean.peak_bytes,
            "leaked_bytes": record.clean_leaked_bytes,
            "coverage": record.clean_coverage,
        },
        **simulator_figures(clean.capture),
        "trials": record.trials,
        "stacks": record.stacks,
        "coverage": record.coverage,
        "obstacles": list(record.obstacles),
        "warnings": [*record.warnings, *missing_lines(record.clean_coverage)],
        "seconds": round(time.monotonic() - started, 3),
        "outcomes": {},
        "sites": [],
        "summary": "",
        "exit_code": errors.UNEXERCISED,
    }
    result["unimplemented"] = record.figures["unimplemented"]
    result["findings"], result["untested"] = list(record.findings), list(record.untested)
    if "tensor" in points_of(settings.point) and not settings.only:
        result["untested"] += unreached_caches(clean.capture)
    if record.why_cold:
        result["why_cold"] = record.why_cold
    if record.server:
        result["server"] = record.server
    return summarise(result)
