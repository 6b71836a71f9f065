"""The profiler beside PyTorch's, and the kinds of record that only hardware makes."""

import json
import subprocess
import sys

import pytest


@pytest.fixture
def training(root):
    pytest.importorskip("torch")
    return [sys.executable, root / "fixtures/frameworks/profiled_step.py"]


def test_kernel_names_and_counts_equal_torch_profilers(gpu, training):
    theirs = subprocess.run([*training, "torch"], check=True, capture_output=True, text=True)
    run = gpu.on_program("profile", "--trace trace.json --snapshot m.pickle --tensors", *training)
    assert run.code == 0, run.stderr
    events = json.loads((gpu.folder / "trace.json").read_bytes())["traceEvents"]
    ours = {}
    for event in events:
        if event.get("cat") == "kernel" and event["args"].get("nvtx") in ("step", "backward"):
            ours[event["name"]] = ours.get(event["name"], 0) + 1
    found = run.result["profile"]
    assert len(ours) > 10
    assert ours == json.loads(theirs.stdout)
    assert (found["dropped"], found["launches_without_record"], found["records_without_call"]) == (
        0,
        0,
        0,
    )
    assert any("profiled_step.py" in row["site"] for row in found["allocation_sites"])


def test_torch_profiler_inside_the_program_never_empties_ours_in_silence(gpu, training):
    run = gpu.on_program("profile", "", *training, "torch")
    found = run.result["profile"]
    assert (found["processes"], run.result["program_exit_code"]) == (1, 0), run.stderr
    if found["launches_without_record"]:
        assert (run.code, "left no record" in run.stderr) == (3, True), run.stderr
    else:
        assert (run.code, len(found["kernels"]) > 10) == (0, True), run.stderr


def test_the_other_kinds_of_record(gpu):
    kinds = "kernels,lifetimes,waits,overhead,environment,markers,whole-graphs"
    run = gpu.on_program("profile", f"--trace trace.json --record {kinds}", "known_work", "3")
    events = json.loads((gpu.folder / "trace.json").read_bytes())["traceEvents"]
    names = [event["name"] for event in events if event.get("cat") == "other"]
    assert run.code == 0, run.stderr
    assert sum(name.startswith("CudaGraphExec:") for name in names) == 2
    assert {"Memory device", "cuStreamSynchronize"} <= set(names)
