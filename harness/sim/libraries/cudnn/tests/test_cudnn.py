"""The stand-in for cuDNN, against records from an H200 that no model was fitted to."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
KIB, MIB = 1 << 10, 1 << 20

needs_pytorch = pytest.mark.skipif(
    not importlib.util.find_spec("torch"), reason="needs PyTorch's cuDNN; see ci/test --frameworks"
)


@pytest.fixture
def call(sim, root):
    def run(name, flags="--card H200", **environment):
        environment["PYTHONPATH"] = f"{root}/fixtures/hardware/cudnn:{root}/harness/python"
        return sim.run(flags, sys.executable, HERE / "calls.py", name, env=environment)

    return run


@pytest.fixture
def answers(sim, root):
    """Each problem, with the GPU's answer and the simulator's."""

    def ask(kind, every=1, **environment):
        records = root / f"fixtures/hardware/recorded/cudnn/{kind}.jsonl.xz"
        recorder = root / "fixtures/hardware/cudnn/record.py"
        done = sim.run(
            "--card H200", sys.executable, recorder, "again", records, every, env=environment
        )
        assert done.code == 0, done.stderr
        return [json.loads(line) for line in done.lines]

    return ask


def errors(rows):
    """In bytes, for every query that the GPU answered."""
    return [ours - real for _, *both in rows for real, ours in zip(*both, strict=True) if real >= 0]


def share(differences, within):
    return sum(abs(difference) <= within for difference in differences) / len(differences)


@pytest.mark.parametrize(
    "name", ["layers", "descriptors", "legacy_convolutions", "recurrence", "plans"]
)
def test_calls(call, name, tmp_path):
    done = call(name, **own_cudnn(tmp_path, 1))
    assert done.code == 0, done.stderr


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("stream.create:nth=9", 4000),
        ("alloc:nth=1", 4004),
        ("alloc:nth=2", 4004),
        ("event.create", 4000),
        ("cuMemHostAlloc", 4000),
    ],
)
def test_a_handle_fails_with_the_real_status(vramlab, root, rule, status):
    script = "import record; record.Cudnn(record.library_path())"
    folders = {"PYTHONPATH": f"{root}/fixtures/hardware/cudnn:{root}/harness/python"}
    done = vramlab.run(f"--fail {rule}", sys.executable, "-c", script, env=folders)
    assert f"cudnnCreate gave {status}" in done.stderr
    assert "held at exit nothing" in done.stderr


@pytest.mark.parametrize("kind", ["ctc", "dropout", "reduction"])
def test_exact_sizes(answers, kind):
    assert set(errors(answers(kind))) == {0}


def test_batch_normalization(answers):
    assert share(errors(answers("batch_norm")), 0) > 0.995


def test_recurrent_networks(answers):
    rows = answers("rnn")
    standard = errors(row for row in rows if row[0][0] == 0)
    assert share(standard, KIB) > 0.995
    assert min(standard) > -KIB
    assert share(errors(rows), MIB) > 0.995


def test_legacy_algorithms_that_a_gpu_has_are_never_refused(answers):
    rows = answers("algorithms", 2)
    assert not [row for row in rows if any(g >= 0 > s for g, s in zip(*row[1:], strict=True))]


def best_engines(rows):
    return [(real[0][1], ours[0][1]) for _, real, ours in rows if real]


@needs_pytorch
def test_convolutions_with_the_real_heuristics(answers):
    rows = answers("convolution", 2)
    assert all(len(real) == len(ours) for _, real, ours in rows if real)
    differences = [ours - real for real, ours in best_engines(rows)]
    assert share(differences, KIB) > 0.96
    assert share(differences, 17 * MIB) == 1


@needs_pytorch
@pytest.mark.slow
def test_attention(answers):
    assert set(errors(answers("attention"))) == {0}


def own_cudnn(folder, minor):
    """Lays out a package of cuDNN 9.`minor`, and returns what makes a program find it."""
    for part in "lib", "include":
        (folder / part).mkdir()
    macros = {"MAJOR": 9, "MINOR": minor, "PATCHLEVEL": 0}
    header = "".join(f"#define CUDNN_{name} {value}\n" for name, value in macros.items())
    (folder / "include/cudnn_version.h").write_text(header)
    library = folder / "lib/libcudnn.so.9"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, HERE / "mock_cudnn.c"], check=True)
    return {"LD_LIBRARY_PATH": str(library.parent), "CUDNN_LIBRARY": str(library)}


def test_estimates_for_an_old_library_are_seldom_short(answers, tmp_path):
    best = best_engines(answers("convolution", 4, **own_cudnn(tmp_path, 1)))
    assert sum(ours >= 0.9 * real - MIB for real, ours in best) / len(best) > 0.9


def test_the_librarys_answers_are_corrected_to_the_gpus(call, tmp_path):
    three_by_three, one_by_one = call("deep_gradients", **own_cudnn(tmp_path, 19)).lines
    assert three_by_three.split()[:2] == ["2065047", "4260559"]
    assert one_by_one.split()[2] == "8651008"


def test_a_library_that_gives_no_answer_is_reported(call, tmp_path):
    done = call("deep_gradients", "--card A100", **own_cudnn(tmp_path, 19))
    assert done.code == 3
    assert "this cuDNN's choice of engines" in done.stderr


@needs_pytorch
@pytest.mark.slow
def test_every_kind_of_layer_in_pytorch(vramlab, root):
    done = vramlab.run("", sys.executable, root / "fixtures/frameworks/cudnn_layers.py")
    assert (done.code, done.lines) == (0, ["trained"]), done.stderr
