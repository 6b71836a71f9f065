/* Clusters of blocks: their barrier, and each block's reach into the others' shared memory. */
#include "engine.h"

thread_block *block_of_rank(const warp *on, uint32_t rank) {
    const uint32_t size = on->worker->grid->cluster_size;
    const uint64_t index = on->block->index / size * size + rank;
    EACH(each, on->worker->blocks) {
        if (rank < size && (*each)->live_warps && (*each)->index == index) return *each;
    }
    return NULL;
}

void run_cluster_query(warp *on, const instruction *in, uint32_t lanes) {
    const uint32_t own = (uint32_t)(on->block->index % on->worker->grid->cluster_size);
    const uint64_t field = (uint64_t)UINT8_MAX << RANK_SHIFT;
    EACH_LANE(lane, lanes) {
        const uint64_t address = input(on, in, 1, 0, lane), named = (address & field) >> RANK_SHIFT;
        const uint64_t rank = vl_min((uint32_t)input(on, in, 2, 0, lane), UINT8_MAX - 1);
        if (in->op == OP_GETCTARANK)
            output(on, in, 0, lane, named ? named - 1 : own);
        else
            output(on, in, 0, lane,
                   (address & ~field) | (rank == own ? 0 : rank + 1) << RANK_SHIFT);
    }
    charge(on, 16);
}

/* Threads that have exited hold nothing up. */
static void open_if_complete(const warp *on) {
    const grid *all = on->worker->grid;
    for (uint32_t rank = 0; rank < all->cluster_size; rank++) {
        const thread_block *peer = block_of_rank(on, rank);
        for (uint32_t i = 0; peer && i < all->warp_count; i++) {
            if (peer->warps[i].live & ~peer->warps[i].at_cluster_barrier) return;
        }
    }
    for (uint32_t rank = 0; rank < all->cluster_size; rank++) {
        thread_block *peer = block_of_rank(on, rank);
        for (uint32_t i = 0; peer && i < all->warp_count; i++)
            peer->warps[i].at_cluster_barrier = 0;
    }
}

void run_cluster_barrier(warp *on, const instruction *in, lane_group here) {
    if (HAS(in, arrive))
        on->at_cluster_barrier |= here.lanes;
    else if (here.lanes & on->at_cluster_barrier)
        open_if_complete(on);
    const uint32_t waiting = HAS(in, arrive) ? 0 : here.lanes & on->at_cluster_barrier;
    park(on, (lane_group){waiting, here.position, here.depth, GROUP_YIELDED});
    park(on, (lane_group){here.lanes & ~waiting, here.position + 1, here.depth, GROUP_READY});
    on->block->has_yielded |= waiting != 0;
    on->block->has_advanced |= waiting != here.lanes;
    charge(on, 16);
}
