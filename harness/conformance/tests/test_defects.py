"""Every case passes on sound allocators, and fails on a defect planted for it."""

import re

import pytest

from fixtures.defects import DEFECTS, designs, hidden, ordering
from fixtures.defects.defect import CACHE, SIMPLE, SLABS, STREAMS, before

CACHE_SYMBOLS = ":cache_alloc,cache_free,cache_release"
BARE = {CACHE: CACHE_SYMBOLS, STREAMS: CACHE_SYMBOLS, SIMPLE: ":mapped_alloc,mapped_free"}
DECLARED = {
    CACHE: "cache,multi_device",
    STREAMS: "cache,checks_free,streams,capture,threads,multi_device",
    SIMPLE: "streams,capture",
}
NEED_TWO_DEVICES = {"alloc.device.preserved", "alloc.device.placed"}
NEED_THE_SIMULATOR = NEED_TWO_DEVICES | {
    "alloc.device.preserved/pinned",
    "alloc.align.upstream",
    "alloc.device.untouched",
    "checked.host/integrated",
    "vmm.select/unsupported",
}
OWN_SUBJECTS = {
    "aligned",
    "arena",
    "auto_growth",
    "checked",
    "direct",
    "facade",
    "pinned_arena",
    "pinned_cache",
    "pool",
    "retry",
    "stream_safe",
    "thread_local",
    "virtual_memory",
}
SLOW_PATHS = [f"--case=alloc.{name}" for name in ("basic.*", "[eo]*", "fail.[!f]*", "[cr]*", "st*")]
SEEN_ONLY_BY_THE_SIMULATOR = {
    "long lists spill with no event",  # more work than a real stream's queue takes
    "dead stream asked about capture",  # a call that is not intercepted
    "count kept outside the lock",  # it may need preemption
}
FEW = ("--sequences", 8)  # the search has tests of its own, and a hundred seeds are a slow one
SOUND_TABLES = {"chunks": (CACHE, None), "slabs": (SLABS, None)} | {
    name.lower(): (STREAMS, getattr(designs, name))
    for name in ("DEVICE_ONLY", "WAITS", "CALLBACKS", "MAPS")
}
SEARCHES = ("plain", "faults", "pauses", "mixed")
CUBS_DEFECTS = {
    "alloc.fail.no_leak": "1 device block .* never given back.*cuEventCreate",
    "alloc.device.preserved": "failed with another device.*cuMemAlloc",
    "alloc.thread.safe": "was still to read.*stopped in free",
    "alloc.stream.cross_reuse/faults": "was still to read.*cuEvent(Record|Query)",
    "alloc.fail.reported": "success with a null block",
}
SOUND_PAIRS = {"ordered": "streams,cache,threads", "mapped": "streams"}
ON_LOAD = "__attribute__((constructor)) void on_load() { cudaMalloc(&(void *){0}, 100); }"


@pytest.fixture
def build(build_allocator):
    return build_allocator


def remarkable(case):
    return case["verdict"] != "pass" and not case["message"].startswith("not declared: ")


def verdicts_other_than_pass(run):
    """Leaves out the rules of capabilities that the subject does not declare."""
    return {name: case["verdict"] for name, case in run.cases.items() if remarkable(case)}


def exactly(case):
    """A glob that matches none of the case's variants."""
    return f"{case}/" if "/" not in case else case


def rule_of(case):
    return case.removesuffix("/pinned").removesuffix("/elsewhere")


def interfaces(defect):
    if defect.source != SIMPLE:
        yield pytest.param(defect, "", id=defect.name)
    if defect.bare_too:
        symbols = f":{defect.bare}" if defect.bare else BARE[defect.source]
        yield pytest.param(defect, symbols, id=f"{defect.name}, bare")


