"""PyTorch and CuPy on the stand-ins."""

import importlib.util
import json
import sys

import pytest


def needs(name):
    return pytest.mark.skipif(not importlib.util.find_spec(name), reason=f"needs {name}")


@needs("torch")
def test_pytorchs_operators_take_the_memory_that_they_take_on_an_h200(sim, root):
    recorded = (root / "fixtures/hardware/libraries/recorded/pytorch.jsonl").read_text()
    real = dict(map(json.loads, recorded.splitlines()))
    run = sim.run("--card H200", sys.executable, root / "fixtures/frameworks/library_operators.py")
    assert run.code == 0, run.stderr
    # The sparse product has small buffers, which are off by under 50 KiB.
    assert dict(map(json.loads, run.lines)) == pytest.approx(real, rel=0.04, abs=50 << 10)


@needs("cupy")
def test_cupys_expressions_equal_numpys(vramlab, root):
    run = vramlab.run("", sys.executable, root / "fixtures/frameworks/library_expressions.py")
    assert (run.code, run.lines) == (0, ["done"]), run.stderr
    assert "excepthook" not in run.stderr  # arrays that outlive the modules are freed quietly
