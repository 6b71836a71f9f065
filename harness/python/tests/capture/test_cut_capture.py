"""A capture that has lost its end cannot show that nothing failed."""

import pytest

CHUNK = 65536


@pytest.mark.parametrize(
    ("line", "kept_bytes"),
    [
        ("steps repeat=2000 take=8388608", 3 * CHUNK + 1000),
        ("steps repeat=2000 take=8388608", 4 * CHUNK),
        ("steps take=9 give; steps take=8388608", 3 * CHUNK),  # the second process is lost whole
    ],
)
def test_a_cut_capture_is_exit_3(sim, line, kept_bytes):
    sim.run("--limit 4M --capture whole.vl", "sh", "-c", line)
    assert sim("report", "whole.vl").code == 1
    (sim.folder / "cut.vl").write_bytes((sim.folder / "whole.vl").read_bytes()[:kept_bytes])
    for words in (["report"], ["replay", "--backend=sim", "--allocator=direct"]):
        run = sim(*words, "cut.vl")
        assert (run.code, "cut short" in run.stdout) == (3, True), run.stdout + run.stderr


def test_the_capture_of_a_run_that_proved_nothing_is_exit_3(sim):
    assert sim.steps("--capture c.vl", "take=9 graphics give").code == 3
    assert sim("report", "c.vl").code == 3
