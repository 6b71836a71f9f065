/* A group gathers a thread's calls, and starts them together at its end. */
#include "mailbox.h"
#include "nccl.h"

#include "interfaces/model_host.h"

/* One communicator's part of a group, which is one host function. */
typedef struct batch {
    communicator *communicator;
    bool is_captured;
    size_t length;
    operation operations[];
} batch;

static _Thread_local struct {
    int depth, status;
    operation *operations;
    size_t length;
    communicator **meetings;
    size_t meeting_count;
} group;

static void *grown(void *array, size_t length, size_t item_bytes) {
    if (length & (length - 1)) return array; /* it doubles at each power of two */
    array = reallocarray(array, vl_max(2 * length, 1), item_bytes);
    if (!array) vl_model_out_of_memory();
    return array;
}

static void free_batch(void *argument) {
    batch *freed = argument;
    if (!freed->is_captured) freed->communicator->unfinished--;
    release_communicator(freed->communicator);
    free(freed);
}

static void run_batch(void *argument) {
    batch *ready = argument;
    run_operations(ready->operations, ready->length);
    if (!ready->is_captured) free_batch(ready);
}

static CUresult follow(CUstream later, CUstream earlier) {
    CUevent event = NULL;
    CUresult result = cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (!result) result = cuEventRecord(event, earlier);
    if (!result) result = cuStreamWaitEvent(later, event, 0);
    if (event) cuEventDestroy(event);
    return result;
}

/* A graph keeps its batches for as long as it may be launched. */
static CUresult give_to_graph(batch *work, CUgraph graph) {
    CUuserObject object = NULL;
    const CUresult result =
        cuUserObjectCreate(&object, work, free_batch, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    return result ? result : cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
}

/* It runs on its first stream, after the communicator's earlier work. Takes over `work`. */
static CUresult queue_batch(batch *work, CUstream stream) {
    communicator *comm = work->communicator;
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = NULL;
    CUresult result = cuStreamGetCaptureInfo(stream, &capture, NULL, &graph, NULL, NULL, NULL);
    const bool is_captured = work->is_captured = capture == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    comm->references++;
    comm->unfinished += !is_captured;
    if (!result)
        result = is_captured ? give_to_graph(work, graph)
                             : cuStreamWaitEvent(stream, comm->last_work, 0);
    if (!result && is_captured) return cuLaunchHostFunc(stream, run_batch, work);
    if (!result) result = cuLaunchHostFunc(stream, run_batch, work);
    if (!result) return cuEventRecord(comm->last_work, stream);
    free_batch(work);
    return result;
}

static bool is_lone_copy(const operation *op) {
    return op->communicator->rank_count == 1 && op->pattern && !op->scaling.exists;
}

/* Takes the operations of the first one's communicator. */
static CUresult start_batch(const operation *operations, size_t length) {
    communicator *comm = operations->communicator;
    CUstream stream = operations->stream;
    CUresult result = CUDA_SUCCESS;
    batch *work = malloc(sizeof *work + length * sizeof *operations);
    if (!work) vl_model_out_of_memory();
    *work = (batch){.communicator = comm};
    for (const operation *op = operations; op < operations + length && !result; op++) {
        if (op->communicator != comm) continue;
        result = connect_for(op);
        if (!result && op->stream != stream) result = follow(stream, op->stream);
        if (!is_lone_copy(op))
            work->operations[work->length++] = *op;
        else if (!result && op->source != op->target)
            result = cuMemcpyAsync(op->target, op->source, op->bytes, stream);
    }
    if (!result && work->length)
        result = queue_batch(work, stream);
    else
        free(work);
    for (const operation *op = operations; op < operations + length && !result; op++) {
        if (op->communicator == comm && op->stream != stream) result = follow(op->stream, stream);
    }
    return result;
}

static int check_sends_to_self(const operation *operations, size_t length) {
    int unmatched = 0;
    for (const operation *op = operations; op < operations + length; op++) {
        if (!op->pattern && op->root == op->communicator->rank) unmatched += op->is_send ? 1 : -1;
    }
    REQUIRE(!unmatched, ncclInvalidUsage, "a rank's send to itself needs a receive in its group");
    return ncclSuccess;
}

static int start_operations(const operation *operations, size_t length) {
    TRY(check_sends_to_self(operations, length));
    for (size_t i = 0; i < length; i++) {
        size_t first = 0;
        while (operations[first].communicator != operations[i].communicator) first++;
        if (first < i) continue;
        TRY(status_of(cuCtxPushCurrent(operations[i].communicator->context)));
        const CUresult result = start_batch(operations + i, length - i);
        cuCtxPopCurrent(&(CUcontext){0});
        TRY(status_of(result));
    }
    return ncclSuccess;
}

static int end_meeting(communicator *comm) {
    unsigned looks = 0;
    if (!comm->is_blocking) return ncclInProgress;
    while (try_to_start(comm) == ncclInProgress && !comm->is_aborted) back_off(&looks);
    return comm->status;
}

int start_group(void) {
    group.depth++;
    return ncclSuccess;
}

int end_group(void) {
    REQUIRE(group.depth, ncclInvalidUsage, "ncclGroupEnd was called outside a group");
    if (--group.depth) return ncclSuccess;
    int status = group.status;
    for (size_t i = 0; i < group.meeting_count; i++) {
        const int ended = group.status ? group.status : end_meeting(group.meetings[i]);
        if (!status || (status == ncclInProgress && ended)) status = ended;
        release_communicator(group.meetings[i]);
    }
    if (!status || status == ncclInProgress) {
        const int started = start_operations(group.operations, group.length);
        if (started) status = started;
    }
    free(group.operations);
    free((void *)group.meetings);
    memset(&group, 0, sizeof group);
    return status;
}

int add_operation(const operation *op) {
    start_group();
    group.operations = grown(group.operations, group.length, sizeof *op);
    group.operations[group.length++] = *op;
    return end_group();
}

int add_meeting(communicator *comm) {
    start_group();
    group.meetings =
        (communicator **)grown((void *)group.meetings, group.meeting_count, sizeof(void *));
    group.meetings[group.meeting_count++] = comm;
    comm->references++;
    return end_group();
}

int note_in_group(int status) {
    if (group.depth && !group.status && status != ncclInProgress) group.status = status;
    return status;
}

EXPORTS("{,p}ncclGroup{Start,End}")
int change_group(const routine *r) {
    return strstr(r->name, "Start") ? start_group() : end_group();
}
