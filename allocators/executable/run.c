#include "run.h"

static bool start_timing(run *self) {
    return !self->options->compute_ns ||
           (CUDA(self->of, cuEventCreate, &self->started, CU_EVENT_DEFAULT) &&
            CUDA(self->of, cuEventCreate, &self->ended, CU_EVENT_DEFAULT) &&
            CUDA(self->of, cuEventRecord, self->started, self->lanes[0]));
}

static void end_timing(run *self) {
    float milliseconds = 0;
    if (self->ended && is_ok(self->of) &&
        CUDA(self->of, cuEventRecord, self->ended, self->lanes[0]) &&
        CUDA(self->of, cuEventSynchronize, self->ended) &&
        CUDA(self->of, cuEventElapsedTime, &milliseconds, self->started, self->ended))
        *self->options->compute_ns = milliseconds > 1e-6 ? (uint64_t)(milliseconds * 1e6) : 1;
    if (self->started) CUDA(self->of, cuEventDestroy, self->started);
    if (self->ended) CUDA(self->of, cuEventDestroy, self->ended);
}

/* However far it gets, it ends with all its work ordered before any free. */
static void queue_work(run *self) {
    if (bind_buffers(self) && watch_pointers(self) && borrow_streams(self) && ready_thunks(self) &&
        start_timing(self) && fork_streams(self)) {
        queue_thunks(self);
        join_streams(self);
    }
    end_timing(self);
    return_streams(self);
    if (!frees_in_stream_order(self->options->allocator)) drain_stream(self->lanes[0], self->of);
}

static bool set_up(run *self) {
    const layout *needs = self->layout;
    arena *in = &self->scratch;
    if (!self->options->allocator.ops) return INVALID(self->of, "the run has no allocator");
    if (needs->lane_count > 1 && !(self->options->lender.borrow && self->options->lender.give_back))
        return FAIL(self->of, VL_ERR_STATE, "'%s' uses stream %u, so the run needs a lender",
                    self->plan->name, needs->stream_ids[1]);
    self->bindings = arena_allocate(in, self->plan->allocation_count, sizeof(binding), self->of);
    self->addresses = (void **)arena_allocate(in, needs->most_slices, sizeof(void *), self->of);
    self->lanes = (CUstream *)arena_allocate(in, needs->lane_count, sizeof(void *), self->of);
    if (!is_ok(self->of)) return false;
    self->lanes[self->lanes_held++] = self->options->stream;
    return true;
}

static vl_status perform(run asked, vl_result **result, vl_error *error) {
    run *self = &asked;
    first_error of = {0};
    visit stay = {0};
    vl_result *made = NULL;
    self->of = &of;
    self->plan = &self->executable->plan;
    self->layout = &self->executable->layout;
    self->scratch.host = self->executable->memory.host;
    if (set_up(self) && enter_context_of(&stay, self->options->stream, &of) &&
        (self->home = find_residence(self->executable, stay.context, &of)) &&
        bind_arguments(self) && resolve(self->executable, self->home, &of) &&
        (made = new_result(self))) {
        queue_work(self);
        free_buffers(self, false);
    }
    leave_context(&stay, &of);
    /* Ownership changes only now, when nothing more can fail. */
    if (made && is_ok(&of)) {
        fill_result(made, self);
        *result = made;
    } else if (made) {
        free_buffers(self, true);
        vl_result_destroy(made, NULL);
    }
    arena_free(self->scratch);
    return conclude(&of, error);
}

vl_status vl_executable_run(vl_executable *executable, const vl_run_options *options,
                            const vl_argument *arguments, size_t count, vl_result **result,
                            vl_error *error) {
    const run asked = {.executable = executable,
                       .options = options,
                       .arguments = arguments,
                       .argument_count = count,
                       .may_donate = true};
    return perform(asked, result, error);
}

vl_status vl_executable_run_borrowing(vl_executable *executable, const vl_run_options *options,
                                      const vl_argument *arguments, size_t count,
                                      vl_result **result, vl_error *error) {
    const run asked = {.executable = executable,
                       .options = options,
                       .arguments = arguments,
                       .argument_count = count};
    return perform(asked, result, error);
}
