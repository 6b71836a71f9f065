"""Runs copies one after another from C, for as long as they all go as one model did.

copier/loop/loop.c is the other end of this.
"""

import ctypes
import functools
from collections.abc import Sequence
from typing import NamedTuple

from vramlab.machine import native

_OUTPUT_BYTES = 1 << 18
_Number, _Pointer = ctypes.c_int64, ctypes.c_void_p


class Piece(ctypes.Structure):
    """Bytes of a file. A check reads `room` bytes, and ignores the bits clear in `mask`."""

    _fields_ = (
        *((name, _Number) for name in ("file", "offset", "length", "room")),
        *((name, ctypes.c_char_p) for name in ("bytes", "mask")),
    )


class _Trial(ctypes.Structure):
    _fields_ = (("nth", _Number), ("nanoseconds", _Number), ("output_ends", _Number * 2))


class Loop(ctypes.Structure):
    _fields_ = (
        *((name, _Pointer) for name in ("restore", "session", "before", "model")),
        *((name, ctypes.POINTER(Piece)) for name in ("put_back", "checked")),
        *((name, _Number) for name in ("put_back_count", "checked_count", "line", "listener")),
        ("pipes", _Number * 2),
        ("model_status", _Number),
        ("outputs", _Pointer * 2),
        *((name, _Number) for name in ("output_room", "pid", "has_ended", "status")),
    )


class Looped(NamedTuple):
    seconds: float
    stdout: bytes  # since the stop
    stderr: bytes


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(native.directory() / "lib/libvramlab_loop.so"))
    library.vl_run_repeats.restype = _Number
    library.vl_run_repeats.argtypes = [ctypes.POINTER(Loop), ctypes.POINTER(_Trial), _Number]
    return library


@functools.cache
def _outputs() -> "list[ctypes.Array[ctypes.c_char]]":
    return [ctypes.create_string_buffer(_OUTPUT_BYTES) for _ in range(2)]


def run(
    loop: Loop, put_back: Sequence[Piece], checked: Sequence[Piece], nths: Sequence[int]
) -> tuple[list[Looped], Looped | None]:
    """The trials that went as the model did, and the next one if that has been started."""
    out, err = _outputs()
    loop.restore = ctypes.cast(native.core().vl_session_restore, _Pointer)
    loop.put_back, loop.put_back_count = (Piece * len(put_back))(*put_back), len(put_back)
    loop.checked, loop.checked_count = (Piece * len(checked))(*checked), len(checked)
    loop.outputs, loop.output_room = (ctypes.addressof(out), ctypes.addressof(err)), _OUTPUT_BYTES
    trials = (_Trial * len(nths))(*map(_Trial, nths))
    count = _library().vl_run_repeats(loop, trials, len(nths))
    looped, out_start, err_start = [], 0, 0
    for trial in trials[: count + bool(loop.pid)]:
        out_end, err_end = trial.output_ends
        outputs = out[out_start:out_end], err[err_start:err_end]
        looped.append(Looped(trial.nanoseconds / 1e9, *outputs))  # type: ignore[arg-type]
        out_start, err_start = out_end, err_end
    return looped[:count], looped[count] if loop.pid else None
