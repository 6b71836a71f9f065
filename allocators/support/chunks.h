/* Best fit in chunks from a source. Auto-growth and the arenas differ only in the policy here. */
#ifndef VL_ALLOCATORS_CHUNKS_H
#define VL_ALLOCATORS_CHUNKS_H

#include "spans.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct vl_chunks {
    vl_base base;

    size_t unit;
    bool cuts_from_high_end, frees_when_idle, frees_before_growing;
    size_t largest_cached; /* a larger request gets a chunk for as long as it lives */
    /* How much to ask the source for, on a miss; less than the request means just that. It runs
     * under the lock, and may change largest_cached. */
    vl_status (*chunk_size)(struct vl_chunks *self, size_t *bytes, vl_error *error);
    bool has_grown;

    pthread_mutex_t lock;
    vl_allocator source, aligner;
    vl_spans spans;
    LIST_HEAD(, chunk) chunks;
} vl_chunks;

/* The caller sets the policy afterwards. */
vl_status vl_chunks_create(const vl_setup *setup, vl_chunks **made, vl_error *error);

void vl_chunks_destroy(void *self);
vl_status vl_chunks_allocate(void *self, const vl_request *request, vl_block *block,
                             vl_error *error);
vl_status vl_chunks_deallocate(void *self, const vl_request *request, const vl_block *block,
                               vl_error *error);
vl_status vl_chunks_release(void *self, uint64_t *released_bytes, vl_error *error);

#define VL_CHUNKS_CAPABILITIES                                                                     \
    (VL_CAP_CACHE | VL_CAP_RELEASE | VL_CAP_STATS | VL_CAP_LIMIT | VL_CAP_CHECKS_FREE |            \
     VL_CAP_THREADS)
#define VL_CHUNKS_TABLE                                                                            \
    VL_TABLE_HEAD, .deallocate = vl_chunks_deallocate, .release = vl_chunks_release,               \
        .stats = vl_base_stats, .reset_peaks = vl_base_reset_peaks

#endif
