"""A sweep's worker. It runs a job from a cold start, or a batch of jobs as copies of an original.

On a GPU the original stays before CUDA's start. On the simulator it moves on from fault to fault,
so that a trial costs only what follows its fault.
"""

import contextlib
import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vramlab.trials import observation
from vramlab.trials.copies import UnsafeError
from vramlab.trials.copies.original import AT_START, Original
from vramlab.trials.observation import Observation
from vramlab.trials.trial import Ending
from vramlab.workflows.sweep.faults import hash_step
from vramlab.workflows.sweep.repeats import Model, Repeats
from vramlab.workflows.sweep.settings import Job, SweepSettings

_LONGEST_LOOP = 100  # after which the original may move on


class Course(NamedTuple):
    """What the cold clean run did, which an original must do too."""

    calls: list[tuple[str, int, int]]  # each one's address, bytes and time in nanoseconds
    digest: int
    usual: frozenset[bytes]  # the keys of its origins


class Batch(NamedTuple):
    """With no jobs, it lets the original run to its end."""

    jobs: list[Job]  # in the program's order
    timeout: float
    course: Course | None = None  # for a worker's first


class Repeat(NamedTuple):
    """A trial that went as an earlier one did, but perhaps for what it printed."""

    model: int
    seconds: float
    stdout: str | None  # None if it is the model's
    stderr: str | None


class Copied(NamedTuple):
    seen: Observation
    name: int  # by which later trials of this worker refer to it


class Finished(NamedTuple):
    """An original that has run to its end."""

    copy: Observation  # with no fault
    itself: Observation | None


class BatchReply(NamedTuple):
    trials: list[Copied | Repeat | None]  # None for one that needs a cold start
    finished: list[Finished]
    why_unsafe: str = ""


