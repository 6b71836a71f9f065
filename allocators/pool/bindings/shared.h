/* What the files of the bindings share.
 *
 * Exact peaks of a dozen counts need one lock for each device, as PyTorch's own allocator has. All
 * calls into the process's pool are made under it, so a warm call takes no heap's lock. */
#ifndef VL_BINDINGS_SHARED_H
#define VL_BINDINGS_SHARED_H

#include "../state.h"
#include "bindings.h"

enum { CACHED_STREAMS = 64 };

_Static_assert(VL_BINDING_DEVICES - MOST_DEVICES == 0, "both index the same devices");

_Static_assert(VL_MEASURES % 2 == 0, "a warm call counts two at a time");

typedef int64_t pair __attribute__((vector_size(2 * sizeof(int64_t))));

typedef union amounts {
    int64_t of[VL_MEASURES];
    pair pairs[VL_MEASURES / 2];
} amounts;

typedef struct shared_device {
    _Alignas(CACHE_LINE) spin_lock lock;
    device *opened;  /* or NULL */
    uint64_t in_use; /* of the pool alone */
    uint64_t captures_announced;
    /* A count is its peak less its room, so one test of signs finds any new peak. */
    amounts room[VL_CLASSES], peak[VL_CLASSES], added[VL_CLASSES], at_reset[VL_CLASSES];
    heap *cached[CACHED_STREAMS][2]; /* hints, by stream and by whether the block is small */
    int64_t mappings, unmappings, retries_at_reset;
    uint64_t limit, reserved_by_others;
    unsigned captures_under_way;
} shared_device;

#pragma GCC visibility push(hidden)

extern pool *the_pool; /* never destroyed: frameworks free blocks until the process ends */
extern shared_device shared_devices[MOST_DEVICES];
extern vl_binding_watcher *_Atomic the_watcher;

/* settings.c */
vl_error *binding_error(void);
vl_status binding_note(vl_status status);
/* With the device locked. The first also does the second. */
vl_status binding_open(shared_device *locked);
void binding_apply_settings(shared_device *locked);

/* blocks.c: if there is such a live block, returns with its device locked. */
span *binding_lock_block(const void *pointer, heap **in);

/* counts.c */
void binding_raise_peaks(shared_device *locked, vl_binding_class size);
void binding_observe(const heap *changed, heap_change how, const span *range);

/* views.c: with the device locked. */
void binding_tell_watcher(const heap *in, vl_binding_event event, const span *range);

#pragma GCC visibility pop

static inline shared_device *shared_of(const heap *in) {
    return &shared_devices[in->device->ordinal];
}

static inline vl_binding_class class_of(const heap *in) {
    return (vl_binding_class)(VL_LARGE - in->key.small);
}

static inline void tell_watcher(const heap *in, vl_binding_event event, const span *range) {
    if (atomic_load_explicit(&the_watcher, memory_order_relaxed))
        binding_tell_watcher(in, event, range);
}

static inline int64_t count_now(const shared_device *of, vl_binding_class size, int measure) {
    return of->peak[size].of[measure] - of->room[size].of[measure];
}

static inline void count_up(shared_device *locked, vl_binding_class size, amounts by) {
    pair signs = {0};
#pragma GCC unroll 3
    for (int i = 0; i < VL_MEASURES / 2; i++) {
        const pair two = {by.of[i + i], by.of[i + i + 1]};
        locked->added[size].pairs[i] += two;
        signs |= locked->room[size].pairs[i] -= two;
        signs |= locked->room[VL_ANY_SIZE].pairs[i] -= two;
    }
    if ((signs[0] | signs[1]) < 0) binding_raise_peaks(locked, size);
}

static inline void count_down(shared_device *locked, vl_binding_class size, amounts by) {
#pragma GCC unroll 3
    for (int i = 0; i < VL_MEASURES / 2; i++) {
        const pair two = {by.of[i + i], by.of[i + i + 1]};
        locked->room[size].pairs[i] += two;
        locked->room[VL_ANY_SIZE].pairs[i] += two;
    }
}

/* What a block adds to the counts, as one that is allocated, or active, or both. */
static inline amounts amounts_of(const span *block, int64_t allocated, int64_t active) {
    const int64_t bytes = (int64_t)block->bytes;
    return (amounts){{[VL_ALLOCATED_BLOCKS] = allocated,
                      [VL_ALLOCATED_BYTES] = allocated * bytes,
                      [VL_ACTIVE_BLOCKS] = active,
                      [VL_ACTIVE_BYTES] = active * bytes,
                      [VL_REQUESTED_BYTES] = active * (bytes - block->unasked)}};
}

#endif
