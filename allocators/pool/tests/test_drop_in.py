"""The pool as PyTorch's allocator, with no edit to the program."""

import importlib.util
import sys

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")


@pytest.fixture
def program(root):
    return sys.executable, root / "fixtures/frameworks/drop_in.py"


@pytest.mark.parametrize("flags", ["--pool", pytest.param("", marks=pytest.mark.slow)])
def test_pytorchs_interface_works_as_on_its_own_allocator(vramlab, program, flags):
    run = vramlab.run(flags, *program)
    assert (run.code, run.lines[-1]) == (0, "shared_after_a_capture"), run.stderr


@pytest.mark.parametrize("card", ["H100", "RTX4090"])
def test_tensors_are_copied_between_cards_with_and_without_peer_access(sim, program, card):
    run = sim.run(f"--pool --devices 2 --card {card}", *program, "two_cards")
    assert run.code == 0, run.stderr


@pytest.mark.slow
def test_ddp_and_fsdp_train_alike_on_two_cards(sim, program):
    python, script = program
    launch = python, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"
    run = sim.run("--pool --devices 2", *launch, script, "data_parallel")
    assert run.code == 0, run.stderr


def test_a_rule_fails_a_tensor_on_the_pool_with_pytorchs_error(sim):
    code = """if True:
        import torch
        kept = torch.empty(100, device="cuda")
        try:
            torch.empty(100, device="cuda")
        except torch.OutOfMemoryError:
            print(torch.cuda.get_allocator_backend(), torch.cuda.memory_stats()["num_ooms"])"""
    run = sim.run("--pool --fail tensor:nth=2", sys.executable, "-c", code)
    assert (run.code, run.stdout) == (0, "vramlab 1\n"), run.stderr


def test_a_program_never_passes_without_the_pool_that_was_asked_for(sim):
    command = "env", "VRAMLAB_POOL=pages=tiny", sys.executable, "-c", "import torch"
    run = sim.run("--allow-unexercised", *command)
    assert run.code == 1
    assert "VRAMLAB_POOL: vramlab's pool: the pool takes pages=" in run.stderr
