/* Knowing when the work on a heap's freed memory has ended, so that the memory may leave the heap.
 *
 * An event for every free would cost more than all the rest. Nor can one be recorded when it is
 * wanted, since the stream may have been destroyed by then. So a free records one only when it is
 * likely to pay, and what that misses waits for a later free, or for a device synchronisation. */
#include "state.h"

#define UNFENCED_BYTES (16 * MIB)
enum { EARLY_FREES = 256, FREES_PER_FENCE_WHEN_EMPTY = 64 };

static vl_status identify_here(CUstream stream, stream_identity *is, vl_error *error) {
    CUstreamCaptureStatus capturing = CU_STREAM_CAPTURE_STATUS_NONE;
    unsigned long long id = 0;
    cuuint64_t capture = 0;
    CUresult result = driver.cuStreamIsCapturing(stream, &capturing);
    if (result == CUDA_SUCCESS && capturing == CU_STREAM_CAPTURE_STATUS_NONE) {
        result = driver.cuStreamGetId(stream, &id); /* which would break a capture */
        *is = (stream_identity){.stream = id + 1};
    } else if (result == CUDA_SUCCESS) {
        result =
            driver.cuStreamGetCaptureInfo(stream, &capturing, &capture, NULL, NULL, NULL, NULL);
        if (capturing != CU_STREAM_CAPTURE_STATUS_ACTIVE)
            result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
        const uintptr_t name = stream == CU_STREAM_PER_THREAD ? pthread_self() : (uintptr_t)stream;
        *is = (stream_identity){.stream = name, .capture = capture + 1};
    }
    return pool_check(result, "a query of the stream", error);
}

vl_status pool_identify(const device *on, CUstream stream, stream_identity *is, vl_error *error) {
    visit inside;
    *is = (stream_identity){0};
    if (is_default_stream(stream)) return VL_OK;
    if (stream != CU_STREAM_PER_THREAD) return identify_here(stream, is, error);
    vl_status status = pool_enter(on->context, &inside, error);
    if (status != VL_OK) return status;
    status = identify_here(stream, is, error);
    pool_leave(&inside);
    return status;
}

static void poll_fence(heap *in) {
    if (in->settled < in->fenced && driver.cuEventQuery(in->fence) == CUDA_SUCCESS)
        in->settled = in->fenced;
}

static void record_fence(heap *in, CUstream stream) {
    if (driver.cuEventRecord(in->fence, stream) != CUDA_SUCCESS) return;
    in->fenced = in->clock;
    in->unfenced_bytes = 0;
}

void pool_fence_if_due(heap *in, CUstream stream, uint64_t bytes) {
    const uint64_t frees = in->clock - in->started_at;
    in->unfenced_bytes += bytes;
    /* A stream with no blocks left may never be seen again. */
    const bool emptied =
        !in->spans.live_count && in->fences_when_empty <= frees / FREES_PER_FENCE_WHEN_EMPTY;
    if (frees > EARLY_FREES && !emptied && in->unfenced_bytes < UNFENCED_BYTES) return;
    in->fences_when_empty += emptied && frees > EARLY_FREES;

    stream_identity is = {0};
    vl_error ignored;
    if (pool_identify(in->device, stream, &is, &ignored) == VL_OK && same_stream(is, in->key.on))
        record_fence(in, stream);
}

/* Any other stream may have been destroyed. The query fails while using the default stream would
 * break a capture. */
static bool may_use_stream(const heap *of) {
    CUstreamCaptureStatus capturing = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (of->key.on.stream && (!of->stream_lasts || of->device->announced_captures)) return false;
    return driver.cuStreamIsCapturing(of->stream, &capturing) == CUDA_SUCCESS &&
           capturing == CU_STREAM_CAPTURE_STATUS_NONE;
}

void pool_settle(heap *in) {
    pool_collect(in, true);
    if (in->graph) {
        if (pool_graph_is_gone(in->graph)) in->settled = in->clock;
        return;
    }
    poll_fence(in);
    if (in->settled == in->clock || in->settled < in->fenced) return;
    if (!may_use_stream(in))
        in->unfenced_bytes = 2 * UNFENCED_BYTES; /* asks the next free for a fence */
    else if (driver.cuStreamQuery(in->stream) == CUDA_SUCCESS)
        in->settled = in->clock;
    else
        record_fence(in, in->stream);
}
