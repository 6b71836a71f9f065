"""A finding leads to the subject's source, is told once, and hides no other."""

import json
import re
import shutil
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest

# A cache of exact sizes. Each @NAME@ is empty unless a test gives it a line of code.
SOURCE = """\
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct { void *block; size_t bytes; } idle[64];
static int count, *nowhere;
static cudaError_t cleared(cudaError_t error) { return error ? cudaGetLastError() : error; }
static void trim(void) {
    while (count) cleared(cudaFree(idle[--count].block));
}
void release(void) {
    pthread_mutex_lock(&lock);
    trim();
    pthread_mutex_unlock(&lock);
}
static void *grow(size_t bytes) {
    void *block = 0;
    @FIRST@
    cudaError_t error = cudaMalloc(&block, bytes); /* the first try */
    if (error == cudaErrorMemoryAllocation) {
        @FULL@
        trim();
        error = cudaMalloc(&block, bytes);
    }
    if (error) return cudaGetLastError(), NULL;
    @GROWN@
    return block;
}
void *take(size_t bytes, int device, void *stream) {
    void *block = 0;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count && !block; i++) {
        if (idle[i].bytes == bytes) block = idle[i].block, idle[i] = idle[--count];
    }
    if (!block && bytes) block = grow(bytes);
    pthread_mutex_unlock(&lock);
    return block;
}
void give(void *block, size_t bytes, int device, void *stream) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++) block = block == idle[i].block ? 0 : block;
    @FREED@
    if (count == 64) trim();
    if (block) idle[count].block = block, idle[count++].bytes = bytes;
    pthread_mutex_unlock(&lock);
}
"""
STALE_WHEN_FAILED = "int device; if (cudaGetDevice(&device)) return 0;"
LOSES_EVENT = (
    "cudaEvent_t made; if (cleared(cudaEventCreate(&made))) return 0; cudaEventDestroy(made);"
)
CRASHES_AFTER_QUERY = "size_t room; if (cleared(cudaMemGetInfo(&room, &room))) ++*nowhere;"
NO_LEAK = "alloc.fail.no_leak"


def line_of(text):
    return f"cache.so.c:{next(n for n, line in enumerate(SOURCE.splitlines(), 1) if text in line)}"


@pytest.fixture
def check(sim, compile_source):
    def build_and_check(*words, flags=(), **lines):
        lines = {"FULL": "cudaGetLastError();"} | lines
        text = re.sub(r"@(\w+)@", lambda name: lines.get(name[1], ""), SOURCE)
        library = compile_source("cache.so", text, "-g", *flags)
        return sim.check("allocator", f"{library}:take,give,release", *words)

    return build_and_check


def kinds(case):
    return list(dict.fromkeys(finding["kind"] for finding in case["findings"]))


@pytest.mark.parametrize(
    ("lines", "heading", "place"),
    [
        ({"FULL": "++*nowhere;"}, "CRASH: ", "@FULL@"),
        pytest.param(
            {"FULL": "release();"}, "TIMEOUT (deadlock)", "@FULL@", marks=pytest.mark.slow
        ),
        ({"FREED": "if (bytes == 1000) block = 0;"}, "FAIL (leak)", "the first try"),
    ],
)
@pytest.mark.uncounted
def test_one_cause_is_told_once_and_briefly_with_its_line(sim, check, lines, heading, place):
    run = check("--declare", "cache", "--sequences", 4, "--junit", "r.xml", **lines)
    headings = [line for line in run.lines if re.match("[A-Z]{4}", line)]
    assert (run.code, len(headings), headings[0].startswith(heading)) == (1, 1, True), run.stdout
    assert len(run.lines) < 40, run.stdout
    assert 1 <= run.stdout.count(f"{line_of(place)} ") <= 3, run.stdout
    broken = [case for case in run.result["cases"] if case["level"] == "must" and "repro" in case]
    failures = ElementTree.parse(sim.folder / "r.xml").findall(".//failure")
    assert len(failures) == len(broken) > 2
    assert all(line_of(place) in failure.text for failure in failures)


