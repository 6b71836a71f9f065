/* Taking blocks from the process's pool, and giving them back. */
#include "shared.h"

#include <stdio.h>

enum { HINTS = 1 << 17, HINT_SHIFT = 21, ORDINAL_BITS = 8 };

/* Frameworks keep no cookie, so the heap that last served each granule of addresses is kept here.
 * A wrong hint only costs a search. */
static _Atomic uint64_t hints[HINTS]; /* the heap's address, and then its device's ordinal */

static inline _Atomic uint64_t *hint_for(uint64_t address) {
    return &hints[(address >> HINT_SHIFT) % HINTS];
}

static inline void write_receipt(const shared_device *locked, uint64_t bytes,
                                 vl_binding_receipt *receipt) {
    *receipt = (vl_binding_receipt){
        (int64_t)bytes, count_now(locked, VL_ANY_SIZE, VL_ALLOCATED_BYTES),
        count_now(locked, VL_ANY_SIZE, VL_RESERVED_BYTES), locked->opened->ordinal};
}

static inline void enter_block(shared_device *locked, heap *in, span *taken, uint64_t requested) {
    taken->unasked = (uint16_t)(taken->bytes - requested);
    taken->tag = locked->captures_announced;
    const uint64_t hint = (uintptr_t)in << ORDINAL_BITS | (uint64_t)(locked - shared_devices);
    atomic_store_explicit(hint_for(taken->address), hint, memory_order_relaxed);
    locked->in_use += taken->bytes;
    locked->opened->peak_in_use = pool_max(locked->opened->peak_in_use, locked->in_use);
    count_up(locked, class_of(in), amounts_of(taken, 1, 1));
    tell_watcher(in, VL_RANGE_TAKEN, taken);
}

static inline heap **cached_heap(shared_device *locked, uint64_t stream, bool small) {
    return &locked->cached[(stream * 0x9e3779b97f4a7c15U >> 32) % CACHED_STREAMS][small];
}

static inline uint64_t trusted(void *stream) {
    return is_default_stream(stream) ? 0 : (uintptr_t)stream | TRUSTED_HANDLE;
}

static inline span *take_warm(heap *in, stream_identity on, uint64_t bytes) {
    if (!in || !same_stream(in->key.on, on) || in->key.small != (bytes <= SMALL_BLOCK)) return NULL;
    if (in->withheld) pool_collect(in, false);
    span *taken = spans_take_any(&in->spans, bytes, SPAN_UNIT);
    if (!taken) return NULL;
    in->in_use += bytes;
    in->unfenced_bytes = less_or_zero(in->unfenced_bytes, bytes);
    return taken;
}

static vl_status take_anyhow(shared_device *locked, size_t requested, void *stream, bool asks,
                             heap **in, span **taken) {
    vl_error *error = binding_error();
    if (requested > LARGEST_REQUEST)
        return pool_fail(error, VL_ERR_OOM, "out of memory: no device has %zu bytes", requested);
    const uint64_t bytes = round_up(requested, SPAN_UNIT);
    order asked = {bytes, SPAN_UNIT, bytes, stream,
                   .key = {.on.stream = trusted(stream), .small = bytes <= SMALL_BLOCK}};
    vl_status status = locked->opened ? VL_OK : binding_open(locked);
    if (status == VL_OK && asks)
        status = pool_identify(locked->opened, stream, &asked.key.on, error);
    if (status != VL_OK) return status;

    heap **cached = cached_heap(locked, asked.key.on.stream, asked.key.small);
    if (!(*taken = take_warm(*cached, asked.key.on, bytes))) {
        vl_block block;
        if ((status = pool_allocate_cold(locked->opened, &asked, &block, error)) != VL_OK)
            return status;
        *cached = locked->opened->heaps[block.cookie];
        *taken = spans_find_live(&(*cached)->spans, (uintptr_t)block.pointer);
    }
    *in = *cached;
    return VL_OK;
}

/* It unlocks the device. */
static __attribute__((noinline)) void *take_slowly(shared_device *locked, size_t requested,
                                                   void *stream, bool asks, bool lasts,
                                                   vl_binding_receipt *receipt) {
    heap *in = NULL;
    span *taken = NULL;
    uint64_t address = 0;
    const vl_status status = take_anyhow(locked, requested, stream, asks, &in, &taken);
    binding_note(status);
    if (status == VL_OK) {
        in->stream_lasts |= lasts && !asks;
        enter_block(locked, in, taken, requested);
        write_receipt(locked, taken->bytes, receipt);
        address = taken->address;
    }
    spin_release(&locked->lock);
    return (void *)(uintptr_t)address;
}

static bool can_be_served(size_t bytes, int ordinal) {
    if ((unsigned)ordinal < MOST_DEVICES) return bytes > 0;
    binding_note(pool_fail(binding_error(), VL_ERR_NOT_FOUND, "there is no device %d", ordinal));
    return false;
}

void *vl_binding_allocate(size_t bytes, int ordinal, void *stream) {
    vl_binding_receipt ignored;
    if (!can_be_served(bytes, ordinal)) return NULL;
    spin_acquire(&shared_devices[ordinal].lock);
    return take_slowly(&shared_devices[ordinal], bytes, stream, true, false, &ignored);
}

