/* The adapters that a dispatcher is given, and one timeline of its calls to them and to CUDA. */
#ifndef VL_DISPATCHER_TIMELINE_H
#define VL_DISPATCHER_TIMELINE_H

#include "conformance/framework/faults.h"
#include "logging/hook.h"

typedef struct moment {
    entry_call call;
    int current_device; /* of the calling thread; -1 for none */
    vl_event event;     /* of a CUDA_CALL */
} moment;

/* How the adapters answer. Zero is a sound adapter that hands out real memory. */
typedef struct script {
    bool refuses;
    void *address;     /* given in place of memory, which a free then ignores */
    size_t misaligned; /* added to each block */
    bool no_pointer, no_context, no_deleter;
    void (*while_opening)(void);
} script;

extern script adapters;
/* What CUDACurrentStream gives this thread, on each of two devices. */
extern _Thread_local void *framework_streams[2];

/* Paths of new adapters, each called by a letter. The second lacks the entries of a bit mask; the
 * third calls a function that nothing defines. */
const char *adapter_called(char letter);
const char *adapter_without(char letter, unsigned entries);
const char *adapter_with_missing_dependency(char letter);
bool is_mapped(char letter);

void clear_timeline(void);
size_t timeline_length(void);
const moment *moment_at(size_t index);
const char *entry_name(happening entry);

/* The adapter's entries on the timeline, in order, as "CUDACurrentStream CUDARawAlloc". */
const char *entries_called(void);
size_t times_called(happening entry);
/* The first, or NULL. */
const moment *call_to(happening entry);
size_t cuda_calls(vl_point_set points);
const moment *cuda_call(vl_point_set points, size_t index);

#endif
