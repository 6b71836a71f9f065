"""Finds in a capture why a trial proves nothing."""

from __future__ import annotations

import errno
import os
from pathlib import Path
from typing import TYPE_CHECKING

from vramlab.analysis.reads import uncomputed_reads
from vramlab.capture.reader import Capture

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.status import SessionStatus

NVIDIA_LIBRARIES = ("libcu", "libnv", "libnpp", "libnccl")
RELINK = (
    "relink it with `-cudart shared` (in CMake, -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared), leave it "
    "unstripped, or use --backend gpu"
)


def obstacles(capture: Capture, status: SessionStatus) -> list[str]:
    """Why a trial shows nothing either way, whatever else happened in it."""
    found = []
    for path in capture.noted("unintercepted"):
        if Path(path).name.startswith(NVIDIA_LIBRARIES):
            found.append(f"the simulator cannot run NVIDIA's {Path(path).name}; use --backend gpu")
        else:
            found.append(
                f"{path} has a static CUDA runtime with its symbols stripped, which the simulator "
                f"cannot reach; {RELINK}"
            )
    if names := capture.noted("unknown_call"):
        found.append(
            f"the program called {', '.join(names)}, which is newer than this vramlab and so "
            "escaped its limit and faults; upgrade vramlab, or build with an older CUDA"
        )
    if names := capture.noted("unimplemented"):
        found.append(f"the simulator does not implement {', '.join(names)}; use --backend gpu")
    if status["errno"] == errno.ENOTCONN:
        found.append(
            "a stack= rule went unanswered: the program must be able to use /proc and Unix sockets"
        )
    elif status["errno"] == errno.EFBIG and capture.is_capped:
        found.append("the processes and their stacks alone filled the capture; raise --capture-max")
    elif status["errno"] == errno.ENOMEM:
        found.append("the host had no memory left for vramlab; free some, or raise `ulimit -v`")
    elif status["errno"]:
        found.append(
            f"vramlab's own records are incomplete: {os.strerror(status['errno'])}; make room for "
            "the capture and in TMPDIR, and use at most 32 devices and 512 CUDA processes at once"
        )
    return found + uncomputed_reads(capture)
