"""PyTorch's values on the simulator. They need PyTorch, which ci/test --frameworks installs."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[3] / "fixtures"
GUESSES = FIXTURES / "frameworks/guesses.py"
pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")


def test_small_programs_give_the_values_that_the_cpu_does(vramlab):
    done = vramlab.run("", sys.executable, FIXTURES / "frameworks/small_programs.py")
    assert done.code == 0, done.stderr
    differences = json.loads(done.lines[-1])
    assert len(differences) >= 30
    assert {name: text for name, text in differences.items() if text} == {}
    assert done.result["guesses"] == []


def test_each_guess_is_the_case_that_takes_most_memory(sim):
    expected = {
        "a_loss": True,
        "no_overflow": [True] * 4,
        "a_scaler_steps": True,
        "every_candidate": [1000] * 5,
        "never_the_end_token": [False, True],
        "generation_stops_at_its_length": 5,
        "every_expert": [2048, True, True],
        "large_weights": [8, True],
        "a_decomposition": 8,
    }
    done = sim.run("", sys.executable, GUESSES, *expected)
    assert done.code == 0, done.stderr
    assert json.loads(done.lines[-1]) == expected
    assert {row["kind"] for row in done.result["guesses"]} == {
        *("number", "no-overflow", "choice", "size")
    }
    assert any("(a_decomposition)" in row["site"] for row in done.result["guesses"])
    assert all("guesses.py:" in row["site"] for row in done.result["guesses"])


def test_what_cannot_be_guessed_safely_is_exit_3_at_its_line(sim):
    names = ["a_branch", "a_length", "a_sparse_product", "a_length_on_the_host"]
    done = sim.run("", sys.executable, GUESSES, *names)
    on_the_host, branch, length, product = done.result["obstacles"]
    assert done.code == 3
    assert "(a_branch) that come from PyTorch's mm, which was too large" in branch
    assert "(a_length)" in length
    assert "(a_length_on_the_host) the program made an integer" in on_the_host
    assert "(a_sparse_product)" in product


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("an_assertion", 3, "(an_assertion) the program read the result of skipped work"),
        ("an_operator_that_reads_its_kernels", 3, "PyTorch's mode, which"),
        ("an_index_out_of_range", 1, "device-side assert triggered"),
    ],
)
def test_a_failure_is_the_programs_own_unless_it_follows_a_guess(sim, name, code, said):
    done = sim.run("", sys.executable, GUESSES, name)
    assert (done.code, said in done.stderr) == (code, True), done.stderr


def test_with_no_compiler_a_read_says_what_to_install(sim):
    script = "import torch; print(torch.arange(3, device='cuda').sum().item())"
    done = sim.run("", sys.executable, "-c", script, env={"CXX": "no-such-compiler"})
    assert (done.code, "install g++" in done.stderr) == (3, True), done.stderr
