"""The frameworks that keep a cache between their tensors and CUDA."""

import functools
import os
import re

from vramlab.capture.reader import Capture, RawStack
from vramlab.machine import native

# By a library that lies on the stack when the cache grows.
_CACHES = {
    "PyTorch": r"/libc10_cuda\.so",
    "CuPy": r"/cupy/cuda/memory\.[^/]*so$",
    "XLA": r"/(xla_cuda_plugin|libtensorflow_framework)\.so",
}
_SWITCHES = {
    "PyTorch": ("PYTORCH_NO_CUDA_MEMORY_CACHING", "1"),
    "XLA": ("XLA_PYTHON_CLIENT_ALLOCATOR", "platform"),
}
_WITH_TENSOR_POINT = ("PyTorch", "CuPy")


@functools.cache
def _cache_in(library: str) -> str | None:
    return next((name for name, pattern in _CACHES.items() if re.search(pattern, library)), None)


def cache_of(stack: RawStack) -> str | None:
    return next(filter(None, (_cache_in(frame[0]) for frame in stack)), None)


def caches_in(capture: Capture, process: int | None = None) -> list[str]:
    """Those that took device memory, by default in any process. It takes stacks to tell."""
    found = {
        cache_of(origin.stack)
        for (number, _), origin in capture.origins.items()
        if origin.point.startswith("alloc.") and process in (None, number)
    }
    return [name for name in _CACHES if name in found]


def is_switched_off(name: str) -> bool:
    """Its framework then asks CUDA for each tensor."""
    variable, value = _SWITCHES.get(name, ("", ""))
    return os.environ.get(variable) == value


def unreached_caches(capture: Capture) -> list[str]:
    """A message for each cache whose tensors are not followed, so that its hits cannot fail."""
    followed = {number for (number, _), one in capture.origins.items() if one.point == "tensor"}
    found = {
        cache_of(origin.stack)
        for (number, _), origin in capture.origins.items()
        if origin.point in ("alloc.device", "alloc.vmm") and number not in followed
    }
    return [
        f"the cache of {name} serves requests with no call to CUDA, and its tensors cannot be "
        f"followed here; set {variable}={value} to turn it off"
        for name, (variable, value) in _SWITCHES.items()
        if name in found and not is_switched_off(name)
    ]


def unfollowed_caches(capture: Capture, process: int | None = None) -> list[str]:
    """Those that took device memory for tensors that were not followed."""
    followed = {number for (number, _), one in capture.origins.items() if one.point == "tensor"}
    found = {
        name
        for number in capture.processes
        if process in (None, number)
        for name in caches_in(capture, number)
        if number not in followed or name not in _WITH_TENSOR_POINT
    }
    return sorted(found)


def why_unfired(rule: str, capture: Capture) -> str:
    """A clause to end a message with, or nothing if no cache is to blame."""
    points = native.points_of(rule)
    if "tensor" in points:
        if capture.tensors or len(points) > 1:
            return ""
        return (
            "; `tensor` reaches PyTorch's own allocators and CuPy's MemoryPool in a Python "
            "program, and neither was used"
        )
    names = [name for name in caches_in(capture) if name in _WITH_TENSOR_POINT]
    if not names or not any(point.startswith("alloc.") for point in points):
        return ""
    return (
        f"; the cache of {' and '.join(names)} serves most requests with no call to CUDA, and the "
        "point `tensor` fails those too"
    )
