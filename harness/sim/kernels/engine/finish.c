#include "engine.h"

enum { VECTOR_BYTES = LANES * sizeof(uint32_t) };
#define UNPLACED UINT32_MAX

typedef struct placement {
    slot slots[2]; /* a constant may be wanted in both widths */
    uint32_t last_use, stretch, leg;
    bool is_seen, is_lasting, outlasts_leg, is_read;
} placement;

typedef struct finisher {
    program *program;
    placement *places;
    LIST(slot) spare[2][2]; /* by whether their values outlast a leg, and by width */
    uint32_t stretch, leg;
} finisher;

static void note_use(finisher *self, slot index, uint32_t position, bool defines) {
    placement *place = &self->places[index];
    place->is_lasting |= place->is_seen ? place->stretch != self->stretch : !defines;
    place->outlasts_leg |= place->is_lasting || (place->is_seen && place->leg != self->leg);
    place->is_seen = true;
    place->stretch = self->stretch;
    place->leg = self->leg;
    place->last_use = position;
}

/* Compilers never use a register twice. One that is written and read within a stretch, which has no
 * label, can share its place with others, which keeps a warp's registers in the host's nearest
 * cache. A leg is a part of a stretch in which no lane can be left waiting. */
static void find_lifetimes(finisher *self) {
    const program *code = self->program;
    for (uint32_t position = 0; position < code->instructions.count; position++) {
        const instruction *in = &code->instructions.items[position];
        const slot *operands = code->operands.items + in->first_operand;
        self->stretch += in->is_label;
        self->leg += in->is_label || in->step > STEP_BRANCH;
        if (in->is_guarded) note_use(self, in->guard, position, false);
        for (unsigned i = operand_count(in); i-- > 0;) {
            const bool is_result = i < result_count(in);
            self->places[operands[i]].is_read |= !is_result;
            note_use(self, operands[i], position,
                     is_result && !in->is_guarded && in->op != OP_WGMMA);
        }
        self->leg += in->step >= STEP_BRANCH;
    }
}

static slot take_slot(uint32_t *end, bool is_wide) {
    *end += VECTOR_BYTES << is_wide;
    return (*end - (VECTOR_BYTES << is_wide)) | (is_wide ? SLOT_WIDE : 0);
}

static slot place_value(finisher *self, function *within, slot index, bool wants_wide) {
    program *code = self->program;
    const value *placed = &code->values.items[index];
    placement *place = &self->places[index];
    if (placed->kind != VALUE_REGISTER) {
        if (place->slots[wants_wide] == UNPLACED) {
            place->slots[wants_wide] = take_slot(&code->constant_bytes, wants_wide) | SLOT_CONSTANT;
            *APPEND(code->constants) = (constant){*placed, place->slots[wants_wide]};
        }
        return place->slots[wants_wide];
    }
    if (place->slots[0] != UNPLACED) return place->slots[0];
    __typeof__(&**self->spare) spare = &self->spare[place->outlasts_leg][placed->is_wide];
    if (!place->is_lasting && spare->count) return place->slots[0] = spare->items[--spare->count];
    place->slots[0] = take_slot(&code->register_bytes, placed->is_wide);
    if (within && place->outlasts_leg) *APPEND(within->registers) = place->slots[0];
    return place->slots[0];
}

static void release_value(finisher *self, slot index, uint32_t position) {
    placement *place = &self->places[index];
    const value *released = &self->program->values.items[index];
    if (released->kind != VALUE_REGISTER || place->is_lasting || place->last_use != position)
        return;
    *APPEND(self->spare[place->outlasts_leg][released->is_wide]) = place->slots[0];
    place->is_lasting = true; /* so that a second mention does not release it again */
}

static bool fits_form(const program *code, const instruction *in, unsigned widths) {
    for (unsigned i = 0; i < operand_count(in); i++) {
        const value *each = &code->values.items[code->operands.items[in->first_operand + i]];
        if (each->kind == VALUE_REGISTER && each->is_wide != (widths >> i & 1)) return false;
    }
    return true;
}

