#include "capturing.h"

#include "core/cuda_errors.h"

static CUstream captured;
static vl_event refused; /* the first call that the capture forbade, if `result` is not 0 */

static void notice_refusal(const vl_event *event) {
    if (!refused.result && event->result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        event->result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        refused = *event;
}

const char *capture_mode_name(CUstreamCaptureMode mode) {
    static const char *const names[] = {"global", "thread-local", "relaxed"};
    return names[mode];
}

CUstreamCaptureMode exchange_capture_mode(CUstreamCaptureMode mode) {
    MUST_WORK(cuThreadExchangeStreamCaptureMode(&mode));
    return mode;
}

void begin_capture(void *stream, CUstreamCaptureMode mode) {
    static const vl_watcher watcher = {.after = notice_refusal};
    add_watcher(&watcher);
    refused.result = 0;
    captured = stream;
    MUST_WORK(cuStreamBeginCapture(captured, mode));
    fixture.capturing = true;
}

void expect_capture_valid(const char *after) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    EXPECT(!refused.result, "%s called %s, which a capture forbids (%s)", after,
           call_text(&refused), vl_driver_error_name(refused.result));
    MUST_WORK(cuStreamIsCapturing(captured, &status));
    EXPECT(status == CU_STREAM_CAPTURE_STATUS_ACTIVE, "%s broke the capture", after);
}

CUgraphExec end_capture(void) {
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    int result = EXEMPT(cuStreamEndCapture(captured, &graph));
    fixture.capturing = false;
    if (!result)
        result = EXEMPT(cuGraphInstantiate(&executable, graph,
                                           CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    EXPECT(!result, "the capture gave no graph: %s", vl_driver_error_name(result));
    MUST_WORK(cuGraphDestroy(graph));
    return executable;
}

void replay(CUgraphExec graph) {
    synchronize();
    const int result = EXEMPT(cuGraphLaunch(graph, captured));
    EXPECT(!result, "the graph cannot be launched: %s", vl_driver_error_name(result));
    drain_and_check_reads();
}

void destroy_graph(CUgraphExec graph) { MUST_WORK(cuGraphExecDestroy(graph)); }
