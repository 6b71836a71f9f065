"""`vramlab profile`, on programs whose work is known."""

import json
import pickle
import re
import subprocess
import time
from collections import Counter

import pytest

THREADS, NODES, REPLAYS = 4, 3, 2


def records_of(rounds):
    return 4 * THREADS * rounds + NODES * REPLAYS


def profile(vramlab, flags, *command, **options):
    run = vramlab.on_program("profile", f"--trace trace.json {flags}", *command, **options)
    path = vramlab.folder / "trace.json"
    return run, json.loads(path.read_bytes())["traceEvents"] if path.exists() else []


def of_category(events, *names):
    return [event for event in events if event.get("cat") in names]


def key_of(event):
    """As known_work.c numbers its operations."""
    return int(re.search(r"(?:grid|size|num_bytes):(\d+)", event["args"]["details"])[1])


def test_every_operation_appears_once_and_is_tied_to_its_call(vramlab):
    rounds = 25
    run, events = profile(vramlab, "", "known_work", rounds, env={"LINGER_IN_CAPTURE": "1"})
    assert run.code == 0, run.stderr
    work = of_category(events, "kernel", "copy", "memset")
    names = "step()", "MemcpyH2D", "MemcpyD2H", "Memset device"
    expected = Counter((name, key) for name in names for key in range(1, THREADS * rounds + 1))
    expected.update({("node", key): REPLAYS for key in range(1, NODES + 1)})
    assert Counter((event["name"], key_of(event)) for event in work) == expected

    calls = {}
    for call in of_category(events, "call"):
        calls.setdefault(call["args"]["correlation"], []).append(call)
    arrows = {(end["ph"], end["id"]): end for end in of_category(events, "launch")}
    ends = {
        (start["tid"], start["ts"], arrows["f", number]["tid"])
        for (phase, number), start in arrows.items()
        if phase == "s"
    }
    assert len(arrows) == 2 * len(work)
    for event in work:
        (call,) = calls[event["args"]["correlation"]]
        assert (call["tid"], call["ts"], event["tid"]) in ends
        if event["name"] == "node":
            assert (call["name"], event["args"]["nvtx"]) == ("cuGraphLaunch", "building")
        else:
            assert event["args"]["nvtx"] == f"worker {(key_of(event) - 1) // rounds}"
            assert (
                call["name"] == "step()"
                if event["cat"] == "kernel"
                else key_of(call) == key_of(event)
            )
    assert len({event["tid"] for event in work}) >= THREADS + 1

    blocks = [event for event in events if event["name"] == "device memory"]
    begun = sorted(event["args"]["bytes"] for event in blocks if event["ph"] == "b")
    assert (begun, len(blocks)) == ([*range(1, THREADS * rounds + 1)], 2 * len(begun))
    ranges = {event["name"] for event in of_category(events, "nvtx")}
    assert ranges == {"NVTX:whole", "NVTX:building", *(f"NVTX:worker {i}" for i in range(THREADS))}

    found = run.result["profile"]
    assert {row["name"]: row["count"] for row in found["kernels"]} == {"step()": 100, "node": 6}
    assert {row["name"]: row["bytes"] for row in found["copies"]} == dict.fromkeys(
        ("MemcpyH2D", "MemcpyD2H", "Memset"), 5050
    )
    site = next(row for row in found["allocation_sites"] if row["kind"] == "device")
    assert re.search(r"known_work.c:\d+ \(do_round\)", site["site"])
    assert (site["count"], site["bytes"], site["held_bytes"]) == (100, 5050, 0)
    assert (found["dropped"], found["records_without_call"], run.result["warnings"]) == (0, 0, [])
    assert (
        found["simulated_times"]
        == ("(simulated times)" in run.stderr)
        == (vramlab.backend == "sim")
    )


@pytest.mark.parametrize(
    ("flags", "reasons"),
    [
        ("--buffer-size 128", {"driver"}),  # which holds a copy's record, and not a kernel's
        ("--buffer-size 1K --max-records 50", {"record_limit", "buffer"}),
    ],
)
def test_reported_and_dropped_records_add_up_to_those_issued(vramlab, flags, reasons):
    run, events = profile(vramlab, flags, "known_work", 25)
    found = run.result["profile"]
    assert run.code == 0, run.stderr
    assert found["records"] == len(of_category(events, "kernel", "copy", "memset"))
    assert found["dropped"] > 0
    assert found["records"] + found["dropped"] == records_of(25), found["dropped_by_reason"]
    assert found["dropped_by_reason"].keys() <= reasons
    assert f"passed, with {found['dropped']} events dropped" in run.stderr
    assert f"{found['records']} records reported + {found['dropped']} dropped" in run.stderr
    assert "--buffer-size" in run.result["repro"]


