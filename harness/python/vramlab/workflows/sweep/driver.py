"""Runs a sweep: the clean runs, the trials, and retries of those that may mislead."""

import os
import sys
import time
from multiprocessing.connection import Connection

from vramlab.analysis import coverage
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.holdings import measure
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.progress import Progress
from vramlab.base.text import plural, size
from vramlab.capture.reader import RawStack
from vramlab.capture.stacks import resolver
from vramlab.machine.context_cost import free_bytes_of_fullest_card
from vramlab.results.common import new_header
from vramlab.results.coverage import SiteCoverage, merge_coverage
from vramlab.results.simulator import sum_figures
from vramlab.results.sweep import SweepResult, Trial
from vramlab.trials.observation import FOR_EVER, Observation, require_pass
from vramlab.trials.workers import Workers
from vramlab.workflows.sweep import forking
from vramlab.workflows.sweep.faults import chain_name, parse_chain
from vramlab.workflows.sweep.journal import Entry, Journal, stamps_of
from vramlab.workflows.sweep.judge import Judge, Verdict
from vramlab.workflows.sweep.planning import MOST_FAULTS, Planner, shard_of
from vramlab.workflows.sweep.result import SweepRecord, build_result
from vramlab.workflows.sweep.server_sweep import sweep_server
from vramlab.workflows.sweep.settings import Job, SweepSettings, Target
from vramlab.workflows.sweep.trials import trial_row

_RETRIES = 2
# What a process takes from a card unseen: its context, and the code that it loads.
_UNSEEN_BYTES = 2 << 30


class _ForkingMisleadsError(Exception):
    pass


def _key(job: Job) -> str:
    return f"{chain_name(job.faults)} {job.mode}"


