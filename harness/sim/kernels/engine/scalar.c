/* Any instruction that computes one value, a lane at a time. This defines what each means; the
 * commonest also have vector forms. */
#include "numbers.h"

#include <stdio.h>

static bool evaluate_move(const instruction *in, const uint64_t *x, uint64_t *result) {
    const unsigned bits = in->shape[0];
    const uint64_t top = x[0] >> 32 << 32;
    *result = x[0];
    if (in->op == OP_SELP) *result = (uint32_t)x[2] ? x[0] : x[1];
    if (in->op == OP_UNPACK) *result = low_bits(x[0] >> in->variant * bits, bits);
    for (unsigned i = 1; in->op == OP_PACK && i < group_size(in, 1) && i * bits < 64; i++)
        *result = low_bits(*result, i * bits) | x[i] << i * bits;
    if (in->op == OP_SLCT) {
        const uint64_t chooser = HAS(in, ftz) ? flushed(x[2], F32) : x[2];
        *result = (in->types[1] == F32 ? decode_float(chooser, F32) >= 0 : (int32_t)x[2] >= 0)
                      ? x[0]
                      : x[1];
    }
    if (in->op == OP_ISSPACEP) {
        const space found = top == SHARED_WINDOW  ? SPACE_SHARED
                            : top == LOCAL_WINDOW ? SPACE_LOCAL
                                                  : SPACE_GLOBAL;
        const bool is_a_peers = found == SPACE_SHARED && (uint32_t)x[0] >> RANK_SHIFT;
        *result = truth(HAS(in, param) ? top == ARGUMENT_WINDOW
                                       : found == in->space && (!is_a_peers || HAS(in, cluster)));
    }
    return true;
}

static evaluator *evaluator_of(const instruction *in) {
    switch (in->op) {
    case OP_MOV:
    case OP_SELP:
    case OP_SLCT:
    case OP_PACK:
    case OP_UNPACK:
    case OP_ISSPACEP: return evaluate_move;
    case OP_SET:
    case OP_SETP: return evaluate_comparison;
    case OP_CVT: return evaluate_conversion;
    default: return is_floating(in->types[0]) ? evaluate_float : evaluate_integer;
    }
}

void run_scalar(warp *on, const instruction *in, uint32_t lanes) {
    enum { MOST_INPUTS = 4 };
    evaluator *evaluate = evaluator_of(in);
    const unsigned count = operand_count(in) - 1U;
    const bool has_carry = HAS(in, cc) || (in->op >= OP_ADDC && in->op <= OP_MADC);
    const rounding mode = rounding_of(in) % ROUND_AWAY;
    bool is_known = count <= MOST_INPUTS && group_size(in, 0) == 1;
    if (mode) _mm_setcsr(_mm_getcsr() | mode << ROUNDING_SHIFT);
    EACH_LANE(lane, is_known ? lanes : 0) {
        uint64_t x[MOST_INPUTS] = {0}, result = 0;
        bool carry = on->carries >> lane & 1;
        for (unsigned i = 0; i < count; i++) x[i] = get(on, in->operands[1 + i], lane);
        if (has_carry) {
            result = evaluate_with_carry(in, x, &carry);
            on->carries = (on->carries & ~(1U << lane)) | (uint32_t)carry << lane;
        } else {
            is_known &= evaluate(in, x, &result);
        }
        set(on, in->d, lane, result);
    }
    if (mode) _mm_setcsr(_mm_getcsr() & ~(3U << ROUNDING_SHIFT));
    charge_lanes(on, lanes, 3);
    if (is_known) return;
    char what[128] = "the instruction ";
    spell(in, what + strlen(what), sizeof what - strlen(what));
    stop_for_lack(on, what);
}
