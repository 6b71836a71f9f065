"""Which trials a sweep makes, and the row that each one has in its result."""

from vramlab.analysis.explanations import Explainer
from vramlab.base.text import plural
from vramlab.capture.reader import Event, RawStack
from vramlab.capture.stacks import Resolver
from vramlab.errors import UnexercisedError
from vramlab.results.sweep import Trial
from vramlab.trials.observation import Observation, input_redirection
from vramlab.workflows.sweep.judge import Judge, Verdict, final_error_line
from vramlab.workflows.sweep.settings import Job, SweepSettings

_KEPT_STDERR = 16384


def _site(run: Observation, call: Event, stacks: Resolver) -> str:
    return stacks.site(run.capture.stack_of(call.process, call.origin)).name


def calls_to_fail(cleans: list[Observation], stacks: Resolver) -> tuple[list[Event], list[str]]:
    """Those of the first clean run that every clean run got as far as; and a warning, if the runs
    differ."""
    runs = [
        [(call.point, call.bytes, _site(run, call, stacks)) for call in run.calls] for run in cleans
    ]
    if all(calls == runs[0] for calls in runs):
        return cleans[0].calls, []
    fewest, most = min(map(len, runs)), max(map(len, runs))
    columns = enumerate(zip(*runs, strict=False))
    first = next((at for at, column in columns if len(set(column)) > 1), fewest) + 1
    beyond = f"; they made {fewest} to {most}, and the first {fewest} were swept"
    return cleans[0].calls[:fewest], [
        f"the program's calls differ between clean runs, from call {first} on, so a repro "
        f"may fail another call{beyond if most > fewest else ''}"
    ]


def plan_trials(
    settings: SweepSettings, clean: Observation, calls: list[Event], stacks: Resolver
) -> list[Job]:
    if settings.only and settings.only > len(calls):
        raise UnexercisedError(
            f"--trial {settings.only}: the program makes only {plural(len(calls), 'such call')}"
        )
    if settings.only:
        calls = [calls[settings.only - 1]]
    if settings.per_site:
        firsts = {(_site(clean, call, stacks), call.point): call for call in reversed(calls)}
        calls = sorted(firsts.values(), key=lambda call: call.match)
    return [Job(call.match, mode, 0) for call in calls for mode in settings.modes]


def trial_row(
    job: Job,
    seen: Observation,
    verdict: Verdict,
    clean: Observation,
    judge: Judge,
    mentioned: set[RawStack],
) -> Trial:
    """Adds the stacks that the row refers to to `mentioned`."""
    settings, stdin = judge.settings, input_redirection()
    explainer = Explainer(seen.capture, settings.plan)
    faults = seen.status["rules"][0]["fired"]
    listed = [event for event in seen.capture.failures if event.cause == "rule"]
    run, call = (seen, listed[0]) if listed else (clean, clean.calls[job.ordinal - 1])
    stack = run.capture.stack_of(call.process, call.origin)
    findings = judge.findings(seen, explainer)
    row: Trial = {
        "ordinal": job.ordinal,
        "mode": job.mode,
        "point": call.point,
        "call": call.call,
        "bytes": call.bytes,
        "stack": explainer.locate(stack)["stack"],
        "site": explainer.stacks.site(stack).name,
        "outcome": verdict.outcome,
        "failed": verdict.failed,
        "message": verdict.message,
        "exception": final_error_line(seen.stderr[-_KEPT_STDERR * 8 :], judge.usual_stderr),
        "findings": findings,
        "program_exit_code": seen.ending.shell_code,
        "faults_fired": faults,
        "leaked_bytes": judge.extra(seen).bytes,
        "seconds": round(seen.ending.seconds, 3),
        "stderr": seen.stderr[-_KEPT_STDERR:],
        "repro": settings.repro(job, stdin),
        "run": settings.run_command(job, stdin),
    }
    mentioned.update(explainer.mentioned)
    return row
