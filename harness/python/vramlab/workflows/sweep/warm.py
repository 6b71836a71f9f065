"""Runs a sweep's trials as copies, and checks what it can of them against cold runs."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection

from vramlab.trials.copies import UnsafeError
from vramlab.trials.expected_output import is_alike
from vramlab.trials.observation import Observation
from vramlab.trials.workers import Workers
from vramlab.workflows.sweep.faults import address_of
from vramlab.workflows.sweep.judge import Judge
from vramlab.workflows.sweep.runner import (
    Batch,
    BatchReply,
    Copied,
    Course,
    Finished,
    Repeat,
    Reply,
    Task,
)
from vramlab.workflows.sweep.settings import Job

_BATCH_SECONDS = 0.05
_MORE_CLEAN_RUNS = 2


def course_of(clean: Observation) -> Course:
    origins = {(call.process, call.origin) for call in clean.calls}
    addresses = {key: address_of(clean.capture.stack_of(*key)) for key in origins}
    calls = [
        (addresses[call.process, call.origin], call.bytes, call.time_ns) for call in clean.calls
    ]
    return Course(calls, clean.status["matches_digest"], clean.origin_keys)


def seconds_after_stops(clean: Observation, jobs: list[Job], is_simulated: bool) -> float:
    """What the clean run spent from each job's stop to its end, summed."""
    stops = (clean.calls[job.ordinal - 1 if is_simulated else 0].time_ns for job in jobs)
    return sum(clean.ending.at - stop / 1e9 for stop in stops)


class WarmRound:
    """Each worker starts an original, copies it for its share of the jobs, and lets it end."""

    def __init__(self, workers: Workers[Task, Reply], course: Course, judge: Judge) -> None:
        self._workers, self._course, self._judge = workers, course, judge
        self._finished: list[Finished] = []
        self._why_unsafe = ""

    def _accept(self, reply: Reply) -> BatchReply:
        assert isinstance(reply, BatchReply)
        self._finished += reply.finished
        self._why_unsafe = self._why_unsafe or reply.why_unsafe
        return reply

    def _batch(self, jobs: list[Job], is_first: bool) -> Batch:
        """Stacks are slow to send, and a worker needs none."""
        bare = [Job(job.ordinal, job.mode, 0, job.faults) for job in jobs]
        return Batch(bare, self._judge.deadline, self._course if is_first else None)

    def run(
        self, jobs: list[Job], at_once: int
    ) -> Iterator[tuple[Connection, Job, Copied | Repeat | None]]:
        """Raises UnsafeError only once every original has ended."""
        # An original costs as much as a cold run.
        hired = self._workers.hire(min(at_once, math.ceil(len(jobs) / 2)))
        waiting = deque(jobs)
        given: dict[Connection, tuple[list[Job], float]] = {}

        def give(worker: Connection, most: float, is_first: bool = False) -> None:
            size = math.ceil(min(most, len(waiting) / len(hired))) if not self._why_unsafe else 0
            share = [waiting.popleft() for _ in range(size)]
            given[worker] = share, time.monotonic()
            self._workers.give(worker, self._batch(share, is_first))

        for worker in hired:
            give(worker, 1, is_first=True)
        for worker, _, answer in self._workers.answers():
            reply, (share, started) = self._accept(answer), given[worker]
            if share:  # the worker goes on while its trials are judged
                give(worker, len(share) * min(_BATCH_SECONDS / (time.monotonic() - started), 8))
            if not self._why_unsafe:
                yield from ((worker, *pair) for pair in zip(share, reply.trials, strict=True))
        if self._why_unsafe:
            raise UnsafeError(self._why_unsafe)

    def _check_output(self, seen: Observation, who: str, run_clean: Callable[[], object]) -> None:
        output, is_exact = self._judge.output, self._judge.settings.plan.backend.simulated

        def difference() -> str | None:
            counts = is_exact or output.differs_beyond_fractions(seen.stdout)
            return output.difference(seen.stdout) if counts else None

        for _ in range(_MORE_CLEAN_RUNS):
            if difference():
                run_clean()
        if found := difference():
            raise UnsafeError(f"{who} is not like a cold run: {found}")

    def check(self, run_clean: Callable[[], object]) -> None:
        """Holds each original, and its copy with no fault, to the cold clean runs."""
        judge = self._judge
        for copy, itself in self._finished:
            if itself and (why := itself.why_not_passed(judge.settings.plan)):
                raise UnsafeError(f"after its copies had run, {why}")
            if itself and itself.status["matches_digest"] != self._course.digest:
                raise UnsafeError("its calls differ from run to run")
            if not judge.ends_as_usual(copy):
                raise UnsafeError("a copy ends otherwise than a cold run")
            # If these two agree, then copying changed nothing, and the original is a clean run.
            if itself and is_alike(copy.stdout, itself.stdout):
                if judge.output.has_same_outline(itself.stdout):
                    judge.output.learn(itself.stdout)
            elif itself and not judge.output.has_same_outline(itself.stdout):
                self._check_output(itself, "after its copies had run, it", run_clean)
            self._check_output(copy, "a copy", run_clean)
