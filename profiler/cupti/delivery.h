/* Lends buffers to CUPTI and takes them back, on whichever thread it likes. */
#ifndef VL_PROFILER_DELIVERY_H
#define VL_PROFILER_DELIVERY_H

#include "../buffers.h"
#include "records.h"

/* All under the one lock of delivery.c. */
typedef struct delivery {
    cupti_library cupti;
    buffer_pool pool;
    uint64_t trace, start_ns;
    uint64_t record_limit, records_kept;
    uint64_t dropped[VL_DROP_REASONS];
} delivery;

void delivery_init(delivery *self, const vl_profiler_config *config);
/* A buffer that is still lent stays valid, and is freed if it comes back. */
void delivery_destroy(delivery *self);

vl_status delivery_begin(delivery *self, const cupti_library *cupti, uint64_t start_ns,
                         vl_error *error);
/* Buffers that come back after this are reclaimed unread. */
void delivery_end(delivery *self);
/* Decodes the filled buffers, and adds what has been dropped to the counts. After the end, it frees
 * each buffer as it goes. */
void delivery_convert(delivery *self, const event_sink *sink, uint64_t *dropped);

#endif
