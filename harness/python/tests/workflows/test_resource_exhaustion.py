"""Kills, full disks and a host with no memory: nothing is lost or left, and nothing is green."""

import contextlib
import fcntl
import gzip
import json
import os
import random
import resource
import shutil
import signal
import stat
import struct
import subprocess
import time
from subprocess import PIPE
from xml.etree import ElementTree

import pytest

from vramlab.base.files import write_atomically
from vramlab.capture.reader import Capture
from vramlab.cli.load import load
from vramlab.errors import VramlabError
from vramlab.machine import native

SLOW = pytest.mark.slow


@pytest.fixture
def scratch(sim):
    """The temporary directory of the runs."""
    folder = sim.folder / "tmp"
    folder.mkdir()
    sim.environment["TMPDIR"] = str(folder)
    return folder


def start(sim, line, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    command = [*sim.command, *line.split()]
    return subprocess.Popen(
        command, cwd=sim.folder, env=sim.environment, start_new_session=True, **options
    )


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def kill_all(process):
    """Each process of a run has vramlab's stdout, so its end shows that all are gone."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


@pytest.mark.parametrize("kills", [8, pytest.param(200, marks=SLOW)])
def test_after_a_kill_at_any_moment_each_file_is_whole(sim, scratch, kills):
    chance, out = random.Random(kills), sim.folder / "out"
    out.mkdir()
    steps = "steps fork take=9 repeat=20000 take=99999999 end repeat=20000 take=99999999"

    def run(cap):
        files = "--capture out/capture --json out/json --junit out/junit"
        (out / "capture").unlink(missing_ok=True)
        return start(sim, f"run --backend sim --limit 64M {files} {cap} -- {steps}", stdout=PIPE)

    def wait_for_capture(process, size):
        capture = out / "capture"
        wait_until(
            lambda: process.poll() is not None
            or (capture.exists() and capture.stat().st_size > size)
        )

    started, process = time.monotonic(), run("")
    process.communicate()
    seconds, event_counts, interrupted = time.monotonic() - started, set(), 0
    assert process.returncode == 0
    sizes = {"": (out / "capture").stat().st_size, "--capture-max 2M": (2 << 20) - 1}
    for _ in range(kills):
        process = run(cap := chance.choice(list(sizes)))
        if chance.random() < 0.3:
            time.sleep(chance.uniform(0, seconds))
        else:  # while the program runs, which is a small part of the time
            wait_for_capture(process, chance.randrange(sizes[cap]))
            time.sleep(chance.uniform(0, 0.01))
        kill_all(process)
        interrupted += process.returncode < 0
        assert json.loads((out / "json").read_text())["exit_code"] == 0
        assert ElementTree.parse(out / "junit").getroot().get("tests") == "1"
        for draft in out.glob(".*"):  # from between two system calls, and so whole
            assert draft.read_text().endswith(("}\n", "</testsuites>\n"))
        if (out / "capture").exists():
            capture = Capture(out / "capture")
            assert sum(1 for _ in capture.events()) == capture.event_count
            assert load(out / "capture")[0]["kind"] == "diagnosis"
            event_counts.add(capture.event_count)
    print(f"{interrupted} of {kills} interrupted, with {len(event_counts)} counts of events")
    assert kills < 100 or len(event_counts) > 20
    assert sim.steps("", "take=9 give").code == 0
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("kills", [20, pytest.param(200, marks=SLOW)])
def test_a_writer_that_is_killed_leaves_no_half_of_a_file(tmp_path, kills):
    chance, path, texts = random.Random(kills), tmp_path / "result", ["a" * 10**6, "b" * 10**6]
    for _ in range(kills):
        path.unlink(missing_ok=True)
        if not (writer := os.fork()):
            try:
                for text in texts * 1000:
                    write_atomically(path, text)
            finally:
                os._exit(1)
        wait_until(path.exists)
        time.sleep(chance.uniform(0, 0.01))
        os.kill(writer, signal.SIGKILL)
        os.waitpid(writer, 0)
        assert all(file.read_text() in texts for file in tmp_path.iterdir())


def test_a_session_is_private_and_stays_while_any_of_its_processes_lives(sim, scratch):
    line = "run --backend sim -- cat"  # which has the session, but never uses CUDA
    process = start(sim, line, stdin=PIPE, stdout=PIPE, umask=0)
    os.write(process.stdin.fileno(), b"up\n")
    assert process.stdout.readline() == b"up\n"
    (session,) = scratch.iterdir()
    assert stat.S_IMODE(session.stat().st_mode) == 0o700
    with (session / "session").open("rb") as file:
        with pytest.raises(BlockingIOError):  # `cat` holds it
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A killed vramlab's processes soon follow it, so this stands for one that has not yet.
        fcntl.flock(file, fcntl.LOCK_SH)
        process.kill()
        process.communicate()
        assert sim.steps("", "take=9 give").code == 0
        assert list(scratch.iterdir()) == [session]
    wait_until(lambda: sim.steps("", "take=9 give") and not list(scratch.iterdir()))


def test_what_a_killed_replay_leaves_is_removed_and_nothing_else(sim, scratch):
    (mine := scratch / "vramlab-build-0123456789ab").mkdir()
    process = start(sim, "replay --backend sim /dev/stdin", stdin=PIPE)
    os.write(process.stdin.fileno(), b"op,id,bytes\n")
    wait_until(lambda: any(scratch.glob("*/events")))
    assert sim.steps("", "take=9 give").code == 0
    assert any(scratch.glob("*/events"))
    kill_all(process)
    assert sim.steps("", "take=9 give").code == 0
    assert list(scratch.iterdir()) == [mine]


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY)  # as a kernel without it reads it
    path, before = tmp_path / "result", resource.getrlimit(resource.RLIMIT_FSIZE)
    path.touch(mode=0o600)
    write_atomically(path, "first")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        with pytest.raises(VramlabError, match="File too large; make room"):
            write_atomically(path, "second" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("first", 0o600)
    assert list(tmp_path.iterdir()) == [path]


ON_A_SMALL_DISK = {
    "run": "run --capture disk/capture {} -- steps repeat=2000",
    "sweep": "sweep -j 1 {} -- outcomes recovered",
    "profile": "profile {} -- steps repeat=500",
    "fit": "fit {} -- outcomes",
    "check": "check allocator direct --case alloc.zero.* {}",
    "search": "check allocator direct --case alloc.search.* --sequences 1 {}",
    "replay": "replay trace.gz --allocator direct {}",
}
# The files of the disk are copied out, as it goes with its namespace.
MOUNTED = (
    'mount -t tmpfs -o size=$0k none disk && { "$@"; code=$?; cp -a disk/. left; exit $code; }'
)


@pytest.mark.parametrize(
    ("command", "step"),
    [
        ("run", 250),
        pytest.param("search", 6000, marks=SLOW),
        *(pytest.param(name, 20, marks=SLOW) for name in ON_A_SMALL_DISK if name != "search"),
    ],
)
def test_a_disk_that_fills_at_any_point_is_an_error_that_says_so(sim, command, step):
    (sim.folder / "disk").mkdir()
    private, launch = (
        ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", MOUNTED],
        sim.command,
    )
    if not shutil.which("unshare") or subprocess.call([*private, "4", "true"], cwd=sim.folder):
        pytest.skip("needs a mount namespace of its own")
    rows = "".join(f"alloc,{n},8\nfree,{n},8\n" for n in range(2000))
    (sim.folder / "trace.gz").write_bytes(gzip.compress(f"op,id,bytes\n{rows}".encode()))
    words = ON_A_SMALL_DISK[command].format("--backend sim --json disk/json").split()
    disk, left = str(sim.folder / "disk"), sim.folder / "left"
    for kibibytes in range(4, 200 * step, step):
        shutil.rmtree(left)
        sim.command = [*private, str(kibibytes), *launch]
        run = sim(*words, env={"TMPDIR": disk})
        assert {path.name for path in left.iterdir()} <= {"json", "capture"}
        if (left / "json").exists():
            assert json.loads((left / "json").read_text())["exit_code"] == run.code
        if run.code == 0:
            break
        assert run.code in (2, 3), run.stdout + run.stderr
        assert "No space left on device" in run.stdout + run.stderr
    assert kibibytes > step
    assert (run.code, (left / "json").exists()) == (0, True)
    assert command != "run" or Capture(left / "capture").event_count >= 4000


@pytest.mark.parametrize("line", ["--json /dev/stdout", ""])
def test_output_to_a_full_device_is_an_error(sim, root, line):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        line = f"report {root}/fixtures/formats/fit-1.json {line}"
        process = start(sim, line, stdout=full, stderr=PIPE)
        said = process.communicate()[1].decode()
    assert (process.returncode, len(said.splitlines())) == (2, 1), said
    assert "No space left on device" in said


def test_a_lack_of_host_addresses_is_not_taken_for_a_full_device(sim):
    run = sim.run("", "sh", "-c", "ulimit -v 1000000; steps take=4000000000")
    assert (run.code, "ulimit -v" in run.result["obstacles"][0]) == (3, True)


SHORT_OF_MEMORY = {
    "limit": "run --limit 8M --capture capture -- steps take=9 take=4194304 take=8388608 give-all",
    **{
        route: f"run --limit 64M --fail-on leak -- steps {route} take=4194304 take=99999999 give"
        for route in ("async", "pool", "mapped", "graph", "array", "managed", "pinned")
    },
    "capped": "run --capture capture --capture-max 2M -- steps take=9 give give-again",
    "profile": "profile -- steps take=9 give",
    "rule": "run --fail alloc:stack=step_take -- steps take=9",
    "replay": "replay {root}/fixtures/formats/capture-1-stacks.gz --allocator pool",
}
JUDGED = ("exit_code", "allocations", "peak_bytes", "leaked_bytes", "refusal_count", "events")


@pytest.mark.uncounted
@pytest.mark.parametrize(
    ("name", "per_site"),
    [
        ("async", 1),
        pytest.param("limit", 1000, marks=SLOW),
        *(pytest.param(name, 2, marks=SLOW) for name in SHORT_OF_MEMORY if name != "limit"),
    ],
)
def test_a_host_allocation_of_ours_that_fails_changes_nothing_or_is_told(
    sim, root, programs, scratch, name, per_site
):
    if b".gcda" in (native.directory() / "lib/libvramlab_session.so").read_bytes():
        pytest.skip("gcov's own code does not survive a failed malloc")
    shared = sim.folder / "shared"
    preload = {
        "LD_PRELOAD": str(programs / "libshort_of_memory.so"),
        "SHORT_OF_MEMORY": str(shared),
    }
    command, *words = SHORT_OF_MEMORY[name].format(root=root).split()

    def trial(chosen):
        shared.write_bytes(struct.pack("<Q", chosen).ljust(1 << 16, b"\0"))
        run = sim(command, "--backend", "sim", "--json", "result.json", *words, env=preload)
        _, seen, *sites = struct.unpack("<8192Q", shared.read_bytes())
        return (
            run,
            sites[:seen],
            [run.code, run.stdout * (command == "run"), *map(run.result.get, JUDGED)],
        )

    clean, sites, expected = trial(0)
    assert clean.code in (0, 1), clean.stderr
    chosen = [n for n, site in enumerate(sites) if sites[:n].count(site) < per_site]
    told, wrong = 0, []
    for index in chosen:
        run, seen, found = trial(index + 1)
        assert len(seen) > index
        if found != expected:
            told += 1
            if run.code not in (2, 3) or "memory" not in run.stdout + run.stderr:
                wrong.append(f"{index + 1} at {sites[index]:#x}: {found} {run.stderr[:500]}")
    print(f"{name}: {len(chosen)} allocations at {len(set(sites))} sites failed, {told} told")
    assert not wrong, f"{expected}\n" + "\n".join(wrong)
    assert told
    assert not list(scratch.iterdir())
