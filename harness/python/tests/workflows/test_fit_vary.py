"""`fit --vary`: its answers, its verdicts, and the forecast that keeps its runs few."""

import csv
import gzip
import random
import sys

import pytest

from vramlab.analysis import cache_model
from vramlab.workflows.fit_vary.search import Search

MIB = 1 << 20
# Weights, then two blocks for each item and one for each pair of items.
JOB = """
size_t n = atoi(getenv("N"));
if (cudaMalloc(&a, 300 * MIB)) return 1;
for (int i = 0; i < 2; i++) if (cudaMalloc(&b, n * 2 * MIB)) return 1;
if (cudaMalloc(&b, n * n * 8192)) return 1;
return 0;
"""


def test_a_quadratic_job_is_fitted_in_four_runs(vramlab, program):
    run = vramlab.fit("--limit 2G --vary N=1..4096 --html r.html", program(JOB))
    fitting = [n for n in range(4096) if 300 + 4 * n - (-n * n // 256) * 2 <= 2048]
    assert (run.code, run.result["largest"]) == (0, max(fitting))
    assert run.result["above"]["value"] == max(fitting) + 1
    assert len(run.result["runs"]) <= 4
    assert "program.c:" in run.result["above"]["refusal"]["site"]
    assert vramlab.shell(run.result["repro"]).returncode == 0
    assert vramlab.shell(run.result["above"]["repro"]).returncode == 1


@pytest.mark.slow
def test_a_small_first_run_does_not_lead_to_a_leap_too_far(sim, program):
    run = sim.fit("--limit 40G --vary N=64..99999", program(JOB.replace("300", "3")))
    assert (run.code, len(run.result["runs"])) == (0, 4)


def test_a_card_has_less_room_than_its_size(sim):
    run = sim.fit("--card T4 --vary N=1..99", "steps", "take={N}000000000")
    assert (run.result["largest"], run.result["room"]) == (15, "the Tesla T4")
    assert "and went on" in run.result["above"]["message"]  # which is no pass


@pytest.mark.parametrize(
    ("values", "steps", "code", "largest", "words"),
    [
        ("70..99", "take={N}000000", 1, None, "even N=70 does not fit in 64 MiB"),
        ("1..9", "take={N}0000000 take=40000000", 0, 2, "N=2 is the largest"),
        ("1..9", "take={N}0000000 take=50000000", 0, 1, "N=1 is the largest"),
        ("1..9", "take={N}000000", 0, 9, "the end of the range"),
        ("5..5", "take={N}000000", 0, 5, "the end of the range"),
        ("1..9", "take=9", 3, 9, "the same memory with 2 as with 9"),
        ("1..9", "take=9 exit={N}", 3, None, "not for lack of GPU memory"),
        ("1..9", "sleep={N}", 3, None, "took no device memory"),
        ("9..1", "take=9", 2, None, "such as BATCH=1..512"),
    ],
)
def test_each_verdict(sim, values, steps, code, largest, words):
    run = sim.fit(f"--limit 64M --vary N={values} --junit r.xml", "steps", *steps.split())
    assert (run.code, run.result.get("largest")) == (code, largest)
    assert words in run.stdout + run.stderr


def test_a_limit_is_for_vary_alone(sim):
    assert sim.fit("--limit 64M", "steps", "take=9").code == 2
    (sim.folder / "pyproject.toml").write_text('[tool.vramlab]\nlimit = "8M"\n')
    assert sim.fit("--probes 0", "outcomes", "error").code == 0
    assert sim.fit("--vary N=1..9", "steps", "take={N}000000").result["largest"] == 8


def test_the_search_ends_beside_a_failure_however_wrong_the_forecast():
    chance = random.Random(1)
    for _ in range(300):
        truth, guess = chance.randrange(1, 5000), chance.randrange(1, 9000)
        search, outcomes = Search(1, 5000), {}
        while (value := search.next_value(guess.__ge__ if outcomes else None)) is not None:
            assert value not in outcomes
            outcomes[value] = value <= truth
            search.note(value, value <= truth)
        assert (search.largest, outcomes[truth + 1]) == (truth, False)
        assert len(outcomes) <= 28


@pytest.mark.parametrize(
    ("name", "reserved"),
    [("gpt2_train", 1.179 * 13_260_432_000), ("gnn_sampled", 3.662 * 2_189_995_096)],
)
def test_the_model_reserves_what_pytorch_did_on_a_gpu(root, name, reserved):
    cache, blocks, most = cache_model.PyTorch(grows_down=True), {}, 0
    with gzip.open(root / f"fixtures/traces/{name}.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            if row["op"] == "free":
                cache.give(blocks.pop(row["id"]))
            else:
                blocks[row["id"]] = cache.take(int(row["bytes"]), int(row["stream"]), 1 << 50)
                most = max(most, cache.held)
    assert most == pytest.approx(reserved, rel=0.01)
    for block in blocks.values():
        cache.give(block)
    cache.trim()
    assert cache.held == 0


@pytest.mark.slow
def test_a_transformers_batch_takes_at_most_six_runs(vramlab, root):
    pytest.importorskip("torch")
    job = [sys.executable, root / "examples/pytorch/train.py", "--batch", "{BATCH}"]
    run = vramlab.fit("--limit 8G --vary BATCH=1..1024", *job)
    assert (run.code, run.result["above"]["value"]) == (0, run.result["largest"] + 1)
    assert len(run.result["runs"]) <= 6