class _Sweep:
    _planner: Planner  # once the clean runs have been made

    def __init__(
        self,
        settings: SweepSettings,
        workers: Workers[Job, forking.WorkerReply],
        at_once: int,
        usual: set[bytes],
    ) -> None:
        self._settings = settings
        self._workers = workers
        self._at_once = at_once
        self._stacks = resolver(settings.plan.own_code)
        self._judge = Judge(settings)
        self._mentioned: set[RawStack] = set()
        self._warnings: dict[str, None] = {}
        self._forked = False
        self._usual = usual
        self._files: frozenset[str] = frozenset()  # that every clean run loaded
        self._untested: list[str] = []
        self._planned_count = 0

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
        self._usual.update(clean.origin_keys)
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
    ) -> tuple[Job, Observation, Verdict]:
        """A busy machine, a clock or a neighbour must not become a finding. Nor must a race in the
        program hide one, so a failure is dropped only if it stays away twice."""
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
            if verdict.outcome == "unexercised" and not seen.obstacles:
                doubtful = True
                job = self._planner.redirected(job, seen.status["rules"][-1]["matched"])
            if not doubtful:
                break
            job = job._replace(timeout=judge.deadline)
            seen = self._unpack(self._workers.alone(job, worker))
            verdict = judge.verdict(seen)
            doubtful = first.failed and not verdict.failed
        if first.failed and not verdict.failed:
            self._warn(
                f"call {job.ordinal}, failed {job.mode}, first came to '{first.outcome}' "
                f"({first.message}), and to '{verdict.outcome}' when it was run again alone"
            )
        return job, seen, verdict

    def _added_coverage(self, seen: Observation, verdict: Verdict) -> list[SiteCoverage]:
        """The clean run has already counted the calls that succeed at its own sites."""
        counts = verdict.outcome not in ("absorbed", "unexercised")
        rows = coverage.measure(seen.capture, self._stacks, self._planner.is_behind_tensors)
        for row in rows:
            row["failed"] *= counts
            row["succeeded"] *= not self._planner.is_known(row["site"], row["point"])
        return [row for row in rows if row["succeeded"] or row["failed"]]

    def _further(self, job: Job, seen: Observation, trial: Trial) -> list[tuple[str, str, str]]:
        if self._settings.only or trial["failed"] or trial["outcome"] == "unexercised":
            return []
        return [
            (chain_name((*job.faults, fault)), target.site, target.point)
            for fault, target in self._planner.further_faults(seen.capture)
        ]

    def _entry(self, planned: Job, worker: Connection, seen: Observation) -> Entry:
        job, seen, verdict = self._retry_alone(worker, planned, seen)
        mentioned: set[RawStack] = set()
        trial = trial_row(job, seen, verdict, self._judge, mentioned)
        unseen = mentioned - self._mentioned
        self._mentioned |= unseen
        return {
            "job": _key(planned),
            "further": self._further(job, seen, trial),
            "files": stamps_of(seen.files - self._files),
            "trial": trial,
            "stacks": self._stacks.describe(unseen, in_full=True),
            "coverage": self._added_coverage(seen, verdict),
            "figures": simulator_figures(seen.capture),
        }

    def _check_the_originals(self) -> None:
        """A program that its copies have disturbed, by deleting its files say, ends differently."""
        for answer in self._workers.each(Job(0, forking.FINISH, self._judge.deadline)):
            if answer.seen and (why := answer.seen.why_not_passed(self._settings.plan)):
                raise _ForkingMisleadsError(f"after its copies had run, {why}")
            if answer.seen and not self._judge.output.has_same_outline(answer.seen.stdout):
                raise _ForkingMisleadsError("after its copies had run, it printed something else")

    def _run_trials(self, jobs: list[Job], journal: Journal) -> list[Entry]:
        """In the jobs' order, with those that the journal has already."""
        done = {entry["job"]: entry for entry in journal.entries}
        left = [job._replace(timeout=self._judge.deadline) for job in jobs if _key(job) not in done]
        failed = sum(entry["trial"]["failed"] for entry in journal.entries)
        self._planned_count += len(jobs)
        self._stacks.prefetch((job.target.stack for job in left), in_full=True)
        with Progress(len(jobs), len(jobs) - len(left), "trial", sys.stderr) as progress:
            for worker, job, answer in self._workers.map(left, self._at_once):
                entry = done[_key(job)] = self._entry(job, worker, self._unpack(answer))
                journal.add(entry)
                failed += entry["trial"]["failed"]
                progress.advance(f"{failed} failed")
        return [done[_key(job)] for job in jobs]

    def _next_jobs(self, entries: list[Entry], tried: set[tuple[str, str]]) -> list[Job]:
        """One for each site that these trials were the first to reach."""
        jobs = []
        for entry in entries:
            for name, site, point in entry["further"]:
                if (site, point) not in tried:
                    tried.add((site, point))
                    target, faults = Target(site, point, "", 0, ()), parse_chain(name)
                    jobs.append(Job(entry["trial"]["ordinal"], "once", 0, faults, target))
        return jobs

    def _run_all(self, jobs: list[Job], journal: Journal) -> list[Entry]:
        """The planned trials, and then those of the failure paths that they lead to."""
        entries = latest = self._run_trials(jobs, journal)
        if self._settings.fork:
            self._check_the_originals()
        tried: set[tuple[str, str]] = set()
        while further := self._next_jobs(latest, tried):
            if len(further[0].faults) > MOST_FAULTS:
                self._untested += [
                    f"{job.target.site} is reached only after {MOST_FAULTS} faults"
                    for job in further
                ]
                break
            latest = self._run_trials(further, journal)
            if ":" in self._settings.point:  # its keys may leave these calls out
                latest = [entry for entry in latest if entry["trial"]["outcome"] != "unexercised"]
            entries = entries + latest
        return entries

    def _run_journalled(self, jobs: list[Job], journal: Journal) -> list[Entry]:
        try:
            entries = self._run_all(jobs, journal)
        except (KeyboardInterrupt, SystemExit):
            cure = "; the same command with --resume goes on from there" if journal.is_kept else ""
            count = f"{len(journal.entries)} of {plural(self._planned_count, 'trial')}"
            failed = sum(entry["trial"]["failed"] for entry in journal.entries)
            print(f"vramlab: interrupted after {count}, {failed} failed{cure}", file=sys.stderr)
            raise
        except _ForkingMisleadsError:
            journal.discard()
            raise
        journal.discard()
        return entries

    def run(self) -> SweepRecord:
        settings = self._settings
        clean, *_ = cleans = self._run_clean()
        self._planner = planner = Planner(settings, cleans, self._stacks)
        clean_coverage = coverage.measure(clean.capture, self._stacks, planner.is_behind_tensors)
        planned = planner.plan()
        if settings.fork and not all(job.is_fixed for job in planned):
            self._warn("--fork needs one thread's calls in a steady order; trials began afresh")
        self._share_the_card(clean)

        self._files = frozenset.intersection(*(one.files for one in cleans))
        journal = Journal(settings, self._files)
        if journal.why_not_resumed:
            self._warn(f"--resume: {journal.why_not_resumed}, so the sweep began afresh")
        resumed = len(journal.entries)
        entries = self._run_journalled(shard_of(planned, settings), journal)
        kept = self._judge.kept_when_clean if "leak" in settings.fail_on else None
        return SweepRecord(
            clean=clean,
            clean_coverage=clean_coverage,
            clean_leaked_bytes=measure(clean.capture, self._stacks).bytes,
            calls=planner.call_count,
            planned=planned,
            deterministic=planner.deterministic,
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
            untested=tuple(self._untested),
            resumed_trials=resumed,
            forked=self._forked,
            findings=({"kind": "leak", "message": f"with no fault, {kept}"},) if kept else (),
        )


def _sweep_program(settings: SweepSettings) -> SweepRecord:
    simulated = settings.plan.backend.simulated
    at_once = settings.jobs or (len(os.sched_getaffinity(0)) if simulated else 1)
    usual: set[bytes] = set()  # a worker that starts after the clean runs inherits theirs
    with Workers(at_once, lambda: forking.runner(settings, usual)) as workers:
        return _Sweep(settings, workers, at_once, usual).run()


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
