"""PyTorch on vramlab's pool. docs/reference/pool.md says what each way in can and cannot do."""

import functools
import importlib
from typing import Any

from vramlab.errors import VramlabError
from vramlab.frameworks import bindings, torch_install, torch_pool
from vramlab.frameworks.bindings import release, stats

__all__ = ["mem_pool", "release", "stats", "use_pool"]

_torch = importlib.import_module("torch")


def use_pool(limit: int | None = None, **options: object) -> None:
    """The pool becomes PyTorch's CUDA allocator. Call it before PyTorch first uses the GPU."""
    bindings.start(limit, options)
    library = torch_pool.library(*torch_install.release_of(_torch))
    if why := torch_install.install(_torch, str(library), ""):
        raise VramlabError(why)


@functools.cache  # PyTorch keeps only a raw pointer to a MemPool's allocator
def _pluggable() -> Any:
    names = "vl_binding_allocate", "vl_binding_free_and_release"
    return _torch.cuda.memory.CUDAPluggableAllocator(str(bindings.path()), *names)


def mem_pool(limit: int | None = None, **options: object) -> Any:
    """A torch.cuda.MemPool whose segments come from the pool, for torch.cuda.use_mem_pool()."""
    if _torch.cuda.get_allocator_backend() == "vramlab":
        raise VramlabError("the pool is already PyTorch's allocator; drop mem_pool()")
    bindings.start(limit, options)
    return _torch.cuda.MemPool(_pluggable().allocator())
