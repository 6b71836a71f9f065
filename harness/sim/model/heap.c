#include "heap.h"

#include "base/slab.h"
#include "model.h"

#include <assert.h>
#include <search.h>

static vl_slab spans;

static span *new_span(void) {
    span *made = vl_slab_take(&spans, sizeof *made);
    if (!made) vl_model_out_of_memory();
    return made;
}

static void free_span(void *dead) { vl_slab_give(&spans, dead, sizeof(span)); }

static int by_size_and_age(const void *left, const void *right) {
    const span *a = left, *b = right;
    if (a->bytes != b->bytes) return a->bytes < b->bytes ? -1 : 1;
    return (a->free_since > b->free_since) - (a->free_since < b->free_since);
}

typedef struct search {
    uint64_t bytes;
    const span *best;
} search;

/* tfind() has no lower bound, so this matches nothing and notes the last hole that would fit. */
static int towards_best_fit(const void *key, const void *hole) {
    search *wanted = *(search *const *)key;
    if (((const span *)hole)->bytes < wanted->bytes) return 1;
    wanted->best = hole;
    return -1;
}

static void list_hole(heap *into, span *hole) {
    /* A hole touches its neighbours, and they are in use: two holes side by side would be one. */
    assert(!hole->below ||
           (hole->below->start + hole->below->bytes == hole->start && !hole->below->free_since));
    assert(!hole->above ||
           (hole->start + hole->bytes == hole->above->start && !hole->above->free_since));
    hole->free_since = ++into->clock;
    if (!tsearch(hole, &into->holes, by_size_and_age)) vl_model_out_of_memory();
}

static void unlist_hole(heap *from, span *hole) {
    tdelete(hole, &from->holes, by_size_and_age);
    hole->free_since = 0;
}

void heap_add(heap *into, uint64_t start, uint64_t bytes, void *range) {
    span *hole = new_span();
    *hole = (span){.start = start, .bytes = bytes, .range = range};
    list_hole(into, hole);
}

static span *take_hole(heap *from, uint64_t least) {
    search wanted = {.bytes = least}, *key = &wanted;
    tfind((void *)&key, &from->holes, towards_best_fit);
    if (wanted.best) unlist_hole(from, (span *)wanted.best);
    return (span *)wanted.best;
}

/* Leaves `bytes` in `lower`, and returns the rest. */
static span *split(span *lower, uint64_t bytes) {
    span *rest = new_span();
    *rest = (span){.start = lower->start + bytes,
                   .bytes = lower->bytes - bytes,
                   .below = lower,
                   .above = lower->above,
                   .range = lower->range};
    if (rest->above) rest->above->below = rest;
    lower->above = rest;
    lower->bytes = bytes;
    return rest;
}

span *heap_take(heap *from, uint64_t bytes) {
    span *taken = take_hole(from, bytes);
    if (taken && taken->bytes > bytes) list_hole(from, split(taken, bytes));
    return taken;
}

span *heap_take_high(heap *from, uint64_t bytes) {
    span *hole = take_hole(from, bytes);
    if (!hole || hole->bytes == bytes) return hole;
    span *taken = split(hole, hole->bytes - bytes);
    list_hole(from, hole);
    return taken;
}

static void absorb_above(span *lower) {
    span *upper = lower->above;
    lower->bytes += upper->bytes;
    lower->above = upper->above;
    if (lower->above) lower->above->below = lower;
    free_span(upper);
}

bool heap_give(heap *to, span *used) {
    assert(!used->free_since);
    if (used->above && used->above->free_since) {
        unlist_hole(to, used->above);
        absorb_above(used);
    }
    if (used->below && used->below->free_since) {
        used = used->below;
        unlist_hole(to, used);
        absorb_above(used);
    }
    if (used->below || used->above || !used->range) {
        list_hole(to, used);
        return false;
    }
    free_span(used);
    return true;
}

void heap_clear(heap *unused) {
    tdestroy(unused->holes, free_span);
    unused->holes = NULL;
}
