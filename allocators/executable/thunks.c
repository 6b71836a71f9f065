/* Queues each kind of thunk. */
#include "run.h"

#include <string.h>

static const char *label_of(const vl_thunk *thunk) {
    if (thunk->label) return thunk->label;
    return thunk->kind == VL_THUNK_KERNEL ? thunk->kernel.name : thunk_names[thunk->kind];
}

/* Only custom thunks have phases: resolution has done the work of the others. */
static bool run_phase(run *self, bool is_first) {
    for (size_t i = 0; i < self->layout->step_count; i++) {
        const vl_thunk *thunk = self->layout->steps[i].thunk;
        if (thunk->kind != VL_THUNK_CUSTOM) continue;
        vl_error error = {0};
        vl_status (*phase)(void *, vl_error *) =
            is_first ? thunk->code.prepare : thunk->code.initialize;
        if (phase && !adopt(self->of, phase(thunk->code.context, &error), &error)) return false;
    }
    return true;
}

bool ready_thunks(run *self) { return run_phase(self, true) && run_phase(self, false); }

static unsigned or_one(uint32_t extent) { return extent ? extent : 1; }

/* The arguments go as one buffer with its size. Given a list of pointers, CUDA would read past its
 * end for a kernel that takes more than the plan says. */
static bool launch(run *self, const vl_thunk *thunk, CUfunction function, CUstream stream) {
    const vl_launch *kernel = &thunk->kernel;
    _Alignas(16) unsigned char packed[VL_MAX_KERNEL_BYTES];
    memcpy(packed, (const void *)self->addresses, thunk->slice_count * sizeof(void *));
    size_t bytes = pack_scalars(thunk, packed);
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    return CUDA(self->of, cuLaunchKernel, function, kernel->grid[0], or_one(kernel->grid[1]),
                or_one(kernel->grid[2]), kernel->block[0], or_one(kernel->block[1]),
                or_one(kernel->block[2]), kernel->shared_bytes, stream, NULL, bytes ? extra : NULL);
}

/* It outlives the run. */
typedef struct host_call {
    vl_host_allocator host;
    vl_thunk_code code;
    size_t count;
    void *addresses[];
} host_call;

static void make_host_call(void *argument) {
    host_call *call = argument;
    const vl_host_allocator host = call->host;
    call->code.callback(call->code.context, call->addresses, call->count);
    host_free(&host, call);
}

static bool queue_host_call(run *self, const vl_thunk *thunk, CUstream stream) {
    const vl_host_allocator *host = &self->scratch.host;
    const size_t address_bytes = thunk->slice_count * sizeof(void *);
    host_call *call = host_allocate(host, 1, sizeof *call + address_bytes, self->of);
    if (!call) return false;
    *call = (host_call){*host, thunk->code, thunk->slice_count};
    memcpy((void *)call->addresses, (const void *)self->addresses, address_bytes);
    if (CUDA(self->of, cuLaunchHostFunc, stream, make_host_call, call)) return true;
    host_free(host, call);
    return false;
}

static bool execute_custom(run *self, const vl_thunk *thunk, CUstream stream) {
    vl_error error = {0};
    const vl_status status = thunk->code.execute(thunk->code.context, stream, self->addresses,
                                                 thunk->slice_count, &error);
    return adopt(self->of, status, &error);
}

static void find_addresses(run *self, const vl_thunk *thunk) {
    for (size_t i = 0; i < thunk->slice_count; i++) {
        char *base = self->bindings[thunk->slices[i].allocation].place.pointer;
        self->addresses[i] = base ? base + thunk->slices[i].offset : NULL;
    }
}

static bool queue_step(run *self, size_t position) {
    const step *next = &self->layout->steps[position];
    const vl_thunk *thunk = next->thunk;
    CUstream stream = self->lanes[next->lane];
    const size_t bytes = thunk->slice_count ? (size_t)thunk->slices[0].bytes : 0;
    find_addresses(self, thunk);
    switch (thunk->kind) {
    case VL_THUNK_KERNEL:
        return launch(self, thunk, self->home->resolved.kernels[position], stream);
    case VL_THUNK_COPY:
        return !bytes || CUDA(self->of, cuMemcpyAsync, (CUdeviceptr)self->addresses[1],
                              (CUdeviceptr)self->addresses[0], bytes, stream);
    case VL_THUNK_MEMSET:
        return !bytes || CUDA(self->of, cuMemsetD8Async, (CUdeviceptr)self->addresses[0],
                              thunk->value, bytes, stream);
    case VL_THUNK_WAIT: return order_lanes(self, next->lane, next->other_lane);
    case VL_THUNK_CALLBACK: return queue_host_call(self, thunk, stream);
    case VL_THUNK_CUSTOM: return execute_custom(self, thunk, stream);
    case VL_THUNK_SEQUENCE: break; /* its thunks are the next steps */
    }
    return true;
}

/* Leaves `keep` annotations on the stack, and then `text` if there is one. */
static void annotate(const vl_annotator *annotator, uint32_t *depth, uint32_t keep,
                     const char *text) {
    if (!annotator->push || !annotator->pop) return;
    for (; *depth > keep; --*depth) annotator->pop(annotator->context);
    if (!text) return;
    annotator->push(annotator->context, text);
    ++*depth;
}

/* CUDA's errors do not say which thunk met them, and the caller's own are passed on as they are. */
static void name_the_thunk(first_error *of, const vl_thunk *thunk) {
    const first_error cause = *of;
    if (thunk->kind == VL_THUNK_CUSTOM) return;
    of->status = VL_OK;
    note_failure(of, cause.status, "thunk '%s': %s", label_of(thunk), cause.error.message);
}

void queue_thunks(run *self) {
    const vl_annotator *annotator = &self->options->annotator;
    uint32_t depth = 0;
    annotate(annotator, &depth, 0, self->plan->name);
    for (size_t i = 0; i < self->layout->step_count; i++) {
        const step *next = &self->layout->steps[i];
        annotate(annotator, &depth, 1 + next->depth, label_of(next->thunk));
        if (queue_step(self, i)) continue;
        name_the_thunk(self->of, next->thunk);
        break;
    }
    annotate(annotator, &depth, 0, NULL);
}
