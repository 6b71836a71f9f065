"""Races, and the controls that make an order of events certain."""

import re
import subprocess

import pytest

SCENES = {
    "write_then_read": "a copy's read .* races with a memset",
    "through_third_stream": "a memset .* races with a copy's read",
    "event_recorded_too_early": "a copy's read .* races with a memset",
    "default_stream": "races with a memset .* on the default stream",
    "interleaved_columns": "a memset .* races with a memset",
    "free_on_other_stream": "a stream-ordered free .* races with a copy's read",
    "use_before_allocation": "a memset .* races with its allocation",
    "unmap_in_use": "an unmap .* on the host races with a copy's read",
    "free_in_use": "a stream-ordered free .* races with a copy's read",
    "destroyed_stream": "a copy's read .* races with a memset",
    "named_work": "queued work's write .* races with queued work's read",
    "graph_outlives_block": "a graph's memset .* freed after its capture",
}


@pytest.mark.parametrize(("scene", "message"), SCENES.items())
def test_a_race_is_reported_and_its_corrected_twin_is_not(sim, programs, scene, message):
    racy = sim.run("", programs / "races", scene, "racy")
    [finding] = racy.result["findings"]
    assert (racy.code, finding["kind"]) == (1, "race")
    assert re.search(message, finding["message"])
    assert sim.run("", programs / "races", scene, "ordered").code == 0


def test_every_scene_is_tested(sim, programs):
    assert sim.run("", programs / "races").lines == list(SCENES)


@pytest.mark.parametrize(("twin", "code"), [("racy", 1), ("ordered", 0)])
@pytest.mark.uncounted
def test_the_verdict_does_not_depend_on_timing(sim, twin, code):
    words = f"run --backend sim --no-stacks -- races write_then_read {twin}"
    assert {sim(*words.split()).code for _ in range(100)} == {code}


def test_holding_and_pausing(vramlab, programs):
    run = vramlab.run("--timeout 60", programs / "holds")
    last = "0, placement: OK" if vramlab.backend == "sim" else "1, placement: UNSUPPORTED"
    assert run.lines == [
        "held: 600 --",
        "held: 600 -b",
        "released: 0 Ab",
        "paused: 1 0 0",
        "resumed: 1",
        f"kernels run: {last}",
    ]
    assert run.code == 0


def test_controls_fail_loudly_outside_a_run(compile_source, programs):
    text = """#include <vramlab/control.h>
        vl_hold *hold;
        int main(void) { return vl_hold_stream(0, &hold, 0) * 10 + vl_kernels_run(); }"""
    library = programs.parent / "native/lib/libvramlab.so"
    program = compile_source(
        "outside", text, library, f"-Wl,-rpath,{library.parent}", "-Wl,--as-needed", runtime=None
    )
    assert subprocess.run([program], check=False).returncode == 41


def test_eight_full_cards_take_little_host_memory(sim):
    steps = " ".join(f"device={device} fill={1 << 30}" for device in range(8))
    run = sim.steps("--devices 8", f"{steps} peak-rss")
    assert run.lines[:8] == ["78 then 2"] * 8
    assert int(run.lines[8]) < 64 << 10


def test_live_blocks_take_a_bounded_amount_of_host_memory(sim, programs):
    def peak_kib(live):
        return int(sim.run("", programs / "pairs", "plain", live, 0, 256).stdout.split()[1])

    assert (peak_kib(200_000) - peak_kib(1)) * 1024 / 200_000 < 400
