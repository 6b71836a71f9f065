"""Starts a program as the leader of a new session, with the signals of a fresh process.

os.posix_spawnp() cannot: the Pythons of conda and uv are built against a libc too old for its
`setsid`. subprocess.Popen() would hand on our blocked and ignored signals. So libc is called here.
"""

import ctypes
import os
import signal
from collections.abc import Iterable, Mapping

_SETSIGDEF, _SETSIGMASK, _SETSID = 0x04, 0x08, 0x80
_OPAQUE_BYTES = 512  # more than glibc's attributes, file actions or signal set take


def _strings(texts: Iterable[str]) -> "ctypes.Array[ctypes.c_char_p]":
    encoded = [*map(os.fsencode, texts), None]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def spawn_in_new_session(
    command: list[str], environment: Mapping[str, str], stdin: str, stdout: int, stderr: int
) -> int:
    """Returns its process id, or raises OSError."""
    libc, pid = ctypes.CDLL(None), ctypes.c_int()
    attributes, actions, signals = (ctypes.create_string_buffer(_OPAQUE_BYTES) for _ in range(3))
    libc.posix_spawnattr_init(attributes)
    libc.posix_spawnattr_setflags(attributes, _SETSIGDEF | _SETSIGMASK | _SETSID)
    libc.posix_spawnattr_setsigmask(attributes, signals)  # still empty
    for number in signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT:
        libc.sigaddset(signals, number)
    libc.posix_spawnattr_setsigdefault(attributes, signals)
    arguments = _strings(command)
    variables = _strings(f"{name}={value}" for name, value in environment.items())
    libc.posix_spawn_file_actions_init(actions)
    error = (
        libc.posix_spawn_file_actions_adddup2(actions, stdout, 1)
        or libc.posix_spawn_file_actions_adddup2(actions, stderr, 2)
        or libc.posix_spawn_file_actions_addopen(actions, 0, os.fsencode(stdin), os.O_RDONLY, 0)
        or libc.posix_spawnp(
            ctypes.byref(pid), arguments[0], actions, attributes, arguments, variables
        )
    )
    libc.posix_spawn_file_actions_destroy(actions)
    if error:
        raise OSError(error, os.strerror(error))
    return pid.value