static void run_nothing(warp *on, const instruction *in, uint32_t lanes) {
    (void)lanes;
    if (in->op == OP_UNSUPPORTED) stop(on->worker, VL_KERNEL_UNSUPPORTED, 0, in->problem);
    if (in->op == OP_TRAP) stop(on->worker, VL_KERNEL_FAILED, ERROR_LAUNCH, "");
}

/* The clock runs ever faster for a warp that keeps reading it, so that waiting costs little. */
static void run_query(warp *on, const instruction *in, uint32_t lanes) {
    if (in->op == OP_CLOCK) on->clock += vl_min(on->clock / 4 + 64, 1 << 20);
    if (in->op == OP_NANOSLEEP)
        on->clock += (uint32_t)input(on, in, 0, 0, (unsigned)__builtin_ctz(lanes));
    const uint64_t now = on->worker->grid->launch->clock + on->clock;
    const uint64_t answer = in->op == OP_CLOCK ? now : lanes;
    EACH_LANE(lane, in->has_result ? lanes : 0) set(on, in->d, lane, answer);
    charge(on, 8);
}

static handler *handler_of(opcode op) {
    switch (op) {
    case OP_MAPA:
    case OP_GETCTARANK: return run_cluster_query;
    case OP_ATOM:
    case OP_RED: return run_atomic;
    case OP_CP: return run_copy;
    case OP_MBARRIER: return run_mbarrier;
    case OP_TEX:
    case OP_TLD4: return run_texture;
    case OP_TXQ:
    case OP_SUQ: return run_texture_query;
    case OP_SULD:
    case OP_SUST: return run_surface;
    case OP_ACTIVEMASK:
    case OP_CLOCK:
    case OP_NANOSLEEP: return run_query;
    case OP_TRAP:
    case OP_NOTHING:
    case OP_UNSUPPORTED: return run_nothing;
    default: return op < OP_LD || op == OP_PACK || op == OP_UNPACK ? run_scalar : NULL;
    }
}

/* Returns a bit for each of the first operands that should have 64 bits, if it is a constant. */
static unsigned choose_step(const program *code, instruction *in) {
    unsigned widths = 0;
    in->handle = handler_of(in->op);
    in->step = in->handle || in->op == OP_LD || in->op == OP_ST ? STEP_HANDLER
               : in->op == OP_BRA                               ? STEP_BRANCH
               : in->op < OP_BRA || in->op == OP_SYNC_WARP      ? STEP_COLLECTIVE
                                                                : STEP_CONTROL;
    if (in->op == OP_BAR && in->group_count == 1 && !in->has_result && !HAS(in, arrive))
        in->step = STEP_BARRIER;
    const value *source =
        in->op == OP_CVT ? &code->values.items[code->operands.items[in->first_operand + 1]] : NULL;
    const bool is_wide = source && source->kind == VALUE_REGISTER && source->is_wide;
    vector_form *form = in->handle == run_scalar ? find_vector_form(in, is_wide, &widths) : NULL;
    if (form && fits_form(code, in, widths)) {
        in->step = STEP_VECTOR;
        in->form = form;
        return widths;
    }
    if (in->op == OP_ST && bits_of(in->types[0]) < 64) return 1;
    return in->op == OP_SHFL || in->op == OP_VOTE ? 0 : UINT32_MAX;
}

