"""Other people's allocators, as subjects of `check` and `replay`. No package is imported here."""

import itertools
import json
import re
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.frameworks import torch_pool
from vramlab.frameworks.building import build, toolkit_headers
from vramlab.frameworks.installed import ask_pythons, package_folders
from vramlab.machine import native
from vramlab.subjects.subject import Subject

_TORCH_SETTINGS = {
    "torch": "backend:native,expandable_segments:False",
    "torch-expandable": "backend:native,expandable_segments:True",
    "torch-async": "backend:cudaMallocAsync",
}
_WHERE = "install it beside vramlab, or put a python3 that has it on the PATH"
_ASK_CUPY = """
import importlib.metadata as m, importlib.util, json, sys, sysconfig
assert importlib.util.find_spec("cupy")
versions = [d.version for d in m.distributions() if (d.metadata["Name"] or "").startswith("cupy")]
folders = [sysconfig.get_config_var("LIBDIR"), sys.base_prefix + "/lib"]
print(json.dumps([sys.executable, sysconfig.get_config_var("LDVERSION"), folders, versions]))"""


def _shipped(name: str, file: str, package: str, *options: str) -> Subject:
    library = native.directory() / f"subjects/other/{file}.so"
    if not library.exists():
        raise VramlabError(f"{name}: its headers were missing when vramlab was built; rebuild it")
    return Subject(name, library, built_in=True, options=options, package=package)


def _text_in(file: Path, pattern: str) -> str:
    found = file.exists() and re.search(pattern, file.read_text(errors="replace"))
    return found[1] if found else ""


def _torch_pool(name: str, folder: Path, version: str) -> Subject:
    commit = _text_in(folder / "version.py", "git_version = .([^'\"]+)")
    library = torch_pool.library(str(folder), version, commit)
    return Subject(name, library, built_in=True, package=f"PyTorch {version}", brings_runtime=True)


def _torch(name: str) -> Subject:
    for folder in package_folders("torch"):
        if (library := folder / "lib/libc10_cuda.so").exists():
            version = _text_in(folder / "version.py", "__version__ = .([^'\"]+)")
            if name == "torch-pool":
                return _torch_pool(name, folder, version)
            subject = _shipped(
                name, "torch", f"PyTorch {version}", str(library), _TORCH_SETTINGS[name]
            )
            return subject._replace(brings_runtime=True)
    raise VramlabError(f"{name}: no PyTorch with CUDA was found; {_WHERE}")


def _cupy(name: str) -> Subject:
    if not (answer := next(ask_pythons(_ASK_CUPY), None)):
        raise VramlabError(f"{name}: CuPy was not found; {_WHERE}")
    python, version, folders, versions = json.loads(answer)
    libraries = (Path(folder, f"libpython{version}.so.1.0") for folder in filter(None, folders))
    if not (library := next(filter(Path.exists, libraries), None)):
        raise VramlabError(
            f"{name}: {python} has no shared library to load CuPy with; install "
            f"libpython{version}, or use a Python that was built with --enable-shared"
        )
    options = str(library), python, str(native.directory() / "sources/cupy_pool.py")
    subject = _shipped(name, "cupy", " ".join(["CuPy", *versions[:1]]), *options)
    return subject._replace(brings_runtime=True)


def _cuda_headers(name: str, *needed: str) -> Path:
    """CUDA 13's, whose runtime is the one that a session provides."""
    wheels = (folder / "cu13/include" for folder in package_folders("nvidia"))
    for folder in itertools.chain(toolkit_headers(), wheels):
        is_whole = all((folder / file).exists() for file in ("crt/host_defines.h", *needed))
        if is_whole and _text_in(folder / "cuda_runtime_api.h", r"CUDART_VERSION +(13)\d{3}"):
            return folder
    raise VramlabError(
        f"{name} needs CUDA 13's headers: set CUDA_HOME, or "
        "pip install nvidia-cuda-runtime nvidia-cuda-crt nvidia-cuda-cccl"
    )


def _built(name: str, source: str, package: str, headers: list[Path], *flags: str) -> Subject:
    words = ["-std=c++17", "-O1", "-g1", "-DNDEBUG", "-w", *(f"-I{path}" for path in headers)]
    words += [*flags, str(native.directory() / "sim/libcudart.so.13")]  # for its names alone
    library = build(f"the wrapper of {name} ({package})", source, words, package)
    return Subject(name, library, built_in=True, package=package)


def _cccl_package(name: str, header: Path) -> str:
    number = int(_text_in(header, rf"define {name.upper()}_VERSION (\d+)") or 0)
    return f"{name} {number // 100000}.{number // 100 % 1000}.{number % 100}"


def _cub(name: str) -> Subject:
    package = _cccl_package("CUB", native.directory() / "sources/cub_version.txt")
    return _shipped(name, name, package)


def _thrust(name: str) -> Subject:
    cuda = _cuda_headers(name, "cccl/thrust/version.h")
    package = _cccl_package("Thrust", cuda / "cccl/thrust/version.h")
    return _built(name, "thrust.cpp", package, [cuda / "cccl", cuda])


def _rmm(name: str) -> Subject:
    folder = next((f for f in package_folders("librmm") if (f / "include/rmm").is_dir()), None)
    if not folder:
        raise VramlabError(f"{name}: RMM's package, librmm, was not found; {_WHERE}")
    include, package = folder / "include", "RMM " + _text_in(folder / "VERSION", r"(\S+)")
    headers = [include, include / "rapids", include / "rapids/libcudacxx", _cuda_headers(name)]
    flags = [f"-DRESOURCE_{name.removeprefix('rmm-').upper()}", "-DFMT_HEADER_ONLY"]
    flags += ["-DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE", "-DSPDLOG_FMT_EXTERNAL"]
    if (library := folder / "lib64/librmm.so").exists():
        logger = folder.with_name("rapids_logger")
        headers.append(logger / "include")
        for needed in (library, logger / "lib64/librapids_logger.so"):
            flags += ["-Wl,--no-as-needed", str(needed), "-Xlinker", f"-rpath={needed.parent}"]
    else:
        flags.append(str(include / "rmm/logger_impl/logger.cpp"))
    return _built(name, "rmm.cpp", package, headers, *flags)


def find_peer(name: str) -> Subject:
    finders = {"cub": _cub, "thrust": _thrust, "rmm": _rmm, "cupy": _cupy, "torch": _torch}
    if finder := finders.get(name.partition("-")[0]):
        return finder(name)
    return _shipped(name, name, "")._replace(brings_runtime=True)
