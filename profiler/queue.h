/* One thread's calls. Its lock is contended only when the queue is taken. */
#ifndef VL_PROFILER_QUEUE_H
#define VL_PROFILER_QUEUE_H

#include "event_list.h"
#include "string_table.h"

#include <pthread.h>

typedef struct queue_contents {
    event_list events;
    string_table names, annotations, ranges;
    map scope_parents;
    uint64_t over_limit, no_memory; /* calls that were dropped */
} queue_contents;

struct vl_event_queue {
    pthread_mutex_t lock;
    vl_host_allocator host;
    uint64_t string_limit;
    queue_contents contents;
};

void queue_init(vl_event_queue *self, const vl_host_allocator *host, uint64_t string_limit);
/* An annotation or range that finds no room is left empty, and the event is kept. */
void queue_append(vl_event_queue *self, const vl_profile_event *event, const int64_t *scopes,
                  size_t depth);
void queue_count_drop(vl_event_queue *self);
queue_contents queue_take(vl_event_queue *self);
/* Clears what was taken, and keeps its blocks for the thread to fill again, which spares it their
 * page faults. They last until the queue is cleared. */
void queue_give_back(vl_event_queue *self, queue_contents *taken);
void queue_clear(vl_event_queue *self);
void queue_contents_clear(queue_contents *self, const vl_host_allocator *host);

#endif
