/* The collectives, sends and receives: their arguments, and how each moves data. */
#include "nccl.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): a call's configuration changes only its speed.

static bool is_mapped(uint64_t address, uint64_t bytes) {
    unsigned type = 0;
    return !cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) &&
           !cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address + bytes - 1);
}

/* NCCL does not look, and its kernel then faults. */
static int check_buffers(const operation *op) {
    const communicator *comm = op->communicator;
    const uint64_t all = vl_multiply(op->bytes, (uint64_t)comm->rank_count);
    const bool reads = op->pattern ? gives(op, comm->rank, op->root) : op->is_send;
    const bool writes = op->pattern ? gives(op, op->root, comm->rank) : !op->is_send;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    cuStreamIsCapturing(op->stream, &capture);
    if (capture || !op->bytes) return ncclSuccess; /* a graph's own memory comes later */
    REQUIRE((!reads || is_mapped(op->source, op->pattern & SPLITS ? all : op->bytes)) &&
                (!writes || is_mapped(op->target, op->pattern & GATHERS ? all : op->bytes)),
            ncclUnhandledCudaError, "Cuda failure 700 'an illegal memory access was encountered'");
    return ncclSuccess;
}

static int check_and_add(operation op, size_t elements) {
    const communicator *comm = op.communicator;
    TRY(check_usable(comm));
    REQUIRE(op.root >= 0 && op.root < comm->rank_count, ncclInvalidArgument,
            "the root or the peer is no rank of the communicator");
    REQUIRE(op.type >= 0 && op.type < ncclNumTypes, ncclInvalidArgument, "invalid type");
    REQUIRE(op.reduction >= 0 && op.reduction < ncclNumOps + MOST_SCALINGS, ncclInvalidArgument,
            "invalid reduction operation");
    if (op.reduction >= ncclNumOps) {
        op.scaling = comm->scalings[op.reduction - ncclNumOps];
        op.reduction = ncclSum;
        REQUIRE(op.scaling.exists && op.scaling.type == op.type, ncclInvalidArgument,
                "the reduction operation is unknown to this communicator, or is for another type");
    }
    op.bytes = vl_multiply(elements, element_bytes(op.type));
    if (!op.bytes && op.pattern) return ncclSuccess;
    TRY(check_buffers(&op));
    return add_operation(&op);
}

static int add(const routine *r, unsigned pattern, const void *source, void *target,
               size_t elements, int type, int reduction, int root, communicator *comm,
               void *stream) {
    const operation op = {.name = strstr(r->name, "nccl"),
                          .pattern = pattern,
                          .is_send = strstr(r->name, "Send") != NULL,
                          .source = (uintptr_t)source,
                          .target = (uintptr_t)target,
                          .type = type,
                          .reduction = reduction,
                          .root = root,
                          .communicator = comm,
                          .stream = stream};
    return note_in_group(check_and_add(op, elements));
}

EXPORTS("{,p}nccl{AllReduce,ReduceScatter}")
int reduce_for_all(const routine *r, const void *source, void *target, size_t elements, int type,
                   int reduction, communicator *comm, void *stream) {
    const unsigned pattern =
        FROM_ALL | TO_ALL | REDUCES | (strstr(r->name, "Scatter") ? SPLITS : 0);
    return add(r, pattern, source, target, elements, type, reduction, 0, comm, stream);
}

EXPORTS("{,p}ncclReduce")
int reduce_for_root(const routine *r, const void *source, void *target, size_t elements, int type,
                    int reduction, int root, communicator *comm, void *stream) {
    return add(r, FROM_ALL | TO_ROOT | REDUCES, source, target, elements, type, reduction, root,
               comm, stream);
}

EXPORTS("{,p}nccl{AllGather,AlltoAll}")
int move_among_all(const routine *r, const void *source, void *target, size_t elements, int type,
                   communicator *comm, void *stream) {
    const unsigned pattern = FROM_ALL | TO_ALL | GATHERS | (strstr(r->name, "toAll") ? SPLITS : 0);
    return add(r, pattern, source, target, elements, type, ncclSum, 0, comm, stream);
}

