#include "streams.h"

typedef struct event {
    CUevent handle;
    context *context;
    unsigned flags;
    uint64_t recorded_ns; /* 0 if never; such an event reads as complete */
    clock_set after;
    capture_clock *captured; /* if its latest record was in a capture */
} event;

#define ENTER_EVENT(handle)                                                                        \
    ENTER();                                                                                       \
    event *found = object_of(HANDLE_EVENT, handle);                                                \
    REQUIRE(found, INVALID_HANDLE)

static void forget_record(event *reset) {
    reset->after.count = 0;
    free(reset->captured);
    reset->captured = NULL;
}

static void destroy_event(event *destroyed) {
    close_handle(destroyed->handle, false);
    forget_record(destroyed);
    clock_clear(&destroyed->after);
    free(destroyed);
}

void destroy_events_of(const context *owner) {
    size_t position = 0;
    for (event *next = NULL; (next = next_object(HANDLE_EVENT, &position));) {
        if (next->context == owner) destroy_event(next);
    }
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(handle && flags < 2 * CU_EVENT_INTERPROCESS, INVALID_VALUE);
    REQUIRE(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING, INVALID_VALUE);
    event *made = NEW(event);
    *made = (event){.context = context, .flags = flags};
    *handle = made->handle = open_handle(HANDLE_EVENT, made);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle) {
    ENTER_EVENT(handle);
    destroy_event(found);
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuEventDestroy, cuEventDestroy_v2);

CUresult cuEventRecordWithFlags(CUevent handle, CUstream stream_handle, unsigned flags) {
    ENTER_EVENT(handle);
    stream *on = NULL;
    TRY(find_stream(stream_handle, &on));
    REQUIRE(on->context == found->context, INVALID_HANDLE);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL, INVALID_VALUE);
    REQUIRE(!flags || on->capture, ILLEGAL_STATE);
    if (flags) return (CUresult)vl_model_unimplemented("external events in graphs");
    TRY(check_implicit_capture(on));
    forget_record(found);
    found->recorded_ns = vl_now_ns();
    if (on->capture) return capture_record(on, found->captured = NEW(capture_clock));
    mark_stream(on);
    clock_join(&found->after, &on->after);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
    return cuEventRecordWithFlags(handle, stream_handle, 0);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
    ENTER_EVENT(handle);
    stream *on = NULL;
    TRY(find_stream(stream_handle, &on));
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL, INVALID_VALUE);
    if (flags) return (CUresult)vl_model_unimplemented("external events in graphs");
    if (found->captured || (on->capture && found->recorded_ns))
        return capture_wait(on, found->captured);
    TRY(check_implicit_capture(on));
    clock_join(&on->after, &found->after);
    return CUDA_SUCCESS;
}

void run_event_node(stream *on, CUevent handle, bool records) {
    event *found = object_of(HANDLE_EVENT, handle);
    if (!found) return;
    if (records) {
        forget_record(found);
        found->recorded_ns = vl_now_ns();
        mark_stream(on);
        clock_join(&found->after, &on->after);
    } else {
        clock_join(&on->after, &found->after);
    }
}

static CUresult check_askable(const event *asked) {
    return asked->captured ? refuse_captured_event(asked->captured) : forbid_unless_relaxed();
}

CUresult cuEventQuery(CUevent handle) {
    ENTER_EVENT(handle);
    TRY(check_askable(found));
    REQUIRE(clock_is_done(&found->after), NOT_READY);
    clock_observe(&found->after);
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent handle) {
    ENTER_EVENT(handle);
    TRY(check_askable(found));
    wait_for(&found->after);
    release_pool_memory();
    return CUDA_SUCCESS;
}

/* The time between the two records on the host; no device time passes here. */
CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end) {
    ENTER_EVENT(start);
    const event *later = object_of(HANDLE_EVENT, end);
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(later && found->recorded_ns && later->recorded_ns, INVALID_HANDLE);
    REQUIRE(!((found->flags | later->flags) & CU_EVENT_DISABLE_TIMING), INVALID_HANDLE);
    REQUIRE(clock_is_done(&found->after) && clock_is_done(&later->after), NOT_READY);
    clock_observe(&found->after);
    clock_observe(&later->after);
    *milliseconds = (float)(int64_t)(later->recorded_ns - found->recorded_ns) / 1e6F;
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuEventElapsedTime, cuEventElapsedTime_v2);

CUresult cuIpcGetEventHandle(CUipcEventHandle *shared, CUevent handle) {
    ENTER_EVENT(handle);
    REQUIRE(shared, INVALID_VALUE);
    REQUIRE(found->flags & CU_EVENT_INTERPROCESS, INVALID_HANDLE);
    memset(shared, 1, sizeof *shared);
    return CUDA_SUCCESS;
}

/* The other process's work ends as it is issued, so its event is complete whenever it is asked. */
CUresult cuIpcOpenEventHandle(CUevent *handle, CUipcEventHandle shared) {
    REQUIRE(shared.reserved[0] == 1, INVALID_VALUE);
    return cuEventCreate(handle, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
}
