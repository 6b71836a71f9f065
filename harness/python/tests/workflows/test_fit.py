import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vramlab.workflows.fit.search import Attempt, Search

MIB = 1 << 20


def test_the_limit_passes_and_one_step_lower_fails(vramlab, program):
    cache = "if (cudaMalloc(&a, 100 * MIB)) a = 0;"
    needed = "if (cudaMalloc(&b, 37 * MIB) && (cudaFree(a), cudaMalloc(&b, 37 * MIB))) return 5;"
    run = vramlab.fit("--probes 2", program(cache + needed))
    result = run.result
    assert (run.code, result["limit_bytes"], result["peak_bytes"]) == (0, 38 * MIB, 138 * MIB)
    assert result["runs"][0]["limit_bytes"] == 138 * MIB
    assert result["monotonic"]
    assert 0 < result["context_bytes"] == result["card_bytes"] - 38 * MIB
    assert result["below"]["refusal"]["needed_limit_bytes"] == 38 * MIB
    assert vramlab.shell(result["repro"]).returncode == 0
    assert vramlab.shell(result["below"]["repro"]).returncode == 5


def test_the_answer_lies_above_every_limit_that_fails(sim, program):
    body = "cudaMalloc(&a, 60 * MIB); return cudaMalloc(&b, 40 * MIB);"
    run = sim.fit("", program(body))
    assert (run.result["limit_bytes"], run.result["monotonic"]) == (100 * MIB, False)
    assert "not monotonic" in run.stdout


def test_a_program_that_wants_headroom_needs_more_than_its_peak(sim, program):
    body = "size_t n, all; cudaMemGetInfo(&n, &all); return n < 50 * MIB || cudaMalloc(&a, 9);"
    assert sim.fit("", program(body)).result["limit_bytes"] == 50 * MIB


def test_each_process_on_the_card_has_a_context(sim):
    alone = sim.fit("", "outcomes").result
    in_turn = sim.fit("--probes 0", "sh", "-c", "outcomes && outcomes").result
    both = "steps take=9 wait < line | (read x; steps take=9; echo > line) & exec 3> line; wait"
    os.mkfifo(sim.folder / "line")
    together = sim.fit("--probes 0", "sh", "-c", both).result
    assert alone["context_bytes"] == in_turn["context_bytes"] == together["context_bytes"] / 2
    given = sim.fit("--context-cost 10M", "outcomes").result
    assert given["card_bytes"] == given["limit_bytes"] == 14 * MIB


WEIGHTS = "if (cudaMalloc(&a, 10 * MIB)) return 1;"
BATCHES = (
    "for (int i = 1; i < 4; i++) { if (cudaMalloc(&b, i * 8 * MIB)) continue; %s cudaFree(b); }"
)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("cudaMalloc(&a, 9);", "no device memory at all"),
        (WEIGHTS + "if (cudaMalloc(&b, 50 * MIB)) return 0;", "made 0 allocations, and makes 1"),
        (WEIGHTS + BATCHES % "cudaMemset(b, 0, 9);", "made 0 operations, and makes 3"),
        (
            WEIGHTS
            + "size_t n, all; cudaMemGetInfo(&n, &all); if (n > 99 * MIB) cudaMalloc(&b, 9);",
            "made 0 allocations",
        ),
        (
            WEIGHTS + 'puts(cudaMalloc(&b, 9 * MIB) ? "skipped" : "done"); cudaMemset(a, 0, 9);',
            "it printed 'skipped' where a clean run printed 'done'",
        ),
    ],
)
def test_a_limit_under_which_the_work_is_left_out_is_no_answer(sim, program, body, why):
    run = sim.fit("--probes 0 --junit j.xml", program(body))
    assert (run.code, why in run.result["obstacles"][0]) == (3, True), run.stdout
    assert 'errors="1"' in (sim.folder / "j.xml").read_text()


def test_a_program_may_print_how_much_memory_there_is(sim, program):
    body = """size_t left, total; if (cudaMalloc(&a, 4 * MIB)) return 1;
        cudaMemGetInfo(&left, &total); printf("%zu of %zu bytes are free\\n", left, total);"""
    run = sim.fit("--probes 0", program(body))
    assert (run.code, run.result["limit_bytes"]) == (0, 4 * MIB), run.stdout


