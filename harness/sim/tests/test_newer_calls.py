"""Calls that PyTorch makes from 2.14 on."""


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
        cudaStream_t stream; cudaGraph_t graph; cudaGraphExec_t executable; size_t zero = 0, one = 1;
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
