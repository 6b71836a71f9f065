"""The limit, by every route and across threads and processes."""

import pytest

from vramlab.machine.backend import find_library

MIB = 1 << 20
CHUNK = 16 * MIB
LIMIT = 256 * MIB
ROUTES = [
    "plain",
    "pitched",
    "driver",
    "dlsym",
    "lookup",
    "managed",
    "array",
    "async",
    "per-thread",
    "pool",
    "mapped",
]


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_gets_exactly_the_limit_and_gets_it_again_after_freeing(vramlab, route):
    run = vramlab.steps(
        "--limit 256M", f"start {route} fill={CHUNK} memory give-all fill={CHUNK} give-all"
    )
    assert run.lines == ["16 then 2", f"0 free of {LIMIT}", "16 then 2"]
    assert (run.code, run.result["peak_bytes"], run.result["leaked_bytes"]) == (0, LIMIT, 0)
    assert [refusal["reason"] for refusal in run.result["refusals"]] == ["limit", "limit"]


def test_graphs_are_charged_for_the_chunk_that_each_reserves(vramlab):
    run = vramlab.steps("--limit 256M", f"start graph fill={CHUNK} memory give-all fill={CHUNK}")
    assert run.lines == ["8 then 2", f"0 free of {LIMIT}", "8 then 2"]


def test_loading_the_driver_by_its_full_path_does_not_get_around_the_limit(vramlab):
    path = find_library("libcuda.so.1") or "/usr/lib/libcuda.so.580.178.04"
    run = vramlab.steps("--limit 256M", f"start path fill={CHUNK}", env={"DRIVER_PATH": str(path)})
    assert run.lines == ["16 then 2"]


def test_every_query_agrees_with_the_limit(vramlab):
    run = vramlab.steps("--limit 256M", f"take={CHUNK} memory totals nvml")
    free = LIMIT - CHUNK
    assert run.lines[1:] == [
        f"{free} free of {LIMIT}",
        f"{LIMIT} {LIMIT} {LIMIT}",
        f"{free} free of {LIMIT}, {CHUNK} used; {free} free of {LIMIT}",
    ]


@pytest.mark.parametrize(
    ("size", "count"),
    [(4096, 2048), (MIB, 8), (MIB + 1, 4), (2 * MIB + 1, 2), (700 << 10, 8)],
)
def test_blocks_are_charged_by_the_page(vramlab, size, count):
    run = vramlab.steps("--limit 8M", f"fill={size} give-all memory")
    assert run.lines == [f"{count} then 2", f"{8 * MIB} free of {8 * MIB}"]


def test_a_small_block_fits_in_the_rest_of_a_page(vramlab):
    run = vramlab.steps("--limit 2M", f"take={MIB + 1} take=1000 take={MIB}")
    assert run.lines == ["0", "0", "2"]


def test_a_pool_is_charged_for_what_it_reserves(vramlab):
    run = vramlab.steps("--limit 48M", f"async take=1 memory take={30 * MIB} take={4 * MIB} memory")
    assert run.lines == [
        "0",
        f"{16 * MIB} free of {48 * MIB}",
        "0",
        "2",
        f"{16 * MIB} free of {48 * MIB}",
    ]


def test_idle_pool_memory_is_given_up_for_a_plain_allocation(vramlab):
    run = vramlab.steps(
        "--limit 256M", f"keep-pool async fill={CHUNK} give-all memory plain fill={CHUNK}"
    )
    assert run.lines == ["16 then 2", f"0 free of {LIMIT}", "16 then 2"]


def test_pinned_memory_is_not_charged(vramlab):
    run = vramlab.steps("--limit 2M", f"pinned take={CHUNK} memory")
    assert run.lines == ["0", f"{2 * MIB} free of {2 * MIB}"]
    assert run.result["held"] == [{"kind": "pinned", "count": 1, "bytes": CHUNK}]


def test_a_huge_request_wraps_nothing(vramlab):
    run = vramlab.steps("--limit 8M", f"take={2**64 - 1} async take={2**64 - 1} memory")
    assert run.lines == ["2", "2", f"{8 * MIB} free of {8 * MIB}"]
    assert run.result["peak_bytes"] == 0


def test_a_reset_returns_the_memory(vramlab):
    run = vramlab.steps("--limit 256M", f"take=1 fill={CHUNK} reset memory")
    assert run.lines[-1] == f"{LIMIT} free of {LIMIT}"
    assert run.result["leaked_bytes"] == 0


def test_the_context_is_charged_on_request(vramlab):
    assert vramlab.steps("--limit 256M --context-cost 64M", f"fill={CHUNK}").lines == ["12 then 2"]
    assert vramlab.steps("--limit 32M --context-cost 64M", "take=1").lines == ["2"]


def test_a_limit_above_the_card_acts_as_the_card(vramlab):
    run = vramlab.steps("--limit 100T", "memory")
    assert int(run.stdout.split()[-1]) == run.result["devices"][0]["total_bytes"]
    assert "the card is the limit" in run.stderr


