"""The simulator's kernels against what an H200 gave for them."""

import importlib.util
import json
import math
import struct
import sys

import pytest


@pytest.fixture
def record(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "fixtures/kernels")
    # Other folders have a record.py too, so this one is loaded by its path.
    spec = importlib.util.spec_from_file_location(
        "kernels_record", root / "fixtures/kernels/record.py"
    )
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def reals(data, kind):
    if kind == "texel":
        return struct.unpack(f"{len(data) // 4}f", data)
    if kind == "bf16":
        return reals(b"".join(b"\0\0" + data[i : i + 2] for i in range(0, len(data), 8)), "texel")
    return [x for (x,) in struct.iter_unpack({"f16": "e6x", "f32": "f4x", "f64": "d"}[kind], data)]


def is_near(record, name, found, kept):
    """PTX bounds the error of lg2, sin and cos by its size, and of the rest by its proportion."""
    form = record.APPROXIMATE.get(name)
    kind, tolerance = (form.result, form.tolerance) if form else ("texel", 2**-8)
    least = {"f16": 2**-23, "f64": 0, "texel": tolerance}.get(kind, 2**-148)
    if name.startswith(("lg2", "sin", "cos")):
        least = tolerance
    return all(
        math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=least)
        or (math.isnan(ours) and math.isnan(theirs))
        for ours, theirs in zip(
            reals(bytes.fromhex(found), kind), reals(record.unpack(kept), kind), strict=True
        )
    )


def test_kernels_give_what_a_gpu_gave(vramlab, record, tmp_path):
    run = vramlab.run("", sys.executable, record.HERE / "results.py", tmp_path / "results.json")
    assert run.code == 0, run.stderr
    assert run.lines == [
        "-631|   90|4     |-1099511627776|-3|q|south|   0.890|1.000000e-09|0.25|%|+007",
        "plain",
    ]
    found = json.loads((tmp_path / "results.json").read_text())
    recorded = json.loads((record.HERE / "recorded.json").read_text())
    assert found.keys() == recorded.keys()
    wrong = [
        name
        for name, kept in recorded.items()
        if record.summary(name, found[name]) != kept
        and not (len(kept) > 16 and is_near(record, name, found[name], kept))
    ]
    assert not wrong
