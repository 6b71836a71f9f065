"""--fail-on growth, and the kinds of a model's memory."""

import json

import pytest

MIB = 1 << 20


@pytest.mark.parametrize(
    ("name", "keeper"),
    [("leak", "kept"), ("rare_leak", "kept"), ("late_leak", "kept"), ("swelling", "joined")],
)
def test_growth_is_named_with_its_rate_and_its_keeper(sim, script, name, keeper):
    run = sim.run("--fail-on growth", *script("growth", "like_cupy", name))
    (line,) = run.result["growth"]
    assert (run.code, line["bytes_per_step"]) == (1, pytest.approx(MIB, rel=0.02)), run.stderr
    assert line["keeper"].startswith(f"`{keeper}` in {name}()")
    assert "growth: live memory of the program rose by 1" in run.stderr.splitlines()[1]


@pytest.mark.parametrize("name", ["few_bytes", "bounded", "cache", "loading", "epochs", "replaced"])
def test_what_levels_off_passes(sim, script, name):
    run = sim.run("--fail-on growth", *script("growth", "like_cupy", name))
    assert (run.code, run.result["growth"]) == (0, []), run.stderr


LOOP = """void *held[30]; cudaMalloc(&a, MIB);
for (int i = 0; i < 30; i++) {{ {} }}
for (int i = 0; i < {}; i++) cudaMemset(a, 0, 8);"""


@pytest.mark.parametrize(
    ("step", "later", "message"),
    [
        ("cudaMalloc(&held[i], MIB); cudaMemset(a, 0, 8);", 1, "live memory"),
        ("cudaMallocHost(&held[i], MIB); cudaMemset(a, 0, 8);", 1, "pinned memory"),
        ("cudaMalloc(&held[i], MIB);", 100, None),
    ],
)
def test_a_program_with_no_framework_keeps_time_by_its_work(vramlab, program, step, later, message):
    run = vramlab.run("--fail-on growth", program(LOOP.format(step, later)))
    expected = [f"{message} of the program rose by 1 MiB a step, over 28 steps"] if message else []
    assert [row["message"] for row in run.result["findings"]] == expected


def test_a_profile_judges_growth_too(sim, program):
    built = program(LOOP.format("cudaMalloc(&held[i], MIB);", 0))
    run = sim.on_program("profile", "--fail-on growth", built)
    assert (run.code, [row["kind"] for row in run.result["findings"]]) == (1, ["growth"])


def test_growth_needs_stacks(sim):
    run = sim.steps("--fail-on growth --no-stacks", "start")
    assert (run.code, "drop --no-stacks" in run.stderr) == (2, True)


def train(vramlab, script, *words):
    python, path, _ = script("kinds", "torch")
    run = vramlab.run("--fail-on growth", python, path, *words)
    return run, json.loads(run.stdout), run.result["peaks"][0]


def test_one_step_has_the_models_own_figures(vramlab, script):
    run, own, peak = train(vramlab, script, "1", "1")
    for kind in "weights", "gradients", "optimizer":
        assert peak["kinds"][kind] == own[kind], run.stderr
    assert (run.code, peak["allocated_bytes"] - peak["kinds"]["outside"]) == (0, own["peak"])
    assert sum(peak["kinds"].values()) == run.result["peak_bytes"]
    modules = {row["name"]: row["kinds"] for row in peak["modules"]}
    assert modules["Model.embed"] == {"weights": 8000 * 512 * 4}
    assert modules["Model.layers.2.linear1"]["optimizer"] == 2 * 513 * 2048 * 4


def test_activations_are_what_autograd_saves_and_generation_is_no_growth(vramlab, script):
    run, own, peak = train(vramlab, script, "2", "32", "generate")
    assert peak["kinds"]["activations"] == own["activations"]
    assert max(peak["timeline"]["kinds"]["activations"]) == own["activations"]
    assert (run.code, peak["kinds"]["optimizer"]) == (0, own["optimizer"]), run.stderr
    assert "checkpointing each of Model.layers.*" in run.result["advice"][0]


def test_a_leak_in_training_is_caught_though_it_ends_with_its_function(vramlab, script):
    run, _, _ = train(vramlab, script, "12", "2", "leak")
    (line,) = run.result["growth"]
    assert (run.code, line["bytes_per_step"]) == (1, MIB), run.stderr
    assert line["keeper"].startswith("`history` in main()")
