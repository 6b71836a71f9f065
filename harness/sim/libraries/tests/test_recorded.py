"""Holds the stand-ins to what NVIDIA's libraries did on a GPU; see fixtures/hardware/libraries."""

import json
import statistics
import sys
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import pytest

RECORDER = Path(__file__).parents[4] / "fixtures/hardware/libraries"
sys.path.append(str(RECORDER))

from comparison import FITTED, FITTED_PLANS, SMALL_SIZE, differences, recorded  # noqa: E402
from interpreter import Case, read_cases  # noqa: E402
from record import resources_taken  # noqa: E402

MEMORY_CASES = [*read_cases("memory.txt")]
NO_VALUES = "--allow-uncomputed --compute-budget 100M"


def rows_from(backend, flags, script, *words):
    run = backend.run(flags, sys.executable, RECORDER / script, *words)
    assert run.code == 0, run.stderr
    # The real libraries print their own complaints about invalid arguments.
    return run, [json.loads(line) for line in run.lines if line.startswith("[")]


def test_small_calls_give_a_gpus_values_and_statuses(vramlab):
    real = {row[0]: row for row in recorded("values")}
    _, rows = rows_from(vramlab, "--allow-uncomputed", "values.py", 0)
    cases = {zlib.crc32(text.encode()): text for text in read_cases("values.txt")}
    assert [row[0] for row in rows] == [*cases]
    wrong = {cases[row[0]]: found for row in rows if (found := [*differences(row, real[row[0]])])}
    assert not wrong
    # An uncomputed array agrees with anything, so their number must not creep up.
    assert sum(None in row[3] for row in rows) <= 59


def lasting(step):
    """The real libraries make one stream for a moment, and free things in an order of their own."""
    made = [item for item in step if item.startswith(("alloc", "event.create"))]
    freed = Counter(item for item in step if item.startswith(("free", "event.destroy")))
    return [
        (item.split()[0], round(int([*item.split(), 0][1]), -4) or item) for item in made
    ], freed


@pytest.mark.parametrize("number", range(len(MEMORY_CASES)))
def test_calls_take_what_they_take_on_a_gpu(sim, number):
    rows_from(sim, f"{NO_VALUES} --capture capture", "memory.py", "trace", number)
    ours, real = resources_taken(sim.folder / "capture"), recorded("memory")[number][0]
    assert [*map(lasting, ours)] == [*map(lasting, real)], MEMORY_CASES[number]


@pytest.mark.parametrize("number", range(len(MEMORY_CASES)))
def test_a_failed_call_gives_the_real_status(sim, number):
    _, ours = rows_from(sim, NO_VALUES, "memory.py", "faults", number)
    real = recorded("memory")[number][1]
    names = [words[0] for words in Case(MEMORY_CASES[number], None).statements]

    def of_points(rows, points):
        return {
            (names[step], point, nth): status
            for step, point, nth, status in rows
            if point in points
        }

    assert of_points(ours, ("alloc", "event.create")) == of_points(real, ("alloc", "event.create"))
    # Real calls launch and copy more often, and some overlook a launch that fails.
    ours, real = (of_points(rows, ("launch", "copy")) for rows in (ours, real))
    differing = [key for key in ours if real.get(key) not in (None, 0, ours[key])]
    # In a few of their kernels, the real libraries call a failed launch an internal error.
    assert all(key[1] == "launch" and real[key] in (14, 999) for key in differing), differing


def error_of(ours, real):
    return (ours - real) / max(real, SMALL_SIZE)


def test_sizes_of_shapes_that_were_not_fitted(sim):
    real = {(name, element, *options): row for name, element, options, row in recorded("sizes")}
    errors = defaultdict(list)
    for name, element, options, answers in rows_from(sim, "", "sizes.py", FITTED, FITTED + 15)[1]:
        library = "cublasLt" if "Lt" in name else name[:8]
        pairs = zip(answers, real[(name, element, *options)][FITTED:], strict=False)
        errors[library] += [abs(error_of(ours, real)) for ours, real in pairs if real >= 0]
    within = {name: statistics.mean(x <= 0.03 for x in found) for name, found in errors.items()}
    assert within["cusolver"] >= 0.96
    assert within["cusparse"] >= 0.96
    assert within["cublasLt"] >= 0.7


def test_plans_that_were_not_fitted(sim):
    real = {row[0]: row for row in recorded("plans") if row[0] >= FITTED_PLANS}
    _, rows = rows_from(sim, "", "plans.py", FITTED_PLANS, FITTED_PLANS + 1000)
    pairs = [
        (row[1] + sum(row[2]), real[row[0]][1] + sum(real[row[0]][2]))
        for row in rows
        if row[0] in real
    ]
    errors = [error_of(*pair) for pair in pairs]
    assert statistics.mean(abs(error) <= 0.03 for error in errors) >= 0.88
    assert statistics.mean(error < -0.1 for error in errors) <= 0.06