/* Whole numbers that are only accumulated come out the same in any order. */
static void note_effects(finisher *self, instruction *in) {
    program *code = self->program;
    const bool is_atomic = in->op == OP_ATOM || in->op == OP_RED;
    const bool is_global = in->origin != VL_FROM_CHIP;
    const bool is_watched =
        in->op == OP_ATOM && self->places[code->operands.items[in->first_operand]].is_read;
    in->polls = is_watched || (in->op == OP_LD && HAS(in, volatile)) || in->op == OP_NANOSLEEP ||
                HAS(in, test_wait) || HAS(in, try_wait);
    code->code.has_atomics |= is_atomic && is_global;
    code->needs_order |=
        is_global && (is_atomic || in->op == OP_LD) &&
        (in->polls || (is_atomic && (is_floating(in->types[0]) || HAS(in, exch) || HAS(in, cas))));
    code->needs_order |= is_global && in->op == OP_ST && HAS(in, volatile);
    if (in->op != OP_BRA && in->op != OP_BRX && in->op != OP_CALL)
        in->target = in->op >= OP_LD && in->op < OP_ACTIVEMASK ? ++code->site_count : 0;
}

static void finish_instruction(finisher *self, function *within, instruction *in,
                               uint32_t position) {
    program *code = self->program;
    slot *operands = code->operands.items + in->first_operand, indices[MOST_OPERANDS];
    const unsigned count = operand_count(in);
    const slot guard = in->guard;
    note_effects(self, in);
    if (in->step == STEP_VECTOR && !in->is_guarded)
        in->plainness = self->places[operands[0]].outlasts_leg ? 1 : 2;
    for (unsigned i = 0; i < count; i++) {
        indices[i] = operands[i];
        operands[i] =
            place_value(self, within, indices[i], in->wide_constants >> vl_min(i, 31) & 1);
    }
    if (in->is_guarded) in->guard = place_value(self, within, guard, false);
    for (unsigned i = 0; i < count; i++) release_value(self, indices[i], position);
    if (in->is_guarded) release_value(self, guard, position);
    slot *const quick[] = {&in->d, &in->a, &in->b, &in->c};
    for (unsigned i = 0; i < count && i < VL_COUNT(quick); i++) *quick[i] = operands[i];
    in->operands = operands;
    if (in->op == OP_LD || in->op == OP_ST) choose_access(in);
}

static void choose_steps(program *code) {
    EACH(in, code->instructions) {
        slot *results = code->operands.items + in->first_operand;
        for (unsigned i = 0; i < result_count(in); i++) { /* only declared registers are written */
            if (code->values.items[results[i]].kind != VALUE_REGISTER ||
                (results[i] >= FIXED_FRAME && results[i] < FIXED_COUNT))
                results[i] = FIXED_SINK;
        }
        in->wide_constants = choose_step(code, in);
    }
}

static void place_lasting_values(finisher *self) {
    program *code = self->program;
    for (slot i = 0; i < FIXED_COUNT; i++) {
        code->fixed[i] = place_value(self, NULL, i, true);
        code->fixed_in_use |= (uint32_t)self->places[i].is_seen << i;
    }
    EACH(in, code->hoisted) finish_instruction(self, NULL, in, UNPLACED);
}

void finish_program(program *decoded) {
    finisher self = {decoded, .places = zeroed(decoded->values.count * sizeof(placement))};
    APPEND(decoded->operands); /* so that there is an array */
    contract_products(decoded);
    trace_origins(decoded);
    for (size_t i = 0; i < decoded->values.count; i++)
        self.places[i] = (placement){{UNPLACED, UNPLACED}, .is_lasting = i < FIXED_COUNT};
    choose_steps(decoded);
    hoist_invariants(decoded);
    find_lifetimes(&self);
    place_lasting_values(&self);
    EACH(each, decoded->functions) {
        const text name = text_of(each->symbol->public.name);
        self.spare[true][0].count = self.spare[true][1].count = 0;
        for (uint32_t position = each->entry; position < each->end; position++)
            finish_instruction(&self, each, &decoded->instructions.items[position], position);
        if (!each->symbol->body) decoded->code.imports |= import_named(name);
        decoded->needs_order |= !each->symbol->body && !text_is(name, "__assertfail");
    }
    for (int i = 0; i < 4; i++) FREE_LIST(self.spare[i / 2][i % 2]);
    free(self.places);
}
