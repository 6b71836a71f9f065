"""cuda_headers.py [HEADER]: prints the directory of CUDA 13's headers, or nothing if there is none.

With HEADER, it looks only for that one: many toolkits come without NVML's, CUPTI's or NVTX's.

A toolkit is preferred to the Python packages. VRAMLAB_NO_TOOLKIT=1 passes over toolkits.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path


def candidates() -> Iterator[Path]:
    if not os.environ.get("VRAMLAB_NO_TOOLKIT"):
        for variable in ("CUDA_HOME", "CUDA_PATH"):
            if os.environ.get(variable):
                yield Path(os.environ[variable], "include")
        if nvcc := shutil.which("nvcc"):
            yield Path(nvcc).resolve().parent.parent / "include"
        yield Path("/usr/local/cuda/include")
    for entry in sys.path:
        yield Path(entry, "nvidia/cu13/include")


def is_usable(directory: Path) -> bool:
    if not all((directory / name).exists() for name in ("cuda.h", "crt/host_defines.h")):
        return False
    header = (directory / "cuda.h").read_text(errors="replace")
    return re.search(r"#define CUDA_VERSION 13\d{3}\b", header) is not None


def has_header(directory: Path, name: str) -> bool:
    if not (directory / name).exists():
        return False
    is_13 = r"#define CUPTI_API_VERSION 13\d{4}\b"
    return name != "cupti_version.h" or bool(re.search(is_13, (directory / name).read_text()))


if __name__ == "__main__":
    wanted = sys.argv[1:]
    found = (
        path
        for usual in candidates()
        for path in (usual, usual.parent / "extras/CUPTI/include")
        if (has_header(path, wanted[0]) if wanted else is_usable(path))
    )
    print(next(found, ""))
