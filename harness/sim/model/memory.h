/* Blocks: every range of addresses that the driver knows. Device addresses are reserved from the
 * host with no access, so touching one faults as it does beside a real card. */
#ifndef VL_MEMORY_H
#define VL_MEMORY_H

#include "heap.h"
#include "ordering.h"
#include "storage.h"

#include <vramlab/control.h>

typedef enum block_kind {
    BLOCK_DEVICE,
    BLOCK_MANAGED,
    BLOCK_PINNED,
    BLOCK_REGISTERED,
    BLOCK_POOLED,
    BLOCK_GRAPH, /* allocated by a graph */
    BLOCK_MAPPING,
    BLOCK_IMPORTED, /* another process's */
    BLOCK_INTERNAL  /* behind an array or a variable; the program cannot free it */
} block_kind;

typedef struct block {
    uint64_t address, bytes; /* first, so that a block is its own key */
    block_kind kind;
    unsigned flags;
    device *device;
    context *context; /* NULL for what outlives contexts */
    storage *storage; /* NULL until a device block is used */
    span *span;
    uint64_t id;
    union {
        struct pool *pool;
        struct {
            struct physical *physical;
            uint32_t readers, writers; /* a bit for each device */
        };
        struct {
            uint64_t capture_id;
            unsigned graph_references;
            bool launched; /* allocated by a launch and not yet freed */
            bool is_freed_by_its_graph;
            uint16_t series; /* while a launch is being sized */
        };
        unsigned times_opened;
        uint32_t free_stack; /* of one that has gone */
    };
} block;

extern vl_placement placement;

/* virtual_memory.c */
unsigned handle_types_of(const struct physical *of);

/* blocks.c */
block *add_block(block made);
void remove_block(block *removed);
block *block_overlapping(uint64_t address, uint64_t bytes);
block *block_at(uint64_t address); /* that holds it */
block *block_starting_at(uint64_t address, block_kind kind);
/* `visit` must not add or remove blocks. */
void visit_blocks(void (*visit)(block *visited, void *argument), void *argument);
storage *storage_of(block *used);
/* Of a range that holds one of a search tree's ranges; each begins with its address and size. */
int compare_ranges(const void *left, const void *right);

/* Takes whole pages of address space. NULL if the host has none left. */
span *take_addresses(uint64_t bytes);
span *take_mapped_addresses(uint64_t bytes); /* in the order that cuMemAlloc gives them */
void give_addresses(span *used);
/* Whether it is in the device's address space, in a live block or not. */
bool is_device_address(uint64_t address);

/* departed_blocks.c */
extern uint64_t departures; /* how many blocks have gone */
void note_departure(const block *removed);
/* The latest of the recent ones that held the address. It has its range, kind and free_stack. */
const block *block_freed_at(uint64_t address);
/* One that went, while work was pending, after `last` had gone. */
const block *block_departed_since(uint64_t last, uint64_t address);
void forget_departures_up_to(uint64_t last);

/* device_memory.c */
/* Counts memory as used, first having pools give up what is idle if need be. */
CUresult take_physical(device *from, uint64_t bytes);
CUresult allocate_on_device(context *owner, uint64_t bytes, block_kind kind, block **made);
/* For any block that its context owns. */
void free_block(block *freed);
/* The same, after waiting for its device as a plain free does. */
CUresult free_after_synchronizing(block *freed);
/* Reports a race if work that `after` does not follow still uses the block. */
void note_block_change(block *changed, const char *what, moment when, const clock_set *after);

/* host_memory.c */
void free_host_block(block *freed);

/* sharing.c. A handle has 64 bytes. A block of an imported pool has no `times_opened`. */
CUresult export_block(block *shared, void *handle);
CUresult import_block(context *owner, const void *handle, block **opened);

/* pools.c */
void trim_pools(device *on);
CUmemoryPool pool_handle(const struct pool *of);
/* By cuMemFree, which has no stream. */
void free_pooled_block_now(block *freed);

/* graph_memory.c */
CUresult free_graph_block(block *freed);
void trim_graph_memory(device *on);

#endif
