/* What a warm call does to spans. It is in a header so that it is compiled into its callers. */
#ifndef VL_POOL_SPANS_WARM_H
#define VL_POOL_SPANS_WARM_H

#include "spans.h"

#include <assert.h>

enum { FITS_TRIED_IN_OWN_BIN = 4 };

static inline void recycle_span(span_set *set, span *spare) {
    spare->next = set->spares;
    set->spares = spare;
    set->spare_count++;
}

/* The compiler would make a branch of this, which is mispredicted half the time. */
static inline span *or_nobody(span_set *set, span *given) {
    __asm__("test %0, %0; cmovz %1, %0" : "+r"(given) : "r"(&set->nobody) : "cc");
    return given;
}

static inline span *take_spare(span_set *set) {
    span *taken = set->spares;
    assert(taken); /* the caller has used spans_reserve() */
    set->spares = taken->next;
    set->spare_count--;
    return taken;
}

static inline unsigned bin_of(uint64_t bytes) {
    const uint64_t units = bytes / SPAN_UNIT;
    const unsigned shift = 58 - (unsigned)__builtin_clzll(units | BINS_PER_LEVEL);
    return shift * BINS_PER_LEVEL + (unsigned)(units >> shift);
}

static inline void enter_bin(span_set *set, span *entered) {
    const unsigned bin = bin_of(entered->bytes);
    assert(!entered->free && entered->bytes &&
           (entered->address | entered->bytes) % SPAN_UNIT == 0);
    assert(!entered->below || entered->below->address + entered->below->bytes == entered->address);
    assert(!entered->above || entered->address + entered->bytes == entered->above->address);
    entered->free = true;
    entered->bin = (uint16_t)bin;
    entered->link = &set->bins[bin];
    entered->next = set->bins[bin];
    or_nobody(set, entered->next)->link = &entered->next;
    set->bins[bin] = entered;
    set->bins_in_use[bin / BINS_PER_LEVEL] |= 1U << bin % BINS_PER_LEVEL;
    set->levels_in_use |= (uint64_t)1 << bin / BINS_PER_LEVEL;
    set->free_bytes += entered->bytes;
    set->free_count++;
}

static inline void leave_bin(span_set *set, span *left) {
    const unsigned bin = left->bin, level = bin / BINS_PER_LEVEL;
    assert(left->free && bin == bin_of(left->bytes) && set->free_bytes >= left->bytes);
    left->free = false;
    *left->link = left->next;
    or_nobody(set, left->next)->link = left->link;
    set->bins_in_use[level] &= ~((uint32_t)!set->bins[bin] << bin % BINS_PER_LEVEL);
    set->levels_in_use &= ~((uint64_t)!set->bins_in_use[level] << level);
    set->free_bytes -= left->bytes;
    set->free_count--;
}

static inline span *first_from_bin(const span_set *set, unsigned bin) {
    unsigned level = bin / BINS_PER_LEVEL;
    uint32_t bins = set->bins_in_use[level] & (UINT32_MAX << bin % BINS_PER_LEVEL);
    if (!bins) {
        const uint64_t levels = set->levels_in_use & (UINT64_MAX << (level + 1));
        if (!levels) return NULL;
        level = (unsigned)__builtin_ctzll(levels);
        bins = set->bins_in_use[level];
    }
    return set->bins[level * BINS_PER_LEVEL + (unsigned)__builtin_ctz(bins)];
}

/* A free span of at least `bytes`, or NULL. It may overlook one that only just fits. */
static inline span *spans_fit(const span_set *set, uint64_t bytes) {
    const unsigned bin = bin_of(bytes);
    span *candidate = set->bins[bin];
    for (int tries = 0; candidate && tries < FITS_TRIED_IN_OWN_BIN; tries++) {
        if (candidate->bytes >= bytes) return candidate;
        candidate = candidate->next;
    }
    return first_from_bin(set, bin + 1);
}

static inline span **bucket_of(span **buckets, size_t count, uint64_t address) {
    return &buckets[(address / SPAN_UNIT * 0x9e3779b97f4a7c15U >> 32) & (count - 1)];
}

static inline void enter_bucket(span **buckets, size_t count, span *entered) {
    span **bucket = bucket_of(buckets, count, entered->address);
    entered->next = *bucket;
    *bucket = entered;
}

