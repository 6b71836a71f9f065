/* What a communicator takes from its card. The tables, the code and the stack were measured, with
 * one rank and with two on a network. The buffers between cards are estimates; see
 * docs/reference/cards.md.
 */
#include "nccl.h"

#include "interfaces/model_host.h"

#define BASE_BYTES (4 * VL_MIB)
#define CHANNEL_BYTES (6 * VL_MIB)
#define SENDER_BYTES (2 * VL_MIB)
#define RECEIVER_BYTES (10 * VL_MIB)
enum { STREAMS = 3, KERNEL_STACK_BYTES = 1760, MOST_RINGS = 24 };

/* NCCL's kernels call each other through a table, so its whole module is loaded at once. */
static const char code[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line,\n"
    "    .param .b64 function, .param .b64 size);\n"
    ".visible .global .align 8 .b8 nccl_code[104857600];\n";

/* It stays loaded, as the real one does. */
static CUresult load_code(CUcontext context) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CUcontext loaded[VL_MAX_DEVICES];
    CUdevice device = 0;
    CUmodule module = NULL;
    CUresult result = cuCtxGetDevice(&device);
    pthread_mutex_lock(&lock);
    if (!result && loaded[device] != context) result = cuModuleLoadData(&module, code);
    if (!result) loaded[device] = context;
    pthread_mutex_unlock(&lock);
    return result;
}

static int setting(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    const long value = text ? strtol(text, NULL, 10) : 0;
    return value > 0 && value <= 64 ? (int)value : otherwise;
}

/* The cards of these capabilities are joined by NVLink, which has room for more channels. */
static int count_channels(const communicator *comm) {
    int major = 0, minor = 0;
    vl_model_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, comm->device);
    vl_model_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, comm->device);
    const int usual = comm->rank_count == 1       ? 64
                      : comm->spans_hosts         ? 2
                      : minor == 0 && major <= 10 ? 32
                                                  : 4;
    return (int)vl_min(vl_max(usual, setting("NCCL_MIN_NCHANNELS", 1)),
                       setting("NCCL_MAX_NCHANNELS", 64));
}

/* As NCCL's own, these are freed without waiting for the device, which an abort could not do. */
static CUresult take_buffer(communicator *comm, uint64_t bytes) {
    const CUmemAllocationProp kind = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = comm->device}};
    const CUresult result = cuMemCreate(&comm->buffers[comm->buffer_count], bytes, &kind, 0);
    comm->buffer_count += !result;
    return result;
}

CUresult take_resources(communicator *comm) {
    comm->channels = count_channels(comm);
    CUresult result = load_code(comm->context);
    for (int i = 0; i < STREAMS && !result; i++) result = vl_hold_new_stream(&comm->held, NULL);
    if (!result) result = cuEventCreate(&comm->last_work, CU_EVENT_DISABLE_TIMING);
    return result ? result : take_buffer(comm, BASE_BYTES + comm->channels * CHANNEL_BYTES);
}

static CUresult take_connection(const operation *op) {
    communicator *comm = op->communicator;
    uint64_t *peers = op->is_send ? &comm->receivers : &comm->senders;
    CUresult result = CUDA_SUCCESS;
    if (op->pattern && !comm->has_rings) {
        result =
            take_buffer(comm, vl_min(comm->channels, MOST_RINGS) * (SENDER_BYTES + RECEIVER_BYTES));
        comm->has_rings = !result;
    } else if (!op->pattern && op->root != comm->rank && !(*peers >> op->root & 1)) {
        result = take_buffer(comm, comm->channels * (op->is_send ? SENDER_BYTES : RECEIVER_BYTES));
        *peers |= (uint64_t)!result << op->root;
    }
    return result;
}

/* An all-to-all, a gather and a scatter are sends and receives between each pair. */
static CUresult connect_pairs(const operation *op) {
    const int own = op->communicator->rank;
    CUresult result = CUDA_SUCCESS;
    for (int peer = 0; peer < op->communicator->rank_count && !result; peer++) {
        operation half = {.communicator = op->communicator, .root = peer};
        if (gives(op, peer, own)) result = take_connection(&half);
        half.is_send = true;
        if (!result && gives(op, own, peer)) result = take_connection(&half);
    }
    return result;
}

CUresult connect_for(const operation *op) {
    const communicator *comm = op->communicator;
    const bool is_by_pairs = (op->pattern & SPLITS && !(op->pattern & REDUCES)) ||
                             (op->pattern & GATHERS && op->pattern & TO_ROOT);
    size_t stack = 0;
    if (comm->rank_count == 1 && op->pattern) return CUDA_SUCCESS;
    CUresult result = cuCtxGetLimit(&stack, CU_LIMIT_STACK_SIZE);
    if (!result && stack < KERNEL_STACK_BYTES)
        result = cuCtxSetLimit(CU_LIMIT_STACK_SIZE, KERNEL_STACK_BYTES);
    if (result || comm->spans_hosts) return result; /* a network's buffers are the host's */
    return is_by_pairs ? connect_pairs(op) : take_connection(op);
}

CUresult release_resources(communicator *comm) {
    CUresult first = vl_release_held(&comm->held);
    if (comm->last_work) cuEventDestroy(comm->last_work);
    comm->last_work = NULL;
    while (comm->buffer_count) {
        const CUresult result = cuMemRelease(comm->buffers[--comm->buffer_count]);
        if (!first) first = result;
    }
    return first;
}
