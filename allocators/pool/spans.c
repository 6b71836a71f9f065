#include "spans_warm.h"

#include <string.h>

enum { SLAB_SPANS = 128 };

typedef struct span_slab {
    struct span_slab *next;
    span spans[SLAB_SPANS];
} span_slab;

_Static_assert(BINS_PER_LEVEL == 32 && BIN_LEVELS < 64, "occupancy must fit its words");

void spans_init(span_set *set, const vl_host_allocator *host) {
    memset(set, 0, sizeof *set);
    set->host = host;
    set->buckets = set->first_buckets;
    set->bucket_count = FIRST_BUCKETS;
}

static void drop_buckets(span_set *set) {
    if (set->buckets != set->first_buckets)
        set->host->deallocate(set->host->context, (void *)set->buckets);
}

void spans_destroy(span_set *set) {
    for (span_slab *slab = set->slabs, *next = NULL; slab; slab = next) {
        next = slab->next;
        set->host->deallocate(set->host->context, slab);
    }
    drop_buckets(set);
}

bool spans_reserve(span_set *set, size_t count) {
    while (set->spare_count < count) {
        span_slab *slab = set->host->allocate(set->host->context, sizeof *slab);
        if (!slab) return false;
        slab->next = set->slabs;
        set->slabs = slab;
        for (size_t i = 0; i < SLAB_SPANS; i++) recycle_span(set, &slab->spans[i]);
    }
    return true;
}

span *spans_new(span_set *set, span model) {
    span *made = take_spare(set);
    *made = model;
    if (made->below) made->below->above = made;
    if (made->above) made->above->below = made;
    return made;
}

span *spans_first_free(const span_set *set, uint64_t bytes) {
    return first_from_bin(set, bin_of(bytes));
}

span *spans_next_free(const span_set *set, const span *after) {
    return after->next ? after->next : first_from_bin(set, bin_of(after->bytes) + 1);
}

void spans_add_buckets(span_set *set) {
    const size_t count = 4 * set->bucket_count;
    span **buckets = (span **)set->host->allocate(set->host->context, count * sizeof(span *));
    if (!buckets) return;
    memset((void *)buckets, 0, count * sizeof(span *));
    for (size_t i = 0; i < set->bucket_count; i++) {
        for (span *moved = set->buckets[i], *next = NULL; moved; moved = next) {
            next = moved->next;
            enter_bucket(buckets, count, moved);
        }
    }
    drop_buckets(set);
    set->buckets = buckets;
    set->bucket_count = count;
}

void spans_drop(span_set *set, span *dropped) {
    if (dropped->below) dropped->below->above = NULL;
    if (dropped->above) dropped->above->below = NULL;
    if (set->top == dropped) set->top = NULL;
    recycle_span(set, dropped);
}

void spans_extend(span_set *set, uint64_t address, uint64_t bytes) {
    span *below = set->top && set->top->address + set->top->bytes == address ? set->top : NULL;
    set->top = spans_new(set, (span){.address = address, .bytes = bytes, .below = below});
    merge_and_free(set, set->top);
}

void spans_unpark(span_set *set) {
    for (size_t size = 0; set->has_parked && size < PARKED_SIZES; size++) {
        for (span *first = NULL; (first = set->parked[size]);) {
            set->parked[size] = first->next;
            merge_and_free(set, first);
        }
    }
    set->has_parked = false;
}
