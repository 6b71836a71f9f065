/* Watching the subject's calls, and making chosen ones fail. */
#ifndef VL_FAULTS_H
#define VL_FAULTS_H

#include "core/gate.h"
#include "findings.h"

#define GIVE_BACK_POINTS                                                                           \
    (VL_ONLY(FREE_DEVICE) | VL_ONLY(FREE_ASYNC) | VL_ONLY(FREE_VMM) | VL_ONLY(HOST_FREE) |         \
     VL_ONLY(HOST_UNREGISTER) | VL_ONLY(VMM_UNMAP) | VL_ONLY(VMM_UNRESERVE) |                      \
     VL_ONLY(POOL_DESTROY) | VL_ONLY(EVENT_DESTROY) | VL_ONLY(STREAM_DESTROY))

/* No subject can give back what CUDA refuses to take, or refuses to make ready for taking. */
#define NEEDED_TO_CLEAN_UP                                                                         \
    (GIVE_BACK_POINTS | VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET) | VL_ONLY(DEVICE_SYNC) |         \
     VL_ONLY(STREAM_SYNC) | VL_ONLY(EVENT_SYNC))

/* The subject's operations, as bits. */
typedef enum operation {
    CREATE = 1,
    ALLOCATE = 2,
    FREE = 4,
    RELEASE = 8,
    DESTROY = 16,
    RECORD = 32,
    ANY_OPERATION = 63
} operation;

typedef struct fault_plan {
    unsigned during;          /* the operations whose calls count */
    vl_point_set points;      /* the calls that count */
    uint64_t nth;             /* the first of them to fail, from 1 */
    vl_point_set then_points; /* those that keep failing after it */
    int error;                /* 0 for each point's own */
} fault_plan;

/* What the subject has called since reset_calls(). */
typedef struct call_log {
    uint64_t made[VL_POINT_COUNT];
    uint64_t injected[VL_POINT_COUNT];
    uint64_t acquired_bytes; /* of memory, by the calls that succeeded */
    uint64_t failures;       /* injected or not */
    bool card_was_full;      /* an allocation failed for want of room, not by injection */
    bool restore_refused;    /* a device call failed while the subject had switched device */
    vl_event last[VL_POINT_COUNT];
} call_log;

extern call_log calls;
/* The first call of the present plan that was made to fail; valid once faults_fired() > 0. */
extern vl_event first_fault;
/* It came from a thread of the subject's own, which may have been finishing an earlier free. */
extern bool first_fault_was_in_background;
/* A free that CUDA itself rejected, if `result` is not 0. */
extern vl_event rejected_free;
extern const call_stack *rejected_free_stack;

void watch_calls(void);
/* Shows `watcher` each call too, outside every lock. Either function may be NULL. Adding it again
 * does nothing. */
void add_watcher(const vl_watcher *watcher);
void reset_calls(void);
uint64_t calls_made(vl_point_set points);
uint64_t calls_injected(vl_point_set points);

void arm(fault_plan plan);
/* Fails every such call, until disarm(). */
void fail_all(vl_point_set points, int error);
/* Stops the faults, and keeps their count. */
void disarm(void);
uint64_t faults_fired(void);

/* Marks the operation that the subject is in, or 0. */
void set_operation(unsigned current);
/* The one that this thread is in, or 0. */
unsigned operation_here(void);
const char *operation_name(operation which);
/* Such as "cuMemAlloc_v2 (alloc.device)". */
const char *call_text(const vl_event *event);

#endif
