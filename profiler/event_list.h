/* Events that never move, in order. All zeroes is an empty list. */
#ifndef VL_PROFILER_EVENT_LIST_H
#define VL_PROFILER_EVENT_LIST_H

#include "support.h"

typedef struct event_block {
    struct event_block *next;
    uint32_t count, capacity;
    vl_profile_event events[];
} event_block;

typedef struct event_list {
    event_block *first, *last;
    uint64_t count;
    event_block *spare; /* used before any is allocated */
} event_list;

/* Declares `name`, a pointer to each event in turn. Do not `break`. */
#define EACH_EVENT(name, list)                                                                     \
    for (event_block *block = (list)->first; block; block = block->next)                           \
        for (vl_profile_event(*name) = block->events; (name) < block->events + block->count;       \
             (name)++)

/* Returns the stored copy, or NULL if there was no memory. */
vl_profile_event *event_list_add(event_list *self, const vl_host_allocator *host,
                                 const vl_profile_event *event);
/* The same, with blocks that grow with the list. */
vl_profile_event *event_list_add_in_bulk(event_list *self, const vl_host_allocator *host,
                                         const vl_profile_event *event);
const vl_profile_event *event_list_at(const event_list *self, uint64_t index);
/* Moves the other's events to the end. */
void event_list_adopt(event_list *self, event_list *other);
/* Empties the other, whose blocks become spare. */
void event_list_recycle(event_list *self, event_list *other);
void event_list_clear(event_list *self, const vl_host_allocator *host);

static inline bool is_marker(uint32_t type) {
    return type == VL_PROFILE_MARKER_RANGE || type == VL_PROFILE_MARKER_START ||
           type == VL_PROFILE_MARKER_END || type == VL_PROFILE_MARKER_DATA;
}

static inline bool is_copy(uint32_t type) {
    return type >= VL_PROFILE_MEMCPY_H2D && type <= VL_PROFILE_MEMCPY_OTHER;
}

/* Whether a call of this type puts work on a device, and a record of it is that work. */
static inline bool is_work(uint32_t type) {
    return type == VL_PROFILE_KERNEL || is_copy(type) || type == VL_PROFILE_MEMSET ||
           type == VL_PROFILE_GRAPH;
}

#endif
