"""What a read of skipped work does to a verdict. The programs set states through the model."""

import pytest

MODEL = """
#include <cuda.h>
#include <dlfcn.h>
enum { NUMBER = 1, SIZE = 4 };
static void skip(void *block, size_t bytes) {
    void (*poke)(void *, size_t, void *, int, const char *) = dlsym(RTLD_DEFAULT, "vl_model_poke");
    poke(block, bytes, NULL, 3, "some skipped work");
}
static void guess(int kind) {
    void (*report)(int, const char *) = dlsym(RTLD_DEFAULT, "vl_model_report_read");
    report(kind, "all is well");
}
static char host[64];
"""


@pytest.fixture
def run(sim, program):
    return lambda body, flags="": sim.run(flags, program(body, MODEL))


def line_of(sim, text):
    lines = (sim.folder / "program.c").read_text().splitlines()
    return f"program.c:{next(n for n, line in enumerate(lines, 1) if text in line)}"


READS = """
    cudaMalloc(&a, 64), cudaMalloc(&b, 64);
    skip((char *)a + 63, 1);
    cudaMemcpy(b, a, 64, cudaMemcpyDefault);
    cudaMemcpy(host, b, COUNT, cudaMemcpyDefault);
"""


def test_one_uncomputed_byte_that_reaches_the_host_is_exit_3_with_its_line(sim, run):
    assert run(READS.replace("COUNT", "63")).code == 0
    done = run(READS.replace("COUNT", "64"), "--no-stacks")
    (obstacle,) = done.result["obstacles"]
    assert done.code == 3
    assert line_of(sim, "(host, b") in obstacle
    assert "some skipped work" in obstacle


def test_the_flag_accepts_such_reads_and_the_summary_still_shows_them(run):
    done = run(READS.replace("COUNT", "64"), "--allow-uncomputed")
    assert done.code == 0
    assert [(row["kind"], row["count"]) for row in done.result["guesses"]] == [("uncomputed", 1)]
    assert "--allow-uncomputed" in done.result["repro"]


@pytest.mark.parametrize("command", ["sweep", "fit"])
def test_no_other_command_passes_on_such_a_read(sim, program, command):
    done = sim.on_program(command, "", program(READS.replace("COUNT", "64"), MODEL))
    assert (done.code, "some skipped work" in done.stderr) == (3, True)


def test_skipped_work_on_managed_memory_counts_as_read(run):
    assert run("cudaMallocManaged(&a, 64, 1); skip(a, 64);").code == 3


@pytest.mark.parametrize(("call", "code"), [("cudaMalloc", 0), ("cudaMallocHost", 3)])
def test_a_kernel_that_cannot_be_read_may_write_pinned_memory(run, call, code):
    launch = "cuLaunchKernel((CUfunction)1, 1, 1, 1, 1, 1, 1, 0, 0, (void *[]){&a}, 0)"
    assert run(f"{call}(&a, 64); return {launch};").code == code


def test_a_library_call_that_spans_allocations_is_not_blamed_on_the_budget(sim, program, root):
    declarations = f"""{MODEL}#include "{root}/harness/interfaces/values.h"
        static void compute(void *const *memory, const void *parameters) {{}}"""
    body = """
        cudaMalloc(&a, 64);
        __typeof__(vl_model_submit_call) *submit = dlsym(RTLD_DEFAULT, "vl_model_submit_call");
        const vl_access used = {(uint64_t)a, 65, VL_UPDATES};
        submit(NULL, &(vl_library_call){"scal", &used, 1, compute});
        cudaMemcpy(host, a, 1, cudaMemcpyDefault);"""
    done = sim.run("", program(body, declarations))
    assert (done.code, "does not lie within one allocation" in done.stderr) == (3, True)


def test_another_process_sees_the_state_of_shared_memory(run):
    body = """
        cudaIpcMemHandle_t handle;
        int line[2], status;
        pipe(line);
        if (!fork()) {
            read(line[0], &handle, sizeof handle);
            cudaIpcOpenMemHandle(&b, handle, 1);
            return cudaMemcpy(host, b, COUNT, cudaMemcpyDefault);
        }
        cudaMalloc(&a, 64), cudaIpcGetMemHandle(&handle, a);
        skip((char *)a + 8, 1);
        write(line[1], &handle, sizeof handle);
        return wait(&status) < 0 || status;"""
    assert [run(body.replace("COUNT", count)).code for count in ("8", "9")] == [0, 3]


@pytest.mark.parametrize(
    ("body", "flags", "code"),
    [
        ("guess(NUMBER); guess(SIZE); cudaMalloc(&a, 1);", "", 0),
        ("guess(NUMBER); return 7;", "", 3),
        ("guess(NUMBER); return 7;", "--allow-uncomputed", 7),
        ("guess(NUMBER); pause();", "--timeout 0.3", 3),
        # A loss does not decide how much is asked for. A size does.
        ("guess(NUMBER); return cudaMalloc(&a, 4 * MIB);", "--limit 2M", 2),
        ("guess(SIZE); return cudaMalloc(&a, 4 * MIB);", "--limit 2M", 3),
        ("guess(SIZE); cudaMalloc(&a, 4 * MIB);", "--limit 2M --fail-on refusal", 3),
        ("guess(SIZE); return cudaMalloc(&a, 1);", "--fail alloc:nth=1", 2),
        ("cudaMalloc(&a, 4 * MIB); guess(NUMBER); return 7;", "--limit 2M", 3),
    ],
)
def test_a_failure_that_may_rest_on_a_guess_is_exit_3(sim, run, body, flags, code):
    done = run(body, flags)
    assert done.code == code, done.stderr
    assert done.stderr.count("  guessed ") == 1
    assert ("guessed that all is well" in done.stderr) == (code == 3)


def test_a_small_write_to_a_large_block_takes_little_of_the_data_limit(sim, program):
    built = program("""
        cudaMalloc(&a, 20480 * MIB);
        cudaMemcpy((char *)a + 9000 * MIB, "written", 8, cudaMemcpyDefault);
        char back[8];
        cudaMemcpy(back, (char *)a + 9000 * MIB, 8, cudaMemcpyDefault);
        puts(back);""")
    done = sim.run("", "sh", "-c", f"ulimit -d 1000000; exec {built}")
    assert (done.code, done.lines) == (0, ["written"])
