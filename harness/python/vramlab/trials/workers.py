"""Processes that each run one trial at a time, so that a trial's tree is all of a worker's."""

import contextlib
import os
import resource
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, Pipe, wait
from typing import Generic, NoReturn, TypeVar, cast

from vramlab.errors import UnexercisedError, VramlabError
from vramlab.trials import process_tree
from vramlab.trials.copies import UnsafeError

Job = TypeVar("Job")
Answer = TypeVar("Answer")
Service = Callable[[], contextlib.AbstractContextManager[Callable[[Job], Answer]]]


def _end_once(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second must not cut the tidying short
    raise SystemExit


def _work(line: Connection, service: Service[Job, Answer]) -> None:
    signal.signal(signal.SIGTERM, _end_once)
    os.setsid()  # the terminal's signals are the parent's to act on
    process_tree.end_with_parent()
    process_tree.adopt_orphans()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    with service() as run, contextlib.suppress(EOFError, ConnectionError):
        while True:
            job = line.recv()
            try:
                line.send(run(job))
            except (VramlabError, UnsafeError, OSError) as error:
                line.send(error)


class Workers(Generic[Job, Answer]):
    """A worker is known by its end of a pipe. If we are killed, they still end their trials."""

    def __init__(self, count: int, service: Service[Job, Answer]) -> None:
        self._service = service
        self._count = count
        self._pids: dict[Connection, int] = {}
        self._busy: dict[Connection, Job] = {}
        self._done: deque[tuple[Connection, Job, Answer]] = deque()

    def __enter__(self) -> "Workers[Job, Answer]":
        process_tree.adopt_orphans()
        process_tree.exit_on_termination()
        return self

    def __exit__(self, *_: object) -> None:
        with _signals_held():
            for pid in self._pids.values():
                os.kill(pid, signal.SIGTERM)
            for line, pid in self._pids.items():
                line.close()
                os.waitpid(pid, 0)
            process_tree.end_descendants()  # of a worker that was killed

    def _hire(self) -> None:
        ours, theirs = Pipe()
        with _signals_held():
            pid = os.fork()
            if not pid:
                try:
                    for line in (ours, *self._pids):
                        line.close()
                    _work(theirs, self._service)
                except Exception:  # noqa: BLE001
                    traceback.print_exc()
                finally:
                    os._exit(0)
            self._pids[ours] = pid
        theirs.close()

    def hire(self, count: int) -> list[Connection]:
        while len(self._pids) < min(count, self._count):
            self._hire()
        return list(self._pids)[:count]

    def give(self, worker: Connection, job: Job) -> None:
        self._busy[worker] = job
        with contextlib.suppress(ConnectionError):  # which receiving then reports
            worker.send(job)

    def _receive(self) -> None:
        for worker in cast(list[Connection], wait(list(self._busy))):
            try:
                answer = worker.recv()
            except (EOFError, ConnectionError):
                raise UnexercisedError(
                    "a process of vramlab's was killed; does the program signal its parent, or is "
                    "the host out of memory?"
                ) from None
            job = self._busy.pop(worker)
            if isinstance(answer, Exception):
                raise answer
            self._done.append((worker, job, answer))

    def answers(self) -> Iterator[tuple[Connection, Job, Answer]]:
        """Until no worker is busy."""
        while self._busy or self._done:
            if not self._done:
                self._receive()
            yield self._done.popleft()

    def map(
        self, jobs: Iterable[Job], at_once: int = 0
    ) -> Iterator[tuple[Connection, Job, Answer]]:
        """Starts jobs in order. A worker stays idle while its answer is being looked at."""
        waiting = deque(jobs)
        for worker in self.hire(min(at_once or self._count, len(waiting))):
            self.give(worker, waiting.popleft())
        for worker, job, answer in self.answers():
            yield worker, job, answer
            if waiting:
                self.give(worker, waiting.popleft())

    def alone(self, job: Job, worker: Connection | None = None) -> Answer:
        """Waits for the others' jobs to end, and then runs this one on an idle worker."""
        while self._busy:
            self._receive()
        self.give(worker or self.hire(1)[0], job)
        self._receive()
        return self._done.pop()[2]


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