@pytest.mark.parametrize(
    ("defect", "symbols"), [row for defect in DEFECTS for row in interfaces(defect)]
)
@pytest.mark.uncounted
def test_a_planted_defect_is_caught_for_its_own_reason(sim, build, defect, symbols):
    unrelated = defect.unrelated or (
        "alloc.free.null" if defect.case != "alloc.free.null" else "alloc.align.base"
    )
    is_search = defect.case.startswith("alloc.search.")
    (sim.folder / "known.txt").write_text(f"{defect.case} [*] So that it is not shrunk here")
    run = sim.check(
        "allocator",
        build(defect.source, defect.patch, defect.subject) + symbols,
        *("--case", exactly(defect.case), "--case", exactly(unrelated)),
        *(["--declare", DECLARED[defect.source]] if symbols else []),
        *(["--sequences", 500, "--waivers", "known.txt"] if is_search else []),
    )
    case = run.cases[defect.case]
    assert case.get("waived_verdict", case["verdict"]) in ("fail", "crash"), case
    assert re.search(defect.reason, case["message"]), case["message"]
    assert run.code == (1 if case["level"] == "must" and not is_search else 0)
    assert run.cases[unrelated]["verdict"] == "pass", run.cases[unrelated]


@pytest.mark.parametrize(
    "defect",
    [
        pytest.param(defect, id=defect.name)
        for defect in (*ordering.DEFECTS, *hidden.DEFECTS)
        if (defect.source == STREAMS or defect.case == "alloc.kernel.data")
        and defect.name not in SEEN_ONLY_BY_THE_SIMULATOR
    ],
)
def test_a_defect_of_order_is_caught_on_a_gpu(gpu, build, defect):
    run = gpu.check("allocator", build(defect.source, defect.patch), "--case", exactly(defect.case))
    assert run.cases[defect.case]["verdict"] in ("fail", "crash"), run.stdout


@pytest.mark.parametrize("is_sound", [True, False])
def test_a_users_single_queue_changes_no_verdict(gpu, build, is_sound):
    """With one hardware queue, a stream that is held would hold up the one that should race it."""
    defect = next(
        one
        for one in ordering.DEFECTS
        if (one.source, one.case) == (STREAMS, "alloc.stream.cross_reuse")
        and one.name not in SEEN_ONLY_BY_THE_SIMULATOR
    )
    subject = build(STREAMS, None if is_sound else defect.patch)
    one_queue = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
    run = gpu.check("allocator", subject, "--case", exactly(defect.case), env=one_queue)
    assert run.cases[defect.case]["verdict"] == ("pass" if is_sound else "fail"), run.stdout


def test_a_deadlock_among_preempted_threads_is_seen_as_one(sim, build):
    again = "if (native && pool->limit == 6 << 20) pthread_mutex_lock(&pool->lock);"
    subject = build(STREAMS, before("if (found) {", again))
    case = sim.check("allocator", subject, "--case", "alloc.limit.enforced/").result["cases"][0]
    assert {finding["kind"] for finding in case["findings"]} == {"deadlock"}
    assert "8 threads" in case["message"]


def not_passed(run):
    cases = run.result["cases"]
    return {
        case["id"] for case in cases if remarkable(case) and "only pinned" not in case["message"]
    }


@pytest.mark.parametrize("subject", sorted(OWN_SUBJECTS))
def test_each_of_our_allocators_passes_on_a_gpu(gpu, subject):
    run = gpu.check("allocator", subject, "-j", "4")
    assert (run.code, not_passed(run) - NEED_THE_SIMULATOR) == (0, set()), run.stdout


def test_our_own_allocators_pass_and_every_case_has_a_defect(sim):
    run = sim.check("allocator", "-j", "4", "--sequences", 16)
    assert (run.code, not_passed(run)) == (0, set()), run.stdout
    cases = run.result["cases"]
    assert {case["subject"] for case in cases} >= OWN_SUBJECTS
    assert not any(subject["unchecked_capabilities"] for subject in run.result["subjects"])

    assert {rule_of(case["id"]) for case in cases} == {rule_of(defect.case) for defect in DEFECTS}


