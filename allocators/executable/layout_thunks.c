/* Validates a plan's thunks, and flattens them into steps. */
#include "layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct walk {
    const vl_plan *plan;
    layout *made;
    first_error *of;
    size_t position[VL_MAX_THUNK_DEPTH + 1]; /* of the thunk in hand, in each list around it */
    uint32_t depth;
} walk;

/* The middle of a deep path is left out, so that there is room to say what is wrong. */
static short_text place_of(const walk *at) {
    short_text place;
    char *end = place.text + sprintf(place.text, "thunks[%zu]", at->position[0]);
    const uint32_t first = at->depth > 8 ? at->depth - 7 : 1;
    if (first > 1) end += sprintf(end, "..");
    for (uint32_t i = first; i <= at->depth; i++)
        end += sprintf(end, ".thunks[%zu]", at->position[i]);
    return place;
}

#define REJECT(at, format, ...) INVALID((at)->of, "%s" format, place_of(at).text, ##__VA_ARGS__)

static bool check_slices(const walk *at, const vl_thunk *thunk) {
    if ((thunk->slice_count && !thunk->slices) || thunk->slice_count > VL_MAX_PLAN_ITEMS)
        return REJECT(at, ": its slices are NULL, or more than %d", VL_MAX_PLAN_ITEMS);
    for (size_t i = 0; i < thunk->slice_count; i++) {
        const vl_slice *slice = &thunk->slices[i];
        if ((size_t)slice->allocation >= at->plan->allocation_count)
            return REJECT(
                at, ".slices[%zu]: there is no allocation %d; the plan has %zu, counted from 0", i,
                slice->allocation, at->plan->allocation_count);
        const int64_t room = at->plan->allocations[slice->allocation].bytes;
        if (slice->offset < 0 || slice->bytes < 0 || slice->bytes > room - slice->offset)
            return REJECT(at,
                          ".slices[%zu]: %" PRId64 " bytes at offset %" PRId64
                          " must lie within the %" PRId64 " of allocation %d",
                          i, slice->bytes, slice->offset, room, slice->allocation);
    }
    return true;
}

size_t pack_scalars(const vl_thunk *thunk, unsigned char *packed) {
    size_t end = thunk->slice_count * sizeof(void *);
    for (size_t i = 0; i < thunk->kernel.scalar_count; i++) {
        const vl_scalar *scalar = &thunk->kernel.scalars[i];
        end += -end & (scalar->bytes - 1);
        if (packed) memcpy(packed + end, &scalar->bits, scalar->bytes);
        end += scalar->bytes;
    }
    return end;
}

static bool check_kernel(const walk *at, const vl_thunk *thunk) {
    const vl_launch *kernel = &thunk->kernel;
    if (!kernel->name || !kernel->grid[0] || !kernel->block[0])
        return REJECT(at, ": a kernel needs a name, a grid and a block");
    if (!at->plan->binary_bytes && !(at->plan->ptx && *at->plan->ptx))
        return REJECT(at, ": the plan has no code for kernel '%s'; give PTX or a binary",
                      kernel->name);
    if (kernel->scalar_count && !kernel->scalars) return REJECT(at, ": its scalars are NULL");
    for (size_t i = 0; i < kernel->scalar_count; i++) {
        const uint32_t bytes = kernel->scalars[i].bytes;
        if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)
            return REJECT(at, ".scalars[%zu]: it must have 1, 2, 4 or 8 bytes", i);
    }
    return pack_scalars(thunk, NULL) <= VL_MAX_KERNEL_BYTES ||
           REJECT(at, ": its arguments take more than %d bytes; pass some in a buffer",
                  VL_MAX_KERNEL_BYTES);
}

/* Other executables may share a constant's buffer. */
static bool check_target(const walk *at, const vl_slice *target) {
    return at->plan->allocations[target->allocation].role != VL_ROLE_CONSTANT ||
           REJECT(at, ": it writes to allocation %d, a constant; write to a temp",
                  target->allocation);
}

static bool check_kind(const walk *at, const vl_thunk *thunk) {
    switch (thunk->kind) {
    case VL_THUNK_KERNEL: return check_kernel(at, thunk);
    case VL_THUNK_COPY:
        if (thunk->slice_count != 2 || thunk->slices[0].bytes != thunk->slices[1].bytes)
            return REJECT(at, ": a copy takes two slices of one size, the source first");
        return check_target(at, &thunk->slices[1]);
    case VL_THUNK_MEMSET:
        if (thunk->slice_count != 1) return REJECT(at, ": a memset takes one slice");
        return check_target(at, &thunk->slices[0]);
    case VL_THUNK_WAIT:
        return thunk->waits_for != thunk->stream ||
               REJECT(at, ": stream %u waits for itself; name another", thunk->stream);
    case VL_THUNK_SEQUENCE:
        if (thunk->thunk_count && !thunk->thunks) return REJECT(at, ": its thunks are NULL");
        return at->depth < VL_MAX_THUNK_DEPTH ||
               REJECT(at, ": sequences nest more than %d deep; flatten some", VL_MAX_THUNK_DEPTH);
    case VL_THUNK_CALLBACK:
        return thunk->code.callback || REJECT(at, ": its code has no `callback` function");
    case VL_THUNK_CUSTOM:
        return thunk->code.execute || REJECT(at, ": its code has no `execute` function");
    }
    return REJECT(at, ": it has no kind; give it one, such as kernel");
}

static bool find_lane(const walk *at, uint32_t id, uint32_t *lane) {
    layout *made = at->made;
    for (*lane = 0; *lane < made->lane_count; ++*lane) {
        if (made->stream_ids[*lane] == id) return true;
    }
    if (*lane == VL_MAX_STREAMS)
        return REJECT(at, ": the plan uses more than %d streams; share some", VL_MAX_STREAMS);
    made->stream_ids[made->lane_count++] = id;
    return true;
}

static bool add_step(const walk *at, const vl_thunk *thunk) {
    layout *made = at->made;
    step added = {.thunk = thunk, .depth = at->depth};
    if (made->step_count == VL_MAX_PLAN_ITEMS)
        return REJECT(at, ": the plan has more than %d thunks; split it", VL_MAX_PLAN_ITEMS);
    if (!check_slices(at, thunk) || !check_kind(at, thunk) ||
        !find_lane(at, thunk->stream, &added.lane) ||
        (thunk->kind == VL_THUNK_WAIT && !find_lane(at, thunk->waits_for, &added.other_lane)))
        return false;
    if (thunk->slice_count > made->most_slices) made->most_slices = thunk->slice_count;
    if (made->steps) made->steps[made->step_count] = added;
    made->step_count++;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): check_kind() bounds the depth
static bool add_steps(walk *at, uint32_t depth, const vl_thunk *thunks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        at->position[at->depth = depth] = i;
        if (!add_step(at, &thunks[i])) return false;
        if (thunks[i].kind == VL_THUNK_SEQUENCE &&
            !add_steps(at, depth + 1, thunks[i].thunks, thunks[i].thunk_count))
            return false;
    }
    return true;
}

/* The first walk only counts. */
bool lay_out_thunks(const vl_plan *plan, layout *made, arena *in, first_error *of) {
    walk at = {.plan = plan, .made = made, .of = of};
    made->lane_count = 1;
    if (!add_steps(&at, 0, plan->thunks, plan->thunk_count)) return false;
    made->steps = arena_allocate(in, made->step_count, sizeof(step), of);
    made->step_count = 0;
    return made->steps && add_steps(&at, 0, plan->thunks, plan->thunk_count);
}
