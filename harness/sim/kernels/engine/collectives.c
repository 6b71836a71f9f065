/* Shuffles, votes, matches and reductions. Their members may be at different instructions of the
 * same kind, so all the inputs are gathered before any result is written. */
#include "engine.h"

typedef struct meeting {
    uint32_t lanes;
    uint64_t values[LANES];
} meeting;

static uint32_t members_for(const warp *on, const instruction *in, unsigned lane,
                            uint32_t present) {
    if ((in->op == OP_SHFL && in->group_count < 5) || (in->op == OP_VOTE && in->group_count < 3))
        return present; /* the forms without .sync */
    if (!in->group_count || (in->op > OP_ELECT && in->op != OP_SYNC_WARP)) return on->live;
    return (uint32_t)input(on, in, in->group_count - 1U, 0, lane) & on->live;
}

/* A lane outside the meeting still has its register, and hardware reads that. */
static void gather(const warp *on, const instruction *in, uint32_t lanes, meeting *into) {
    if (group_size(in, 1) == 0) return;
    const slot from = in->operands[in->group_starts[1]];
    const unsigned bits = in->op == OP_MATCH ? bits_of(in->types[0]) : 32;
    for (unsigned lane = 0; !into->lanes && lane < LANES; lane++)
        into->values[lane] = low_bits(get(on, from, lane), bits);
    EACH_LANE(lane, into->lanes ? lanes : 0)
    into->values[lane] = low_bits(get(on, from, lane), bits);
    into->lanes |= lanes;
}

static void shuffle(const warp *on, const instruction *in, uint32_t lanes, const meeting *met) {
    const slot *rest = in->operands + in->group_starts[2];
    const bool is_up = HAS(in, up), is_down = HAS(in, down), is_butterfly = HAS(in, bfly);
    const bool has_predicate = group_size(in, 0) > 1;
    EACH_LANE(lane, lanes) {
        const int b = (int)(get(on, rest[0], lane) & 31), c = (int)get(on, rest[1], lane),
                  own = (int)lane;
        const int segment = c >> 8 & 31, bound = (own & segment) | (c & 31 & ~segment);
        const int source = is_up          ? own - b
                           : is_down      ? own + b
                           : is_butterfly ? own ^ b
                                          : (own & segment) | (b & ~segment);
        const bool is_valid = is_up ? source >= bound : source <= bound;
        set(on, in->d, lane, met->values[is_valid ? source : own]);
        if (has_predicate) set(on, in->a, lane, truth(is_valid));
    }
}

static uint32_t lanes_equal_to(const meeting *met, uint64_t wanted) {
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes |= (uint32_t)(met->values[lane] == wanted) << lane;
    return lanes;
}

static uint64_t reduce(const instruction *in, uint32_t members, const meeting *met) {
    int64_t total = (int64_t)extended(met->values[__builtin_ctz(members)], in->types[0]);
    EACH_LANE(lane, members & (members - 1)) {
        const int64_t next = (int64_t)extended(met->values[lane], in->types[0]);
        if (HAS(in, min) || HAS(in, max))
            total = (next < total) == HAS(in, min) ? next : total;
        else
            total = HAS(in, add)   ? total + next
                    : HAS(in, and) ? total & next
                    : HAS(in, or)  ? total | next
                                   : total ^ next;
    }
    return (uint64_t)total;
}

static uint64_t result_of_vote(const instruction *in, uint32_t members, uint32_t ayes) {
    if (HAS(in, ballot)) return ayes;
    return truth(HAS(in, any) ? ayes != 0 : ayes == members || (HAS(in, uni) && !ayes));
}

/* What all of the members get. */
static uint64_t common_result(const instruction *in, uint32_t members, const meeting *met) {
    const unsigned leader = (unsigned)__builtin_ctz(members);
    if (in->op == OP_ELECT) return leader;
    if (in->op == OP_REDUX) return reduce(in, members, met);
    if (in->op == OP_MATCH)
        return members & ~lanes_equal_to(met, met->values[leader]) ? 0 : members;
    return result_of_vote(in, members, members & ~lanes_equal_to(met, 0));
}

static void answer(warp *on, const instruction *in, uint32_t lanes, const meeting *met) {
    uint32_t known_members = 0;
    uint64_t result = 0;
    charge(on, in->op == OP_SYNC_WARP ? 2 : 32);
    if (in->op == OP_SYNC_WARP) return;
    if (in->op == OP_SHFL) {
        shuffle(on, in, lanes, met);
        return;
    }
    if (in->op == OP_REDUX && is_floating(in->types[0])) stop_for_lack(on, "redux of floats");
    EACH_LANE(lane, lanes) {
        const uint32_t members = (members_for(on, in, lane, lanes) & met->lanes) | 1U << lane;
        if (in->op == OP_MATCH && HAS(in, any))
            result = members & lanes_equal_to(met, met->values[lane]);
        else if (members != known_members)
            result = common_result(in, known_members = members, met);
        output(on, in, 0, lane, result);
        output(on, in, 1, lane, truth(in->op == OP_ELECT ? lane == result : result != 0));
    }
}

