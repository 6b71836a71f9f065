"""`vramlab replay`, as a user runs it."""

import importlib.util
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

MIB = 1 << 20
TRACES = Path(__file__).parents[3] / "fixtures/traces"

SUBJECTS = r"""
    #include <cuda_runtime_api.h>
    #include <cstdio>
    #include <cstdlib>
    #include <stdexcept>
    #include <unistd.h>
    extern "C" {
    void *plain(size_t n, int, void *) { void *p = 0; cudaMalloc(&p, n); return p; }
    void give(void *p, size_t, int, void *) { cudaFree(p); }
    void keep(void *, size_t, int, void *) {}
    static void note(size_t n, void *stream) {
        FILE *log = fopen("calls", "a");
        fprintf(log, "%zu %d %p\n", n, gettid(), stream);
        fclose(log);
    }
    void *logged(size_t n, int, void *stream) { note(n, stream); return plain(n, 0, 0); }
    void give_logged(void *p, size_t n, int, void *stream) { note(n, stream); cudaFree(p); }
    void *throwing(size_t n, int, void *) {
        if (void *p = plain(n, 0, 0)) return p;
        throw std::runtime_error("no room");
    }
    void *sulking(size_t, int, void *) { throw std::runtime_error("not today"); }
    void *crashing(size_t n, int, void *) { if (n == 5 << 20) abort(); return plain(n, 0, 0); }
    void *hanging(size_t, int, void *) { for (;;) pause(); }
    void *on_host(size_t n, int, void *) { return malloc(n); }
    void *overlapping(size_t, int, void *) { static void *p = plain(1, 0, 0); return p; }
    }"""


@pytest.fixture
def subjects(compile_source):
    return compile_source("subjects.so", SUBJECTS, language="cpp")


@pytest.fixture
def trace(tmp_path):
    """Its peak is 8 MiB, on line 6, which takes cudaMalloc 10 MiB."""
    rows = ["alloc,a,{3},0", "alloc,b,{4},0", "", "free,b,{4},0", "alloc,c,{5},0", "free,a,{3},0"]
    text = "\n".join(["op,id,bytes,stream", *rows]).format(*range(0, 6 * MIB, MIB))
    (tmp_path / "my trace.txt").write_text(text)
    return "my trace.txt"


def replay(vramlab, trace, *flags, allocators=("direct",), **options):
    flags += tuple(word for name in allocators for word in ("--allocator", name))
    words = ["replay", trace, "--backend", vramlab.backend, "--json", "result.json", *flags]
    return vramlab(*words, **options)


def first(run):
    return run.result["allocators"][0]


def test_reserved_bytes_and_calls_are_the_ledgers(vramlab, trace):
    run = replay(vramlab, trace)
    assert (run.code, run.result["peak_live_bytes"], run.result["events"]) == (0, 8 * MIB, 5)
    row = first(run)
    assert (row["completed"], row["peak_reserved_bytes"], row["driver_calls"]) == (
        True,
        10 * MIB,
        5,
    )
    assert row["seconds"] > 0
    assert "direct 10 MiB 1.250 5" in " ".join(run.stdout.split())


def test_with_no_allocator_the_built_in_ones_are_compared(sim):
    run = replay(sim, TRACES / "mlp_snapshot.pickle", allocators=())
    assert (run.code, run.result["allocations"]) == (0, 115), run.stdout
    assert run.result["peak_live_bytes"] == 137_457_896
    assert {"direct", "pool", "cuda-async"} <= {row["name"] for row in run.result["allocators"]}


@pytest.mark.parametrize(
    ("limit", "cause", "number", "line"), [("6M", "capacity", 2, 3), ("8M", "fragmentation", 4, 6)]
)
def test_a_failure_names_its_event_and_cause(sim, trace, limit, cause, number, line):
    run = replay(sim, trace, "--limit", limit, "--junit", "out.xml")
    failure = first(run)["failure"]
    assert (run.code, first(run)["completed"], failure["cause"]) == (1, False, cause)
    assert (failure["event"], failure["place"]) == (number, f"line {line}")
    assert f"{cause}: event {number} (line {line})" in run.stdout
    assert ElementTree.parse(sim.folder / "out.xml").find(".//failure").get("type") == cause
    assert failure["message"] in sim.shell(first(run)["repro"]).stdout


