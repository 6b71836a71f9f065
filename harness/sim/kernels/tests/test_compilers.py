"""Frameworks that compile kernels as they run. Those that are not installed are skipped."""

import sys
from importlib.util import find_spec

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "package", "lines"),
    [
        ("cupy", "cupy", ["56 tried"]),
        ("numba", "numba_cuda", ["True"]),
        ("triton", "triton", ["True"] * 3),
    ],
)
def test_kernels_give_right_values_with_nothing_set(vramlab, root, name, package, lines):
    if not find_spec(package):
        pytest.skip(f"needs {package}")
    run = vramlab.run("", sys.executable, root / f"fixtures/kernels/with_{name}.py")
    assert (run.code, run.lines, run.result["kernels_skipped"]) == (0, lines, 0), run.stderr