/* Those of `lanes` whose members are all `present`. */
static uint32_t complete_lanes(const warp *on, const instruction *in, uint32_t lanes,
                               uint32_t present) {
    uint32_t complete = 0;
    if (present == on->live) return lanes;
    EACH_LANE(lane, lanes)
    complete |= members_for(on, in, lane, present) & ~present ? 0 : 1U << lane;
    return complete;
}

static bool is_matrix(const instruction *in) { return in->op > OP_ELECT && in->op != OP_SYNC_WARP; }

typedef int32_t eight_words __attribute__((vector_size(32)));

/* As shuffle(), for a whole warp whose operands all have 32 bits. */
static bool shuffle_all(warp *on, const instruction *in) {
    const slot *rest = in->operands + in->group_starts[1];
    const bool has_predicate = group_size(in, 0) > 1;
    if ((in->d | in->a | rest[0] | rest[1] | rest[2]) & SLOT_WIDE) return false;
    eight_words values[4], own = {0, 1, 2, 3, 4, 5, 6, 7};
    memcpy(values, vector_at(on, rest[0]), sizeof values);
    for (int i = 0; i < 4; i++, own += 8) {
        const eight_words b = ((const eight_words *)vector_at(on, rest[1]))[i] & 31,
                          c = ((const eight_words *)vector_at(on, rest[2]))[i];
        const eight_words segment = c >> 8 & 31, bound = (own & segment) | (c & 31 & ~segment);
        eight_words source = (own & segment) | (b & ~segment), result = {0};
        if (HAS(in, up)) source = own - b;
        if (HAS(in, down)) source = own + b;
        if (HAS(in, bfly)) source = own ^ b;
        const eight_words is_valid = HAS(in, up) ? source >= bound : source <= bound;
        source = (source & is_valid) | (own & ~is_valid);
        for (int part = 0; part < 4; part++)
            result |= (source >> 3 == part) & (eight_words)_mm256_permutevar8x32_epi32(
                                                  (__m256i)values[part], (__m256i)source);
        ((eight_words *)vector_at(on, in->d))[i] = result;
        if (has_predicate) ((eight_words *)vector_at(on, in->a))[i] = is_valid;
    }
    charge(on, 4);
    return true;
}

/* For a whole warp whose lanes all name it as their members. */
static bool vote_all(warp *on, const instruction *in) {
    uint32_t named = ALL_LANES;
    if (operand_count(in) != 3 || in->group_count != 3 || (in->d | in->a | in->b) & SLOT_WIDE ||
        in->a & SLOT_CONSTANT)
        return false;
    for (int lane = 0; lane < LANES; lane++)
        named &= ((const uint32_t *)vector_at(on, in->b))[lane];
    if (named != ALL_LANES) return false;
    const uint32_t ayes = true_lanes(vector_at(on, in->a));
    fill(on, in->d, (uint32_t)result_of_vote(in, ALL_LANES, ayes));
    charge(on, 2);
    return true;
}

bool try_collective(warp *on, const instruction *in, uint32_t lanes) {
    meeting met;
    met.lanes = 0;
    if (lanes == ALL_LANES &&
        (in->op == OP_SHFL ? shuffle_all(on, in) : in->op == OP_VOTE && vote_all(on, in)))
        return true;
    if (complete_lanes(on, in, lanes, lanes) != lanes) return false;
    if (is_matrix(in)) {
        run_matrix_instruction(on, in, lanes);
    } else {
        gather(on, in, lanes, &met);
        answer(on, in, lanes, &met);
    }
    return true;
}

/* A lane goes on only with all its members, each of which needs all of its own. */
static uint32_t lanes_to_release(const warp *on, const instruction *code, const lane_group *like) {
    uint32_t present = ALL_LANES, before = 0;
    for (bool is_first = true; present != before; is_first = false) {
        before = present;
        present = 0;
        for (const lane_group *each = on->groups; each < on->groups + on->group_count; each++) {
            const instruction *in = &code[each->position];
            if (each->state != GROUP_AT_COLLECTIVE || in->op != code[like->position].op ||
                (is_matrix(in) && each != like))
                continue;
            present |=
                is_first ? each->lanes : complete_lanes(on, in, each->lanes & before, before);
        }
    }
    return present;
}

bool release_collectives(warp *on) {
    const instruction *code = on->worker->grid->program->instructions.items;
    lane_group before[LANES];
    const uint32_t count = on->group_count;
    uint32_t released = 0;
    meeting met = {0};
    for (uint32_t i = 0; i < count && !released; i++) {
        if (on->groups[i].state == GROUP_AT_COLLECTIVE)
            released = lanes_to_release(on, code, &on->groups[i]);
    }
    memcpy(before, on->groups, count * sizeof *before);
    for (uint32_t i = 0; i < count; i++) {
        if (before[i].lanes & released)
            gather(on, &code[before[i].position], before[i].lanes & released, &met);
    }
    on->group_count = 0;
    for (const lane_group *each = before; each < before + count; each++) {
        const instruction *in = &code[each->position];
        const uint32_t going = each->lanes & released;
        if (going && is_matrix(in)) run_matrix_instruction(on, in, going);
        if (going && !is_matrix(in)) answer(on, in, going, &met);
        park(on, (lane_group){going, each->position + 1, each->depth, GROUP_READY});
        park(on, (lane_group){each->lanes & ~going, each->position, each->depth, each->state});
    }
    charge(on, 32);
    return released;
}
