/* The pool's parts, and what each file offers the others.
 *
 * A page is one physical allocation, and belongs to one heap, which serves one stream. It has a
 * home address, and each of its bytes is in exactly one span at that address, so blocks never
 * overlap. It may also be mapped at aliases, beside other pages. A stitched block is used at such
 * an address.
 *
 * A warm call takes one heap's lock. All else takes the device's first, and only the holder of that
 * may lock a second heap. No lock is held while the host waits for the device. */
#ifndef VL_POOL_STATE_H
#define VL_POOL_STATE_H

#include "driver.h"
#include "lock.h"
#include "spans_warm.h"

#include <pthread.h>
#include <vramlab/pool.h>

#define MIB ((uint64_t)1 << 20)
#define GRANULE (2 * MIB)
#define SMALL_BLOCK MIB                     /* the largest that counts as small */
#define LARGEST_REQUEST ((uint64_t)1 << 44) /* beyond any card, and far from wrapping */
#define LARGEST_SURPLUS (32 * MIB)          /* of new pages, beyond the request that they are for */

enum { MOST_DEVICES = 64, MOST_HEAPS = 16384, CACHE_LINE = 64 };

typedef enum page_policy { PAGES_AUTO, PAGES_LARGE, PAGES_SMALL } page_policy;

struct heap;

/* What happens to a heap's memory other than at its caller's word. */
typedef enum heap_change {
    HEAP_GREW,    /* by pages from the driver */
    HEAP_SHRANK,  /* by a page that goes back to it */
    HEAP_GAVE,    /* a page to another heap */
    HEAP_TOOK,    /* that page */
    HEAP_REGAINED /* a withheld block */
} heap_change;

typedef struct pool {
    vl_host_allocator host;
    uint64_t limit;
    page_policy pages;
    bool peers;
    /* Or NULL. It is called with the heap locked. */
    void (*observe)(const struct heap *changed, heap_change how, const span *range);
    pthread_mutex_t opening_lock;
    struct device *_Atomic devices[MOST_DEVICES];
} pool;

/* What a stream is at one moment. A handle will not do, since handles are recycled, and one of them
 * means another stream in each thread. */
typedef struct stream_identity {
    uint64_t stream;  /* 0 for the default stream */
    uint64_t capture; /* 0 outside one */
} stream_identity;

/* In the identity of a stream whose handle is taken on trust. See bindings/bindings.h. */
#define TRUSTED_HANDLE ((uint64_t)1 << 63)

typedef struct heap_key {
    stream_identity on;
    unsigned lane; /* threads that keep meeting on one stream are given a heap each */
    bool small;    /* small blocks are kept from pinning large pages */
} heap_key;

typedef struct graph {
    struct graph *next;
    uint64_t capture;
    struct graph_token *token;
    _Atomic size_t users; /* heaps and uses */
} graph;

/* Work that may touch a block, beside that of its own stream. */
typedef struct use {
    struct use *next;
    CUstream stream;
    stream_identity on;
    CUevent event; /* recorded when the block is freed */
    graph *graph;  /* instead, for work that was captured */
} use;

typedef struct heap {
    char apart_from_other_heaps[CACHE_LINE];
    spin_lock lock;
    heap_key key; /* changes under both locks */
    CUstream stream;
    bool stream_lasts;          /* as long as the pool, so that it may be used at any time */
    uint64_t in_use, allowance; /* see accounts.c */
    /* The clock counts frees. `fence` follows the work on spans freed up to `fenced`, and the work
     * on those freed up to `settled` is known to have ended. */
    uint64_t clock, fenced, settled;
    uint64_t unfenced_bytes, fences_when_empty;
    uint64_t started_at, clock_at_sync;
    size_t closing;                 /* blocks on their way to being withheld */
    span *withheld, *last_withheld; /* freed, but with uses that may not have ended */
    CUevent fence;
    graph *graph; /* whose capture it serves, or NULL */
    struct device *device;
    unsigned index;
    span_set spans;
} heap;

typedef struct page {
    struct page *next;
    CUmemGenericAllocationHandle handle;
    uint64_t bytes, home;
    heap *owner; /* NULL once it is to go back to the driver */
    size_t mapping_count;
    /* The rest holds while `surveyed` is the number of the device's latest survey. */
    uint64_t surveyed;
    struct piece *prefix, *suffix; /* its free start and end, or NULL; the same if it is idle */
    uint64_t last_run; /* the number of the latest run of addresses that it was seen in */
} page;

/* Reserved addresses, used from the bottom up and never again. */
typedef struct region {
    struct region *next;
    uint64_t address, bytes, used;
    size_t mapping_count;
    const heap *filler;
    bool of_aliases;
} region;

