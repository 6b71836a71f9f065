"""missing_calls.py CUDA NATIVE: lists what a release of CUDA has and the simulator does not export.

CUDA is a folder with include/ and lib/, and NATIVE is a build's. The lines that it prints belong in
harness/sim/newer_calls.txt.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "harness/sim"))

from generate import Headers, entry_points  # noqa: E402


def exported(*libraries: Path) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", *map(str, libraries)]
    listing = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return set(re.findall(r" [TW] (\w+)", listing))


def main(cuda: Path, native: Path) -> str | None:
    headers = Headers("cc", cuda / "include")
    driver = headers.functions("cuda.h", "CUresult")
    rows = re.findall(r'(\d+), \w+, "(\w+)"', entry_points(headers, driver))
    versions = {symbol: version for version, symbol in rows}
    theirs = {*driver, *headers.functions("nvml.h", "nvmlReturn_t")}
    theirs |= exported(cuda / "lib/libcudart.so.13")
    libraries = "libvramlab_driver.so", "libcudart.so.13", "libvramlab_nvml_driver.so"
    missing = sorted(theirs - exported(*(native / "sim" / name for name in libraries)))
    for name in missing:
        print(f"{name} {versions.get(name, '')}".strip())
    if not missing:
        return None
    return (
        f"{len(missing)} calls are new. List them, give a row in core/calls.def to any that "
        "allocates, frees, copies or launches, and raise the version in interfaces/cuda_versions.h"
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
