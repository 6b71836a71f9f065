/* For cases that need to know how the subject divides CUDA's memory, which they find by asking. */
#ifndef VL_ALLOCATOR_SLABS_H
#define VL_ALLOCATOR_SLABS_H

#include "fixture.h"

/* A block that has been checked for its alignment and size, and filled at its ends; NULL if the
 * subject refused. */
block *try_sound_block(uint64_t bytes);
/* The alignment that it is checked for; 0 for the subject's own. */
extern uint64_t expected_alignment;

/* How two live blocks of one size lie. All are 0 unless they share one of CUDA's allocations. */
typedef struct slab_shape {
    uint64_t bytes, stride;
} slab_shape;
slab_shape shape_of(const block *first, const block *second);

/* Takes blocks of this size until one has come from a second slab, or `most` are live. */
void use_up_slab(uint64_t bytes, size_t most);
/* Checks every live block's bytes, and then frees every other one. */
void free_every_other(void);

#endif
