/* One lane's call of a function that no PTX defines. */
#ifndef VL_ENGINE_SYSTEM_CALLS_H
#define VL_ENGINE_SYSTEM_CALLS_H

#include "engine.h"

typedef struct caller {
    warp *on;
    const instruction *in; /* a copy of the call, which stands for its accesses */
    const call *record;
    unsigned lane;
} caller;

/* system_calls.c. What the call did not pass reads as zero. */
void read_argument(const caller *from, size_t index, void *to, size_t bytes);
uint64_t argument(const caller *from, size_t index);
void give_result(const caller *from, uint64_t bits);
void release_on_heap(const caller *from);

/* device_runtime.c. False if it is none of those that we have. */
bool call_device_runtime(const caller *from, const char *name);

#endif
