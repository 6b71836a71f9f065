"""What fails a run whatever its exit code."""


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
