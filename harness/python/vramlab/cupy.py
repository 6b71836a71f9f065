"""CuPy on vramlab's pool. docs/reference/pool.md says what that can and cannot do."""

import gc
import importlib
from typing import Any

from vramlab.frameworks import bindings
from vramlab.frameworks.bindings import release, stats

__all__ = ["release", "stats", "use_pool"]

_cuda = importlib.import_module("cupy").cuda


def use_pool(limit: int | None = None, **options: object) -> None:
    """Every array made from now on will come from the pool, in the order of the current stream.

    CFunctionAllocator would be quicker, but it passes no stream and checks no result.
    """
    library = bindings.start(limit, options)
    take, give = library.vl_binding_allocate, library.vl_binding_free
    current_stream = _cuda.get_current_stream
    streams: dict[int, Any] = {}  # by address; this keeps each alive as long as its blocks

    def allocate(size: int, device: int) -> int:
        stream = current_stream(device)
        address: int | None = take(size, device, stream.ptr)
        if not address and bindings.last_failure()[0] == bindings.OUT_OF_MEMORY:
            gc.collect()  # as CuPy's own pool does, for arrays that only cycles hold
            address = take(size, device, stream.ptr)
        if not address:
            status, message = bindings.last_failure()
            if status != bindings.OUT_OF_MEMORY:
                raise RuntimeError(f"vramlab's pool: {message}")
            raise _cuda.memory.OutOfMemoryError(size, stats(device).reserved_bytes, limit or 0)
        streams[address] = stream
        return address

    def free(address: int, device: int) -> None:
        stream = streams.pop(address)
        give(address, 0, device, stream.ptr)

    _cuda.set_allocator(_cuda.memory.PythonFunctionAllocator(allocate, free).malloc)
