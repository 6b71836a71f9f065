/* A block's barriers. They count whole warps, and threads that have exited hold nothing up. */
#include "engine.h"

static const instruction *instruction_of(const warp *on, const lane_group *waiting) {
    return &on->worker->grid->program->instructions.items[waiting->position];
}

static uint64_t verdict_of(const instruction *in, const barrier *passed) {
    if (HAS(in, popc)) return passed->threads_true;
    return truth(HAS(in, and) ? passed->threads_true == passed->threads : passed->threads_true);
}

static inline void let_go(warp *on, const barrier *passed) {
    for (lane_group *each = on->groups; each < on->groups + on->group_count; each++) {
        if (each->state != GROUP_AT_BARRIER) continue;
        const instruction *in = instruction_of(on, each);
        EACH_LANE(lane, in->has_result ? each->lanes : 0)
        output(on, in, 0, lane, verdict_of(in, passed));
        each->state = GROUP_READY;
        each->position++;
    }
    on->barrier = -1;
}

void open_barrier_if_complete(thread_block *in, unsigned number) {
    barrier *tried = &in->barriers[number];
    if (tried->warps < vl_min(tried->warps_expected, in->live_warps)) return;
    for (warp *on = in->warps; on < in->warps + in->warps->worker->grid->warp_count; on++) {
        if (on->barrier == (int)number) let_go(on, tried);
    }
    *tried = (barrier){0};
    in->barriers_in_use &= ~(1U << number);
}

void arrive_at_barrier(warp *on) {
    const instruction *in = instruction_of(on, on->groups);
    const unsigned lane = (unsigned)__builtin_ctz(on->groups->lanes), first = in->has_result;
    const unsigned number = get(on, first ? in->a : in->d, lane) % BARRIERS;
    const bool has_count = in->group_count > 1 + 2 * first;
    barrier *reached = &on->block->barriers[number];
    join_barrier(on, number,
                 has_count ? (uint32_t)input(on, in, first + 1, 0, lane) / LANES : UINT32_MAX);
    for (const lane_group *each = on->groups; first && each < on->groups + on->group_count;
         each++) {
        const instruction *own = instruction_of(on, each);
        EACH_LANE(voter, each->lanes) {
            reached->threads++;
            reached->threads_true += (uint32_t)input(on, own, own->group_count - 1U, 0, voter) != 0;
        }
    }
    charge(on, 4);
    if (HAS(in, arrive)) let_go(on, reached);
    open_barrier_if_complete(on->block, number);
}

void note_warp_exit(thread_block *in) {
    in->live_warps--;
    EACH_LANE(number, in->barriers_in_use) open_barrier_if_complete(in, number);
}
