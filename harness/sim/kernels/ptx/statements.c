/* Decodes one instruction. Some become several, or a simpler one. */
#include "decoder.h"

#include <stdio.h>

static const struct opcode_row {
    const char *name;
    uint8_t least, most;
    const char *modifiers;
} rows[] = {
#define OPCODE(name, spelling, least, most, modifiers) {spelling, least, most, modifiers},
#include "opcodes.def"
#undef OPCODE
};

#define AS_SPELLING(name) #name,
static const char *const modifier_names[] = {MODIFIERS(AS_SPELLING)};

/* Memory is always coherent here, and there is no cache. */
static const char without_effect[] =
    "membar fence prefetch prefetchu applypriority discard pmevent griddepcontrol setmaxnreg";
static const char hints[] = "sync aligned ca cg cs lu wb wt nc weak release cta gpu sys";
static const char not_implemented[] =
    "alloca stacksave stackrestore multimem tensormap tcgen05 clusterlaunchcontrol "
    "sured istypep brkpt vadd vsub vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vmin2 vmax2 "
    "vset2 vadd4 vsub4 vavrg4 vmin4 vmax4 vset4";

void spell(const instruction *in, char *spelling, size_t size) {
    FILE *out = must_have(fmemopen(spelling, size, "w"));
    if (in->op < VL_COUNT(rows))
        fputs(rows[in->op].name, out);
    else
        fprintf(out,
                in->op == OP_PACK     ? "pack%d"
                : in->op == OP_UNPACK ? "unpack%d"
                                      : "?",
                in->shape[0]);
    for (int i = 0; i < MODIFIER_COUNT; i++) {
        if (i != MOD_rn && has_modifier(in, (modifier)i)) fprintf(out, ".%s", modifier_names[i]);
    }
    for (size_t i = 0; i < VL_COUNT(in->types) && in->types[i]; i++)
        fprintf(out, ".%s", type_facts[in->types[i]].name);
    if (in->variant) fprintf(out, "/%d", in->variant);
    fclose(out);
}

static void add_operands(decoder *from, instruction *to, const slot *values, unsigned count) {
    const unsigned start = to->group_starts[to->group_count];
    if (start + count > MOST_OPERANDS) malformed(&from->in, "there are too many operands");
    for (unsigned i = 0; i < count; i++) *APPEND(from->made->operands) = values[i];
    to->group_starts[++to->group_count] = (uint8_t)(start + count);
}

instruction *emit(decoder *from, instruction shape, unsigned count, const slot *values) {
    instruction *added = APPEND(from->made->instructions);
    *added = shape;
    added->first_operand = (uint32_t)from->made->operands.count;
    added->group_count = 0;
    added->has_result = count > 0;
    added->file = from->file;
    added->line = from->line;
    for (unsigned i = 0; i < count; i++) add_operands(from, added, &values[i], 1);
    return added;
}

/* A simpler instruction under the same guard. */
static instruction like(const instruction *in, opcode op, data_type type) {
    return (instruction){.op = op,
                         .types = {type},
                         .is_guarded = in->is_guarded,
                         .guard_is_negated = in->guard_is_negated,
                         .guard = in->guard};
}

static void set_modifier(instruction *in, modifier which) {
    in->modifiers[which / 64] |= (uint64_t)1 << which % 64;
}

static bool read_shape(instruction *in, text word) {
    char *end = (char *)word.start;
    for (int i = 0; i < 3 && *end == "mnk"[i] && end[1] >= '1' && end[1] <= '9'; i++)
        in->shape[i] = (uint16_t)vl_min(strtoul(end + 1, &end, 10), 256);
    return end == word.start + word.length;
}

/* Returns whether the engine honours it. */
static bool add_modifier(instruction *in, text word) {
    const data_type type = type_named(word);
    const char *qualifier = memchr(word.start, ':', word.length);
    for (size_t i = 0; type && i < VL_COUNT(in->types); i++) {
        if (!in->types[i]) return (in->types[i] = type);
    }
    if (in->op == OP_ISSPACEP && text_is(word, "shared::cluster")) set_modifier(in, MOD_cluster);
    if (qualifier) word.length = (size_t)(qualifier - word.start);
    if (is_among(word, hints) || is_among(word, "L1 L2") || read_shape(in, word)) return true;
    if (is_among(word, "relaxed acquire acq_rel cv mmio")) word = text_of("volatile");
    if (!is_among(word, rows[in->op].modifiers)) return false;
    int which = 0;
    while (which + 1 < MODIFIER_COUNT && !text_is(word, modifier_names[which])) which++;
    if (which >= MOD_eq && which <= MOD_nan) in->comparison = (modifier)which;
    if (which == MOD_col) in->variant |= HAS(in, row) || HAS(in, col) ? 2 : 1;
    /* A copy names its target's space first. */
    if (!in->space && which >= MOD_global && which <= MOD_const)
        in->space = which == MOD_shared  ? SPACE_SHARED
                    : which == MOD_local ? SPACE_LOCAL
                                         : SPACE_GLOBAL;
    set_modifier(in, (modifier)which);
    return true;
}

