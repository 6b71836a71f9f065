/* Two treaps through the same records. A record's priority is a hash of where it is in memory. */
#include "spans.h"

enum { BY_ADDRESS, BY_SIZE };
enum { LOWER, HIGHER };

static uint64_t priority(const vl_span *span) {
    const uint64_t mixed = (uintptr_t)span * 0x9e3779b97f4a7c15U;
    return (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9U;
}

/* Which side of `node` that `span` belongs on. */
static int side_of(int tree, const vl_span *span, const vl_span *node) {
    if (tree == BY_SIZE && span->bytes != node->bytes) return span->bytes > node->bytes;
    return span->start > node->start;
}

static void link_span(vl_spans *set, int tree, vl_span *span) {
    vl_span **link = &set->roots[tree];
    while (*link && priority(*link) > priority(span))
        link = &(*link)->children[tree][side_of(tree, span, *link)];
    /* What hung here is split in two, to hang on either side of the span. */
    vl_span **ends[] = {&span->children[tree][LOWER], &span->children[tree][HIGHER]};
    for (vl_span *rest = *link; rest;) {
        const int side = side_of(tree, rest, span);
        *ends[side] = rest;
        ends[side] = &rest->children[tree][!side];
        rest = *ends[side];
    }
    *ends[LOWER] = *ends[HIGHER] = NULL;
    *link = span;
}

static void unlink_span(vl_spans *set, int tree, const vl_span *span) {
    vl_span **link = &set->roots[tree];
    while (*link && *link != span) link = &(*link)->children[tree][side_of(tree, span, *link)];
    vl_span *halves[] = {span->children[tree][LOWER], span->children[tree][HIGHER]};
    while (halves[LOWER] && halves[HIGHER]) {
        const int side = priority(halves[HIGHER]) > priority(halves[LOWER]);
        *link = halves[side];
        link = &halves[side]->children[tree][!side];
        halves[side] = *link;
    }
    *link = halves[LOWER] ? halves[LOWER] : halves[HIGHER];
}

vl_span *vl_spans_best_fit(const vl_spans *set, uint64_t bytes) {
    vl_span *best = NULL;
    for (vl_span *node = set->roots[BY_SIZE]; node;
         node = node->children[BY_SIZE][node->bytes < bytes]) {
        if (node->bytes >= bytes) best = node;
    }
    return best;
}

vl_span *vl_spans_at(const vl_spans *set, uint64_t address) {
    vl_span *node = set->roots[BY_ADDRESS];
    while (node && address - node->start >= node->bytes)
        node = node->children[BY_ADDRESS][address > node->start];
    return node;
}

void vl_spans_remove(vl_spans *set, vl_span *span) {
    if (!span->used) unlink_span(set, BY_SIZE, span);
    unlink_span(set, BY_ADDRESS, span);
    vl_free_record(set->host, span);
}

void vl_spans_clear(vl_spans *set) {
    while (set->roots[BY_ADDRESS]) vl_spans_remove(set, set->roots[BY_ADDRESS]);
}

static void absorb(vl_spans *set, vl_span *span, vl_span *neighbour) {
    if (!neighbour || neighbour->used || neighbour->group != span->group) return;
    const uint64_t start = vl_min(span->start, neighbour->start), bytes = neighbour->bytes;
    vl_spans_remove(set, neighbour);
    span->start = start;
    span->bytes += bytes;
}

void vl_spans_give(vl_spans *set, vl_span *span) {
    absorb(set, span, vl_spans_at(set, span->start - 1));
    absorb(set, span, vl_spans_at(set, span->start + span->bytes));
    span->used = false;
    link_span(set, BY_SIZE, span);
}

vl_status vl_spans_add(vl_spans *set, uint64_t start, uint64_t bytes, void *group,
                       vl_error *error) {
    vl_span *span = vl_new_record(set->host, sizeof *span, error);
    if (!span) return VL_ERR_OOM;
    *span = (vl_span){.start = start, .bytes = bytes, .group = group};
    link_span(set, BY_ADDRESS, span);
    vl_spans_give(set, span);
    return VL_OK;
}

vl_status vl_spans_take(vl_spans *set, vl_span *span, uint64_t start, uint64_t bytes,
                        vl_error *error) {
    const uint64_t starts[] = {span->start, start + bytes};
    const uint64_t sizes[] = {start - span->start, span->start + span->bytes - (start + bytes)};
    vl_span *rests[] = {NULL, NULL};
    for (int side = LOWER; side <= HIGHER; side++) {
        if (sizes[side] && !(rests[side] = vl_new_record(set->host, sizeof *span, error))) {
            vl_free_record(set->host, rests[LOWER]);
            return VL_ERR_OOM;
        }
    }
    unlink_span(set, BY_SIZE, span);
    span->start = start;
    span->bytes = bytes;
    span->used = true;
    for (int side = LOWER; side <= HIGHER; side++) {
        if (!rests[side]) continue;
        *rests[side] = (vl_span){.start = starts[side], .bytes = sizes[side], .group = span->group};
        link_span(set, BY_ADDRESS, rests[side]);
        link_span(set, BY_SIZE, rests[side]);
    }
    return VL_OK;
}
