"""The model of PyTorch's cache that predicts a fit's answer."""

import sys
from types import SimpleNamespace

import pytest

from vramlab.capture.reader import Event, Held, Origin
from vramlab.workflows.fit.prediction import predict

MIB = 1 << 20


def clean_run(steps, peak):
    """Each step is a point, a handle, MiB asked for, MiB then charged, and if it is the cache's."""
    stack = (("/torch/lib/libc10_cuda.so", "", 0),)
    origins = {
        (1, number): Origin("alloc.device", 0, 1, 0, Held(0, 0), stack, bool(number))
        for number in (0, 1)
    }
    blank = Event._make([1] + [0] * (len(Event._fields) - 1))
    calls = [
        blank._replace(point=point, handle=at, bytes=size * MIB, charged=held * MIB, origin=cached)
        for point, at, size, held, cached in steps
    ]
    capture = SimpleNamespace(origins=origins, processes={1: SimpleNamespace(peak_tensor_bytes=0)})
    return SimpleNamespace(capture=capture, calls=calls, peak_bytes=peak * MIB)


FIRST = [("alloc.device", 1, 30, 30, 1), ("tensor", 1, 30, 0, 0), ("free.tensor", 1, 30, 0, 0)]
SECOND = [("alloc.device", 2, 50, 80, 1), ("tensor", 2, 50, 0, 0)]


@pytest.mark.parametrize(
    ("steps", "peak", "needed"),
    [
        (FIRST + SECOND, 80, 50),  # the free segment is given back
        ([*FIRST, ("tensor", 3, 4, 0, 0), *SECOND], 80, 80),  # a small tensor pins it
        ([*FIRST, ("alloc.device", 9, 50, 80, 0)], 80, 80),  # a library's request frees nothing
        ([*FIRST, ("free.device", 1, 30, 0, 0), ("tensor", 2, 50, 0, 0)], 50, 50),
        (FIRST + SECOND, 90, 90),  # the model does not explain that peak
    ],
)
def test_what_a_cache_can_give_back_is_not_needed(steps, peak, needed):
    assert predict(clean_run(steps, peak)).pages * 2 == needed


def test_a_pytorch_job_is_fitted_in_two_runs(vramlab):
    pytest.importorskip("torch")
    script = """if True:
        import random, torch
        random.seed(1)
        kept = {}
        for step in range(400):
            size = int(2 ** random.uniform(10, 21 + step / 80))
            kept[random.randrange(12)] = torch.empty(size, dtype=torch.uint8, device="cuda")"""
    result = vramlab.fit("", sys.executable, "-c", script).result
    assert [run["passed"] for run in result["runs"]] == [True, False]
    assert result["limit_bytes"] < result["peak_bytes"]
