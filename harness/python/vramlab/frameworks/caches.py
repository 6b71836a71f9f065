"""The frameworks that keep a cache between their tensors and CUDA."""

import re

from vramlab.capture.reader import Capture
from vramlab.machine import native

# By a library that lies on the stack when the cache grows.
_CACHES = {
    "PyTorch": r"/libc10_cuda\.so",
    "CuPy": r"/cupy/cuda/memory\.[^/]*so$",
    "XLA": r"/(xla_cuda_plugin|libtensorflow_framework)\.so",
}
_WITH_TENSOR_POINT = ("PyTorch", "CuPy")


def caches_in(capture: Capture, process: int | None = None) -> list[str]:
    """Those that took device memory, by default in any process. It takes stacks to tell."""
    files = {
        frame[0]
        for (number, _), origin in capture.origins.items()
        if origin.point.startswith("alloc.") and process in (None, number)
        for frame in origin.stack
    }
    return [name for name, library in _CACHES.items() if any(re.search(library, f) for f in files)]


def why_unfired(rule: str, capture: Capture) -> str:
    """A clause to end a message with, or nothing if no cache is to blame."""
    points = native.points_of(rule)
    if "tensor" in points:
        if capture.tensors:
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
