/* Stream capture, and the calls that it forbids. */
#include "graphs.h"

typedef struct capture {
    struct capture *next;
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    bool invalidated;
    graph *graph;
    CUgraph handle;
    unsigned stream_count;
    stream *streams[MOST_CAPTURED_STREAMS]; /* the first began it */
    capture_clock clocks[MOST_CAPTURED_STREAMS];
} capture;

static capture *captures;
static VL_THREAD_LOCAL CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static uint64_t this_thread(void) { return (uint64_t)pthread_self(); }

static CUresult invalidate(capture *broken, CUresult error) {
    broken->invalidated = true;
    return error;
}

CUresult forbid_unless_relaxed(void) {
    CUresult result = CUDA_SUCCESS;
    for (capture *next = captures; next && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
         next = next->next) {
        bool forbids = next->thread == this_thread()
                           ? next->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                           : next->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                 thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (forbids) result = invalidate(next, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

CUresult forbid_while_capturing_in(const context *synchronized) {
    CUresult result = CUDA_SUCCESS;
    for (capture *next = captures; next; next = next->next) {
        if (next->streams[0]->context == synchronized)
            result = invalidate(next, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

static capture *capture_blocking(const stream *on) {
    if (on != on->context->legacy_stream) return NULL;
    for (capture *next = captures; next; next = next->next) {
        for (unsigned i = 0; i < next->stream_count; i++) {
            const stream *member = next->streams[i];
            if (member && member->context == on->context &&
                !(member->flags & CU_STREAM_NON_BLOCKING))
                return next;
        }
    }
    return NULL;
}

CUresult check_implicit_capture(const stream *on) {
    capture *blocking = capture_blocking(on);
    return blocking ? invalidate(blocking, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

CUresult forbid_if_capturing(stream *asked) {
    if (asked->capture) return invalidate(asked->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(check_implicit_capture(asked));
    return forbid_unless_relaxed();
}

bool has_captures(void) { return captures; }
uint64_t capture_id(const stream *capturing) { return capturing->capture->id; }

CUresult capture_work(stream *on, const work *asked) {
    REQUIRE(!on->capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    add_node(on->capture->graph, asked);
    on->capture->clocks[on->capture_index].seen[on->capture_index]++;
    return CUDA_SUCCESS;
}

CUresult capture_record(stream *on, capture_clock *recorded) {
    *recorded = on->capture->clocks[on->capture_index];
    return on->capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

static capture *capture_of(const capture_clock *recorded) {
    capture *found = captures;
    while (found && found->id != recorded->capture_id) found = found->next;
    return found;
}

static void enrol(capture *into, stream *member) {
    member->capture = into;
    member->capture_index = into->stream_count++;
    into->streams[member->capture_index] = member;
    into->clocks[member->capture_index].capture_id = into->id;
}

/* `recorded` is NULL for an event recorded outside any capture. */
CUresult capture_wait(stream *on, const capture_clock *recorded) {
    if (!recorded) return invalidate(on->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    capture *source = capture_of(recorded);
    REQUIRE(source, INVALID_VALUE);
    REQUIRE(!source->invalidated, STREAM_CAPTURE_INVALIDATED);
    if (on == on->context->legacy_stream)
        return invalidate(source, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (on->capture && on->capture != source)
        return invalidate(on->capture, invalidate(source, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (!on->capture && source->stream_count == MOST_CAPTURED_STREAMS)
        return (CUresult)vl_model_unimplemented("a capture of more than 64 streams");
    if (!on->capture) enrol(source, on);
    uint32_t *seen = source->clocks[on->capture_index].seen;
    for (unsigned i = 0; i < source->stream_count; i++)
        seen[i] = (uint32_t)vl_max(seen[i], recorded->seen[i]);
    return CUDA_SUCCESS;
}

CUresult refuse_captured_event(const capture_clock *recorded) {
    capture *source = capture_of(recorded);
    return source ? invalidate(source, CUDA_ERROR_CAPTURED_EVENT) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    static uint64_t ids;
    ENTER_STREAM(handle);
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    REQUIRE(stream != stream->context->legacy_stream, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);
    capture *begun = NEW(capture);
    *begun = (capture){
        .next = captures, .id = ++ids, .thread = this_thread(), .mode = mode, .graph = NEW(graph)};
    begun->handle = open_handle(HANDLE_GRAPH, begun->graph);
    enrol(captures = begun, stream);
    return CUDA_SUCCESS;
}

static bool is_joined(const capture *ending) {
    for (unsigned i = 1; i < ending->stream_count; i++) {
        if (ending->clocks[0].seen[i] != ending->clocks[i].seen[i]) return false;
    }
    return true;
}

static void end_capture(capture *ended, bool keep_graph) {
    capture **link = &captures;
    while (*link != ended) link = &(*link)->next;
    *link = ended->next;
    for (unsigned i = 0; i < ended->stream_count; i++) {
        if (ended->streams[i]) ended->streams[i]->capture = NULL;
    }
    if (!keep_graph) {
        close_handle(ended->handle, false);
        destroy_graph(ended->graph);
    }
    free(ended);
}

void abandon_capture(stream *destroyed) {
    if (!destroyed->capture) return;
    if (destroyed->capture_index == 0)
        end_capture(destroyed->capture, false);
    else
        destroyed->capture->streams[destroyed->capture_index] = NULL;
    destroyed->capture = NULL;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *made) {
    ENTER_STREAM(handle);
    capture *ending = stream->capture;
    if (made) *made = NULL;
    REQUIRE(ending, ILLEGAL_STATE);
    if (stream->capture_index) return invalidate(ending, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    bool wrong_thread =
        ending->mode != CU_STREAM_CAPTURE_MODE_RELAXED && ending->thread != this_thread();
    CUresult result = wrong_thread          ? CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
                      : ending->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                      : !is_joined(ending)  ? CUDA_ERROR_STREAM_CAPTURE_UNJOINED
                                            : CUDA_SUCCESS;
    if (made && result == CUDA_SUCCESS) *made = ending->handle;
    end_capture(ending, made && result == CUDA_SUCCESS);
    run_due_destructors(true);
    return result;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *captured, const CUgraphNode **after,
                                   const CUgraphEdgeData **edges, size_t *after_count) {
    ENTER_STREAM(handle);
    const capture *active = stream->capture;
    REQUIRE(status, INVALID_VALUE);
    REQUIRE(!capture_blocking(stream), STREAM_CAPTURE_IMPLICIT);
    *status = !active               ? CU_STREAM_CAPTURE_STATUS_NONE
              : active->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                    : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_SUCCESS;
    if (id) *id = active->id;
    if (captured) *captured = active->handle;
    if (after || edges || after_count)
        return (CUresult)vl_model_unimplemented("the nodes of a capture");
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *captured, const CUgraphNode **after,
                                   size_t *after_count) {
    return cuStreamGetCaptureInfo_v3(handle, status, id, captured, after, NULL, after_count);
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id) {
    return cuStreamGetCaptureInfo_v2(handle, status, id, NULL, NULL, NULL);
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    return cuStreamGetCaptureInfo(handle, status, NULL);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
