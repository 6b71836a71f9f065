/* A pool beside a plain list of what it should be holding. Every step is checked against the list
 * and the ledger. It stands in for kernels too, so that the simulator sees any race. */
#ifndef VL_POOL_TESTS_MODEL_H
#define VL_POOL_TESTS_MODEL_H

#include "base/util.h"
#include "core/resource.h"
#include "core/tests/testing.h"

#include <cuda.h>
#include <vramlab/control.h>
#include <vramlab/pool.h>

enum { MOST_BLOCKS = 160, STREAMS = 4 };

typedef struct held {
    vl_request request;
    vl_block block;
    unsigned recorded; /* a bit for each stream */
} held;

typedef struct model {
    void *pool;
    uint64_t limit, seed;
    CUstream streams[STREAMS]; /* the first is the default one */
    held live[MOST_BLOCKS];
    size_t count;
    uint64_t in_use, peak_in_use;
    bool shared; /* other threads use the pool too, so its totals cannot be checked */
} model;

extern const vl_allocator_ops *ops;

void start_model(model *made, uint64_t seed, uint64_t limit, const char *option);
void end_model(model *ended);

uint64_t below(model *of, uint64_t bound);
/* As many of each power of two, up to 2^bits. */
uint64_t random_bytes(model *of, unsigned bits);

/* NULL if the pool is out of memory. The block is written to on its stream. */
held *take(model *of, uint64_t bytes, size_t alignment, CUstream stream);
/* Orders another stream after the block's own, and records it. It reads the block before the free.
 */
void share(model *of, held *shared, unsigned stream);
void give(model *of, held *given);
void give_all(model *of);
uint64_t release(model *of);

vl_allocator_stats stats_of(const model *of);
/* By the ledger: every live block is mapped, and no two have a physical byte in common. */
void expect_disjoint(const model *of);
size_t count_in_ledger(vl_kind kind);

#endif
