"""With no flags, a framework's program meets each failure itself, and is judged by its tensors."""

import importlib.util
import sys

import pytest

STARTS = {
    "cupy": """import cupy
make, Oom = lambda mib: cupy.empty(mib << 20, "u1"), cupy.cuda.memory.OutOfMemoryError""",
    "torch": """import torch
make, Oom = lambda mib: torch.empty(mib << 18, device="cuda"), torch.OutOfMemoryError""",
}


@pytest.fixture
def job(tmp_path):
    def write(framework, text):
        if not importlib.util.find_spec(framework):
            pytest.skip(f"needs {framework}")
        (tmp_path / "job.py").write_text(f"{STARTS[framework]}\nimport os, sys\n{text}\n")
        return sys.executable, "job.py"

    return write


@pytest.mark.parametrize("framework", STARTS)
def test_the_handler_of_a_cache_hit_is_reached(vramlab, job, framework):
    run = vramlab.sweep("", *job(framework, "make(8)\ntry: make(8)\nexcept Oom: os.abort()"))
    assert (run.code, run.outcomes) == (1, ["error", "crash"]), run.stdout
    assert [(row["point"], row["failed"]) for row in run.result["coverage"]] == [("tensor", 2)]


@pytest.mark.parametrize("framework", STARTS)
def test_the_caches_own_retry_fails_too(vramlab, job, framework):
    command = job(framework, "try: make(8)\nexcept Oom: sys.exit(7)")
    (trial,) = vramlab.sweep("--point alloc", *command).result["trials"]
    assert (trial["program_exit_code"], trial["faults_fired"] > 1) == (7, True)
    absorbed = vramlab.run("--fail alloc:nth=1", *command)
    assert (absorbed.code, "never saw a failure" in absorbed.stderr) == (3, True)


def test_a_fault_that_the_program_never_sees_is_no_coverage(sim, job):
    """CuPy stages a copy in pinned memory if it can."""
    if sys.version_info < (3, 12):
        pytest.skip("needs sys.monitoring")
    run = sim.sweep("--point host.alloc", *job("cupy", "cupy.array([1.0, 2.0])"))
    assert (run.code, run.outcomes) == (3, ["absorbed"]), run.stdout
    assert not any(row["failed"] for row in run.result["coverage"])


def test_a_long_loop_takes_few_trials_for_each_line(sim, job):
    command = job("cupy", "for _ in range(500):\n  try: make(1)\n  except Oom: pass")
    run = sim.sweep("", *command)
    ordinals = [trial["ordinal"] for trial in run.result["trials"]]
    assert (run.code, len(ordinals), ordinals[0], ordinals[-1]) == (0, 32, 1, 500)
    assert "468 calls from the same lines" in run.stdout
    assert sim.sweep("--every-call --shard 1/500", *command).result["planned_trials"] == 500


STEP = """kept = []
try:
    batch = make(8)
    batch = make(9)
except Oom:
    kept += [globals().get("batch")] if "leak" in sys.argv else []"""


def test_a_variable_is_no_leak_and_a_collection_is(sim, job):
    assert sim.sweep("", *job("cupy", STEP)).outcomes == ["recovered"] * 2
    assert sim.sweep("", *job("cupy", STEP), "leak").outcomes == ["recovered", "leak"]


TRAINING = """model, losses = torch.nn.PReLU().cuda(), []
optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
for _ in range(3):
    batch = {"x": make(8)}
    loss = model(batch["x"]).sum()
    loss.backward(); optimizer.step()
    losses.append(loss if "leak" in sys.argv else 0.0)"""


def test_fail_on_leak_judges_tensors_and_not_the_cache(vramlab, job):
    sound = vramlab.run("--fail-on leak", *job("torch", TRAINING))
    assert sound.code == 0, sound.stderr
    leaky = vramlab.run("--fail-on leak", *job("torch", TRAINING), "leak")
    assert (leaky.code, [row["kind"] for row in leaky.result["findings"]]) == (1, ["leak"])


def test_fail_on_refusal_counts_only_what_the_program_saw(vramlab, job):
    text = "make(600); make(700)\ntry: make(int(sys.argv[1]))\nexcept Oom: pass"
    codes = [
        vramlab.run("--limit 1G --fail-on refusal", *job("cupy", text), mib).code
        for mib in ("1", "2000")
    ]
    assert codes == [0, 1]


def test_a_retry_under_the_exception_fails_a_run_with_the_whole_chains_bytes(vramlab, job):
    text = """def step(mib): batch = make(mib); make(2000 if mib > 16 else 1)
def halve(mib):
    try: step(mib)
    except Oom: halve(mib // 2)
halve(128)"""
    run = vramlab.run("--limit 1G", *job("cupy", text))
    assert (run.code, "exception kept 224 MiB alive" in run.stderr) == (1, True), run.stderr


def test_a_handler_must_know_the_error_of_pinned_memory_too(vramlab, job):
    text = """try: torch.empty(9, pin_memory=True)
except {}: sys.exit("try a smaller batch")"""
    for caught, code in ("Oom", 1), ("RuntimeError", 0):
        run = vramlab.sweep(
            "--expect-exit 1 --expect-stderr ^try", *job("torch", text.format(caught))
        )
        assert run.code == code, run.stdout


def test_a_checkpoint_that_is_computed_again_has_the_line_of_the_backward_pass(vramlab, job):
    text = """from torch.utils.checkpoint import checkpoint
x = make(128).requires_grad_()
loss = checkpoint(torch.nn.Sequential(*[torch.nn.Tanh()] * 6), x, use_reentrant=False).sum()
loss.backward()"""
    run = vramlab.run("--limit 700M", *job("torch", text))
    assert {row["site"] for row in run.result["refusals"]} == {"job.py:7 (<module>)"}


PINNED = """kept = []
def pin(): return torch.empty(33 << 20, dtype=torch.uint8, pin_memory=True)
pin()
try: kept += [pin(), pin(), pin()]
except RuntimeError as error: sys.exit(7 if "out of memory" in str(error) else 8)"""


def test_pytorchs_pinned_tensors_are_followed_through_its_cache(vramlab, job):
    command = job("torch", PINNED)
    assert vramlab.run("--fail memory:nth=2", *command).code == 7  # the cache had a block for it
    limited = vramlab.run("--pinned-limit 150M", *command)
    assert (limited.code, limited.result["out_of_memory_errors"]) == (7, 1), limited.stderr
    run = vramlab.run("--fail-on leak", *command)
    assert run.result["findings"][0]["message"] == "99 MiB in 3 blocks was never freed"
    assert "pinned tensors of 99 MiB, made at job.py:5 (pin), took 192 MiB" in run.stderr
