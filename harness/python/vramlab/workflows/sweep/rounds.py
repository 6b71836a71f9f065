"""Runs one list of a sweep's jobs, cold or warm, with retries of those that may mislead.

A copy's pass is believed. Whatever else a copy comes to is run again from a cold start, and if the
two differ, then no copy of this program is believed.
"""

import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import NamedTuple

from vramlab.analysis.explanations import Explainer
from vramlab.trials.copies import UnsafeError
from vramlab.trials.observation import FOR_EVER, Observation, require_pass
from vramlab.trials.workers import Workers
from vramlab.workflows.sweep.entries import Entries, key_of
from vramlab.workflows.sweep.journal import Entry
from vramlab.workflows.sweep.judge import Judge, Verdict
from vramlab.workflows.sweep.planning import Planner
from vramlab.workflows.sweep.runner import Copied, Repeat, Reply, Task
from vramlab.workflows.sweep.settings import Job
from vramlab.workflows.sweep.warm import WarmRound, course_of

_RETRIES = 2
# Passes are checked cold too, one for each site, for this long and this share of the warm time.
_CHECKING_SECONDS, _CHECKING_SHARE = 0.05, 0.1

Record = Callable[[Entry], None]


def _cold(reply: Reply) -> Observation:
    assert isinstance(reply, Observation)
    return reply


def _is_pass(verdict: Verdict) -> bool:
    return not verdict.failed and verdict.outcome not in ("unexercised", "hang")


class _Model(NamedTuple):
    seen: Observation
    verdict: Verdict
    entry: Entry | None  # None unless it passed


