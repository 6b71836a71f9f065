/* The host allocator that a profiler is given. What is freed is overwritten and never used again,
 * so a stale pointer reads nonsense every time. Safe from any thread. */
#ifndef VL_PROFILER_HEAP_H
#define VL_PROFILER_HEAP_H

#include <stdbool.h>
#include <vramlab/allocator.h>

typedef struct heap_counts {
    uint64_t made, refused, live, live_bytes, peak_bytes;
} heap_counts;

extern const vl_host_allocator test_heap;

heap_counts heap_now(void);
/* Refuses the nth allocation from now, and with `lasting` all later ones; 0 for none. */
void fail_heap(uint64_t nth, bool lasting);
/* The size of the allocation that holds the address, or 0 if it is not one of ours. */
size_t heap_block_bytes(const void *inside);
bool heap_has_freed(const void *inside);
/* Ends the case as unsupported if the subject has allocated nothing here. */
void need_heap(void);

#endif
