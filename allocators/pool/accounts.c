/* Keeps the exact peak of bytes in use, without a counter that every call of every thread writes.
 *
 * The peak so far is shared out: each heap has an allowance, and the rest is the device's headroom.
 * While every heap stays within its allowance there can be no new peak. */
#include "state.h"

#include <assert.h>

enum { HEADROOM_SHARE = 8 }; /* of what is left, so that one heap does not starve the rest */

/* What a heap keeps in hand, to touch the headroom less often. */
static inline uint64_t batch_of(const heap *in) { return in->key.small ? 2 * MIB : 8 * MIB; }

bool pool_count(heap *in, uint64_t bytes) {
    const uint64_t lack = less_or_zero(in->in_use + bytes, in->allowance);
    if (lack) {
        uint64_t headroom = in->device->headroom, taken = 0;
        do {
            if (headroom < lack) return false;
            taken = lack + pool_min(batch_of(in), (headroom - lack) / HEADROOM_SHARE);
        } while (!atomic_compare_exchange_weak(&in->device->headroom, &headroom, headroom - taken));
        in->allowance += taken;
    }
    in->in_use += bytes;
    return true;
}

void pool_uncount(heap *in, uint64_t bytes) {
    assert(bytes <= in->in_use && in->in_use <= in->allowance);
    in->in_use -= bytes;
    if (in->allowance - in->in_use <= 2 * batch_of(in)) return;
    in->device->headroom += in->allowance - in->in_use - batch_of(in);
    in->allowance = in->in_use + batch_of(in);
}

uint64_t pool_count_exactly(device *on, const heap *locked, bool reset_peak) {
    const unsigned count = on->heap_count;
    uint64_t in_use = 0;
    on->frees = 0;
    for (unsigned i = 0; i < count; i++) {
        heap *next = on->heaps[i];
        if (next != locked) spin_acquire(&next->lock);
        next->allowance = next->in_use;
        in_use += next->in_use;
        on->frees += next->clock;
    }
    on->peak_in_use = reset_peak ? in_use : pool_max(on->peak_in_use, in_use);
    on->headroom = on->peak_in_use - in_use;
    for (unsigned i = 0; i < count; i++) {
        if (on->heaps[i] != locked) spin_release(&on->heaps[i]->lock);
    }
    return in_use;
}
