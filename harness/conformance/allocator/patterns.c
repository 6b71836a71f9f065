/* Fills blocks with data of their own, and reads it back. */
#include "fixture.h"

#include "core/cuda_errors.h"

#include <inttypes.h>
#include <string.h>

enum { END_BYTES = 2048, PIECE_BYTES = 1 << 20 };

static uint64_t expected[PIECE_BYTES / sizeof(uint64_t)];
static unsigned char found[PIECE_BYTES];

static void make_pattern(const block *taken, uint64_t offset, uint64_t bytes) {
    uint64_t word = vl_mix(taken->pattern + offset);
    for (uint64_t i = 0; i * sizeof word < bytes; i++) expected[i] = word += 0x9e3779b97f4a7c15U;
}

static void write_piece(const block *taken, uint64_t offset, uint64_t bytes) {
    make_pattern(taken, offset, bytes);
    int result = copy_to_device(taken->address + offset, expected, bytes);
    EXPECT(!result, "%s cannot be written: a copy to it gave %s", block_text(taken),
           vl_driver_error_name(result));
}

static void check_piece(const block *taken, uint64_t offset, uint64_t bytes) {
    make_pattern(taken, offset, bytes);
    int result = copy_from_device(found, taken->address + offset, bytes);
    EXPECT(!result, "%s cannot be read: a copy from it gave %s", block_text(taken),
           vl_driver_error_name(result));
    if (!memcmp(found, expected, bytes)) return;
    size_t first = 0;
    while (found[first] == ((unsigned char *)expected)[first]) first++;
    FAIL_AS("overwritten",
            "%s was changed while it was live, from byte %" PRIu64 "; the last call was %s",
            block_text(taken), offset + first, step_text(&fixture.last));
}

static void visit_pieces(const block *taken, void (*visit)(const block *, uint64_t, uint64_t)) {
    if (!taken->filled_throughout && taken->bytes > 2 * (uint64_t)END_BYTES) {
        visit(taken, 0, END_BYTES);
        visit(taken, taken->bytes - END_BYTES, END_BYTES);
        return;
    }
    for (uint64_t offset = 0; offset < taken->bytes; offset += PIECE_BYTES)
        visit(taken, offset, vl_min(PIECE_BYTES, taken->bytes - offset));
}

static void for_each_piece(const block *taken, void (*visit)(const block *, uint64_t, uint64_t)) {
    void *before = declares(VL_CAP_MULTI_DEVICE) ? use_device(taken->request.device) : NULL;
    visit_pieces(taken, visit);
    if (before) use_context(before);
}

void fill_ends(block *taken) {
    static uint64_t patterns;
    taken->pattern = vl_mix(++patterns) | 1;
    for_each_piece(taken, write_piece);
}

void fill(block *taken) {
    taken->filled_throughout = true;
    fill_ends(taken);
}

void expect_intact(const block *taken) {
    if (taken->pattern) for_each_piece(taken, check_piece);
}

void expect_all_intact(void) {
    for (size_t i = 0; i < fixture.live_count; i++) expect_intact(fixture.live[i]);
}
