/* PTX lets the assembler fuse a product and a sum that name no rounding, and that changes the last
 * bit. ptxas does so where every use of the product is such a sum in the same basic block. Of two
 * products in one sum, it takes one that has no other use, and otherwise the first. */
#include "program.h"

/* What a register holds, if that is a product or its negation. */
typedef struct term {
    uint32_t reads, writes, last_write;
    uint32_t product; /* 1 more than the position of the multiplication, or 0 */
    bool is_negated;
} term;

typedef struct product {
    uint32_t block, sums;
    int64_t other_uses;
    bool is_chosen;
} product;

typedef struct contractor {
    program *code;
    term *terms;       /* by value */
    product *products; /* by position */
    uint32_t block;
} contractor;

static const slot *operands_of(const program *code, const instruction *in) {
    return code->operands.items + in->first_operand;
}

static bool has_only(const instruction *in, uint64_t allowed) {
    uint64_t others = in->modifiers[0] & ~allowed;
    for (size_t i = 1; i < VL_COUNT(in->modifiers); i++) others |= in->modifiers[i];
    return !others && !in->is_guarded && in->has_result && operand_count(in) == in->group_count;
}

static bool is_plain_sum(const instruction *in) {
    return (in->op == OP_ADD || in->op == OP_SUB) && is_floating(in->types[0]) &&
           has_only(in, 1U << MOD_ftz | 1U << MOD_sat);
}

/* Exact quotients and roots become code with branches. */
static bool ends_block(const instruction *in) {
    if (in->op == OP_DIV || in->op == OP_REM || in->op == OP_SQRT || in->op == OP_RCP)
        return is_floating(in->types[0]) ? !HAS(in, approx) && !HAS(in, full)
                                         : bits_of(in->types[0]) == 64;
    return in->op >= OP_BRA && in->op <= OP_TRAP;
}

/* The product that an operand holds, if this instruction could compute it afresh. */
static product *product_in(const contractor *self, const instruction *in, slot operand) {
    const uint32_t after = self->terms[operand].product;
    if (!after) return NULL;
    const instruction *made = &self->code->instructions.items[after - 1];
    const slot *factors = operands_of(self->code, made) + 1;
    const bool is_alike =
        in->op == OP_MOV || (in->types[0] == made->types[0] && HAS(in, ftz) == HAS(made, ftz));
    return is_alike && self->products[after - 1].block == self->block &&
                   self->terms[factors[0]].last_write < after &&
                   self->terms[factors[1]].last_write < after
               ? &self->products[after - 1]
               : NULL;
}

static void follow(contractor *self, const instruction *in, uint32_t position) {
    const slot *operands = operands_of(self->code, in);
    term *result = result_count(in) ? &self->terms[operands[0]] : NULL;
    const bool is_simple = result && result->writes == 1 && has_only(in, 1U << MOD_ftz);
    product *used = NULL;
    if (is_simple && in->op == OP_MUL && is_floating(in->types[0])) {
        result->product = position + 1;
        self->products[position] = (product){self->block, .other_uses = result->reads};
    } else if (is_simple && (in->op == OP_MOV || in->op == OP_NEG) &&
               (used = product_in(self, in, operands[1]))) {
        result->product = self->terms[operands[1]].product;
        result->is_negated = self->terms[operands[1]].is_negated != (in->op == OP_NEG);
        used->other_uses += (int64_t)result->reads - 1;
    } else if (is_plain_sum(in) &&
               self->terms[operands[1]].product != self->terms[operands[2]].product) {
        for (int i = 1; i <= 2; i++) {
            if (!(used = product_in(self, in, operands[i]))) continue;
            used->other_uses--;
            used->sums++;
        }
    }
}

static void find_products(contractor *self) {
    const program *code = self->code;
    EACH(in, code->instructions) {
        for (unsigned i = 0; i < operand_count(in); i++) {
            term *each = &self->terms[operands_of(code, in)[i]];
            ++*(i < result_count(in) ? &each->writes : &each->reads);
        }
    }
    for (uint32_t position = 0; position < code->instructions.count; position++) {
        const instruction *in = &code->instructions.items[position];
        self->block += in->is_label;
        follow(self, in, position);
        for (unsigned i = 0; i < result_count(in); i++)
            self->terms[operands_of(code, in)[i]].last_write = position + 1;
        self->block += ends_block(in);
    }
}

/* An fma's variant has 1 if it negates the product, and 2 if it negates the addend. */
static void fuse(contractor *self, instruction *in, int which) {
    program *code = self->code;
    const slot *own = operands_of(code, in);
    const term *taken = &self->terms[own[which]], *other = &self->terms[own[3 - which]];
    const slot *factors = operands_of(code, &code->instructions.items[taken->product - 1]) + 1;
    const slot operands[] = {own[0], factors[0], factors[1], own[3 - which]};
    if (other->product) self->products[other->product - 1].other_uses++;
    self->products[taken->product - 1].is_chosen = true;
    in->variant = (uint8_t)(taken->is_negated ^ (in->op != OP_SUB ? 0 : 3 - which));
    in->op = OP_FMA;
    in->first_operand = (uint32_t)code->operands.count;
    in->group_count = in->group_starts[4] = 4;
    for (size_t i = 0; i < VL_COUNT(operands); i++) *APPEND(code->operands) = operands[i];
}

static void fuse_sums(contractor *self, uint32_t most_sums) {
    EACH(in, self->code->instructions) {
        int best = 0;
        for (int which = 2; which >= 1 && is_plain_sum(in); which--) {
            const uint32_t after = self->terms[operands_of(self->code, in)[which]].product;
            const product *each = after ? &self->products[after - 1] : NULL;
            if (!each || each->other_uses || each->sums > most_sums) continue;
            best = which;
            if (each->is_chosen) break;
        }
        if (best) fuse(self, in, best);
    }
}

void contract_products(program *code) {
    contractor self = {code, zeroed(code->values.count * sizeof(term)),
                       .products = zeroed(code->instructions.count * sizeof(product))};
    find_products(&self);
    fuse_sums(&self, 1);
    fuse_sums(&self, UINT32_MAX);
    free(self.terms);
    free(self.products);
}
