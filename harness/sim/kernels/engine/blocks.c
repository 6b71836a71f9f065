/* A worker runs one block to its end, and starts others beside it only when it waits for them. */
#include "engine.h"

enum { MOST_RESIDENT_THREADS = 2048, MOST_RESIDENT_BLOCKS = 32 }; /* on one multiprocessor */
enum { ROUNDS_IN_A_TURN = 64, STEPS_BEFORE_WAITING = 1 << 14 };

static void prepare_warp(warp *on) {
    const grid *all = on->worker->grid;
    const slot *fixed = all->program->fixed;
    const uint32_t *size = all->launch->block, first = on->index * LANES;
    uint32_t place[3] = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
    on->banks[0] = memset(must_have(aligned_alloc(64, all->program->register_bytes)), 0,
                          all->program->register_bytes);
    on->banks[1] = all->constants;
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (int axis = 0; axis < 3; axis++) set(on, fixed[FIXED_THREAD + axis], lane, place[axis]);
        for (int axis = 0; axis < 3 && ++place[axis] == size[axis]; axis++) place[axis] = 0;
    }
    fill(on, fixed[FIXED_WARP], on->index);
    reserve_local(on, all->program->code.local_bytes);
    EACH(in, all->program->hoisted)
    in->form(vector_at(on, in->d), vector_at(on, in->a), vector_at(on, in->b),
             vector_at(on, in->c));
}

static thread_block *new_block(worker *self) {
    const grid *all = self->grid;
    thread_block *made = *APPEND(self->blocks) = zeroed(sizeof *made);
    made->shared = must_have(aligned_alloc(64, vl_round_up(all->shared_end + 32, 64)));
    made->warps = zeroed(all->warp_count * sizeof(warp));
    for (uint32_t i = 0; i < all->warp_count; i++) {
        made->warps[i].worker = self;
        made->warps[i].block = made;
        made->warps[i].index = i;
        prepare_warp(&made->warps[i]);
    }
    return made;
}

void free_blocks(worker *self) {
    EACH(each, self->blocks) {
        for (warp *on = (*each)->warps; on < (*each)->warps + self->grid->warp_count; on++) {
            for (int lane = 0; on->stacks && lane < LANES; lane++) FREE_LIST(on->stacks[lane]);
            free(on->stacks);
            free(on->local);
            free(on->banks[0]);
        }
        free((*each)->warps);
        free((*each)->shared);
        free(*each);
    }
    FREE_LIST(self->blocks);
}

static void find_place(const uint32_t *sizes, uint64_t index, uint32_t *place) {
    place[0] = (uint32_t)(index % sizes[0]);
    place[1] = (uint32_t)(index / sizes[0] % sizes[1]);
    place[2] = (uint32_t)(index / sizes[0] / sizes[1]);
}

static void find_block_values(const grid *all, uint64_t index, uint32_t *values) {
    uint32_t clusters[3];
    values[FIXED_MULTIPROCESSOR] = (uint32_t)(index % all->launch->multiprocessors);
    if (all->cluster_size == 1) {
        find_place(all->launch->grid, index, values + FIXED_BLOCK);
        memcpy(values + FIXED_CLUSTER, values + FIXED_BLOCK, sizeof clusters);
        return;
    }
    for (int axis = 0; axis < 3; axis++)
        clusters[axis] = all->launch->grid[axis] / all->cluster[axis];
    values[FIXED_RANK] = (uint32_t)(index % all->cluster_size);
    find_place(clusters, index / all->cluster_size, values + FIXED_CLUSTER);
    find_place(all->cluster, values[FIXED_RANK], values + FIXED_IN_CLUSTER);
    for (int axis = 0; axis < 3; axis++)
        values[FIXED_BLOCK + axis] =
            values[FIXED_CLUSTER + axis] * all->cluster[axis] + values[FIXED_IN_CLUSTER + axis];
}

