"""Programs of PyTorch and CuPy qualify for warm starts, and come to what cold ones do."""

import sys

import pytest

JOBS = (
    "transposed_autoencoder",
    "packed_gru",
    "efficientnet",
    "t5_beam_search",
    "bert_with_trainer",
)


def rows(run):
    kept = ("ordinal", "site", "outcome", "failed", "faults_fired", "leaked_bytes")
    return [[trial[key] for key in kept] for trial in run.result["trials"]]


def test_a_copy_has_pytorchs_threads_and_runs_the_programs_destructors(vramlab):
    pytest.importorskip("torch")
    (vramlab.folder / "job.py").write_text("""if True:
        import os, torch
        class Guard:
            def __del__(self, end=os.abort):
                if self.has_failed: end()
        guards = [Guard()]
        guards[0].has_failed, guards[0].itself = False, guards
        torch.ones(2000, 2000).exp().sum()  # which starts OpenMP's pool
        weights = torch.ones(99, device="cuda", requires_grad=True)
        (weights * 2).sum().backward()  # and autograd's thread
        try:
            (weights * 3).sum().backward()
        except torch.OutOfMemoryError:
            guards[0].has_failed = True
        print(torch.ones(2000, 2000).sum())""")
    run = vramlab.sweep("--per-site -j1", sys.executable, "job.py")
    assert (run.outcomes, run.result["forked"]) == (["error", "error", "crash"], True)


def test_cupy_qualifies(vramlab):
    pytest.importorskip("cupy")
    script = "import cupy\na = cupy.empty(9)\nb = cupy.empty(99)\nc = cupy.empty(999)"
    run = vramlab.sweep("--fork", sys.executable, "-c", script)
    assert (run.outcomes, run.result["forked"]) == (["error"] * 3, True)


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_real_jobs_agree_trial_by_trial(vramlab, root, job):
    pytest.importorskip("transformers")
    script = f"import jobs; jobs.torch.manual_seed(0); jobs.{job}()"
    options = {"env": {"PYTHONPATH": str(root / "fixtures/models")}}
    warm = vramlab.sweep("--per-site", sys.executable, "-Bc", script, **options)
    assert warm.result["forked"], warm.result.get("why_cold")
    cold = vramlab.sweep("--per-site --cold -j2", sys.executable, "-Bc", script, **options)
    assert rows(warm) == rows(cold)
