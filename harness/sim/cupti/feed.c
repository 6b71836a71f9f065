/* Turns the simulator's calls and work into callbacks and records. No device time passes there, so
 * the work of a call shares out the host time that the call took. */
#include "interfaces/model_tracing.h"
#include "simulated.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* What the model has reported, to be passed on once its lock is free. */
typedef struct report {
    vl_traced_work work;
    uint64_t made_node, original_node;
} report;

typedef struct traced_call {
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    uint64_t scratch, start_ns;
    report *reports, only;
    size_t count;
} traced_call;

typedef __typeof__(&vl_shim_interpose) interposer;

static struct {
    __typeof__(&vl_model_kernel_name) kernel_name;
    __typeof__(&vl_model_context_device) context_device;
    __typeof__(&vl_model_current_context) current_context;
} model;

static _Atomic uint32_t correlation_ids;
static _Thread_local traced_call *under_way;

int device_of_simulated_context(const void *context) {
    return model.context_device ? model.context_device(context) : -1;
}

static void add_report(report added) {
    traced_call *call = under_way;
    if (!call) return;
    if (call->count && !(call->count & (call->count - 1))) { /* it is full at each power of two */
        call->reports = must_have(
            reallocarray(call->count == 1 ? NULL : call->reports, 2 * call->count, sizeof added));
        call->reports[0] = call->only;
    }
    call->reports[call->count++] = added;
}

static void on_work(const vl_traced_work *work) { add_report((report){.work = *work}); }

static void on_node(uint64_t node, uint64_t original) {
    add_report((report){.made_node = node, .original_node = original});
}

static const void *parameter(const traced_call *call, size_t position) {
    return ((const void *const *)call->data.functionParams)[position];
}

static bool is_named(const traced_call *call, const char *start) {
    return !strncmp(call->data.functionName, start, strlen(start));
}

static void enter_call(traced_call *call, CUpti_CallbackId id, const char *name,
                       const void *given) {
    void *context = model.current_context();
    *call = (traced_call){.id = id,
                          .data = {.callbackSite = CUPTI_API_ENTER,
                                   .functionName = name,
                                   .functionParams = given,
                                   .context = context,
                                   .contextUid = (uint32_t)(model.context_device(context) + 1),
                                   .correlationData = &call->scratch,
                                   .correlationId = ++correlation_ids},
                          .reports = &call->only};
    if (is_named(call, "cuLaunchKernel") || is_named(call, "cuLaunchCooperativeKernel"))
        call->data.symbolName =
            model.kernel_name(parameter(call, is_named(call, "cuLaunchKernelEx")));
    tell_of_call(id, &call->data);
    call->start_ns = clock_now();
    under_way = call;
}

#define IDS()                                                                                      \
    .start = start, .end = end, .deviceId = work->device, .contextId = work->device + 1,           \
    .streamId = work->stream, .correlationId = call->data.correlationId,                           \
    .graphNodeId = work->node, .graphId = work->node ? id_of_graph(parameter(call, 0)) : 0

static uint8_t copy_kind(const vl_traced_work *work) {
    const bool from_host =
        work->from.kind == VL_PROFILE_PAGEABLE || work->from.kind == VL_PROFILE_PINNED;
    const bool to_host = work->to.kind == VL_PROFILE_PAGEABLE || work->to.kind == VL_PROFILE_PINNED;
    if (from_host)
        return to_host ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOH : CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    if (to_host) return CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
    return work->from.kind == work->to.kind && work->from.device != work->to.device
               ? CUPTI_ACTIVITY_MEMCPY_KIND_PTOP
               : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
}

static any_record record_of(const traced_call *call, const vl_traced_work *work, uint64_t start,
                            uint64_t end) {
    const uint8_t async = !work->blocking;
    if (work->kind == VL_TRACED_KERNEL)
        return (any_record){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                       IDS(),
                                       .name = work->name,
                                       .gridX = (int32_t)work->grid[0],
                                       .gridY = (int32_t)work->grid[1],
                                       .gridZ = (int32_t)work->grid[2],
                                       .blockX = (int32_t)work->block[0],
                                       .blockY = (int32_t)work->block[1],
                                       .blockZ = (int32_t)work->block[2],
                                       .dynamicSharedMemory = (int32_t)work->shared_bytes}};
    if (work->kind == VL_TRACED_MEMSET)
        return (any_record){.fill = {.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                     IDS(),
                                     .bytes = work->bytes,
                                     .flags = async,
                                     .memoryKind = (uint16_t)work->to.kind}};
#define COPY_FIELDS                                                                                \
    IDS(), .copyKind = copy_kind(work), .srcKind = (uint8_t)work->from.kind,                       \
        .dstKind = (uint8_t)work->to.kind, .flags = async, .bytes = work->bytes
    if (copy_kind(work) != CUPTI_ACTIVITY_MEMCPY_KIND_PTOP)
        return (any_record){.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY, COPY_FIELDS}};
    return (any_record){.peer_copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                      COPY_FIELDS,
                                      .srcDeviceId = work->from.device,
                                      .dstDeviceId = work->to.device}};
}

static void record_wait(const traced_call *call, uint64_t end) {
    static const char *const waits[] = {"cuEventSynchronize", "cuStreamWaitEvent",
                                        "cuStreamSynchronize", "cuCtxSynchronize"};
    for (unsigned i = 0; i < VL_COUNT(waits); i++) {
        if (is_named(call, waits[i]))
            vl_cupti_add_record(&(CUpti_ActivitySynchronization2){
                .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                .type = (CUpti_ActivitySynchronizationType)(i + 1),
                .start = call->start_ns,
                .end = end,
                .correlationId = call->data.correlationId,
                .contextId = call->data.contextUid,
                .streamId = UINT32_MAX});
    }
}

static CUresult leave_call(traced_call *call, CUresult result) {
    const uint64_t took = clock_now() - call->start_ns;
    under_way = NULL;
    for (size_t i = 0; i < call->count; i++) {
        const report *next = &call->reports[i];
        if (next->made_node) {
            vl_cupti_make_node(0, next->made_node, 0, next->original_node);
            continue;
        }
        const any_record record =
            record_of(call, &next->work, call->start_ns + took * i / call->count,
                      call->start_ns + took * (i + 1) / call->count);
        vl_cupti_add_record(&record);
    }
    if (call->count > 1) free(call->reports);
    if (result == CUDA_SUCCESS) record_wait(call, call->start_ns + took);
    call->data.callbackSite = CUPTI_API_EXIT;
    call->data.functionReturnValue = &result;
    tell_of_call(call->id, &call->data);
    return result;
}

#include "traced_calls.inc"

static void attach(void) {
    static const vl_model_tracer tracer = {on_work, on_node};
    void *shim = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
#define FIND(name) ((__typeof__(&(name)))(shim ? dlsym(shim, #name) : NULL))
    __typeof__(&vl_model_trace) trace = FIND(vl_model_trace);
    if (trace) {
        model.kernel_name = FIND(vl_model_kernel_name);
        model.context_device = FIND(vl_model_context_device);
        model.current_context = FIND(vl_model_current_context);
        trace(&tracer);
        interpose_all(FIND(vl_shim_interpose));
    }
    dlerror();
}

void feed_from_simulator(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
}
