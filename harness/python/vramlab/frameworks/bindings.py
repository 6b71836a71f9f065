"""The one pool of this process, which vramlab.torch and vramlab.cupy put their framework on."""

import ctypes
import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vramlab.errors import VramlabError
from vramlab.machine import native

OUT_OF_MEMORY = 1


class Stats(NamedTuple):
    in_use_bytes: int
    reserved_bytes: int
    peak_in_use_bytes: int
    peak_reserved_bytes: int


def path() -> Path:
    return native.directory() / "lib/libvramlab_bindings.so"


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(path()))
    except OSError as error:
        raise VramlabError(
            f"cannot load the pool ({error}); in a checkout, "
            "VRAMLAB_NATIVE must name build/release/native"
        ) from error
    size, number, pointer = ctypes.c_size_t, ctypes.c_int, ctypes.c_void_p
    for name, result, arguments in (
        ("vl_binding_start", number, [ctypes.c_char_p, ctypes.c_uint64]),
        ("vl_binding_allocate", pointer, [size, number, pointer]),
        ("vl_binding_free", None, [pointer, size, number, pointer]),
        ("vl_binding_release", number, [number, pointer]),
        ("vl_binding_stats", number, [number, ctypes.c_bool, pointer]),
        ("vl_binding_has_started", ctypes.c_bool, []),
    ):
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def last_failure() -> tuple[int, str]:
    """The status and message of this thread's last failed call."""
    error = native.Error()
    return library().vl_binding_failure(ctypes.byref(error)), str(error)


def start(limit: int | None, options: Mapping[str, object]) -> ctypes.CDLL:
    """Later calls must repeat the first one's settings, or give none."""
    if limit is not None and not (isinstance(limit, int) and 0 < limit < 1 << 64):
        raise VramlabError(f"limit={limit!r}: give a number of bytes above 0, such as 8 << 30")
    words = (f"{name}={int(v) if isinstance(v, bool) else v}" for name, v in options.items())
    if library().vl_binding_start(os.fsencode(",".join(words)), limit or 0):
        raise VramlabError(last_failure()[1])
    return library()


def _started() -> ctypes.CDLL:
    if not library().vl_binding_has_started():
        raise VramlabError("the pool is not in use; call use_pool() first")
    return library()


def stats(device: int = 0, reset_peaks: bool = False) -> Stats:
    """With `reset_peaks`, the peaks start again once they have been read."""
    words = (ctypes.c_uint64 * len(Stats._fields))()
    if _started().vl_binding_stats(device, reset_peaks, words):
        raise VramlabError(f"there is no device {device}")
    return Stats._make(words)


def release() -> int:
    """Gives idle memory back to the driver, and returns how many bytes that was."""
    released = ctypes.c_uint64()
    if _started().vl_binding_release(-1, ctypes.byref(released)):
        raise VramlabError(last_failure()[1])
    return released.value