typedef struct mapping {
    uint64_t address;
    page *page;
    region *region;
    uint64_t retired_at; /* one more than the owner's clock, when an alias left use; else 0 */
    bool doomed;         /* to be unmapped */
    bool occupied;       /* scratch, for pruning */
} mapping;

/* The part of a free span that lies in one page. */
typedef struct piece {
    span *span;
    page *page;
    uint64_t offset, bytes;
    uint64_t claimed; /* how many of its first bytes are to be carved out */
    span *carved;     /* the span that they then begin, or NULL if they only lengthen one */
} piece;

#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

typedef struct device {
    pool *pool;
    int ordinal;
    CUcontext context;
    CUmemAccessDesc access[MOST_DEVICES];
    size_t access_count;
    unsigned announced_captures; /* that may be using the streams that last */

    pthread_mutex_t lock, sync_lock; /* the second comes first, and is held while waiting */
    uint64_t limit, reserved, peak_reserved, peak_in_use;
    page *pages;
    region *regions;
    graph *graphs;
    ARRAY_OF(mapping) mappings; /* by address */
    size_t page_count, mappings_after_pruning;
    uint64_t frees, rearrangements, mappings_made; /* see policy.c */
    uint64_t recent_peak; /* of use, at misses since the caller's last release; else UINT64_MAX */
    uint64_t surveys, runs;
    _Atomic uint64_t retries;  /* of requests, after a release */
    ARRAY_OF(piece) pieces;    /* of the latest survey, span by span */
    ARRAY_OF(page *) surveyed; /* the pages of those pieces */
    ARRAY_OF(page *) plan;     /* the pages to be mapped side by side */

    char apart_from_the_rest[CACHE_LINE];
    _Atomic uint64_t headroom; /* see accounts.c */
    char apart_from_the_heaps[CACHE_LINE];
    _Atomic unsigned heap_count;
    heap *heaps[MOST_HEAPS]; /* they last as long as the pool */
} device;

static inline uint64_t pool_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t pool_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t less_or_zero(uint64_t a, uint64_t b) { return a - pool_min(a, b); }
static inline uint64_t round_up(uint64_t n, uint64_t unit) { return (n + unit - 1) / unit * unit; }

static inline bool is_default_stream(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY;
}

static inline bool same_stream(stream_identity a, stream_identity b) {
    return a.stream == b.stream && a.capture == b.capture;
}

static inline bool is_idle(const page *seen) { return seen->prefix == seen->suffix; }
static inline uint64_t bytes_of(const piece *free) { return free ? free->bytes : 0; }

static inline void pool_notify(const heap *changed, heap_change how, const span *range) {
    if (changed->device->pool->observe) changed->device->pool->observe(changed, how, range);
}

/* pool.c */
typedef struct order {
    uint64_t bytes, alignment;
    uint64_t padded; /* any free span of this size will do */
    CUstream stream;
    heap_key key;
} order;

/* With no lock: tries all that there is, and then explains why it failed. */
vl_status pool_allocate_cold(device *on, const order *asked, vl_block *block, vl_error *error);
/* The next two need the heap's lock. */
bool pool_is_own_stream(const heap *in, CUstream stream);
/* For a block that is detached and no longer counted. It may unlock the heap for a while. */
void pool_free(heap *in, span *freed, CUstream stream, bool on_own_stream);

/* support.c */
__attribute__((format(printf, 2, 3))) void pool_explain(vl_error *error, const char *format, ...);
void pool_explain_cuda(vl_error *error, CUresult result, const char *call);
#define pool_fail(error, status, ...) (pool_explain(error, __VA_ARGS__), status)
#define pool_host_is_full(error) pool_fail(error, VL_ERR_OOM, "the host has no memory for records")
#define CHECKED(function, ...) pool_check(driver.function(__VA_ARGS__), #function, error)

static inline vl_status pool_check(CUresult result, const char *call, vl_error *error) {
    if (result == CUDA_SUCCESS) return VL_OK;
    pool_explain_cuda(error, result, call);
    return result == CUDA_ERROR_OUT_OF_MEMORY ? VL_ERR_OOM : VL_ERR_BACKEND;
}

void *pool_new(const pool *owner, size_t bytes); /* not zeroed */
void pool_delete(const pool *owner, void *pointer);
bool pool_grow_array(const pool *owner, void *at, size_t *capacity, size_t wanted, size_t each);
#define MAKE_ROOM(on, array, wanted)                                                               \
    ((wanted) <= (array).capacity ||                                                               \
     pool_grow_array((on)->pool, (void *)&(array).at, &(array).capacity, wanted,                   \
                     sizeof(__typeof__(*(array).at))))
