"""Each outcome, and what must not be taken for one."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

EVERY_PATH = ["recovered", "error", "leak", "wrong-output", "crash", "child-crash", "hang"]
HOSTILE = ["two words", "it's", '"$HOME"; `id`', "back\\slash", "line\nbreak", "", "--json"]


def deadline(vramlab):
    return "--timeout 3" if vramlab.backend == "sim" else "--timeout 12"


def test_each_path_gets_its_outcome_and_its_repro_gives_it_again(vramlab, programs):
    flags = f"{deadline(vramlab)} --junit report.xml"
    run = vramlab.sweep(flags, programs / "outcomes", *EVERY_PATH, *HOSTILE)
    assert run.code == 1
    assert run.outcomes == [
        "error",
        "recovered",
        "error",
        "leak",
        "wrong-output",
        "crash",
        "crash",
        "hang",
    ]
    trials = run.result["trials"]
    assert [trial["ordinal"] for trial in trials] == list(range(1, 9))
    assert {(trial["mode"], trial["point"], trial["bytes"]) for trial in trials} == {
        ("once", "alloc.device", 4 << 20)
    }
    for trial, word in zip(trials, ["main", *EVERY_PATH], strict=True):
        assert "outcomes.c:" in trial["site"]
        assert trial["site"].endswith(f"({word.replace('-', '_')})")
    assert trials[2]["stderr"] == "out of GPU memory\n"
    assert "(main)" in trials[3]["message"]  # where the leaked block came from

    failed = [trial for trial in trials if trial["failed"]]
    assert failed == trials[3:]
    report = ElementTree.parse(vramlab.folder / "report.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("8", "5")
    for trial in failed:
        again = vramlab.shell(trial["repro"])
        assert again.returncode == 1, again.stderr
        assert f"trials       1 {trial['outcome']}\n" in again.stdout
    assert vramlab.shell(trials[5]["run"]).returncode == 139


def test_from_fails_the_retries_too(sim):
    run = sim.sweep("--mode both", "outcomes", "recovered")
    assert [
        (row["ordinal"], row["mode"], row["outcome"], row["faults_fired"])
        for row in run.result["trials"]
    ] == [
        (1, "once", "error", 1),
        (1, "from", "error", 1),
        (2, "once", "recovered", 1),
        (2, "from", "error", 3),
    ]
    assert run.code == 0


@pytest.mark.parametrize(
    ("flags", "path", "outcome", "code"),
    [
        ("--fail-on error", "error", "error", 1),
        ("--fail-on crash", "leak", "leak", 0),
        ("--fail-on wrong-output", "leak wrong-output", "leak", 1),
        ("--fail-on leak", "crash", "crash", 1),
        ("--fail-on leak", "wrong-output", "wrong-output", 1),
        ("", "event-leak", "leak", 1),
        ("", "untidy-error", "error", 0),
        ("--expect-exit 4", "untidy-error", "leak", 1),
        ("--expect-exit 3,4 --fail-on error", "error", "error", 0),
        ("--expect-exit 3", "error", "error", 1),
        ("--trial 2 --expect-stderr 'out of \\w+ memory'", "error", "error", 0),
        ("--trial 2 --expect-stderr 'bad_alloc ('", "error", "error", 1),
        ("--ignore-output 'sum is'", "wrong-output", "recovered", 0),
        ("--fail-on crash", "double-free", "recovered", 1),
        ("", "needs-graphics", "unexercised", 3),
        ("--allow-unexercised", "needs-graphics", "unexercised", 0),
    ],
)
def test_what_counts(sim, flags, path, outcome, code):
    run = sim.sweep(f"{flags} --junit report.xml", "outcomes", *path.split())
    assert (next(t for t in run.result["trials"] if t["ordinal"] == 2)["outcome"], run.code) == (
        outcome,
        code,
    )
    report = ElementTree.parse(sim.folder / "report.xml").getroot()
    assert (report.get("failures") != "0", report.get("errors") != "0") == (code == 1, code == 3)


def test_a_crash_behind_a_shell_that_hides_it_is_found(sim):
    run = sim.sweep("", "sh", "-c", "outcomes crash >/dev/null 2>&1; true")
    assert run.outcomes == ["recovered", "crash"]


def test_a_stack_overflow_in_a_hidden_process_is_found(sim, program):
    retries = (
        "void *get(void) { void *a[512]; return cudaMalloc(a, MIB) ? (char *)get() + 1 : *a; }"
    )
    built = program("cudaFree(get());", retries)
    assert sim.sweep("--mode from", "sh", "-c", f"ulimit -s 256; {built}; true").outcomes == [
        "crash"
    ]


def test_a_crash_that_the_clean_run_has_too_is_not_the_faults(sim):
    run = sim.sweep("", "sh", "-c", "sh -c 'kill -ABRT $$'; outcomes recovered")
    assert (run.code, run.outcomes) == (0, ["error", "recovered"])


def test_a_sanitizers_report_is_a_finding_at_any_exit_code(sim, program):
    body = "char *text = malloc(4); if (cudaMalloc(&a, MIB)) text[4] = 1; cudaFree(a); free(text);"
    run = sim.sweep(
        "", program(body, "", "-fsanitize=address"), env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    assert (run.code, run.outcomes) == (1, ["error"])
    assert "heap-buffer-overflow" in run.result["trials"][0]["findings"][0]["message"]


def test_a_clean_run_that_fails_is_exit_3_with_what_it_said(sim, program):
    body = """
        CUmodule module; CUfunction kernel; int sum = 0;
        cudaMalloc(&a, 4);
        cuModuleLoadData(&module, ".version 8.0\\n.target sm_75\\n.visible .entry add() { ret; }");
        cuModuleGetFunction(&kernel, module, "add");
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0);
        fputs("the sum is wrong\\n", stderr);
        return 1;"""
    for command in (sim.sweep, sim.fit):
        run = command("", program(body, "#include <cuda.h>"))
        assert (run.code, run.result) == (3, {})
        for words in ("the clean run failed", "the sum is wrong"):
            assert words in run.stderr


@pytest.mark.parametrize("command", ["false", "steps take=5 give give-again", "steps graphics"])
def test_any_kind_of_failed_clean_run_is_exit_3(sim, command):
    run = sim.sweep("", *command.split())
    assert run.code == 3
    assert "kernel" not in run.stderr


@pytest.mark.parametrize("command", ["true", "steps start"])
def test_a_program_with_nothing_to_fail_is_not_green(sim, command):
    assert sim.sweep("", *command.split()).code == 3
    assert sim.sweep("--allow-unexercised", *command.split()).code == 0


@pytest.mark.uncounted
def test_a_sound_and_noisy_program_gets_no_finding_in_20_sweeps_under_load(sim):
    spin = [sys.executable, "-c", "while True: pass"]
    load = [subprocess.Popen(spin) for _ in range(2)]
    try:
        for number in range(20):
            flags = "--mode both -j 4" + " --fork" * (number % 2)
            run = sim.sweep(flags, "outcomes", "noise", "recovered", "noise", "error", "noise")
            assert (run.code, run.outcomes.count("recovered")) == (0, 1), run.stdout
    finally:
        for process in load:
            process.kill()
            process.wait()


def test_a_clock_that_two_clean_runs_agreed_on_is_not_wrong_output(sim):
    tick = "n=$(cat runs 2>/dev/null || echo 0); echo $((n + 1)) > runs; echo hour $((n / 2))"
    run = sim.sweep("-j 1", "sh", "-c", f"{tick}; outcomes recovered")
    assert (run.code, run.outcomes) == (0, ["error", "recovered"])


def test_noise_does_not_hide_a_wrong_value(sim):
    assert sim.sweep("", "outcomes", "noise", "wrong-output").outcomes[1] == "wrong-output"


def test_a_site_that_only_the_first_run_reaches_is_listed_as_untested(sim):
    first = "[ -e tuned ] || set error; touch tuned; exec outcomes recovered $1"
    run = sim.sweep("-j 1 --junit report.xml", "sh", "-c", first)
    assert (run.code, run.outcomes) == (3, ["error", "recovered", "unexercised"])
    assert not run.result["deterministic"]
    assert "shown no failure at" in (sim.folder / "report.xml").read_text()
    assert run.stdout.partition("shown no failure at ")[2].strip().endswith("(error)")


def test_a_fault_that_never_fires_is_not_green(sim):
    fewer = "n=$(cat runs 2>/dev/null || echo 0); echo $((n + 1)) > runs; [ $n -lt 2 ] && set error"
    run = sim.sweep("-j 1", "sh", "-c", f"{fewer}; exec outcomes $1")
    assert (run.code, run.outcomes) == (3, ["error", "unexercised"])


def test_per_site_fails_each_site_once(sim):
    run = sim.sweep("--per-site", "outcomes", "recovered", "error", "recovered", "error", "leak")
    assert [trial["ordinal"] for trial in run.result["trials"]] == [1, 2, 3, 6]


def test_per_site_tells_the_sites_of_a_stripped_program_apart(sim, program):
    wrapper = "int get(void **a) { return cudaMalloc(a, MIB); }"
    built = program("for (int i = 0; i < 3; i++) get(&a); get(&b);", wrapper, "-s")
    run = sim.sweep("--per-site", built)
    assert [trial["ordinal"] for trial in run.result["trials"]] == [1, 4]
    assert "build with -g" in run.stdout


def test_any_point_can_be_swept(vramlab):
    run = vramlab.sweep("--point event.create:stack=event_leak", "outcomes", "error", "event-leak")
    assert [(t["point"], t["outcome"]) for t in run.result["trials"]] == [
        ("event.create", "recovered")
    ]


def test_a_file_on_stdin_is_given_to_every_run(sim):
    (sim.folder / "my words").write_text("leak\n")
    with (sim.folder / "my words").open() as words:
        run = sim.sweep("", "xargs", "outcomes", stdin=words)
    assert run.outcomes == ["error", "leak"]
    assert "1 leak" in sim.shell(run.result["trials"][1]["repro"]).stdout


def test_endless_output_does_not_fill_the_memory(sim, program):
    built = program('if (cudaMalloc(&a, MIB)) for (;;) fprintf(stderr, "%9999d\\n", 1);')
    run = sim.sweep("--timeout 1", built)
    assert run.outcomes == ["hang"]
    assert len(run.result["trials"][0]["stderr"]) < 20000


def test_a_hang_is_found_with_no_timeout_given(sim):
    run = sim.sweep("--trial 2", "outcomes", "hang")
    assert run.outcomes == ["hang"]
    assert 5 <= run.result["deadline_seconds"] < 60


def test_a_terminal_gets_a_progress_bar(sim):
    ours, theirs = os.openpty()
    command = [*sim.command, "sweep", "--backend", "sim", "--", "outcomes", "error"]
    environment = sim.environment | {"TERM": "xterm"}
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"] 0 of 2 trials" in os.read(ours, 4096)


@pytest.mark.whole_card
def test_parallel_trials_on_a_gpu_do_not_starve_each_other(gpu, program):
    body = """
        size_t free_bytes, total;
        cudaMemGetInfo(&free_bytes, &total);
        for (int i = 0; i < 4; i++) {
            if (cudaMalloc(&a, total / 100 * 15) && cudaMalloc(&a, total / 100 * 15)) abort();
            usleep(100000);
        }"""
    run = gpu.sweep("-j 4", program(body))
    assert (run.code, run.outcomes) == (0, ["recovered"] * 4)
    assert "trials ran 1 at a time" in run.stdout


def test_each_trial_of_a_pytorch_job_has_its_exception_and_its_python_line(gpu, root):
    pytest.importorskip("torch")
    job = root / "fixtures/frameworks/convolve.py"
    run = gpu.sweep("-j 8", sys.executable, job)
    trials = run.result["trials"]
    assert (run.code, len(trials) > 10) == (0, True), run.stdout
    assert all(f"{job.name}:" in trial["site"] for trial in trials)
    endings = {trial["exception"].partition(":")[0] for trial in trials if trial["exception"]}
    assert {"RuntimeError", "out of GPU memory; try a smaller batch"} <= endings
