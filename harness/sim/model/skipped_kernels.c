/* What a kernel that did not run may have written. Where its PTX shows which arguments it stores
 * through, that is their allocations. Otherwise it is all that can be reached from any of them. */
#include "launches.h"

#include <search.h>

/* A table of pointers has one near its start, so a long stretch with none ends the search. */
#define BARREN_BYTES (256 * VL_KIB)

typedef struct reached {
    uint64_t start, bytes; /* first, so that it is its own key */
    struct reached *next;
} reached;

typedef struct search {
    const occasion *now;
    void *seen;
    reached *unread;
    bool has_heap;
} search;

static bool reach(search *self, uint64_t word) {
    bool is_surface = false;
    uint64_t start = 0, end = 0;
    if (word < VL_MIB || word >> 47) return false;
    const vl_texture *texture = texture_of(word, &is_surface);
    if (texture && is_surface) word = texture->levels[0];
    self->has_heap |= is_in_heap(self->now->context, word);
    if (!find_allocation(word, &start, &end) || end <= start) return false;
    if (tfind((const uint64_t[]){word, 1}, &self->seen, compare_ranges)) return true;
    reached *added = NEW(reached);
    *added = (reached){start, end - start, self->unread};
    reached **kept = (reached **)tsearch(added, &self->seen, compare_ranges);
    if (!kept) vl_model_out_of_memory();
    if (*kept != added) *added = (reached){word, 1, self->unread}; /* it overlaps another */
    if (*kept != added && !tsearch(added, &self->seen, compare_ranges)) vl_model_out_of_memory();
    self->unread = added;
    return true;
}

/* An argument may be the end of a range. */
static bool reach_argument(search *self, uint64_t word) {
    return reach(self, word) || reach(self, word - 1);
}

static void follow_pointers(search *self, const reached *within) {
    uint64_t words[512], barren = 0;
    const uint64_t end = within->start + within->bytes;
    for (uint64_t at = vl_round_up(within->start, 8); at + 8 <= end && barren < BARREN_BYTES;) {
        block *holder = block_at(at);
        const uint64_t bytes =
            holder ? vl_min(vl_min(end, holder->address + holder->bytes) - at, sizeof words) : 0;
        if (bytes < 8) return;
        storage_read(storage_of(holder), at - holder->address, words, bytes);
        barren += bytes;
        for (size_t i = 0; i < bytes / 8; i++) {
            if (reach(self, words[i])) barren = 0;
        }
        at += bytes;
    }
}

static uint64_t argument_word(const launch *of, size_t index) {
    uint64_t word = 0;
    memcpy(&word, of->given.arguments + 8 * index, sizeof word);
    return word;
}

/* Returns whether that is all that it may write. */
static bool reach_stores(search *self, const launch *skipped, bool *has_variables) {
    const vl_code *code = skipped->given.code;
    for (size_t i = 0; !code->obstacle && i < code->store_count; i++) {
        const uint64_t origin = code->store_origins[i];
        bool is_placed = origin & (VL_FROM_VARIABLE | VL_FROM_CHIP), is_null = true;
        *has_variables |= (origin & VL_FROM_VARIABLE) != 0;
        for (size_t word = 0; word < VL_TRACED_WORDS; word++) {
            if (!(origin >> word & 1)) continue;
            is_placed |= reach_argument(self, argument_word(skipped, word));
            is_null &= !argument_word(skipped, word);
        }
        if (origin & VL_FROM_ANYWHERE || !(is_placed || is_null)) return false;
    }
    return !code->obstacle;
}

void mark_outputs(const launch *skipped, const occasion *now, vl_value_run like) {
    const vl_code *code = skipped->given.code;
    search found = {.now = now};
    bool has_variables = false;
    const bool is_narrow = reach_stores(&found, skipped, &has_variables);
    for (size_t i = 0; !is_narrow && 8 * i < skipped->kernel->symbol->bytes; i++)
        reach_argument(&found, argument_word(skipped, i));
    for (size_t i = 0; (has_variables || !is_narrow) && i < code->variable_count; i++) {
        const uint64_t address = skipped->given.variable_addresses[i];
        if (!code->variables[i]->constant)
            reach(&found, address);
        else if (!is_narrow)
            follow_pointers(&found, &(reached){address, code->variables[i]->bytes, NULL});
    }
    for (const reached *next = NULL; (next = found.unread);) {
        found.unread = next->next;
        if (!is_narrow) follow_pointers(&found, next);
        mark_range(next->start, next->bytes, like);
    }
    if (found.has_heap || code->imports & VL_IMPORTS_HEAP) mark_heap(now->context, like);
    tdestroy(found.seen, free);
}
