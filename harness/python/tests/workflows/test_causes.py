"""Causes outside the allocator, and the summary that leads with them."""

import sys

import pytest

NVML = """#include <dlfcn.h>
static void ask_nvml(unsigned index) {
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW), *card; unsigned long long memory[3];
    ((int (*)(void))dlsym(nvml, "nvmlInit_v2"))();
    ((int (*)(unsigned, void **))dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2"))(index, &card);
    ((int (*)(void *, void *))dlsym(nvml, "nvmlDeviceGetMemoryInfo"))(card, memory);
}"""
FORK = """{}; int status;
if (!fork()) _exit(cudaMalloc(&a, 8) != cudaSuccess);
wait(&status); {}; return status != 0;"""
CAPTURE = """cudaStream_t s; cudaGraph_t g; cudaStreamCreate(&s); cudaMalloc(&a, MIB);
cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
{};
return cudaStreamEndCapture(s, &g) != cudaSuccess;"""


def kinds(run):
    return [cause["kind"] for cause in run.result["causes"]]


def first_row(run):
    return run.stderr[run.stderr.rindex("vramlab: ") :].splitlines()[1]


def line_of(built, text):
    lines = built.with_suffix(".c").read_text().splitlines()
    return f"program.c:{next(n for n, line in enumerate(lines, 1) if text in line)} "


def test_the_line_that_started_cuda_before_a_fork_is_named(vramlab, program):
    built = program(FORK.format("int n; cudaGetDeviceCount(&n)", ""))
    run = vramlab.run("", built)
    assert (run.code, kinds(run)) == (1, ["fork"]), run.stderr
    assert f"CUDA was started at {line_of(built, 'GetDeviceCount')}" in first_row(run)
    sound = vramlab.run("", program(FORK.format("", "cudaFree(0)")))
    assert (sound.code, kinds(sound)) == (0, [])


def test_a_free_during_a_capture_is_named(vramlab, program):
    built = program(CAPTURE.format("cudaFree(a)"))
    run = vramlab.run("", built)
    assert (run.code, kinds(run)) == (1, ["in-capture"]), run.stderr
    assert f"a free (cuMemFree_v2) at {line_of(built, 'cudaFree')}" in first_row(run)
    assert kinds(vramlab.run("", program(CAPTURE.format("")))) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("cudaMalloc(&a, MIB); ask_nvml(0);", ["nvml"]),
        ("ask_nvml(0); cudaMalloc(&a, MIB);", ["nvml"]),
        ("cudaMalloc(&a, MIB); ask_nvml(1);", []),
        ("cudaMalloc(&a, MIB); ask_nvml(0); ask_nvml(1);", []),
    ],
)
def test_nvml_that_is_asked_only_about_another_card(sim, program, body, expected):
    run = sim.run("--devices 2", "env", "CUDA_VISIBLE_DEVICES=1", program(body, NVML))
    assert (run.code, kinds(run)) == (0, expected)


def test_a_context_that_holds_next_to_nothing_is_named_with_its_rank(sim, program):
    built = program("cudaFree(0);\ncudaSetDevice(1); cudaMalloc(&a, 900 * MIB);")
    run = sim.run("--devices 2 --verbose", "env", "RANK=1", built)
    assert f"rank 1 made a context on device 0 at {line_of(built, 'cudaFree')}" in first_row(run)
    assert [(row["process"], row["device"]) for row in run.result["contexts"]] == [(1, 0), (1, 1)]
    assert (run.code, run.stderr.count("  context ")) == (0, 2)
    assert kinds(sim.run("--devices 2", program("cudaSetDevice(1); cudaMalloc(&a, MIB);"))) == []


def test_another_rank_that_fills_the_device_is_named(sim, program):
    built = program("""cudaError_t failed = cudaMalloc(&a, 60 * MIB);
return failed ? 1 : system("RANK=1 ./program") != 0;""")
    run = sim.run("--limit 100M", "env", "RANK=0", built)
    assert "60 MiB of rank 1's device was held by rank 0" in first_row(run)
    assert "60 MiB in rank 0" in run.stderr


