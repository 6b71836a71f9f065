"""Finds our tensor adapters, and builds the one for PyTorch."""

import json
from pathlib import Path
from typing import NamedTuple

from vramlab.errors import VramlabError, did_you_mean
from vramlab.frameworks.building import build, toolkit_headers
from vramlab.frameworks.installed import ask_pythons
from vramlab.machine import native

NAMES = ("facade", "pytorch")

_OLDEST_TORCH = (2, 8)
_TORCH_LIBRARIES = ("c10", "c10_cuda", "torch_cpu", "torch_cuda")
_ASK_TORCH = """
import json, torch
print(json.dumps([torch.__path__[0], torch.__version__, torch.version.cuda,
                  torch._C._GLIBCXX_USE_CXX11_ABI]))"""


class _Torch(NamedTuple):
    folder: str
    version: str
    cuda: str | None
    cxx11_abi: bool


def _find_torch() -> _Torch | None:
    return next((_Torch(*json.loads(answer)) for answer in ask_pythons(_ASK_TORCH)), None)


def _cuda_headers(torch: _Torch) -> list[Path]:
    """Those of PyTorch's own wheels first. They lack the compiler's, which a toolkit has."""
    wheels = Path(torch.folder).parent / "nvidia"
    folders = [*sorted(wheels.glob("*/include")), *toolkit_headers()]
    if not any((folder / "crt/host_defines.h").exists() for folder in folders):
        raise VramlabError(
            "the PyTorch adapter needs CUDA's headers: set CUDA_HOME, or "
            "pip install nvidia-cuda-crt"
        )
    return folders


def _build_for_pytorch() -> Path:
    torch = _find_torch()
    if not torch or not torch.cuda:
        raise VramlabError(
            "no PyTorch with CUDA was found; install it beside vramlab, or put a python3 "
            "that has it on the PATH"
        )
    if tuple(map(int, torch.version.split(".")[:2])) < _OLDEST_TORCH:
        raise VramlabError(
            f"the adapter needs PyTorch 2.8 or later, not {torch.version}; upgrade it"
        )
    libraries = Path(torch.folder, "lib")
    flags = ["-std=c++20", "-O2", f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.cxx11_abi)}"]
    flags += [f"-isystem{path}" for path in (Path(torch.folder, "include"), *_cuda_headers(torch))]
    flags += [f"-L{libraries}", "-Xlinker", f"-rpath={libraries}", "-Wl,--no-as-needed"]
    flags += [f"-l{name}" for name in _TORCH_LIBRARIES]
    return build(f"the adapter for PyTorch {torch.version}", "pytorch_adapter.cpp", flags, torch)


def path(name: str) -> Path:
    """The PyTorch adapter is built at its first use, and kept in the user's cache."""
    if name not in NAMES:
        raise VramlabError(
            f"unknown adapter '{name}'{did_you_mean(name, NAMES) or '.'} "
            f"Ours are {' and '.join(NAMES)}"
        )
    return (
        _build_for_pytorch()
        if name == "pytorch"
        else native.directory() / "subjects/adapter/facade_adapter.so"
    )


def framework_libraries(adapter: Path) -> list[str]:
    """Those of PyTorch's that an adapter names. It expects them to have been loaded already."""
    with adapter.open("rb") as file:
        start = file.read(1 << 20)  # a library names those that it needs near its start
    needed = [
        f"lib{name}.so"
        for name in (*_TORCH_LIBRARIES, "torch")
        if f"lib{name}.so\0".encode() in start
    ]
    torch = _find_torch() if needed else None
    found = [Path(torch.folder, "lib", name) for name in needed] if torch else []
    return [str(library) for library in found if library.exists()]
