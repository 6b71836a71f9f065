"""The libraries that a session supplies in the place of others, from interfaces/stand_ins.def."""

import fnmatch
import functools
import re
from typing import NamedTuple

from vramlab.machine import native

SIMULATED_MARK = "simulated"  # a file in the session's directory, for which the loader looks
_ROW = re.compile(r'^VL_STAND_IN\("(.+?)",\s+"(.+?)",\s+(\w+),\s+(\w+)\)', re.M)


class StandIn(NamedTuple):
    glob: str
    file: str
    on_gpu: bool
    preloaded: bool


@functools.cache
def stand_ins() -> list[StandIn]:
    rows = _ROW.findall((native.directory() / "share/stand_ins.def").read_text())
    return [
        StandIn(glob, file, backends == "BOTH", loading == "PRELOADED")
        for glob, file, backends, loading in rows
    ]


def preloaded(simulated: bool) -> list[str]:
    return [row.file for row in stand_ins() if row.preloaded and (simulated or row.on_gpu)]


def has_stand_in(file: str) -> bool:
    """Whether the simulator supplies a library of this name."""
    return any(fnmatch.fnmatch(file, row.glob) for row in stand_ins())
