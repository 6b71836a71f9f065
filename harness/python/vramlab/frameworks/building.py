"""Libraries that are built at their first use, against packages that the user has installed."""

import fcntl
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.machine import native


def toolkit_headers() -> list[Path]:
    nvcc = shutil.which("nvcc")
    roots = [os.getenv("CUDA_HOME"), os.getenv("CUDA_PATH")]
    roots += [nvcc and str(Path(nvcc).resolve().parent.parent), "/usr/local/cuda"]
    return [folder for root in roots if root and (folder := Path(root, "include")).is_dir()]


def build(what: str, source: str, flags: Iterable[str], versions: object, name: str = "") -> Path:
    """`source` is one of those that we ship. The library is kept in the user's cache."""
    path, headers = native.directory() / "sources" / source, native.directory() / "include"
    compiler, flags = os.environ.get("CXX") or "c++", [f"-isystem{headers}", *flags]
    key = hashlib.sha256(ascii((compiler, flags, versions)).encode())
    for file in (path, *sorted(headers.glob("vramlab/*.h"))):
        key.update(file.read_bytes())
    name = name or path.stem
    built = native.cache_directory() / f"{name}-{key.hexdigest()[:16]}/{name}.so"
    if built.exists():
        return built

    if not shutil.which(compiler):
        raise VramlabError(
            f"building {what} needs a C++ compiler, and {compiler} was not found; install g++ "
            "(build-essential, or gcc-c++), or set CXX"
        )
    built.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(built.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # runs that start together build it once
        if not built.exists():
            print(f"vramlab: building {what}, once", file=sys.stderr)
            _compile(what, [compiler, "-shared", "-fPIC", str(path)], flags, built)
    finally:
        os.close(lock)
    return built


def answering(make: Callable[..., Path]) -> "functools._lru_cache_wrapper[bytes]":
    """For a session's process, which sends the arguments of `make` as JSON."""

    @functools.cache
    def answer(question: bytes) -> bytes:
        """The library's path, or "!" and the reason why there is none."""
        try:
            return os.fsencode(make(*json.loads(question)))
        except VramlabError as error:
            return os.fsencode(f"!{error}")
        except OSError as error:
            return os.fsencode(f"!{error}; set XDG_CACHE_HOME to a folder that can be written")

    return answer


def _compile(what: str, command: list[str], flags: list[str], built: Path) -> None:
    draft = built.with_suffix(f".{os.getpid()}.tmp")
    done = subprocess.run(
        [*command, "-o", str(draft), *flags],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise VramlabError(f"{what} does not build:\n{done.stderr[-2000:]}")
    draft.replace(built)
