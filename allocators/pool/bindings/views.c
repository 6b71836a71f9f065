/* The pool's memory as ranges of addresses, for a framework's snapshots and history. */
#include "shared.h"

vl_binding_watcher *_Atomic the_watcher;

void vl_binding_watch(vl_binding_watcher *watcher) { the_watcher = watcher; }

static vl_binding_range range_of(const heap *in, const span *seen, vl_binding_state state) {
    return (vl_binding_range){.address = seen->address,
                              .bytes = seen->bytes,
                              .requested_bytes =
                                  state == VL_RANGE_FREE ? 0 : seen->bytes - seen->unasked,
                              .captures_before = state == VL_RANGE_LIVE ? seen->tag : 0,
                              .stream = is_default_stream(in->stream) ? NULL : in->stream,
                              .device = in->device->ordinal,
                              .small = in->key.small,
                              .state = state};
}

static void tell(vl_binding_watcher *watcher, const heap *in, vl_binding_event event,
                 const span *seen) {
    const bool of_memory = event == VL_RANGE_MAPPED || event == VL_RANGE_UNMAPPED;
    const vl_binding_range range = range_of(in, seen, of_memory ? VL_RANGE_FREE : VL_RANGE_LIVE);
    watcher(event, &range);
}

void binding_tell_watcher(const heap *in, vl_binding_event event, const span *range) {
    vl_binding_watcher *watcher = the_watcher;
    if (!watcher) return;
    if (range->parts && event == VL_RANGE_TAKEN) {
        for (const span *part = range->parts; part; part = part->next)
            tell(watcher, in, VL_RANGE_UNMAPPED, part);
        tell(watcher, in, VL_RANGE_MAPPED, range);
    }
    tell(watcher, in, event, range);
    if (range->parts && event == VL_RANGE_REUSABLE) {
        tell(watcher, in, VL_RANGE_UNMAPPED, range);
        for (const span *part = range->parts; part; part = part->next)
            tell(watcher, in, VL_RANGE_MAPPED, part);
    }
}

static void visit_list(const heap *in, const span *first, vl_binding_state state,
                       vl_binding_visitor *visit_range, void *context) {
    for (const span *next = first; next; next = next->next) {
        const vl_binding_range range = range_of(in, next, state);
        visit_range(context, &range);
    }
}

void vl_binding_walk(int ordinal, vl_binding_visitor *visit_range, void *context) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    for (unsigned i = 0; shared->opened && i < shared->opened->heap_count; i++) {
        heap *in = shared->opened->heaps[i];
        spans_unpark(&in->spans);
        for (size_t bin = 0; bin < (size_t)BIN_LEVELS * BINS_PER_LEVEL; bin++)
            visit_list(in, in->spans.bins[bin], VL_RANGE_FREE, visit_range, context);
        for (size_t bucket = 0; bucket < in->spans.bucket_count; bucket++)
            visit_list(in, in->spans.buckets[bucket], VL_RANGE_LIVE, visit_range, context);
        visit_list(in, in->withheld, VL_RANGE_WITHHELD, visit_range, context);
    }
    visit_range(context, NULL);
    spin_release(&shared->lock);
}

bool vl_binding_find(const void *pointer, vl_binding_range *found) {
    heap *in = NULL;
    const span *block = binding_lock_block(pointer, &in);
    if (!block) return false;
    *found = range_of(in, block, VL_RANGE_LIVE);
    spin_release(&shared_of(in)->lock);
    return true;
}
