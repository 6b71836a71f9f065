/* What the subject holds, by the ledger and by the host allocator that it was given. */
#ifndef VL_HELD_RESOURCES_H
#define VL_HELD_RESOURCES_H

#include "core/resource.h"

#include <vramlab/allocator.h>

typedef struct held_resources {
    uint64_t count[VL_KIND_COUNT], bytes[VL_KIND_COUNT];
    uint64_t heap_count, heap_bytes;
    uint64_t memory[2]; /* of the tested kind: on the tested device or pinned, and on the others */
    uint64_t charged;   /* on the tested device, which counts whole pages and what pools reserve */
} held_resources;

/* A stretch of memory, named so that two mappings of the same bytes compare equal. */
typedef struct extent {
    uint64_t allocation; /* its serial in the ledger; 0 for memory that a graph allocates */
    uint64_t start, bytes;
} extent;

vl_host_allocator watched_heap(void);

/* From here on, resources_held() leaves out what is held already. */
void begin_counting_resources(void);
/* Leaves out a resource that the suite made for itself. */
void disown(uint64_t key);
/* Forgets that, once the resource is gone and its key may come again. */
void stop_disowning(uint64_t key);
held_resources resources_held(void);
/* All that the process has pinned. Unlike the rest, it is safe from any thread. */
uint64_t pinned_bytes(void);
/* Whether it is memory of the tested kind itself, rather than a name for some. */
bool is_tested_memory(const vl_resource *resource);
/* Walks what the subject holds; start with *position = 0. */
const vl_resource *next_held(size_t *position);
/* Frees that memory, for a subject that has been destroyed. */
void free_what_is_held(void);
uint64_t memory_bytes(const held_resources *held);
/* Names what `held` has beyond `allowed`, as "1 device block (3 MiB), 2 events"; NULL if nothing.
 */
const char *excess_text(const held_resources *held, const held_resources *allowed);
/* These make the calls that acquired it the sites of the next finding. */
void blame_excess(const held_resources *held, const held_resources *allowed);
void blame_resource(const vl_resource *held);
/* Reports a leak if there is any excess. The arguments of the message may name it as `excess`. */
#define CHECK_NO_EXCESS(held, allowed, ...)                                                        \
    do {                                                                                           \
        const char *excess = excess_text(held, allowed);                                           \
        if (!excess) break;                                                                        \
        blame_excess(held, allowed);                                                               \
        report_as("leak", __VA_ARGS__);                                                            \
    } while (0)
/* `held` without its memory: the events, streams, pools and address ranges. */
held_resources handles_of(held_resources held);

/* The live block, or mapping, that holds `address`; valid until the next call. */
const vl_resource *holder_of(uint64_t address);

/* Says why the range is not wholly in live memory of the tested kind and of `device` (-1 for any);
 * NULL if it is. */
const char *backing_problem(uint64_t address, uint64_t bytes, int device);
/* The extents of a range that is backed. The caller frees them. */
extent *extents_of(uint64_t address, uint64_t bytes, size_t *count);

#endif