/* Between these the context is current, and this thread's calls cannot break a capture. */
typedef struct visit {
    CUstreamCaptureMode mode;
    CUcontext callers_context;
    bool switched;
} visit;
vl_status pool_enter(CUcontext context, visit *begun, vl_error *error);
void pool_leave(visit *ended);
/* In a visit, with no lock: waits for all the work that is queued, and breaks no capture. */
vl_status pool_wait_for_device(vl_error *error);

/* devices.c */
vl_status pool_open_device(pool *owner, int ordinal, device **opened, vl_error *error);
void pool_close_device(device *closed);
/* Lets another device's kernels use this one's blocks, present and future. */
vl_status pool_admit_peer(device *to, int peer, vl_error *error);

/* heaps.c: each returns its heap locked. The first needs the device's lock. */
vl_status pool_heap_for(device *on, CUstream stream, heap_key key, heap **found, vl_error *error);
/* The heap that last served the key in this thread, if it still does; else NULL. */
heap *pool_recent_heap(device *on, heap_key *key);

/* accounts.c */
/* With the heap locked. False if that might make a new peak: pool_count_exactly() must do it. */
bool pool_count(heap *in, uint64_t bytes);
void pool_uncount(heap *in, uint64_t bytes);
/* With the device and `locked` locked; that may be NULL. Returns the bytes in use. */
uint64_t pool_count_exactly(device *on, const heap *locked, bool reset_peak);

/* streams.c */
vl_status pool_identify(const device *on, CUstream stream, stream_identity *is, vl_error *error);
/* With the heap locked, after a free of `bytes` on its own stream, which is not capturing. */
void pool_fence_if_due(heap *in, CUstream stream, uint64_t bytes);
/* With both locks, in a visit: sees, without waiting, how much of the heap's work has ended. */
void pool_settle(heap *in);

/* uses.c */
/* With no lock. Returns NULL if the use cannot be tracked. */
use *pool_new_use(device *on, CUstream stream);
/* Takes over `added`, which may be NULL. */
void pool_add_use(heap *in, span *used, use *added);
/* With no lock, for a detached block: marks where its uses end. */
void pool_close_uses(heap *in, span *freed);
/* The next two need the heap's lock. */
void pool_withhold(heap *in, span *freed);
/* Frees withheld blocks whose uses have ended: those ahead of the first that must stay, or all, and
 * then the parked ones too. */
void pool_collect(heap *in, bool all);
void pool_drop_uses(heap *in, span *used, bool wait);

/* graphs.c: each needs the device's lock and a visit, but for the one that asks after a graph. */
vl_status pool_graph_of(device *on, CUstream capturing, graph **found, vl_error *error);
bool pool_graph_is_gone(const graph *asked);
/* Forgets the graphs that are gone and unused. */
void pool_tidy_graphs(device *on);
void pool_forget_graphs(device *on);

/* memory.c: all need the device's lock, as does the rest of this file. */
vl_status pool_create_page(heap *owner, uint64_t bytes, page **made, vl_error *error);
/* The address at which the heap's next page will be at home, if `bytes` fit there; else 0. */
uint64_t pool_frontier(const heap *of, uint64_t bytes);
/* Maps pages side by side, as aliases or at their home. */
vl_status pool_map(heap *owner, page *const *pages, size_t count, bool as_aliases,
                   uint64_t *address, vl_error *error);
mapping *pool_mapping_at(const device *on, uint64_t address);
/* Gives back doomed mappings, ownerless pages and empty regions. What CUDA refuses stays listed. */
vl_status pool_sweep(device *on, vl_error *error);

/* survey.c: with the heap locked too. */
/* Lists the free spans of at least about `smallest` bytes that were freed no later than `latest`,
 * by page. False if the host is out of memory. */
bool pool_survey(heap *of, uint64_t smallest, uint64_t latest);
/* Looks in the survey for an address, already mapped, behind which `bytes` are free; else 0. */
uint64_t pool_find_run(device *on, uint64_t bytes);
/* These two end the survey. The first makes a stitched span of such a run. */
span *pool_stitch(heap *in, uint64_t address, uint64_t bytes);
/* Takes out of the heap the idle pages that have been given another owner, or none. */
void pool_surrender(heap *from);

/* policy.c */
/* With no lock, after a release that the caller asked for: earlier use earns no more slack. */
void pool_forget_the_past(device *on);
/* With both locks, in a visit: finds a free span of at least `bytes`, or stitches one. */
vl_status pool_refill(heap *in, uint64_t bytes, bool frugal, span **made, vl_error *error);

/* reclaim.c */
/* With both locks: moves other heaps' idle pages to this one, up to about `bytes`. */
void pool_adopt(heap *taker, uint64_t bytes);
/* With both locks: unmaps addresses that nothing uses, once there are too many. */
void pool_prune_if_due(heap *locked);
/* With no lock: returns idle pages to the driver, waiting for the device where that frees more. */
vl_status pool_release(device *on, uint64_t *released, vl_error *error);

#endif
