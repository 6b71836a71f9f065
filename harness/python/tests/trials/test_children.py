"""No process escapes a run, or outlives a vramlab that is killed."""

import os
import select
import subprocess
import sys

import pytest

BAD = '"steps", "take=9", "give", "give-again"'


@pytest.mark.parametrize(
    "start",
    [
        f"char *words[] = {{{BAD}, 0}}, *none[] = {{0}}; execve(STEPS, words, none);",
        f"char *words[] = {{{BAD}, 0}}; posix_spawn(0, STEPS, 0, 0, words, 0); wait(0);",
        f'char *own[] = {{"LD_PRELOAD=libm.so.6", 0}}; execle(STEPS, {BAD}, NULL, own);',
        f"clearenv(); execl(STEPS, {BAD}, NULL);",
        'clearenv(); system(STEPS " take=9 give give-again");',
        'unsetenv("LD_PRELOAD"); pclose(popen(STEPS " take=9 give give-again >&2", "r"));',
        f'execlp("env", "env", "-i", STEPS, {BAD.partition(", ")[2]}, NULL);',
    ],
)
def test_a_child_with_a_cleared_environment_is_still_tested(sim, program, programs, start):
    before = f'#include <spawn.h>\n#include <sys/wait.h>\n#define STEPS "{programs}/steps"'
    run = sim.run("", program(f"cudaMalloc(&a, 9); cudaFree(a); {start}", before))
    assert (run.code, [row["kind"] for row in run.result["findings"]]) == (1, ["double-free"])


def test_a_childs_own_variables_are_kept(sim):
    script = "import subprocess; subprocess.run(['env'], env={'A': 'b', 'LD_PRELOAD': 'libm.so.6'})"
    lines = sim.run("", sys.executable, "-c", script).lines
    assert (lines[0], lines[1].startswith("LD_PRELOAD=libm.so.6:/")) == ("A=b", True)


@pytest.mark.parametrize("command", ["run", "fit"])
def test_a_killed_vramlab_leaves_no_process(sim, command):
    os.mkfifo(sim.folder / "line")
    line = "exec >line; setsid env -i sleep 100 & (sleep 100 &)"
    line += "; echo started; steps take=9 sleep=99000"
    words = [*sim.command, command, "--backend", "sim", "--", "sh", "-c", line]
    with (
        subprocess.Popen(words, cwd=sim.folder, env=sim.environment) as vramlab,
        (sim.folder / "line").open("rb", buffering=0) as held_by_all,
    ):
        assert held_by_all.readline() == b"started\n"
        vramlab.kill()
        while select.select([held_by_all], [], [], 30)[0]:
            if not held_by_all.read(100):
                return
    pytest.fail("a process still holds the pipe")
