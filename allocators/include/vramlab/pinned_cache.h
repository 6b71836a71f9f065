/* A pinned arena, with the options of vl_pinned_arena_ops(), that knows about copies in flight.
 *
 * Queue an asynchronous copy from or to a block, and then record the block on that stream. Once it
 * is freed, it is parked until the work that was queued before each record has ended. Each request
 * and release looks at the parked blocks without waiting, and only running out waits for them.
 *
 * A stream may be destroyed as soon as the record returns. A record on a capturing stream is STATE,
 * since no event can tell when a graph has finished with a block. */
#ifndef VRAMLAB_PINNED_CACHE_H
#define VRAMLAB_PINNED_CACHE_H

#include <vramlab/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An instance serves any thread and any device's streams. */
VL_API const vl_allocator_ops *vl_pinned_cache_ops(void);

#ifdef __cplusplus
}
#endif

#endif
