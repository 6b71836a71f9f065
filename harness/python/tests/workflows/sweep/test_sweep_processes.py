"""No process is left behind, and an interrupt loses nothing."""

import signal
import subprocess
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