def test_a_deadlock_has_the_stack_of_each_thread_long_before_the_deadline(check):
    helper = (
        "pthread_t other; pthread_create(&other, 0, (void *)release, 0); pthread_join(other, 0);"
    )
    case = check("--case=alloc.huge.fails", FULL=helper).cases["alloc.huge.fails"]
    (finding,) = case["findings"]
    places = [stack["frames"][0]["function"] for stack in finding["stacks"]]
    assert (case["verdict"], finding["kind"], places) == (
        "timeout",
        "deadlock",
        ["grow", "release"],
    )


@pytest.mark.parametrize(
    ("flags", "line", "kind"),
    [
        (("--timeout", "0.5"), "for (;;) continue;", "hang"),
        pytest.param((), "for (;;) continue;", "hang", marks=pytest.mark.slow),
        ((), "while (cudaMalloc(&block, bytes)) continue;", "retry"),
        ((), "exit(3);", "crash"),
        ((), "abort();", "crash"),
        ((), "for (;;) *(volatile char *)alloca(1024) = 0;", "crash"),
    ],
)
def test_however_it_ends_the_finding_has_the_line(check, flags, line, kind):
    case = check("--case=alloc.huge.fails", *flags, FULL=line).cases["alloc.huge.fails"]
    assert kinds(case) == [kind]
    assert f"{line_of('@FULL@')} (grow)" in case["findings"][0]["site"]


def test_a_subject_that_sleeps_or_waits_with_a_limit_is_not_deadlocked(check):
    waits = (
        "struct timespec t; clock_gettime(0, &t); t.tv_sec++; pthread_mutex_timedlock(&lock, &t);"
    )
    run = check("--case=alloc.basic.usable", FIRST=f"if (bytes == 1) {{ {waits} }}")
    assert run.code == 0, run.stdout


def test_a_wrong_answer_has_the_calls_that_led_to_it(check):
    run = check("--case=alloc.basic.usable", GROWN="cudaFree(block);")
    calls = run.cases["alloc.basic.usable"]["findings"][0]["calls"]
    assert [call["title"].split()[1] for call in calls] == ["cuMemAlloc_v2", "cuMemFree_v2"]
    assert re.search(rf"cuMemFree_v2 of 1 byte, at \S*{line_of('@GROWN@')} ", run.stdout)


@pytest.mark.parametrize(
    ("sanitizer", "line", "said"),
    [
        ("address", "char *own = malloc(8); free(own); *own = 1;", "heap-use-after-free"),
        ("undefined", "volatile int most = 2147483647; most++;", "integer overflow"),
    ],
)
@pytest.mark.uncounted
def test_a_sanitizers_report_is_a_finding_with_its_frames(check, sanitizer, line, said):
    words, flags = ("--case=alloc.huge.fails",), (f"-fsanitize={sanitizer}",)
    assert check(*words, flags=flags).code == 0
    run = check(*words, flags=flags, FULL=line)
    (finding,) = run.cases["alloc.huge.fails"]["findings"]
    assert (run.code, finding["kind"], said in finding["message"]) == (1, "sanitizer", True)
    assert f"{line_of('@FULL@')} (grow)" in run.stdout


def test_an_error_left_by_a_call_that_succeeded_comes_first(check):
    run = check("--case=alloc.error.no_stale", FIRST=STALE_WHEN_FAILED, FULL="")
    case = run.cases["alloc.error.no_stale"]
    assert kinds(case) == ["error_left", "error_after_success"]
    assert "succeeded, yet left" in case["message"]
    assert run.stdout.index("\nerror_after_success") < run.stdout.index("\nerror_left")


