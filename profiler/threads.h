/* Each thread's scopes and queue, which outlast the thread, and the limit that the queues share. */
#ifndef VL_PROFILER_THREADS_H
#define VL_PROFILER_THREADS_H

#include "queue.h"

#include <stdatomic.h>

typedef struct threads {
    pthread_mutex_t lock;
    vl_host_allocator host;
    uint64_t serial; /* tells it from an earlier one at the same address */
    uint64_t call_limit, string_limit;
    map by_serial;
    struct thread_state *newest;
    _Atomic uint64_t calls, node_maps;      /* offered in this trace */
    _Atomic uint64_t over_limit, no_memory; /* dropped on threads that have no queue */
} threads;

void threads_init(threads *self, const vl_profiler_config *config);
void threads_destroy(threads *self);

int64_t threads_push(threads *self, const char *name);
void threads_pop(threads *self);
/* Adds the calling thread's annotation and scope to the event, and keeps it or counts it. */
void threads_record(threads *self, vl_profile_event *event);
/* Hands over each queue's contents, from which `take` may keep what it likes. */
void threads_drain(threads *self, void (*take)(void *context, queue_contents *contents),
                   void *context);
/* Only once the last trace has been drained. */
void threads_begin_trace(threads *self);

uint64_t this_thread_id(void);

#endif
