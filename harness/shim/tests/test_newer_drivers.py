"""What only a real driver offers, tried on one that grants every request."""

import sys

import pytest

DRIVER = """
    #include <stddef.h>
    #include <string.h>
    typedef unsigned long long handle;
    static handle last = 1ull << 40, pool_bytes, graph_bytes;
    int cuInit() { return 0; }
    int cuDeviceGetCount(int *count) { *count = 1; return 0; }
    int cuDeviceTotalMem_v2(size_t *bytes) { *bytes = 80ull << 30; return 0; }
    int cuCtxGetDevice(int *device) { *device = 0; return 0; }
    int cuCtxGetCurrent(handle *context) { *context = 8; return 0; }
    int cuStreamSynchronize() { return 0; }
    int cuMemCreate(handle *made) { *made = ++last; return 0; }
    int cuMemPoolCreate(handle *made) { *made = ++last; return 0; }
    int cuMemPoolTrimTo() { return 0; }
    int cuMemPoolGetAttribute(handle pool, int which, handle *to) { *to = pool_bytes; return 0; }
    int cuMemAllocFromPoolAsync(handle *made, size_t bytes) {
        *made = ++last; pool_bytes += bytes; return 0;
    }
    int cuGraphAddNode_v3() { return 0; }
    int cuGraphUpload() { graph_bytes = 8ull << 30; return 0; }
    int cuGraphLaunch() { return 0; }
    int cuDeviceGraphMemTrim() { graph_bytes = 0; return 0; }
    int cuDeviceGetGraphMemAttribute(int device, int which, handle *to) {
        *to = graph_bytes; return 0;
    }
    static int future(int a, int b, int c, int d, int e, int f, int g, int h) { return h - a; }
    int cuGetProcAddress_v2(const char *name, void **function) { *function = future; return 0; }
"""
BEFORE = """
    #include <cuda.h>
    #include <dlfcn.h>
    #define CALL(name, ...) ((int (*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
    #define HUGE (8ul << 30)"""
# The command line, but for its look in /dev.
LAUNCH = """
import sys, vramlab.cli, vramlab.machine.backend as backend
backend._why_no_gpu = lambda: None
sys.exit(vramlab.cli.main())"""
PINNED, MANAGED = 1, 2
NOWHERE, DEVICE, HOST, LOCALITY_DOMAIN, FUTURE = 0, 1, 2, 6, 99


@pytest.fixture
def run_on_it(sim, program, compile_source):
    driver = compile_source("driver.so", DRIVER, "-Wl,-Bsymbolic,--as-needed", runtime=None)
    driver.rename(sim.folder / "libcuda.so.1")
    sim.backend, sim.command = "gpu", [sys.executable, "-c", LAUNCH]

    def run(body):
        built = program(f"cuInit(0); {body}", BEFORE, "-D_GNU_SOURCE", "-Wl,--as-needed")
        return sim.run("--limit 1G", built, env={"LD_LIBRARY_PATH": str(sim.folder)})

    return run


def test_only_the_hosts_memory_is_free_of_the_limit(run_on_it):
    pools = {
        (PINNED, DEVICE): 2,
        (MANAGED, NOWHERE): 2,
        (MANAGED, HOST): 2,
        (PINNED, LOCALITY_DOMAIN): 2,
        (PINNED, FUTURE): 2,
        (PINNED, HOST): 0,
    }
    physical = {DEVICE: 2, LOCALITY_DOMAIN: 2, FUTURE: 2, HOST: 0}
    body = "".join(
        f"""cuMemPoolCreate(&a, &(CUmemPoolProps){{{kind}, 0, {{{where}}}}});
            printf("%d ", cuMemAllocFromPoolAsync(&b, HUGE, a, 0));"""
        for kind, where in pools
    )
    for where in physical:
        domain = (where == LOCALITY_DOMAIN) << 8
        body += f"""printf("%d ", cuMemCreate(&a, HUGE,
                        &(CUmemAllocationProp){{{PINNED}, 0, {{{where}, {domain}}}}}, 0));"""
    run = run_on_it(body)
    assert [*map(int, run.stdout.split())] == [*pools.values(), *physical.values()], run.stderr


def test_a_graph_built_with_the_third_form_of_add_node_is_charged(run_on_it):
    run = run_on_it("""
        CUgraphNodeParams node = {CU_GRAPH_NODE_TYPE_MEM_ALLOC};
        CALL(cuGraphAddNode_v3, &a, 16l, NULL, NULL, 0l, &node);
        printf("%d", cuGraphLaunch((CUgraphExec)32, 0));""")
    assert run.stdout == "2", run.stderr


@pytest.mark.parametrize(
    ("use", "code"), [("", 0), ('printf("%d", call(1, 2, 3, 4, 5, 6, 7, 43));', 3)]
)
def test_a_later_form_of_an_intercepted_call_is_reported_once_it_is_used(run_on_it, use, code):
    run = run_on_it(f"""
        int (*call)(long, long, long, long, long, long, long, long);
        cuGetProcAddress("cuMemAlloc", &call, 14000, 0, NULL);
        cuMemCreate(&a, MIB, &(CUmemAllocationProp){{1, 0, {{1}}}}, 0);
        {use}""")
    assert (run.code, run.stdout) == (code, "42" if use else ""), run.stderr
    assert ("cuMemAlloc of CUDA 14.0, which is newer" in run.stderr) == bool(use)