/* What a literal means in that place. Whole numbers need no more than their bits. */
static data_type type_of_operand(const instruction *in, unsigned group) {
    if (in->op == OP_SLCT) return in->types[group == 3];
    if (group == 3 && (in->op == OP_SELP || in->op == OP_SETP || in->op == OP_SET)) return PRED;
    if (in->op == OP_TEX && group > 1) return F32;
    if (in->op == OP_WGMMA || in->op == OP_BAR || in->op == OP_BARRIER) return B32;
    if (in->op == OP_VOTE) return group == 1 ? PRED : B32;
    if (in->op == OP_WMMA && HAS(in, mma)) return NO_TYPE;
    if (in->op == OP_WMMA) return HAS(in, store) && group == 1 ? in->types[0] : B32;
    if (in->op == OP_MMA) return in->types[group];
    return in->types[1] ? in->types[1] : in->types[0];
}

static void lack(decoder *from, const instruction *in, text what) {
    char problem[VL_KERNEL_TEXT_BYTES];
    snprintf(problem, sizeof problem, "the simulator lacks %s%s'%.*s'",
             from->lack ? from->lack : "", from->lack ? ", in " : "the instruction ",
             (int)vl_min(what.length, 100), what.start);
    emit(from, like(in, OP_UNSUPPORTED, NO_TYPE), 0, NULL)->problem =
        arena_copy(&from->made->memory, text_of(problem));
}

static frame_part read_call_parameter(decoder *from) {
    uint32_t index = 0;
    const local_name *named = find_local_name(from, take_token(&from->in), &index);
    if (named && named->kind == NAME_LOCAL) return (frame_part){named->first, named->bytes};
    unsupported(&from->in, "calls whose arguments are registers");
}

static void read_call(decoder *from, const instruction *in) {
    lexer *source = &from->in;
    const uint32_t record = (uint32_t)from->made->calls.count;
    call *made = APPEND(from->made->calls);
    operand_group *pointer = &from->groups[0];
    made->caller = from->function;
    if (take_mark(source, '(')) {
        made->result = read_call_parameter(from);
        expect_mark(source, ')');
        expect_mark(source, ',');
    }
    const symbol *callee = resolve_name(from->image, from->unit, source->token);
    instruction unused = *in;
    read_operand(from, &unused, B64, pointer);
    if (callee && callee->public.kind == VL_SYMBOL_FUNCTION) {
        made->callee = function_index(from, callee);
    } else {
        made->callee = CALLEE_IS_COMPUTED;
        add_indirect_targets(from);
    }
    if (take_mark(source, ',') && take_mark(source, '(')) {
        while (!take_mark(source, ')')) {
            const frame_part argument = read_call_parameter(from);
            *APPEND(made->arguments) = argument;
            take_mark(source, ',');
        }
    }
    skip_statement(source);
    instruction *added = emit(from, *in, 1, pointer->values);
    added->has_result = false;
    added->target = record;
}

static void read_branch(decoder *from, instruction *in) {
    if (in->op == OP_BRA) {
        *APPEND(from->label_uses) = (label_use){expect_name(&from->in), from->scope,
                                                (uint32_t)from->made->instructions.count, false};
        emit(from, *in, 0, NULL);
    } else {
        uint32_t index = 0;
        read_operand(from, in, U32, from->groups);
        expect_mark(&from->in, ',');
        const local_name *table = find_local_name(from, expect_name(&from->in), &index);
        if (!table || table->kind != NAME_TABLE) malformed(&from->in, "expected a table of labels");
        in->target = table->first;
        emit(from, *in, 1, from->groups->values)->has_result = false;
    }
    expect_mark(&from->in, ';');
}

