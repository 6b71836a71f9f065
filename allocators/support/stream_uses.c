#include "stream_uses.h"

static bool succeeded(cudaError_t native) {
    if (native != cudaSuccess && native != cudaErrorNotReady) cudaGetLastError();
    return native == cudaSuccess;
}

vl_stream_key vl_key_of(void *stream) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t thread;
    if (stream != cudaStreamPerThread)
        return (vl_stream_key){stream == cudaStreamLegacy ? NULL : stream, 0};
    if (!thread) thread = ++threads;
    return (vl_stream_key){stream, thread};
}

static bool is_reachable(vl_stream_key stream) {
    return vl_same_stream(stream, vl_key_of(stream.handle));
}

bool vl_may_be_capturing(vl_stream_key stream) {
    uint64_t capture = 0;
    return is_reachable(stream) &&
           (vl_capture_of(stream.handle, &capture, vl_ignored_error()) != VL_OK || capture);
}

void vl_mark_use(vl_use *use) {
    if (!is_reachable(use->stream)) {
        use->state = succeeded(vl_wait_for_device()) ? VL_USE_ENDED : VL_USE_UNKNOWN;
        return;
    }
    cudaEvent_t event = NULL;
    if (!use->event && succeeded(cudaEventCreateWithFlags(&event, cudaEventDisableTiming)))
        use->event = event;
    if (use->event && succeeded(cudaEventRecord(use->event, use->stream.handle)))
        use->state = VL_USE_MARKED;
    else
        use->state =
            succeeded(cudaStreamSynchronize(use->stream.handle)) ? VL_USE_ENDED : VL_USE_UNKNOWN;
}

void vl_end_use_from_afar(vl_use *use) {
    if (use->stream.handle && !use->stream.thread)
        use->state =
            succeeded(cudaStreamSynchronize(use->stream.handle)) ? VL_USE_ENDED : VL_USE_UNKNOWN;
}

bool vl_use_has_ended(vl_use *use) {
    if (use->state == VL_USE_MARKED && succeeded(cudaEventQuery(use->event)))
        use->state = VL_USE_ENDED;
    return use->state == VL_USE_ENDED;
}

bool vl_wait_for_use(vl_use *use) {
    if (use->state == VL_USE_MARKED && succeeded(cudaEventSynchronize(use->event)))
        use->state = VL_USE_ENDED;
    if (use->state != VL_USE_ENDED && succeeded(vl_wait_for_device())) use->state = VL_USE_ENDED;
    return use->state == VL_USE_ENDED;
}

void vl_drop_event(vl_use *use) {
    if (use->event) succeeded(cudaEventDestroy(use->event));
    use->event = NULL;
}
