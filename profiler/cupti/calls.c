#include "calls.h"

#include <cupti.h>

static bool succeeded(const ended_call *call) { return !call->event->failed; }

uint32_t device_of(const cupti_library *cupti, CUcontext context) {
    uint32_t device = 0;
    return context && cupti->cuptiGetDeviceId(context, &device) == CUPTI_SUCCESS ? device : 0;
}

static void generic(const ended_call *call) {
    call->event->type = VL_PROFILE_GENERIC;
    call->event->details.callback_id = call->id;
}

static void launch(const ended_call *call, vl_kernel_details shape) {
    const char *symbol = call->data->symbolName;
    call->event->type = VL_PROFILE_KERNEL;
    call->event->details.kernel = shape;
    if (symbol && *symbol) call->event->name = symbol;
}

static void launch_everywhere(const ended_call *call) {
    launch(call, (vl_kernel_details){.on_all_devices = true});
}

static void copy(const ended_call *call, uint32_t type, uint64_t bytes, bool async) {
    vl_profile_event *event = call->event;
    event->type = type;
    event->name = vl_profile_type_name(type);
    event->details.copy =
        (vl_copy_details){.bytes = bytes, .destination = event->device, .async = async};
}

static uint32_t direction(CUmemorytype from, CUmemorytype to) {
    if (from == CU_MEMORYTYPE_HOST && to == CU_MEMORYTYPE_DEVICE) return VL_PROFILE_MEMCPY_H2D;
    if (from == CU_MEMORYTYPE_DEVICE && to == CU_MEMORYTYPE_HOST) return VL_PROFILE_MEMCPY_D2H;
    return from == CU_MEMORYTYPE_DEVICE && to == from ? VL_PROFILE_MEMCPY_D2D
                                                      : VL_PROFILE_MEMCPY_OTHER;
}

static void copy_plane(const ended_call *call, const CUDA_MEMCPY2D *plane, bool async) {
    if (!plane) return;
    copy(call, direction(plane->srcMemoryType, plane->dstMemoryType),
         plane->WidthInBytes * plane->Height, async);
}

static void copy_box(const ended_call *call, const CUDA_MEMCPY3D *box, bool async) {
    if (!box) return;
    copy(call, direction(box->srcMemoryType, box->dstMemoryType),
         box->WidthInBytes * box->Height * box->Depth, async);
}

static void copy_to_peer(const ended_call *call, CUcontext from, CUcontext to, uint64_t bytes,
                         bool async) {
    copy(call, VL_PROFILE_MEMCPY_P2P, bytes, async);
    if (!succeeded(call)) return; /* the contexts may be nonsense */
    call->event->device = device_of(call->cupti, from);
    call->event->details.copy.destination = device_of(call->cupti, to);
}

static void copy_box_to_peer(const ended_call *call, const CUDA_MEMCPY3D_PEER *box, bool async) {
    if (!box) return;
    copy_to_peer(call, box->srcContext, box->dstContext,
                 box->WidthInBytes * box->Height * box->Depth, async);
}

static void copy_batch(const ended_call *call, const size_t *sizes, size_t count) {
    uint64_t bytes = 0;
    for (size_t i = 0; succeeded(call) && i < count; i++) bytes += sizes[i];
    copy(call, VL_PROFILE_MEMCPY_OTHER, bytes, true);
}

static void act_on_memory(const ended_call *call, uint32_t type, vl_memory_details details) {
    call->event->type = type;
    call->event->details.memory = details;
}

static void fill(const ended_call *call, uint64_t bytes, bool async) {
    act_on_memory(call, VL_PROFILE_MEMSET, (vl_memory_details){.bytes = bytes, .async = async});
    call->event->name = vl_profile_type_name(VL_PROFILE_MEMSET);
}

static void pin(const ended_call *call, uint32_t type, const void *start, uint64_t bytes,
                unsigned flags) {
    act_on_memory(call, type,
                  (vl_memory_details){.bytes = bytes, .address = (uintptr_t)start, .flags = flags});
}

