import shlex
import shutil
import sys
import xml.etree.ElementTree as ET

import pytest

PYTHON = [sys.executable, "-S"]
CLIENT = shlex.join(PYTHON)


@pytest.fixture
def example(vramlab, root):
    def sweep(request, flags="", *server):
        client = f"{CLIENT} {root}/examples/server/client.py s"
        flags += f" --ready '{client} ping' --workload '{client} {request}'"
        flags += f" --probe '{client} resize'"
        return vramlab.sweep(
            flags, sys.executable, root / "examples/server/server.py", "s", *server
        )

    return sweep


@pytest.fixture
def faulty_server(sim, root):
    shutil.copy(root / "fixtures/servers/faulty_server.py", sim.folder)

    def sweep(fault, flags="--trial 2", *server):
        flags += f" --workload '{CLIENT} faulty_server.py {fault}'"
        flags += f" --probe '{CLIENT} faulty_server.py probe'"
        return sim.sweep(flags, *PYTHON, "faulty_server.py", *server)

    return sweep


def test_the_examples_leak_is_found_and_its_sound_handler_is_clean(example):
    sound = example("resize")
    assert (sound.code, sound.outcomes, sound.result["warnings"]) == (0, ["error", "error"], [])
    leaky = example("blend")
    assert (leaky.code, leaky.outcomes) == (1, ["error", "leak"]), leaky.stdout
    assert leaky.result["trials"][1]["leaked_bytes"] == 4 << 20
    assert "server.py:" in leaky.result["trials"][1]["message"]
    assert sound.result["server"]["starts"] == leaky.result["server"]["starts"] == 1


def test_the_example_on_pytorch_has_its_tensors_failed(example):
    pytest.importorskip("torch")
    sound = example("resize", "", "--torch")
    assert (sound.code, sound.outcomes) == (0, ["error", "error"]), sound.stdout
    leaky = example("blend", "", "--torch")
    assert (leaky.code, leaky.outcomes) == (1, ["error", "leak"]), leaky.stdout
    assert leaky.result["server"]["starts"] == 1


def test_a_server_that_keeps_its_last_failed_request_leaks(faulty_server):
    run = faulty_server("keep-last")
    assert (run.code, run.outcomes) == (1, ["leak"])
    assert "of the failed request's" in run.result["trials"][0]["message"]


def test_host_memory_that_grows_with_each_failed_request_is_a_leak(faulty_server):
    run = faulty_server("keep-on-host")
    assert (run.code, run.outcomes) == (1, ["leak"]), run.stdout
    assert run.result["trials"][0]["message"].startswith("the server's host memory grows by 3")
    assert faulty_server("host-once").outcomes == ["error"]


def test_host_memory_that_was_freed_is_no_leak(faulty_server):
    run = faulty_server("host-scratch")
    assert (run.code, run.outcomes) == (0, ["error"]), run.stdout


def test_a_worker_that_exits_behind_a_live_parent_is_a_crash(faulty_server, sim):
    run = faulty_server("exit")
    trial = run.result["trials"][0]
    assert (run.code, trial["outcome"], trial["findings"]) == (1, "crash", [])
    assert trial["message"] == "1 worker died, while the server lives on"
    assert run.result["server"]["starts"] == 1
    assert sim.shell(trial["repro"]).returncode == 1


@pytest.mark.slow
def test_only_a_failed_probe_restarts_the_server_and_each_worker_is_probed(faulty_server):
    run = faulty_server("break", "--trial 2 --mode both")
    assert (run.code, run.result["server"]["starts"]) == (1, 2)
    assert [trial["findings"][0]["kind"] for trial in run.result["trials"]] == ["failed-probe"] * 2


@pytest.mark.slow
def test_growth_with_no_fault_is_a_finding_and_not_blamed_on_a_trial(faulty_server, sim):
    run = faulty_server("always-grow", "--trial 1 --junit j.xml")
    assert (run.code, run.outcomes) == (1, ["error"])
    assert "with no fault, the server grew by" in run.result["findings"][0]["message"]
    assert ET.parse(sim.folder / "j.xml").getroot().get("failures") == "1"


@pytest.mark.slow
def test_what_a_failure_path_sets_up_once_is_only_a_warning(faulty_server):
    run = faulty_server("set-up-once")
    assert (run.code, run.outcomes) == (0, ["error"])
    assert "did not go on growing" in run.result["warnings"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "flags", "server", "outcome", "words"),
    [
        ("segfault", "", ["respawn"], "crash", "by signal 11"),
        ("exit", "--mode both", ["respawn"], "crash", "1 worker died"),
        ("exit-later", "", ["respawn"], "crash", "died, while the server lives on"),
        ("drop-cache-and-leak", "", [], "leak", "grows by 1 MiB each time"),
        ("hang", "--timeout 2", [], "hang", "deadline"),
        ("event", "", [], "leak", "grows by 1 event"),
        ("double-free", "", [], "error", "double-free"),
        ("plain", "--expect-exit 7", [], "error", "not the expected 7"),
    ],
)
def test_other_ways_in_which_a_handler_fails(faulty_server, fault, flags, server, outcome, words):
    run = faulty_server(fault, f"--trial 2 {flags}", *server)
    assert (run.code, set(run.outcomes)) == (1, {outcome}), run.stdout + run.stderr
    assert words in run.stdout


@pytest.mark.slow
def test_a_worker_that_is_slow_to_die_is_blamed_on_its_own_trial(faulty_server):
    run = faulty_server("exit-slowly", "--mode both", "respawn")
    assert run.outcomes == ["error", "error", "crash", "crash"], run.stdout


@pytest.mark.slow
def test_growth_from_trial_to_trial_is_a_finding_though_no_trial_recurs(faulty_server):
    run = faulty_server("remember", "")
    assert (run.code, run.outcomes) == (1, ["error"] * 4), run.stdout
    assert "grew from trial to trial" in run.result["findings"][0]["message"]


@pytest.mark.slow
def test_memory_that_is_freed_a_little_later_is_no_leak(faulty_server):
    run = faulty_server("free-late")
    assert (run.code, run.outcomes) == (0, ["error"]), run.stdout


@pytest.mark.slow
def test_the_shards_of_a_servers_sweep_merge(faulty_server, sim):
    for index in (1, 2):
        run = faulty_server("event", f"--shard {index}/2 --json {index}.json")
        assert run.code == index - 1
    merged = sim("report", "1.json", "2.json", "--json", "result.json")
    assert (merged.code, merged.outcomes) == (1, ["error", "leak"])


@pytest.mark.parametrize(
    ("flags", "server", "code", "words"),
    [
        ("--workload true --ready false", "exit=4", 3, "exited with code 4 before it was ready"),
        ("--workload true --ready no-such-command", "sleep=9000", 3, "code 127"),
        ("--workload true --ready false --ready-timeout 0.1", "sleep=9000", 3, "--ready-timeout"),
        ("--workload false --probe true", "sleep=9000", 3, "with no fault, the workload failed"),
        ("--probe true", "sleep=1", 2, "add --workload"),
        ("--workload true -j 2", "sleep=1", 2, "--shard"),
    ],
)
def test_a_server_that_cannot_be_swept_is_never_green(sim, flags, server, code, words):
    run = sim.sweep(flags, "steps", server)
    assert (run.code, words in run.stderr) == (code, True), run.stderr
