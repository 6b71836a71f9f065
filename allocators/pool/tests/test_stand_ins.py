"""vramlab.cupy and vramlab.torch on the real pool, under small stand-ins for their frameworks.

Other tests have the real ones, which a plain ci/test does not download.
"""

import sys

CUPY = """
import sys, types
from types import SimpleNamespace as Names
class Full(MemoryError): pass
hooks = {}
memory = Names(OutOfMemoryError=Full, PythonFunctionAllocator=lambda *pair: Names(malloc=pair))
sys.modules["cupy"] = Names(cuda=Names(memory=memory, get_current_stream=lambda _: Names(ptr=0),
    set_allocator=lambda pair: hooks.update(zip(("take", "give"), pair))))

import vramlab.cupy as pool
pool.use_pool(limit=64 << 20)
class Array:
    def __init__(self, size): self.address = None; self.address = hooks["take"](size, 0)
    def __del__(self): self.address and hooks["give"](self.address, 0)

cycle = [Array(48 << 20)]
cycle.append(cycle)
del cycle
kept = Array(40 << 20)  # which fits only once the cycle has been collected
print(pool.stats().in_use_bytes >> 20)
for size, device in (40 << 20, 0), (1, 99):
    try:
        hooks["take"](size, device)
    except (Full, RuntimeError) as error:
        print(type(error).__name__)
del kept
print(pool.release() > 0, pool.stats().reserved_bytes)
"""

TORCH = """
import ctypes, sys
from types import SimpleNamespace as Names
def pluggable(path, take, give):
    library = ctypes.CDLL(path)
    return Names(allocator=lambda: (library[take], library[give]))
sys.modules["torch"] = Names(__path__=["/nowhere"], __version__="2.8.0",
    version=Names(git_version=""), _C=Names(_GLIBCXX_USE_CXX11_ABI=True), cuda=Names(MemPool=tuple,
    get_allocator_backend=lambda: "native", memory=Names(CUDAPluggableAllocator=pluggable)))

import vramlab.torch as pool
from vramlab.errors import VramlabError
take, give = pool.mem_pool()
take.restype, size = ctypes.c_void_p, ctypes.c_size_t(3 << 20)
block = take(size, 0, None)
print(pool.stats().in_use_bytes >> 20)
give(ctypes.c_void_p(block), size, 0, None)
print(pool.stats().reserved_bytes)
import os
from vramlab.frameworks import torch_autoload
for os.environ["VRAMLAB_POOL"], version, start in (
    ("", "2.8.0", pool.use_pool),
    ("", "2.8.0", torch_autoload.start),
    ("0", "2.8.0", torch_autoload.start),
    ("1", "2.11.0+cpu", torch_autoload.start),
):
    sys.modules["torch"].__version__ = version
    try:
        start()
    except VramlabError as error:
        print(error)
"""


def test_cupys_arrays_come_from_the_pool_and_cycles_are_collected_before_it_gives_up(sim):
    run = sim.run("--fail-on leak", sys.executable, "-c", CUPY)
    assert (run.code, run.lines) == (0, ["40", "Full", "RuntimeError", "True 0"]), run.stderr


def test_a_mem_pools_segments_go_straight_back_and_use_pool_says_when_it_cannot_work(sim):
    run = sim.run("", sys.executable, "-c", TORCH)
    assert (run.code, run.lines[:2]) == (0, ["3", "0"]), run.stderr
    too_old, without_cuda = run.lines[2:]
    assert "needs PyTorch 2.9 or later, not 2.8.0" in too_old
    assert "needs a PyTorch with CUDA" in without_cuda
