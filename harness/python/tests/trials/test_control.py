import contextlib
import importlib.util
import json
import os
import socket
import subprocess
import sys

import pytest

from vramlab.errors import VramlabError
from vramlab.trials import live_control

MIB = 1 << 20


class Live:
    """A named run of `steps`, or of a command, which prints a line before each wait."""

    def __init__(self, vramlab, steps, *flags):
        self.folder = vramlab.folder
        words = ["run", "--backend", vramlab.backend, "--name", "job", "--json", "run.json", *flags]
        command = ["steps", *steps.split()] if isinstance(steps, str) else steps
        self.process = subprocess.Popen(
            [*vramlab.command, *words, "--", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            cwd=self.folder,
            env=vramlab.environment,
        )

    def read(self, count=1):
        return [self.process.stdout.readline().strip() for _ in range(count)]

    def go(self, lines):
        print(file=self.process.stdin, flush=True)
        return self.read(lines)

    def finish(self):
        self.process.communicate()
        return json.loads((self.folder / "run.json").read_text())


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.setenv("VRAMLAB_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture
def live(names):
    with contextlib.ExitStack() as stack:

        def start(vramlab, steps, *flags):
            vramlab.environment["VRAMLAB_RUNS"] = str(names)
            run = Live(vramlab, steps, *flags)
            stack.enter_context(run.process)
            return run

        yield start


def test_ordinals_count_from_arming_across_the_tree(vramlab, live):
    run = live(vramlab, "fork repeat=7 wait repeat=2 end repeat=3 wait repeat=3 wait repeat=3")
    assert run.read() == [""]
    assert vramlab("ctl", "job", "arm", "alloc:from=4").code == 0
    assert run.go(2) == ["", "2 3"]
    status = vramlab("ctl", "job", "status", "--json", "result.json")
    assert "alloc:from=4: 5 matched, 2 fired" in status.stdout
    assert (status.result["processes"], status.result["allocations"]) == (1, 12)
    live_control.send("job", "disarm", "")
    assert run.go(1) == [""]
    live_control.send("job", "arm", "alloc:nth=1")
    assert run.go(1) == ["1"]
    result = run.finish()
    assert result["exit_code"] == 0
    assert [(row["matched"], row["fired"]) for row in result["rules"]] == [(5, 2), (3, 1)]
    assert [row["rule"] for row in result["refusals"]] == ["alloc:from=4"] * 2 + ["alloc:nth=1"]
    assert [row["order"] for row in result["orders"]] == ["arm", "disarm", "arm"]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_a_warm_training_loop_fails_at_the_chosen_tensor(vramlab, live, root):
    command = [sys.executable, root / "fixtures/frameworks/tensors.py", "train", "torch"]
    run = live(vramlab, command + ["matmul"] * (vramlab.backend == "gpu"))
    assert run.read() == ["warm"]
    for nth in range(30, 42):  # more than a whole step, forward and backward
        live_control.send("job", "arm", f"tensor:nth={nth}")
        assert run.go(2) == [f"{nth - 1} 0", "warm"]
    assert run.finish()["exit_code"] == 0


def test_a_lower_limit_acts_as_a_neighbour_would(vramlab, live):
    take = f"take={16 * MIB}"
    look = f"memory nvml {take}"
    run = live(vramlab, f"{take} {take} wait {look} give give {look} wait {look}", "--limit", "64M")
    assert run.read(2) == ["0", "0"]
    assert live_control.send("job", "limit", "20M")["devices"][0]["held_bytes"] == 32 * MIB

    def card(free, total):
        free, total = free * MIB, total * MIB
        seen = f"{free} free of {total}"
        return [seen, f"{seen}, {total - free} used; {seen}"]

    assert run.go(8) == [*card(0, 64), "2", "0", "0", *card(20, 64), "0"]
    live_control.send("job", "limit", "0=128M")
    assert run.go(3) == [*card(112, 128), "0"]
    assert [row["reason"] for row in run.finish()["refusals"]] == ["limit"]


def test_bad_orders_change_nothing_and_a_rule_that_never_fired_is_not_green(sim, live, names):
    run = live(sim, "take=1 wait", "--no-tensors")
    run.read()
    for order, words in (
        (("job", "arm", "aloc"), "did you mean 'alloc'"),
        (("job", "arm", "tensor"), "--no-tensors"),
        (("job", "limit", "lots"), "lots"),
        (("jab", "status", ""), "did you mean 'job'"),
        (("../job", "status", ""), "cannot name a run"),
    ):
        with pytest.raises(VramlabError, match=words):
            live_control.send(*order)
    assert "needs a value" in sim("ctl", "job", "arm").stderr
    (sim.folder / "kept").write_text("an earlier capture")
    twin = sim.steps("--name job --capture kept", "take=1")
    assert (twin.code, "under way" in twin.stderr) == (2, True)
    assert (sim.folder / "kept").read_text() == "an earlier capture"

    live_control.send("job", "limit", "5=1G")
    for _ in range(70):  # more than can be armed at once
        live_control.send("job", "arm", "alloc:nth=5")
        assert not live_control.send("job", "disarm", "")["rules"][-1]["armed"]
    result = run.finish()
    assert (result["exit_code"], len(result["unexercised"])) == (3, 71)
    assert "used no device 5" in result["unexercised"][-1]
    assert not list(names.iterdir())


def test_a_killed_runs_name_is_free_again(sim, live):
    run = live(sim, "take=1 wait")
    run.read()
    run.process.kill()
    run.process.wait()
    with pytest.raises(VramlabError, match="no run named 'job'"):
        live_control.send("job", "status", "")
    assert sim.steps("--name job", "take=1").code == 0


def test_names_are_kept_only_where_no_other_user_can_go(names):
    names.mkdir(mode=0o755)
    with pytest.raises(VramlabError, match="mode 700"):
        live_control.send("job", "status", "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_a_run_refuses_another_user_who_reaches_its_socket(sim, live, names):
    run = live(sim, "take=1 wait")
    run.read()
    session = (names / "job").read_text()
    os.chmod(f"{session}/socket", 0o777)  # noqa: PTH101
    os.chmod(session, 0o711)  # noqa: PTH101
    with socket.socket(socket.AF_UNIX) as line:
        os.seteuid(65534)
        try:
            line.connect(f"{session}/socket")
        finally:
            os.seteuid(0)
        line.sendall(b"Carm alloc\0")
        assert b"only the user" in line.recv(1000)
    assert live_control.send("job", "status", "")["rules"] == []
