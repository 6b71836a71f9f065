"""vramlab.testing and the pytest plugin. control/tests has the C interface beneath them."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from vramlab import testing

TESTS = """
import ctypes, unittest, pytest, buffers
from vramlab import testing

kept = []
def keep(mebibytes):
    kept.append(buffers.buffer(mebibytes))
    kept[-1].__enter__()

@pytest.mark.vramlab_no_leaks
def test_leak():
    keep(3)

@pytest.mark.vramlab_fail("alloc:nth=5")
def test_unfired():
    buffers.largest_batch(1)

def test_unfired_under_raises():
    with pytest.raises(MemoryError), testing.fail("alloc:nth=5"):
        raise MemoryError

@pytest.mark.vramlab_sweep
def test_sweep_leak():
    keep(1)
    with buffers.buffer(1):
        kept.pop().__exit__(None, None, None)

@pytest.mark.vramlab_sweep
def test_sweep_assertion():
    assert buffers.largest_batch(1) == 256

@pytest.mark.vramlab_sweep(raises=KeyError)
def test_sweep_other_exception():
    buffers.largest_batch(1)

@pytest.mark.vramlab_sweep
def test_sweep_of_nothing():
    pass

@pytest.mark.vramlab_sweep
def test_sweep_of_a_broken_test():
    raise KeyError("always")

@pytest.mark.vramlab_limit("lots")
def test_bad_size():
    pass

class TestOldStyle(unittest.TestCase):
    @pytest.mark.vramlab_sweep
    def test_unittest(self):
        buffers.largest_batch(1)

@pytest.mark.vramlab_sweep
def test_skip():
    pytest.skip("not today")

@pytest.mark.vramlab_fail("alloc:nth=1")
@pytest.mark.vramlab_fail("alloc:nth=99")
def test_stacked_markers():
    buffers.largest_batch(1)

@pytest.mark.vramlab_sweep
def test_slip_in_a_handler():
    try:
        with buffers.buffer(1):
            pass
    except MemoryError:
        buffers.free_evreything()

@pytest.fixture
def model():
    with buffers.buffer(300):
        yield

@pytest.mark.vramlab_limit("256M")
def test_fixture_over_the_limit(model):
    pass

@pytest.mark.vramlab_limit("256M")
def test_no_cuda_call():
    pass

@pytest.mark.vramlab_no_leaks
def test_double_free():
    with buffers.buffer(1) as address:
        pass
    ctypes.CDLL("libcuda.so.1").cuMemFree_v2(ctypes.c_uint64(address))

def test_ledger():
    before = testing.ledger()
    with testing.Scope(room="10M") as scope, buffers.buffer(6) as address:
        assert testing.blocks()[-1] == ("device", address, 6 << 20, 0)
        assert testing.ledger().device_bytes == before.device_bytes + (6 << 20)
        with pytest.raises(MemoryError), buffers.buffer(6):
            pass
    assert (scope.counts.refusals, scope.counts.peak_bytes) == (1, before.charged_bytes + (6 << 20))
    assert testing.kernels_run() == (BACKEND == "gpu")
"""
FAILURES = {
    "test_leak": "leaked 3145728 bytes (blocks: 1, events and other handles: 0), "
    "the largest from buffers.py:",
    "test_unfired": "the rule alloc:nth=5 never fired",
    "test_unfired_under_raises": "the rule alloc:nth=5 never fired",
    "test_sweep_leak": "with memory:nth=2 failing at buffers.py:",
    "test_sweep_assertion": "it raised AssertionError",
    "test_sweep_other_exception": "it raised MemoryError",
    "test_sweep_of_nothing": "nothing was tested",
    "test_sweep_of_a_broken_test": "with no fault",
    "test_bad_size": "is not a size",
    "test_unittest": "takes a plain test",
    "test_stacked_markers": "the rule alloc:nth=99 never fired",
    "test_slip_in_a_handler": "it raised AttributeError",
    "test_fixture_over_the_limit": "MiB more than its limit",
    "test_no_cuda_call": "made no CUDA call",
    "test_double_free": "a free that CUDA rejected",
}


def run_pytest(vramlab, *flags):
    """Returns each test's failure, "skipped", or None."""
    words = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "vramlab.pytest_plugin",
        "--assert=plain",  # or pytest would compile the plugin anew, with its lines uncounted
        "--junitxml=report.xml",
        *flags,
    ]
    environment = vramlab.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        words, cwd=vramlab.folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return {
        case.get("name"): next(
            (
                row.get("message") if row.tag == "failure" else row.tag
                for row in case
                if row.tag != "properties"
            ),
            None,
        )
        for case in ElementTree.parse(vramlab.folder / "report.xml").iter("testcase")
    }