__attribute__((flatten)) void *vl_binding_take(size_t requested, int ordinal, void *stream,
                                               bool lasts, vl_binding_receipt *receipt) {
    if (!can_be_served(requested, ordinal)) return NULL;
    shared_device *shared = &shared_devices[ordinal];
    const stream_identity on = {.stream = trusted(stream)};
    const uint64_t bytes = round_up(requested, SPAN_UNIT);
    spin_acquire(&shared->lock);
    heap *in = *cached_heap(shared, on.stream, bytes <= SMALL_BLOCK);
    /* No heap is ever kept under the handle that means another stream in each thread. */
    span *taken = requested <= LARGEST_REQUEST ? take_warm(in, on, bytes) : NULL;
    if (!taken)
        return take_slowly(shared, requested, stream, stream == CU_STREAM_PER_THREAD, lasts,
                           receipt);
    void *pointer = (void *)(uintptr_t)taken->address;
    enter_block(shared, in, taken, requested);
    write_receipt(shared, bytes, receipt);
    spin_release(&shared->lock);
    return pointer;
}

static __attribute__((noinline)) span *search_for_block(uint64_t address, heap **in) {
    for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
        const device *on = the_pool->devices[ordinal];
        if (!on) continue;
        spin_acquire(&shared_devices[ordinal].lock);
        for (unsigned i = 0; i < on->heap_count; i++) {
            span *found = spans_find_live(&(*in = on->heaps[i])->spans, address);
            if (found) return found;
        }
        spin_release(&shared_devices[ordinal].lock);
    }
    return NULL;
}

span *binding_lock_block(const void *pointer, heap **in) {
    const uint64_t address = (uintptr_t)pointer;
    const uint64_t hint = atomic_load_explicit(hint_for(address), memory_order_relaxed);
    shared_device *shared = &shared_devices[hint % (1U << ORDINAL_BITS)];
    spin_acquire(&shared->lock);
    *in = (heap *)(uintptr_t)(hint >> ORDINAL_BITS);
    span *found = *in ? spans_find_live(&(*in)->spans, address) : NULL;
    if (found) return found;
    spin_release(&shared->lock);
    return search_for_block(address, in);
}

static inline void remove_block(shared_device *locked, heap *in, const span *freed, bool reusable) {
    spans_detach_live(&in->spans, freed);
    in->in_use -= freed->bytes;
    locked->in_use -= freed->bytes;
    count_down(locked, class_of(in), amounts_of(freed, 1, reusable));
    tell_watcher(in, VL_RANGE_GIVEN, freed);
    if (reusable) tell_watcher(in, VL_RANGE_REUSABLE, freed);
}

static inline bool is_trusted(const heap *in) {
    return !in->key.on.stream || in->key.on.stream & TRUSTED_HANDLE;
}

static __attribute__((noinline)) void give_slowly(shared_device *locked, heap *in, span *freed,
                                                  CUstream stream, bool asks) {
    const bool own = !asks || pool_is_own_stream(in, stream);
    const bool reusable = own && !freed->uses && !freed->needs_device_sync;
    const uint64_t bytes = freed->bytes;
    remove_block(locked, in, freed, reusable);
    spin_acquire(&in->lock);
    pool_free(in, freed, stream, own);
    if (own && !is_trusted(in) && !in->graph) pool_fence_if_due(in, stream, bytes);
    spin_release(&in->lock);
}

__attribute__((flatten)) bool vl_binding_give(void *pointer, vl_binding_receipt *receipt) {
    heap *in = NULL;
    span *freed = binding_lock_block(pointer, &in);
    if (!freed) return false;
    shared_device *shared = shared_of(in);
    const uint64_t bytes = freed->bytes;
    if (is_trusted(in) && !freed->uses && !freed->needs_device_sync) {
        remove_block(shared, in, freed, true);
        freed->freed_at = ++in->clock;
        spans_give_or_park(&in->spans, freed);
    } else {
        give_slowly(shared, in, freed, in->stream, !is_trusted(in));
    }
    write_receipt(shared, bytes, receipt);
    spin_release(&shared->lock);
    return true;
}

/* A framework's hook for frees can neither return a status nor throw. */
void vl_binding_free(void *pointer, size_t bytes, int ordinal, void *stream) {
    heap *in = NULL;
    span *freed = binding_lock_block(pointer, &in);
    (void)bytes, (void)ordinal;
    if (freed) {
        give_slowly(shared_of(in), in, freed, stream, true);
        spin_release(&shared_of(in)->lock);
    } else if (pointer) {
        fprintf(stderr, "vramlab pool: %p is not the start of a live block\n", pointer);
    }
}

void vl_binding_free_and_release(void *pointer, size_t bytes, int ordinal, void *stream) {
    uint64_t released = 0;
    vl_binding_free(pointer, bytes, ordinal, stream);
    if (vl_binding_release(ordinal, &released) != VL_OK)
        fprintf(stderr, "vramlab pool: %s\n", binding_error()->message);
}

bool vl_binding_record(void *pointer, void *stream) {
    heap *in = NULL;
    span *used = binding_lock_block(pointer, &in);
    if (!used) return false;
    if (!is_trusted(in) || trusted(stream) != in->key.on.stream)
        pool_add_use(in, used, pool_new_use(in->device, stream));
    spin_release(&shared_of(in)->lock);
    return true;
}

vl_status vl_binding_release(int only, uint64_t *released_bytes) {
    vl_status status = VL_OK;
    *released_bytes = 0;
    for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
        device *on = the_pool->devices[ordinal];
        if (!on || (only >= 0 && ordinal != only)) continue;
        spin_acquire(&shared_devices[ordinal].lock);
        const vl_status latest = binding_note(pool_release(on, released_bytes, binding_error()));
        pool_forget_the_past(on);
        spin_release(&shared_devices[ordinal].lock);
        if (latest != VL_OK) status = latest;
    }
    return status;
}

vl_status vl_binding_wait(int ordinal) {
    visit inside;
    vl_status status = pool_enter(the_pool->devices[ordinal]->context, &inside, binding_error());
    if (status != VL_OK) return binding_note(status);
    status = pool_wait_for_device(binding_error());
    pool_leave(&inside);
    return binding_note(status);
}
