"""Builds the pool's allocator for PyTorch, against the user's PyTorch.

The sources are in allocators/pool/pytorch/.
"""

import re
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.frameworks import bindings
from vramlab.frameworks.building import answering, build, toolkit_headers
from vramlab.machine import native

_OLDEST = (2, 9)


def _cuda_headers(torch_folder: Path) -> list[Path]:
    """The wheels of CUDA's runtime have no crt/, which a toolkit or Triton's wheel supplies."""
    packages = torch_folder.parent
    folders = [
        *sorted(packages.glob("nvidia/cu[0-9]*/include")),
        *packages.glob("nvidia/cuda_runtime/include"),
        *packages.glob("nvidia/cuda_nvcc/include"),
        *packages.glob("triton/backends/nvidia/include"),
        *toolkit_headers(),
    ]
    needed = []
    for header in ("cuda_runtime_api.h", "crt/host_defines.h"):
        if not (found := next((one for one in folders if (one / header).exists()), None)):
            raise VramlabError(
                f"building the pool for PyTorch needs CUDA's {header}; set CUDA_HOME, or "
                "pip install nvidia-cuda-runtime nvidia-cuda-crt"
            )
        needed.append(found)
    return needed


def _features(headers: Path) -> list[str]:
    """What pytorch/forwarding.h needs to know of this release's allocator."""
    text = (headers / "c10/cuda/CUDACachingAllocator.h").read_text()
    interface = text.partition("class CUDAAllocator ")[2].partition("\n};")[0]
    names = re.findall(r"^ *virtual [^(;]*?(\w+)\(", interface, re.MULTILINE)
    methods = [name for name in names if name != "recordStream"]  # overloaded, and ours anyway
    fraction = "per_process_memory_fraction"
    if fraction in (headers / "c10/cuda/CUDAAllocatorConfig.h").read_text():
        names.append(fraction)
    listed = " ".join(f"EACH({name})" for name in methods)
    return [f"-DVIRTUAL_METHODS={listed}", *(f"-DHAS_{name}" for name in names)]


def library(folder: str, version: str, commit: str, cxx11_abi: bool = True) -> Path:
    """For the PyTorch that is installed in `folder`."""
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if release < _OLDEST:
        raise VramlabError(
            f"the pool needs PyTorch 2.9 or later, not {version}; upgrade it, or put some tensors "
            "on the pool with vramlab.torch.mem_pool()"
        )
    headers, libraries = Path(folder, "include"), Path(folder, "lib")
    if not (libraries / "libc10_cuda.so").exists():
        raise VramlabError(f"the pool needs a PyTorch with CUDA, which {version} is not")
    sources = native.directory() / "sources/torch_pool"
    flags = ["-std=c++20" if release >= (2, 12) else "-std=c++17", "-O2", "-DNDEBUG", "-fno-plt"]
    flags += ["-fvisibility=hidden", f"-D_GLIBCXX_USE_CXX11_ABI={int(cxx11_abi)}"]
    flags += [f"-isystem{one}" for one in (headers, *_cuda_headers(Path(folder)))]
    flags += [*_features(headers), str(bindings.path())]
    flags += [f"-L{libraries}", "-lc10", "-lc10_cuda", "-Xlinker", f"-rpath={libraries}"]
    parts = [path.read_bytes() for path in sorted(sources.rglob("*.*"))]
    return build(
        f"the pool for PyTorch {version}",
        str(sources / "pytorch/allocator.cpp"),
        flags,
        (version, commit, parts),
        "libvramlab_torch_pool",
    )


answer = answering(library)
