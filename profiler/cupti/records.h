/* Turns CUPTI's activity records into events. */
#ifndef VL_PROFILER_RECORDS_H
#define VL_PROFILER_RECORDS_H

#include "library.h"

/* The event's strings last only for the call. */
typedef struct event_sink {
    void (*take)(void *context, const vl_profile_event *event);
    void *context;
} event_sink;

typedef struct record_walk {
    uint8_t *data;
    size_t valid_bytes;
    CUpti_Activity *record;
    bool corrupt;
} record_walk;

/* Moves to the next record that lies wholly in the valid bytes; false at the end, or a bad one. */
bool next_record(const cupti_library *cupti, record_walk *walk);
/* A record gives up to two events, and none if its kind is unknown. */
void decode_record(const CUpti_Activity *record, const event_sink *sink);

#endif
