import pickle
import random
import xml.etree.ElementTree as ET

import pytest

from vramlab.cli.load import load
from vramlab.errors import VramlabError

MIB = 1 << 20


class History:
    """Writes a snapshot in which each tensor has 1 GiB of addresses, within one segment."""

    def __init__(self, reserved):
        self.reserved = reserved
        self.events = [{"action": "segment_alloc", "addr": 0, "size": reserved, "stream": 0}]
        self.live = {}

    def record(self, action, line, **fields):
        frames = [
            {"filename": "CUDACachingAllocator.cpp", "name": "malloc", "line": 9},
            {"filename": "/env/site-packages/torch/nn/linear.py", "name": "forward", "line": 1},
            {"filename": "/app/train.py", "name": "step", "line": line},
        ]
        self.events.append({"action": action, "stream": 0, "frames": frames, **fields})
        return self.events[-1]

    def take(self, size, line):
        address = len(self.events) << 30
        self.live[address] = self.record("alloc", line, addr=address, size=size)
        return address

    def give(self, address):
        self.record("free_completed", 1, addr=address, size=self.live.pop(address)["size"])

    def fail(self, size, free):
        self.record("oom", 99, size=size, device_free=free)

    def snapshot(self, kept=None, **extra):
        blocks = [
            {"address": at, "size": e["size"], "state": "active_allocated", "frames": e["frames"]}
            for at, e in self.live.items()
        ]
        segment = {"device": 0, "address": 0, "total_size": self.reserved, "blocks": blocks}
        return {"segments": [segment], "device_traces": [self.events[kept and -kept :]], **extra}


@pytest.fixture
def explain(tmp_path):
    def run(snapshot):
        (tmp_path / "s.pickle").write_bytes(pickle.dumps(snapshot, 4))
        return load(tmp_path / "s.pickle")[0]

    return run


def with_holes():
    history = History(200 * MIB)
    history.give(history.take(200 * MIB, 5))
    for address in [history.take(20 * MIB, 7) for _ in range(10)][::2]:
        history.give(address)
    return history


def lines(rows):
    return [int(row["site"].split(":")[1].split()[0]) for row in rows]


def test_the_recorded_snapshot_gives_its_request_and_holders(sim, root):
    path = root / "fixtures/traces/mlp_snapshot.pickle"
    run = sim("report", path, "--json", "result.json", "--junit", "j.xml")
    failure, holders = run.result["failure"], run.result["holders"]
    assert (run.code, failure["bytes"], failure["cause"]) == (1, 1 << 44, "capacity")
    assert failure["site"] == "train.py:60 (snapshot)"
    assert [(row["site"], row["bytes"]) for row in holders] == [
        ("train.py:59 (<lambda>)", 33 * MIB),
        (None, 32 * MIB),
    ]
    assert (run.result["growing"], run.result["history"]["cut_off"]) == ([], False)
    assert ET.parse(sim.folder / "j.xml").getroot().get("failures") == "1"


@pytest.mark.parametrize(
    ("asked", "free", "extra", "cause"),
    [
        (100, 56, {}, "fragmentation"),
        (156, 56, {}, "fragmentation"),
        (157, 56, {}, "capacity"),
        (100, 9000, {}, "fragmentation"),  # under a cap that the file does not give
        (101, 9000, {}, "capacity"),
        (150, 9000, {"allowed_bytes": 256 * MIB}, "fragmentation"),
        (160, 9000, {"allowed_bytes": 256 * MIB}, "capacity"),
        (100, 9000, {"allowed_bytes": 9200 * MIB}, "injected"),
    ],
)
def test_capacity_and_fragmentation_are_told_apart(explain, asked, free, extra, cause):
    history = with_holes()
    history.fail(asked * MIB, free * MIB)
    assert explain(history.snapshot(vramlab=extra))["failure"]["cause"] == cause


def test_a_full_card_with_a_little_idle_is_capacity(explain):
    history = History(200 * MIB)
    history.take(196 * MIB, 3)
    history.fail(MIB, 0)
    assert explain(history.snapshot())["failure"]["cause"] == "capacity"


def test_the_state_is_that_of_the_failure_and_not_of_the_dump(explain):
    history = with_holes()
    history.fail(100 * MIB, 56 * MIB)
    for address in list(history.live):
        history.give(address)
    history.record("segment_free", 1, addr=0, size=history.reserved)
    history.reserved = 0
    result = explain(history.snapshot())
    assert (result["live_bytes"], lines(result["holders"])) == (100 * MIB, [7])
    assert result["failure"]["capacity_bytes"] == 256 * MIB


@pytest.mark.parametrize("kept", [None, 1500])
def test_only_what_keeps_growing_is_said_to(explain, kept):
    history, dice = History(1 << 40), random.Random(1)
    for _ in range(30):
        history.take(100 * MIB, 10)  # weights
    recent, cache = [], history.take(MIB, 60)
    for step in range(100):
        activations = [history.take(dice.randint(1, 9) * MIB + step, 20) for _ in range(12)]
        history.take(2 * MIB, 30)  # a leak
        recent.append(history.take(8 * MIB, 40))  # the last ten results
        if len(recent) > 10:
            history.give(recent.pop(0))
        sometimes = history.take(10 * MIB, 50)  # leaks now and then
        if step % 7:
            history.give(sometimes)
        history.give(cache)
        cache = history.take((step + 2) * MIB, 60)  # is replaced by a larger one
        for address in activations if step < 99 else []:
            history.give(address)
    history.fail(MIB, 0)
    result = explain(history.snapshot(kept))
    assert lines(result["growing"]) == [30, 50, 60]
    assert (lines(result["holders"])[0], result["history"]["cut_off"]) == (10, bool(kept))


