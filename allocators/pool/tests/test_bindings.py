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
