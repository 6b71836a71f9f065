#include "slabs.h"

uint64_t expected_alignment;

block *try_sound_block(uint64_t bytes) {
    const uint64_t alignment = expected_alignment ? expected_alignment : subject.ops.base_alignment;
    block *taken = try_allocate_block(bytes);
    if (!taken) return NULL;
    EXPECT_AS("misaligned", taken->address % alignment == 0, "%s is not aligned to %llu bytes",
              block_text(taken), (unsigned long long)alignment);
    EXPECT(taken->given.bytes >= bytes, "%s reported a size of only %s", step_text(&fixture.last),
           size_text(taken->given.bytes));
    /* The ledger vouches for the rest, and a copy takes a GPU longer than all else here. */
    if (fixture.live_count <= 8) fill_ends(taken);
    return taken;
}

slab_shape shape_of(const block *first, const block *second) {
    if (!first || !second) return (slab_shape){0};
    const vl_resource *holder = holder_of(first->address);
    if (second->address - holder->key >= holder->bytes) return (slab_shape){0};
    return (slab_shape){holder->bytes, vl_max(first->address, second->address) -
                                           vl_min(first->address, second->address)};
}

void use_up_slab(uint64_t bytes, size_t most) {
    const block *first = try_sound_block(bytes), *last = first;
    while (last && fixture.live_count < most && (last == first || shape_of(first, last).bytes))
        last = try_sound_block(bytes);
    if (last) try_sound_block(bytes);
}

void free_every_other(void) {
    expect_all_intact();
    for (size_t i = fixture.live_count; i > 0; i = vl_subtract(i, 2))
        free_block(fixture.live[i - 1]);
}
