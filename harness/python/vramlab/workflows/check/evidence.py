"""What a case's processes loaded, and the stacks from which they called CUDA."""

import functools
import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from vramlab.capture.reader import Capture, Origin
from vramlab.machine import native
from vramlab.machine.plan import Plan
from vramlab.workflows.check.sanitized import SubjectSession

_LOADER_LOG = "loaded"
# Stacks are taken at the calls that a rule could fail.
_RULE_THAT_NEVER_FIRES = f"*:nth={1 << 62}"
# Anything else is the subject's, wherever it has been installed.
_SYSTEM_NAME = (
    r"(ld-linux.*|lib(c|m|dl|pthread|rt|util|stdc\+\+|c\+\+|c\+\+abi|gcc_s|atomic|(a|l|t|ub)san))"
    r"(-[\d.]+)?\.so[.\d]*"
)
_SYSTEM_FOLDER = r"/(usr/)?lib(64)?/"
_DRIVER_NAME = r"lib(cuda|cudadebugger|dxcore|nvidia-[\w-]+)\.so[.\d]*"


class CaseEvidence(NamedTuple):
    libraries: dict[Path, str | None]  # with its hash, unless it has gone
    origins: list[Origin]


@functools.cache
def _hash_version(path: Path, *_identity: int) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
    return digest.hexdigest()


def hash_file(path: Path) -> str | None:
    try:
        now = path.stat()
        return _hash_version(path, now.st_ino, now.st_size, now.st_ctime_ns)
    except OSError:
        return None


def is_harness(path: Path) -> bool:
    ours = native.directory().resolve()
    parts = "bin", "front", "sim", "lib/libvramlab_kernels.so"
    return any(path.is_relative_to(ours / part) for part in parts)


def is_system(path: Path) -> bool:
    in_system_folder = re.match(_SYSTEM_FOLDER, str(path)) and re.fullmatch(_SYSTEM_NAME, path.name)
    return bool(in_system_folder or re.fullmatch(_DRIVER_NAME, path.name))


class EvidenceSession(SubjectSession):
    """`counts` is a folder for the counters of code that was built with --coverage."""

    def __init__(self, plan: Plan, command: list[str], library: Path, counts: Path) -> None:
        super().__init__(
            plan._replace(stacks=True, rules=(_RULE_THAT_NEVER_FIRES,)), command, library
        )
        self._counts = counts

    def environment(self, program: str) -> dict[str, str]:
        # The loader's own log has every library, also one that is closed again or ends in a crash.
        return super().environment(program) | {
            "LD_DEBUG": "scopes",
            "LD_DEBUG_OUTPUT": str(self.directory / _LOADER_LOG),
            "GCOV_PREFIX": str(self._counts),
            "GCOV_PREFIX_STRIP": "0",
        }

    def evidence(self, capture: Capture) -> CaseEvidence:
        names: set[bytes] = set()
        for log in self.directory.glob(f"{_LOADER_LOG}.*"):
            names.update(re.findall(rb"\tobject=(.*/.*) \[\d+\]\n", log.read_bytes()))
        # One that was loaded from memory, through a descriptor, is no file.
        paths = {Path(os.fsdecode(name)).resolve() for name in names if b"/proc/self/" not in name}
        libraries = {
            path: hash_file(path)
            for path in paths
            if not (is_system(path) or is_harness(path) or self._holds(path))
        }
        origins = [origin for origin in capture.origins.values() if origin.point != "heap"]
        return CaseEvidence(libraries, origins)

    def _holds(self, path: Path) -> bool:
        return path.is_relative_to(self.directory.resolve())