EXPORTS("{,p}nccl{Broadcast,Gather,Scatter}")
int move_with_root(const routine *r, const void *source, void *target, size_t elements, int type,
                   int root, communicator *comm, void *stream) {
    const unsigned pattern = strstr(r->name, "Gather")
                                 ? FROM_ALL | TO_ROOT | GATHERS
                                 : FROM_ROOT | TO_ALL | (strstr(r->name, "Scatter") ? SPLITS : 0);
    return add(r, pattern, source, target, elements, type, ncclSum, root, comm, stream);
}

EXPORTS("{,p}nccl{Bcast,Send,Recv}")
int move_one_buffer(const routine *r, void *buffer, size_t elements, int type, int peer,
                    communicator *comm, void *stream) {
    return add(r, strstr(r->name, "Bcast") ? FROM_ROOT | TO_ALL : 0, buffer, buffer, elements, type,
               ncclSum, peer, comm, stream);
}

EXPORTS("{,p}nccl{AllReduce,ReduceScatter}Config")
int configured_reduce_for_all(const routine *r, const void *source, void *target, size_t elements,
                              int type, int reduction, communicator *comm, void *stream,
                              const void *config) {
    return reduce_for_all(r, source, target, elements, type, reduction, comm, stream);
}

EXPORTS("{,p}ncclReduceConfig")
int configured_reduce_for_root(const routine *r, const void *source, void *target, size_t elements,
                               int type, int reduction, int root, communicator *comm, void *stream,
                               const void *config) {
    return reduce_for_root(r, source, target, elements, type, reduction, root, comm, stream);
}

EXPORTS("{,p}nccl{AllGather,AlltoAll}Config")
int configured_move_among_all(const routine *r, const void *source, void *target, size_t elements,
                              int type, communicator *comm, void *stream, const void *config) {
    return move_among_all(r, source, target, elements, type, comm, stream);
}

EXPORTS("{,p}nccl{Broadcast,Gather,Scatter}Config")
int configured_move_with_root(const routine *r, const void *source, void *target, size_t elements,
                              int type, int root, communicator *comm, void *stream,
                              const void *config) {
    return move_with_root(r, source, target, elements, type, root, comm, stream);
}

EXPORTS("{,p}ncclRedOpCreatePreMulSum")
int create_scaling(const routine *r, int *reduction, void *factor, int type, int is_immediate,
                   communicator *comm) {
    TRY(check_usable(comm));
    REQUIRE(reduction && factor && type >= 0 && type < ncclNumTypes, ncclInvalidArgument,
            "invalid factor or type");
    int slot = 0;
    while (slot < MOST_SCALINGS && comm->scalings[slot].exists) slot++;
    if (slot == MOST_SCALINGS) return vl_library_lacks("more than 64 of NCCL's scaled sums");
    scaling *made = &comm->scalings[slot];
    *made =
        (scaling){.exists = true, .type = type, .address = is_immediate ? 0 : (uintptr_t)factor};
    if (is_immediate) memcpy(&made->value, factor, element_bytes(type));
    *reduction = ncclNumOps + slot;
    return ncclSuccess;
}

EXPORTS("{,p}ncclRedOpDestroy")
int destroy_scaling(const routine *r, int reduction, communicator *comm) {
    TRY(check_usable(comm));
    REQUIRE(reduction >= ncclNumOps && reduction < ncclNumOps + MOST_SCALINGS &&
                comm->scalings[reduction - ncclNumOps].exists,
            ncclInvalidArgument, "the reduction operation is unknown to this communicator");
    comm->scalings[reduction - ncclNumOps].exists = false;
    return ncclSuccess;
}
// NOLINTEND(misc-unused-parameters)