def test_fit_finds_each_smallest_limit(vramlab, trace):
    run = replay(vramlab, trace, "--fit", allocators=("direct", "pool", "checked"))
    limits = [row["limit_bytes"] for row in run.result["allocators"]]
    assert (run.code, limits) == (0, [10 * MIB, 8 * MIB, 26 * MIB])
    run = replay(vramlab, trace, "--fit", "--limit", "8M")
    assert (run.code, first(run)["limit_bytes"]) == (1, None)


def test_an_allocator_that_takes_a_limit_is_told_it(sim, trace):
    run = replay(sim, trace, "--limit", "0.008%", allocators=["pool"])
    assert f"the pool's limit is {first(run)['card_bytes']} bytes" in run.stdout


def test_streams_threads_and_their_order_are_kept(vramlab, subjects):
    rows = [(11, "allocate", 1, 0), (22, "allocate", 2, 80), (11, "allocate", 3, 96)]
    rows += [(33, "free", 1, 0), (22, "free", 3, 96), (22, "free", 2, 80)]
    lines = [f"{thread},t,{op},{n:#x},{n},{stream:#x}\n" for thread, op, n, stream in rows * 50]
    (vramlab.folder / "log").write_text("Thread,Time,Action,Pointer,Size,Stream\n" + "".join(lines))
    assert replay(vramlab, "log", allocators=[f"{subjects}:logged,give_logged"]).code == 0
    calls = [line.split() for line in (vramlab.folder / "calls").read_text().splitlines()]
    assert [int(call[0]) for call in calls] == [row[2] for row in rows * 50]
    for ours, theirs in ((0, 1), (3, 2)):
        pairs = {(row[ours], call[theirs]) for row, call in zip(rows * 50, calls, strict=True)}
        assert len(pairs) == len({call[theirs] for call in calls}) == 3
    assert calls[0][2] == "(nil)"


def test_a_free_on_another_stream_is_recorded_on_that_stream(sim):
    text = "op,id,bytes,stream\nalloc,1,8,0\nfree,1,8,{}\n"
    rows = [
        first(replay(sim, "/dev/stdin", allocators=["pool"], input=text.format(n))) for n in (0, 1)
    ]
    assert [row["calls"].get("event.record") for row in rows] == [None, 1]


def test_very_many_changes_of_thread_run_on_one_and_say_so(sim):
    text = "op,id,bytes,thread\n" + "alloc,1,8,1\nfree,1,8,2\n" * 250_001
    run = replay(sim, "/dev/stdin", allocators=["pool"], input=text)
    assert run.result["notes"] == ["its 500001 changes of thread ran in order on one thread"]
    assert first(run)["events_done"] == 500_002


@pytest.mark.parametrize(
    ("symbols", "flags", "code", "cause", "words"),
    [
        ("throwing,give", "--limit 9M", 1, "fragmentation", "no room"),
        ("sulking,give", "", 1, "error", "not today"),
        ("crashing,give", "--fit", 1, "crash", "event 4 (line 6), alloc of 5 MiB: the process was"),
        ("hanging,give", "--timeout 0.5", 1, "timeout", "had not ended"),
        ("overlapping,keep", "", 1, "error", "overlaps the live one"),
        ("on_host,keep", "", 3, "unexercised", "not device memory"),
    ],
)
def test_an_unsound_allocator_is_never_green(
    sim, trace, subjects, symbols, flags, code, cause, words
):
    run = replay(sim, trace, *flags.split(), allocators=[f"{subjects}:{symbols}", "pool"])
    assert (run.code, first(run)["failure"]["cause"]) == (code, cause)
    assert words in run.stdout
    assert run.result["allocators"][1]["completed"] or cause == "timeout"


def test_an_ops_table_of_the_users(sim, trace, root, compile_source):
    library = compile_source("cache.so", (root / "fixtures/subjects/chunk_cache.c").read_text())
    assert first(replay(sim, trace, allocators=[library]))["completed"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.csv", "cannot read the trace absent.csv"),
        ("t --allocator poll", "did you mean 'pool'?"),
        ("t --allocator pool --option pages=tiny", "not 'pages=tiny'"),
        ("t --option pages=small", "needs an --allocator"),
        ("t --limit lots", "--limit: "),
        ("t --json t", "that is an input"),
        ("t --device 1", "no allocation for --device 1"),
        ("bad", "bad, line 2: bytes is 'x'"),
    ],
)
def test_bad_usage(sim, words, message):
    (sim.folder / "t").write_text("op,id,bytes\nalloc,1,1\n")
    (sim.folder / "bad").write_text("op,id,bytes\nalloc,1,x\n")
    run = sim("replay", *words.split(), "--backend", "sim")
    assert run.code == 2
    assert message in run.stderr


