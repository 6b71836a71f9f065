import gzip
import os
import random
import signal
import struct
import subprocess
import time

import pytest

from vramlab.capture.reader import Capture
from vramlab.cli.load import load
from vramlab.errors import VramlabError
from vramlab.traces import read_trace

MIB = 1 << 20
CAPPED = "--capture c.vl --capture-max 1M"


def live_sizes(capture):
    return sorted(block.bytes for block in capture.blocks() if not block.end_serial)


def ordinals(capture, process):
    return [e.ordinal for e in capture.events() if e.process == process and e.ordinal]


def test_it_keeps_every_live_block_and_the_last_events_after_kill_9(vramlab):
    child = "fork take=11 mapped take=2097152 plain repeat=6000 take=12 raise=9 end"
    run = vramlab.steps(CAPPED, f"{child} take=13 async take=14 plain repeat=2000 raise=9")
    capture = Capture(vramlab.folder / "c.vl")
    assert (run.code, capture.path.stat().st_size) == (137, MIB)
    assert live_sizes(capture) == [11, 12, 13, 14, 2 * MIB]
    kept = ordinals(capture, 1) + ordinals(capture, 2)
    assert 1000 < len(kept) < 8000
    assert kept == list(range(8006 - len(kept), 8006))
    assert run.result["capture"]["dropped"] == capture.dropped_events > 0
    assert read_trace(capture.path, vramlab.folder).totals.unknown_frees == 0


def test_a_reader_that_knows_no_cap_refuses_it(sim):
    sim.steps(CAPPED, "take=1")
    assert struct.unpack_from("<I", (sim.folder / "c.vl").read_bytes(), 8)[0] > 1


def test_early_misuse_and_refusals_outlast_their_events(sim):
    early = f"take={6 * MIB} take={6 * MIB} take=1 give give-again"
    run = sim.steps(f"{CAPPED} --limit 8M", f"{early} repeat=8000")
    assert (run.code, [row["kind"] for row in run.result["findings"]]) == (1, ["double-free"])
    assert [row["holders"][0]["bytes"] for row in run.result["refusals"]] == [6 * MIB]
    (result,) = load(sim.folder / "c.vl")
    assert (result["failure"]["cause"], result["live_bytes"]) == ("capacity", 6 * MIB)
    assert "older than the events" in result["warnings"][0]
    assert len(result["findings"]) == 1


@pytest.mark.slow
def test_more_live_blocks_than_fit_are_said_to_be_missing(sim):
    run = sim.run(CAPPED, "pairs", "plain", "30000", "0", "256")
    capture = Capture(sim.folder / "c.vl")
    assert (run.code, capture.path.stat().st_size) == (0, MIB)
    assert len(live_sizes(capture)) + capture.unlisted_blocks == 30000
    assert "raise --capture-max" in run.result["warnings"][0]
    assert "no room to list" in load(capture.path)[0]["history"]["why"]


def test_more_processes_than_fit_prove_nothing(sim):
    run = sim.steps(CAPPED, "fork take=1 end " * 20)
    assert (run.code, "raise --capture-max" in run.result["obstacles"][0]) == (3, True)
    assert (sim.folder / "c.vl").stat().st_size <= MIB


@pytest.mark.parametrize(
    ("flags", "words"),
    [("--capture-max 64M", "add --capture"), ("--capture c --capture-max 100K", "at least 1M")],
)
def test_a_cap_that_cannot_be_kept_is_refused(sim, flags, words):
    run = sim.steps(flags, "take=1")
    assert (run.code, words in run.stderr) == (2, True), run.stderr


@pytest.fixture
def sample(root):
    """For: --limit 8M --capture-max 1M -- steps take=1000 repeat=9000 fill=2097152"""
    return gzip.decompress((root / "fixtures/formats/capture-1-capped.gz").read_bytes())


def test_a_capped_capture_of_version_1_opens(root):
    (result,) = load(root / "fixtures/formats/capture-1-capped.gz")
    assert (result["failure"]["bytes"], result["live_bytes"]) == (2 * MIB, 6 * MIB + 1000)
    assert result["history"]["cut_off"]


@pytest.mark.slow
def test_a_damaged_one_is_read_or_refused_by_name(tmp_path, sample):
    for seed in range(300):
        dice, content = random.Random(seed), bytearray(sample)
        for _ in range(dice.randint(1, 30)):
            start = dice.randrange(0, len(content), 65536)
            content[start + dice.randrange(dice.choice([40, 2000, 65536]))] = dice.randrange(256)
        (tmp_path / "c").write_bytes(content[: dice.choice([None, dice.randrange(MIB)])])
        try:
            message = f"{load(tmp_path / 'c')[0]['file']} is read"
        except VramlabError as error:
            message = str(error)
        assert str(tmp_path) in message, seed


@pytest.mark.slow
def test_ten_million_events_leave_the_cap_intact_after_kill_9(sim):
    path = sim.folder / "c.vl"
    words = ["run", "--backend", "sim", "--capture", path, "--capture-max", "64M", "--"]
    command = [*sim.command, *words, "pairs", "plain", "1000", "1000000000", "4096"]
    with subprocess.Popen(command, env=sim.environment, start_new_session=True) as run:
        try:
            written = 0
            while written < 10_000_000:
                time.sleep(1)
                assert path.stat().st_size <= 64 * MIB
                written = sum(one.events for one in Capture(path).processes.values())
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    capture = Capture(path)
    kept = ordinals(capture, 1)
    assert path.stat().st_size == 64 * MIB
    assert capture.event_count + capture.dropped_events >= 10_000_000
    assert len(live_sizes(capture)) in (999, 1000)
    assert kept == list(range(kept[0], kept[0] + len(kept)))
    assert kept[-1] >= capture.processes[1].granted - 1
