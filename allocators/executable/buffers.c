/* A run's constants, temps, live-outs and protective copies. */
#include "run.h"

/* No more may be asked of an allocator than it promises; what it gives is checked anyway. */
static size_t alignment_to_ask(const vl_allocator_ops *ops) {
    size_t most = ops->base_alignment ? ops->base_alignment : BUFFER_ALIGNMENT;
    if (ops->capabilities & VL_CAP_ALIGN && ops->max_alignment > most) most = ops->max_alignment;
    return most < BUFFER_ALIGNMENT ? most : BUFFER_ALIGNMENT;
}

static bool allocate(run *self, size_t i) {
    const vl_run_options *options = self->options;
    const vl_allocator from = options->allocator;
    binding *bound = &self->bindings[i];
    vl_error error = {0};
    holding made = {.request = {.bytes = (size_t)self->plan->allocations[i].bytes,
                                .alignment = alignment_to_ask(from.ops),
                                .stream = options->stream,
                                .device = options->has_logical_device ? options->logical_device
                                                                      : self->home->device,
                                .kind = self->plan->allocations[i].space}};
    const vl_status status = from.ops->allocate(from.self, &made.request, &made.block, &error);
    if (status == VL_ERR_OOM) report_out_of_memory(self, i, &error);
    if (!adopt(self->of, status, &error)) return false;
    bound->own = made;
    bound->place = (placement){made.block.pointer, made.request.bytes};
    return check_alignment(self, i, BUFFER_ALIGNMENT);
}

static bool bind_constants(run *self) {
    const resolution *resolved = &self->home->resolved;
    for (size_t i = 0; i < resolved->map_count; i++) {
        const size_t allocation = (size_t)resolved->map[i].allocation;
        const size_t bytes = (size_t)self->plan->allocations[allocation].bytes;
        self->bindings[allocation].place =
            (placement){bytes ? resolved->map[i].pointer : NULL, bytes};
        if (!check_alignment(self, allocation, BUFFER_ALIGNMENT)) return false;
    }
    return true;
}

static bool protect(run *self, size_t i) {
    const binding *bound = &self->bindings[i];
    return allocate(self, i) && CUDA(self->of, cuMemcpyAsync, (CUdeviceptr)bound->own.block.pointer,
                                     (CUdeviceptr)bound->argument->block.pointer,
                                     bound->own.request.bytes, self->lanes[0]);
}

bool bind_buffers(run *self) {
    const vl_allocation *allocations = self->plan->allocations;
    if (!bind_constants(self)) return false;
    for (size_t i = 0; i < self->plan->allocation_count; i++) {
        const vl_role role = allocations[i].role;
        const bool is_fresh = role == VL_ROLE_TEMP || role == VL_ROLE_LIVE_OUT;
        if (is_fresh && allocations[i].bytes && !allocate(self, i)) return false;
    }
    for (size_t i = 0; i < self->plan->allocation_count; i++) {
        if (self->layout->usages[i].needs_protection && allocations[i].bytes &&
            !is_donated(self, self->bindings[i].argument) && !protect(self, i))
            return false;
    }
    return true;
}

void free_holding(vl_allocator allocator, holding *held, first_error *of) {
    vl_error error = {0};
    if (!held->block.pointer) return;
    if (!held->request.alignment) /* as vl_allocate() would have completed a donor's */
        held->request.alignment =
            allocator.ops->base_alignment ? allocator.ops->base_alignment : BUFFER_ALIGNMENT;
    adopt(of, allocator.ops->deallocate(allocator.self, &held->request, &held->block, &error),
          &error);
    held->block.pointer = NULL;
}

void free_buffers(run *self, bool outputs) {
    for (size_t i = 0; i < self->plan->allocation_count; i++) {
        if (self->layout->usages[i].is_output == outputs)
            free_holding(self->options->allocator, &self->bindings[i].own, self->of);
    }
}
