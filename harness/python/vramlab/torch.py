"""PyTorch on vramlab's pool. docs/reference/pool.md says what each way in can and cannot do."""

import ctypes
import functools
import importlib
import os
from pathlib import Path
from typing import Any

from vramlab.errors import VramlabError
from vramlab.frameworks import bindings
from vramlab.frameworks.bindings import release, stats

__all__ = ["mem_pool", "release", "stats", "use_pool"]

_torch = importlib.import_module("torch")
_installed: list[object] = []


@functools.cache  # PyTorch keeps only a raw pointer to a MemPool's allocator
def _pluggable(allocate: str, free: str) -> Any:
    return _torch.cuda.memory.CUDAPluggableAllocator(str(bindings.path()), allocate, free)


def use_pool(limit: int | None = None, **options: object) -> None:
    """Every CUDA tensor will come from the pool. Call it before PyTorch first uses the GPU."""
    library = bindings.start(limit, options)
    if _installed:
        return
    if _torch.cuda.is_initialized():
        raise VramlabError(
            "PyTorch has already started its own allocator; call use_pool() before anything uses "
            "the GPU, or use mem_pool()"
        )
    if not library.vl_torch_connect(os.fsencode(Path(_torch.__path__[0], "lib/libc10.so"))):
        raise VramlabError(
            f"the pool cannot raise the OutOfMemoryError of PyTorch {_torch.__version__}; it needs "
            "a build with the C++11 ABI, as the wheels have since 2.7. mem_pool() does not"
        )
    pluggable = _pluggable("vl_torch_allocate", "vl_binding_free")
    for setter, function in (
        ("set_record_stream_fn", library.vl_binding_record),
        ("set_reset_fn", library.vl_binding_release),
        ("set_memory_fraction_fn", library.vl_binding_set_fraction),
    ):
        getattr(pluggable.allocator(), setter)(ctypes.cast(function, ctypes.c_void_p).value)
    _torch.cuda.memory.change_current_allocator(pluggable)
    _installed.append(pluggable)


def mem_pool(limit: int | None = None, **options: object) -> Any:
    """A torch.cuda.MemPool whose segments come from the pool, for torch.cuda.use_mem_pool()."""
    if _installed:
        raise VramlabError("after use_pool() every tensor is on the pool; drop mem_pool()")
    bindings.start(limit, options)
    pluggable = _pluggable("vl_binding_allocate", "vl_binding_free_and_release")
    return _torch.cuda.MemPool(pluggable.allocator())
