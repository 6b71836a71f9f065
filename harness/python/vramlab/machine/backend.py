"""Choosing between a real GPU and the simulator, without starting CUDA to find out."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vramlab.errors import VramlabError

# Keeps clear of the toolkit's link-time stubs, and of the stand-ins of a run that we are inside.
_NOT_REAL = re.compile(r"/stubs/|/vramlab-[^/]*/lib[^/]*$")


class Backend(NamedTuple):
    name: str  # "gpu" or "sim"
    reason: str = ""  # why `auto` chose it

    @property
    def simulated(self) -> bool:
        return self.name == "sim"

    def __str__(self) -> str:
        where = "the simulator" if self.simulated else "a real GPU"
        return f"{where} ({self.reason})" if self.reason else where


def _library_candidates(name: str) -> Iterator[Path]:
    for directory in filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")):
        yield Path(directory, name).absolute()
    with contextlib.suppress(OSError):
        cache = Path("/etc/ld.so.cache").read_bytes().split(b"\0")
        yield from (Path(os.fsdecode(path)) for path in cache if path.endswith(f"/{name}".encode()))
    for directory in ("/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/lib/wsl/lib"):
        yield Path(directory, name)


def _is_64_bit_library(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(5) == b"\x7fELF\x02"
    except OSError:
        return False


def find_library(name: str) -> Path | None:
    """NVIDIA's library of this name, where the dynamic loader would find it."""
    for path in _library_candidates(name):
        if not _NOT_REAL.search(str(path)) and _is_64_bit_library(path):
            return path
    return None


def find_runtime() -> Path:
    """A real CUDA 13 runtime, for the built-in subjects to use on a GPU."""
    name = "libcudart.so.13"
    # scripts/vramlab starts Python without its environment's packages on the path.
    packages = [
        *map(Path, sys.path),
        *Path(sys.executable).parent.parent.glob("lib/python3*/site-packages"),
    ]
    packaged = [Path(entry, "nvidia/cu13/lib", name) for entry in packages]
    toolkits = [
        Path(root, "lib64", name) for root in (os.getenv("CUDA_HOME"), "/usr/local/cuda") if root
    ]
    for path in (find_library(name), *packaged, *toolkits):
        if path and path.exists():
            return path.absolute()
    raise VramlabError(
        f"on a GPU the built-in subjects need {name}: pip install nvidia-cuda-runtime"
    )


def _why_no_gpu() -> str | None:
    if not any(Path("/dev").glob("nvidia[0-9]*")) and not Path("/dev/dxg").exists():
        return "this machine has no NVIDIA GPU"
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):
        return "CUDA_VISIBLE_DEVICES hides every GPU"
    return None if find_library("libcuda.so.1") else "the driver's libcuda.so.1 was not found"


def choose_backend(asked: str, simulator_flag: str | None = None) -> Backend:
    """`simulator_flag` names a flag that was given and that only the simulator can honour."""
    if asked == "sim":
        return Backend("sim")
    if simulator_flag and asked == "gpu":
        raise VramlabError(f"{simulator_flag} is for the simulator; drop it, or use --backend sim")
    if simulator_flag:
        return Backend("sim", f"{simulator_flag} was given")
    obstacle = _why_no_gpu()
    if obstacle and asked == "gpu":
        raise VramlabError(f"--backend gpu: {obstacle}; use --backend sim")
    return Backend("sim", obstacle) if obstacle else Backend("gpu")
