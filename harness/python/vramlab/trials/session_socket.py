"""Answers the questions of a session's processes. The C end is core/session_socket.h."""

import _socket  # `socket` would add several milliseconds to every start
import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path

_PATIENCE_SECONDS = 10

Line = _socket.socket


def _read_message(line: Line) -> bytes:
    """Up to a zero byte, for a peer that then waits."""
    message = b""
    while not message.endswith(b"\0") and (piece := line.recv(1)):
        message += piece
    return message.removesuffix(b"\0")


class SessionSocket:
    def __init__(self, own_code: tuple[str, ...]) -> None:
        self._own_code = own_code
        self._listener = Line(_socket.AF_UNIX, _socket.SOCK_STREAM | _socket.SOCK_NONBLOCK)
        self.answering_seconds = 0.0  # our time, which deadlines leave out
        self.stopped: tuple[Line, bytes] | None = None  # a process that waits for its next order
        self.on_order: Callable[[Line, bytes], bytes] | None = None  # from `vramlab ctl`

    def listen(self, directory: Path) -> None:
        folder = os.open(directory, os.O_PATH)  # its path may be longer than a socket's can be
        try:
            self._listener.bind(f"/proc/self/fd/{folder}/socket")
        finally:
            os.close(folder)
        self._listener.listen(512)

    def fileno(self) -> int:
        return self._listener.fileno()

    def close(self) -> None:
        self._listener.close()

    def announce_by_signal(self, wanted: bool) -> None:
        """With SIGIO, for a caller that waits for signals and not for files."""
        fcntl.fcntl(self, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self, fcntl.F_SETFL, os.O_NONBLOCK | (os.O_ASYNC if wanted else 0))

    def answer(self) -> None:
        """All that are waiting."""
        start = time.monotonic()
        self._answer_all()
        self.answering_seconds += time.monotonic() - start

    def _answer_all(self) -> None:
        while True:
            try:
                descriptor, _ = self._listener._accept()  # type: ignore[attr-defined]
            except BlockingIOError:
                return
            line = Line(fileno=descriptor)
            line.settimeout(_PATIENCE_SECONDS)
            try:
                question = _read_message(line)
                if question.startswith(b"F"):
                    self.stopped = line, question[1:]
                    continue
                if question.startswith(b"C") and self.on_order:
                    line.sendall(self.on_order(line, question[1:]))
                elif question.startswith(b"T"):
                    from vramlab.frameworks import torch_values

                    line.sendall(torch_values.answer(question[1:]))
                elif question.startswith(b"P"):
                    from vramlab.frameworks import torch_pool

                    line.sendall(torch_pool.answer(question[1:]))
                else:
                    frames = b"".join(iter(lambda: line.recv(65536), b""))  # noqa: B023
                    line.sendall(self._reply(question, frames))
            except (OSError, ValueError):
                pass  # the process was killed while it asked
            line.close()

    def _reply(self, question: bytes, frames: bytes) -> bytes:
        from vramlab.capture.stacks import resolver

        fields = [os.fsdecode(field) for field in frames.split(b"\0")[:-1]]
        stack = tuple(zip(fields[::3], fields[1::3], map(int, fields[2::3]), strict=True))
        stacks = resolver(self._own_code)
        if question.startswith(b"?"):
            return b"1" if stacks.fits(stack, os.fsdecode(question[1:])) else b"0"
        return os.fsencode(stacks.site(stack).name)
