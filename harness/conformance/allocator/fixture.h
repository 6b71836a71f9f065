/* One instance of the subject and its live blocks. Whatever the case, every block is held to the
 * ledger and to the other blocks after each operation: a test on top of those would mean nothing.
 */
#ifndef VL_ALLOCATOR_FIXTURE_H
#define VL_ALLOCATOR_FIXTURE_H

#include "conformance/framework/case.h"
#include "conformance/framework/device.h"
#include "conformance/framework/faults.h"
#include "conformance/framework/held_resources.h"
#include "conformance/framework/stream_holds.h"
#include "conformance/framework/subject.h"

typedef struct block {
    vl_request request;
    vl_block given;
    uint64_t address, bytes; /* the range that is checked */
    uint64_t pattern;        /* 0 until filled */
    bool filled_throughout;
    unsigned char written; /* the byte that its stream was last told to fill it with */
    bool of_graph;         /* allocated by a graph's own node, so the ledger does not list it */
    extent *extents;
    size_t extent_count;
} block;

/* One call into the subject. `calls` holds what it did in CUDA. */
typedef struct step {
    operation operation;
    vl_request request;
    vl_block block;
    void *recorded_stream;
    uint64_t released_bytes;
    vl_status status;
    vl_error error;
} step;

typedef struct allocator_fixture {
    void *self;
    bool created;
    int device;           /* where blocks are asked for */
    bool elsewhere;       /* on tested_device, and on a stream of the suite's if they name none */
    size_t alignment;     /* that they are asked for with; 0 for the subject's base */
    uint64_t limit_bytes; /* for create() */
    vl_allocator source;  /* likewise */
    bool capturing;       /* so that a block may be a graph's own */
    bool uses_reported_sizes; /* check blocks over the size reported, not that requested */
    bool unchecked;           /* for where CUDA is gone: make calls and judge nothing */
    void (*before_step)(const step *);
    void (*after_step)(const step *);
    step last;
    block **live; /* oldest first */
    size_t live_count;
} allocator_fixture;

extern allocator_fixture fixture;

/* These fail the case only for a broken block. fixture.last says how the call went. */
bool try_create(void);
block *try_allocate_block(uint64_t bytes);
block *try_allocate_block_on(void *stream, uint64_t bytes);
bool try_free_block(block *taken);
bool try_record(const block *taken, void *stream);
bool try_release(void);
/* Stops keeping a block, and tells the subject nothing. */
void forget(block *taken);
/* Makes a request that should fail; if it does not, the block is neither checked nor kept. */
vl_status try_impossible(uint64_t bytes);

/* The same for any call, such as one with bad arguments. */
vl_status perform(step now);
vl_request request_for(uint64_t bytes);

/* These must work, or the case ends. */
void create(void);
block *allocate_block(uint64_t bytes);
block *allocate_block_on(void *stream, uint64_t bytes);
void free_block(block *taken);
void record(const block *taken, void *stream);
void free_all_blocks(void);
/* Does nothing for a subject with no release. */
void release(void);
/* Frees the live blocks first, whatever that returns. */
void destroy(void);

/* Writes a pattern of the block's own, all over it or only at its ends. */
void fill(block *taken);
void fill_ends(block *taken);
void expect_intact(const block *taken);
void expect_all_intact(void);

void expect_no_rejected_free(const step *done);
bool share_memory(const block *a, const block *b);
/* What a block was, to compare with others once it is freed. */
block copy_of(const block *taken);
void forget_copy(block *copy);

/* Whether the subject keeps statistics; if so, fills *stats. */
bool read_stats(vl_allocator_stats *stats);
/* Whether a block that allocate() was to fill still holds what the suite put there. */
bool is_untouched(const vl_block *given);

/* Such as "allocate(3 MiB)", and "OOM: it returned NULL". */
const char *step_text(const step *done);
const char *status_text(const step *done);
const char *block_text(const block *taken);

/* Seeded, with sizes spread evenly over their orders of magnitude, up to 2^bits. */
uint64_t random_below(uint64_t bound);
uint64_t random_size(unsigned bits);
/* Random allocations and frees, with a release now and then; `on_allocation` sees each new block.
 */
void churn(unsigned steps, unsigned size_bits, void (*on_allocation)(block *));
/* Enough to show a block that is lost once in thousands of frees. A GPU is spared it. */
void churn_for_long(void);
/* Takes ever larger blocks until one is refused, and gives those back. */
void run_out_of_memory(void);
/* Takes and frees a block whose size needs over 32 bits, if the subject grants one on a device. */
void use_huge_block(void);
/* Frees all but one of the blocks that start in each of CUDA's allocations. */
void keep_one_block_per_chunk(void);
/* Shrinks the card to a size in which the subject's growth step is small, and returns that. */
uint64_t leave_ample_room(void);
/* With no block live, 70% of `room` must fit. `state` says why the rest could be reclaimed. */
void expect_room_for_large_block(void *stream, uint64_t room, const char *state);
void expect_release_of_all(const char *state);

#endif