def test_a_waiver_covers_only_what_it_names(sim, check):
    def waived(*lines):
        (sim.folder / "w.txt").write_text("".join(f"{NO_LEAK} {line}\n" for line in lines))
        words = f"--case={NO_LEAK}", "--waivers", "w.txt"
        return check(*words, FIRST=CRASHES_AFTER_QUERY, GROWN=LOSES_EVENT)

    first = waived("[TICKET-7] It is known.")
    assert (first.code, kinds(first.cases[NO_LEAK])) == (1, ["crash", "leak"])
    assert (first.cases[NO_LEAK]["verdict"], first.result["waivers"][0]["needed"]) == ("fail", True)
    assert f"{NO_LEAK} [leak at grow] REASON" in first.stdout
    assert waived("[crash] One.", "[leak at take] Elsewhere.").code == 1
    both = waived("[crash] One.", "[leak at grow] Two.", "[overlap] Three.")
    assert (both.code, both.cases[NO_LEAK]["verdict"]) == (0, "waived")
    assert f"waiver no longer needed: {NO_LEAK} [overlap]; remove it" in both.lines
    assert waived("[*] All of it.").code == 0


def test_a_baseline_knows_findings_and_not_just_verdicts(sim, check):
    words = f"--case={NO_LEAK}", "--baseline", "old.json"
    (sim.folder / "old.json").write_text(
        json.dumps(check(words[0], FIRST=CRASHES_AFTER_QUERY).result)
    )
    assert check(*words, FIRST=f"\n\n{CRASHES_AFTER_QUERY}").code == 0
    worse = check(*words, FIRST=CRASHES_AFTER_QUERY, GROWN=LOSES_EVENT)
    assert (worse.code, f"new: {NO_LEAK} (" in worse.stdout) == (1, True)


def test_a_rule_that_passed_in_the_baseline_must_still_be_checked(sim, check):
    cases = "--case=alloc.thread.cross_free", "--case=alloc.free.null"
    (sim.folder / "old.json").write_text(json.dumps(check(*cases, "--declare=threads").result))
    run = check(*cases, "--baseline", "old.json", "--junit", "r.xml")
    assert (run.code, "no longer checked: alloc.thread.cross_free" in run.stdout) == (3, True)
    assert ElementTree.parse(sim.folder / "r.xml").getroot().get("errors") == "1"


def test_a_search_goes_on_past_its_first_finding(sim, check):
    (sim.folder / "w.txt").write_text("alloc.search.faults [*] So that it is not shrunk")
    words = "--case=alloc.search.faults", "--waivers", "w.txt"
    run = check(*words, FULL="if (bytes > 1 << 22) abort();", GROWN=LOSES_EVENT)
    assert sorted(kinds(run.cases["alloc.search.faults"])) == ["crash", "leak"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_search_that_hangs(sim, compile_source, number):
    hangs = 'fclose(fopen("hung", "w")); for (;;) sleep(1);'
    text = "#include <stdio.h>\n" + re.sub(r"@\w+@", "", SOURCE.replace("@FIRST@", hangs))
    words = "check", "allocator", f"{compile_source('cache.so', text)}:take,give", "--backend=sim"
    command = [*sim.command, *words, "--case=alloc.search.*", "--budget=600"]
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=sim.folder, env=sim.environment, **interruptible) as process:
        while not (sim.folder / "hung").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(20) in (128 + number, -number)  # to shrink the hang takes a minute


IN_A_CLASS = """\
struct pool {
    static void *take() {
        return *(void *volatile *)8;
    }
};
"""
BARE_PAIR = 'extern "C" void *take() { return pool::take(); }\nextern "C" void give() {}\n'


@pytest.mark.parametrize("compiler", ["c++", "nvcc"])
def test_a_frame_has_the_name_of_its_own_file(sim, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    own, unit = ("pool.cu", "pool.cu") if compiler == "nvcc" else ("pool.h", "unit.cpp")
    (sim.folder / unit).write_text('#include "pool.h"\n' + BARE_PAIR)
    (sim.folder / own).write_text(IN_A_CLASS + (BARE_PAIR if own == unit else ""))
    flags = ["-cudart=none", "-Xcompiler=-fPIC"] if compiler == "nvcc" else ["-fPIC"]
    subprocess.run(
        [compiler, "-g", "-shared", *flags, unit, "-o", "s.so"], cwd=sim.folder, check=True
    )
    run = sim.check("allocator", "./s.so:take,give", "--case=alloc.basic.usable")
    assert run.cases["alloc.basic.usable"]["findings"][0]["site"] == f"{own}:3 (pool::take)"