/* The subject is a graph or an executable one. */
static void graph(const ended_call *call, CUgraph plain, CUgraphExec executable, CUgraph original) {
    const cupti_library *cupti = call->cupti;
    vl_profile_event *event = call->event;
    event->type = VL_PROFILE_GRAPH;
    event->details.graph.callback_id = call->id;
    if (!succeeded(call)) return;
    if (plain) cupti->cuptiGetGraphId(plain, &event->graph_id);
    if (executable && cupti->cuptiGetGraphExecId)
        cupti->cuptiGetGraphExecId(executable, &event->graph_id);
    if (original) cupti->cuptiGetGraphId(original, &event->details.graph.original_graph_id);
}

/* What a call that failed left in its output is not to be read. */
#define MADE(output) (succeeded(call) ? *(output) : 0)
#define LAUNCH(shape)                                                                              \
    launch(call, (shape) ? (vl_kernel_details){.dynamic_shared = (shape)->sharedMemBytes,          \
                                               .block = {(shape)->blockDimX, (shape)->blockDimY,   \
                                                         (shape)->blockDimZ},                      \
                                               .grid = {(shape)->gridDimX, (shape)->gridDimY,      \
                                                        (shape)->gridDimZ}}                        \
                         : (vl_kernel_details){0})
#define COPY(type, bytes, async) copy(call, VL_PROFILE_MEMCPY_##type, bytes, async)
#define ALLOCATE(memory, output, size)                                                             \
    act_on_memory(call, VL_PROFILE_MEMORY_ALLOC,                                                   \
                  (vl_memory_details){.bytes = (size),                                             \
                                      .address = (uintptr_t)MADE(output),                          \
                                      .kind = VL_PROFILE_##memory})
#define FREE(memory, start)                                                                        \
    act_on_memory(call, VL_PROFILE_MEMORY_FREE,                                                    \
                  (vl_memory_details){.address = (uintptr_t)(start), .kind = VL_PROFILE_##memory})

/* cuda.h redefines many of the functions' names, so each is pasted at its first use. */
#define ROW(name, body) ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, 0, name##_params, body)
#define ROW_PTDS(name, body)                                                                       \
    ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, CUPTI_DRIVER_TRACE_CBID_##name##_ptds, name##_params,    \
          body)
#define ROW_PTSZ(name, body)                                                                       \
    ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, CUPTI_DRIVER_TRACE_CBID_##name##_ptsz, name##_params,    \
          body)
#define PLAIN(name, body) ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, 0, void, body)
#define PLAIN_PTSZ(name, body)                                                                     \
    ENTRY(CUPTI_DRIVER_TRACE_CBID_##name, CUPTI_DRIVER_TRACE_CBID_##name##_ptsz, void, body)

#define ENTRY(id, twin, parameters, body)                                                          \
    static void read_##id(const ended_call *call) {                                                \
        __attribute__((unused)) const parameters *p = call->data->functionParams;                  \
        body;                                                                                      \
    }
#include "calls.def"
#undef ENTRY

static const struct {
    CUpti_CallbackId id, twin;
    void (*read)(const ended_call *call);
} rows[] = {
#define ENTRY(id, twin, parameters, body) {id, twin, read_##id},
#include "calls.def"
#undef ENTRY
};

static void (*readers[CUPTI_DRIVER_TRACE_CBID_SIZE])(const ended_call *call);

__attribute__((constructor)) static void index_rows(void) {
    for (size_t i = 0; i < COUNT(rows); i++) {
        readers[rows[i].id] = rows[i].read;
        if (rows[i].twin) readers[rows[i].twin] = rows[i].read;
    }
}

CUpti_CallbackId next_traced_call(CUpti_CallbackId after) {
    while (++after < COUNT(readers)) {
        if (readers[after]) return after;
    }
    return 0;
}

void describe_call(const ended_call *call) {
    if (call->id < COUNT(readers) && readers[call->id]) readers[call->id](call);
    if (call->event->type == VL_PROFILE_UNSUPPORTED) generic(call);
}
