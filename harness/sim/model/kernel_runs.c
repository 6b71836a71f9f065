/* Runs a launch within the process's budget, or says why it was skipped. */
#include "launches.h"

#include <inttypes.h>

/* A step is about one simple instruction for a warp, which takes a core a few nanoseconds. */
#define DEFAULT_BUDGET (8 * VL_GIB)
enum {
    /* Even with the budget spent, tiny kernels run, and others get far enough to meet a null. */
    LEAST_STEPS = 1 << 15,
    /* For each launch among a framework's operators, where large values are not computed anyway. */
    STEPS_AMONG_OPERATORS = 1 << 23,
    BLOCKS_IN_THE_BUDGET = 8
};

static uint64_t spent, device_clock;

static uint64_t whole_budget(void) {
    return machine.compute_budget ? machine.compute_budget : DEFAULT_BUDGET;
}

static uint64_t budget_for_launch(void) {
    if (has_operators && !machine.compute_budget) return STEPS_AMONG_OPERATORS;
    return vl_max(vl_subtract(whole_budget(), spent), vl_min(LEAST_STEPS, whole_budget()));
}

bool spend_budget(uint64_t steps) {
    if (steps > budget_for_launch()) return false;
    spent += steps;
    return true;
}

static const char *cause_of_skip(const launch *self, const occasion *now,
                                 const vl_outcome *outcome) {
    const char *title = title_of(self->kernel);
    const block *holder = block_for(now, outcome->unknown_address);
    switch (outcome->ending) {
    case VL_KERNEL_READ_UNKNOWN: {
        const char *earlier =
            holder && holder->storage
                ? worst_run(holder->storage, outcome->unknown_address - holder->address, 1).cause
                : NULL;
        return earlier
                   ? earlier
                   : lasting_text("the kernel %s, which read bytes that were not computed", title);
    }
    case VL_KERNEL_OVER_BUDGET:
        return lasting_text("the kernel %s, which was skipped as past the budget for work on the "
                            "CPU (raise --compute-budget from %" PRIu64 " steps)",
                            title,
                            has_operators && !machine.compute_budget ? STEPS_AMONG_OPERATORS
                                                                     : whole_budget());
    case VL_KERNEL_ENDLESS:
        return lasting_text("the kernel %s, which did not end: %s (if it is only slow, raise "
                            "--compute-budget from %" PRIu64 " steps)",
                            title, outcome->cause, whole_budget());
    case VL_KERNEL_UNSUPPORTED:
        return lasting_text("the kernel %s, which was skipped because %s", title, outcome->cause);
    default: return lasting_text("the kernel %s, whose inputs were guesses", title);
    }
}

static void skip(const launch *self, const occasion *now, const char *cause, bool is_seen) {
    mark_outputs(self, now, (vl_value_run){.state = VL_UNCOMPUTED, .cause = cause});
    if (is_seen) host->read(VL_READ_UNCOMPUTED, cause);
}

/* Returns whether it was not skipped. What it asks for goes to the front of `pending`. */
static bool run_grid(const launch *self, const occasion *now, child **pending) {
    const child *earlier = *pending;
    const vl_code *code = self->given.code;
    if (code->obstacle) {
        check_pointer_arguments(self, now);
        skip(self, now,
             lasting_text("the kernel %s, which was skipped because %s", title_of(self->kernel),
                          code->obstacle),
             false);
        return false;
    }
    vl_outcome outcome;
    kernel_run state = {self, now, .outcome = &outcome};
    vl_launch given = self->given;
    given.multiprocessors = (uint32_t)device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    given.device = (uint32_t)now->context->device->ordinal;
    given.budget = budget_for_launch();
    given.block_budget = vl_max(whole_budget(), DEFAULT_BUDGET) / BLOCKS_IN_THE_BUDGET;
    given.clock = device_clock;
    given.may_wait = now->waits;
    given.services = &device_services;
    given.state = &state;
    kernels->run(&given, &outcome);
    if (now->waits && outcome.ending == VL_KERNEL_WAITS) return *now->waits = true;
    spent = vl_add(spent, outcome.steps);
    device_clock += outcome.clock + 1000;

    /* What a kernel does wrong with guessed inputs is no fault of the program's. */
    const bool has_guessed = state.inputs.state != VL_COMPUTED;
    schedule_children(&state, pending);
    if (outcome.misuse.kind && !has_guessed) report_misuse(&state, &outcome.misuse);
    if (outcome.ending == VL_KERNEL_FAILED && !has_guessed) {
        flush_device_output();
        host->break_device(outcome.error);
        drop_children_before(pending, NULL);
        return true;
    }
    if (outcome.ending == VL_KERNEL_ENDED &&
        !(has_guessed && (outcome.misuse.kind || code->has_atomics || state.child_count)))
        return true;
    drop_children_before(pending, earlier);
    if (!outcome.misuse.kind) check_pointer_arguments(self, now);
    /* Nothing can stand in for what it would have printed, or for its end. */
    skip(self, now, cause_of_skip(self, now, &outcome),
         (outcome.ending == VL_KERNEL_ENDLESS && !has_guessed) ||
             (code->imports & VL_IMPORTS_PRINTF && !has_operators));
    return false;
}

/* Not even a tiny one runs past the budget, since kernels may launch each other for ever. */
static bool run_child(const work *asked, const occasion *now, child **pending) {
    const launch *self = (const launch *)asked->payload;
    if (!self) return copy_for_kernel(asked, now);
    if (spent < whole_budget()) return run_grid(self, now, pending);
    check_pointer_arguments(self, now);
    skip(self, now, cause_of_skip(self, now, &(vl_outcome){.ending = VL_KERNEL_OVER_BUDGET}), true);
    return false;
}

bool run_launch(payload *ready, const occasion *now) {
    child *pending = NULL;
    bool have_all_run = run_grid((const launch *)ready, now, &pending);
    occasion later = *now;
    later.waits = NULL;
    for (child *next = NULL; (next = pending);) {
        pending = next->next;
        have_all_run &= run_child(&next->work, &later, &pending);
        release_payload(next->work.payload);
        free(next);
    }
    return have_all_run;
}
