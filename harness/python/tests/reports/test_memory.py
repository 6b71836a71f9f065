"""The timeline, holders and address maps that a result carries."""

import importlib.util
import itertools
import json
import pickle
import random
import sys

import pytest

from vramlab.analysis.memory import history
from vramlab.analysis.memory.address_map import address_map
from vramlab.analysis.memory.history import Block, History, Step
from vramlab.cli.load import load
from vramlab.reports.json import render

MIB = 1 << 20


def mib(values):
    return [value / MIB for value in values]


def moment(view, kind):
    return [one for one in view["moments"] if one["kind"] == kind][-1]


def pieces(found):
    return list(zip(mib(found["pieces"]["offset"]), mib(found["pieces"]["span"]), strict=True))


@pytest.mark.parametrize("route", ["plain", "managed", "async", "mapped"])
def test_a_run_carries_its_timeline_with_no_capture(vramlab, route):
    steps = f"start {route} take={64 * MIB} take={64 * MIB} take={64 * MIB} give give"
    result = vramlab.steps("--limit 160M", steps).result
    (view,) = result["memory"]
    levels = [level for level, _ in itertools.groupby(view["timeline"]["live_bytes"]) if level]
    assert (mib(levels), view["timeline"]["live_bytes"][-1]) == ([64, 128, 64], 0)
    assert max(view["timeline"]["held_bytes"]) == result["peak_bytes"]
    assert (view["limit_bytes"], view["refusals"]) == (160 * MIB, 1)
    refusal = moment(view, "refusal")
    assert (refusal["bytes"], refusal["reason"]) == (64 * MIB, "limit")
    assert [(row["count"], row["bytes"]) for row in refusal["holders"]] == [(2, 128 * MIB)]
    assert refusal["holders"][0]["stack"] in result["stacks"]


@pytest.mark.parametrize("flags", ["", "--capture c", "--capture c --capture-max 1M"])
def test_the_peak_has_its_own_holders_and_the_map_shows_the_gaps(sim, program, flags):
    path = program(
        "void *kept[6];\n"
        "for (int i = 0; i < 6; i++) cudaMalloc(&kept[i], 4 * MIB);\n"
        "cudaMalloc(&a, 8 * MIB); cudaFree(a);\n"
        "cudaFree(kept[1]); cudaFree(kept[3]); cudaFree(kept[4]);\n"
        "return !cudaMalloc(&b, 60 * MIB);"
    )
    views = sim.run(f"--limit 64M {flags}", path).result["memory"]
    views += load(sim.folder / "c")[0]["memory"] if flags else []
    assert len(views) == 1 + bool(flags)
    for view in views:
        peak, found = moment(view, "peak"), moment(view, "refusal")["map"]
        assert [(row["count"], row["bytes"] / MIB) for row in peak["holders"]] == [(6, 24), (1, 8)]
        assert peak["map"]["pieces"]["holder"] == [0] * 6 + [1]
        assert pieces(found) == [(0, 4), (8, 4), (20, 4)]
        assert (found["gaps"], found["largest_gap_bytes"]) == (2, 8 * MIB)
        assert view["limit_bytes"] == 64 * MIB


def test_each_process_and_device_has_a_view_and_the_refused_one_comes_first(sim):
    take = f"take={8 * MIB}"
    steps = f"{take} {take} device=1 take={2 * MIB} device=0 fork exec {take} {take} end reset"
    views = sim.steps("--limit 24M --devices 2", steps).result["memory"]
    assert [(view["process"], view["device"]) for view in views] == [(2, 0), (1, 0), (1, 1)]
    refusal = moment(views[0], "refusal")
    assert mib([refusal["live_bytes"], refusal["held_bytes"]]) == [8, 24]
    assert [moment(view, "end")["live_bytes"] / MIB for view in views] == [8, 0, 2]


def test_a_run_longer_than_what_is_recorded_says_so_and_keeps_its_verdict(sim):
    script = (
        "import sys, vramlab.workflows.run as run; run._MOST_MEMORY_EVENTS = 5\n"
        "from vramlab.cli import main; sys.exit(main())"
    )
    sim.command[1:] = ["-c", script]
    run = sim.steps("--limit 32M", f"fill={2 * MIB}")
    (view,) = run.result["memory"]
    assert (run.code, mib(view["timeline"]["live_bytes"])) == (0, [2, 4, 6, 8, 10])
    assert "first 5 events" in view["cut"]
    assert [one["kind"] for one in view["moments"]] == ["peak"]
    assert run.result["refusals"][0]["holders"][0]["count"] == 16


def test_a_snapshot_is_drawn_with_the_segments_that_it_had_then(tmp_path):
    def event(action, at, size, **more):
        return {"action": action, "addr": at * MIB, "size": size * MIB, "stream": 0, **more}

    events = [
        event("segment_alloc", 100, 20),
        event("segment_alloc", 120, 20),
        event("segment_map", 500, 10),
        event("segment_map", 510, 10),
        *(event("alloc", at, 8) for at in (100, 132, 506)),
        event("oom", 0, 14, device_free=0),
        event("free_completed", 100, 8),
        event("segment_free", 100, 20),
        event("segment_unmap", 516, 4),
    ]
    segments = [
        {"address": 120 * MIB, "total_size": 20 * MIB, "blocks": []},
        {"address": 500 * MIB, "total_size": 16 * MIB, "blocks": [], "is_expandable": True},
    ]
    (path := tmp_path / "s").write_bytes(
        pickle.dumps({"segments": segments, "device_traces": [events]}, 4)
    )
    (view,) = load(path)[0]["memory"]
    found = moment(view, "refusal")["map"]
    assert mib(view["timeline"]["held_bytes"]) == [20, 40, 50, *[60] * 6, 40, 36]
    assert (mib(found["region_starts"]), pieces(found)) == ([0, 20, 40], [(0, 8), (32, 8), (46, 8)])
    assert mib([found["gap_bytes"], found["largest_gap_bytes"]]) == [36, 12]
    assert moment(view, "end")["map"]["span_bytes"] == 36 * MIB