static void emit_groups(decoder *from, const instruction *in, unsigned count) {
    instruction *added = emit(from, *in, 0, NULL);
    const bool takes_only =
        in->op == OP_NANOSLEEP || in->op == OP_SYNC_WARP || (in->op == OP_BAR && !HAS(in, red));
    added->has_result = count && !from->groups->is_address && !takes_only;
    for (unsigned i = 0; i < count; i++)
        add_operands(from, added, from->groups[i].values, from->groups[i].count);
}

static void emit_move(decoder *from, instruction *in) {
    const operand_group *to = &from->groups[0], *source = &from->groups[1];
    if (to->count != source->count) {
        const unsigned parts = to->count * source->count;
        in->op = to->count == 1 ? OP_PACK : OP_UNPACK;
        in->shape[0] = (uint16_t)(bits_of(in->types[0]) / vl_max(parts, 1));
        if (in->types[0] == B128 || (to->count > 1 && source->count > 1) ||
            (parts != 2 && parts != 4))
            unsupported(&from->in, "this kind of mov");
        if (in->op == OP_PACK) emit_groups(from, in, 2);
        for (; in->op == OP_UNPACK && in->variant < parts; in->variant++) {
            if (to->values[in->variant] != FIXED_SINK)
                emit(from, *in, 2, (slot[]){to->values[in->variant], source->values[0]});
        }
        return;
    }
    for (unsigned i = 0; i < to->count; i++)
        emit(from, like(in, OP_MOV, in->types[0] == B128 ? B64 : in->types[0]), 2,
             (slot[]){to->values[i], source->values[i]});
}

static void emit_address_conversion(decoder *from, const instruction *in) {
    const uint64_t window = in->space == SPACE_SHARED  ? SHARED_WINDOW
                            : in->space == SPACE_LOCAL ? LOCAL_WINDOW
                                                       : 0;
    const slot values[] = {from->groups[0].values[0], from->groups[1].values[0],
                           immediate(from, HAS(in, to) ? -window : window)};
    emit(from, like(in, window ? OP_ADD : OP_MOV, U64), window ? 3 : 2, values);
}

/* The first result waits in a spare register, since it may also be an input of the second. */
static void emit_comparison_pair(decoder *from, instruction *in, unsigned count) {
    operand_group *results = &from->groups[0];
    const slot first = results->values[0], spare = new_register(from, false);
    results->count = 1;
    results->values[0] = spare;
    emit_groups(from, in, count);
    results->values[0] = results->values[1];
    in->variant = 1;
    emit_groups(from, in, count);
    emit(from, like(in, OP_MOV, PRED), 2, (slot[]){first, spare});
}

/* A kernel's parameter is a constant of the launch. */
static bool emit_argument_load(decoder *from, const instruction *in) {
    const operand_group *to = &from->groups[0];
    const uint64_t offset = (uint64_t)in->offset - ARGUMENT_WINDOW, bytes = bytes_of(in->types[0]);
    if (from->groups[1].values[0] != FIXED_ZERO ||
        vl_add(offset, to->count * bytes) > from->made->functions.items[0].symbol->public.bytes)
        return false;
    for (unsigned i = 0; i < to->count; i++) {
        const bool is_wide = from->made->values.items[to->values[i]].is_wide;
        const slot argument =
            new_value(from, (value){VALUE_ARGUMENT, is_wide, in->types[0], offset + i * bytes});
        emit(from, like(in, OP_MOV, is_wide ? B64 : B32), 2, (slot[]){to->values[i], argument});
    }
    return true;
}

static void check_access(decoder *from, instruction *in) {
    const bool is_second = in->op == OP_LD || in->op == OP_ATOM;
    const operand_group *address = &from->groups[is_second], *data = &from->groups[!is_second];
    const unsigned elements = HAS(in, v2) ? 2 : HAS(in, v4) ? 4 : HAS(in, v8) ? 8 : 1;
    const unsigned halves = in->types[0] == B128 ? 2 : 1;
    if (!address->is_address || !bytes_of(in->types[0]))
        malformed(&from->in, "expected an address and a type");
    if (data->count != elements * halves || elements * bytes_of(in->types[0]) > 32)
        from->lack = "these operands";
    if (halves == 2 && (in->op == OP_LD || in->op == OP_ST)) in->types[0] = B64;
    if (in->space <= SPACE_GLOBAL && !from->made->values.items[address->values[0]].is_wide)
        from->lack = "addresses of 32 bits";
}

static void check_result(decoder *from, const instruction *in) {
    if (in->op < OP_CVTA && !in->types[0]) malformed(&from->in, "the instruction has no type");
    if ((in->op <= OP_LD || in->op == OP_SHFL) && from->groups->is_address)
        malformed(&from->in, "the result must be a register");
}

