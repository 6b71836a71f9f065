"""Each kind of broken failure path fails a default sweep, and its sound twin passes."""

import sys

import pytest

from vramlab.capture.reader import Capture

JOB = """
int job(void) {
    void *a, *b;
    if (cudaMalloc(&a, 8 * MIB)) return 1;
    if (cudaMalloc(&b, 8 * MIB)) { if (SOUND) cudaFree(a); return 1; }
    cudaFree(a); cudaFree(b); return 0;
}"""
HANDLER = """
#include <signal.h>
#include <sys/wait.h>
void on_crash(int number, siginfo_t *info, void *context) { _exit(CODE); }
void touch(void) {
    void *a = 0;
    int *volatile host = cudaMalloc(&a, MIB) && !SOUND ? 0 : malloc(4);
    *host = 1; cudaFree(a);
}"""
THREADS = """
void *take(void *is_bad) {
    void *a; struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now); usleep(now.tv_nsec / 1000 % 3000);
    if (is_bad) {
        if (cudaMalloc(&a, MIB) && !SOUND) abort();
    } else cudaMalloc(&a, MIB);
    cudaFree(a);
}"""
RACE = """pthread_t t[4]; cudaFree(0);
    for (long i = 0; i < 4; i++) pthread_create(t + i, 0, take, (void *)(long)!i);
    for (int i = 0; i < 4; i++) pthread_join(t[i], 0);"""
TWINS = {
    "leak beside a larger cache": (
        "leak",
        """if (cudaMalloc(&a, 8 * MIB)) return 1;
        if (cudaMalloc(&b, 64 * MIB) && !SOUND) return 0;
        cudaFree(a);""",
        "",
    ),
    "leak before a reset": ("leak", "if (job() && job()) return 1; cudaDeviceReset();", JOB),
    "leak before a context's end": (
        "leak",
        """CUcontext own; cuInit(0); cuCtxCreate(&own, 0, 0, 0);
        if (job() && job()) return 1;
        cuCtxDestroy(own);""",
        f"#include <cuda.h>\n{JOB}",
    ),
    "pinned memory": (
        "crash",
        "a = 0; if (cudaMallocHost(&a, 64) && SOUND) return 1; *(volatile char *)a = 1;",
        "",
    ),
    "handler that exits 1": (
        "crash",
        "signal(SIGSEGV, (void *)on_crash); touch();",
        f"#define CODE 1\n{HANDLER}",
    ),
    "handler that exits 0, in a child": (
        "crash",
        """sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_crash, .sa_flags = 4}, 0);
        if (fork()) wait(0); else touch();""",
        f"#define CODE 0\n{HANDLER}",
    ),
    "fallback that is not checked": (
        "crash",
        """if (cudaMalloc(&a, MIB))
            if (cudaMallocManaged(&a, MIB, 1) && !SOUND) abort();
        cudaFree(a);""",
        "",
    ),
    "one thread of four": ("crash", RACE, THREADS),
}


@pytest.mark.parametrize("name", TWINS)
def test_the_broken_twin_fails_and_the_sound_one_passes(vramlab, program, name):
    outcome, body, before = TWINS[name]
    broken = vramlab.sweep("", program(body, before, "-DSOUND=0"))
    (failed,) = [trial for trial in broken.result["trials"] if trial["failed"]]
    assert (broken.code, failed["outcome"]) == (1, outcome), broken.stdout
    assert f"1 {outcome}\n" in vramlab.shell(failed["repro"]).stdout
    sound = vramlab.sweep("", program(body, before, "-DSOUND=1"))
    assert sound.code == 0, sound.stdout
    assert all(row["failed"] for row in sound.result["coverage"])


@pytest.mark.parametrize(
    ("body", "before"),
    [
        # The fallback's block is kept to the end, as the usual one is.
        ("if (cudaMalloc(&a, 8 * MIB))\n return cudaMallocManaged(&a, 8 * MIB, 1) != 0;", ""),
        ("if (job()) { cudaDeviceReset(); return job(); }", f"#define SOUND 0\n{JOB}"),
        (
            """if (cudaMalloc(&a, MIB)) fputs("model.cfg:3:7: runtime error: no memory\\n"
            "==1==ERROR: AddressSanitizer: is not in use\\n", stderr);""",
            "",
        ),
        # A handler that mends the fault, as a virtual machine's does.
        (
            """page = mmap(0, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); signal(SIGSEGV, mend);
            if (cudaMalloc(&a, MIB)) *page = 1;
            if (signal(SIGSEGV, SIG_DFL) != mend) abort();""",
            """#include <signal.h>\n#include <sys/mman.h>
            volatile char *page; void mend(int n) { mprotect(page, 1, PROT_WRITE); }""",
        ),
    ],
)
def test_what_only_looks_broken_passes(sim, program, body, before):
    run = sim.sweep("", program(body, before))
    assert (run.code, "recovered" in run.outcomes) == (0, True), run.stdout


