/* Which arguments each address is computed from. That tells what a skipped kernel may write, and
 * when an access has run out of its own allocation and into the next. Control flow is ignored, so
 * a register has every origin that it could have. */
#include "program.h"

int address_group(const instruction *in) {
    switch (in->op) {
    case OP_LD:
    case OP_ATOM: return 1;
    case OP_ST:
    case OP_RED: return 0;
    case OP_CP: return HAS(in, mbarrier) && in->group_count == 1 ? -1 : in->space == SPACE_SHARED;
    case OP_WMMA: return HAS(in, load) ? 1 : HAS(in, store) ? 0 : -1;
    default: return -1;
    }
}

static uint64_t origin_of_constant(const value *constant) {
    if (constant->kind == VALUE_VARIABLE) return VL_FROM_VARIABLE;
    if (constant->kind == VALUE_IMMEDIATE)
        return constant->number == SHARED_WINDOW || constant->number == LOCAL_WINDOW ? VL_FROM_CHIP
                                                                                     : 0;
    if (constant->kind != VALUE_ARGUMENT || bits_of(constant->type) < 64) return 0;
    const uint64_t word = constant->number / 8;
    return constant->number % 8 || word >= VL_TRACED_WORDS ? VL_FROM_ANYWHERE : (uint64_t)1 << word;
}

static uint64_t origin_of_result(const instruction *in, const slot *operands,
                                 const uint64_t *origins) {
    unsigned first = 1;
    uint64_t joined = 0;
    if (is_floating(in->types[0]) && in->op != OP_MOV && in->op < OP_LD) return 0;
    switch (in->op) {
    case OP_MUL:
    case OP_SHL:
    case OP_DIV:
    case OP_REM:
    case OP_CLOCK: return 0; /* an index or a size */
    case OP_MAD: first = 3; break;
    case OP_MOV:
    case OP_ADD:
    case OP_SUB:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_NOT:
    case OP_NEG:
    case OP_SHR:
    case OP_MIN:
    case OP_MAX:
    case OP_SELP:
    case OP_CVT: break;
    default: return VL_FROM_ANYWHERE;
    }
    for (unsigned i = first; i < in->group_starts[in->group_count]; i++)
        joined |= origins[operands[i]];
    return joined;
}

static bool spread_origins(const program *traced, uint64_t *origins) {
    bool has_changed = false;
    EACH(in, traced->instructions) {
        const slot *operands = traced->operands.items + in->first_operand;
        for (unsigned i = 0; in->has_result && i < group_size(in, 0); i++) {
            if (!traced->values.items[operands[i]].is_wide) continue;
            const uint64_t added = origin_of_result(in, operands, origins) & ~origins[operands[i]];
            origins[operands[i]] |= added;
            has_changed |= added != 0;
        }
    }
    return has_changed;
}

static void add_store(program *traced, uint64_t origin) {
    EACH(known, traced->store_origins) {
        if (*known == origin) return;
    }
    *APPEND(traced->store_origins) = origin;
}

/* Of the instructions that we lack, those that only compute write no memory. */
static bool may_write_anywhere(const program *traced, const instruction *in) {
    if (in->op == OP_UNSUPPORTED)
        return !strstr(in->problem, "'v") && !strstr(in->problem, "'wgmma") &&
               !strstr(in->problem, "mma.");
    if (in->op != OP_CALL) return in->op == OP_SUST;
    const uint32_t callee = traced->calls.items[in->target].callee;
    const symbol *named =
        callee == CALLEE_IS_COMPUTED ? NULL : traced->functions.items[callee].symbol;
    return named && !named->body && !is_among(text_of(named->public.name), "vprintf __assertfail");
}

void trace_origins(program *traced) {
    enum { MOST_PASSES = 16 };
    uint64_t *origins = zeroed(traced->values.count * sizeof *origins);
    for (size_t i = 0; i < traced->values.count; i++)
        origins[i] = origin_of_constant(&traced->values.items[i]);
    int passes = 0;
    while (passes < MOST_PASSES && spread_origins(traced, origins)) passes++;
    EACH(in, traced->instructions) {
        const int group = address_group(in);
        in->origin = VL_FROM_ANYWHERE;
        if (may_write_anywhere(traced, in)) add_store(traced, VL_FROM_ANYWHERE);
        if (group < 0 || group >= in->group_count) continue;
        const uint64_t origin =
            origins[traced->operands.items[in->first_operand + in->group_starts[group]]];
        if (in->space > SPACE_GLOBAL && in->op != OP_CP)
            in->origin = VL_FROM_CHIP;
        else if (origin && passes < MOST_PASSES && !HAS(in, tensor))
            in->origin = origin;
        if ((group == 0 || in->op == OP_ATOM) && in->origin != VL_FROM_CHIP)
            add_store(traced, in->origin);
    }
    traced->code.store_origins = traced->store_origins.items;
    traced->code.store_count = traced->store_origins.count;
    free(origins);
}
