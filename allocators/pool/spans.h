/* Divides ranges of addresses into blocks in constant time: free spans lie in bins by size, and
 * live ones in a hash table by address. It knows nothing of CUDA, and does no locking.
 * spans_warm.h has the calls that take and give blocks. */
#ifndef VL_POOL_SPANS_H
#define VL_POOL_SPANS_H

#include <stdbool.h>
#include <vramlab/allocator.h>

enum {
    SPAN_UNIT = 512, /* every size and address is a multiple */
    BINS_PER_LEVEL = 32,
    BIN_LEVELS = 36, /* each doubles the size, up to the whole address space */
    FIRST_BUCKETS = 64,
    PARKED_SIZES = 128 /* in units: smaller blocks are kept whole when they are freed */
};

typedef struct span {
    uint64_t address, bytes;
    /* Neighbours that touch it, but for some at the edges of pages that changed heaps. */
    struct span *below, *above;
    struct span *next;  /* in a bin, a bucket or any other list */
    struct span **link; /* what points to it, in a bin */
    union {
        uint64_t freed_at; /* on its heap's clock; 0 if no work can be using it */
        uint64_t tag;      /* the caller's own, while it is live */
    };
    struct use *uses; /* by other streams and by graphs */
    /* A stitched block has an address of its own and no neighbours. These spans are its memory. */
    struct span *parts;
    uint16_t bin;
    uint16_t unasked; /* of a block's bytes, how many are rounding; only the bindings keep it */
    bool free;
    bool needs_device_sync; /* a use could not be tracked */
} span;

typedef struct span_set {
    const vl_host_allocator *host;
    uint64_t free_bytes;
    size_t free_count, live_count, spare_count, bucket_count;
    span *spares;
    span *top; /* ends where the range that was last added does, or NULL */
    span **buckets;
    span nobody; /* takes the writes meant for a missing neighbour, which saves a branch */
    struct span_slab *slabs;
    uint64_t levels_in_use;
    uint32_t bins_in_use[BIN_LEVELS];
    span *bins[BIN_LEVELS * BINS_PER_LEVEL];
    span *first_buckets[FIRST_BUCKETS];
    /* Detached, by size. Most requests are small and come again, and these need no splitting. */
    span *parked[PARKED_SIZES];
    bool has_parked;
} span_set;

void spans_init(span_set *set, const vl_host_allocator *host);
void spans_destroy(span_set *set);

/* Makes sure of so many records, so that the calls below cannot fail. False if the host refuses. */
bool spans_reserve(span_set *set, size_t count);

/* Adds a free range, joining it to the last one added if they touch. Uses one record. */
void spans_extend(span_set *set, uint64_t address, uint64_t bytes);
/* A detached span like `model`, linked to the neighbours that it names. Uses one record. */
span *spans_new(span_set *set, span model);
/* Forgets a detached span. */
void spans_drop(span_set *set, span *dropped);
/* Makes free spans of the parked ones. */
void spans_unpark(span_set *set);
/* If the host refuses, the chains just get longer. */
void spans_add_buckets(span_set *set);

/* For walking the free spans in order of size, starting from the bin of `bytes`. */
span *spans_first_free(const span_set *set, uint64_t bytes);
span *spans_next_free(const span_set *set, const span *after);

#endif