static void merge_synonyms(const decoder *from, instruction *in) {
    if (in->op == OP_LDU) in->op = OP_LD;
    if (in->op == OP_BARRIER) in->op = HAS(in, cluster) ? OP_CLUSTER_BARRIER : OP_BAR;
    if (in->op == OP_BAR && HAS(in, warp)) in->op = OP_SYNC_WARP;
    if (in->op == OP_RET && !from->function) in->op = OP_EXIT;
}

static void emit_decoded(decoder *from, instruction *in, unsigned count, text spelling) {
    merge_synonyms(from, in);
    if (in->op == OP_BAR && !count) malformed(&from->in, "an operand is missing");
    if (in->op >= OP_LD && in->op <= OP_RED) check_access(from, in);
    if (in->op == OP_CP && count > 3) { /* a predicate may take the place of the size to read */
        const value *fourth = &from->made->values.items[from->groups[3].values[0]];
        in->variant = fourth->type == PRED;
        if (fourth->kind == VALUE_REGISTER && fourth->is_wide && !HAS(in, bulk))
            count = 3; /* a cache policy */
    }
    if (in->op == OP_TEX && from->groups[0].is_pair) from->lack = "sparse textures";
    check_result(from, in);
    if (from->lack)
        lack(from, in, spelling);
    else if (in->op == OP_MOV)
        emit_move(from, in);
    else if (in->op == OP_CVTA)
        emit_address_conversion(from, in);
    else if (in->op == OP_SETP && from->groups[0].is_pair)
        emit_comparison_pair(from, in, count);
    else if ((in->op == OP_CP || in->op == OP_WGMMA) && (count < 2 || HAS(in, prefetch)) &&
             !HAS(in, mbarrier))
        emit(from, like(in, in->op == OP_CP ? OP_NOTHING : OP_SYNC_WARP, NO_TYPE), 0, NULL);
    else if (in->op != OP_LD || !emit_argument_load(from, in))
        emit_groups(from, in, count);
}

static void read_operands(decoder *from, instruction *in, text spelling) {
    unsigned count = 0;
    while (!take_mark(&from->in, ';')) {
        if (count) expect_mark(&from->in, ',');
        if (count == MOST_GROUPS) malformed(&from->in, "there are too many operands");
        read_operand(from, in, type_of_operand(in, count), &from->groups[count]);
        count++;
    }
    if (count < rows[in->op].least) malformed(&from->in, "an operand is missing");
    if (count > rows[in->op].most) from->lack = "so many operands";
    emit_decoded(from, in, count, spelling);
}

/* Returns whether the engine has it. `spelling` starts as the name, and gains the modifiers. */
static bool read_opcode(decoder *from, instruction *in, text *spelling) {
    const text name = *spelling;
    while (in->op < VL_COUNT(rows) && !text_is(name, rows[in->op].name)) in->op++;
    bool is_known = in->op < VL_COUNT(rows);
    if (!is_known && !is_among(name, without_effect) && !is_among(name, not_implemented) &&
        !text_is(name, "createpolicy"))
        malformed(&from->in, "'%.*s' is no instruction", (int)vl_min(name.length, 40), name.start);
    while (from->in.kind == TOKEN_DIRECTIVE) {
        const text word = take_token(&from->in);
        spelling->length = (size_t)(word.start + word.length - name.start);
        is_known = is_known && add_modifier(in, word);
    }
    return is_known;
}

void read_instruction(decoder *from) {
    lexer *source = &from->in;
    instruction in = {.is_guarded = take_mark(source, '@')};
    from->lack = NULL;
    if (in.is_guarded) {
        in.guard_is_negated = take_mark(source, '!');
        if (source->kind != TOKEN_NAME) expect_name(source);
        read_operand(from, &in, PRED, from->groups);
        in.guard = from->groups->values[0];
        const value *guard = &from->made->values.items[in.guard];
        if (guard->kind != VALUE_REGISTER || guard->is_wide)
            malformed(source, "expected a predicate");
    }
    const text name = expect_name(source);
    text spelling = name;
    if (!read_opcode(from, &in, &spelling)) {
        skip_statement(source);
        if (!is_among(name, without_effect) && !text_is(name, "createpolicy"))
            lack(from, &in, spelling);
    } else if (in.op == OP_CALL) {
        read_call(from, &in);
    } else if (in.op == OP_BRA || in.op == OP_BRX) {
        read_branch(from, &in);
    } else {
        read_operands(from, &in, spelling);
    }
}
