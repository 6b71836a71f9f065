/* Controls of the simulated CUPTI, libvramlab_cupti.so, which also exports CUPTI's own tracing
 * functions. Under `vramlab run --backend sim` the simulator feeds it; anywhere, a test can feed it
 * with these. All are safe from any thread, and call the profiler on that thread. */
#ifndef VRAMLAB_SIMULATED_CUPTI_H
#define VRAMLAB_SIMULATED_CUPTI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stops cuptiGetTimestamp() at this time. 0 lets it follow CLOCK_MONOTONIC again. */
VL_API void vl_cupti_set_clock(uint64_t ns);
VL_API void vl_cupti_set_version(uint32_t version);
/* Fails the nth call from now that sets tracing up; 0 for none. Returns whether the last order to
 * fail one was carried out. */
VL_API bool vl_cupti_fail_setup(uint64_t nth);
/* Whether no subscriber is left, and no kind of record is enabled. */
VL_API bool vl_cupti_is_idle(void);

/* A CUcontext that CUPTI finds on this device. The id of a made-up graph or node is its handle. */
VL_API void *vl_cupti_context(uint32_t device);

typedef struct vl_cupti_call {
    uint32_t callback_id; /* of the driver's domain */
    const char *function, *symbol;
    const void *parameters;
    uint32_t device, context_id, correlation_id;
    int result;
    uint64_t start_ns, end_ns;     /* the clock on this thread at entry and exit, unless 0 */
    void (*during)(void *context); /* runs between them, unless NULL */
    void *context;
} vl_cupti_call;

VL_API void vl_cupti_make_call(const vl_cupti_call *call);
/* A node is made, or with an original it is cloned. For `during`. */
VL_API void vl_cupti_make_node(uint32_t graph, uint64_t node, uint32_t original_graph,
                               uint64_t original_node);

typedef struct vl_cupti_delivery {
    bool late;           /* records wait for a flush; else a buffer goes back once it is full */
    bool only_if_forced; /* and for a forced one */
    bool on_own_thread;  /* a flush asks for buffers and returns them on another thread */
    uint64_t shuffle;    /* a seed for the order of the late records, or 0 to keep it */
    uint64_t drop_every; /* each nth record is lost, and counted as CUPTI counts */
} vl_cupti_delivery;

VL_API void vl_cupti_set_delivery(const vl_cupti_delivery *delivery);
/* The size of CUPTI's record of this kind; 0 for a number that is no kind. */
VL_API size_t vl_cupti_record_bytes(uint32_t kind);
/* Delivers a copy of a record, if its kind is enabled. */
VL_API void vl_cupti_add_record(const void *record);
VL_API void vl_cupti_report_dropped(uint64_t records);

typedef struct vl_cupti_buffer {
    uint8_t *data;
    size_t bytes;
} vl_cupti_buffer;

/* For a test that fills buffers itself. */
VL_API vl_cupti_buffer vl_cupti_request_buffer(void);
VL_API void vl_cupti_return_buffer(vl_cupti_buffer buffer, size_t valid_bytes);

#ifdef __cplusplus
}
#endif

#endif