def test_each_marker_fails_a_test_that_deserves_it(vramlab, root):
    shutil.copy(root / "examples/pytest/buffers.py", vramlab.folder)
    (vramlab.folder / "test_bad.py").write_text(f"{TESTS}\nBACKEND = {vramlab.backend!r}")
    results = run_pytest(vramlab, "--vramlab-backend", vramlab.backend)
    assert (results.pop("test_skip"), results.pop("test_ledger")) == ("skipped", None)
    assert results.keys() == FAILURES.keys()
    for name, message in FAILURES.items():
        assert message in results[name]


def test_the_example_passes_and_without_interception_fails_loudly(vramlab, root):
    shutil.copytree(root / "examples/pytest", vramlab.folder, dirs_exist_ok=True)
    assert list(run_pytest(vramlab, "--vramlab-backend", vramlab.backend).values()) == [None] * 3
    (vramlab.folder / "pytest.ini").unlink()
    assert ["not intercepted" in message for message in run_pytest(vramlab).values()] == [True] * 3


def test_outside_a_run_a_scope_raises():
    with pytest.raises(testing.NotInterceptedError), testing.fail("alloc"):
        pass
    assert testing.kernels_run()


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_frameworks_cache_hides_neither_faults_nor_leaks(vramlab, framework):
    pytest.importorskip(framework)
    take = (
        "torch.empty(n, dtype=torch.uint8, device='cuda')"
        if framework == "torch"
        else "cupy.empty(n, 'u1')"
    )
    script = f"""if True:
        import {framework}
        from vramlab import testing
        take, kept = lambda n: {take}, []
        def sound():
            a, b = take(30 << 20), take(40 << 20)
        def leaky():
            kept.append(take(30 << 20)), take(40 << 20), kept.pop()
        print(*testing.sweep(sound, mode="both"))
        try:
            testing.sweep(leaky, mode="from")
        except testing.SweepError as error:
            print(error)"""
    run = vramlab.run("", sys.executable, "-c", script)
    assert run.lines[0] == "4 0 4", run.stderr
    assert (
        "with memory:from=2 failing at <string>:4 (<lambda>), the function leaked" in run.lines[1]
    )


SUBTESTS = """
import pytest, buffers

@pytest.mark.vramlab_sweep
def test_sound(subtests):
    with subtests.test("one"), buffers.buffer(1):
        pass

@pytest.mark.vramlab_sweep
def test_broken(subtests):
    with subtests.test("one"):
        assert buffers.largest_batch(1) == 256
"""


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="needs pytest 9")
def test_a_subtest_is_swept_like_the_rest_of_its_test(sim, root):
    shutil.copy(root / "examples/pytest/buffers.py", sim.folder)
    (sim.folder / "test_sub.py").write_text(SUBTESTS)
    results = run_pytest(sim, "--vramlab-backend", "sim")
    assert (results["test_sound"], "AssertionError" in results["test_broken"]) == (None, True)


def test_pytorchs_tests_get_the_verdicts_of_the_command_line(vramlab, root):
    pytest.importorskip("torch")
    shutil.copy(root / "fixtures/frameworks/marked_torch_tests.py", vramlab.folder / "test_t.py")
    results = run_pytest(vramlab, "--vramlab-backend", vramlab.backend)
    assert {
        name: text for name, text in results.items() if name.startswith("test_sound") and text
    } == {}
    expected = {
        "test_absorbed": "absorbed",
        "test_absorbed_sweep": "absorbed every fault",
        "test_retry_inside_except": "retry outside",
        "test_fixture_over_the_limit": "more than its limit",
        "test_small_leak": "524288 bytes of tensors",
        "test_cached_memory_is_no_room": "OutOfMemoryError",
    }
    for name, words in expected.items():
        assert words in (results[name] or ""), name
