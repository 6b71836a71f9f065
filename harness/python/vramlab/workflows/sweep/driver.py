"""Runs a sweep: the clean runs, the trials, and retries of those that may mislead."""

import os
import sys
import time
from multiprocessing.connection import Connection

from vramlab.analysis import coverage
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.progress import Progress
from vramlab.base.text import plural, size
from vramlab.capture.reader import RawStack
from vramlab.capture.stacks import resolver
from vramlab.machine.context_cost import free_bytes_of_fullest_card
from vramlab.results.common import new_header
from vramlab.results.coverage import merge_coverage
from vramlab.results.simulator import sum_figures
from vramlab.results.sweep import SweepResult
from vramlab.trials.observation import FOR_EVER, Observation, require_pass
from vramlab.trials.workers import Workers
from vramlab.workflows.sweep import forking
from vramlab.workflows.sweep.holdings import measure
from vramlab.workflows.sweep.journal import Entry, Journal
from vramlab.workflows.sweep.judge import Judge, Verdict
from vramlab.workflows.sweep.result import SweepRecord, build_result
from vramlab.workflows.sweep.server_sweep import sweep_server
from vramlab.workflows.sweep.settings import Job, SweepSettings
from vramlab.workflows.sweep.trials import calls_to_fail, plan_trials, trial_row

_RETRIES = 2
# What a process takes from a card unseen: its context, and the code that it loads.
_UNSEEN_BYTES = 2 << 30


class _ForkingMisleadsError(Exception):
    pass


