"""Libraries that are built at their first use, against packages that the user has installed."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.machine import native


def toolkit_headers() -> list[Path]:
    nvcc = shutil.which("nvcc")
    roots = [os.getenv("CUDA_HOME"), os.getenv("CUDA_PATH")]
    roots += [nvcc and str(Path(nvcc).resolve().parent.parent), "/usr/local/cuda"]
    return [folder for root in roots if root and (folder := Path(root, "include")).is_dir()]


def build(what: str, source: str, flags: Iterable[str], versions: object) -> Path:
    """`source` is one of those that we ship. The library is kept in the user's cache."""
    path, headers = native.directory() / "sources" / source, native.directory() / "include"
    compiler, flags = os.environ.get("CXX") or "c++", [f"-isystem{headers}", *flags]
    key = hashlib.sha256(ascii((compiler, flags, versions)).encode())
    for file in (path, *sorted(headers.glob("vramlab/*.h"))):
        key.update(file.read_bytes())
    built = native.cache_directory() / f"{path.stem}-{key.hexdigest()[:16]}/{path.stem}.so"
    if built.exists():
        return built

    print(f"vramlab: building {what}", file=sys.stderr)
    built.parent.mkdir(parents=True, exist_ok=True)
    draft = built.with_suffix(f".{os.getpid()}.tmp")
    command = [compiler, "-shared", "-fPIC", str(path), "-o", str(draft), *flags]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise VramlabError(
            f"{what} needs a C++ compiler, and {compiler} did not start; set CXX"
        ) from error
    if done.returncode:
        raise VramlabError(f"{what} does not build:\n{done.stderr[-2000:]}")
    return draft.replace(built)
