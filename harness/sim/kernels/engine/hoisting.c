/* A warp's registers outlast its block. So what a thread computes from constants and its own index
 * alone is taken out of the program, and computed once for each launch. */
#include "engine.h"

static bool is_same_in_each_block(const program *code, const bool *is_hoisted, slot index) {
    return code->values.items[index].kind != VALUE_REGISTER || is_hoisted[index] ||
           (index >= FIXED_THREAD && index <= FIXED_WARP);
}

/* No vector form can fail, so one may run whether or not its thread would have reached it. */
static bool can_hoist(const program *code, const instruction *in, const uint32_t *writes,
                      const bool *is_hoisted) {
    const slot *operands = code->operands.items + in->first_operand;
    if (in->step != STEP_VECTOR || in->is_guarded || operands[0] < FIXED_COUNT ||
        writes[operands[0]] != 1)
        return false;
    for (unsigned i = 1; i < operand_count(in); i++) {
        if (!is_same_in_each_block(code, is_hoisted, operands[i])) return false;
    }
    return true;
}

static void follow_moves(program *code, const uint32_t *new_position) {
    EACH(in, code->instructions) {
        if (in->op == OP_BRA) in->target = new_position[in->target];
    }
    for (size_t table = 0; table < code->jump_tables.count;) {
        uint32_t *targets = code->jump_tables.items + table;
        for (uint32_t i = 1; i <= targets[0]; i++) targets[i] = new_position[targets[i]];
        table += 1 + targets[0];
    }
    EACH(each, code->functions) {
        each->entry = new_position[each->entry];
        each->end = new_position[each->end];
    }
}

void hoist_invariants(program *code) {
    instruction *all = code->instructions.items;
    const size_t count = code->instructions.count;
    uint32_t *writes = zeroed(code->values.count * sizeof *writes);
    uint32_t *new_position = zeroed((count + 1) * sizeof *new_position), kept = 0;
    bool *is_hoisted = zeroed(code->values.count), is_label = false;
    EACH(in, code->instructions) {
        for (unsigned i = 0; i < result_count(in); i++)
            writes[code->operands.items[in->first_operand + i]]++;
    }
    for (size_t position = 0; position < count; position++) {
        instruction next = all[position];
        new_position[position] = kept;
        next.is_label |= is_label;
        is_label = false;
        if (can_hoist(code, &next, writes, is_hoisted)) {
            is_hoisted[code->operands.items[next.first_operand]] = true;
            is_label = next.is_label;
            *APPEND(code->hoisted) = next;
        } else {
            all[kept++] = next;
        }
    }
    code->instructions.count = new_position[count] = kept;
    follow_moves(code, new_position);
    free(writes);
    free(new_position);
    free(is_hoisted);
}
