"""The simulator, and the shim on a GPU, give the answers that were recorded on bare hardware."""

import gzip
import itertools

import pytest

from fixtures.hardware.record import CALLS_PER_SEED, RECORDED, SEEDS, answer_of

# docs/reference/simulator.md gives the reason for each.
OVERRUN = "INSIDE(Global, cudaMemsetAsync(block, 0, 1001, stream))"
KNOWN_DIFFERENCES = {f"{OVERRUN} = 0": f"{OVERRUN} = 1000"}


@pytest.mark.whole_card
def test_directed_observations_agree(vramlab, programs):
    recorded = (RECORDED / "observations.txt").read_text().splitlines()
    run = vramlab.run("", programs / "observe")
    pairs = itertools.zip_longest(recorded, run.lines)
    differences = {real: seen for real, seen in pairs if real != seen}
    assert differences == (KNOWN_DIFFERENCES if vramlab.backend == "sim" else {})
    assert sum(" = " in line for line in recorded) - len(differences) >= 300


def expect_recorded_answers(run, seed):
    recorded = (
        gzip.decompress((RECORDED / f"calls-{seed}.txt.gz").read_bytes()).decode().splitlines()
    )
    assert len(run.lines) == len(recorded) == CALLS_PER_SEED
    for number, (real, line) in enumerate(zip(recorded, run.lines, strict=True), 1):
        assert answer_of(line) == real, f"call {number}, {line}"
    assert "race" not in {finding["kind"] for finding in run.result["findings"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_calls_agree(sim, programs, seed):
    expect_recorded_answers(sim.run("", programs / "generate_calls", seed, CALLS_PER_SEED), seed)


@pytest.mark.whole_card
def test_the_limit_charges_what_hardware_takes(vramlab, programs):
    """Under a limit, changes in free memory are our own figures and not the driver's."""
    run = vramlab.run("--limit 2G", programs / "generate_calls", SEEDS[0], CALLS_PER_SEED)
    expect_recorded_answers(run, SEEDS[0])
