/* How the memory of each origin and module rises over a run, for --fail-on growth. The records are
 * updated in place in the capture, and analysis/causes/steady_growth.py judges them.
 *
 * Time is a count of work, so that a verdict is the same on every machine. */
#ifndef VL_TRENDS_H
#define VL_TRENDS_H

#include "resource.h"

enum { VL_MOST_RISES = 8 };

/* A request that found more left from its origin's earlier ones than any before it had. */
typedef struct vl_rise {
    uint64_t number, clock;
    uint64_t count, bytes; /* that were left */
    uint64_t device_bytes; /* all that was live then */
    uint64_t backward_passes;
} vl_rise;

typedef struct vl_trend {
    uint32_t origin, module;
    int32_t device;
    uint32_t role; /* that its tensors are born with */
    uint64_t count, bytes;
    uint64_t requests, first_clock, last_clock;
    uint64_t model_bytes;   /* of all its tensors that proved to be a model's or an optimizer's */
    uint64_t longest_pause; /* between two rises */
    vl_rise rises[VL_MOST_RISES]; /* the first, the latest, and some evenly between */
} vl_trend;

typedef struct vl_progress {
    _Atomic uint64_t clock;
    uint64_t backward_passes;
} vl_progress;

/* These need the process's lock. `direction` is 1 or -1. */
void vl_trends_count(const vl_resource *resource, int direction, uint64_t device_bytes);
void vl_trends_note_model_state(const vl_resource *tensor);
void vl_trends_note_backward(void);
void vl_trends_forget_all(void);

/* A kernel or a copy, in a program that has no tensors to keep time by. */
void vl_trends_note_work(void);

#endif
