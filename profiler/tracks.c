#include "tracks.h"

enum { MOST_LANES = 64, DEEPEST = 64 };

typedef struct lane {
    uint32_t track, depth;
    uint64_t ends[DEEPEST]; /* of the slices that are open, outermost first */
} lane;

static void add_slice(void *context, const vl_profile_entry *entry) {
    layout *self = context;
    self->slices[self->slice_count++] =
        (slice){.event = entry->event,
                .line_id = entry->line_id,
                .start_ns = entry->event->start_ns,
                .line = (uint16_t)entry->line,
                .device = entry->line == VL_LINE_THREAD ? 0 : (uint16_t)entry->event->device};
}

static int by_line(const slice *a, const slice *b) {
    if (a->line != b->line) return compare(a->line, b->line);
    return a->device != b->device ? compare(a->device, b->device) : compare(a->line_id, b->line_id);
}

static int by_line_and_time(const void *left, const void *right) {
    const slice *a = left, *b = right;
    const int order = by_line(a, b);
    if (order) return order;
    return a->start_ns != b->start_ns ? compare(a->start_ns, b->start_ns)
                                      : compare(b->event->end_ns, a->event->end_ns);
}

/* One kernel inside another would read as its part, so only a thread's slices nest. */
static bool try_lane(lane *tried, const slice *placed) {
    const uint64_t end_ns = placed->event->end_ns;
    while (tried->depth && tried->ends[tried->depth - 1] <= placed->start_ns) tried->depth--;
    if (tried->depth && (placed->line != VL_LINE_THREAD || tried->depth == DEEPEST ||
                         end_ns > tried->ends[tried->depth - 1]))
        return false;
    tried->ends[tried->depth++] = end_ns;
    return true;
}

static bool add_lane(layout *self, lane *added, uint32_t number, const slice *first) {
    track *grown = host_grow(self->host, self->tracks, &self->track_capacity, self->track_count + 1,
                             sizeof *grown);
    if (!grown) return false;
    self->tracks = grown;
    grown[self->track_count] = (track){first->line, first->device, number, first->line_id};
    *added = (lane){(uint32_t)self->track_count++, 1, {first->event->end_ns}};
    return true;
}

bool lay_out(layout *self, const vl_profile *profile) {
    *self = (layout){.host = &profile->host};
    self->slices =
        host_zeroed(self->host, profile->calls.count + profile->records.count, sizeof(slice));
    lane *lanes = host_zeroed(self->host, MOST_LANES, sizeof *lanes);
    bool whole = self->slices && lanes;
    if (whole) {
        vl_profile_export(profile, add_slice, self);
        qsort(self->slices, self->slice_count, sizeof(slice), by_line_and_time);
    }
    uint32_t lane_count = 0;
    for (size_t i = 0; whole && i < self->slice_count; i++) {
        slice *placed = &self->slices[i];
        if (i && by_line(placed - 1, placed)) lane_count = 0;
        uint32_t chosen = 0;
        while (chosen < lane_count && !try_lane(&lanes[chosen], placed)) chosen++;
        if (chosen == MOST_LANES) /* start afresh, on tracks of their own */
            chosen = lane_count = 0;
        if (chosen == lane_count) whole = add_lane(self, &lanes[lane_count++], chosen, placed);
        placed->track = lanes[chosen].track;
    }
    host_free(self->host, lanes);
    return whole;
}

void layout_clear(layout *self) {
    host_free(self->host, self->slices);
    host_free(self->host, self->tracks);
}
