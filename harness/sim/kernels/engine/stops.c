/* The ways in which a worker stops early, and the misuse that it finds. */
#include "engine.h"

#include <stdio.h>

void stop(worker *self, vl_ending ending, int error, const char *cause) {
    self->outcome.ending = ending;
    self->outcome.error = error;
    self->outcome.steps = self->running->steps + self->steps;
    self->ending_block = self->running->index;
    snprintf(self->outcome.cause, sizeof self->outcome.cause, "%s", cause);
    uint64_t first = self->grid->stopped_at;
    while (self->ending_block < first &&
           !atomic_compare_exchange_weak(&self->grid->stopped_at, &first, self->ending_block)) {
    }
    longjmp(self->stop, 1);
}

void stop_for_lack(const warp *on, const char *what) {
    char cause[VL_KERNEL_TEXT_BYTES];
    snprintf(cause, sizeof cause, "the simulator lacks %.200s", what);
    stop(on->worker, VL_KERNEL_UNSUPPORTED, 0, cause);
}

vl_misuse misuse_at(const warp *on, const instruction *in, unsigned lane, vl_misuse_kind kind) {
    const slot *fixed = on->worker->grid->program->fixed;
    vl_misuse made = {.kind = kind, .file = in->file, .line = in->line};
    for (int axis = 0; axis < 3; axis++) {
        made.thread[axis] = (uint32_t)get(on, fixed[FIXED_THREAD + axis], lane);
        made.block[axis] = on->block->place[axis];
    }
    return made;
}

void note_misuse(const warp *on, vl_misuse misuse, int error) {
    worker *self = on->worker;
    if (!self->outcome.misuse.kind) {
        self->outcome.misuse = misuse;
        self->misuse_block = on->block->index;
    }
    if (error) stop(self, VL_KERNEL_FAILED, error, "");
    charge(on, 64);
}

/* Memory is finite, so a block that keeps reaching new bytes of it is only slow. */
static void check_long_block(worker *self) {
    const grid *all = self->grid;
    thread_block *running = self->running;
    uint64_t touched = 0;
    EACH(each, self->windows) touched += count_marked_bytes(*each);
    if (running->checks++ && touched == running->touched)
        stop(self, VL_KERNEL_ENDLESS, 0,
             "one of its blocks kept running and reached no new memory");
    running->touched = touched;
    if (running->checks > 1 &&
        vl_multiply(running->steps, all->block_count - running->index) > all->launch->budget)
        stop(self, VL_KERNEL_OVER_BUDGET, 0, "");
}

void share_steps(worker *self) {
    grid *all = self->grid;
    const uint64_t total =
        atomic_fetch_add(&all->steps, self->unshared_steps) + self->unshared_steps;
    self->unshared_steps = 0;
    if (total > all->launch->budget) stop(self, VL_KERNEL_OVER_BUDGET, 0, "");
}

void settle_steps(worker *self) {
    const grid *all = self->grid;
    thread_block *running = self->running;
    running->steps += self->steps;
    self->idle_steps += self->steps;
    self->unshared_steps += self->steps;
    self->steps = 0;
    if (running->index > all->stopped_at) longjmp(self->stop, 1);
    if (running->steps > (running->checks + 1) * (all->launch->block_budget / 2))
        check_long_block(self);
    if (self->unshared_steps > STEPS_BETWEEN_CHECKS) share_steps(self);
}
