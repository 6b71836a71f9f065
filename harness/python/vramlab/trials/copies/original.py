"""The program that trials are copied from: started once, and moved on from one stop to the next."""

import contextlib
import ctypes
import functools
import os
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from vramlab.capture.stacks import resolver
from vramlab.errors import VramlabError
from vramlab.machine import layouts, native
from vramlab.machine.plan import Plan
from vramlab.trials import observation, process_tree
from vramlab.trials.copies import UnsafeError, inspection, loop
from vramlab.trials.copies.loop import Piece
from vramlab.trials.copies.paths import Paths
from vramlab.trials.copies.sources import ClockReadings, Sources
from vramlab.trials.observation import Observation
from vramlab.trials.session import Session
from vramlab.trials.trial import Ending

AT_START = 2**64 - 1  # the stop before CUDA starts; any other is one of the first rule's matches

_LISTS = ("loaded", "notes")  # files of the session that only grow
_FIRST_READ_BYTES = 4096
_SPARE_CHUNKS = 4  # that stay in the capture, empty, so that the next copy need not allocate them


class Repeated(NamedTuple):
    seconds: float
    stdout: str
    stderr: str


@functools.cache
def _core() -> ctypes.CDLL:
    core, pointer, number = native.core(), ctypes.c_void_p, ctypes.c_uint64
    core.vl_session_replace_rules.argtypes = [pointer, pointer, number, number, pointer]
    core.vl_session_reset_lock.argtypes = [pointer]
    core.vl_session_set_stop.argtypes = [pointer, number]
    return core


