/* A stand-in's call in a stream's order: computed on the CPU if it can be, and otherwise skipped.
 */
#include "launches.h"
#include "tracing.h"

#include <inttypes.h>

enum { OPERATIONS_IN_A_STEP = 16 };

typedef struct kept_call {
    payload payload;
    vl_library_call call;
    const char *skipped; /* the cause, if it is */
    vl_access *accesses;
    uint32_t stack;
} kept_call;

static void destroy_call(payload *ended) {
    kept_call *self = (kept_call *)ended;
    free(self->accesses);
    free((void *)self->call.parameters);
}

static vl_value_run skip_as_outside(const kept_call *self) {
    return (vl_value_run){
        .state = VL_UNCOMPUTED,
        .cause = lasting_text("%s, which was skipped because an operand does not lie within one "
                              "allocation",
                              self->call.name)};
}

/* Finds host pointers for the accesses. The state is that of the inputs, or uncomputed. */
static vl_value_run open_accesses(const kept_call *self, void **memory) {
    vl_value_run worst = {.state = VL_COMPUTED};
    for (size_t i = 0; i < self->call.access_count; i++) {
        const vl_access *used = &self->accesses[i];
        block *holder = block_at(used->address);
        memory[i] = (void *)(uintptr_t)used->address;
        if (!holder && is_device_address(used->address)) return skip_as_outside(self);
        if (!holder) continue;
        const uint64_t offset = used->address - holder->address;
        if (used->bytes > holder->bytes - offset) return skip_as_outside(self);
        const vl_value_run run = worst_run(storage_of(holder), offset, used->bytes);
        if (used->mode & VL_READS && run.state > worst.state) worst = run;
        if (worst.state == VL_UNCOMPUTED) break;
        memory[i] = storage_bytes(holder->storage, offset, used->bytes);
    }
    return worst;
}

static void report(const kept_call *self, const char *kind, uint64_t address, const char *fault) {
    host->finding(&(vl_finding){kind, lasting_text("%s %s", self->call.name, fault), self->stack,
                                address, 0});
}

static void note_race_of(const kept_call *self, const vl_access *used, block *holder,
                         const occasion *now) {
    const bool writes = used->mode & VL_WRITES;
    const memory_use use = {{used->address - holder->address, used->bytes, used->bytes, 1},
                            used->address,
                            now->when,
                            lasting_text("a %s by %s", writes ? "write" : "read", self->call.name),
                            writes,
                            .moves_data = true,
                            .is_late = now->is_late};
    note_access(&storage_of(holder)->history, &use, now->after);
}

/* False after a finding. */
static bool check_access(const kept_call *self, const vl_access *used, const occasion *now) {
    const block *holder = block_for(now, used->address),
                *freed = holder ? NULL : block_freed_at(used->address);
    if (used->address < NULL_REACH && !holder) {
        report(self, "null-pointer", 0, "was given a null pointer");
        host->break_device(CUDA_ERROR_ILLEGAL_ADDRESS);
        return false;
    }
    if (freed && is_device_address(used->address)) {
        report(self, "freed-pointer", freed->address,
               "was given a pointer to an allocation that has been freed");
        return false;
    }
    if (!holder) return true;
    const uint64_t end = used->address - holder->address + used->bytes;
    if (end > holder->bytes && holder->kind != BLOCK_MAPPING) {
        report(self, "out-of-bounds", holder->address,
               lasting_text("%s up to offset %" PRIu64 " of an allocation of %" PRIu64 " bytes",
                            used->mode & VL_WRITES ? "writes" : "reads", end, holder->bytes));
        return false;
    }
    if (end <= holder->bytes && holder == block_at(used->address))
        note_race_of(self, used, block_at(used->address), now);
    return true;
}

static bool check_accesses(const kept_call *self, const occasion *now) {
    for (size_t i = 0; i < self->call.access_count; i++) {
        if (self->accesses[i].is_exact && !check_access(self, &self->accesses[i], now))
            return false;
    }
    return true;
}

static bool run_call(payload *ready, const occasion *now) {
    const kept_call *self = (const kept_call *)ready;
    const vl_library_call *call = &self->call;
    vl_value_run result = {.state = VL_UNCOMPUTED, .cause = self->skipped};
    if (check_accesses(self, now) && call->compute &&
        spend_budget(call->operations / OPERATIONS_IN_A_STEP)) {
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
                        .accesses = copy_of(call->accesses, call->access_count, sizeof(vl_access)),
                        .stack = host->stack_here()};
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