def test_an_optimisers_first_step_is_not_growth(explain):
    history, sizes = History(1 << 40), [MIB, 3 * MIB, 1000] * 10
    for line in (10, 20):  # the parameters, and then their state
        for size in sizes:
            history.take(size, line)
    assert explain(history.snapshot())["growing"] == []
    for size in sizes:
        history.take(size, 20)
    assert lines(explain(history.snapshot())["growing"]) == [20]


def test_gradients_are_neither_growth_nor_the_c_librarys(explain):
    history = History(200 * MIB)
    history.take(MIB, 10)
    for _ in range(8):
        history.live[history.take(MIB, 0)]["frames"] = [
            {"filename": "??", "name": "c10::cuda::CUDACachingAllocator::malloc", "line": 0},
            {"filename": "./nptl/pthread_create.c", "name": "start_thread", "line": 442},
        ]
    result = explain(history.snapshot())
    assert (result["growing"], result["holders"][0]["site"]) == ([], None)


def test_a_snapshot_with_no_history_gives_its_holders(explain):
    result = explain(with_holes().snapshot()["segments"])
    assert (result["exit_code"], result["failure"], lines(result["holders"])) == (0, None, [7])
    assert "--torch-snapshot" in result["history"]["why"]


def test_odd_values_in_a_snapshot_are_read_or_refused_by_name(explain):
    def slots(value):
        for key in range(len(value)) if isinstance(value, list) else list(value):
            yield value, key
            yield from slots(value[key]) if isinstance(value[key], list | dict) else ()

    for seed in range(150):
        history, dice = with_holes(), random.Random(seed)
        history.fail(100 * MIB, 0)
        snapshot = history.snapshot(vramlab={"allowed_bytes": 1, "backend": "sim"})
        for holder, key in dice.sample(list(slots(snapshot)), 4):
            holder[key] = dice.choice([None, -1, 0, 1 << 63, 1 << 70, "\0x", "", [], {}, 1.5])
        try:
            message = explain(snapshot)["file"]
        except VramlabError as error:
            message = str(error)
        assert "s.pickle" in message, seed


LEAKS = """
    cudaMalloc(&a, 40 * MIB);
    for (;;) {
        for (int i = 0; i < 100; i++) { // small, since a GPU maps each large one
            if (cudaMalloc(&a, i ? 512 : 2 * MIB)) return 1;
            cudaFree(a);
        }
        cudaMalloc(&b, 256 << 10);
    }"""


@pytest.mark.parametrize("cap", ["", "--capture-max 1M"])
def test_a_captures_leaking_line_comes_first(vramlab, program, cap):
    vramlab.run(f"--limit 64M --capture c.vl {cap}", program(LEAKS))
    run = vramlab("report", "c.vl", "--json", "result.json")
    source = (vramlab.folder / "program.c").read_text().splitlines()
    leak = next(number for number, line in enumerate(source, 1) if "&b, 256" in line)
    assert run.stdout.split("program.c:")[1].startswith(f"{leak} ")
    assert (run.code, lines(run.result["growing"])) == (1, [leak])
    assert run.result["failure"]["cause"] == "capacity"
    assert run.result["history"]["cut_off"] == bool(cap)
    request = vramlab("replay", "c.vl", "--allocator", "direct", "--json", "result.json").result[
        "failed_request"
    ]
    assert (request["capacity_bytes"], request["live_bytes"]) == (
        64 * MIB,
        run.result["live_bytes"],
    )
    assert request["allocators"][0]["fitted"] is False


@pytest.mark.parametrize(
    ("flags", "steps", "code", "cause"),
    [
        ("--limit 8M", "fill=1100000", 1, "fragmentation"),  # no two fit one page
        ("--fail alloc:nth=2", "take=1 take=2", 1, "injected"),
        ("--limit 8M", f"take={6 * MIB} take={4 * MIB} give take={4 * MIB}", 0, "capacity"),
        ("--limit 8M --context-cost 4M", f"take={2 * MIB} take={4 * MIB}", 1, "capacity"),
    ],
)
def test_a_captures_cause(sim, flags, steps, code, cause):
    sim("run", "--backend", "sim", "--capture", "c.vl", *flags.split(), "steps", *steps.split())
    (result,) = load(sim.folder / "c.vl")
    assert (result["exit_code"], result["failure"]["cause"]) == (code, cause)


def test_a_diagnosis_does_not_overwrite_its_file(sim):
    (sim.folder / "s").write_bytes(content := pickle.dumps(with_holes().snapshot()))
    assert sim("report", "s", "--json", "s").code == 2
    assert (sim.folder / "s").read_bytes() == content


def test_replay_says_what_would_have_fitted(sim):
    history = with_holes()
    history.fail(100 * MIB, 56 * MIB)
    (sim.folder / "s").write_bytes(pickle.dumps(history.snapshot()))
    allocators = ["--allocator", "pool", "--allocator", "auto_growth"]
    run = sim("replay", "s", *allocators, "--backend", "sim", "--json", "result.json")
    request = run.result["failed_request"]
    assert (run.code, request["capacity_bytes"], request["needed_bytes"]) == (
        0,
        256 * MIB,
        200 * MIB,
    )
    assert [row["fitted"] for row in request["allocators"]] == [True, False]
    assert "would have fitted  pool" in run.stdout
