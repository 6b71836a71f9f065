"""The pytest plugin's peak for each test, and its baseline."""

import json
import subprocess
import sys

import pytest

MIB = 1 << 20
TESTS = """
import ctypes, os, pytest
cuda = ctypes.CDLL("libcudart.so.13")

def take(name):
    block = ctypes.c_void_p()
    size = ctypes.c_size_t(int(os.getenv(name, 100)) << 20)
    assert cuda.cudaMalloc(ctypes.byref(block), size) == 0
    return block

@pytest.fixture(scope="module")
def model():
    return take("MODEL")

@pytest.fixture
def batch():
    return take("BATCH")

def test_first(model):
    cuda.cudaFree(take("FIRST"))
    cuda.cudaFree(take("FIRST"))

def test_second(batch, model):
    take("SECOND")
    assert not os.getenv("BREAK")

def test_with_no_gpu():
    pass
"""


@pytest.fixture
def run_pytest(sim):
    (sim.folder / "test_job.py").write_text(TESTS)

    def run(flags, **variables):
        plugin = ["-p", "vramlab.pytest_plugin", "--assert=plain", "--vramlab-backend", "sim"]
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", *plugin, *flags.split()],
            cwd=sim.folder,
            env=sim.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        return done.returncode, done.stdout + done.stderr

    assert run("--vramlab-json base.json --junitxml r.xml")[0] == 0
    return run


def test_a_test_that_outgrows_its_baseline_fails(sim, run_pytest):
    saved = json.loads((sim.folder / "base.json").read_text())
    assert {test["name"]: test["allocated_bytes"] // MIB for test in saved["tests"]} == {
        "test_job.py::test_first": 100,
        "test_job.py::test_second": 200,
        "test_job.py::test_with_no_gpu": 0,
        "the fixture model of test_job.py": 100,
    }
    assert f'"vramlab_peak_bytes" value="{200 * MIB}"' in (sim.folder / "r.xml").read_text()
    assert run_pytest("--vramlab-baseline base.json -k second")[0] == 0

    code, said = run_pytest("--vramlab-baseline base.json --vramlab-json new.json", BATCH="106")
    assert (code, "1 failed, 2 passed" in said) == (1, True), said
    assert "+6 MiB at test_job.py:8 (take)" in said
    run = sim("compare", "base.json", "new.json", "--markdown", "r.md", "--html", "r.html")
    assert (run.code, run.lines[1].split()[-1]) == (1, "test_job.py::test_second")
    assert sim("report", "new.json", "--junit", "r.xml", "--html", "r.html").code == 0


@pytest.mark.slow
def test_a_shared_fixture_has_a_baseline_of_its_own(run_pytest):
    code, said = run_pytest("--vramlab-baseline base.json", MODEL="103")
    assert (code, "the fixture model of test_job.py outgrew" in said) == (1, True), said


@pytest.mark.slow
def test_a_comparison_that_shows_nothing_is_no_pass(sim, run_pytest):
    assert run_pytest("--vramlab-baseline base.json -k no_gpu")[0] == 3
    assert run_pytest("--vramlab-baseline absent.json")[0] == 4
    assert run_pytest("--vramlab-baseline base.json --vramlab-json base.json")[0] == 4
    assert run_pytest("--vramlab-json new.json", BREAK="1")[0] == 1
    assert sim("compare", "base.json", "new.json").code == 3
    base = sim.folder / "base.json"
    base.write_text(base.read_text().replace("H100", "T4"))
    code, said = run_pytest("--vramlab-baseline base.json")
    assert (code, "different cards" in said) == (4, True), said
