#include "page_index.h"

#include "model.h"

typedef struct slot_group {
    uint64_t slots_in_use;
    void *blocks[64];
} slot_group;

_Static_assert(VL_PAGE_BYTES == VL_SMALL_STRIDE * 64 * 64, "a page is 64 groups of 64 slots");

static unsigned group_of(uint64_t offset) { return (unsigned)(offset / VL_SMALL_STRIDE / 64); }
static unsigned slot_of(uint64_t offset) { return (unsigned)(offset / VL_SMALL_STRIDE % 64); }
static uint64_t bit(unsigned position) { return (uint64_t)1 << position; }
static unsigned highest_bit(uint64_t bits) { return 63 - (unsigned)__builtin_clzll(bits); }

void index_add(page_index *index, uint64_t offset, void *block) {
    slot_group **group = &index->groups[group_of(offset)];
    if (!*group) *group = NEW(slot_group);
    (*group)->blocks[slot_of(offset)] = block;
    (*group)->slots_in_use |= bit(slot_of(offset));
    index->groups_in_use |= bit(group_of(offset));
}

void index_remove(page_index *index, uint64_t offset) {
    slot_group **group = &index->groups[group_of(offset)];
    (*group)->slots_in_use &= ~bit(slot_of(offset));
    if ((*group)->slots_in_use) return;
    free(*group);
    *group = NULL;
    index->groups_in_use &= ~bit(group_of(offset));
}

void *index_floor(const page_index *index, uint64_t offset) {
    const slot_group *group = index->groups[group_of(offset)];
    uint64_t slots = group ? group->slots_in_use & (UINT64_MAX >> (63 - slot_of(offset))) : 0;
    if (slots) return group->blocks[highest_bit(slots)];
    uint64_t earlier_groups = index->groups_in_use & (bit(group_of(offset)) - 1);
    if (!earlier_groups) return NULL;
    group = index->groups[highest_bit(earlier_groups)];
    return group->blocks[highest_bit(group->slots_in_use)];
}
