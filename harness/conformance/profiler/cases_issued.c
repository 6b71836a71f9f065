/* Real work on the back end, through its CUPTI. The list of what was issued is the truth. */
#include "conformance/framework/device.h"
#include "fixture.h"

#include <inttypes.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 12, NODES = 3, REPLAYS = 2, LARGEST = 1 << 16 };
enum { KEYS = THREADS * ROUNDS + NODES };

/* An operation is known by its type and a key: a kernel's grid, or the bytes of the rest. */
typedef struct issued {
    uint64_t thread;
    unsigned calls, records;
} issued;

static const uint32_t types[] = {VL_PROFILE_KERNEL, VL_PROFILE_MEMCPY_H2D, VL_PROFILE_MEMCPY_D2H,
                                 VL_PROFILE_MEMSET, VL_PROFILE_MEMORY_ALLOC};
static issued truth[VL_COUNT(types)][KEYS + 1];
static CUfunction kernel;
static CUcontext context;
static void *pinned;

static void launch(CUstream stream, unsigned key) {
    MUST_WORK(cuLaunchKernel(kernel, key, 1, 1, 32, 1, 1, 0, stream, NULL, NULL));
}

static void replay_a_graph(CUstream stream) {
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    MUST_WORK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (unsigned key = KEYS - NODES + 1; key <= KEYS; key++) {
        launch(stream, key);
        truth[0][key] = (issued){thread_here(), 1, REPLAYS};
    }
    MUST_WORK(cuStreamEndCapture(stream, &graph));
    MUST_WORK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < REPLAYS; i++) MUST_WORK(cuGraphLaunch(executable, stream));
    MUST_WORK(cuStreamSynchronize(stream));
    MUST_WORK(cuGraphExecDestroy(executable));
    MUST_WORK(cuGraphDestroy(graph));
}

static void issue(size_t thread) {
    CUstream stream = NULL;
    char *own = (char *)pinned + thread * LARGEST;
    MUST_WORK(cuCtxSetCurrent(context));
    MUST_WORK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (unsigned key = (unsigned)thread * ROUNDS + 1; key <= (thread + 1) * ROUNDS; key++) {
        CUdeviceptr block = 0;
        MUST_WORK(cuMemAlloc(&block, key));
        MUST_WORK(cuMemsetD8Async(block, 1, key, stream));
        MUST_WORK(cuMemcpyHtoDAsync(block, own, key, stream));
        launch(stream, key);
        MUST_WORK(cuMemcpyDtoHAsync(own, block, key, stream));
        MUST_WORK(cuStreamSynchronize(stream));
        MUST_WORK(cuMemFree(block));
        for (size_t type = 0; type < VL_COUNT(types); type++)
            truth[type][key] = (issued){thread_here(), 1, types[type] != VL_PROFILE_MEMORY_ALLOC};
    }
    if (!thread) replay_a_graph(stream);
    MUST_WORK(cuStreamDestroy(stream));
}

static uint64_t key_of(const vl_profile_event *event) {
    if (event->type == VL_PROFILE_KERNEL) return event->details.kernel.grid[0];
    const bool is_copy =
        event->type == VL_PROFILE_MEMCPY_H2D || event->type == VL_PROFILE_MEMCPY_D2H;
    return is_copy ? event->details.copy.bytes : event->details.memory.bytes;
}

static void expect_tied(const vl_profile_event *record, const issued *expected) {
    const vl_profile_event *call = call_event(record->correlation_id);
    const bool is_node = expected->records == REPLAYS;
    EXPECT(call->thread == expected->thread &&
               (is_node ? call->type == VL_PROFILE_GRAPH
                        : call->type == record->type && key_of(call) == key_of(record)),
           "the record '%s' is tied to another call, '%s'", record->name, call->name);
    if (record->type == VL_PROFILE_KERNEL) SAME_TEXT(record->name, "idle");
}

static void cross_off(const vl_profile_event *event, issued (*left)[KEYS + 1]) {
    for (size_t type = 0; type < VL_COUNT(types); type++) {
        if (event->type != types[type]) continue;
        const uint64_t key = key_of(event) <= KEYS ? key_of(event) : 0;
        const bool is_call = event->source == VL_SOURCE_CALLBACK;
        unsigned *count = is_call ? &left[type][key].calls : &left[type][key].records;
        EXPECT((*count)--, "the %s '%s' appears more often than it was issued",
               is_call ? "call" : "record", event->name);
        if (!is_call) expect_tied(event, &truth[type][key]);
    }
}

