/* CUPTI's callbacks, which run on the thread that makes each call. */
#ifndef VL_PROFILER_CALLBACKS_H
#define VL_PROFILER_CALLBACKS_H

#include "../threads.h"
#include "library.h"

/* One profiler is subscribed at a time. The arguments must last until it unsubscribes. */
vl_status callbacks_subscribe(const cupti_library *cupti, threads *into, vl_error *error);
vl_status callbacks_enable(uint64_t start_ns, vl_error *error);
/* On return no thread is recording. */
void callbacks_disable(void);
void callbacks_unsubscribe(void);

/* For ranges that the program marks. 0 if nothing is tracing. */
uint64_t callbacks_now(void);
/* One that began before the trace is cut to it. */
void callbacks_record_range(const char *domain, const char *name, uint64_t thread,
                            uint64_t start_ns);

/* nvtx.c: the innermost range of this thread, or "". */
const char *current_nvtx_range(void);

#endif
