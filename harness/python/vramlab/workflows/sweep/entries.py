"""Turns a trial into its entry in the journal."""

from vramlab.analysis import coverage
from vramlab.analysis.simulator import simulator_figures
from vramlab.capture.reader import RawStack
from vramlab.capture.stacks import resolver
from vramlab.results.coverage import SiteCoverage
from vramlab.results.sweep import Trial
from vramlab.trials.observation import Observation
from vramlab.workflows.sweep.faults import chain_name
from vramlab.workflows.sweep.journal import Entry, stamps_of
from vramlab.workflows.sweep.judge import Judge, Verdict
from vramlab.workflows.sweep.planning import MOST_FAULTS, Planner
from vramlab.workflows.sweep.settings import Job
from vramlab.workflows.sweep.trials import repeated_row, trial_row


def key_of(job: Job) -> str:
    return f"{chain_name(job.faults)} {job.mode}"


class Entries:
    def __init__(self, judge: Judge, planner: Planner, files: frozenset[str]) -> None:
        """`files` are those that every clean run loaded."""
        self._judge, self._planner, self._files = judge, planner, files
        self._stacks = resolver(judge.settings.plan.own_code)
        self._named: dict[RawStack, bool] = {}  # whether in full

    def _added_coverage(self, seen: Observation, verdict: Verdict) -> list[SiteCoverage]:
        """The clean run has already counted the calls that succeed at its own sites."""
        counts = verdict.outcome not in ("absorbed", "unexercised")
        rows = coverage.measure(seen.capture, self._stacks, self._planner.is_behind_tensors)
        for row in rows:
            row["failed"] *= counts
            row["succeeded"] *= not self._planner.is_known(row["site"], row["point"])
        return [row for row in rows if row["succeeded"] or row["failed"]]

    def _further(self, job: Job, seen: Observation, trial: Trial) -> list[tuple[str, str, str]]:
        if self._judge.settings.only or trial["failed"] or trial["outcome"] == "unexercised":
            return []
        faults = list(self._planner.further_faults(seen.capture))
        if trial["outcome"] == "recovered" and job.mode == "once" and len(job.faults) < MOST_FAULTS:
            faults += self._planner.next_retry(job.faults[-1], seen.capture)
        return [
            (chain_name((*job.faults, fault)), target.site, target.point)
            for fault, target in faults
        ]

    def make(self, planned: Job, job: Job, seen: Observation, verdict: Verdict) -> Entry:
        """`job` is the one that ran, which may have been redirected."""
        mentioned: set[RawStack] = set()
        trial = trial_row(job, seen, verdict, self._judge, mentioned)
        # Libraries are slow to read, so their frames are named only where someone will look.
        in_full = verdict.failed or bool(self._judge.settings.only)
        unseen = {stack for stack in mentioned if self._named.get(stack, -1) < in_full}
        self._named |= dict.fromkeys(unseen, in_full)
        return {
            "job": key_of(planned),
            "further": self._further(job, seen, trial),
            "files": stamps_of(seen.files - self._files),
            "trial": trial,
            "stacks": self._stacks.describe(unseen, in_full),
            "coverage": self._added_coverage(seen, verdict),
            "figures": simulator_figures(seen.capture),
        }

    def repeat(self, model: Entry, job: Job, seconds: float, stderr: str | None) -> Entry:
        trial = repeated_row(model["trial"], job, seconds, stderr, self._judge)
        return model | {"job": key_of(job), "further": [], "trial": trial, "stacks": {}}
