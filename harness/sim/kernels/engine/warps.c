/* The engine's inner loop, and the choice of which lanes go next. */
#include "engine.h"

enum { POLLS_IN_A_TURN = 256, LOOPS_IN_A_TURN = 1 << 18 };

void park(warp *on, lane_group parked) {
    if (!parked.lanes) return;
    for (lane_group *each = on->groups; each < on->groups + on->group_count; each++) {
        if (each->position != parked.position || each->depth != parked.depth ||
            each->state != parked.state)
            continue;
        each->lanes |= parked.lanes;
        return;
    }
    on->groups[on->group_count++] = parked;
}

static void run_masked(const warp *on, const instruction *in, uint32_t lanes) {
    _Alignas(32) float results[2 * LANES];
    float *to = vector_at(on, in->d);
    in->form(results, vector_at(on, in->a), vector_at(on, in->b), vector_at(on, in->c));
    const bool is_wide = in->d & SLOT_WIDE;
    const __m256i shifts = is_wide ? _mm256_setr_epi32(31, 31, 30, 30, 29, 29, 28, 28)
                                   : _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    for (size_t i = 0; lanes; i += 8, lanes >>= is_wide ? 4 : 8) {
        const __m256 chosen =
            _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_set1_epi32((int)lanes), shifts));
        _mm256_store_ps(
            to + i, _mm256_blendv_ps(_mm256_load_ps(to + i), _mm256_load_ps(results + i), chosen));
    }
}

static void note_poll(warp *on, const instruction *in, uint32_t lanes) {
    on->has_polled = true;
    on->polled += input(on, in, 1, 0, (unsigned)__builtin_ctz(lanes));
}

/* A loop that polls the same addresses again and writes nothing is waiting, so whoever it waits for
 * must get a turn. Any other loop gives one now and then, since waiting can take other shapes. */
static inline group_state state_after_loop(warp *on) {
    const bool has_moved = on->has_written || on->polled != on->polled_before;
    const bool yields = ++on->loops % LOOPS_IN_A_TURN == 0 ||
                        (on->has_polled && (!has_moved || ++on->polls % POLLS_IN_A_TURN == 0));
    on->block->has_advanced |= has_moved || (yields && !on->has_polled);
    on->block->has_yielded |= yields;
    on->has_polled = on->has_written = false;
    on->polled_before = on->polled;
    on->polled = 0;
    if (on->worker->steps > STEPS_BETWEEN_CHECKS) settle_steps(on->worker);
    return yields ? GROUP_YIELDED : GROUP_READY;
}

static void run_exit(warp *on, uint32_t lanes) {
    on->live &= ~lanes;
    on->block->has_advanced = true;
    if (on->live) return;
    on->worker->clock = vl_max(on->worker->clock, on->clock);
    note_warp_exit(on->block);
}

static void run_indexed_branch(warp *on, const instruction *in, lane_group jumping) {
    const uint32_t *table = on->worker->grid->program->jump_tables.items + in->target;
    const group_state after_loop = state_after_loop(on);
    EACH_LANE(lane, jumping.lanes) {
        const uint32_t index = (uint32_t)get(on, in->d, lane);
        if (index >= table[0]) stop(on->worker, VL_KERNEL_FAILED, ERROR_LAUNCH, "");
        park(on, (lane_group){1U << lane, table[1 + index], jumping.depth, after_loop});
    }
    charge(on, 16);
}

/* Each of these takes the lanes away from the next instruction. */
static void run_control(warp *on, const instruction *in, lane_group here) {
    switch (in->op) {
    case OP_EXIT: run_exit(on, here.lanes); return;
    case OP_CALL: run_call(on, in, here); return;
    case OP_RET: run_return(on, here); return;
    case OP_BRX: run_indexed_branch(on, in, here); return;
    case OP_CLUSTER_BARRIER: run_cluster_barrier(on, in, here); return;
    case OP_BAR: here.state = GROUP_AT_BARRIER; break;
    case OP_BRA:
        here.state = in->target <= here.position ? state_after_loop(on) : GROUP_READY;
        here.position = in->target;
        break;
    default: here.state = GROUP_AT_COLLECTIVE; break;
    }
    park(on, here);
}

/* The warp's place moves past the barrier at once, so opening it has nothing more to do. */
static inline void wait_as_one(warp *on, const instruction *in, lane_group next) {
    const unsigned number = get(on, in->d, (unsigned)__builtin_ctz(next.lanes)) % BARRIERS;
    on->groups[on->group_count++] = next;
    join_barrier(on, number, UINT32_MAX);
    if (on->block->barriers[number].warps >= on->block->live_warps)
        open_barrier_if_complete(on->block, number);
}

