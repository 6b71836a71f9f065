"""Real models take on the simulator what they took on an H200. `scripts/bench models` runs all."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
MODELS = ROOT / "fixtures/models"
RECORDED = {
    row["job"]: row for row in map(json.loads, (MODELS / "h200.jsonl").read_text().splitlines())
}
pytestmark = [
    pytest.mark.uncounted,
    pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs transformers"),
]


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("bert_with_trainer", 0.01),
        ("gpt_neox_with_a_scaler", 0.01),
        ("qwen_with_lora_and_sampling", 0.01),
        ("t5_beam_search", 0.01),
        ("mistral_7b", 0.01),
        ("convnext", 0.03),
        ("packed_gru", 0.03),
        ("fourier_layers_and_a_solver", 0.03),
    ],
)
def test_a_job_takes_the_memory_that_was_recorded(sim, name, tolerance):
    done = sim.run("--card H200", sys.executable, MODELS / "jobs.py", name)
    assert done.code == 0, done.stderr
    ours, real = json.loads(done.lines[-1]), RECORDED[name]
    assert ours["allocated"] == pytest.approx(real["allocated"], rel=tolerance)
    assert ours["reserved"] == pytest.approx(real["reserved"], rel=tolerance)
    assert ours["whole_card"] == pytest.approx(real["whole_card"], rel=0.03)
    assert ours["host_bytes"] < 2 << 30