static void start_block(worker *self, size_t place, uint64_t index) {
    const grid *all = self->grid;
    const slot *fixed = all->program->fixed;
    thread_block *started =
        place < self->blocks.count ? self->blocks.items[place] : new_block(self);
    uint32_t values[FIXED_COUNT] = {0};
    find_block_values(all, index, values);
    *started = (thread_block){index, .live_warps = all->warp_count, .shared = started->shared,
                              .warps = started->warps};
    memcpy(started->place, values + FIXED_BLOCK, sizeof started->place);
    memset(started->shared + all->shared_start, 0, all->shared_end - all->shared_start);
    self->steps += 4 * all->warp_count + all->shared_end / 256;
    for (warp *on = started->warps; on < started->warps + all->warp_count; on++) {
        on->live = (uint32_t)low_bits(ALL_LANES, all->thread_count - on->index * LANES);
        on->groups[0] = (lane_group){.lanes = on->live};
        on->group_count = 1;
        on->barrier = -1;
        on->clock = on->polled = on->polled_before = on->loops = on->polls = on->carries = 0;
        on->has_polled = on->has_written = false;
        on->at_cluster_barrier = 0;
        EACH_LANE(which, all->program->fixed_in_use >> FIXED_BLOCK << FIXED_BLOCK)
        fill(on, fixed[which], values[which]);
        if (!on->stacks) continue; /* a thread may have exited inside a call */
        memset(vector_at(on, fixed[FIXED_FRAME]), 0, LANES * sizeof(uint64_t));
        for (int lane = 0; lane < LANES; lane++) on->stacks[lane].count = on->last_errors[lane] = 0;
    }
}

/* Returns whether it has ended; otherwise it may be waiting for another block. */
static bool take_turn(worker *self, thread_block *running) {
    self->running = running;
    for (int rounds = 0; running->live_warps && rounds < ROUNDS_IN_A_TURN;
         rounds += running->has_yielded) {
        running->has_advanced = running->has_yielded = false;
        for (warp *on = running->warps; on < running->warps + self->grid->warp_count; on++) {
            if (on->live && on->barrier < 0) run_warp(on);
        }
        if (self->steps > STEPS_BETWEEN_CHECKS) settle_steps(self);
        if (running->has_advanced) {
            self->idle_steps = 0;
            self->has_advanced = true;
            continue;
        }
        if (running->has_yielded) break;
        stop(self, VL_KERNEL_ENDLESS, 0,
             "its threads wait at barriers that the others never reach");
    }
    settle_steps(self);
    return !running->live_warps;
}

static bool can_start_again(const worker *self) {
    const vl_launch *launch = self->grid->launch;
    if (!launch->may_wait || launch->cooperative || self->has_lasting_effects ||
        self->outcome.misuse.kind)
        return false;
    EACH(each, self->windows) {
        if ((*each)->marks[true] || (*each)->sectors[true]) return false;
    }
    return self->grid->program->needs_order;
}

/* Returns how many have not ended. They come first in the list. */
static size_t give_turns(worker *self, size_t resident) {
    size_t kept = 0;
    self->has_advanced = false;
    for (size_t i = 0; i < resident; i++) {
        thread_block *each = self->blocks.items[i];
        if (take_turn(self, each)) continue;
        self->blocks.items[i] = self->blocks.items[kept];
        self->blocks.items[kept++] = each;
    }
    return kept;
}

void run_blocks(worker *self, uint64_t first, uint64_t end) {
    grid *all = self->grid;
    const bool may_wait = all->program->needs_order || all->launch->cooperative;
    const uint64_t most = !may_wait ? 1
                                    : all->launch->multiprocessors *
                                          vl_min(MOST_RESIDENT_BLOCKS,
                                                 MOST_RESIDENT_THREADS / LANES / all->warp_count);
    for (size_t resident = 0; resident || first < end;) {
        while (!resident || first % all->cluster_size) {
            start_block(self, resident++, first++);
            if (first > end) all->blocks_started = vl_max(all->blocks_started, first);
        }
        const size_t kept = give_turns(self, resident);
        /* A cluster's blocks may only be waiting for each other. */
        const bool is_moving = kept < resident || (all->cluster_size > 1 && self->has_advanced);
        const size_t wanted = is_moving ? kept : vl_min(2 * kept, most);
        for (resident = kept; resident < wanted && first < all->block_count;) {
            start_block(self, resident++, first++);
            all->blocks_started = vl_max(all->blocks_started, first);
        }
        if (self->idle_steps > STEPS_BEFORE_WAITING && can_start_again(self))
            stop(self, VL_KERNEL_WAITS, 0, "");
        if (self->idle_steps > all->launch->block_budget / 16)
            stop(self, VL_KERNEL_ENDLESS, 0,
                 "its threads kept waiting for memory that nothing changes");
    }
    share_steps(self);
}
