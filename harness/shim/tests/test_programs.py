"""Programs as people build them."""

import subprocess

import pytest

FILL = """
#include <cuda_runtime_api.h>
#include <stdio.h>
void fill(void) {
    void *block;
    int count = 0;
    while (count < 99 && cudaMalloc(&block, 16 << 20) == cudaSuccess) count++;
    printf("%d\\n", count);
}
"""
MAIN = FILL + "int main(void) { fill(); }"
ON_LOAD = FILL + "__attribute__((constructor)) static void on_load(void) { fill(); }"
LOADER = "#include <dlfcn.h>\nint main(int n, char **a) { return !dlopen(a[1], RTLD_NOW); }"


@pytest.fixture
def nvidia_library(cuda_include):
    def find(name):
        return next(
            path
            for path in (cuda_include.parent / folder / name for folder in ("lib64", "lib"))
            if path.exists()
        )

    return find


@pytest.fixture
def static_runtime(nvidia_library):
    return nvidia_library("libcudart_static.a")


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-no-pie", "-O2", "-Wl,--gc-sections"],
        ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"],
        ["-fsanitize=address"],
    ],
)
def test_a_static_runtime_is_reached(vramlab, compile_source, static_runtime, flags):
    program = compile_source("static", MAIN, *flags, runtime=static_runtime)
    run = vramlab.run(
        "--limit 256M", program, env={"ASAN_OPTIONS": "protect_shadow_gap=0:detect_leaks=0"}
    )
    assert (run.code, run.lines) == (0, ["16"]), run.stderr


def test_a_static_runtime_in_a_library_loaded_later_is_reached_before_its_constructors(
    vramlab, compile_source, static_runtime
):
    library = compile_source("late.so", ON_LOAD, runtime=static_runtime)
    run = vramlab.run("--limit 256M", compile_source("loader", LOADER, runtime=None), library)
    assert (run.code, run.lines) == (0, ["16"]), run.stderr


def test_cuda_calls_in_a_needed_librarys_constructor_are_seen(
    vramlab, compile_source, static_runtime
):
    library = compile_source("early.so", ON_LOAD, runtime=static_runtime)
    program = compile_source(
        "empty", "int main(void) {}", "-Wl,--no-as-needed", library, runtime=None
    )
    run = vramlab.run("--limit 256M", program)
    assert (run.code, run.lines) == (0, ["16"]), run.stderr


def test_a_real_runtime_on_the_programs_own_search_path_is_no_way_around(
    vramlab, compile_source, nvidia_library
):
    runtime = nvidia_library("libcudart.so.13")
    program = compile_source(
        "shared", MAIN, f"-Wl,--disable-new-dtags,-rpath,{runtime.parent}", runtime=runtime
    )
    assert vramlab.run("--limit 256M", program).lines == ["16"]


def test_a_stripped_static_runtime_is_reached_on_a_gpu(gpu, compile_source, static_runtime):
    run = gpu.run("--limit 256M", compile_source("stripped", MAIN, "-s", runtime=static_runtime))
    assert (run.code, run.lines) == (0, ["16"])


@pytest.mark.parametrize("how", ["--strip-all", "--strip-unneeded", "--discard-all"])
def test_a_stripped_static_runtime_is_refused_by_the_simulator(
    sim, compile_source, static_runtime, how
):
    program = compile_source("stripped", MAIN, runtime=static_runtime)
    subprocess.run(["strip", how, program], check=True)
    run = sim.run("--allow-unexercised", program)
    assert run.code == 3
    assert "stripped has a static CUDA runtime" in run.stderr
    assert "-cudart shared" in run.stderr


def test_a_library_that_the_simulator_cannot_run_is_named(sim, compile_source):
    source = """int cuGetExportTable(void **, void *);
        int start(void) { void *table; return cuGetExportTable(&table, &table) != 0; }"""
    library = compile_source("libnppc.so", source, runtime=None)
    main = "int cuInit(int), start(void); int main(void) { cuInit(0); return start(); }"
    run = sim.run("", compile_source("images", main, library, runtime=None))
    assert run.code == 3
    assert "cannot run NVIDIA's libnppc" in run.stderr
    assert "--backend gpu" in run.stderr


def test_an_unimplemented_call_fails_and_is_named(sim):
    run = sim.steps("--allow-unexercised", "graphics last-error")
    assert (run.code, run.lines) == (3, ["801", "801"])
    assert run.result["unimplemented"] == ["cudaGraphicsUnregisterResource"]


def test_a_call_that_is_not_intercepted_passes_through(gpu):
    run = gpu.steps("", "graphics")
    assert run.code == 0
    assert run.lines != ["801"]  # the driver's own answer, not "not supported"


def test_the_users_own_preload_sits_above_ours(vramlab, compile_source):
    text = """#define _GNU_SOURCE
        #include <dlfcn.h>
        int cuMemAlloc_v2(void *block, unsigned long bytes) {
            return ((int (*)(void *, unsigned long))dlsym(RTLD_NEXT, __func__))(block, 2 * bytes);
        }"""
    preload = compile_source("doubler.so", text, runtime=None)
    steps = f"LD_PRELOAD={preload}:$LD_PRELOAD steps start driver fill={16 << 20}"
    assert vramlab.run("--limit 256M", "sh", "-c", steps).lines == ["8 then 2"]


def test_a_library_with_much_thread_local_storage_still_loads(vramlab, compile_source):
    text = '__thread char cache[6000] __attribute__((tls_model("initial-exec")));\n'
    library = compile_source("tls.so", text + "char *use(void) { return cache; }", runtime=None)
    program = compile_source("shared", MAIN, "-Wl,--no-as-needed", library)
    assert vramlab.run("--limit 256M", program).lines == ["16"]