/* Leaves `whole` with its first `bytes`, and returns the rest. */
static inline span *split_span(span_set *set, span *whole, uint64_t bytes) {
    span *rest = take_spare(set);
    rest->address = whole->address + bytes;
    rest->bytes = whole->bytes - bytes;
    rest->below = whole;
    rest->above = whole->above;
    rest->freed_at = whole->freed_at;
    rest->uses = NULL;
    rest->parts = NULL;
    rest->needs_device_sync = rest->free = false;
    or_nobody(set, whole->above)->below = rest;
    whole->above = rest;
    whole->bytes = bytes;
    if (set->top == whole) set->top = rest;
    return rest;
}

/* Detaches some of a free span. Uses up to two records; what lies above stays free. */
static inline span *spans_carve(span_set *set, span *from, uint64_t address, uint64_t bytes) {
    span *carved = from;
    assert(address >= from->address && address + bytes <= from->address + from->bytes);
    leave_bin(set, from);
    if (address > from->address) {
        carved = split_span(set, from, address - from->address);
        enter_bin(set, from);
    }
    if (carved->bytes > bytes) enter_bin(set, split_span(set, carved, bytes));
    return carved;
}

static inline span **link_to_live(const span_set *set, uint64_t address) {
    span **link = bucket_of(set->buckets, set->bucket_count, address);
    while (*link && (*link)->address != address) link = &(*link)->next;
    return link;
}

static inline span *spans_find_live(const span_set *set, uint64_t address) {
    return *link_to_live(set, address);
}

/* Leaves the block neither live nor free. */
static inline void spans_detach_live(span_set *set, const span *live) {
    *link_to_live(set, live->address) = live->next;
    set->live_count--;
}

static inline span *enter_live(span_set *set, span *taken) {
    assert(!spans_find_live(set, taken->address));
    if (++set->live_count > set->bucket_count / 8) spans_add_buckets(set);
    enter_bucket(set->buckets, set->bucket_count, taken);
    return taken;
}

/* Makes a live block of the first aligned `bytes` of a free or a newly stitched span. Uses up to
 * two records. */
static inline span *spans_take(span_set *set, span *from, uint64_t bytes, uint64_t alignment) {
    const uint64_t address = (from->address + alignment - 1) & -alignment;
    span *taken = from->parts ? from : spans_carve(set, from, address, bytes);
    taken->address = address;
    taken->bytes = bytes;
    return enter_live(set, taken);
}

/* A live block of `bytes`, made of a parked or a free span with no new record; or NULL. */
static inline span *spans_take_any(span_set *set, uint64_t bytes, uint64_t alignment) {
    span *from = NULL;
    if (bytes / SPAN_UNIT < PARKED_SIZES && alignment == SPAN_UNIT &&
        (from = set->parked[bytes / SPAN_UNIT])) {
        set->parked[bytes / SPAN_UNIT] = from->next;
        return enter_live(set, from);
    }
    from = spans_fit(set, bytes + alignment - SPAN_UNIT);
    return from && set->spare_count >= 2 ? spans_take(set, from, bytes, alignment) : NULL;
}

static inline void absorb_above(span_set *set, span *kept) {
    span *absorbed = kept->above;
    kept->bytes += absorbed->bytes;
    kept->freed_at = kept->freed_at > absorbed->freed_at ? kept->freed_at : absorbed->freed_at;
    kept->above = absorbed->above;
    or_nobody(set, kept->above)->below = kept;
    if (set->top == absorbed) set->top = kept;
    recycle_span(set, absorbed);
}

static inline void merge_and_free(span_set *set, span *given) {
    if (given->above && given->above->free) {
        leave_bin(set, given->above);
        absorb_above(set, given);
    }
    if (given->below && given->below->free) {
        given = given->below;
        leave_bin(set, given);
        absorb_above(set, given);
    }
    enter_bin(set, given);
}

/* Frees a detached span, merging it, or each of its parts, with its neighbours. */
static inline void spans_give(span_set *set, span *given) {
    if (!given->parts) {
        merge_and_free(set, given);
        return;
    }
    for (span *part = given->parts, *next = NULL; part; part = next) {
        next = part->next;
        part->freed_at = given->freed_at;
        merge_and_free(set, part);
    }
    recycle_span(set, given);
}

/* The same, but a small one is parked. */
static inline void spans_give_or_park(span_set *set, span *given) {
    if (given->bytes / SPAN_UNIT >= PARKED_SIZES || given->parts) {
        spans_give(set, given);
        return;
    }
    given->next = set->parked[given->bytes / SPAN_UNIT];
    set->parked[given->bytes / SPAN_UNIT] = given;
    set->has_parked = true;
}

#endif
