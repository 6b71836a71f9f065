/* Everything that is done with a finished profile, for the targets that make one. */
#ifndef VL_FUZZ_PROFILE_USE_H
#define VL_FUZZ_PROFILE_USE_H

#include "target.h"

#include <fcntl.h>
#include <string.h>
#include <vramlab/profiler.h>

static inline void count_entry(void *count, const vl_profile_entry *entry) {
    char text[256];
    vl_profile_describe(entry->event, text, sizeof text);
    HOLDS(entry->label && entry->event->start_ns <= entry->event->end_ns);
    ++*(uint64_t *)count;
}

static inline void check_total(void *unused, const vl_profile_total *total) {
    (void)unused;
    HOLDS(total->count && total->name && strlen(total->from) + strlen(total->to) < 64);
}

static inline void use_profile(const vl_profile *profile) {
    static int nowhere;
    uint64_t exported = 0;
    vl_profile_summary summary;
    vl_profile_gaps gaps;
    vl_error error = {0};
    if (!nowhere) nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    vl_profile_summarize(profile, &summary);
    vl_profile_export(profile, count_entry, &exported);
    HOLDS(exported == summary.calls + summary.records);
    HOLDS(vl_profile_totals(profile, check_total, NULL, &gaps, &error) == VL_OK);
    HOLDS(vl_profile_append_trace(profile, nowhere, 0, &error) == VL_OK);
}

#endif