def test_undefined_behaviour_that_a_sanitizer_reports_is_a_finding(sim, program):
    body = "volatile int n = 2147483647; n += (int)cudaMalloc(&a, MIB);"
    run = sim.sweep("", program(body, "", "-fsanitize=undefined"))
    assert (run.code, run.result["trials"][0]["findings"][0]["kind"]) == (1, "sanitizer")


def test_thread_sanitizer_finds_no_race_in_our_own_records(sim, program):
    run = sim.sweep("", program(RACE, THREADS, "-DSOUND=1", "-fsanitize=thread"))
    assert run.code == 0, run.stderr


def test_an_uncaught_exception_is_shown_by_its_message(sim, compile_source):
    source = """#include <cuda_runtime_api.h>\n#include <stdexcept>
        int main() { void *a; if (cudaMalloc(&a, 9)) throw std::range_error("full\\nframe #0"); }"""
    run = sim.sweep("", compile_source("thrower", source, language="cpp"))
    assert (run.outcomes, run.result["trials"][0]["exception"]) == (["crash"], "full")


def test_a_shells_report_of_a_crash_is_one(sim):
    script = "outcomes error || exit 139"
    assert sim.sweep("", "sh", "-c", script).outcomes == ["crash", "crash"]
    assert sim.sweep("--expect-exit 139", "sh", "-c", script).code == 0


def test_a_crash_that_a_handler_hides_fails_a_run(sim, program):
    _, body, before = TWINS["handler that exits 0, in a child"]
    run = sim.run("--limit 0", program(body, before, "-DSOUND=0"))
    assert (run.code, run.result["findings"][0]["kind"]) == (1, "crash")
    assert sim.run("", "sh", "-c", "sh -c 'kill -ABRT $$'; outcomes error").code == 0


def test_a_leak_before_a_reset_fails_a_run_that_asks(sim):
    assert sim.steps("--fail-on leak", "take=4096 reset").code == 1
    assert sim.steps("--fail-on leak", "take=4096 give reset").code == 0


def test_a_mistake_in_a_python_handler_is_a_crash(sim):
    script = """import ctypes, sys
if ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(ctypes.c_void_p()), 9): sys.{}(1)"""
    for name, outcome in ("exti", "crash"), ("exit", "error"):
        (sim.folder / "job.py").write_text(script.format(name))
        assert sim.sweep("", sys.executable, "-S", "job.py").outcomes == [outcome]


def test_a_librarys_own_retry_is_failed_too(sim, program, compile_source):
    retries = """#include <cuda_runtime_api.h>
        int take(void **a) { return cudaMalloc(a, 9) && cudaMalloc(a, 8) && cudaMalloc(a, 7); }"""
    library = compile_source("libpool.so", retries)
    built = program("if (take(&a)) abort();\nfor (int i = 0; take(&b); i++);", "", library)
    run = sim.sweep("--own-code '!libpool.so'", built)
    assert run.outcomes == ["crash", "recovered"]
    assert [trial["faults_fired"] for trial in run.result["trials"]] == [3, 3]


def test_a_hang_says_where_the_program_waits(sim):
    run = sim.sweep("--trial 2 --timeout 2", "outcomes", "hang")
    assert run.result["trials"][0]["message"].endswith("(hang)")


def test_each_rank_is_failed(sim):
    run = sim.sweep("", "sh", "-c", "RANK=0 outcomes & RANK=1 outcomes; wait")
    assert {trial["run"].partition("process=")[2][0] for trial in run.result["trials"]} == {*"01"}


def test_whichever_thread_does_the_work_is_failed(sim, program):
    """Each run gives the work to another thread, whose stack is new."""
    before = """void work(void) { void *a; if (!cudaMalloc(&a, MIB)) cudaFree(a); }
        void *first(void *u) { work(); }\n void *second(void *u) { work(); }"""
    body = """pthread_t t; FILE *runs = fopen("runs", "a"); fputc(0, runs);
        pthread_create(&t, 0, ftell(runs) < 3 ? first : second, 0); pthread_join(t, 0);
        if (!cudaMalloc(&a, MIB)) cudaFree(a);"""
    run = sim.sweep("-j1", program(body, before))
    assert (run.code, run.outcomes) == (0, ["recovered"] * 2), run.stdout


def test_oom_names_every_call_that_can_run_out_of_memory(sim):
    run = sim.sweep("--point oom --per-site", "outcomes", "event-leak")
    assert {"device.init", "event.create", "alloc.device"} == {
        trial["point"] for trial in run.result["trials"]
    }


def test_shards_tell_builds_apart(sim, program):
    def build(size):
        return sim.sweep("--shard 1/2", program(f"cudaMalloc(&a, {size});")).result["build"]

    assert build(1) == build(1) != build(2)


def test_a_trial_does_not_read_the_sites_that_it_only_passes(sim, program):
    body = "".join(f"cudaMalloc(&a, 9); {'cudaFree(a);' * (i != 7)}\n" for i in range(50))
    sim.run("--capture c.vl", program(body))
    whole = Capture(sim.folder / "c.vl")
    sites = [key for key, origin in whole.origins.items() if origin.point == "alloc.device"]
    assert (len(sites), list(Capture(whole.path, whole.origin_keys()).origins)) == (50, [sites[7]])
