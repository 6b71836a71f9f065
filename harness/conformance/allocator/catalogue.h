/* Which cases there are for an allocator, and which of them it can be put through. */
#ifndef VL_ALLOCATOR_CATALOGUE_H
#define VL_ALLOCATOR_CATALOGUE_H

#include "conformance/framework/case.h"

#include <stdio.h>

/* Each ends with an empty entry. */
extern const test_case basic_cases[], size_cases[], failure_cases[], oom_cases[], state_cases[],
    exit_cases[], request_cases[], release_cases[], stats_cases[], stream_cases[], record_cases[],
    capture_cases[], thread_cases[], pinned_cases[], checked_device_cases[],
    checked_settings_cases[], checked_host_cases[], facade_cases[], facade_graph_cases[],
    direct_cases[], growth_cases[], arena_cases[], thread_local_cases[], mapping_cases[],
    aligned_cases[], retry_cases[], stream_safe_cases[], handle_cases[], footprint_cases[],
    placement_cases[], option_cases[], threshold_cases[], second_free_cases[], room_cases[],
    kernel_cases[], other_thread_cases[], search_cases[];

void describe_allocator_cases(FILE *file);
/* As words of --declare, so that a certificate shows what the subject was held to. */
void describe_promises(FILE *file);
void run_allocator_case(const char *id);

#endif
