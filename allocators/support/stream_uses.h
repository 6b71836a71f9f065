/* Knowing when a stream has finished with a block. */
#ifndef VL_ALLOCATORS_STREAM_USES_H
#define VL_ALLOCATORS_STREAM_USES_H

#include "instance.h"

#define VL_STREAM_SAFE_CAPABILITIES                                                                \
    (VL_CAP_CACHE | VL_CAP_RELEASE | VL_CAP_STATS | VL_CAP_LIMIT | VL_CAP_STREAMS |                \
     VL_CAP_RECORD | VL_CAP_RECORD_LATE | VL_CAP_THREADS)

/* One stream under one name. cudaStreamPerThread is another stream on each thread. */
typedef struct vl_stream_key {
    cudaStream_t handle;
    uint64_t thread; /* 0 for any other handle */
} vl_stream_key;

vl_stream_key vl_key_of(void *stream);
static inline bool vl_same_stream(vl_stream_key a, vl_stream_key b) {
    return a.handle == b.handle && a.thread == b.thread;
}
/* True also where CUDA cannot say. */
bool vl_may_be_capturing(vl_stream_key stream);

typedef enum vl_use_state {
    VL_USE_OPEN,   /* its end is yet to be marked */
    VL_USE_MARKED, /* by the event */
    VL_USE_ENDED,
    VL_USE_UNKNOWN /* every way of finding out has failed */
} vl_use_state;

typedef struct vl_use {
    struct vl_use *next;
    vl_stream_key stream;
    cudaEvent_t event;
    vl_use_state state;
} vl_use;

/* For when the device cannot be visited. It waits for a stream that may be destroyed later, and
 * leaves open the use of one that lasts. The stream is not capturing. */
void vl_end_use_from_afar(vl_use *use);

/* All of these need a visit to the stream's device. */

/* Covers the work queued so far, with an event or else by waiting. The stream is not capturing. */
void vl_mark_use(vl_use *use);
/* Never blocks. */
bool vl_use_has_ended(vl_use *use);
/* Waits for the whole device if there is no better way. False if that fails too. */
bool vl_wait_for_use(vl_use *use);
void vl_drop_event(vl_use *use);

#endif