class _Sweep:
    def __init__(
        self, settings: SweepSettings, workers: Workers[Job, forking.WorkerReply], at_once: int
    ) -> None:
        self._settings = settings
        self._workers = workers
        self._at_once = at_once
        self._stacks = resolver(settings.plan.own_code)
        self._judge = Judge(settings)
        self._mentioned: set[RawStack] = set()
        self._warnings: dict[str, None] = {}
        self._forked = False

    def _warn(self, message: str) -> None:
        self._warnings[message] = None

    def _unpack(self, answer: forking.WorkerReply) -> Observation:
        self._forked |= answer.forked
        if answer.why_not_forked:
            self._warn(
                f"--fork is not safe here, so trials were started afresh: {answer.why_not_forked}"
            )
        assert answer.seen
        return answer.seen

    def _accept_clean(self, answer: forking.WorkerReply) -> Observation:
        clean = self._unpack(answer)
        if self._settings.fork and (why := clean.why_not_passed(self._settings.plan)):
            raise _ForkingMisleadsError(f"with no fault, {why}")
        require_pass(clean, self._settings.plan)
        self._judge.learn(clean)
        return clean

    def _run_clean(self) -> list[Observation]:
        """Forked, there is one for each worker, so that the slow starts are all paid at once."""
        at_once = self._at_once if self._settings.fork else 1
        jobs = [Job(0, "", self._settings.timeout or FOR_EVER)] * max(2, at_once)
        return [self._accept_clean(answer) for _, _, answer in self._workers.map(jobs, at_once)]

    def _share_the_card(self, clean: Observation) -> None:
        if self._settings.plan.backend.simulated or self._at_once == 1:
            return
        each = clean.peak_bytes + _UNSEEN_BYTES * clean.status["processes"]
        room = max(free_bytes_of_fullest_card() // max(each, 1), 1)
        if room < self._at_once:
            self._warn(f"trials ran {room} at a time, since each may need {size(each)} of the card")
            self._at_once = room

    def _ran_in_parallel(self, seen: Observation, verdict: Verdict) -> bool:
        """Whether other trials, through the card, a file or a port, may have decided this one."""
        if self._at_once == 1:
            return False
        if self._judge.findings(seen, Explainer(seen.capture, self._settings.plan)):
            return False  # no neighbour can cause one, and a retry might not show it again
        if self._settings.plan.backend.simulated:
            return verdict.failed and verdict.outcome == "error"
        return verdict.failed or any(event.cause == "device" for event in seen.capture.failures)

    def _retry_alone(
        self, worker: Connection, job: Job, seen: Observation
    ) -> tuple[Observation, Verdict]:
        """A busy machine, a clock or a neighbour must not become a finding."""
        judge = self._judge
        first = verdict = judge.verdict(seen)
        doubtful = self._ran_in_parallel(seen, verdict)
        for _ in range(_RETRIES):
            if verdict.outcome == "wrong-output" or (
                verdict.outcome == "hang" and not self._settings.timeout
            ):
                self._accept_clean(self._workers.alone(Job(0, "", 10 * job.timeout), worker))
                first = judge.verdict(seen) if verdict == first else first
                verdict = judge.verdict(seen)
                doubtful |= verdict.outcome == "wrong-output" or judge.deadline > 1.5 * job.timeout
            doubtful |= verdict.outcome == "unexercised" and not seen.obstacles
            if not doubtful:
                break
            job = job._replace(timeout=judge.deadline)
            seen = self._unpack(self._workers.alone(job, worker))
            verdict, doubtful = judge.verdict(seen), False
        if first.failed and not verdict.failed:
            self._warn(
                f"call {job.ordinal}, failed {job.mode}, first came to '{first.outcome}' "
                f"({first.message}), and to '{verdict.outcome}' when it was run again alone"
            )
        return seen, verdict

    def _entry(self, job: Job, seen: Observation, verdict: Verdict, clean: Observation) -> Entry:
        mentioned: set[RawStack] = set()
        trial = trial_row(job, seen, verdict, clean, self._judge, mentioned)
        unseen = mentioned - self._mentioned
        self._mentioned |= unseen
        return {
            "trial": trial,
            "stacks": self._stacks.describe(unseen, in_full=True),
            "coverage": coverage.measure(seen.capture, self._stacks),
            "figures": simulator_figures(seen.capture),
        }

    def _check_the_originals(self) -> None:
        """A program that its copies have disturbed, by deleting its files say, ends differently."""
        for answer in self._workers.each(Job(0, forking.FINISH, self._judge.deadline)):
            if answer.seen and (why := answer.seen.why_not_passed(self._settings.plan)):
                raise _ForkingMisleadsError(f"after its copies had run, {why}")
            if answer.seen and not self._judge.output.has_same_outline(answer.seen.stdout):
                raise _ForkingMisleadsError("after its copies had run, it printed something else")

    def _run_trials(self, jobs: list[Job], clean: Observation, journal: Journal) -> None:
        done = {(entry["trial"]["ordinal"], entry["trial"]["mode"]) for entry in journal.entries}
        left = [job._replace(timeout=self._judge.deadline) for job in jobs if job[:2] not in done]
        failed = sum(entry["trial"]["failed"] for entry in journal.entries)
        if left:
            stacks = (origin.stack for origin in clean.capture.origins.values())
            self._stacks.prefetch(stacks, in_full=True)
        try:
            with Progress(len(jobs), len(jobs) - len(left), "trial", sys.stderr) as progress:
                for worker, job, answer in self._workers.map(left, self._at_once):
                    entry = self._entry(
                        job, *self._retry_alone(worker, job, self._unpack(answer)), clean
                    )
                    journal.add(entry)
                    failed += entry["trial"]["failed"]
                    progress.advance(f"{failed} failed")
            if self._settings.fork:
                self._check_the_originals()
        except (KeyboardInterrupt, SystemExit):
            cure = "; the same command with --resume goes on from there" if journal.is_kept else ""
            count = f"{len(journal.entries)} of {plural(len(jobs), 'trial')}"
            print(f"vramlab: interrupted after {count}, {failed} failed{cure}", file=sys.stderr)
            raise
        except _ForkingMisleadsError:
            journal.discard()
            raise
        journal.discard()

    def run(self) -> SweepRecord:
        settings = self._settings
        clean, *_ = cleans = self._run_clean()
        clean_coverage = coverage.measure(clean.capture, self._stacks)
        calls, unsteadiness = calls_to_fail(cleans, self._stacks)
        self._warnings |= dict.fromkeys(unsteadiness)
        planned = plan_trials(settings, clean, calls, self._stacks)
        index, count = settings.shard or (1, 1)
        jobs = planned[index - 1 :: count]
        self._share_the_card(clean)

        files = {frame[0] for origin in clean.capture.origins.values() for frame in origin.stack}
        journal = Journal(settings, files)
        if journal.why_not_resumed:
            self._warn(f"--resume: {journal.why_not_resumed}, so the sweep began afresh")
        wanted = {job[:2] for job in jobs}
        resumed = len(journal.entries)
        self._run_trials(jobs, clean, journal)
        entries = [
            e for e in journal.entries if (e["trial"]["ordinal"], e["trial"]["mode"]) in wanted
        ]
        return SweepRecord(
            clean=clean,
            clean_coverage=clean_coverage,
            clean_leaked_bytes=measure(clean.capture, self._stacks).bytes,
            calls=len(calls),
            planned_trials=len(planned),
            deterministic=not unsteadiness,
            deadline_seconds=self._judge.deadline,
            trials=[entry["trial"] for entry in entries],
            stacks={
                key: frames for entry in journal.entries for key, frames in entry["stacks"].items()
            },
            coverage=merge_coverage(
                [*clean_coverage, *(row for entry in entries for row in entry["coverage"])]
            ),
            figures=sum_figures(entry["figures"] for entry in entries),
            warnings=[*self._warnings, *clean.capture.noted("warning")],
            resumed_trials=resumed,
            forked=self._forked,
        )


def _sweep_program(settings: SweepSettings) -> SweepRecord:
    simulated = settings.plan.backend.simulated
    at_once = settings.jobs or (len(os.sched_getaffinity(0)) if simulated else 1)
    with Workers(at_once, lambda: forking.runner(settings)) as workers:
        return _Sweep(settings, workers, at_once).run()


def sweep(settings: SweepSettings) -> SweepResult:
    started, backend = time.monotonic(), settings.plan.backend
    header = new_header(backend)
    try:
        if settings.fork and not backend.simulated:
            raise _ForkingMisleadsError("CUDA does not work in a forked process on a real GPU")
        record = sweep_server(settings) if settings.serving else _sweep_program(settings)
    except _ForkingMisleadsError as reason:
        record = _sweep_program(
            settings._replace(fork=False, resume=settings.resume and not backend.simulated)
        )
        record.warnings.insert(
            0, f"--fork is not safe here, so trials were started afresh: {reason}"
        )
    return build_result(settings, record, header, started)
