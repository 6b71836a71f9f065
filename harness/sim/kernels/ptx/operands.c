/* Operands: registers, literals, special registers, and the addresses of variables and functions.
 */
#include "decoder.h"

enum { MOST_VALUES = 1 << 22 };

slot new_value(decoder *from, value made) {
    if (from->made->values.count == MOST_VALUES)
        unsupported(&from->in, "room for so many registers");
    *APPEND(from->made->values) = made;
    return (slot)from->made->values.count - 1;
}

slot new_register(decoder *from, bool is_wide) {
    return new_value(from, (value){.kind = VALUE_REGISTER, .is_wide = is_wide});
}

slot immediate(decoder *from, uint64_t number) {
    slot *recent = &from->recent_immediates[vl_mix(number) % VL_COUNT(from->recent_immediates)];
    if (from->made->values.items[*recent].number != number)
        *recent = new_value(from, (value){VALUE_IMMEDIATE, true, .number = number});
    return *recent;
}

static slot special_value(decoder *from, unsigned which) {
    return new_value(from, (value){VALUE_SPECIAL, .number = which});
}

static const local_name *find_declared(const decoder *from, text name, bool has_range) {
    const local_name *found = map_find(&from->names, name);
    while (found && (found->range > 0) != has_range) found = found->hidden;
    return found && found->scope != UINT32_MAX ? found : NULL;
}

const local_name *find_local_name(const decoder *from, text name, uint32_t *index) {
    const local_name *best = find_declared(from, name, false);
    *index = 0;
    for (size_t stem = vl_subtract(name.length, 1);
         stem && name.start[stem] >= '0' && name.start[stem] <= '9'; stem--) {
        const uint64_t number = strtoull(name.start + stem, NULL, 10);
        const local_name *range = find_declared(from, (text){name.start, stem}, true);
        while (range && number >= range->range) range = range->hidden;
        if (!range || (best && best->scope >= range->scope)) continue;
        best = range;
        *index = (uint32_t)number;
    }
    return best;
}

static unsigned read_component(decoder *from) {
    const text word = take_token(&from->in);
    const char *letters = "xyzwrgba",
               *found = word.length == 1 ? strchr(letters, *word.start) : NULL;
    if (!found) from->lack = "selecting part of a register";
    return found ? (unsigned)(found - letters) % 4 : 0;
}

static slot read_special(decoder *from, text name) {
    static const char *const by_axis[] = {"%tid",  "%ctaid",  "%clusterid",      "%cluster_ctaid",
                                          "%ntid", "%nctaid", "%cluster_nctaid", "%nclusterid"};
    static const slot fixed[] = {FIXED_THREAD, FIXED_BLOCK, FIXED_CLUSTER, FIXED_IN_CLUSTER};
    static const char *const plain[] = {"%laneid",
                                        "%lanemask_eq",
                                        "%lanemask_le",
                                        "%lanemask_lt",
                                        "%lanemask_ge",
                                        "%lanemask_gt",
                                        "%nsmid",
                                        "",
                                        "%dynamic_smem_size",
                                        "%total_smem_size",
                                        "%envreg1",
                                        "%envreg2",
                                        "%cluster_nctarank",
                                        "%is_explicit_cluster"};
    for (unsigned i = 0; i < VL_COUNT(by_axis); i++) {
        if (!text_is(name, by_axis[i]) || from->in.kind != TOKEN_DIRECTIVE) continue;
        const unsigned axis = read_component(from);
        if (axis == 3) return FIXED_ZERO;
        return i < 4 ? fixed[i] + axis : special_value(from, 3 * (i - 4) + axis);
    }
    for (unsigned i = 0; i < VL_COUNT(plain); i++) {
        if (text_is(name, plain[i])) return special_value(from, SPECIAL_LANE + i);
    }
    if (text_is(name, "%warpid")) return FIXED_WARP;
    if (text_is(name, "%cluster_ctarank")) return FIXED_RANK;
    if (text_is(name, "%smid")) return FIXED_MULTIPROCESSOR;
    if (text_is(name, "%nwarpid")) return immediate(from, 64);
    if (is_among(name, "%reserved_smem_offset_1 %reserved_smem_offset_begin")) {
        from->made->uses_reserved_shared = true;
        return immediate(from, 64);
    }
    if (is_among(name, "%clock %clock64 %globaltimer %globaltimer_lo")) {
        const slot now = new_register(from, true);
        emit(from, (instruction){.op = OP_CLOCK}, 1, &now);
        return now;
    }
    const char *const others[] = {"%cluster", "%ncluster", "%envreg",  "%pm",   "%clock", "%global",
                                  "%gridid",  "%reserved", "%current", "%aggr", "%tid"};
    for (size_t i = 0; i < VL_COUNT(others); i++) {
        if (strncmp(name.start, others[i], strlen(others[i])) != 0) continue;
        if (from->in.kind == TOKEN_DIRECTIVE) take_token(&from->in);
        from->lack = "a special register";
        return FIXED_ZERO;
    }
    malformed(&from->in, "'%.*s' is not declared", (int)vl_min(name.length, 40), name.start);
}

/* A name's value is `base` plus `offset`, in a space if it names a variable. */
typedef struct term {
    slot base;
    uint64_t offset;
    unsigned elements;
    space space;
    bool is_argument;
} term;

