"""The simulator, and the shim on a GPU, give the answers that were recorded on bare hardware."""

import gzip
import itertools

import pytest

from fixtures.hardware.record import CALLS_PER_SEED, RECORDED, SEEDS, answer_of

# docs/simulator.md gives the reason for each.
KNOWN_DIFFERENCES = {}

pytestmark = pytest.mark.whole_card


def test_directed_observations_agree(vramlab, programs):
    recorded = (RECORDED / "observations.txt").read_text().splitlines()
    run = vramlab.run("", programs / "observe")
    pairs = itertools.zip_longest(recorded, run.lines)
    differences = {real: seen for real, seen in pairs if real != seen}
    assert differences == (KNOWN_DIFFERENCES if vramlab.backend == "sim" else {})
    assert sum(" = " in line for line in recorded) - len(differences) >= 300


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_calls_agree(sim, programs, seed):
    recorded = (
        gzip.decompress((RECORDED / f"calls-{seed}.txt.gz").read_bytes()).decode().splitlines()
    )
    run = sim.run("", programs / "generate_calls", seed, CALLS_PER_SEED)
    assert len(run.lines) == len(recorded) == CALLS_PER_SEED
    for number, (real, line) in enumerate(zip(recorded, run.lines, strict=True), 1):
        assert answer_of(line) == real, f"call {number}, {line}"
    assert "race" not in {finding["kind"] for finding in run.result["findings"]}