@pytest.mark.parametrize(
    ("subject", "flags"),
    [
        ("facade", "--option use_virtual_memory_auto_growth=true --declare growth=2M"),
        ("facade", "--option chunk_size=4194304 --option free_idle_chunk=true --declare growth=4M"),
        (
            "arena",
            "--option initial_gpu_memory_in_mb=0 --option reallocate_gpu_memory_in_mb=0 "
            "--option init_allocated_mem=true --declare growth=8G",
        ),
    ],
)
@pytest.mark.uncounted
def test_our_own_allocators_pass_with_other_options(vramlab, subject, flags):
    run = vramlab.check("allocator", subject, *SLOW_PATHS, "-j", "4", *flags.split())
    assert (run.code, verdicts_other_than_pass(run).keys() - NEED_THE_SIMULATOR) == (0, set()), (
        run.stdout
    )


@pytest.mark.parametrize("source", [CACHE, SLABS])
def test_a_sound_cache_passes(vramlab, build, source):
    run = vramlab.check("allocator", build(source), "-j", "4")
    allowed = set() if vramlab.backend == "sim" else NEED_THE_SIMULATOR
    assert (run.code, verdicts_other_than_pass(run).keys() - allowed) == (0, set()), run.stdout


def test_a_footprint_that_steps_up_once_is_no_leak(sim, build):
    once = "static int calls; if (++calls == 2000) grow(pool, 1, request->device, error);"
    subject = build(CACHE, before("piece *found = first_fit(", once))
    run = sim.check("allocator", subject, "--case=alloc.basic.bounded/")
    assert run.code == 0, run.stdout


def test_a_kernel_of_the_subjects_that_keeps_stream_order_raises_no_alarm(vramlab, build):
    subject = build(STREAMS, designs.DEVICE_ONLY | hidden.poisoning("request->stream"))
    cases = "--case=alloc.kernel.data", "--case=alloc.stream.ordered", "--case=alloc.basic.stable"
    run = vramlab.check("allocator", subject, *cases)
    assert (run.code, verdicts_other_than_pass(run)) == (0, {}), run.stdout
    assert not run.result["kernels_skipped"]


@pytest.mark.parametrize("design", ["DEVICE_ONLY", "WAITS", "CALLBACKS", "SPINS_WHEN_FULL", "MAPS"])
@pytest.mark.uncounted
def test_sound_designs_with_every_capability_raise_no_alarm(vramlab, build, design):
    cases = (
        []
        if design == "DEVICE_ONLY"
        else [f"--case=alloc.{name}" for name in ("[crt]*", "stream.*", "oom.*")]
    )
    run = vramlab.check(
        "allocator", build(STREAMS, getattr(designs, design)), "-j", "4", *cases, *FEW
    )
    allowed = set() if vramlab.backend == "sim" else NEED_THE_SIMULATOR
    assert (run.code, verdicts_other_than_pass(run).keys() - allowed) == (0, set()), run.stdout


@pytest.mark.uncounted
def test_cudas_own_pool_raises_no_alarm_in_a_capture(vramlab, build):
    subject = f"{build(SIMPLE)}:capturable_alloc,capturable_free"
    run = vramlab.check(
        "allocator", subject, "--declare", "streams,capture,threads", "--case", "alloc.capture.*"
    )
    assert (run.code, verdicts_other_than_pass(run)) == (0, {}), run.stdout


def test_every_rule_has_a_variant_for_pinned_memory(vramlab, build):
    run = vramlab.check("allocator", build(STREAMS), "--case", "*pinned*", "-j", "4", *FEW)
    assert run.code == 0, run.stdout
    assert {"alloc.fail.no_leak/pinned", "alloc.pinned.in_flight"} <= run.cases.keys()
    assert verdicts_other_than_pass(run).keys() <= {"alloc.device.preserved/pinned"}, run.stdout


