/* Capturing a stream's work into a graph, and replaying it. */
#ifndef VL_CAPTURING_H
#define VL_CAPTURING_H

#include "pending_reads.h"

#include <cuda.h>

void begin_capture(void *stream, CUstreamCaptureMode mode);
/* Fails the case if the capture is no longer valid, naming the call that broke it. */
void expect_capture_valid(const char *after);
CUgraphExec end_capture(void);
/* Launches it on the stream of the latest capture, and checks what its reads found. */
void replay(CUgraphExec graph);
void destroy_graph(CUgraphExec graph);

/* Sets this thread's mode, and returns what it was. */
CUstreamCaptureMode exchange_capture_mode(CUstreamCaptureMode mode);
const char *capture_mode_name(CUstreamCaptureMode mode);

#endif
