/* Every intercepted call passes the gate: fault rules on the way in, the capture on the way out. */
#ifndef VL_GATE_H
#define VL_GATE_H

#include "event.h"

/* Lets a test in the same process see and fail calls. Both run outside every lock of ours. */
typedef struct vl_watcher {
    int (*before)(const vl_event *event); /* returns the error to inject, or 0 */
    void (*after)(const vl_event *event);
} vl_watcher;

/* Whether anything will look at events of this point, so that details are worth finding out. */
bool vl_gate_is_watching(unsigned point);

/* Whether a call that is no allocation may skip vl_gate_enter(), since nothing would come of it. */
bool vl_gate_is_open(unsigned point);

/* Returns the error that the call must fail with, without reaching the driver, or 0. */
int vl_gate_enter(vl_event *event);
void vl_gate_leave(vl_event *event, int result);

/* `watcher` must last; NULL removes it. */
VL_API void vl_gate_watch(const vl_watcher *watcher);
/* Between these, the calling thread's calls are a test's own: never failed, counted or watched.
 * The limit and the ledger still apply. They nest. */
VL_API void vl_gate_begin_exempt(void);
VL_API void vl_gate_end_exempt(void);
/* Exempts the calling thread likewise, and finds the device full at each of its allocations, with
 * no record made. */
void vl_gate_starve(bool begin);
/* Passes the `heap` point on behalf of a subject's host allocator. */
VL_API bool vl_gate_heap_fails(uint64_t bytes);

/* Of the calling thread. */
bool vl_gate_was_last_allocation_refused(void);

#endif