static term term_of_symbol(decoder *from, const symbol *named) {
    uint32_t *place = &from->place_of[named->index];
    if (named->signature)
        return (term){immediate(from, FUNCTION_ADDRESSES + 16 * named->index), .elements = 1};
    if (named->public.kind == VL_SYMBOL_SHARED && named->is_external) {
        from->dynamic_alignment = (uint32_t)vl_max(from->dynamic_alignment, named->alignment);
        return (term){special_value(from, SPECIAL_DYNAMIC_START), 0, 1, .space = SPACE_SHARED};
    }
    if (named->public.kind == VL_SYMBOL_SHARED) {
        if (!*place) *place = place_shared(from, named->public.bytes, named->alignment);
        return (term){FIXED_ZERO, *place, 1, .space = SPACE_SHARED};
    }
    if (named->is_external) {
        from->lack = "a variable that no PTX defines";
    } else if (!*place) {
        *place =
            new_value(from, (value){VALUE_VARIABLE, true, .number = from->made->variables.count});
        *APPEND(from->made->variables) = &named->public;
    }
    return (term){*place, 0, 1, .space = SPACE_GLOBAL};
}

static term term_of_local(decoder *from, const local_name *named, uint32_t index) {
    switch (named->kind) {
    case NAME_LOCAL: return (term){FIXED_FRAME, named->first, 1, .space = SPACE_LOCAL};
    case NAME_SHARED: return (term){FIXED_ZERO, named->first, 1, .space = SPACE_SHARED};
    case NAME_ARGUMENT:
        return (term){FIXED_ZERO, ARGUMENT_WINDOW + named->first, 1, .is_argument = true};
    case NAME_TABLE: malformed(&from->in, "a table of labels is no value");
    default: break;
    }
    const slot first = named->first + index * named->elements;
    if (from->in.kind != TOKEN_DIRECTIVE) return (term){first, .elements = named->elements};
    const unsigned component = read_component(from);
    if (component >= named->elements) malformed(&from->in, "the register has no such element");
    return (term){first + component, .elements = 1};
}

static term read_term(decoder *from) {
    const text name = expect_name(&from->in);
    uint32_t index = 0;
    const local_name *local = find_local_name(from, name, &index);
    const symbol *global = local ? NULL : resolve_name(from->image, from->unit, name);
    term found = {.elements = 1};
    if (local)
        found = term_of_local(from, local, index);
    else if (global)
        found = term_of_symbol(from, global);
    else if (text_is(name, "_"))
        found.base = FIXED_SINK;
    else if (text_is(name, "WARP_SZ"))
        found.offset = LANES;
    else
        found.base = read_special(from, name);
    if (at_mark(&from->in, '+') || at_mark(&from->in, '-'))
        found.offset += read_literal(&from->in).bits;
    if (at_mark(&from->in, '[')) unsupported(&from->in, "operands that index an array");
    return found;
}

static slot value_of(decoder *from, term whole) {
    if (whole.base == FIXED_ZERO) return immediate(from, whole.offset);
    if (!whole.offset) return whole.base;
    const bool is_wide = from->made->values.items[whole.base].is_wide;
    const slot values[] = {new_register(from, is_wide), whole.base, immediate(from, whole.offset)};
    emit(from, (instruction){.op = OP_ADD, .types = {is_wide ? U64 : U32}}, 3, values);
    return values[0];
}

static void add_value(decoder *from, operand_group *to, slot added) {
    if (to->count == MOST_OPERANDS) malformed(&from->in, "a vector is too long");
    to->values[to->count++] = added;
}

static void read_scalar(decoder *from, data_type type, operand_group *to) {
    if (at_literal(&from->in)) {
        add_value(from, to, immediate(from, literal_as(read_literal(&from->in), type)));
    } else if (take_mark(&from->in, '!')) {
        const slot values[] = {new_register(from, false), value_of(from, read_term(from))};
        emit(from, (instruction){.op = OP_NOT, .types = {PRED}}, 2, values);
        add_value(from, to, values[0]);
    } else {
        const term found = read_term(from);
        add_value(from, to, value_of(from, found));
        for (unsigned i = 1; i < found.elements; i++) add_value(from, to, found.base + i);
    }
}

static void read_vector(decoder *from, data_type type, operand_group *to) {
    const bool has_braces = take_mark(&from->in, '{');
    do read_scalar(from, type, to);
    while (has_braces && take_mark(&from->in, ','));
    if (has_braces) expect_mark(&from->in, '}');
}

static void read_address(decoder *from, instruction *of, data_type type, operand_group *to) {
    term found =
        at_literal(&from->in) ? (term){.offset = read_literal(&from->in).bits} : read_term(from);
    bool is_first = true;
    for (const operand_group *earlier = from->groups; earlier < to; earlier++)
        is_first &= !earlier->is_address;
    if (is_first) {
        /* A kernel's parameters are reached by generic addresses, and a function's are local. */
        if (HAS(of, param)) of->space = from->function ? SPACE_LOCAL : SPACE_GENERIC;
        if (found.space && of->space == SPACE_GENERIC) of->space = found.space;
        of->offset = (int64_t)found.offset;
        found.offset = 0;
    }
    to->is_address = true;
    add_value(from, to,
              found.base == FIXED_ZERO && !found.offset ? FIXED_ZERO : value_of(from, found));
    while (take_mark(&from->in, ',')) read_vector(from, type, to);
    expect_mark(&from->in, ']');
}

void read_operand(decoder *from, instruction *of, data_type type, operand_group *found) {
    found->count = 0;
    found->is_address = found->is_pair = false;
    if (take_mark(&from->in, '[')) {
        read_address(from, of, type, found);
        return;
    }
    read_vector(from, type, found);
    found->is_pair = take_mark(&from->in, '|');
    if (found->is_pair) read_scalar(from, PRED, found);
}
