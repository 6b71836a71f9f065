/* CUPTI's clock, for the two readings that every call takes. Where calls come close together, the
 * readings between CUPTI's own are worked out from the processor's cycle counter, which is cheaper.
 */
#ifndef VL_PROFILER_CALL_CLOCK_H
#define VL_PROFILER_CALL_CLOCK_H

#include "library.h"

/* Each thread has its own. Zero is a clock that has not been read. */
typedef struct call_clock {
    uint64_t cycle, ns;             /* CUPTI's last reading */
    uint64_t paced_cycle, paced_ns; /* an older one, from which the pace is measured */
    double pace;                    /* nanoseconds for a cycle */
    uint64_t trusted_cycles;        /* after `cycle`; 0 unless two measures of the pace agree */
    uint64_t latest_ns;
} call_clock;

uint64_t call_clock_read(call_clock *self, __typeof__(cuptiGetTimestamp) *read_cupti);

#endif
