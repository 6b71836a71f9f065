"""Builds the layer that gives PyTorch's operators their values on the simulator.

The program's own process asks for it when its PyTorch starts CUDA, since only that process knows
which PyTorch it has. The sources are in harness/sim/pytorch/.
"""

import re
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.frameworks.building import answering, build
from vramlab.machine import native

_OLDEST = (2, 4)
_FIRST_TO_SHOW_ITS_KERNELS = (2, 9)


def _build(folder: str, version: str, commit: str, cxx11_abi: bool) -> Path:
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    if release < _OLDEST:
        raise VramlabError(f"they need PyTorch 2.4 or later, not {version}; upgrade it")
    sources, headers = native.directory() / "sources/torch_values", Path(folder, "include")
    flags = ["-std=c++20" if release >= (2, 12) else "-std=c++17", "-O1", "-fvisibility=hidden"]
    flags += [f"-D_GLIBCXX_USE_CXX11_ABI={int(cxx11_abi)}", "-DAT_PER_OPERATOR_HEADERS"]
    flags += ["-fno-access-control"] if release < _FIRST_TO_SHOW_ITS_KERNELS else []
    flags += [f"-I{sources}", f"-isystem{headers}", f"-isystem{headers}/torch/csrc/api/include"]
    # As one unit, since reading PyTorch's headers takes most of the time.
    units = sorted(sources.glob("sim/pytorch/*.cpp"))
    flags += [word for unit in units[1:] for word in ("-include", str(unit))]
    flags += [f"-L{folder}/lib", "-lc10", "-ltorch_cpu", "-ltorch_cuda"]
    parts = [path.read_bytes() for path in sorted(sources.rglob("*.*"))]
    return build(
        f"the simulator's operators for PyTorch {version}",
        str(units[0]),
        flags,
        (version, commit, parts),
        "libvramlab_torch_values",
    )


answer = answering(_build)
