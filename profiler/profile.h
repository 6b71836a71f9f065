/* A trace's events. They are gathered as they come, and related to one another only at the end,
 * since a record may arrive before its call has returned. */
#ifndef VL_PROFILER_PROFILE_H
#define VL_PROFILER_PROFILE_H

#include "queue.h"

enum { MOST_DEVICES = 64 };

/* What is known at the start. A journal begins with it. */
typedef struct trace_facts {
    uint64_t start_ns, monotonic_start_ns;
    uint64_t max_annotations;
    uint32_t process, cupti_version;
    uint32_t simulated, records_only;
    uint32_t kinds, device_count;
    vl_profile_device devices[MOST_DEVICES];
} trace_facts;

struct vl_profile {
    vl_host_allocator host;
    trace_facts facts;
    uint64_t end_ns;
    bool cut_short;
    event_list calls, records; /* those that are not to be exported become UNSUPPORTED */
    string_table strings;
    string_hints hints;
    bool has_markers; /* among its records */
    map scope_parents;
    uint64_t dropped[VL_DROP_REASONS];
    map calls_by_correlation;
};

/* Copies a decoded record and its strings. */
void profile_add_record(vl_profile *self, const vl_profile_event *event);
/* Takes over a queue's events, strings and scopes. */
void profile_adopt(vl_profile *self, queue_contents *contents);
void profile_finish(vl_profile *self);
void profile_clear(vl_profile *self);

static inline void profile_drop(vl_profile *self, vl_profile_event *event, vl_drop_reason reason) {
    event->type = VL_PROFILE_UNSUPPORTED;
    self->dropped[reason]++;
}

const char *range_label(const vl_profile_event *range, char *label, size_t bytes);

/* The steps of profile_finish(). */
void pair_markers(vl_profile *self);
void correlate(vl_profile *self);
double kernel_occupancy(const vl_kernel_details *kernel, const vl_profile_device *device);

#endif