def test_a_program_that_divides_its_work_fits_in_less(sim, program):
    body = """size_t n = 32; while (cudaMalloc(&a, n * MIB)) if ((n /= 2) < 8) return 1;
        for (size_t done = 0; done < 32; done += n) cudaMemset(a, 0, 9);
        printf("batch %zu\\n", n);"""
    run = sim.fit("--probes 0 --ignore-output ^batch", program(body))
    assert (run.code, run.result["limit_bytes"]) == (0, 8 * MIB)


@pytest.mark.parametrize("command", ["false", "true", "outcomes needs-graphics"])
def test_nothing_to_fit_is_exit_3(sim, command):
    assert sim.fit("", *command.split()).code == 3


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 40000), st.integers(0, 40000), st.sets(st.integers(0, 39999), max_size=5))
def test_the_search_ends_on_a_pass_just_above_a_failure(peak, need, exceptions):
    def passes(pages):
        return (pages >= need) != (pages in exceptions)

    search = Search(lambda pages: Attempt(passes(pages), range(0)), peak, 40000)
    search.passes(peak)
    search.narrow()
    search.probe(6, trusts_alike=False)
    answer = search.answer
    assert all(tried.passed for pages, tried in search.tried.items() if pages >= answer)
    assert answer == 0 or not search.tried[answer - 1].passed
    if not exceptions:
        assert (answer, search.passes_below) == (need, [])
        assert len(search.tried) < 50


def test_a_program_that_passes_by_chance_has_no_fit(sim, program):
    once = 'if (cudaMalloc(&b, 2 * MIB) && open("was", O_CREAT | O_EXCL, 0600) < 0) return 1;'
    run = sim.fit("--probes 0", program(WEIGHTS + once))
    assert (run.code, "both passed and failed" in run.stdout) == (3, True)


SLOW_START = 'FILE *log = fopen("starts", "a"); fputc(46, log); fclose(log); usleep(60000);'
DIVIDES = """size_t n = 64; while (cudaMalloc(&a, n * MIB)) if ((n -= 2) < 10) return 1;
    for (size_t done = 0; done < 64; done += n) cudaMemset(a, 0, 9);"""


def test_a_right_prediction_costs_one_run_on_each_side(sim, program):
    run = sim.fit("--probes 0", program(WEIGHTS + "return cudaMalloc(&b, 30 * MIB);"))
    tried = [(one["limit_bytes"] // MIB, one["passed"]) for one in run.result["runs"]]
    assert (run.code, tried) == (0, [(40, True), (38, False)])


def test_a_search_copies_the_program_and_confirms_its_answer_cold(vramlab, program):
    built = program(SLOW_START + DIVIDES)
    run = vramlab.fit("--probes 4", built)
    assert (run.code, run.result["limit_bytes"], run.result["warnings"]) == (0, 10 * MIB, [])
    # The clean run, both sides of the prediction, the original, and both sides of the answer.
    assert len((vramlab.folder / "starts").read_text()) == 6 < len(run.result["runs"])
    assert vramlab.fit("--probes 0 --cold", built).result["limit_bytes"] == 10 * MIB


@pytest.mark.parametrize(
    ("setup", "why"),
    [
        ("pipe((int[2]){0});", "a pipe open"),
        ("long id = syscall(39); cudaFree(0); if (id != getpid()) return 2;", "a copy failed"),
        (
            "long id = syscall(39); size_t left, all; cudaMemGetInfo(&left, &all);"
            "if (id == getpid() && all < 20 * MIB) return 1;",
            "a copy and a cold run differ",
        ),
    ],
)
def test_a_program_that_copies_would_misjudge_is_fitted_cold(sim, program, setup, why):
    run = sim.fit("--probes 0", program(SLOW_START + setup + DIVIDES))
    assert run.result["limit_bytes"] == (20 if "differ" in why else 10) * MIB
    assert why in run.result["warnings"][0]
