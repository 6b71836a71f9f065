"""Runs a worker's jobs, each from the program's start or as a copy of it stopped at the fault.

core/fork_point.h is the program's end of this.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from vramlab.trials import observation, process_tree
from vramlab.trials.observation import Observation
from vramlab.trials.session import Session
from vramlab.trials.session_socket import read_message
from vramlab.workflows.sweep.settings import Job, SweepSettings

FINISH = "finish"  # a mode: lets the original run on to its end, with no fault

_HARMLESS_FILES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")


class WorkerReply(NamedTuple):
    seen: Observation | None  # None only when there was no original to finish
    forked: bool = False
    why_not_forked: str | None = None


class _UnsafeError(Exception):
    pass


def _our_files() -> set[str]:
    """The program's output pipes, and whatever every trial inherits, forked or not."""
    targets = set(_HARMLESS_FILES)
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):  # one was the listing's own
            targets.add(str(link.readlink()))
    return targets


def _shared_file(process: Path, ours: set[str], line: int) -> str | None:
    for link in (process / "fd").iterdir():
        target = str(link.readlink())
        if int(link.name) == line or target in ours:
            continue
        opened_to_write = link.lstat().st_mode & 0o200
        if opened_to_write or not (link.is_file() or link.is_dir()):
            return target
    return None


def _shared_mapping(process: Path, directory: Path) -> str | None:
    for row in (process / "maps").read_text(errors="replace").splitlines():
        _, access, _, _, _, *name = row.split(maxsplit=5)
        if access[1::2] == "ws" and not "".join(name).startswith(f"{directory.resolve()}/"):
            return "".join(name) or "anonymous memory"
    return None


class _Original:
    """The program, started once and moved on from one stop to the next."""

    def __init__(self, settings: SweepSettings, usual: set[bytes]) -> None:
        self._usual = usual
        with contextlib.ExitStack() as resources:
            plan = settings.plan_for(Job(0, "", 0))
            self._session = resources.enter_context(Session(plan, settings.command))
            resources.callback(observation.end_tree)
            self._session.steer(stop_before=1)
            self._program = resources.enter_context(
                observation.start(settings.command, self._session)
            )
            self.close = resources.pop_all().close
        self._harmless = _our_files()
        self.position = 0  # the ordinal that it has stopped before
        self._seconds = 0.0  # that it has run for

    def _check_safety(self, line: int) -> None:
        program, process = self._program, Path(f"/proc/{self._program.pid}")
        if process_tree.descendants(program.pid) or self._session.status()["processes"] > 1:
            raise _UnsafeError("the command has more than one process")
        try:
            if (threads := len(list((process / "task").iterdir()))) > 1:
                raise _UnsafeError(f"the program has {threads} threads")
            if shared := _shared_file(process, self._harmless, line):
                raise _UnsafeError(f"the program has {shared} open, which its copies would share")
            if shared := _shared_mapping(process, self._session.directory):
                raise _UnsafeError(f"the program maps {shared}, which its copies would share")
            if (process / "timers").exists() and (process / "timers").read_text():
                raise _UnsafeError("the program has a timer, which its copies would lack")
        except OSError as error:
            raise _UnsafeError(f"the program cannot be inspected ({error.strerror})") from error

    def advance(self, ordinal: int, timeout: float) -> Observation | None:
        """Runs it to the stop before this call, or for 0 to its end. Says if it has ended."""
        program, questions = self._program, self._session.socket
        started = time.monotonic() - self._seconds
        if questions.stopped:
            self._session.steer(stop_before=ordinal)
            with contextlib.closing(questions.stopped[0]) as line, contextlib.suppress(OSError):
                line.sendall(b"c")
            questions.stopped = None
        status = program.wait(program.pid, started + timeout)
        if not questions.stopped:
            ending = observation.conclude(program, status, started, timeout)
            return observation.collect(program, ending, with_calls=True)
        if status is not None:
            raise _UnsafeError("the command has more than one process")
        self._seconds = time.monotonic() - started
        self.position = ordinal or 1
        self._check_safety(questions.stopped[1])
        program.drain()
        return None

    def _start_copy(self) -> int:
        assert self._session.socket.stopped
        line = self._session.socket.stopped[0]
        with contextlib.suppress(OSError, ValueError):
            line.sendall(b"f")
            if (pid := int(read_message(line)[1:])) > 0:
                return pid
        raise _UnsafeError("the program could not be copied")

    def run_copy(self, job: Job) -> Observation:
        session, program = self._session, self._program
        files = {name: (session.directory / name).read_bytes() for name in ("session", "capture")}
        outputs = program.stdout.copy(), program.stderr.copy()
        within = job.faults[0].within if job.faults else 0
        session.steer(**{"start" if job.mode == "from" else "nth": job.ordinal}, within=within)
        started = time.monotonic() - self._seconds
        status = program.wait(self._start_copy(), started + job.timeout)
        ending = observation.conclude(program, status, started, job.timeout, spared=program.pid)
        session.reset_lock()
        seen = observation.collect(program, ending, not job.faults, self._usual)
        program.stdout, program.stderr = outputs
        for name, content in files.items():
            with (session.directory / name).open("r+b") as file:  # in place: it is mapped
                file.write(content)
                file.truncate()
        return seen


class _Runner:
    def __init__(self, settings: SweepSettings, usual: set[bytes]) -> None:
        self._settings, self._usual = settings, usual
        self._original: _Original | None = None
        self._why_not_forked: str | None = None

    def close(self) -> None:
        if self._original:
            self._original.close()
        self._original = None

    def _run_forked(self, job: Job) -> WorkerReply:
        if self._original and 0 < job.ordinal < self._original.position:
            self.close()
        ended = None
        if not self._original:
            self._original = _Original(self._settings, self._usual)
            ended = self._original.advance(1, job.timeout)
        if not ended and (job.mode == FINISH or job.ordinal > self._original.position):
            ended = self._original.advance(job.ordinal, job.timeout)
        if not ended:
            return WorkerReply(self._original.run_copy(job), forked=True)
        self.close()
        return WorkerReply(ended, forked=True)

    def run(self, job: Job) -> WorkerReply:
        reply = self._run(job)
        self._usual.update(reply.seen.origin_keys if reply.seen else ())
        return reply

    def _run(self, job: Job) -> WorkerReply:
        if job.mode == FINISH and not self._original:
            return WorkerReply(None)
        if job.faults and not job.is_fixed:  # only a count of calls says where to stop
            self.close()
        elif self._settings.fork and not self._why_not_forked:
            try:
                return self._run_forked(job)
            except _UnsafeError as reason:
                self._why_not_forked = str(reason)
                self.close()
        settings = self._settings
        seen = observation.observe(
            settings.command, settings.plan_for(job), job.timeout, self._usual
        )
        return WorkerReply(seen, why_not_forked=self._why_not_forked)


@contextlib.contextmanager
def runner(settings: SweepSettings, usual: set[bytes]) -> Iterator[Callable[[Job], WorkerReply]]:
    """`usual` holds the keys of the clean runs' origins, and learns those of this worker's."""
    with contextlib.closing(_Runner(settings, usual)) as made:
        yield made.run
