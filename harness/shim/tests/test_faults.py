"""Fault rules, misuse and leaks, as a program meets them."""

import pytest

MIB = 1 << 20


def test_nth_refuses_that_allocation_alone_and_holds_nothing_for_it(vramlab):
    take = f"take={2 * MIB}"
    run = vramlab.steps(
        "--limit 16M --fail alloc:nth=3",
        f"{take} {take} last-error {take} {take} last-error last-error memory",
    )
    assert run.lines == ["0", "0", "0", "2", "0", "2", "0", f"{10 * MIB} free of {16 * MIB}"]
    assert (run.code, run.result["allocations"], run.result["faults_fired"]) == (0, 4, 1)
    assert (run.result["peak_bytes"], run.result["leaked_bytes"]) == (6 * MIB, 6 * MIB)
    assert "allocation 3, cuMemAlloc_v2 of 2 MiB: rule alloc:nth=3" in run.stderr


def test_ordinals_count_every_route_and_no_empty_request(vramlab):
    routes = ["plain", "pitched", "driver", "managed", "array", "async", "pool", "mapped"]
    steps = "take=0 async take=0 pinned take=1 " + " ".join(
        f"{route} take={2 * MIB}" for route in routes
    )
    run = vramlab.steps("--fail alloc", steps)
    assert run.lines == ["0"] * 3 + ["2"] * 8
    points = ["device", "device", "device", "managed", "device", "async", "async", "vmm"]
    assert [(row["ordinal"], row["point"]) for row in run.result["refusals"]] == [
        (ordinal, f"alloc.{point}") for ordinal, point in enumerate(points, 1)
    ]


@pytest.mark.parametrize(
    ("rules", "failed"),
    [
        ("alloc:from=8", "8 9 10"),
        ("alloc:every=4", "4 8"),
        ("alloc:from=2,every=4", "2 6 10"),
        ("alloc:from=3,count=2", "3 4"),
        ("cudaMalloc:nth=2", "2"),
        ("cuMemAlloc_v2:nth=2", "2"),
        ("alloc.*:nth=2,min=2M,max=2M,device=0", "2"),
        ("alloc:nth=2 --fail alloc:nth=5", "2 5"),
        ("alloc:nth=9,process=*steps*", "9"),
        ("alloc:nth=9,process=0", "9"),
    ],
)
def test_rules_pick_the_calls_that_they_say(sim, rules, failed):
    run = sim.steps(f"--fail {rules}", "repeat=10")
    assert (run.code, run.stdout.strip()) == (0, failed)


@pytest.mark.parametrize(
    "rule",
    [
        "alloc:nth=11",
        "alloc:min=3M",
        "alloc:max=1M",
        "alloc:device=1",
        "alloc.vmm",
        "alloc:process=python*",
        "alloc:process=1",
    ],
)
def test_a_rule_that_never_fires_exits_3(sim, rule):
    run = sim.steps(f"--fail alloc:nth=1 --fail {rule}", "repeat=10")
    assert (run.code, run.stdout.strip()) == (3, "1")
    assert f"the rule {rule} never fired" in run.stderr
    assert sim.steps(f"--allow-unexercised --fail {rule}", "repeat=10").code == 0


@pytest.mark.uncounted
def test_a_seed_picks_the_same_calls_every_time(sim):
    words = "run --backend sim --no-stacks --seed 7 --fail alloc:p=0.2 -- steps repeat=200"
    picks = {sim(*words.split()).stdout for _ in range(100)}
    assert len(picks) == 1
    assert 20 < len(picks.pop().split()) < 60


def test_a_seed_picks_the_same_calls_on_each_back_end_and_in_each_release(vramlab):
    assert (
        vramlab.steps("--seed 7 --fail alloc:p=0.2", "repeat=30").stdout.strip()
        == "5 11 13 15 23 28 30"
    )
    assert (
        vramlab.steps("--seed 8 --fail alloc:p=0.2", "repeat=30").stdout.strip()
        == "3 4 13 16 17 21 25"
    )


def test_calls_are_counted_across_the_process_tree(vramlab):
    run = vramlab.steps("--fail alloc:nth=5", "fork repeat=3 end fork repeat=3 end")
    assert [line.strip() for line in run.lines] == ["", "2"]


def test_a_launchers_rank_selects_a_process(sim):
    run = sim.run(
        "--fail alloc:process=1",
        "sh",
        "-c",
        "RANK=1 steps take=1; RANK=0 steps take=1",
    )
    assert run.lines == ["2", "0"]


def test_a_rule_names_its_error_and_may_make_it_stick(vramlab):
    run = vramlab.steps(
        "--fail alloc:nth=2,error=cudaErrorIllegalAddress,sticky",
        "take=1 take=1 event take=1 reset take=1",
    )
    assert run.lines == ["0", "700", "700", "700", "46"]


def test_other_points_can_be_failed(vramlab):
    run = vramlab.steps(
        "--fail event.create:nth=2 --fail free.*:nth=1", "event event take=1 give give-again"
    )
    assert run.lines == ["0", "2", "0", "999", "0"]
    assert (run.code, run.result["leaked_bytes"]) == (0, 0)


@pytest.mark.parametrize(
    ("steps", "kind", "words"),
    [
        ("take=1000 give give-again", "double-free", "freed already"),
        ("async take=1000 give give-again", "double-free", "freed already"),
        ("pinned take=1000 give give-again", "double-free", "freed already"),
        ("start give-foreign", "foreign-free", "did not give it"),
        ("take=1000 give=512", "foreign-free", "512 bytes into device memory"),
        ("pinned take=1000 plain give", "wrong-kind-free", "which cudaFreeHost frees"),
        ("take=1000 pinned give", "wrong-kind-free", "which cudaFree frees"),
    ],
)
def test_misuse_is_a_finding(vramlab, steps, kind, words):
    run = vramlab.steps("", steps)
    [finding] = run.result["findings"]
    assert (run.code, run.lines[-1], finding["kind"]) == (1, "1", kind)
    assert words in finding["message"]


def test_freeing_across_plain_and_stream_ordered_calls_is_no_misuse(vramlab):
    run = vramlab.steps("--fail-on leak", "async take=1000 plain give take=1000 async give")
    assert (run.code, run.lines) == (0, ["0"] * 4)


def test_memory_held_at_exit_fails_only_on_request(vramlab):
    run = vramlab.steps("", "take=1000 event")
    assert (run.code, run.result["leaked_bytes"], run.result["findings"]) == (0, 1000, [])
    assert "held at exit 1000 bytes in 1 device block, 1 event" in run.stderr
    run = vramlab.steps("--fail-on leak", "take=1000")
    assert (run.code, [finding["kind"] for finding in run.result["findings"]]) == (1, ["leak"])


def test_a_refusal_fails_only_on_request(sim):
    assert sim.steps("--limit 2M --fail-on leak,refusal", f"take={3 * MIB}").code == 1


def test_endless_refusals_are_all_counted_and_not_all_kept(sim):
    run = sim.steps("--fail alloc", "repeat=5000")
    assert (run.result["refusal_count"], len(run.result["refusals"])) == (5000, 1000)
    assert "and 4000 more" in run.stderr