/* Runs until the lanes part, wait, or reach `limit`, where other lanes are. Returns whether that
 * ends the warp's turn. */
// NOLINTNEXTLINE(readability-function-cognitive-complexity): calls here would cost speed.
__attribute__((always_inline)) static inline bool
run_group(warp *on, const instruction *code, lane_group running, uint32_t limit, bool is_whole) {
    const instruction *in = code + running.position, *end = code + limit, *counted = in;
    while (is_whole || in < end) {
        if (in->plainness > !is_whole) {
            in->form(on->banks[0] + (in->d & ~(slot)SLOT_FLAGS), vector_at(on, in->a),
                     vector_at(on, in->b), vector_at(on, in->c));
            in++;
            continue;
        }
        uint32_t lanes = running.lanes;
        if (in->is_guarded) {
            lanes &= true_lanes(vector_at(on, in->guard)) ^ -(uint32_t)in->guard_is_negated;
            if (!lanes) {
                in++;
                continue;
            }
        }
        if (in->step == STEP_HANDLER) {
            if (in->polls) note_poll(on, in, lanes);
            in->handle(on, in, lanes);
        } else if (in->step == STEP_BRANCH && lanes == running.lanes) {
            const bool is_loop = code + in->target <= in;
            charge(on, (uint64_t)(in - counted) + 1);
            counted = in = code + in->target;
            if (is_loop && (running.state = state_after_loop(on)) != GROUP_READY) break;
            continue;
        } else if (is_whole && in->step == STEP_BARRIER && lanes == running.lanes) {
            charge(on, (uint64_t)(in - counted) + 4);
            running.position = (uint32_t)(in - code) + 1;
            wait_as_one(on, in, running);
            return true;
        } else if (in->step == STEP_VECTOR) {
            run_masked(on, in, lanes);
            charge(on, 1);
        } else if (in->step != STEP_COLLECTIVE || !try_collective(on, in, lanes)) {
            run_control(on, in,
                        (lane_group){lanes, (uint32_t)(in - code), running.depth, GROUP_READY});
            running.lanes &= ~lanes;
            in++;
            break;
        }
        in++;
    }
    charge(on, (uint64_t)(in - counted) + 4);
    running.position = (uint32_t)(in - code);
    park(on, running);
    return !on->live;
}

static bool goes_before(const lane_group *one, const lane_group *other) {
    return !other || one->depth > other->depth ||
           (one->depth == other->depth && one->position < other->position);
}

static bool run_next_group(warp *on, const instruction *code) {
    lane_group *first = NULL, *second = NULL;
    for (lane_group *each = on->groups; each < on->groups + on->group_count; each++) {
        if (each->state != GROUP_READY) continue;
        if (goes_before(each, first)) {
            second = first;
            first = each;
        } else if (goes_before(each, second)) {
            second = each;
        }
    }
    if (!first) return false;
    const lane_group running = *first;
    const uint32_t limit = second && second->depth == running.depth
                               ? second->position
                               : (uint32_t)on->worker->grid->program->instructions.count;
    *first = on->groups[--on->group_count];
    run_group(on, code, running, limit, false);
    return true;
}

static uint32_t lanes_in(const warp *on, group_state state) {
    uint32_t lanes = 0;
    for (const lane_group *each = on->groups; each < on->groups + on->group_count; each++)
        lanes |= each->state == state ? each->lanes : 0;
    return lanes;
}

static void wake_groups(warp *on, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        lane_group woken = on->groups[i];
        if (woken.state == GROUP_YIELDED) woken.state = GROUP_READY;
        park(on, woken);
    }
}

void run_warp(warp *on) {
    const instruction *code = on->worker->grid->program->instructions.items;
    const uint32_t count = on->group_count;
    if (count > 1 || on->groups->state != GROUP_READY) {
        on->group_count = 0;
        wake_groups(on, count);
    }
    for (bool has_run = true; has_run;) {
        if (on->group_count == 1 && on->groups->state == GROUP_READY) {
            on->group_count = 0;
            if (run_group(on, code, *on->groups, 0, true)) return;
        } else {
            has_run = run_next_group(on, code) ||
                      (lanes_in(on, GROUP_AT_COLLECTIVE) && release_collectives(on));
        }
    }
    if (on->live && lanes_in(on, GROUP_AT_BARRIER) == on->live) arrive_at_barrier(on);
}