@pytest.mark.parametrize("seed", range(3))
def test_a_long_history_is_thinned_to_true_samples_that_keep_its_extremes(seed):
    draw, live, steps, truth, clock = random.Random(seed), {}, [], {}, 1
    for event in range(1, 20_000):
        clock += draw.choice([1, 1, 1, 10 ** draw.randrange(7)])
        address = draw.randrange(40) << 30
        if event % 20 == 0:
            steps.append(Step(history.REFUSE, event, clock))
        elif live.pop(address, None):
            steps.append(Step(history.GIVE_BLOCK, event, clock, address))
        else:
            live[address] = 1 + draw.getrandbits(draw.randrange(1, 30))
            steps.append(Step(history.TAKE_BLOCK, event, clock, address, live[address]))
        truth[event] = sum(live.values())
    read = History.of_steps(steps)
    events = [sample.event for sample in read.samples]
    assert (events == sorted(set(events)), events[-1], len(events) <= 3000) == (True, 19_999, True)
    assert all(sample.live == truth[sample.event] for sample in read.samples)
    assert max(sample.live for sample in read.samples) == max(truth.values())
    drawn = [one for one in read.moments if one.blocks is not None]
    assert [one.refusal for one in drawn if one.refusal] == [1, 2, 3, 4, *range(994, 1000)]
    assert all(sum(b.bytes for b in one.blocks) == truth[one.sample.event] for one in drawn)
    assert (read.refusals, len(read.moments) < 220) == (999, True)


def test_a_free_recorded_after_its_address_was_given_again_frees_the_earlier_block():
    take, give = history.TAKE_BLOCK, history.GIVE_BLOCK
    steps = [(take, 10), (take, 20), (give, 0), (give, 0)]
    read = History.of_steps(Step(a, n, 0, 4096, size) for n, (a, size) in enumerate(steps, 1))
    assert [sample.live for sample in read.samples] == [10, 20, 20, 0]


@pytest.mark.parametrize("seed", range(3))
def test_a_map_of_many_blocks_is_bounded_and_loses_no_byte(seed):
    draw, blocks, address = random.Random(seed), [], 0
    for _ in range(5000):
        address += draw.choice([0, 0, 512, 1 << 16, 1 << 33])
        blocks.append(Block(address, 1 << draw.randrange(8, 24), draw.randrange(3)))
        address += blocks[-1].bytes
    found = address_map(blocks, [], {0: 0, 1: 1}, detail=100)
    rows = found["pieces"]
    assert max(len(rows["offset"]), len(found["region_starts"])) <= 201
    assert (sum(rows["count"]), sum(rows["bytes"])) == (5000, sum(b.bytes for b in blocks))
    assert found["span_bytes"] == sum(rows["bytes"]) + found["gap_bytes"]
    ends = [offset + span for offset, span in zip(rows["offset"], rows["span"], strict=True)]
    assert all(end <= start for end, start in zip(ends, rows["offset"][1:], strict=False))


def test_a_replay_carries_what_each_allocator_reserved_along_the_trace(sim, root):
    path = root / "fixtures/traces/lstm_small.csv.gz"
    words = "--allocator", "direct", "--allocator", "pool", "--backend", "sim"
    result = sim("replay", path, *words, "--json", "result.json").result
    for row in result["allocators"]:
        line = row["timeline"]
        assert len(line["live_bytes"]) == -(-result["events"] // line["span_events"]) <= 256
        assert max(line["live_bytes"]) == result["peak_live_bytes"]
        assert max(line["reserved_bytes"]) == row["peak_reserved_bytes"]
        assert all(a >= b for a, b in zip(line["reserved_bytes"], line["live_bytes"], strict=True))


def test_a_list_of_numbers_takes_one_line_of_json_and_a_text_like_one_is_left_alone():
    result = {"kind": "run", "levels": [1, -2, 3], "text": "[\n 1,\n 2\n]"}
    assert json.loads(render(result)) == result
    assert '"levels": [1,-2,3]' in render(result)


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["False", "True"])
def test_our_map_of_pytorchs_cache_is_the_one_in_its_own_snapshot(vramlab, root, setting):
    if not importlib.util.find_spec("torch"):
        pytest.skip("needs torch")
    run = vramlab.run(
        "--limit 1G --tensors --torch-snapshot s",
        *(sys.executable, root / "fixtures/frameworks/fragment.py"),
        env={"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{setting}"},
    )
    results = run.result, load(vramlab.folder / "s")[0]
    ours, theirs = (moment(result["memory"][0], "refusal") for result in results)
    assert ours["map"]["gaps"] > 1
    assert ours["map"] == theirs["map"]
    assert [row["site"] for row in ours["holders"]][:1] != [None]
