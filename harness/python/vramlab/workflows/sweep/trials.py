"""The row that a trial has in a sweep's result."""

import functools
import os

from vramlab.analysis.explanations import Explainer
from vramlab.base.text import shell_command
from vramlab.capture.reader import RawStack
from vramlab.results.sweep import Trial
from vramlab.trials.observation import Observation, input_redirection
from vramlab.workflows.sweep.faults import Fault
from vramlab.workflows.sweep.judge import Judge, Verdict, final_error_line
from vramlab.workflows.sweep.settings import Job, Target

_KEPT_STDERR = 16384


def _failed_call(job: Job, seen: Observation, explainer: Explainer) -> Target:
    """The first that the last rule failed."""
    last = seen.status["earlier_rules"] + len(seen.status["rules"]) - 1
    for event in seen.capture.failures:
        if event.cause == "rule" and event.which == last:
            stack = seen.capture.stack_of(event.process, event.origin)
            site = explainer.stacks.site(stack).name
            return Target(site, event.point, event.call, event.bytes, stack)
    return job.target


def trial_row(
    job: Job,
    seen: Observation,
    verdict: Verdict,
    judge: Judge,
    mentioned: set[RawStack],
) -> Trial:
    """Adds the stacks that the row refers to to `mentioned`."""
    settings, stdin = judge.settings, input_redirection()
    explainer = Explainer(seen.capture, settings.plan)
    call = _failed_call(job, seen, explainer)
    findings = judge.findings(seen, explainer)
    row: Trial = {
        "ordinal": job.ordinal,
        "mode": job.mode,
        "point": call.point,
        "call": call.call,
        "bytes": call.bytes,
        "stack": explainer.locate(call.stack)["stack"],
        "site": call.site,
        "outcome": verdict.outcome,
        "failed": verdict.failed,
        "message": verdict.message,
        "exception": final_error_line(seen.stderr[-_KEPT_STDERR * 8 :], judge.usual_stderr),
        "findings": findings,
        "program_exit_code": seen.ending.shell_code,
        "faults_fired": sum(rule["fired"] for rule in seen.status["rules"]),
        "leaked_bytes": judge.extra(seen).bytes,
        "seconds": round(seen.ending.seconds, 3),
        "stderr": seen.stderr[-_KEPT_STDERR:],
        "repro": settings.repro(job, stdin),
        "run": settings.run_command(job, stdin),
    }
    if len(job.faults) > 1:
        row["earlier_faults"] = len(job.faults) - 1
    mentioned.update(explainer.mentioned)
    return row


@functools.cache
def _commands_around(judge: Judge, mode: str) -> tuple[list[str], list[str]]:
    """The repro command around a trial's name, and the run command around its rule."""
    settings, stdin = judge.settings, input_redirection()
    job = Job(1, mode, 0, (Fault(os.urandom(6).hex(), 1),))
    name, rule = shell_command([job.name]), shell_command(settings.rules_for(job))
    return settings.repro(job, stdin).split(name), settings.run_command(job, stdin).split(rule)


def repeated_row(model: Trial, job: Job, seconds: float, stderr: str | None, judge: Judge) -> Trial:
    """For a trial that went as the model did. `stderr` is None if that is the same too."""
    settings, row = judge.settings, model.copy()
    repro, run = _commands_around(judge, job.mode)
    row["ordinal"], row["bytes"], row["seconds"] = job.ordinal, job.target.bytes, round(seconds, 3)
    row["repro"] = shell_command([job.name]).join(repro)
    row["run"] = shell_command(settings.rules_for(job)).join(run)
    if stderr is not None:
        row["exception"] = final_error_line(stderr[-_KEPT_STDERR * 8 :], judge.usual_stderr)
        row["stderr"] = stderr[-_KEPT_STDERR:]
    return row