def test_dropped_calls_are_counted_and_leave_their_records(sim):
    whole = profile(sim, "", "known_work", 5)[0].result["profile"]
    run, _ = profile(sim, "--max-calls 10", "known_work", 5)
    found = run.result["profile"]
    assert found["records"] == whole["records"]
    assert found["calls"] == 10
    assert found["issued"] >= whole["issued"]  # the maps of a graph's nodes may be lost too
    assert "only the first 10 allocations and frees" in run.stderr


def test_limits_and_faults_are_on_the_timeline(vramlab):
    steps = ["take=60000000", "take=60000000", "take=1000", "give", "take=1000"]
    flags = "--limit 100M --fail alloc:nth=3 --snapshot memory.pickle"
    run, events = profile(vramlab, flags, "steps", *steps)
    assert (run.code, run.lines) == (0, ["0", "2", "2", "0", "0"])
    faults = [(event["name"], event["args"]["bytes"]) for event in of_category(events, "fault")]
    assert faults == [("refused (limit)", 60000000), ("injected fault", 1000)]

    def counter(name):
        return [event["args"]["bytes"] for event in events if event["name"] == f"GPU 0 {name}"]

    assert counter("allocated") == [60000000, 0, 1000]
    assert counter("charged") == [58 << 20, 0, 2 << 20]
    assert set(counter("limit")) == {100 << 20}
    # The capture's clock and CUPTI's agree.
    call = next(event for event in events if event["name"] == "cuMemAlloc_v2")
    begun = next(event for event in events if event["ph"] == "b")
    assert -100 < begun["ts"] - (call["ts"] + call["dur"]) < 500000

    snapshot = pickle.loads((vramlab.folder / "memory.pickle").read_bytes())
    actions = [event["action"] for event in snapshot["device_traces"][0]]
    assert actions == [
        *("segment_alloc", "alloc", "oom", "oom"),
        *("free_requested", "free_completed", "segment_free", "segment_alloc", "alloc"),
    ]
    assert [segment["total_size"] for segment in snapshot["segments"]] == [1000]
    assert snapshot["segments"][0]["frames"][0]["name"] == "take"
    explained = vramlab("report", "memory.pickle").stdout
    assert "ran out of memory" in explained
    assert re.search(r"1 \w+ from \S*steps.c:\d+ \(take\)", explained), explained


@pytest.mark.parametrize("route", ["pitched", "managed", "array", "async", "mapped"])
def test_every_route_to_memory_has_a_lifetime(vramlab, route):
    steps = ["take=1", "give", route, "take=4194304", "take=4194304", "give"]
    run, events = profile(vramlab, "--snapshot memory.pickle", "steps", *steps)
    held = [event["args"]["bytes"] for event in events if event["name"] == "GPU 0 allocated"]
    assert (run.code, held) == (0, [1, 0, 4 << 20, 8 << 20, 4 << 20]), run.stderr
    (segment,) = pickle.loads((vramlab.folder / "memory.pickle").read_bytes())["segments"]
    assert 0 < segment["address"] < 1 << 53


@pytest.mark.parametrize(
    ("ending", "code"), [("segv", 139), ("abort", 134), ("term", 143), ("_exit", 0)]
)
def test_a_sudden_end_loses_nothing(vramlab, ending, code):
    run, events = profile(vramlab, "", "known_work", 3, ending)
    assert (run.code, run.result["profile"]["cut_short"]) == (code, [])
    assert len(of_category(events, "kernel", "copy", "memset")) == records_of(3)


def test_work_that_is_still_running_at_exit_is_waited_for(vramlab):
    flags = "--compute-budget 1M" if vramlab.backend == "sim" else ""  # it has 2^26 blocks
    found = profile(vramlab, flags, "known_work", 1, "unfinished")[0].result["profile"]
    assert (found["records"], found["dropped"]) == (records_of(1) + 1, 0)


