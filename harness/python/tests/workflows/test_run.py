"""`vramlab run` as a wrapper: streams, signals, exit codes, deadlines and files."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

HOSTILE = [
    "two words",
    'it\'s "quoted"',
    "$(touch pwned) `id`",
    "<b>&amp;",
    "\x1b[31m\x01",
    "line\n",
    "\udcff",
    "",
    "--",
]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_streams_and_exit_code_pass_through(sim):
    run = sim.run("", "sh", "-c", "steps start; cat; echo said >&2; exit 7", input="typed")
    assert (run.code, run.stdout, run.stderr.splitlines()[0]) == (7, "typed", "said")


def test_the_program_starts_with_default_signals_and_our_open_descriptors(sim):
    read_end, write_end = os.pipe()
    script = f"grep -E 'Sig(Blk|Ign)' /proc/self/status; echo hello >/proc/self/fd/{write_end}"
    run = sim.run("--allow-unexercised", "bash", "-c", script, pass_fds=[write_end])
    watched = sum(1 << (number - 1) for number in (signal.SIGTERM, signal.SIGPIPE, signal.SIGCHLD))
    assert [int(line.split()[1], 16) & watched for line in run.lines] == [0, 0]
    assert os.read(read_end, 9) == b"hello\n"


@pytest.mark.parametrize(
    ("flags", "steps", "code"),
    [
        ("", "start", 0),
        ("", "", 3),
        ("--allow-unexercised", "", 0),
        ("", "exit=5", 5),
        ("--fail alloc", "start exit=5", 5),
        ("", "take=1 give give-again exit=5", 5),
        ("--fail alloc:nth=9", "take=1 give give-again", 1),
        ("", "graphics exit=5", 3),
        ("", "start raise=11", 139),
        ("--timeout 0.3", "start sleep=60000", 124),
        ("--timeout 0.3", "graphics sleep=60000", 3),
    ],
)
def test_exit_codes_follow_their_order(sim, flags, steps, code):
    run = sim.steps(f"{flags} --junit report.xml", steps)
    assert run.code == run.result["exit_code"] == code
    totals = ElementTree.parse(sim.folder / "report.xml").getroot().attrib
    assert (totals["failures"], totals["errors"]) == (
        str(int(code not in (0, 3))),
        str(int(code == 3)),
    )


def test_the_program_keeps_its_locale(sim):
    command = [*sim.command, "run", "--allow-unexercised", "--", "/usr/bin/env"]
    bare = {"VRAMLAB_NATIVE": os.environ["VRAMLAB_NATIVE"]}
    assert b"LC_CTYPE" not in subprocess.check_output(command, env=bare)


def test_a_signal_to_vramlab_reaches_the_program(sim):
    script = "trap 'echo caught; exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    with subprocess.Popen(
        [*sim.command, "run", "--", "sh", "-c", script], stdout=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout.readline() == "ready\n"
        run.send_signal(signal.SIGTERM)
        assert (run.stdout.read(), run.wait()) == ("caught\n", 9)


def test_a_timeout_ends_even_a_daemon_that_ignores_sigterm(sim):
    daemon = "setsid sh -c 'trap \"\" TERM; echo $$; while :; do sleep 1; done' &"
    run = sim.run("--timeout 0.5", "sh", "-c", f"({daemon}); sleep 60")
    assert run.code == 124
    assert not is_running(int(run.stdout))


def test_a_cuda_process_in_the_background_is_waited_for(sim):
    run = sim.run("", "sh", "-c", "steps take=1 sleep=1500 give give-again &")
    assert (run.code, run.result["findings"][0]["kind"]) == (1, "double-free")


def test_another_process_left_running_is_reported_and_left_alone(sim):
    run = sim.run("", "sh", "-c", "sleep 60 >&- 2>&- & echo $!; steps start")
    assert (run.code, is_running(int(run.stdout))) == (0, True)
    assert "left 1 process running" in run.stderr
    os.kill(int(run.stdout), signal.SIGKILL)


def test_a_repro_command_works_as_pasted_and_reports_stay_text(sim):
    script = (
        "import os, sys; print(ascii(sys.argv[1:]), flush=True); os.execvp('steps', "
        "['s', 'take=1', 'exit=4'])"
    )
    run = sim.run(
        "--fail alloc:p=1 --seed 3 --junit report.xml", sys.executable, "-c", script, *HOSTILE
    )
    again = sim.shell(run.result["repro"])
    assert (run.code, run.lines) == (4, [ascii(HOSTILE), "2"])
    assert (again.returncode, again.stdout) == (4, run.stdout)
    assert "\x1b" not in run.stderr
    assert "<b>&amp;" in ElementTree.parse(sim.folder / "report.xml").find(".//testcase").get(
        "name"
    )


def test_a_run_inside_a_run_has_its_own_limit(sim, programs):
    inner = [
        *sim.command,
        "run",
        "--backend",
        "sim",
        "--limit",
        "4M",
        "--",
        programs / "steps",
        "memory",
    ]
    assert sim.run("--limit 8M --allow-unexercised", *inner).lines == [
        f"{4 << 20} free of {4 << 20}"
    ]


def test_temporary_files_are_private_and_removed(sim, tmp_path_factory):
    folder = tmp_path_factory.mktemp("temporary")
    run = sim.run(
        "--allow-unexercised", "sh", "-c", 'stat -c %a "$TMPDIR"/*', env={"TMPDIR": str(folder)}
    )
    assert (run.lines, list(folder.iterdir())) == (["700"], [])


def test_a_temporary_directory_that_the_loader_cannot_name_is_avoided(sim):
    (folder := sim.folder / "with space").mkdir()
    assert sim.steps("", "start", env={"TMPDIR": str(folder)}).code == 0


def test_a_capture_that_cannot_be_written_is_never_green(sim):
    run = sim.run(
        "--capture all.vl",
        "sh",
        "-c",
        "trap '' XFSZ; ulimit -f 400; steps repeat=20000",
    )
    assert run.code == 3
    assert "records are incomplete" in run.stderr


def test_a_result_that_cannot_be_written_is_never_green(sim):
    run = sim.steps("--junit /dev/full", "start")
    assert run.code == 2
    assert "No space left" in run.stderr


def test_auto_says_which_back_end_it_took(sim):
    run = sim("run", "--", "true", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "on the simulator (" in run.stderr


@pytest.mark.whole_card
def test_the_cost_of_a_context_can_be_found(vramlab):
    free = int(vramlab.steps("--limit 4G --context-cost auto", "memory").stdout.split()[0])
    assert 2 << 30 < free < (4 << 30) - (50 << 20)
