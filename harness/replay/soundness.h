/* What a replay asks of the blocks that it is given. Each function says in *error why not. */
#ifndef VL_REPLAY_SOUNDNESS_H
#define VL_REPLAY_SOUNDNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <vramlab/status.h>

typedef struct live_range {
    uint64_t start, bytes;
} live_range;

/* False if it overlaps another. It must stay where it is until it is removed. */
bool add_range(live_range *added, vl_error *error);
void remove_range(const live_range *removed);
/* This one asks CUDA, and so holds only for the moment. */
bool is_usable(const live_range *range, uint64_t alignment, vl_error *error);

#endif