@pytest.mark.uncounted
def test_a_subject_may_serve_nothing_but_pinned_memory(sim, build):
    run = sim.check("allocator", build(STREAMS, designs.REGISTERS), *FEW)
    assert run.cases["alloc.stats.reserved/pinned"]["verdict"] == "pass"
    assert (run.code, verdicts_other_than_pass(run)) == (
        0,
        dict.fromkeys(
            [
                *("alloc.basic.no_host_touch", "alloc.align.upstream", "alloc.exit.fork/free"),
                *("alloc.kernel.data", "alloc.thread.spares_captures"),
                *("alloc.device.placed", "alloc.device.invalid", "alloc.device.untouched"),
            ],
            "unsupported",
        ),
    ), run.stdout
    assert run.result["subjects"][0]["unchecked_capabilities"] == ["multi_device"]


@pytest.mark.parametrize(
    ("source", "symbols", "declared", "unsupported"),
    [
        (
            CACHE,
            "cache_alloc,cache_free,cache_release",
            "cache,multi_device",
            {"alloc.release.count"},
        ),
        (CACHE, "cache_alloc,cache_free", "cache", {"alloc.fail.no_leak", "alloc.exit.destroy"}),
        (
            STREAMS,
            "cache_alloc,cache_free,cache_release",
            "cache,checks_free,streams,capture",
            {"alloc.release.count"},
        ),
        (SIMPLE, "ordered_alloc,ordered_free", "streams,cache,threads", set()),
        (SIMPLE, "mapped_alloc,mapped_free", "streams", set()),
        (SIMPLE, "reaped_alloc,reaped_free,reaped_release", "", {"alloc.release.count"}),
        (SIMPLE, "capped_alloc,managed_free", "growth=1G", {"alloc.huge.over_4gib"}),
        (SIMPLE, "managed_alloc,managed_free", "", {"alloc.basic.no_host_touch"}),
    ],
)
@pytest.mark.uncounted
def test_sound_bare_allocators_raise_no_alarm(sim, build, source, symbols, declared, unsupported):
    run = sim.check("allocator", f"{build(source)}:{symbols}", "--declare", declared, *FEW)
    assert run.code == 0, run.stdout
    assert verdicts_other_than_pass(run) == dict.fromkeys(
        {"alloc.fail.kind", *unsupported}, "unsupported"
    )


def test_a_bare_allocator_with_a_static_runtime_is_judged_through_that_runtime(
    vramlab, compile_source, patched, cuda_include
):
    runtime = next(cuda_include.parent.glob("lib*/libcudart_static.a"))
    defect = next(defect for defect in DEFECTS if defect.case == "alloc.error.no_stale")
    subject = (
        f"{compile_source('static.so', patched(CACHE, defect.patch), runtime=runtime)}{BARE[CACHE]}"
    )
    run = vramlab.check(
        "allocator",
        subject,
        "--case",
        "alloc.error.*",
        "--case",
        "alloc.exit.*",
        "--case",
        "alloc.fail.create",
        "-j",
        "8",
    )
    assert verdicts_other_than_pass(run) == {"alloc.error.no_stale": "fail"}, run.stdout


@pytest.mark.parametrize("symbols", ["", BARE[CACHE]])
@pytest.mark.parametrize(
    "patch",
    [
        pytest.param({"((size_t)2 << 20)": "((size_t)3 << 30)"}, id="huge chunks"),
        pytest.param({"((size_t)256)": "((size_t)1 << 20)"}, id="coarse units"),
        pytest.param(
            {"static cache the_cache": ON_LOAD + "static cache the_cache"}, id="CUDA on load"
        ),
    ],
)
@pytest.mark.uncounted
def test_sound_variations_raise_no_alarm(sim, build, patch, symbols):
    run = sim.check("allocator", build(CACHE, patch) + symbols, *FEW)
    assert (run.code, set(verdicts_other_than_pass(run).values()) - {"unsupported"}) == (
        0,
        set(),
    ), run.stdout


@pytest.mark.parametrize(("declared", "verdict"), [("", "pass"), ("multi_device", "fail")])
def test_only_one_that_claims_several_devices_must_serve_the_second(sim, build, declared, verdict):
    one_device = {"if (bytes == 0 || bytes > SIZE_MAX - PAGE)": "if (device || !bytes)"}
    subject = build(SIMPLE, one_device) + BARE[SIMPLE]
    run = sim.check("allocator", subject, "--declare", declared, "--case=alloc.device.preserved")
    assert run.cases["alloc.device.preserved"]["verdict"] == verdict, run.stdout


