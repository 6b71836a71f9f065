/* A stand-in's call in a stream's order: computed on the CPU if it can be, and otherwise skipped.
 */
#include "launches.h"
#include "tracing.h"

enum { OPERATIONS_IN_A_STEP = 16 };

typedef struct kept_call {
    payload payload;
    vl_library_call call;
    const char *skipped; /* the cause, if it is */
    vl_access *accesses;
} kept_call;

static void destroy_call(payload *ended) {
    kept_call *self = (kept_call *)ended;
    free(self->accesses);
    free((void *)self->call.parameters);
}

/* Finds host pointers for the accesses. The state is that of the inputs, or uncomputed. */
static vl_value_run open_accesses(const kept_call *self, void **memory) {
    const vl_value_run skipped = {.state = VL_UNCOMPUTED, .cause = self->skipped};
    vl_value_run worst = {.state = VL_COMPUTED};
    for (size_t i = 0; i < self->call.access_count; i++) {
        const vl_access *used = &self->accesses[i];
        block *holder = block_at(used->address);
        memory[i] = (void *)(uintptr_t)used->address;
        if (!holder && is_device_address(used->address)) return skipped;
        if (!holder) continue;
        const uint64_t offset = used->address - holder->address;
        if (used->bytes > holder->bytes - offset) return skipped;
        const vl_value_run run = worst_run(storage_of(holder), offset, used->bytes);
        if (used->mode & VL_READS && run.state > worst.state) worst = run;
        if (worst.state == VL_UNCOMPUTED) break;
        memory[i] = storage_bytes(holder->storage, offset, used->bytes);
    }
    return worst;
}

static bool run_call(payload *ready, const occasion *now) {
    (void)now;
    const kept_call *self = (const kept_call *)ready;
    const vl_library_call *call = &self->call;
    vl_value_run result = {.state = VL_UNCOMPUTED, .cause = self->skipped};
    if (call->compute && spend_budget(call->operations / OPERATIONS_IN_A_STEP)) {
        void **memory = (void **)model_resize(NULL, call->access_count, sizeof *memory);
        result = open_accesses(self, memory);
        if (result.state != VL_UNCOMPUTED) call->compute(memory, call->parameters);
        free((void *)memory);
    }
    for (const vl_access *used = self->accesses; used < self->accesses + call->access_count;
         used++) {
        if (used->mode & VL_WRITES) mark_range(used->address, used->bytes, result);
    }
    return result.state != VL_UNCOMPUTED;
}

static void *copy_of(const void *original, size_t count, size_t element_bytes) {
    void *copy = model_resize(NULL, count, element_bytes);
    return count ? memcpy(copy, original, count * element_bytes) : copy;
}

static kept_call *keep(const vl_library_call *call) {
    kept_call *kept = NEW(kept_call);
    *kept = (kept_call){.payload = {.references = 1, .run = run_call, .destroy = destroy_call},
                        .call = *call,
                        .accesses = copy_of(call->accesses, call->access_count, sizeof(vl_access))};
    kept->call.parameters = copy_of(call->parameters, call->parameter_bytes, 1);
    kept->skipped = lasting_text(call->compute ? "%s, which was skipped as past the budget for "
                                                 "work on the CPU (raise --compute-budget)"
                                               : "%s, which the simulator does not compute",
                                 call->name);
    for (vl_access *used = kept->accesses; used < kept->accesses + call->access_count; used++) {
        uint64_t start = 0, end = 0;
        if (!used->bytes && find_allocation(used->address, &start, &end))
            used->bytes = end - used->address;
    }
    return kept;
}

static CUresult submit_call(CUstream handle, const vl_library_call *call) {
    ENTER_STREAM(handle);
    const work launch = {.kind = WORK_KERNEL,
                         .kernel = call->name,
                         .grid = {1, 1, 1},
                         .block = {1, 1, 1},
                         .payload = current_operator ? NULL : &keep(call)->payload};
    if (vl_model_is_traced()) name_kernel(call->name, call->name);
    const CUresult result = submit(stream, &launch, false);
    release_payload(launch.payload);
    return result;
}

int vl_model_submit_call(void *stream, const vl_library_call *call) {
    return (int)submit_call(stream, call);
}
