"""Conducts a sweep: the clean runs, the trials, and second looks at those that may mislead."""

import os
import sys
import time
from multiprocessing.connection import Connection

from vramlab.analysis import coverage
from vramlab.base.progress import Progress
from vramlab.base.text import plural, size
from vramlab.capture.reader import RawStack
from vramlab.capture.stacks import resolver
from vramlab.frameworks.caches import why_unfired
from vramlab.machine.context_cost import free_bytes_of_fullest_card
from vramlab.results.common import Result, new_result
from vramlab.results.coverage import merge_coverage
from vramlab.results.sweep import summarise
from vramlab.trials.observation import FOR_EVER, Observation, require_pass
from vramlab.trials.workers import Workers
from vramlab.workflows.sweep import forking, server_sweep
from vramlab.workflows.sweep.holdings import measure
from vramlab.workflows.sweep.journal import Entry, Journal
from vramlab.workflows.sweep.judge import Judge, Verdict
from vramlab.workflows.sweep.settings import Job, SweepSettings
from vramlab.workflows.sweep.trials import calls_to_fail, plan_trials, trial_row

_SECOND_LOOKS = 2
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

    def _had_company(self, seen: Observation, verdict: Verdict) -> bool:
        """Whether other trials, through the card, a file or a port, may have decided this one."""
        if self._at_once == 1:
            return False
        if self._settings.plan.backend.simulated:
            return verdict.failed and verdict.outcome == "error"
        return verdict.failed or any(event.cause == "device" for event in seen.capture.failures)

    def _look_again(
        self, worker: Connection, job: Job, seen: Observation
    ) -> tuple[Observation, Verdict]:
        """A busy machine, a clock or a neighbour must not become a finding."""
        judge = self._judge
        first = verdict = judge.verdict(seen)
        doubtful = self._had_company(seen, verdict)
        for _ in range(_SECOND_LOOKS):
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
            "unimplemented": seen.capture.noted("unimplemented"),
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
                        job, *self._look_again(worker, job, self._unpack(answer)), clean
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

    def run(self) -> Result:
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
        return {
            "calls": len(calls),
            "why_no_calls": "" if calls else why_unfired(settings.point, clean.capture),
            "planned_trials": len(planned),
            "resumed_trials": resumed,
            "deterministic": not unsteadiness,
            "forked": self._forked,
            "deadline_seconds": round(self._judge.deadline, 3),
            "clean": {
                "seconds": round(clean.ending.seconds, 3),
                "peak_bytes": clean.peak_bytes,
                "leaked_bytes": measure(clean.capture, self._stacks).bytes,
                "coverage": clean_coverage,
            },
            "kernels_skipped": clean.capture.launches_skipped,
            "unimplemented": sorted({name for entry in entries for name in entry["unimplemented"]}),
            "trials": [entry["trial"] for entry in entries],
            "stacks": {
                key: frames for entry in journal.entries for key, frames in entry["stacks"].items()
            },
            "coverage": merge_coverage(
                [*clean_coverage, *(row for entry in entries for row in entry["coverage"])]
            ),
            "obstacles": [],
            "warnings": [
                *self._warnings,
                *clean.capture.noted("warning"),
                *coverage.missing_lines(clean_coverage),
            ],
        }


def _conduct(settings: SweepSettings) -> Result:
    simulated = settings.plan.backend.simulated
    at_once = settings.jobs or (len(os.sched_getaffinity(0)) if simulated else 1)
    with Workers(at_once, lambda: forking.runner(settings)) as workers:
        return _Sweep(settings, workers, at_once).run()


def sweep(settings: SweepSettings) -> Result:
    started, plan = time.monotonic(), settings.plan
    result = new_result("sweep", plan.backend) | {
        "command": settings.command,
        "identity": settings.identity(),
        "point": settings.point,
        "modes": list(settings.modes),
        "limit": plan.limit,
        "seed": int(plan.seed),
        "per_site": settings.per_site,
        "fail_on": list(settings.fail_on),
        "allow_unexercised": settings.allow_unexercised,
        "shard": settings.shard and dict(zip(("index", "count"), settings.shard, strict=True)),
    }
    try:
        if settings.fork and not plan.backend.simulated:
            raise _ForkingMisleadsError("CUDA does not work in a forked process on a real GPU")
        result |= server_sweep.conduct(settings) if settings.serving else _conduct(settings)
    except _ForkingMisleadsError as reason:
        result |= _conduct(
            settings._replace(fork=False, resume=settings.resume and not plan.backend.simulated)
        )
        result["warnings"].insert(
            0, f"--fork is not safe here, so trials were started afresh: {reason}"
        )
    return summarise(result | {"seconds": round(time.monotonic() - started, 3)})
