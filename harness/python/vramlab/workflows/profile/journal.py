"""One process's trace, read through the profiler's library. <vramlab/profiler.h> has the types."""

import ctypes
import functools
import os
from ctypes import c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.results.profile import Work

DROP_REASONS = (
    *("call_limit", "record_limit", "buffer", "driver", "bad_device"),
    *("bad_time", "stray_marker", "no_memory", "corrupt"),
)
_KERNEL, _GRAPH = 1, 15


class Summary(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("start_ns", "end_ns", "monotonic_start_ns")),
        *((name, c_uint64) for name in ("calls", "records")),
        ("dropped", c_uint64 * len(DROP_REASONS)),
        *((name, c_uint32) for name in ("process", "cupti_version", "simulated", "cut_short")),
        ("warning", ctypes.c_char * 512),
    )


class _Total(ctypes.Structure):
    _fields_ = (
        ("type", c_uint32),
        *((name, c_char_p) for name in ("name", "source", "target")),
        *((name, c_uint64) for name in ("count", "bytes", "total_ns", "longest_ns")),
    )


_Visitor = ctypes.CFUNCTYPE(None, c_void_p, ctypes.POINTER(_Total))


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(native.directory() / "lib/libvramlab_profiler.so"))


def _call(name: str, *arguments: object) -> None:
    error = native.Error()
    if getattr(_library(), name)(*arguments, ctypes.byref(error)):
        raise VramlabError(str(error))


class Journal:
    def __init__(self, path: Path) -> None:
        self._handle, self.summary = c_void_p(), Summary()
        _call("vl_profile_load", os.fsencode(path), ctypes.byref(self._handle))
        _library().vl_profile_summarize(self._handle, ctypes.byref(self.summary))

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        _library().vl_profile_destroy(self._handle)

    def totals(self) -> tuple[list[Work], int, int]:
        """Then the launches that have no record, and the records that have no call."""
        rows = []

        def add(_: object, pointer: "ctypes._Pointer[_Total]") -> None:
            total = pointer.contents
            row: Work = {
                "name": os.fsdecode(total.name),
                "count": total.count,
                "total_ns": total.total_ns,
                "longest_ns": total.longest_ns,
            }
            if total.type not in (_KERNEL, _GRAPH):
                row["from"], row["to"] = total.source.decode() or None, total.target.decode()
                row["bytes"] = total.bytes
            rows.append(row)

        gaps = (c_uint64 * 2)()
        _call("vl_profile_totals", self._handle, _Visitor(add), None, gaps)
        return rows, gaps[0], gaps[1]

    def append_trace(self, descriptor: int, origin_ns: int) -> None:
        _call("vl_profile_append_trace", self._handle, descriptor, c_uint64(origin_ns))