def expect_no_alarm_with(sim, words, seeds, sequences):
    """Only the cases that the seed changes are run again."""
    cases = []
    for seed in seeds:
        run = sim.check("allocator", *words, *cases, "--seed", seed, "--sequences", sequences)
        assert (run.code, {*verdicts_other_than_pass(run).values()} - {"unsupported"}) == (
            0,
            set(),
        ), run.stdout
        cases = [f"--case={exactly(name)}" for name, case in run.cases.items() if case["seeded"]]
        assert {"alloc.search.faults", "alloc.overlap.none"} <= run.cases.keys()


@pytest.mark.uncounted
def test_other_seeds_raise_no_alarm(sim, build):
    expect_no_alarm_with(sim, [build(CACHE)], range(1, 6), 8)


@pytest.mark.slow
@pytest.mark.parametrize("design", [*SOUND_TABLES, *SOUND_PAIRS, "pool", "facade"])
@pytest.mark.uncounted
def test_a_hundred_seeds_raise_no_alarm(sim, build, design):
    words = [design]
    if design in SOUND_TABLES:
        words = [build(*SOUND_TABLES[design])]
    elif design in SOUND_PAIRS:
        words = [f"{build(SIMPLE)}:{design}_alloc,{design}_free", "--declare", SOUND_PAIRS[design]]
    expect_no_alarm_with(sim, words, range(1, 101), 6)


def test_cubs_defects_are_found_and_reproduce_as_pasted(vramlab):
    known = vramlab.folder / "known.txt"  # what is waived is not shrunk, which saves time
    known.write_text("".join(f"alloc.search.{name} [*] As the others\n" for name in SEARCHES))
    run = vramlab.check("allocator", "cub", "-j", "4", "--waivers", known)
    expected = dict.fromkeys(
        [
            *(
                "alloc.fail.reported",
                "alloc.fail.no_leak",
                "alloc.fail.create",
            ),
            *(
                "alloc.fail.free",
                "alloc.error.not_inherited",
                "alloc.error.not_swallowed",
                "alloc.device.preserved",
            ),
            *("alloc.stream.cross_reuse/faults", "alloc.thread.safe"),
            *("alloc.stream.per_thread", "alloc.stream.recycled", "alloc.free.twice"),
        ],
        "fail",
    )
    found = {rule_of(name): verdict for name, verdict in verdicts_other_than_pass(run).items()}
    expected |= {f"alloc.search.{name}": "waived" for name in SEARCHES}
    expected |= dict.fromkeys(("alloc.free.null", "alloc.zero.succeeds"), "unsupported")
    if vramlab.backend == "gpu":
        expected |= dict.fromkeys(("alloc.align.upstream", "alloc.device.untouched"), "unsupported")
    if vramlab.backend == "gpu" and found["alloc.device.preserved"] == "unsupported":
        expected |= dict.fromkeys(NEED_TWO_DEVICES, "unsupported")
    assert (run.code, found) == (1, expected), run.stdout
    for name, reason in CUBS_DEFECTS.items():
        message = run.cases[name]["message"]
        assert found[name] == "unsupported" or re.search(reason, message), message
    for name in ("alloc.fail.no_leak", "alloc.device.preserved"):
        if found[name] == "fail":
            again = vramlab.shell(run.cases[name]["repro"])
            assert again.returncode == 1
            assert run.cases[name]["message"] in again.stdout


@pytest.mark.parametrize("runs", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_cubs_race_is_found_in_every_run(sim, runs):
    for seed in range(runs):
        run = sim.check("allocator", "cub", "--case", "alloc.thread.safe", "--seed", seed)
        message = run.cases["alloc.thread.safe"]["message"]
        assert re.search("was still to read.*stopped in free", message), message
