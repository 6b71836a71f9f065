/* Finding the heap for a request. */
#include "state.h"

#include <string.h>

enum { RECENT_HEAPS = 256, LANES = 64, COST_OF_WAITING = 8, PATIENCE = 64 };

/* Hints only, checked against the heap's key, so nothing needs to be told when a pool ends. */
static _Thread_local struct {
    unsigned lane, frustration;
    uint16_t recent[RECENT_HEAPS];
} this_thread;

_Static_assert(MOST_HEAPS <= UINT16_MAX, "a hint must hold any heap's index");

static inline size_t hint_slot(const device *on, const heap_key *key) {
    return (((uintptr_t)on * 0x9e3779b97f4a7c15U >> 56) + 2 * key->on.stream + key->small) %
           RECENT_HEAPS;
}

static inline bool serves(const heap *asked, const heap_key *key) {
    return same_stream(asked->key.on, key->on) && asked->key.lane == key->lane &&
           asked->key.small == key->small;
}

heap *pool_recent_heap(device *on, heap_key *key) {
    static _Atomic unsigned lanes_given;
    __typeof__(this_thread) *self = &this_thread;
    const unsigned index = self->recent[hint_slot(on, key)];
    key->lane = key->on.capture ? 0 : self->lane;
    if (index >= on->heap_count) return NULL;
    heap *recent = on->heaps[index];
    /* Threads that only take turns, as PyTorch's do, go on sharing a heap, which wastes less. */
    if (!spin_acquire(&recent->lock))
        self->frustration -= self->frustration > 0;
    else if (!self->lane && (self->frustration += COST_OF_WAITING) > PATIENCE)
        self->lane = 1 + lanes_given++ % LANES;
    if (serves(recent, key)) return recent;
    spin_release(&recent->lock);
    return NULL;
}

static heap *lock_if_unused(heap *asked) {
    spin_acquire(&asked->lock);
    if (!asked->spans.live_count && !asked->spans.free_count && !asked->spans.has_parked &&
        !asked->withheld && !asked->closing)
        return asked;
    spin_release(&asked->lock);
    return NULL;
}

static vl_status lock_blank_heap(device *on, heap **blank, vl_error *error) {
    for (unsigned i = 0; i < on->heap_count; i++) {
        if ((*blank = lock_if_unused(on->heaps[i]))) return VL_OK;
    }
    if (on->heap_count == MOST_HEAPS)
        return pool_fail(error, VL_ERR_OOM, "too many streams and graphs hold memory at once");
    heap *made = pool_new(on->pool, sizeof *made);
    if (!made) return pool_host_is_full(error);
    memset(made, 0, offsetof(heap, spans));
    const vl_status status = CHECKED(cuEventCreate, &made->fence, CU_EVENT_DISABLE_TIMING);
    if (status != VL_OK) {
        pool_delete(on->pool, made);
        return status;
    }
    spans_init(&made->spans, &on->pool->host);
    spin_acquire(&made->lock);
    made->device = on;
    made->index = on->heap_count;
    on->heaps[made->index] = *blank = made;
    on->heap_count++;
    return VL_OK;
}

static vl_status check_context(const device *on, CUstream stream, vl_error *error) {
    CUcontext context = on->context;
    const vl_status status =
        is_default_stream(stream) ? VL_OK : CHECKED(cuStreamGetCtx, stream, &context);
    if (status != VL_OK || context == on->context) return status;
    return pool_fail(error, VL_ERR_INVALID, "the stream is not in device %d's primary context",
                     on->ordinal);
}

static vl_status start_heap(device *on, CUstream stream, heap_key key, heap **started,
                            vl_error *error) {
    graph *captured = NULL;
    visit inside;
    vl_status status = pool_enter(on->context, &inside, error);
    if (status != VL_OK) return status;
    status = check_context(on, stream, error);
    if (status == VL_OK && key.on.capture) status = pool_graph_of(on, stream, &captured, error);
    if (status == VL_OK) status = lock_blank_heap(on, started, error);
    pool_leave(&inside);
    if (status != VL_OK) return status;

    heap *blank = *started;
    if (blank->graph) blank->graph->users--;
    if (captured) captured->users++;
    blank->graph = captured;
    blank->key = key;
    blank->stream = stream;
    blank->stream_lasts = false;
    blank->started_at = blank->fenced = blank->settled = blank->clock;
    blank->unfenced_bytes = blank->fences_when_empty = 0;
    return VL_OK;
}

vl_status pool_heap_for(device *on, CUstream stream, heap_key key, heap **found, vl_error *error) {
    vl_status status = VL_OK;
    unsigned index = 0;
    while (index < on->heap_count && !serves(on->heaps[index], &key)) index++;
    if (index < on->heap_count)
        spin_acquire(&(*found = on->heaps[index])->lock);
    else
        status = start_heap(on, stream, key, found, error);
    if (status == VL_OK) this_thread.recent[hint_slot(on, &key)] = (uint16_t)(*found)->index;
    return status;
}