class Rounds:
    planner: Planner  # these two once the clean runs have been made
    entries: Entries

    def __init__(
        self,
        judge: Judge,
        workers: Workers[Task, Reply],
        usual: set[bytes],
        at_once: int,
        copies: int,
    ) -> None:
        self._judge, self._settings = judge, judge.settings
        self._workers, self._usual = workers, usual
        self.at_once, self.copies_at_once = at_once, copies  # cold runs, and copies
        self.warnings: dict[str, None] = {}
        self.cleans: list[Observation] = []  # all are cold

    def run_clean(self, timeout: float = 0, worker: Connection | None = None) -> Observation:
        job = Job(0, "", timeout or self._settings.timeout or FOR_EVER)
        clean = _cold(self._workers.alone(job, worker))
        require_pass(clean, self._settings.plan)
        self._judge.learn(clean)
        self._usual.update(clean.origin_keys)
        self.cleans += [clean] if len(self.cleans) < 2 else []
        return clean

    def wait_for_workers(self) -> None:
        """After a round that was given up."""
        for _ in self._workers.answers():
            pass

    def _may_be_a_neighbours(self, seen: Observation, verdict: Verdict) -> bool:
        """Whether other trials, through the card, a file or a port, may have decided this one."""
        if self._settings.plan.backend.simulated:
            could = verdict.failed and verdict.outcome == "error"
        else:
            could = verdict.failed or any(one.cause == "device" for one in seen.capture.failures)
        # No neighbour can cause a finding, and a retry might not show it again.
        return could and not self._judge.findings(
            seen, Explainer(seen.capture, self._settings.plan)
        )

    def _retry_alone(
        self, worker: Connection, job: Job, seen: Observation
    ) -> tuple[Job, Observation, Verdict]:
        """A busy machine, a clock or a neighbour must not become a finding. Nor must a race in the
        program hide one, so a failure is dropped only if it stays away twice."""
        judge = self._judge
        first = verdict = judge.verdict(seen)
        doubtful = self.at_once > 1 and self._may_be_a_neighbours(seen, verdict)
        for _ in range(_RETRIES):
            if verdict.outcome == "wrong-output" or (
                verdict.outcome == "hang" and not self._settings.timeout
            ):
                self.run_clean(10 * job.timeout, worker)
                first = judge.verdict(seen) if verdict == first else first
                verdict = judge.verdict(seen)
                doubtful |= verdict.outcome == "wrong-output" or judge.deadline > 1.5 * job.timeout
            if verdict.outcome == "unexercised" and not seen.obstacles:
                doubtful = True
                job = self.planner.redirected(job, seen.status["rules"][-1]["matched"])
            if not doubtful:
                break
            job = job._replace(timeout=judge.deadline)
            seen = _cold(self._workers.alone(job, worker))
            verdict = judge.verdict(seen)
            doubtful = first.failed and not verdict.failed
        if first.failed and not verdict.failed:
            self.warnings[
                f"call {job.ordinal}, failed {job.mode}, first came to '{first.outcome}' "
                f"({first.message}), and to '{verdict.outcome}' when it was run again alone"
            ] = None
        return job, seen, verdict

    def _each_cold(self, jobs: list[Job]) -> Iterator[tuple[Job, Job, Observation, Verdict]]:
        timed = [job._replace(timeout=self._judge.deadline) for job in jobs]
        for worker, planned, reply in self._workers.map(timed, self.at_once):
            assert isinstance(planned, Job)
            yield planned, *self._retry_alone(worker, planned, _cold(reply))

    def run_cold(self, jobs: list[Job], record: Record) -> None:
        for trial in self._each_cold(jobs):
            record(self.entries.make(*trial))

    def _warm_entry(self, job: Job, seen: Observation, verdict: Verdict) -> Entry | None:
        if not _is_pass(verdict) or (
            self.copies_at_once > 1 and self._may_be_a_neighbours(seen, verdict)
        ):
            return None
        return self.entries.make(job, job, seen, verdict) | {"is_warm": True}

    def _repeated(
        self, job: Job, model: _Model, repeat: Repeat
    ) -> tuple[Observation, Entry | None]:
        seen = model.seen
        if repeat.stdout is not None or repeat.stderr is not None:
            seen = seen._replace(
                stdout=seen.stdout if repeat.stdout is None else repeat.stdout,
                stderr=seen.stderr if repeat.stderr is None else repeat.stderr,
            )
        if not model.entry or not self._judge.reads_alike(model.seen, seen, model.verdict):
            return seen._replace(ending=seen.ending._replace(seconds=repeat.seconds)), None
        return seen, self.entries.repeat(model.entry, job, repeat.seconds, repeat.stderr)

    def _confirm(self, jobs: list[Job], warm: dict[str, Observation], record: Record) -> None:
        """Runs jobs cold that did not pass as copies. `warm` has the copies that can be judged."""
        for planned, job, seen, verdict in self._each_cold(jobs):
            if copy := warm.get(key_of(planned)):
                earlier = self._judge.verdict(copy)
                if _is_pass(verdict) and not _is_pass(earlier):
                    raise self._disagreement(job, earlier.outcome, verdict)
            record(self.entries.make(planned, job, seen, verdict))

    @staticmethod
    def _disagreement(job: Job, outcome: str, verdict: Verdict) -> UnsafeError:
        return UnsafeError(
            f"call {job.ordinal} came to '{outcome}' in a copy, and to '{verdict.outcome}' from a "
            "cold start"
        )

    def _check_passes(self, passes: list[tuple[Job, Entry]], seconds: float) -> None:
        firsts = {entry["trial"]["site"]: job for job, entry in reversed(passes)}
        outcomes = {entry["job"]: entry["trial"]["outcome"] for _, entry in passes}
        affordable = seconds * self.at_once / self.cleans[0].ending.seconds
        jobs = sorted(firsts.values(), key=lambda job: job.ordinal)[: int(affordable)]
        for planned, job, _, verdict in self._each_cold(jobs):
            if verdict.failed or verdict.outcome != outcomes[key_of(planned)]:
                raise self._disagreement(job, outcomes[key_of(planned)], verdict)

    def run_warm(self, jobs: list[Job], record: Record) -> None:
        """Raises UnsafeError if none of the entries that it has recorded can be believed."""
        started, judge = time.monotonic(), self._judge
        copies = WarmRound(self._workers, course_of(self.cleans[0]), judge)
        models: dict[tuple[Connection, int], _Model] = {}
        passes: list[tuple[Job, Entry]] = []
        doubtful: list[tuple[Job, Observation | None]] = []
        for worker, job, trial in copies.run(jobs, self.copies_at_once):
            seen, entry = None, None
            if isinstance(trial, Copied):
                seen, verdict = trial.seen, judge.verdict(trial.seen)
                entry = self._warm_entry(job, seen, verdict)
                models[worker, trial.name] = _Model(seen, verdict, entry)
            elif trial:
                seen, entry = self._repeated(job, models[worker, trial.model], trial)
            if entry:
                passes.append((job, entry))
                record(entry)
            else:
                doubtful.append((job, seen))
        copies.check(self.run_clean)
        # Output that seemed wrong may be noise that has been learnt since.
        left = []
        for job, seen in doubtful:
            if seen and (entry := self._warm_entry(job, seen, judge.verdict(seen))):
                record(entry)
            else:
                left.append(job)
        self._check_passes(
            passes, _CHECKING_SECONDS + _CHECKING_SHARE * (time.monotonic() - started)
        )
        self._confirm(left, {key_of(job): seen for job, seen in doubtful if seen}, record)
