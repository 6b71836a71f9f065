"""PyTorch and CuPy on the pool. Those that are not installed are skipped."""

import importlib.util
import sys

import pytest


def python(vramlab, framework, *words):
    if framework and not importlib.util.find_spec(framework):
        pytest.skip(f"needs {framework}")
    run = vramlab.run("", sys.executable, *words)
    assert (run.code, "vramlab pool:" in run.stderr) == (0, False), run.stderr
    return run.stdout


def scenario(vramlab, root, name):
    script = root / "fixtures/frameworks/on_pool.py"
    return python(vramlab, name.partition("_")[0], script, name)


@pytest.mark.parametrize(
    "name", ["torch_runs_out", "torch_too_late", "torch_mem_pool", "cupy_runs_out"]
)
def test_a_framework_allocates_and_runs_out(vramlab, root, name):
    assert scenario(vramlab, root, name) == "ok\n"


@pytest.mark.parametrize("name", ["torch_record_stream", "torch_graph", "cupy_computes"])
def test_a_framework_computes(gpu, root, name):
    assert scenario(gpu, root, name) == "ok\n"


def test_a_model_trains_to_the_same_losses(gpu, root):
    script = root / "fixtures/frameworks/train_on.py"
    default, pool, mem_pool = (
        python(gpu, "torch", script, allocator, "20").split()[2:]
        for allocator in ("default", "pool", "mem_pool")
    )
    assert default == pool == mem_pool
    assert float(default[-1]) < float(default[0]) - 0.5


def test_the_shared_pool_starts_once_and_says_what_is_wrong(sim):
    program = """if True:
        import pytest
        from vramlab.frameworks import bindings
        from vramlab.errors import VramlabError

        def refused(words, call, *arguments):
            with pytest.raises(VramlabError, match=words):
                call(*arguments)

        refused("not in use", bindings.stats)
        refused("number of bytes", bindings.start, "8G", {})
        refused("not 'page=small'", bindings.start, None, {"page": "small"})
        library = bindings.start(4 << 20, {"peers": False})
        bindings.start(None, {})
        refused("other settings", bindings.start, 8 << 20, {})
        refused("no device 5", bindings.stats, 5)
        block = library.vl_binding_allocate(3 << 20, 0, None)
        assert not library.vl_binding_allocate(2 << 20, 0, None)
        assert bindings.last_failure()[0] == bindings.OUT_OF_MEMORY
        library.vl_binding_free(block, 0, 0, None)
        assert bindings.stats(0, reset_peaks=True) == (0, 4 << 20, 3 << 20, 4 << 20)
        print(bindings.release(), bindings.stats().peak_in_use_bytes)"""
    assert python(sim, None, "-c", program) == f"{4 << 20} 0\n"


@pytest.mark.parametrize(("card", "answers"), [("H100", "1 0 0 0"), ("RTX4090", "0 217 1 0")])
def test_without_peer_access_only_the_peer_call_copies_mapped_memory(sim, card, answers):
    program = """if True:
        from ctypes import CDLL, byref, c_int, c_size_t, c_void_p
        from vramlab.frameworks import bindings

        library, cuda, can = bindings.start(None, {}), CDLL("libcuda.so.1"), c_int()
        here, there = (c_void_p(library.vl_binding_allocate(8, on, None)) for on in (0, 1))
        contexts, size = [c_void_p(), c_void_p()], c_size_t(8)
        for ordinal, context in enumerate(contexts):
            cuda.cuDevicePrimaryCtxRetain(byref(context), ordinal)
        cuda.cuCtxSetCurrent(contexts[0])
        cuda.cuDeviceCanAccessPeer(byref(can), 0, 1)
        print(can.value, cuda.cuCtxEnablePeerAccess(contexts[1], 0),
              cuda.cuMemcpy(there, here, size),
              cuda.cuMemcpyPeer(there, contexts[1], here, contexts[0], size))"""
    run = sim.run(f"--devices 2 --card {card}", sys.executable, "-c", program)
    assert (run.code, run.lines) == (0, [answers]), run.stderr