class _Copier:
    def __init__(self, settings: SweepSettings, course: Course) -> None:
        self._settings, self._course = settings, course
        self._original: Original | None = None
        self._clean_copy: Observation | None = None
        self._finished: list[Finished] = []
        self._furthest = len(course.calls) if settings.plan.backend.simulated else 0
        self._position = 0  # the call that it has stopped before; 0 for CUDA's start
        self._passed = Counter[str]()  # the calls before that, by address
        self._digest = 0
        self._replayed_ns = 0  # by the copies from this stop, to reach their faults
        self._repeats = Repeats(course.usual)
        self._outputs: list[tuple[str, str]] = []  # of the models

    def close(self) -> None:
        if self._original:
            self._original.close()

    def _finish(self, timeout: float) -> None:
        original, copy, self._original, self._clean_copy = (
            self._original,
            self._clean_copy,
            None,
            None,
        )
        itself = original.finish(timeout) if original else None
        self._finished += [Finished(copy, itself)] if copy else []

    def _advance(self, original: Original, position: int, timeout: float) -> None:
        calls = self._course.calls[max(self._position - 1, 0) : max(position - 1, 0)]
        for address, size, _ in calls:
            self._passed[address] += 1
            self._digest = hash_step(hash_step(self._digest, int(address, 16)), size)
        try:
            original.advance(position or AT_START, timeout)
        except UnsafeError:
            self._furthest = self._position if position else self._furthest
            raise
        if original.session.status()["matches_digest"] != self._digest:
            raise UnsafeError("its calls differ from run to run")
        self._position, self._replayed_ns = position, 0

    def _start(self, timeout: float) -> Original:
        settings = self._settings
        original = self._original = Original(settings.command, settings.plan_for(Job(0, "", 0)))
        self._position, self._passed, self._digest = 0, Counter(), 0
        self._advance(original, 0, timeout)
        if self._furthest:
            self._advance(original, 1, timeout)
        original.prepare()
        copy = original.observe(original.run_copy(timeout))
        if why := copy.why_not_passed(settings.plan):
            raise UnsafeError(f"a copy failed with no fault: {why}")
        if copy.status["matches_digest"] != self._course.digest:
            raise UnsafeError("its calls differ from run to run")
        original.learn_from_clean_copy()
        self._clean_copy = copy
        return original

    def _count_replay(self, job: Job) -> int:
        """Returns the stop that would spare its copy that time."""
        calls, wanted = self._course.calls, min(job.ordinal, self._furthest)
        if wanted > self._position:
            self._replayed_ns += calls[wanted - 1][2] - calls[self._position - 1][2]
        return wanted

    def _prepare(self, job: Job, timeout: float) -> Original:
        """The original moves on once its copies have spent as long catching up as a stop takes."""
        original = self._original or self._start(timeout)
        wanted = self._count_replay(job)
        if wanted > self._position and self._replayed_ns > original.stopping_seconds * 1e9:
            self._advance(original, wanted, timeout)
        try:
            original.prepare(self._settings.rules_for(job), self._passed[job.faults[0].at])
        except UnsafeError:
            self._furthest = 0
            raise
        return original

    def _prepare_safely(self, job: Job, timeout: float) -> Original:
        """After a stop that is not safe, a new original stays at an earlier one."""
        while True:
            furthest = self._furthest
            try:
                return self._prepare(job, timeout)
            except UnsafeError:
                is_hopeless = self._furthest == furthest
                self._finish(timeout)
                if is_hopeless:
                    raise

    def _repeat(self, model: Model, seconds: float, stdout: str, stderr: str) -> Repeat:
        out, err = self._outputs[model.name]
        return Repeat(
            model.name,
            seconds,
            None if stdout == out else stdout,
            None if stderr == err else stderr,
        )

    def _read(self, original: Original, job: Job, ending: Ending) -> Copied | Model | None:
        """What the last copy has left: something new, an earlier trial's likeness, or a doubt."""
        status, fault = original.session.status(), job.faults[0]
        if status["processes"] > 1 or original.is_copy_doubtful():
            return None
        if fault.nth == 1 or len(job.faults) > 1 or ending.timed_out:
            return Copied(original.observe(ending, self._course.usual), -1)
        (counts,), chunks = status["rules"], original.chunks()
        ended = ending.status, status["crashes"], status["errno"]
        key = fault.at, job.mode, ended, counts["fired"], counts["absorbed"]
        if model := self._repeats.find(key, chunks):
            return model
        seen = original.observe(ending, self._course.usual)
        if seen.capture.tensors:  # such trials are few, and their captures large
            return Copied(seen, -1)
        self._repeats.add(len(self._outputs), key, chunks, counts_retries=bool(fault.within))
        self._outputs.append((seen.stdout, seen.stderr))
        return Copied(seen, len(self._outputs) - 1)

    def _run_alike(self, jobs: list[Job], timeout: float) -> Iterator[Copied | Repeat | None]:
        """These differ only in which of one stack's calls they fail."""
        waiting = deque(jobs)
        ending = None  # of the first waiting job, if its copy has run already
        while waiting:
            job = waiting.popleft()
            if not ending:
                original = self._prepare_safely(job, timeout)
                ending = original.run_copy(timeout)
            last, ending = ending, None
            found = self._read(original, job, last)
            if not isinstance(found, Model):
                yield found
                continue
            program, masks = original.program, found.masks(original.chunks())
            yield self._repeat(found, last.seconds, program.stdout.text(), program.stderr.text())
            if nths := [one.faults[0].nth for one in itertools.islice(waiting, _LONGEST_LOOP)]:
                repeated, ending = original.repeat_last_copy(last, masks, nths, timeout)
                for one in repeated:
                    self._count_replay(waiting.popleft())
                    yield self._repeat(found, *one)

    def _run_all(self, jobs: list[Job], timeout: float) -> list[Copied | Repeat | None]:
        def kind(job: Job) -> object:
            return job.mode, job.faults[0]._replace(nth=0), job.faults[1:]

        groups = (list(group) for _, group in itertools.groupby(jobs, kind))
        return [trial for group in groups for trial in self._run_alike(group, timeout)]

    def run(self, batch: Batch) -> BatchReply:
        try:
            trials = self._run_all(batch.jobs, batch.timeout)
        except UnsafeError as reason:
            self._finish(batch.timeout)
            return BatchReply([], [], str(reason))
        if not batch.jobs:
            self._finish(batch.timeout)
        finished, self._finished = self._finished, []
        return BatchReply(trials, finished)


Task = Job | Batch
Reply = Observation | BatchReply


@contextlib.contextmanager
def runner(settings: SweepSettings, usual: set[bytes]) -> Iterator[Callable[[Task], Reply]]:
    """`usual` holds the keys of the clean runs' origins, and learns those of this worker's."""
    copier: _Copier | None = None

    def run(task: Task) -> Reply:
        nonlocal copier
        if isinstance(task, Batch):
            copier = _Copier(settings, task.course) if task.course else copier
            return copier.run(task) if copier else BatchReply([], [])
        seen = observation.observe(settings.command, settings.plan_for(task), task.timeout, usual)
        usual.update(seen.origin_keys)
        return seen

    try:
        yield run
    finally:
        if copier:
            copier.close()
