/* Finds the allocations and frees among a capture's records. docs/reference/formats.md gives the
 * layout. */
#ifndef VL_REPLAY_FROM_CAPTURE_H
#define VL_REPLAY_FROM_CAPTURE_H

#include "builder.h"
#include "core/event.h"

/* What the calls of a point do. Python works them out from the capture's own names. */
enum { IGNORED, ALLOCATES, FREES, CREATES, RELEASES, MAPS, UNMAPS, RESETS, ROLE_COUNT };

/* Mirrored in python/vramlab/traces/from_capture.py. */
typedef struct capture_source {
    const char *path;
    uint64_t first_chunk, chunk_bytes;
    const uint8_t *roles;     /* of each of 256 points */
    uint64_t stop_at_ns;      /* the time of the failed request that ends the trace, or 0 */
    uint64_t largest_request; /* unless 0, that request is made, for at most this much */
    bool by_stack; /* a place is then a stack's number, under the call's shifted by STACK_BITS */
} capture_source;

typedef row_problem (*visitor)(void *state, uint32_t process, unsigned role, const vl_event *event);

/* Visits the events, until the first problem. */
row_problem walk_capture(const capture_source *source, visitor visit, void *state);

/* Reports how many allocations each process made on each device. */
VL_API row_problem vl_capture_list_sources(const capture_source *source,
                                           void (*report)(uint32_t process, int device,
                                                          uint64_t allocations));

VL_API row_problem vl_builder_add_capture(builder *to, const capture_source *source,
                                          uint32_t process, int device);

#endif
