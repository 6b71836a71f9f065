"""Calls that new versions of PyTorch and of CUDA bring."""

import pytest


def test_the_drivers_log_takes_callbacks_and_stays_empty(sim, program):
    body = r"""
        CUlogsCallbackHandle handle;
        char text[8] = "x";
        size_t bytes = sizeof text;
        printf("%d ", cuLogsRegisterCallback((CUlogsCallback)abort, 0, &handle));
        printf("%d ", cuLogsRegisterCallback(0, 0, 0));
        printf("%d ", cudaMalloc(&a, -1));
        printf("%d ", cudaLogsDumpToMemory(0, text, &bytes, 0));
        printf("%zu '%s' ", bytes, text);
        printf("%d ", cuLogsUnregisterCallback(handle));
        printf("%d\n", cuLogsUnregisterCallback(handle));"""
    run = sim.run("", program(body, "#include <cuda.h>"))
    assert (run.code, run.lines) == (0, ["0 1 2 0 0 '' 0 1"]), run.stderr


def test_graph_memory_keeps_each_high_water_mark_until_it_is_reset(sim, program):
    show = r"""
        static void show(void) {
            for (int attribute = 0; attribute < 4; attribute++) {
                size_t bytes = 1;
                cudaDeviceGetGraphMemAttribute(0, attribute, &bytes);
                printf("%zu%c", bytes / MIB, attribute < 3 ? ' ' : '\n');
            }
        }"""
    body = r"""
        cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t executable;
        size_t zero = 0, one = 1;
        cudaStreamCreate(&stream);
        cudaStreamBeginCapture(stream, 0);
        cudaMallocAsync(&a, 40 * MIB, stream);
        cudaFreeAsync(a, stream);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&executable, graph, 0);
        cudaGraphLaunch(executable, stream);
        cudaStreamSynchronize(stream);
        show();
        cudaDeviceGraphMemTrim(0);
        show();
        cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero);
        show();
        return cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &one) != 1;"""
    run = sim.run("", program(body, show))
    assert (run.code, run.lines) == (0, ["64 64 64 64", "0 64 0 64", "0 0 0 64"]), run.stderr


def test_nvml_says_that_there_is_no_fabric(sim, program):
    body = r"""
        void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        int (*start)() = dlsym(nvml, "nvmlInit_v2");
        int (*find)() = dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2");
        int (*ask)() = dlsym(nvml, "nvmlDeviceGetGpuFabricInfoV");
        unsigned info[10] = {36 | 2 << 24, [7] = 3, [9] = 77};
        start(), find(0, &a);
        printf("%d ", ask(a, info));
        printf("%u %u\n", info[7], info[9]);
        return cudaMalloc(&a, 1);"""
    run = sim.run("", program(body, "#include <dlfcn.h>"))
    assert (run.code, run.lines) == (0, ["0 0 77"]), run.stderr


NEWER = """
    #include <dlfcn.h>
    #define CALL(name, ...) ((int (*)())dlsym(RTLD_DEFAULT, #name))(__VA_ARGS__)
    static void say(void *text) { puts(text); }"""


def test_calls_from_after_13_0_work_or_say_that_they_are_missing(sim, program):
    body = r"""
        struct cudaMemcpyAttributes in_order = {cudaMemcpySrcAccessOrderStream};
        char text[8] = "";
        cudaMalloc(&a, 8);
        CALL(cudaMemcpyWithAttributesAsync, a, "copied", 7ul, &in_order, NULL);
        cudaMemcpy(text, a, 7, cudaMemcpyDefault);
        CALL(cudaLaunchHostFunc_v2_ptsz, NULL, say, text, 0);
        cudaDeviceSynchronize();
        int domains = 0;
        if (cudaDeviceGetAttribute(&domains, 149, 0) || domains != 1) return 1;
        if (getenv("MORE")) CALL(cudaGraphGetId, NULL, NULL);"""
    built = program(body, NEWER, "-D_GNU_SOURCE")
    run = sim.run("", built)
    assert (run.code, run.lines) == (0, ["copied"]), run.stderr
    assert sim.run("--fail stream.callback", built).lines == []
    run = sim.run("", built, env={"MORE": "1"})
    assert (run.code, "does not implement cudaGraphGetId;" in run.stderr) == (3, True), run.stderr


@pytest.mark.parametrize("binding", ["now", "lazy"])
@pytest.mark.parametrize("name", ["cudaFromTheFuture", "cuFromTheFuture"])
def test_an_import_that_we_do_not_know_matters_only_if_it_is_called(
    sim, program, compile_source, name, binding
):
    future = compile_source("libfuture.so", f"int {name}() {{ return 0; }}", runtime=None)
    body = f'cudaMalloc(&a, 1); if (getenv("CALL")) printf("%d", {name}());'
    built = program(body, f"int {name}();", f"-Wl,-z,{binding}", future)
    run = sim.run("", built, env={"CALL": "1"})
    assert (run.code, run.stdout) == (0, "0"), "the program's own function keeps its name"
    assert "unknown to vramlab" not in sim("doctor", built).stdout

    compile_source("libfuture.so", "", runtime=None)
    assert sim.run("", built).code == 0
    assert f"imports {name}, unknown to vramlab" in sim("doctor", built).stdout
    run = sim.run("", built, env={"CALL": "1"})
    assert (run.code, run.stdout) == (3, "801")
    assert f"{name} (which is not in CUDA 13." in run.stderr


def test_a_static_runtimes_unknown_function_is_named_and_the_programs_own_is_kept(
    sim, compile_source
):
    functions = "cudaOwnCheck main __cudaRegisterFatBinary cudaFromTheFuture cudaMalloc"
    bodies = dict.fromkeys(functions.split(), "return 7;")
    bodies["main"] = 'printf("%d %d", cudaOwnCheck(), cudaFromTheFuture()); return 0;'
    text = "int cudaFromTheFuture();" + "".join(
        f"int {name}() {{ {body} }}" for name, body in bodies.items()
    )
    built = compile_source(
        "static", f"#include <stdio.h>\n{text}", "-falign-functions=16", runtime=None
    )
    run = sim.run("", built)
    assert (run.code, run.stdout) == (3, "7 801"), run.stderr
    assert "cudaFromTheFuture (which is not" in run.stderr