class Original:
    """The calling process must adopt orphans, and run nothing else while this one lives."""

    def __init__(self, command: list[str], plan: Plan) -> None:
        with contextlib.ExitStack() as resources:
            plan = plan._replace(is_copied=True, lists_files=True, survey=False)
            self.session = session = resources.enter_context(Session(plan, command))
            self._sources = Sources(session.directory, resolver(plan.own_code))
            self._capture, *self._lists = files = [
                os.open(session.directory / name, os.O_RDWR | os.O_CREAT, 0o600)
                for name in ("capture", *_LISTS)
            ]
            for file in (*files, self._sources.file):
                resources.callback(os.close, file)
            self._first_chunk, self._chunk_bytes = session.read_capture().layout
            resources.callback(observation.end_tree)
            _core().vl_session_set_stop(session.handle, AT_START)
            self.program = resources.enter_context(observation.start(command, session))
            self._resources = resources.pop_all()
        self._memory: int | None = None  # its own, as a file
        self._saved_memory: list[tuple[int, int, bytes]] = []
        self._harmless = inspection.our_files()
        self._saved_session, *self._loop_sessions = (
            ctypes.create_string_buffer(_core().vl_session_bytes()) for _ in range(3)
        )
        self._spared: Collection[int] = (self.program.pid,)
        self._paths = Paths((), ())
        self._seconds = 0.0  # that it has run for
        self._is_restored = True
        self._has_ended = False
        self._usual_readings: ClockReadings | None = None  # of a clean copy
        self._usually_left = 0  # the new paths that a clean copy leaves behind
        self._innocent_sources = b""
        self.stopping_seconds = 0.0  # that the last stop cost

    def close(self) -> None:
        self._resources.close()

    def _notes(self, start: int = 0) -> list[tuple[str, str]]:
        file = self._lists[-1]
        if (length := os.lseek(file, 0, os.SEEK_END) - start) <= 0:
            return []
        text = os.pread(file, length, start)
        return [(note[0], note[1:]) for note in os.fsdecode(text).split("\0") if note]

    def chunks(self) -> list[bytes]:
        """What the capture holds now."""
        chunks, offset = [], self._first_chunk
        while chunk := os.pread(self._capture, _FIRST_READ_BYTES, offset):
            length = layouts.TWO_WORDS.size + layouts.TWO_WORDS.unpack_from(chunk)[1]
            chunks.append(
                chunk[:length] if length <= len(chunk) else os.pread(self._capture, length, offset)
            )
            offset += self._chunk_bytes
        return chunks

    def _inspect(self, message: bytes) -> None:
        line, _, obstacle = message.decode().partition(" ")
        pid, status = self.program.pid, self.session.status()
        if status["processes"] > 1 or self.session.read_capture().processes[1].pid != pid:
            raise UnsafeError("it has more than one process")
        if obstacle:
            raise UnsafeError(obstacle)
        helpers = inspection.helpers_of(pid)
        self._spared = (pid, *helpers)
        written = inspection.written_files(pid, {*self._harmless, *helpers.values()}, int(line))
        inspection.check_timers(pid)
        self._save_memory(inspection.shared_memory(pid, self.session.directory))
        self._sources.check_original()
        self._paths = Paths(self._notes(), written)

    def _save_memory(self, ranges: list[range]) -> None:
        if ranges and self._memory is None:
            self._memory = os.open(f"/proc/{self.program.pid}/mem", os.O_RDWR)
            self._resources.callback(os.close, self._memory)
        if (file := self._memory) is not None:
            self._saved_memory = [
                (file, at.start, os.pread(file, len(at), at.start)) for at in ranges
            ]

    def _save(self) -> None:
        self.program.drain()
        _core().vl_session_save(self.session.handle, self._saved_session)
        self._saved_chunks, self._saved_sources = self.chunks(), self._sources.read()
        self._saved_sizes = [os.fstat(file).st_size for file in self._lists]
        self._saved_outputs = self.program.stdout.copy(), self.program.stderr.copy()
        self._has_read_clock = bool(self._sources.clock_readings())

    def _saved_pieces(self) -> list[tuple[int, int, bytes]]:
        """Files, offsets and what belongs there. Chunks that copies added are emptied."""
        first, step, kept = self._first_chunk, self._chunk_bytes, len(self._saved_chunks)
        count = (os.lseek(self._capture, 0, os.SEEK_END) - first) // step
        if count > kept + _SPARE_CHUNKS:
            os.ftruncate(self._capture, first + (count := kept) * step)
        chunks = self._saved_chunks + [bytes(layouts.TWO_WORDS.size)] * (count - kept)
        pieces = [(self._capture, first + at * step, chunk) for at, chunk in enumerate(chunks)]
        return [*pieces, *self._saved_memory, (self._sources.file, 0, self._saved_sources)]

    def _restore(self) -> None:
        """In place, since the files are mapped."""
        if self._is_restored:
            return
        self._is_restored = True
        _core().vl_session_restore(self.session.handle, self._saved_session)
        for file, offset, content in self._saved_pieces():
            os.pwrite(file, content, offset)
        for file, size in zip(self._lists, self._saved_sizes, strict=True):
            if os.lseek(file, 0, os.SEEK_END) != size:
                os.ftruncate(file, size)
        self.program.stdout, self.program.stderr = (one.copy() for one in self._saved_outputs)

    def _restore_paths(self) -> None:
        try:
            self._paths.restore()
        except OSError as error:
            raise UnsafeError(f"its file {error.filename} cannot be put back") from error

    def _run_on(self, stop: int, timeout: float) -> tuple[int | None, float]:
        """Returns its status, if it has ended, and when it would have started had it not waited."""
        questions = self.session.socket
        started, answered = time.monotonic() - self._seconds, questions.answering_seconds
        if questions.stopped:
            self._restore()
            _core().vl_session_set_stop(self.session.handle, stop)
            with contextlib.closing(questions.stopped[0]) as line, contextlib.suppress(OSError):
                line.sendall(b"c")
            questions.stopped = None
        status = self.program.wait(self.program.pid, started + timeout)
        self._seconds = time.monotonic() - started - questions.answering_seconds + answered
        self._has_ended = not questions.stopped or status is not None
        return status, started

    def advance(self, stop: int, timeout: float) -> None:
        """The first stop is AT_START."""
        self._restore_paths()
        self._run_on(stop, timeout)
        self._paths = Paths((), ())
        if self._has_ended or not self.session.socket.stopped:
            raise UnsafeError("it does not run the same way each time")
        started = time.monotonic()
        try:
            self._inspect(self.session.socket.stopped[1])
        except OSError as error:
            raise UnsafeError(f"it cannot be inspected ({error.strerror})") from error
        self._save()
        self.stopping_seconds = time.monotonic() - started

    def finish(self, timeout: float) -> Observation | None:
        """Lets it run to its end, which also has it remove its temporary files. Returns None if it
        had ended, or if its files are no longer as it left them."""
        with contextlib.closing(self):
            if self._has_ended:
                return None
            is_undisturbed = False
            with contextlib.suppress(UnsafeError):
                self._restore_paths()
                is_undisturbed = True
            status, started = self._run_on(0, timeout)
            ending = observation.conclude(self.program, status, started, timeout)
            return self.observe(ending) if is_undisturbed else None

    def prepare(self, rules: Sequence[str] = (), matched: int = 0, limit: str = "") -> None:
        """For the next copy. `matched` calls from the first rule's stack lie before the stop."""
        self._restore()
        self._restore_paths()
        self._is_restored, self._last_rules = False, (rules, matched)
        if limit:
            self.session.set_limit(limit)
        if rules:
            texts, error = (ctypes.c_char_p * len(rules))(*map(os.fsencode, rules)), native.Error()
            if _core().vl_session_replace_rules(
                self.session.handle, texts, len(rules), matched, ctypes.byref(error)
            ):
                raise VramlabError(str(error))

    def _start_copy(self) -> int:
        assert self.session.socket.stopped
        line = self.session.socket.stopped[0]
        with contextlib.suppress(OSError):
            line.sendall(b"f")
            if (pid := int.from_bytes(line.recv(4), "little", signed=True)) > 0:
                return pid
        raise UnsafeError("it could not be copied")

    def _conclude(self, status: int | None, started: float, timeout: float) -> Ending:
        ending = observation.conclude(self.program, status, started, timeout, self._spared)
        _core().vl_session_reset_lock(self.session.handle)
        return ending

    def run_copy(self, timeout: float) -> Ending:
        """After prepare(). What the copy leaves stays until the next call of that."""
        started = time.monotonic() - self._seconds
        status = self.program.wait(self._start_copy(), started + timeout)
        return self._conclude(status, started, timeout)

    def _likeness(self, masks: Sequence[bytes], children: int) -> list[Piece]:
        """What the next copies must leave, to have gone as the last one did."""
        first, step, chunks = self._first_chunk, self._chunk_bytes, self.chunks()
        pieces = [
            Piece(self._capture, first + index * step, len(chunk), len(chunk), chunk, mask)
            for index, (chunk, mask) in enumerate(zip(chunks, masks, strict=True))
        ]
        pieces.append(Piece(self._capture, first + len(chunks) * step, 0, 1))
        pieces.append(Piece(self._lists[-1], self._saved_sizes[-1], 0, 1))
        pids = os.pread(children, _FIRST_READ_BYTES, 0)
        pieces.append(Piece(children, 0, len(pids), len(pids) + 1, pids))
        if self._has_read_clock:
            table = self._sources.read()
            pieces.append(Piece(self._sources.file, 0, len(table), len(table), table))
        return pieces

    def repeat_last_copy(
        self, last: Ending, masks: Sequence[bytes], nths: Sequence[int], timeout: float
    ) -> tuple[list[Repeated], Ending | None]:
        """Runs the last copy's rule with each `nth`, until a copy goes otherwise. `masks` has the
        bits that matter in each chunk of the capture. Returns the copies that went alike, and the
        ending of the one that did not, whose files are left as run_copy() leaves them."""
        handle, stopped, pipes = (
            self.session.handle,
            self.session.socket.stopped,
            self.program.pipes,
        )
        if self._paths or self._notes(self._saved_sizes[-1]) or not stopped or not pipes:
            return [], None
        model, before = self._loop_sessions
        with process_tree.list_of_children() as children:
            checked = self._likeness(masks, children.fileno())
            _core().vl_session_save(handle, model)
            self.prepare(*self._last_rules)
            _core().vl_session_save(handle, before)
            settings = loop.Loop(
                session=handle,
                before=ctypes.addressof(before),
                model=ctypes.addressof(model),
                line=stopped[0].fileno(),
                listener=self.session.socket.fileno(),
                pipes=pipes,
                model_status=last.status,
            )
            put_back = [Piece(*place, len(text), 0, text) for *place, text in self._saved_pieces()]
            alike, other = loop.run(settings, put_back, checked, nths)
        earlier = self.program.stdout.text(), self.program.stderr.text()
        repeated = [
            Repeated(
                self._seconds + seconds,
                earlier[0] + os.fsdecode(out),
                earlier[1] + os.fsdecode(err),
            )
            for seconds, out, err in alike
        ]
        if not other:
            return repeated, None
        self.program.stdout.add(other.stdout)
        self.program.stderr.add(other.stderr)
        started = time.monotonic() - self._seconds - other.seconds
        status = settings.status
        if not settings.has_ended:
            status = self.program.wait(settings.pid, started + timeout)
        return repeated, self._conclude(status, started, timeout)

    def observe(self, ending: Ending, usual: Collection[bytes] = ()) -> Observation:
        return observation.collect(self.program, ending, False, usual)

    def learn_from_clean_copy(self) -> None:
        """That is the last one."""
        self._usually_left = len(self._paths.left_behind(self._notes(self._saved_sizes[-1])))
        self._usual_readings = self._sources.clock_readings()

    def is_copy_doubtful(self) -> bool:
        """Whether the last copy did what only a cold run can be trusted with: it used a thread's
        id, or its failure path read the clock, perhaps to compare it with an earlier reading."""
        if self._usual_readings is None:
            return False
        if notes := self._notes(self._saved_sizes[-1]):
            # A cold start would have come upon it, and might have cleared it.
            if len(left := self._paths.left_behind(notes)) > self._usually_left:
                raise UnsafeError(f"a failure leaves {left[0]} behind")
            if any(kind == "D" for kind, _ in notes):
                return True
        if not self._has_read_clock:
            return False
        if (table := self._sources.read()) != self._innocent_sources:
            if self._sources.clock_readings() - self._usual_readings:
                return True
            self._innocent_sources = table
        return False
