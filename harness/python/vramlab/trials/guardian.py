"""Ends the processes of a vramlab that was killed, and so could not end them itself.

A shell waits for a line on a pipe. If the pipe closes without one, it runs orphans.py.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from vramlab.base.scratch import own_prefix

# The second shell leaves this process's tree, where it would count as one of the program's.
_WAIT = 'exec 3<&0; (read -r line <&3 || exec "$@") &'


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """Enter it before this process adopts orphans."""
    script = str(Path(__file__).with_name("orphans.py"))
    words = ["sh", "-c", _WAIT, "sh", sys.executable, "-IS", script, own_prefix()]
    reading, writing = os.pipe()
    streams = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)]
    # The first process of a container adopts every orphan, and takes them all along when it dies.
    if os.getpid() != 1:
        with contextlib.suppress(OSError):
            actions = [(os.POSIX_SPAWN_DUP2, reading, 0), *streams]
            os.waitpid(os.posix_spawn("/bin/sh", words, {}, file_actions=actions, setpgroup=0), 0)
    try:
        yield
    finally:
        os.write(writing, b"\n")
        os.close(writing)
        os.close(reading)
