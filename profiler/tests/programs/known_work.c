/* known_work ROUNDS [ENDING]: work whose every operation is known, on several threads and streams.
 *
 * In each round, each thread allocates, sets, copies up, launches, copies down and frees. The
 * sizes and the kernel's grid are the round's number, counted over all threads from 1. Then a graph
 * of three kernels is launched twice. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, NODES = 3, REPLAYS = 2 };

#define CHECK(call) check((int)(call), #call)
static void check(int result, const char *call) {
    if (!result) return;
    fprintf(stderr, "%s gave %d\n", call, result);
    exit(7);
}

static CUfunction step, node;
static unsigned rounds;

static void launch(CUfunction kernel, unsigned grid, cudaStream_t stream) {
    CHECK(cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream, NULL, NULL));
}

static void do_round(unsigned number, void *host, cudaStream_t stream) {
    void *block = NULL;
    if (cudaMalloc(&block, number) != cudaSuccess) return;
    CHECK(cudaMemsetAsync(block, 1, number, stream));
    CHECK(cudaMemcpyAsync(block, host, number, cudaMemcpyHostToDevice, stream));
    launch(step, number, stream);
    CHECK(cudaMemcpyAsync(host, block, number, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaFree(block));
}

static void *work(void *argument) {
    const unsigned thread = (unsigned)(uintptr_t)argument;
    char name[32];
    cudaStream_t stream = NULL;
    void *host = NULL;
    snprintf(name, sizeof name, "worker %u", thread);
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaMallocHost(&host, (size_t)THREADS * rounds));
    nvtxRangePushA(name);
    for (unsigned round = 1; round <= rounds; round++)
        do_round(thread * rounds + round, host, stream);
    nvtxRangePop();
    CHECK(cudaFreeHost(host));
    CHECK(cudaStreamDestroy(stream));
    return NULL;
}

static void replay_a_graph(void) {
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    nvtxRangePushA("building");
    for (unsigned grid = 1; grid <= NODES; grid++) launch(node, grid, stream);
    nvtxRangePop();
    usleep(getenv("LINGER_IN_CAPTURE") ? 600000 : 0);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < REPLAYS; i++) CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
}

static void end_by(const char *ending) {
    if (!strcmp(ending, "segv")) raise(SIGSEGV);
    if (!strcmp(ending, "abort")) abort();
    if (!strcmp(ending, "term")) raise(SIGTERM);
    if (!strcmp(ending, "_exit")) _exit(0);
    if (!strcmp(ending, "unfinished")) launch(step, 1U << 26, NULL);
    if (!strcmp(ending, "kill")) {
        puts("done");
        fflush(stdout);
        if (getchar() == EOF) raise(SIGKILL);
    }
}

int main(int count, char **arguments) {
    static const char code[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                               ".visible .entry _Z4stepv() {\n  ret;\n}\n"
                               ".visible .entry node() {\n  ret;\n}\n";
    CUmodule module = NULL;
    pthread_t threads[THREADS];
    rounds = count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : 1;
    const nvtxRangeId_t whole = nvtxRangeStartA("whole");
    CHECK(cudaSetDevice(0));
    CHECK(cuModuleLoadData(&module, code));
    CHECK(cuModuleGetFunction(&step, module, "_Z4stepv"));
    CHECK(cuModuleGetFunction(&node, module, "node"));
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i));
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    replay_a_graph();
    nvtxRangeEnd(whole);
    end_by(count > 2 ? arguments[2] : "");
    return 0;
}
