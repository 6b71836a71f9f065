/* The buffers that CUPTI fills. Their user does the locking. */
#ifndef VL_PROFILER_BUFFERS_H
#define VL_PROFILER_BUFFERS_H

#include "support.h"

typedef struct buffer {
    struct buffer *next;
    struct buffer_pool *pool; /* NULL if that was destroyed while this was lent */
    vl_host_allocator host;
    size_t valid_bytes;
    uint64_t records; /* that may be converted */
    uint64_t trace;   /* in which it was lent */
    _Alignas(8) uint8_t data[];
} buffer;

typedef struct buffer_pool {
    vl_host_allocator host;
    size_t buffer_bytes;
    uint64_t limit, count;
    buffer *idle;
    buffer *filled, *last_filled;
} buffer_pool;

void pool_init(buffer_pool *self, const vl_profiler_config *config);
/* NULL at the limit, or if there was no memory. */
buffer *pool_get(buffer_pool *self);
void pool_reclaim(buffer *idle);
void pool_free(buffer *unwanted);
void pool_keep(buffer *filled);
/* All that were kept, oldest first. */
buffer *pool_take(buffer_pool *self);
/* Frees those that are idle or kept. */
void pool_empty(buffer_pool *self);

#endif