def test_a_piped_trace_and_one_that_allocates_nothing(sim):
    assert replay(sim, "/dev/stdin", input="op,id,bytes\nalloc,1,1\n").code == 0
    assert replay(sim, "/dev/stdin", input="op,id,bytes\n").code == 3


def test_a_saved_result_can_be_reported_again(sim, trace):
    run = replay(sim, trace, "--limit", "8M", allocators=("direct", "pool"))
    (sim.folder / "saved.json").write_text(json.dumps(run.result))
    again = sim("report", "saved.json")
    assert (again.code, again.stdout) == (1, run.stdout)


@pytest.mark.parametrize("route", ["plain", "managed", "async", "per-thread", "mapped"])
def test_a_capture_gives_back_what_the_program_did(vramlab, route):
    steps = (
        f"start {route} take={2 * MIB} take={6 * MIB} give take={2 * MIB} take={8 * MIB} give-all"
    )
    assert vramlab.steps("--capture run --fail alloc:nth=4", f"{steps} take={2 * MIB}").code == 0
    result = replay(vramlab, "run").result
    assert (result["format"], result["events"], result["peak_live_bytes"]) == (
        "capture",
        7,
        8 * MIB,
    )
    assert result["streams"] == (2 if route == "per-thread" else 1)
    assert result["notes"] == ["left out 1 request that failed when recorded"]


def test_a_capture_of_several_devices_and_a_reset(sim):
    steps = "take=100 take=200 reset take=250 device=1 take=4000"
    assert sim.steps("--capture run --devices 2", steps).code == 0
    result = replay(sim, "run").result
    assert (result["events"], result["peak_live_bytes"]) == (5, 300)
    assert "it also has --process 1 --device 1" in result["notes"][0]
    assert replay(sim, "run", "--device", "1").result["peak_live_bytes"] == 4000


def test_a_capture_of_the_first_version(sim):
    run = replay(sim, TRACES.parent / "formats/capture-1.gz")
    assert (run.code, run.result["format"]) == (0, "capture")


def test_a_log_that_rmm_wrote(sim):
    run = replay(sim, TRACES / "rmm_log.csv", allocators=["pool"])
    assert (run.code, run.result["allocations"], run.result["peak_live_bytes"]) == (0, 24, 98417152)


@pytest.mark.skipif(not importlib.util.find_spec("librmm"), reason="needs librmm")
def test_a_log_that_rmm_writes_now(sim, root, compile_source):
    include = Path(importlib.util.find_spec("librmm").origin).with_name("include")
    flags = [f"-I{include / folder}" for folder in (".", "rapids", "rapids/libcudacxx")]
    flags += ["-DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE", "-DFMT_HEADER_ONLY"]
    text = (root / "fixtures/frameworks/rmm_logged.cpp").read_text()
    logger = include / "rmm/logger_impl/logger.cpp"
    program = compile_source("rmm", text, logger, *flags, "-DSPDLOG_FMT_EXTERNAL", language="cpp")
    counted = sim.run("", program, "log.csv").stdout.split()
    result = replay(sim, "log.csv").result
    assert [result["allocations"], result["peak_live_bytes"]] == list(map(int, counted))


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_pytorchs_allocator_reserves_what_it_does_inside_pytorch(vramlab):
    both = ("torch", "torch-expandable")
    path = {"PATH": str(Path(sys.executable).parent)}
    run = replay(vramlab, TRACES / "gnn_sampled.csv.gz", allocators=both, env=path)
    assert [round(row["reserved_over_live"], 3) for row in run.result["allocators"]] == [
        3.662,
        1.114,
    ]
    run = replay(vramlab, TRACES / "gnn_sampled.csv.gz", "--limit", "2100M", allocators=both)
    assert [row["failure"]["cause"] for row in run.result["allocators"]] == ["fragmentation"] * 2
