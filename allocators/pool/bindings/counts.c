/* The counts of a device, with the meanings that PyTorch gives them. */
#include "shared.h"

#include <string.h>

static void raise_peaks_of(shared_device *locked, vl_binding_class size) {
    for (int i = 0; i < VL_MEASURES; i++) {
        if (locked->room[size].of[i] >= 0) continue;
        locked->peak[size].of[i] -= locked->room[size].of[i];
        locked->room[size].of[i] = 0;
    }
}

void binding_raise_peaks(shared_device *locked, vl_binding_class size) {
    raise_peaks_of(locked, size);
    raise_peaks_of(locked, VL_ANY_SIZE);
}

void binding_observe(const heap *changed, heap_change how, const span *range) {
    shared_device *locked = shared_of(changed);
    const amounts reserved = {{[VL_RESERVED_BYTES] = (int64_t)range->bytes}};
    locked->mappings += how == HEAP_GREW;
    locked->unmappings += how == HEAP_SHRANK;
    if (how == HEAP_REGAINED) {
        count_down(locked, class_of(changed), amounts_of(range, 0, 1));
        tell_watcher(changed, VL_RANGE_REUSABLE, range);
    } else if (how == HEAP_GREW || how == HEAP_TOOK) {
        count_up(locked, class_of(changed), reserved);
        tell_watcher(changed, VL_RANGE_MAPPED, range);
    } else {
        count_down(locked, class_of(changed), reserved);
        tell_watcher(changed, VL_RANGE_UNMAPPED, range);
    }
}

void vl_binding_count_others(int ordinal, vl_binding_class size, const int64_t *added,
                             const int64_t *removed) {
    shared_device *shared = &shared_devices[ordinal];
    amounts up, down;
    memcpy(up.of, added, sizeof up.of);
    memcpy(down.of, removed, sizeof down.of);
    spin_acquire(&shared->lock);
    count_down(shared, size, down); /* first, as an allocator makes room before it takes more */
    count_up(shared, size, up);
    shared->reserved_by_others += (uint64_t)(added[VL_RESERVED_BYTES] - removed[VL_RESERVED_BYTES]);
    binding_apply_settings(shared);
    spin_release(&shared->lock);
}

static int64_t retries_of(const shared_device *locked) {
    return locked->opened ? (int64_t)locked->opened->retries : 0;
}

void vl_binding_read_counts(int ordinal, vl_binding_counts *counts) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    for (int i = 0; i < VL_MEASURES; i++) {
        shared->added[VL_ANY_SIZE].of[i] =
            shared->added[VL_SMALL].of[i] + shared->added[VL_LARGE].of[i];
        for (vl_binding_class size = VL_ANY_SIZE; size < VL_CLASSES; size++) {
            const int64_t now = count_now(shared, size, i), added = shared->added[size].of[i];
            counts->of[size][i].current = now;
            counts->of[size][i].peak = shared->peak[size].of[i];
            counts->of[size][i].added = added;
            counts->of[size][i].removed = shared->at_reset[size].of[i] + added - now;
        }
    }
    counts->mappings = shared->mappings;
    counts->unmappings = shared->unmappings;
    counts->retries = retries_of(shared) - shared->retries_at_reset;
    spin_release(&shared->lock);
}

void vl_binding_reset_counts(int ordinal, bool peaks, bool sums) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    for (vl_binding_class size = VL_ANY_SIZE; size < VL_CLASSES; size++) {
        amounts now;
        for (int i = 0; i < VL_MEASURES; i++) now.of[i] = count_now(shared, size, i);
        if (peaks) shared->peak[size] = now, shared->room[size] = (amounts){0};
        if (sums) shared->at_reset[size] = now, shared->added[size] = (amounts){0};
    }
    if (sums) {
        shared->mappings = shared->unmappings = 0;
        shared->retries_at_reset = retries_of(shared);
    }
    spin_release(&shared->lock);
}

vl_status vl_binding_stats(int ordinal, bool reset_peaks, vl_allocator_stats *stats) {
    if ((unsigned)ordinal >= MOST_DEVICES) return VL_ERR_NOT_FOUND;
    spin_acquire(&shared_devices[ordinal].lock);
    vl_status status = vl_pool_ops()->stats(the_pool, ordinal, stats);
    if (status == VL_OK && reset_peaks) status = vl_pool_ops()->reset_peaks(the_pool, ordinal);
    spin_release(&shared_devices[ordinal].lock);
    return status;
}
