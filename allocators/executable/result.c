/* A run's outputs, and the blocks that it left for its caller to free. */
#include "run.h"

#include <stdlib.h>

typedef struct output {
    vl_shape_index index;
    placement place;
    holding *owner; /* NULL if it was never the result's; emptied once it has been taken */
} output;

struct vl_result {
    arena memory;
    vl_allocator allocator;
    CUcontext context;
    CUstream stream;
    output *outputs; /* by index */
    size_t output_count;
    holding *holdings; /* one for each allocation, and then one for each argument */
    size_t holding_count;
};

vl_result *new_result(run *self) {
    vl_result made = {.memory.host = self->scratch.host,
                      .allocator = self->options->allocator,
                      .context = self->home->context,
                      .stream = self->options->stream,
                      .output_count = self->plan->output_count,
                      .holding_count = self->plan->allocation_count + self->argument_count};
    made.outputs = arena_allocate(&made.memory, made.output_count, sizeof(output), self->of);
    made.holdings = arena_allocate(&made.memory, made.holding_count, sizeof(holding), self->of);
    vl_result *result = arena_allocate(&made.memory, 1, sizeof made, self->of);
    if (is_ok(self->of)) {
        *result = made;
        return result;
    }
    arena_free(made.memory);
    return NULL;
}

void fill_result(vl_result *result, const run *self) {
    holding *donations = result->holdings + self->plan->allocation_count;
    for (size_t i = 0; i < self->argument_count; i++) {
        const vl_argument *argument = &self->arguments[i];
        if (is_donated(self, argument))
            donations[i] = (holding){argument->request, argument->block};
    }
    for (size_t i = 0; i < result->output_count; i++) {
        const vl_output *planned = self->layout->outputs[i];
        const int32_t allocation = planned->info.allocation;
        const binding *bound = &self->bindings[allocation];
        const int64_t bytes =
            planned->bytes ? planned->bytes : self->plan->allocations[allocation].bytes;
        holding *owner = NULL;
        if (bound->own.block.pointer) *(owner = &result->holdings[allocation]) = bound->own;
        if (is_donated(self, bound->argument))
            owner = &donations[bound->argument - self->arguments];
        result->outputs[i] = (output){planned->index, {bound->place.pointer, (size_t)bytes}, owner};
    }
}

static int compare_with_output(const void *index, const void *entry) {
    return compare_indexes(index, &((const output *)entry)->index);
}

static const output *find_output(const vl_result *result, const vl_shape_index *index) {
    return bsearch(index, result->outputs, result->output_count, sizeof(output),
                   compare_with_output);
}

static bool is_owned(const output *found) {
    return found && found->owner && found->owner->block.pointer;
}

vl_output_buffer vl_result_output(const vl_result *result, const vl_shape_index *index) {
    const output *found = find_output(result, index);
    if (!found) return (vl_output_buffer){0};
    return (vl_output_buffer){found->place.pointer, found->place.bytes, is_owned(found)};
}

vl_status vl_result_take(vl_result *result, const vl_shape_index *index, vl_argument *taken,
                         vl_error *error) {
    first_error of = {0};
    const output *found = find_output(result, index);
    if (is_owned(found)) {
        taken->block = found->owner->block;
        taken->request = found->owner->request;
        taken->donated = true;
        *found->owner = (holding){0};
    } else {
        note_failure(&of, VL_ERR_STATE, "the result owns no output at %s", index_text(index).text);
    }
    return conclude(&of, error);
}

/* A block is freed in the order of the stream that requested it, which may not be the run's. */
static void await_run_if_need_be(const vl_result *result, first_error *of) {
    bool is_unordered = false;
    visit stay;
    for (size_t i = 0; i < result->holding_count; i++) {
        const holding *held = &result->holdings[i];
        is_unordered |= held->block.pointer && held->request.stream != result->stream;
    }
    if (!is_unordered || !frees_in_stream_order(result->allocator)) return;
    enter_context(&stay, result->context, of);
    drain_stream(result->stream, of);
    leave_context(&stay, of);
}

vl_status vl_result_destroy(vl_result *result, vl_error *error) {
    first_error of = {0};
    if (!result) return VL_OK;
    await_run_if_need_be(result, &of);
    for (size_t i = 0; i < result->holding_count; i++)
        free_holding(result->allocator, &result->holdings[i], &of);
    arena_free(result->memory);
    return conclude(&of, error);
}
