"""What works on this machine. Each back end is tried, and not only looked for."""

import importlib.metadata
import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator

from vramlab import __version__
from vramlab.capture import symbols
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.machine.backend import Backend, choose_backend, find_runtime
from vramlab.machine.plan import Plan
from vramlab.trials import observation
from vramlab.workflows.doctor.remarks import NOTE, OK, PROBLEM, Remark

_PROBE_SECONDS = 120
_PROBE = """
from ctypes import *
cuda, context, name = CDLL("libcuda.so.1"), c_void_p(), create_string_buffer(256)
error = cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
if error:
    raise SystemExit(f"CUDA did not start: error {error}")
cuda.cuCtxSetCurrent(context), cuda.cuDeviceGetName(name, len(name), 0)
print(name.value.decode())
print([cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(n << 20)) for n in (2, 2, 64)])
"""
_GRANTED_FAILED_REFUSED = "[0, 2, 2]"
_TOPICS = {"gpu": "GPU", "sim": "simulator"}
_CURES = {
    "gpu": "see that nvidia-smi works and shows free memory, or use --backend sim",
    "sim": "try it with no LD_PRELOAD of your own, or install vramlab from its source",
}


def _try(name: str) -> Remark:
    topic = _TOPICS[name]
    if name == "gpu" and (chosen := choose_backend("auto")).simulated:
        return Remark(topic, NOTE, chosen.reason, backends=(name,))
    plan = Plan(Backend(name), limit="32M", rules=("alloc:nth=2",))
    try:
        seen = observation.observe([sys.executable, "-IS", "-c", _PROBE], plan, _PROBE_SECONDS)
    except VramlabError as error:
        return Remark(topic, PROBLEM, str(error), backends=(name,))
    *_, card, answers = ["", "", *seen.stdout.splitlines()]
    why = seen.why_not_passed(plan)
    if not why and answers == _GRANTED_FAILED_REFUSED:
        message = f"{card}: a limit and a fault rule both took effect"
        return Remark(topic, OK, message, backends=(name,))
    said = "".join(f": {line[:300]}" for line in seen.stderr.splitlines()[-1:])
    message = f"a small test failed: {why or 'a limit or a fault rule had no effect'}{said}"
    return Remark(topic, PROBLEM, message, _CURES[name], (name,))


def _runtime() -> Remark:
    try:
        return Remark("runtime", OK, str(find_runtime()), backends=("gpu",))
    except VramlabError:
        message = "with no libcudart.so.13, the built-in subjects run only on the simulator"
        return Remark("runtime", NOTE, message, "pip install 'vramlab[gpu]'", ("gpu",))


def _tool(topic: str, path: str | None, loss: str, cure: str) -> Remark:
    return Remark(topic, OK, path) if path else Remark(topic, NOTE, loss, cure)


def _frameworks() -> Remark:
    found = {
        f"{package.name} {package.version}"
        for package in importlib.metadata.distributions()
        if re.fullmatch(r"torch|jax|dgl|(cupy|rmm|librmm)(-cu\w+)?", package.name or "")
    }
    return Remark("frameworks", OK, ", ".join(sorted(found)) or "none in this Python")


def working(remarks: list[Remark]) -> list[str]:
    """The back ends that passed."""
    passed = {remark.topic for remark in remarks if remark.status == OK}
    return [name for name, topic in _TOPICS.items() if topic in passed]


def examine() -> Iterator[Remark]:
    system = f"Python {platform.python_version()} and {' '.join(platform.libc_ver())}"
    yield Remark("vramlab", OK, f"{__version__} with {system}, in {native.directory()}")
    yield _try("sim")
    yield (gpu := _try("gpu"))
    if gpu.status == OK:
        yield _runtime()
    yield _tool(
        "call sites", symbols.reader(), "with no addr2line, they are addresses", "install binutils"
    )
    yield _tool(
        "compiler",
        shutil.which(os.environ.get("CXX") or "c++"),
        "with no C++ compiler, RMM, Thrust and PyTorch's adapter cannot be checked",
        "install g++, or set CXX",
    )
    yield _frameworks()
    if preloaded := os.environ.get("LD_PRELOAD"):
        yield Remark("LD_PRELOAD", OK, f"{preloaded} stays loaded, and sees each call first")