def test_kill_9_keeps_what_was_saved_and_says_so(vramlab):
    words = [
        "profile",
        "--backend",
        vramlab.backend,
        "--json",
        "result.json",
        "known_work",
        "3",
        "kill",
    ]
    (temporary := vramlab.folder / "t").mkdir()
    with subprocess.Popen(
        [*vramlab.command, *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=vramlab.folder,
        env=vramlab.environment | {"TMPDIR": str(temporary)},
    ) as process:
        assert process.stdout.readline() == "done\n"
        (journal,) = temporary.rglob("journal-*")
        while process.poll() is None and b"whole" not in journal.read_bytes():
            time.sleep(0.02)
        time.sleep(0.6)
        said = process.communicate()[1]
    found = json.loads((vramlab.folder / "result.json").read_text())["profile"]
    assert (process.returncode, len(found["cut_short"])) == (137, 1)
    assert found["records"] == records_of(3)
    assert "ended without notice" in said


def test_each_process_of_a_tree_is_profiled(vramlab):
    run, events = profile(
        vramlab, "--snapshot memory.pickle", "sh", "-c", "known_work 1 & known_work 2; wait"
    )
    assert run.result["profile"]["records"] == records_of(1) + records_of(2)
    assert len({event["pid"] for event in of_category(events, "kernel")}) == 2
    arrows = [event["id"] for event in events if event["ph"] == "s"]
    assert len(set(arrows)) == len(arrows)
    assert "which held the most" in run.stderr


def test_names_stay_text(sim, program):
    name = r"a\"b\\c\n\xff\xed\xa0\x80 \xc3\xa9"
    body = f"""void **__cudaRegisterFatBinary(void *);
        void __cudaRegisterFunction(void **, const char *, char *, const char *);
        static char kernel;
        __cudaRegisterFunction(__cudaRegisterFatBinary(0), &kernel, 0, "{name}");
        cudaLaunchKernel(&kernel, (dim3){{1, 1, 1}}, (dim3){{1, 1, 1}}, 0, 0, 0);"""
    run, events = profile(sim, "", program(body, "#include <cuda.h>"))
    assert [event["name"] for event in of_category(events, "kernel")] == [
        'a"b\\c\n' + "\ufffd" * 4 + " é"
    ]
    assert r"\xff" in run.stderr


def test_a_program_that_holds_cupti_itself_is_not_passed(sim, program, programs, cupti_includes):
    body = "CUpti_SubscriberHandle held; cuptiSubscribe(&held, ignore, 0); cudaMalloc(&a, 1);"
    library = programs.parent / "native/lib"
    flags = [f"-I{cupti_includes[1]}", f"-L{library}", "-lvramlab_cupti", f"-Wl,-rpath,{library}"]
    run, _ = profile(sim, "", program(body, "#include <cupti.h>\nvoid ignore() {}", *flags))
    assert run.code == 3
    assert "another profiler already holds CUPTI" in run.stderr


def test_what_cannot_be_profiled_is_not_passed(sim, programs):
    assert profile(sim, "", "true")[0].code == 3
    run, _ = profile(sim, f"--cupti '{programs.parent}/native/lib/libvramlab.so'", "known_work")
    assert (run.code, "so it is not CUPTI" in run.stderr) == (3, True)
    for flags in "--cupti nothing", "--buffer-size 2G", "--max-calls -1", "--record kernal":
        assert profile(sim, flags, "known_work")[0].code == 2


def test_a_saved_profile_is_shown_again(sim):
    run = sim(
        "profile",
        "--backend=sim",
        "--record=kernels,waits,overhead",
        "--json=saved.json",
        "known_work",
    )
    assert "the simulator makes no records of overhead" in run.stderr
    again = sim("report", "saved.json", "--junit", "out.xml")
    assert (again.code, "step()" in again.stdout) == (0, True)
    assert 'name="vramlab.profile"' in (sim.folder / "out.xml").read_text()


@pytest.mark.parametrize("limit", [100_000, pytest.param(1 << 21, marks=pytest.mark.slow)])
def test_ten_million_events_stay_within_the_stated_memory(programs, limit):
    command = [programs / "flood", "2000000" if limit < 1e6 else "5000000"]
    command += [str(10_000_000 - int(command[1])), str(limit)]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (found["calls"], found["records"]) == (limit, limit)
    assert found["dropped"] == 10_000_000 - 2 * limit
    assert found["peak_bytes"] <= 2 * limit * 400 + (1 << 20)
    assert found["left_bytes"] == 0


@pytest.mark.slow
def test_ten_million_events_leave_the_program_small(sim):
    plain = sim.run("", "launch_loop", input="1\n")
    run = sim.on_program("profile", "", "launch_loop", input="5000000\n")
    assert run.result["profile"]["issued"] == 10_000_001
    assert int(run.lines[-1]) - int(plain.lines[-1]) < 400 << 20


def test_a_profiler_in_the_program_that_takes_the_buffers_makes_the_profile_untested(sim, program):
    before = """
        #include <cuda.h>
        #include <dlfcn.h>
        static void lend(void **buffer, size_t *bytes, size_t *most) {
            *buffer = malloc(*bytes = MIB), *most = 0;
        }
        static void take_back() {}"""
    body = """
        CUmodule module; CUfunction kernel;
        cudaMalloc(&a, 1);
        cuModuleLoadData(&module,
                         ".version 8.0\\n.target sm_75\\n.address_size 64\\n"
                         ".entry k() { ret; }");
        cuModuleGetFunction(&kernel, module, "k");
        int (*set_buffers)() = dlsym(dlopen("libvramlab_cupti.so", RTLD_NOW | RTLD_NOLOAD),
                                     "cuptiActivityRegisterCallbacks");
        if (getenv("TAKE")) set_buffers(lend, take_back);
        return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) || cudaDeviceSynchronize();"""
    built = program(body, before)
    assert profile(sim, "", built)[0].code == 0
    run, _ = profile(sim, "", built, env={"TAKE": "1"})
    assert (run.code, "1 kernel launch left no record" in run.stderr) == (3, True), run.stderr