static void expect_all_accounted_for(bool may_drop) {
    issued left[VL_COUNT(types)][KEYS + 1];
    memcpy(left, truth, sizeof left);
    for (size_t i = 0; i < seen_count; i++) cross_off(&seen[i].event, left);
    uint64_t missing = 0;
    for (size_t type = 0; type < VL_COUNT(types); type++) {
        for (size_t key = 0; key <= KEYS; key++)
            missing += left[type][key].calls + left[type][key].records;
    }
    EXPECT(missing == all_dropped() && (may_drop || !missing),
           "%" PRIu64 " calls and records are missing, and %" PRIu64 " were counted as dropped",
           missing, all_dropped());
    if (may_drop && !missing) UNEXERCISED("nothing was dropped");
}

/* NVIDIA's wheels keep CUPTI beside the runtime, where a subject may not look. */
static vl_status start_with_wheel(vl_error *error) {
    static char path[PATH_MAX + 16];
    if (!realpath(text_of("%s/libcudart.so.13", vl_shim_session()->directory), path))
        return VL_ERR_NOT_FOUND;
    memcpy(strrchr(path, '/'), "/libcupti.so.13", sizeof "/libcupti.so.13");
    config.cupti_library = path;
    ops.destroy(profiler);
    create_profiler();
    return ops.start(profiler, error);
}

static void trace_real_work(bool may_drop) {
    static const char module_text[] =
        ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry idle() {\n  ret;\n}\n";
    CUmodule module = NULL;
    start_cuda();
    context = current_context();
    MUST_WORK(cuModuleLoadData(&module, module_text));
    MUST_WORK(cuModuleGetFunction(&kernel, module, "idle"));
    MUST_WORK(cuMemAllocHost(&pinned, (size_t)THREADS * LARGEST));
    config.kinds = vl_profiler_defaults().kinds;
    config.devices = NULL;
    if (!is_simulated()) config.cupti_library = NULL;
    create_profiler();
    for (int run = 1; run <= 2; run++) {
        vl_error error = {0};
        set_activity("in trace %d of 2", run);
        on_threads(THREADS, issue); /* untraced */
        vl_status status = ops.start(profiler, &error);
        if (status == VL_ERR_NOT_FOUND) status = start_with_wheel(&error);
        if (status == VL_ERR_NOT_FOUND) UNEXERCISED("there is no CUPTI: %s", error.message);
        EXPECT(status == VL_OK, "start gave %s: %s", vl_status_name(status), error.message);
        on_threads(THREADS, issue);
        EXPECT(ops.stop(profiler, &error) == VL_OK, "stop failed: %s", error.message);
        read_export();
        expect_all_accounted_for(may_drop);
    }
}

static void as_delivered(void) { trace_real_work(false); }

static void need_simulator(vl_cupti_delivery delivery) {
    if (!is_simulated()) UNSUPPORTED("only the simulated CUPTI delivers to order");
    vl_cupti_set_delivery(&delivery);
}

static void late_and_shuffled(void) {
    need_simulator((vl_cupti_delivery){
        .late = true, .only_if_forced = true, .on_own_thread = true, .shuffle = 7});
    trace_real_work(false);
}

static void partly_lost(void) {
    need_simulator((vl_cupti_delivery){.drop_every = 5});
    trace_real_work(true);
}

static void over_the_limit(void) {
    config.max_records = 50;
    config.buffer_bytes = 1024;
    trace_real_work(true);
}

#define RULE                                                                                       \
    "Of work on several threads and streams, with a graph, each operation appears once and is "    \
    "tied to its call, or is counted as dropped."

const test_case issued_cases[] = {{"prof.trace.issued", MUST, ALWAYS, as_delivered, RULE},
                                  {"prof.trace.issued/late", MUST, ALWAYS, late_and_shuffled, RULE},
                                  {"prof.trace.issued/lost", MUST, ALWAYS, partly_lost, RULE},
                                  {"prof.trace.issued/limited", MUST, ALWAYS, over_the_limit, RULE},
                                  {0}};
