"""Frameworks take on the simulator what they took on an H200. Those not installed are skipped."""

import json
import socket
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

HARDWARE = Path(__file__).parents[3] / "fixtures/hardware"
JOBS = HARDWARE / "overheads/jobs.py"
RECORDED = json.loads((HARDWARE / "recorded/overheads-jobs.json").read_text())
pytestmark = pytest.mark.uncounted


def needs(package):
    return pytest.mark.skipif(not find_spec(package), reason=f"needs {package}")


def figures(run):
    assert run.code == 0, run.stderr
    return [json.loads(line) for line in run.stdout.replace("}{", "}\n{").split("\n") if line]


@pytest.mark.parametrize(
    "job",
    [
        pytest.param("unet", marks=needs("torch")),
        pytest.param("graphed", marks=needs("torch")),
        pytest.param("cupy_libraries", marks=needs("cupy")),
    ],
)
def test_what_lies_outside_a_frameworks_cache_is_within_6_mib(sim, job):
    (seen,) = figures(sim.run("--card H200", sys.executable, JOBS, job))
    real = RECORDED[job]
    assert seen["whole"] - seen["own"] == pytest.approx(real["whole"] - real["own"], abs=6 << 20)


@needs("triton")
def test_a_compiled_model_has_the_same_peaks(sim):
    serial = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
    (seen,) = figures(sim.run("--card H200", sys.executable, JOBS, "compiled_graphs", env=serial))
    assert seen["peaks"] == RECORDED["compiled_graphs"]["peaks"]


def on_two_ranks(sim, *program):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *meeting]
    return sim.run("--card H200 --devices 2", *torchrun, *program)


@needs("torch")
def test_two_ranks_compute_what_one_does(sim):
    run = on_two_ranks(sim, HARDWARE.parent / "frameworks/two_ranks.py")
    assert (run.code, run.stdout.count("agreed")) == (0, 2), run.stderr


@needs("torch")
def test_sharded_ranks_have_the_same_peaks(sim):
    run = on_two_ranks(sim, JOBS, "fsdp2")
    assert [rank["peaks"] for rank in figures(run)] == [RECORDED["fsdp2 on two ranks"]["peaks"]] * 2
    assert all(f"on device {device}" in run.stderr for device in (0, 1))


@needs("jax_cuda13_plugin")
def test_jax_takes_the_same_from_the_simulated_card(sim):
    (seen,) = figures(sim.run("--card H200", sys.executable, JOBS, "jax_arrays"))
    assert RECORDED["jax_arrays"].items() <= seen.items()
    growing = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    (seen,) = figures(sim.run("--card H200", sys.executable, JOBS, "jax_training", env=growing))
    assert seen["pool_bytes"] == RECORDED["jax_training with nothing reserved"]["pool_bytes"]
