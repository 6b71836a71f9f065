import importlib.util
import shlex
import sys

import pytest

from fixtures.defects import DEFECTS as ALLOCATOR_DEFECTS
from fixtures.defects.adapter import DEFECTS

# What ten symbols cannot show: the kind of an error, and a device cache given back.
NOT_EXPRESSED = {
    "device/alloc.fail.kind",
    "device/alloc.fail.no_leak",
    "device/alloc.exit.destroy",
    "pinned/alloc.fail.kind",
}
NEED_TWO_DEVICES = {"device/alloc.device.preserved", "pinned/alloc.device.preserved"}
FOR_THE_HOST = """
    #include <stdlib.h>
    void *CPURawAlloc(size_t bytes) { return malloc(bytes); }
    void CPURawDelete(void *block) { free(block); }"""


def need(package):
    if not importlib.util.find_spec(package):
        pytest.skip(f"needs {package}")


def unexpected(run, backend):
    """The verdicts other than a pass, but for those that no adapter can do better on."""
    allowed = NOT_EXPRESSED | (NEED_TWO_DEVICES if backend == "gpu" else set())
    verdicts = {
        name.removeprefix("adapter.allocators/"): case["verdict"]
        for name, case in run.cases.items()
    }
    return {
        name: verdict
        for name, verdict in verdicts.items()
        if verdict != "pass" and not (verdict == "unsupported" and name in allowed)
    }


def test_ours_passes_and_every_case_has_a_defect(vramlab):
    run = vramlab.check("adapter", "-j", "8")
    assert (run.code, unexpected(run, vramlab.backend)) == (0, {}), run.stdout
    for name in run.cases:
        if "/device/" in name or "/pinned/" in name:  # the allocators' own, with their own defects
            assert name.split("/", 2)[2] in {defect.case for defect in ALLOCATOR_DEFECTS}
        else:
            assert name in {defect.case for defect in DEFECTS}


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
@pytest.mark.uncounted
def test_a_planted_defect_is_caught_for_its_own_reason(expect_caught, defect):
    expect_caught("adapter", defect, "adapter.allocators/device/alloc.free.null")


def test_an_adapter_for_the_host_alone_is_checked_as_it_is(sim, compile_source):
    run = sim.check("adapter", compile_source("host.so", FOR_THE_HOST, runtime=None))
    passed = {name for name, case in run.cases.items() if case["verdict"] == "pass"}
    assert (run.code, passed) == (
        0,
        {name for name in run.cases if "/host/" in name} | {"adapter.no_unwind"},
    )


def test_an_adapter_with_only_some_device_symbols_is_refused(sim, compile_source):
    run = sim.check(
        "adapter", compile_source("some.so", FOR_THE_HOST + "void CUDARawAlloc(void) {}")
    )
    assert run.code == 2
    assert "exports no 'CUDARawDelete'" in run.stderr


@pytest.fixture
def with_pytorch(vramlab):
    need("torch")
    return vramlab


@pytest.mark.slow
def test_the_pytorch_adapter_breaks_only_the_rules_that_pytorch_itself_does(with_pytorch):
    backend = with_pytorch.backend
    workers = "12" if backend == "gpu" else "2"
    # Some cases start PyTorch's allocator 150 times, which is slow beside other tests.
    run = with_pytorch.check("adapter", "pytorch", "-j", workers, "--timeout", "400")
    print(run.stdout)
    for name in unexpected(run, backend):
        case = run.cases[f"adapter.allocators/{name}"]
        # PyTorch reads the thread's last error, and aborts if it cannot restore the device.
        aborts = name.startswith("pinned/") and "Exception raised from SetDevice" in case["output"]
        assert aborts or name.endswith("alloc.error.not_swallowed"), case["message"]


def test_a_tensor_and_a_dispatchers_block_share_pytorchs_pool_and_stream(with_pytorch, root):
    run = with_pytorch.run("", sys.executable, root / "fixtures/frameworks/share_with_torch.py")
    assert (run.code, run.lines[-1:]) == (0, ["shared"]), run.stderr


def test_dgl_loads_our_adapters_and_allocates_through_them(sim, root):
    need("dgl")
    script = [sys.executable, str(root / "fixtures/frameworks/dgl_graph.py")]
    run = sim.run("--allow-unexercised", *script, "facade")  # which gives it a CUDA runtime to link
    assert (run.code, run.lines[-1:]) == (0, ["allocated through the adapter"]), run.stderr
    done = sim.shell(shlex.join([*script, "pytorch"]))
    assert done.stdout.endswith("allocated through the adapter\n"), done.stderr
