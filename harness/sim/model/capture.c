/* Stream capture, and the calls that it forbids. */
#include "graphs.h"

typedef struct node_list {
    node **nodes;
    size_t count;
} node_list;

typedef struct capture {
    struct capture *next;
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    bool invalidated;
    graph *graph;
    bool owns_graph;
    unsigned stream_count;
    stream *streams[MOST_CAPTURED_STREAMS]; /* the first began it */
    capture_clock clocks[MOST_CAPTURED_STREAMS];
    node_list added[MOST_CAPTURED_STREAMS];  /* by each stream, as its clock counts them */
    node_list latest[MOST_CAPTURED_STREAMS]; /* what each stream's next node comes after */
    CUgraphNode *told;                       /* the last such list that the program asked for */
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
graph *captured_graph(const stream *capturing) { return capturing->capture->graph; }

bool is_being_captured(const graph *checked) {
    const capture *next = captures;
    while (next && next->graph != checked) next = next->next;
    return next;
}

static void append(node_list *to, node *added) {
    if (!(to->count & (to->count - 1))) /* full at each power of two */
        to->nodes = (node **)model_resize((void *)to->nodes, 2 * to->count, sizeof(node *));
    to->nodes[to->count++] = added;
}

static void come_after(const stream *on, node *earlier) {
    node_list *latest = &on->capture->latest[on->capture_index];
    for (size_t i = 0; i < latest->count; i++) {
        if (latest->nodes[i] == earlier) return;
    }
    append(latest, earlier);
}

static void continue_from(const stream *on, node *last) {
    come_after(on, last);
    append(&on->capture->added[on->capture_index], last);
    on->capture->clocks[on->capture_index].seen[on->capture_index]++;
}

CUresult capture_work(stream *on, const work *asked) {
    REQUIRE(!on->capture->invalidated, STREAM_CAPTURE_INVALIDATED);
    node_list *latest = &on->capture->latest[on->capture_index];
    node *added = add_node(on->capture->graph, asked, latest->nodes, latest->count);
    latest->count = 0;
    continue_from(on, added);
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
    for (unsigned i = 0; i < source->stream_count; i++) {
        if (recorded->seen[i] <= seen[i]) continue;
        seen[i] = recorded->seen[i];
        come_after(on, source->added[i].nodes[seen[i] - 1]);
    }
    return CUDA_SUCCESS;
}

CUresult refuse_captured_event(const capture_clock *recorded) {
    capture *source = capture_of(recorded);
    return source ? invalidate(source, CUDA_ERROR_CAPTURED_EVENT) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult begin_capture(stream *on, CUstreamCaptureMode mode, graph *into) {
    static uint64_t ids;
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    REQUIRE(on != on->context->legacy_stream, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!on->capture, ILLEGAL_STATE);
    capture *begun = NEW(capture);
    *begun = (capture){.next = captures,
                       .id = ++ids,
                       .thread = this_thread(),
                       .mode = mode,
                       .graph = into ? into : new_graph(true),
                       .owns_graph = !into};
    enrol(captures = begun, on);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    ENTER_STREAM(handle);
    return begin_capture(stream, mode, NULL);
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph into, const CUgraphNode *after,
                                     const CUgraphEdgeData *edges, size_t count,
                                     CUstreamCaptureMode mode) {
    ENTER_STREAM(handle);
    graph *found = object_of(HANDLE_GRAPH, into);
    node **earlier = NULL;
    (void)edges;
    REQUIRE(found, INVALID_VALUE);
    TRY(find_nodes(found, after, count, &earlier));
    const CUresult result = begin_capture(stream, mode, found);
    for (size_t i = 0; !result && i < count; i++) continue_from(stream, earlier[i]);
    free((void *)earlier);
    return result;
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *after,
                                              const CUgraphEdgeData *edges, size_t count,
                                              unsigned flags) {
    ENTER_STREAM(handle);
    node **earlier = NULL;
    (void)edges;
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES, INVALID_VALUE);
    REQUIRE(stream->capture, ILLEGAL_STATE);
    TRY(find_nodes(stream->capture->graph, after, count, &earlier));
    if (flags) stream->capture->latest[stream->capture_index].count = 0;
    for (size_t i = 0; i < count; i++) continue_from(stream, earlier[i]);
    free((void *)earlier);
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
        free((void *)ended->added[i].nodes);
        free((void *)ended->latest[i].nodes);
    }
    if (!keep_graph && ended->owns_graph) destroy_graph(ended->graph);
    free((void *)ended->told);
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
    if (made && result == CUDA_SUCCESS) *made = ending->graph->handle;
    end_capture(ending, made && result == CUDA_SUCCESS);
    run_due_destructors(true);
    return result;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *captured, const CUgraphNode **after,
                                   const CUgraphEdgeData **edges, size_t *after_count) {
    ENTER_STREAM(handle);
    capture *active = stream->capture;
    REQUIRE(status, INVALID_VALUE);
    REQUIRE(!capture_blocking(stream), STREAM_CAPTURE_IMPLICIT);
    *status = !active               ? CU_STREAM_CAPTURE_STATUS_NONE
              : active->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                    : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return CUDA_SUCCESS;
    if (id) *id = active->id;
    if (captured) *captured = active->graph->handle;
    const node_list *latest = &active->latest[stream->capture_index];
    if (after_count) *after_count = latest->count;
    if (!after) return CUDA_SUCCESS;
    active->told = (CUgraphNode *)model_resize((void *)active->told, latest->count,
                                               sizeof(CUgraphNode) + sizeof **edges);
    for (size_t i = 0; i < latest->count; i++) active->told[i] = handle_of_node(latest->nodes[i]);
    *after = active->told;
    if (edges)
        *edges = memset((void *)(active->told + latest->count), 0, latest->count * sizeof **edges);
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
