"""A program that runs in the background, in a process group of its own, with its output kept."""

import contextlib
import errno
import os
import select
import time
from pathlib import Path

from vramlab.errors import VramlabError, did_you_mean
from vramlab.trials.session import Session
from vramlab.trials.spawn import spawn_in_new_session

KEPT_BYTES = 16 << 20
_TAIL_BYTES = 8192
_POLL_SECONDS = 0.05


class Output:
    """Its start, its end, and a digest of what follows the start, however much is written."""

    def __init__(self) -> None:
        self._start = bytearray()
        self._end = b""
        import hashlib  # it is slow to load, and `run` keeps no output

        self._rest = hashlib.sha256()
        self._overflow = 0

    def add(self, piece: bytes) -> None:
        room = KEPT_BYTES - len(self._start)
        self._start += piece[:room]
        self._rest.update(piece[room:])
        self._overflow += len(piece[room:])
        self._end = (self._end + piece)[-_TAIL_BYTES:]

    def copy(self) -> "Output":
        twin = Output()
        twin._start, twin._end = self._start.copy(), self._end
        twin._rest, twin._overflow = self._rest.copy(), self._overflow
        return twin

    def tail(self) -> str:
        return os.fsdecode(self._end)

    def text(self) -> str:
        left_out = f"\n[and {self._overflow} bytes more, sha256 {self._rest.hexdigest()}]\n"
        start = os.fsdecode(bytes(self._start))
        return start + left_out + self.tail() if self._overflow else start


class Background:
    def __init__(
        self,
        command: list[str],
        session: Session,
        stdin: str = os.devnull,
        merge_output: bool = False,
    ) -> None:
        environment = session.environment(command[0])
        self.session = session
        self.stdout, self.stderr = Output(), Output()
        (self._stdout, out), (self._stderr, err) = os.pipe(), os.pipe()
        self._pipes = {self._stdout, self._stderr}
        try:
            errors = out if merge_output else err
            self.pid = spawn_in_new_session(command, environment, stdin, out, errors)
        except OSError as error:
            self.close()
            raise cannot_start(command[0], error) from error
        finally:
            os.close(out)
            os.close(err)

    def __enter__(self) -> "Background":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pipes(self) -> tuple[int, int] | None:
        """Of stdout and stderr, unless the program has closed one."""
        return (self._stdout, self._stderr) if len(self._pipes) == 2 else None

    def close(self) -> None:
        while self._pipes:
            os.close(self._pipes.pop())

    def serve(self, seconds: float, *also: int) -> bool:
        """Waits once for output or a question; returns whether there was any output."""
        questions, files = self.session.socket, select.poll()
        for file in (*self._pipes, questions.fileno(), *also):
            files.register(file, select.POLLIN)
        ready = {file for file, _ in files.poll(max(seconds, 0) * 1000)}
        if questions.fileno() in ready:
            questions.answer()
        pipes = ready & self._pipes
        for pipe in pipes:
            if piece := os.read(pipe, 1 << 16):
                (self.stdout if pipe == self._stdout else self.stderr).add(piece)
            else:
                self._pipes.remove(pipe)
                os.close(pipe)
        return bool(pipes)

    def drain(self) -> None:
        """Reads what is in the pipes, and gives up on a writer that has got away."""
        patience = time.monotonic() + 1
        while self.serve(0) and time.monotonic() < patience:
            pass

    def wait(self, pid: int, deadline: float) -> int | None:
        """A child's exit code, or minus its signal; None at the deadline or a stop."""
        handles, pause, questions = [], 0.001, self.session.socket
        answered, was_stopped = questions.answering_seconds, questions.stopped
        with contextlib.suppress(OSError, AttributeError):  # without it, we poll
            handles, pause = [os.pidfd_open(pid)], _POLL_SECONDS
        try:
            while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
                left = deadline + questions.answering_seconds - answered - time.monotonic()
                if left <= 0 or questions.stopped != was_stopped:
                    return None
                self.serve(min(left, pause), *handles)
                pause = min(pause * 1.25, _POLL_SECONDS)
            return os.waitstatus_to_exitcode(ended[1])
        finally:
            for handle in handles:
                os.close(handle)


def cannot_start(program: str, error: OSError) -> VramlabError:
    if error.errno == errno.ENOEXEC:
        return VramlabError(
            f"'{program}' is not a program: give it a #! line, or name its interpreter"
        )
    if error.errno != errno.ENOENT:
        cure = "it is a directory" if Path(program).is_dir() else "is it executable?"
        return VramlabError(f"cannot run '{program}': {error.strerror}; {cure}")
    if Path(program).is_file():
        cure = (
            "the interpreter that it names is missing"
            if "/" in program
            else f"did you mean './{program}'?"
        )
        return VramlabError(f"cannot run '{program}'; {cure}")
    folder, slash, _ = program.rpartition("/")
    names: list[str] = []
    for directory in [folder or "/"] if slash else os.get_exec_path():
        with contextlib.suppress(OSError):
            names += [folder + slash + entry.name for entry in Path(directory).iterdir()]
    hint = did_you_mean(program, names, cutoff=0.7) or "; check its path, and PATH"
    return VramlabError(f"the program '{program}' was not found{hint}")
