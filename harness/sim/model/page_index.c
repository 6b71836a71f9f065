#include "page_index.h"

#include "memory.h"

_Static_assert(VL_PAGE_BYTES == VL_SMALL_STRIDE * 64 * 64, "a page is 64 groups of 64 slots");

static unsigned slot_of(uint64_t offset) { return (unsigned)(offset / VL_SMALL_STRIDE); }
static uint64_t bit(unsigned position) { return (uint64_t)1 << position % 64; }
static unsigned highest_bit(uint64_t bits) { return 63 - (unsigned)__builtin_clzll(bits); }

void index_clear(page_index *index) { memset(index, 0, offsetof(page_index, slots)); }

void index_add(page_index *index, uint64_t offset, void *block, const void *span) {
    const unsigned slot = slot_of(offset);
    index->slots[slot].block = block;
    index->slots[slot].span = span;
    index->slots_in_use[slot / 64] |= bit(slot);
    index->groups_in_use |= bit(slot / 64);
}

void index_remove(page_index *index, uint64_t offset) {
    const unsigned slot = slot_of(offset);
    if (!(index->slots_in_use[slot / 64] &= ~bit(slot))) index->groups_in_use &= ~bit(slot / 64);
}

/* Freeing a span also reads the spans beside it. */
void index_prefetch(const page_index *index, uint64_t offset) {
    const unsigned slot = slot_of(offset), first = slot - slot % 64;
    const uint64_t in_use = index->slots_in_use[slot / 64];
    const uint64_t below = in_use & (bit(slot) - 1), above = in_use & ~(2 * bit(slot) - 1);
    __builtin_prefetch((const char *)&index->slots[slot] - 64);
    __builtin_prefetch(&index->slots[slot]);
    __builtin_prefetch((const char *)&index->slots[slot] + 64);
    if (!(in_use & bit(slot))) return;
    vl_prefetch(index->slots[slot].block, sizeof(block));
    vl_prefetch(index->slots[slot].span, sizeof(span));
    if (below) vl_prefetch(index->slots[first + highest_bit(below)].span, sizeof(span));
    if (above) vl_prefetch(index->slots[first + __builtin_ctzll(above)].span, sizeof(span));
}

void *index_floor(const page_index *index, uint64_t offset) {
    const unsigned slot = slot_of(offset);
    unsigned group = slot / 64;
    uint64_t slots = index->slots_in_use[group] & (UINT64_MAX >> (63 - slot % 64));
    if (slots & bit(slot)) return index->slots[slot].block; /* which need not wait for the mask */
    if (!slots) {
        const uint64_t earlier_groups = index->groups_in_use & (bit(group) - 1);
        if (!earlier_groups) return NULL;
        slots = index->slots_in_use[group = highest_bit(earlier_groups)];
    }
    return index->slots[64 * group + highest_bit(slots)].block;
}
