"""No process is left behind, an interrupt loses nothing, and --fork changes nothing."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


def running(marker):
    """The processes that have this word on their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = path.read_bytes().split(b"\0")
        except OSError:
            continue
        found += [words] if marker.encode() in words else []
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("flags", ["", "--fork"])
def test_hung_and_crashed_trials_leave_no_process_behind(sim, flags):
    marker = str(sim.folder)
    run = sim.sweep(
        f"--timeout 2 {flags}", "outcomes", "recovered", "daemon", "crash", "hang", marker
    )
    assert run.outcomes == ["error", "recovered", "crash", "hang"]
    assert not running(marker)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_sweep_leaves_nothing_behind_and_resumes(sim, number):
    sim.environment["XDG_CACHE_HOME"] = str(sim.folder / "cache")
    marker, temporary = str(sim.folder), sim.folder / "tmp"
    temporary.mkdir()
    script = (
        "echo >> starts; outcomes error leak error && exit; [ -e cured ] && exit 4;"
        "[ $(wc -l < starts) = 6 ] || exit 4; setsid sh -c 'touch stuck; sleep 99; :' $0 & sleep 99"
    )
    command = [
        "sweep",
        "--backend",
        "sim",
        "-j1",
        "--timeout",
        "90",
        "--",
        "sh",
        "-c",
        script,
        marker,
    ]
    sweep = subprocess.Popen(
        [*sim.command, *command],
        cwd=sim.folder,
        env=sim.environment | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((sim.folder / "stuck").exists)
    sweep.send_signal(number)
    said = sweep.communicate()[1]  # which waits for the workers too
    assert not running(marker)
    assert not list(temporary.iterdir())
    if number != signal.SIGKILL:
        assert sweep.returncode == 128 + number
        assert "interrupted after 3 of 4 trials, 1 failed; the same command with --resume" in said

    (sim.folder / "cured").touch()
    run = sim.sweep("-j1 --timeout 90 --resume", "sh", "-c", script, marker)
    assert (run.code, run.outcomes) == (1, ["error", "error", "leak", "error"])
    assert run.result["resumed_trials"] == 3
    assert len((sim.folder / "starts").read_text()) == 6 + 3
    assert run.result["coverage"] == sim.sweep("", "sh", "-c", script, marker).result["coverage"]
    assert not list((sim.folder / "cache/vramlab").iterdir())


def test_a_changed_program_is_not_resumed(sim):
    script = sim.folder / "job.sh"
    stop = "kill -INT $(cut -d' ' -f4 /proc/$PPID/stat); sleep 99"
    script.write_text(f"outcomes crash; [ $? = 139 ] && {{ {stop}; }}; true")
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    assert sim.sweep("-j1", "sh", script, **interruptible).code == 130
    script.write_text("outcomes error")
    run = sim.sweep("-j1 --resume", "sh", script)
    assert (run.outcomes, run.result["resumed_trials"]) == (["error", "error"], 0)
    assert "the program has changed" in run.stdout


def test_a_changed_library_that_is_on_no_stack_is_not_resumed(sim, program, compile_source):
    def clean_up(text):
        source = f"#include <cuda_runtime_api.h>\nvoid clean_up(void *a) {{ {text} }}"
        return compile_source("libclean.so", source)

    body = """if (cudaMalloc(&a, MIB)) return 0;
        if (cudaMalloc(&b, MIB)) { clean_up(a); return 0; }
        cudaFree(a); cudaFree(b);
        if (cudaMalloc(&a, MIB)) return 9;"""
    stop = "[ -e stopped ] && exit; touch stopped; kill -INT $(cut -d' ' -f4 /proc/$PPID/stat)"
    command = (
        "sh",
        "-c",
        f"{program(body, '', clean_up('cudaFree(a);'))} || {{ {stop}; sleep 99; }}",
    )
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    assert sim.sweep("-j1", *command, **interruptible).code == 130
    clean_up("")
    run = sim.sweep("-j1 --resume", *command)
    assert (run.outcomes[1], run.result["resumed_trials"]) == ("leak", 0)


def comparable(run):
    kept = (
        "ordinal",
        "mode",
        "site",
        "outcome",
        "failed",
        "stderr",
        "faults_fired",
        "leaked_bytes",
    )
    return [[trial[key] for key in kept] for trial in run.result["trials"]], run.result["coverage"]


@pytest.mark.parametrize("jobs", [1, 3])
def test_forked_trials_come_to_what_fresh_ones_do(sim, jobs):
    paths = [
        "recovered",
        "noise",
        "error",
        "leak",
        "event-leak",
        "double-free",
        "wrong-output",
        "child-crash",
    ]
    forked = sim.sweep(f"--fork --mode both -j {jobs}", "outcomes", *paths)
    assert (forked.result["forked"], forked.result["warnings"]) == (True, [])
    assert comparable(forked) == comparable(sim.sweep("--mode both", "outcomes", *paths))


def test_a_forked_program_starts_once_and_keeps_its_locks_files_and_buffers(sim, program):
    (sim.folder / "input").write_text("abcdefgh")
    body = """
        pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        FILE *starts = fopen("starts", "a"); fputc('.', starts); fclose(starts);
        int input = open("input", O_RDONLY);
        for (char letter; read(input, &letter, 1) == 1; putchar(letter)) {
            pthread_mutex_lock(&lock);
            while (cudaMalloc(&a, MIB)) continue;
            if (pthread_mutex_unlock(&lock)) abort();
            cudaFree(a);
            if (letter == 'c') fflush(stdout);
        }"""
    run = sim.sweep("--fork -j1", program(body, "", "-D_GNU_SOURCE"))
    assert (run.outcomes, run.result["warnings"]) == (["recovered"] * 8, [])
    assert (sim.folder / "starts").read_text() == "."


def test_a_forked_trial_that_is_killed_in_a_retry_loop_does_not_stop_the_next(sim, program):
    body = "while (cudaMalloc(&a, MIB)) continue; cudaMalloc(&b, MIB); cudaFree(b);"
    run = sim.sweep("--fork -j1 --mode from --timeout 1", program(body))
    assert (run.outcomes, run.result["warnings"]) == (["hang", "recovered"], [])


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("pthread_create(&(pthread_t){0}, 0, (void *)pause, 0);", "has 2 threads"),
        ('fopen("log", "w");', "log open"),
        ("pipe((int[2]){0});", "pipe:"),
        ("mmap(0, 9, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);", "maps"),
        ("if (fork()) { wait(0); return 0; }", "more than one process"),
        ('char name[] = "oursXXXXXX"; close(mkstemp(name)); kept = strdup(name);', "with no fault"),
    ],
)
def test_where_forking_is_not_safe_it_says_so_and_falls_back(sim, program, setup, reason):
    body = f"""char *kept = 0; {setup}
        for (int i = 0; i < 2; i++) {{ while (cudaMalloc(&a, MIB)) continue; cudaFree(a); }}
        if (kept && unlink(kept)) abort();"""
    run = sim.sweep("--fork -j1", program(body, "#include <sys/mman.h>"))
    assert (run.code, run.outcomes) == (0, ["recovered"] * 2)
    (warning,) = run.result["warnings"]
    assert "--fork is not safe" in warning
    assert reason in warning


def test_a_file_that_only_a_later_copy_disturbs_is_noticed(sim, program):
    body = """
        cudaMalloc(&a, MIB);
        char name[] = "oursXXXXXX"; close(mkstemp(name));
        for (int i = 0; i < 3; i++) cudaMalloc(&a, MIB);
        if (unlink(name)) abort();"""
    run = sim.sweep("--fork -j1", program(body))
    assert (run.code, run.result["forked"]) == (0, False)
    assert "after its copies had run" in run.result["warnings"][0]


def test_python_can_be_forked(sim, root):
    script = "import buffers; print(buffers.largest_batch(10) > 0)"
    run = sim.sweep(
        "--fork",
        sys.executable,
        "-B",
        "-c",
        script,
        env={"PYTHONPATH": str(root / "examples/pytest")},
    )
    assert (run.outcomes, run.result["forked"]) == (["error", "recovered"], True)
    assert run.result["trials"][0]["exception"] == "MemoryError: no room for 10 MiB"


def test_fork_on_a_gpu_falls_back(gpu):
    run = gpu.sweep("--fork", "outcomes", "recovered")
    assert (run.outcomes, run.result["forked"]) == (["error", "recovered"], False)
    assert "--fork is not safe" in run.stdout