def test_the_pinned_limit_is_shared_and_a_dead_process_gives_its_part_back(vramlab, program):
    built = program("""static char own[8 << 20];
printf("%d ", cudaMallocHost(&a, 30 * MIB)); printf("%d ", cudaHostRegister(own, sizeof own, 0));
fflush(stdout); if (!getenv("INNER")) system("INNER=1 ./program");
return cudaMallocHost(&b, 20 * MIB);""")
    run = vramlab.run("--pinned-limit 60M", built)
    assert (run.code, run.stdout) == (0, "0 0 2 0 "), run.stderr
    assert run.result["pinned"] == {"peak_bytes": 58 << 20, "limit": "60M"}
    run = vramlab.run("--pinned-limit 50M", built)
    assert (run.code, kinds(run)) == (2, ["pinned-limit"])
    assert "with 38 MiB of the pinned limit of 50 MiB in use" in first_row(run)
    assert "--pinned-limit 50M" in run.result["repro"]


def test_a_pinned_limit_that_nothing_meets_is_not_green(sim):
    run = sim.steps("--pinned-limit 1G", "take=1")
    assert (run.code, "pinned no memory" in first_row(run)) == (3, True)


PENDING = """cudaStream_t s, t; cudaEvent_t e; cudaMalloc(&a, 8); cudaEventCreate(&e);
cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);
cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking);
#define AFTER(wait) cudaMemsetAsync(a, 0, 8, s); cudaEventRecord(e, s); wait; \\
    printf("%d", cudaEventQuery(e) == cudaSuccess); printf("%d ", cudaStreamQuery(s) == cudaSuccess)
AFTER(usleep(50000));
AFTER(cudaStreamSynchronize(t));
AFTER(cudaStreamSynchronize(s));
AFTER(cudaEventSynchronize(e));
AFTER(cudaDeviceSynchronize());
AFTER(cudaStreamWaitEvent(t, e, 0); cudaStreamSynchronize(t));
AFTER(while (cudaEventQuery(e)));"""


def test_pending_work_ends_only_when_the_program_waits_for_it(vramlab, program):
    built = program(PENDING)
    assert vramlab.run("--pending-work", built).stdout == "00 00 11 11 11 11 11 "
    assert vramlab.run("", built).stdout.startswith("11 ")


HANG = """import ctypes, os, signal, subprocess, sys, time
def compute(): time.sleep(60)
def wait(): time.sleep(60)
if rank := os.getenv("RANK"):
    signal.signal(signal.SIGTERM, lambda *_: os._exit(os.write(1, b"cleaned up\\n")))
    ctypes.CDLL("libcuda.so.1").cuInit(0)
    compute() if rank == "1" else wait()
else:
    ranks = [subprocess.Popen(["env", f"RANK={n}", *sys.orig_argv]) for n in range(3)]
    ranks[0].wait()
"""


@pytest.mark.slow
def test_a_timeout_shows_where_each_process_was_and_still_lets_it_clean_up(sim):
    (sim.folder / "job.py").write_text(HANG)
    run = sim.run("--timeout 5", sys.executable, "job.py")
    assert (run.code, run.lines) == (124, ["cleaned up"] * 3)
    assert ("rank 1 at job.py:2 (compute)" in first_row(run), run.result["processes"]) == (True, 3)
    sites = sorted(row["site"] for row in run.result["stalls"])
    assert sites == ["job.py:10 (<module>)", "job.py:2 (compute)", *["job.py:3 (wait)"] * 2]


def test_a_summary_is_short_and_verbose_has_the_rest(sim, program):
    lines = "\n".join(f"cudaMalloc(&b, {n}00 * MIB); cudaFree(&a + {n});" for n in range(2, 40))
    built = program(f"cudaMalloc(&a, MIB);\n{lines}\nreturn 1;")
    short, long = (sim.run(f"--limit 100M {flag}", built) for flag in ("", "--verbose"))
    assert len(short.stderr.splitlines()) <= 30
    assert "which alone is more than the 100 MiB" in "".join(short.stderr.splitlines()[:10])
    assert "and 35 more; --verbose lists them" in short.stderr
    assert (long.stderr.count("  refused"), long.stderr.count("  finding")) == (38, 38)


def test_fail_on_oom_passes_over_other_errors(sim):
    codes = [
        sim.steps(f"--fail-on oom --fail alloc:error={error}", "take=1").code
        for error in ("oom", "unknown")
    ]
    assert codes == [1, 0]


def test_a_sweeps_summary_is_short_and_starts_with_what_failed(sim, program):
    lines = [f"if (cudaMalloc(&a, {n})) return 1; else cudaFree(a);" for n in range(1, 20)]
    built = program("\n".join([*lines, "if (cudaMalloc(&a, 99)) abort();"]))
    short, long = (sim.sweep(flag, built).lines for flag in ("", "--verbose"))
    assert (len(short) <= 30 < len(long), short[1].split()[0]) == (True, "CRASH")
    assert "and 19 more sites; --verbose lists every trial" in short
