"""What fails a run whatever its exit code."""

import pytest


def test_native_code_can_report_a_finding(sim, program, root):
    before = f'#include "{root}/harness/core/findings.h"\n#include <dlfcn.h>'
    body = """
        cudaMalloc(&a, MIB); cudaFree(a);
        void (*report)(const vl_finding *) = dlsym(RTLD_DEFAULT, "vl_report_finding");
        report(&(vl_finding){"odd", "it was odd", .block = (uint64_t)a + 9});"""
    run = sim.run("", program(body, before, "-D_GNU_SOURCE"))
    (finding,) = run.result["findings"]
    assert (run.code, finding["kind"], finding["site"]) == (1, "odd", "program.c:16 (main)")
    assert finding["message"] == "it was odd (the block was made at program.c:14 (main))"


def kinds(run):
    return [finding["kind"] for finding in run.result["findings"]]


USES = [
    "cudaMemcpy(p, host, 64, cudaMemcpyHostToDevice)",
    "cudaMemcpyAsync(host, p + 512, 64, cudaMemcpyDeviceToHost, 0)",
    "cudaMemcpy(b, p + 64, 64, cudaMemcpyDeviceToDevice)",
    "cudaMemcpy2D(p, 64, host, 32, 32, 2, cudaMemcpyHostToDevice)",
    "cudaMemset(p + 1024, 0, 64)",
    "cudaMemset2DAsync(p, 64, 0, 32, 2, 0)",
]


@pytest.mark.parametrize(
    ("setup", "kind"),
    [
        ("", "null-pointer"),
        ("p += 300 * MIB;", "null-pointer"),
        ("cudaMalloc(&p, 8 * MIB); cudaFree(p);", "freed-pointer"),
        ("cudaMalloc(&p, 4096); cudaFree(p);", "freed-pointer"),  # `b` keeps its page
        ("cudaMallocAsync(&p, 4096, 0); cudaFreeAsync(p, 0);", "freed-pointer"),
        ("cudaMalloc(&p, 4096); cudaFree(p); cudaMalloc(&p, 8192);", None),
        ("cudaMallocAsync(&p, 4096, 0); cudaFreeAsync(p, 0); cudaMallocAsync(&p, MIB, 0);", None),
    ],
)
def test_a_bad_pointer_in_any_copy_or_memset_is_a_finding(vramlab, program, setup, kind):
    body = f"char *p = 0, host[64]; cudaMalloc(&b, 64); {setup} cudaMemset(0, 0, 0);\n"
    run = vramlab.run("", program(body + ";\n".join(USES) + "; cudaDeviceSynchronize();"))
    assert (run.code, kinds(run)) == ((1, [kind] * len(USES)) if kind else (0, [])), run.stderr


def test_a_null_pointer_on_the_host_is_a_finding_too(sim, program):
    body = """cudaMalloc(&a, 64); cudaMemcpy(0, a, 64, cudaMemcpyDeviceToHost);
        cudaMemcpy2D(a, 32, 0, 32, 32, 2, cudaMemcpyHostToDevice);"""
    assert kinds(sim.run("", program(body))) == ["null-pointer"] * 2


def test_a_copy_to_a_failed_allocation_fails_its_trial(vramlab, program):
    copy = "cudaMemcpy(a, &b, 8, cudaMemcpyHostToDevice); cudaFree(a);"
    assert vramlab.sweep("", program(f"cudaMalloc(&a, MIB); {copy}")).code == 1
    assert vramlab.sweep("", program(f"if (cudaMalloc(&a, MIB)) return 1; {copy}")).code == 0


STICKY = "--fail copy:nth=1,error=700,sticky"
COPY = "cudaMalloc(&a, 8); int error = cudaMemcpy(a, &b, 8, cudaMemcpyHostToDevice);"


@pytest.mark.parametrize(
    ("flags", "ending", "code", "found"),
    [
        (STICKY, "", 1, ["sticky-error"]),
        (STICKY, "_exit(0);", 1, ["sticky-error"]),
        (STICKY, "return 7;", 7, []),
        (STICKY, "cudaDeviceReset(); return cudaMalloc(&a, 8) == 46 ? 8 : 9;", 8, []),
        ("--fail copy:nth=1,error=700", "", 0, []),
    ],
)
def test_a_sticky_error_outlasts_a_reset_and_forbids_exit_0(
    vramlab, program, flags, ending, code, found
):
    run = vramlab.run(flags, program(COPY + ending))
    assert (run.code, kinds(run)) == (code, found)


def test_a_worker_that_is_relaunched_after_a_sticky_error_is_sound(sim, program):
    worker = program(COPY + "return error != 0;")
    assert sim.run(STICKY, "sh", "-c", f"{worker} || {worker}").code == 0


GRAPHS = """
cudaStream_t s;
cudaGraphExec_t captured(void **made, void *freed, int frees_own) {
    cudaGraph_t graph; cudaGraphExec_t executable;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    if (made) cudaMallocAsync(made, 256 * MIB, s);
    if (freed || frees_own) cudaFreeAsync(frees_own ? *made : freed, s);
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphDestroy(graph);
    return executable;
}
#define LAUNCH(graph) if (cudaGraphLaunch(graph, s) || cudaStreamSynchronize(s)) return 9;"""


@pytest.mark.parametrize(
    ("body", "leaked"),
    [
        ("LAUNCH(captured(&a, 0, 0))", 256 << 20),
        ("captured(&a, 0, 0);", 0),
        ("LAUNCH(captured(&a, 0, 1))", 0),
        ("LAUNCH(captured(&a, 0, 0)) cudaFree(a);", 0),
        ("LAUNCH(captured(&a, 0, 0)) captured(0, a, 0);", 256 << 20),
        (
            "void *x = captured(&a, 0, 0), *y = captured(0, a, 0);"
            "LAUNCH(x) LAUNCH(y) LAUNCH(x) LAUNCH(y)",
            0,
        ),
    ],
)
def test_a_graphs_memory_can_leak(vramlab, program, body, leaked):
    run = vramlab.run("--fail-on leak", program(f"cudaStreamCreate(&s); {body}", GRAPHS))
    assert (run.code, run.result["leaked_bytes"]) == (int(leaked > 0), leaked), run.stderr
    assert run.result["allocations_granted"] == 1