def test_a_limit_that_nothing_tested_is_pointed_out(sim):
    idle = sim.steps("--limit 1G", "start")
    assert (idle.code, "not put to the test" in idle.stderr) == (3, True)
    assert sim.steps("--limit 1G", "memory").code == 0
    assert "not put to the test" not in sim.steps("--limit 1G", "take=1").stderr


@pytest.mark.parametrize(
    ("name", "card"), [("RTX 4090", "NVIDIA GeForce RTX 4090 8.9"), ("orin", "Orin 8.7 integrated")]
)
def test_a_card_can_be_chosen(sim, programs, name, card):
    assert sim("run", "--card", name, programs / "steps", "card").lines == [f"1 x {card}"]


def test_a_share_is_of_each_device(sim):
    run = sim.steps(
        "--limit 50% --card t4 --devices 2", f"card fill={1 << 30} device=1 fill={1 << 30}"
    )
    assert run.lines == ["2 x Tesla T4 7.5", "7 then 2", "7 then 2"]


def test_processes_that_number_devices_differently_share_the_right_one(sim):
    other = "CUDA_VISIBLE_DEVICES=1 steps memory"
    script = f"mkfifo f; steps device=1 take={CHUNK} wait <f | (read -r _; {other}; echo >&3) 3>f"
    run = sim.run("--limit 256M --devices 2", "sh", "-c", script)
    assert run.lines == [f"{LIMIT - CHUNK} free of {LIMIT}"]


@pytest.mark.parametrize(
    ("route", "size"),
    [("plain", 2 * MIB), ("plain", MIB // 2), ("async", CHUNK), ("mapped", 2 * MIB)],
)
def test_eight_threads_never_pass_the_limit(vramlab, route, size):
    run = vramlab.steps("--limit 256M", f"start {route} race={size}")
    assert run.lines == [str(LIMIT // size)]
    assert run.result["peak_bytes"] == LIMIT


def test_four_processes_never_pass_the_limit(vramlab):
    # Each starts CUDA, waits for the others to, races, and then keeps what it won.
    # Each has its own pipe, or one that had raced could take another's signal to start.
    script = f"""mkfifo 1 2 3 4 said; exec 3<>said
        go() {{ for i in 1 2 3 4; do printf . > $i; done; }}
        for i in 1 2 3 4; do steps memory wait race={2 * MIB} wait <>$i >&3 & done
        for i in 1 2 3 4; do read -r _ <&3; done; go
        for i in 1 2 3 4; do read -r won <&3; echo $won; done; go; wait"""
    run = vramlab.run("--limit 256M --timeout 100", "sh", "-c", script)
    assert (run.code, sum(map(int, run.lines)), run.result["peak_bytes"]) == (0, 128, LIMIT)


def test_the_share_of_a_killed_process_returns(vramlab):
    script = f"""mkfifo go said; exec 3<>go 4<>said
        steps fill={CHUNK} sleep=100000 >&4 & holder=$!
        head -n1 <&4
        steps fill={CHUNK} wait fill={CHUNK} <&3 >&4 &
        head -n1 <&4
        kill -9 $holder; wait $holder; echo >&3
        head -n1 <&4; wait"""
    run = vramlab.run("--limit 256M --timeout 100", "sh", "-c", script)
    assert (run.code, run.lines) == (0, ["16 then 2", "0 then 2", "16 then 2"])


def test_a_process_that_closes_its_descriptors_keeps_its_share(sim):
    script = f"""mkfifo said; steps fill={CHUNK} close-files memory sleep=100000 >said &
        head -n2 said; steps take=1; kill $!"""
    assert sim.run("--limit 256M", "sh", "-c", script).lines[2] == "2"


def test_the_share_of_a_replaced_image_returns(vramlab):
    assert (
        vramlab.steps("--limit 256M", f"fill={CHUNK} exec fill={CHUNK}").lines == ["16 then 2"] * 2
    )


def test_dead_processes_do_not_add_to_the_peak(vramlab):
    run = vramlab.steps("", f"fork take={CHUNK} end fork take={CHUNK} end")
    assert (run.result["peak_bytes"], run.result["leaked_bytes"]) == (CHUNK, 2 * CHUNK)


def test_a_forked_child_cannot_use_cuda_and_harms_nothing(vramlab):
    run = vramlab.steps("--limit 256M", f"take={CHUNK} fork take=1 give end memory give")
    assert run.lines == ["0", "3", "3", f"{LIMIT - CHUNK} free of {LIMIT}", "0"]
    assert (run.code, run.result["leaked_bytes"]) == (0, 0)


def test_processes_share_a_simulated_card_with_no_limit(sim):
    script = (
        f"mkfifo f; steps take={10 << 30} wait <f | (read -r _; "
        f"steps take={10 << 30}; echo >&3) 3>f"
    )
    run = sim.run("--card T4", "sh", "-c", script)
    assert run.lines == ["2"]
    assert run.result["refusals"][0]["reason"] == "device"
