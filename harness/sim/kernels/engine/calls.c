/* Calls. Each function has registers of its own, which are saved only when a lane enters it again.
 * Parameters and local variables are in frames, in the lane's local memory. */
#include "engine.h"

enum { DEEPEST_CALLS = 1 << 14 };

/* A lane's stack holds these, each above any registers that it saved. */
typedef union call_record {
    struct {
        uint32_t position;
        uint32_t callee : 31, has_saved : 1;
    };
    uint64_t bits;
} call_record;

void reserve_local(warp *on, uint64_t bytes) {
    if (bytes <= on->local_bytes) return;
    const uint64_t wanted = vl_max(bytes, 2 * (uint64_t)on->local_bytes);
    unsigned char *more = zeroed(wanted * LANES);
    for (size_t lane = 0; on->local && lane < LANES; lane++)
        memcpy(more + lane * wanted, on->local + lane * on->local_bytes, on->local_bytes);
    free(on->local);
    on->local = more;
    on->local_bytes = (uint32_t)wanted;
}

static const function *callee_of(warp *on, const instruction *in, unsigned lane) {
    const program *code = on->worker->grid->program;
    const uint32_t named = code->calls.items[in->target].callee;
    if (named != CALLEE_IS_COMPUTED) return &code->functions.items[named];
    const uint64_t address = get(on, in->d, lane);
    EACH(each, code->functions) {
        if (each != code->functions.items &&
            address == FUNCTION_ADDRESSES + 16 * each->symbol->index)
            return each;
    }
    if (address - FUNCTION_ADDRESSES < VL_GIB) stop_for_lack(on, "calls into another module");
    stop(on->worker, VL_KERNEL_FAILED, ERROR_ADDRESS, "");
}

static bool is_inside(const warp *on, unsigned lane, uint32_t callee) {
    const function *functions = on->worker->grid->program->functions.items;
    for (size_t top = on->stacks[lane].count; top;) {
        const call_record record = {.bits = on->stacks[lane].items[--top]};
        if (record.callee == callee) return true;
        if (record.has_saved) top -= functions[record.callee].registers.count;
    }
    return false;
}

static void copy_part(unsigned char *to, frame_part target, const unsigned char *from,
                      frame_part source) {
    if (source.bytes)
        memcpy(to + target.offset, from + source.offset, vl_min(source.bytes, target.bytes));
}

static void enter(warp *on, const instruction *in, const function *callee, unsigned lane) {
    const program *code = on->worker->grid->program;
    const call *made = &code->calls.items[in->target];
    const uint64_t frame = get(on, code->fixed[FIXED_FRAME], lane);
    const uint64_t next = frame + code->functions.items[made->caller].frame_bytes;
    call_record record = {{(uint32_t)(in - code->instructions.items),
                           (uint32_t)(callee - code->functions.items), false}};
    if (next + callee->frame_bytes > MOST_LOCAL_BYTES)
        stop_for_lack(on, "room for so deep a recursion");
    reserve_local(on, next + callee->frame_bytes + 32);
    unsigned char *local = on->local + (size_t)lane * on->local_bytes;
    for (size_t i = 0; i < made->arguments.count && i < callee->parameters.count; i++)
        copy_part(local + next, callee->parameters.items[i], local + frame,
                  made->arguments.items[i]);
    record.has_saved = is_inside(on, lane, record.callee);
    for (size_t i = 0; record.has_saved && i < callee->registers.count; i++)
        *APPEND(on->stacks[lane]) = get(on, callee->registers.items[i], lane);
    *APPEND(on->stacks[lane]) = record.bits;
    set(on, code->fixed[FIXED_FRAME], lane, next);
    charge(on, 8 + record.has_saved * callee->registers.count);
}

void run_call(warp *on, const instruction *in, lane_group callers) {
    if (!on->stacks) on->stacks = zeroed(LANES * sizeof *on->stacks);
    if (callers.depth == DEEPEST_CALLS) stop_for_lack(on, "room for so deep a recursion");
    if (on->worker->steps > STEPS_BETWEEN_CHECKS) settle_steps(on->worker);
    while (callers.lanes) {
        const function *callee = callee_of(on, in, (unsigned)__builtin_ctz(callers.lanes));
        uint32_t lanes = 0;
        EACH_LANE(lane, callers.lanes)
        lanes |= (uint32_t)(callee_of(on, in, lane) == callee) << lane;
        callers.lanes &= ~lanes;
        if (callee->symbol->body) {
            EACH_LANE(lane, lanes) enter(on, in, callee, lane);
            park(on, (lane_group){lanes, callee->entry, callers.depth + 1, GROUP_READY});
        } else {
            run_system_call(on, in, callee->symbol->public.name, lanes);
            park(on, (lane_group){lanes, callers.position + 1, callers.depth, GROUP_READY});
        }
    }
}

void run_return(warp *on, lane_group returning) {
    const program *code = on->worker->grid->program;
    EACH_LANE(lane, returning.lanes) {
        const call_record record = {.bits = on->stacks[lane].items[--on->stacks[lane].count]};
        const function *callee = &code->functions.items[record.callee];
        const call *made = &code->calls.items[code->instructions.items[record.position].target];
        const uint64_t frame = get(on, code->fixed[FIXED_FRAME], lane);
        const uint64_t previous = frame - code->functions.items[made->caller].frame_bytes;
        unsigned char *local = on->local + (size_t)lane * on->local_bytes;
        copy_part(local + previous, made->result, local + frame, callee->result);
        for (size_t i = record.has_saved ? callee->registers.count : 0; i-- > 0;)
            set(on, callee->registers.items[i], lane,
                on->stacks[lane].items[--on->stacks[lane].count]);
        set(on, code->fixed[FIXED_FRAME], lane, previous);
        park(on, (lane_group){1U << lane, record.position + 1, returning.depth - 1, GROUP_READY});
    }
    charge_lanes(on, returning.lanes, 4);
}
