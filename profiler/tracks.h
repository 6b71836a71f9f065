/* Lays a profile out for a viewer, which needs the slices of each track to nest. */
#ifndef VL_PROFILER_TRACKS_H
#define VL_PROFILER_TRACKS_H

#include "profile.h"

typedef struct slice {
    const vl_profile_event *event;
    uint64_t line_id, start_ns;
    uint32_t track; /* its index */
    uint16_t line, device;
} slice;

/* A line has a further lane wherever its slices would otherwise cross. */
typedef struct track {
    vl_line_kind line;
    uint32_t device, lane;
    uint64_t line_id;
} track;

typedef struct layout {
    const vl_host_allocator *host;
    slice *slices; /* by line, then by time */
    track *tracks;
    size_t slice_count, track_count, track_capacity;
} layout;

/* False if there was no memory. Clear it either way. */
bool lay_out(layout *self, const vl_profile *profile);
void layout_clear(layout *self);

#endif
