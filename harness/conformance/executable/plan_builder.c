#include "fixture.h"

#include <cuda.h>
#include <stdio.h>

char phase_log[256];

test_plan *new_test_plan(void) {
    test_plan *made = shared_with_children(sizeof *made);
    vl_plan *plan = &made->plan;
    *plan = (vl_plan){.name = "the_module",
                      .allocations = made->allocations,
                      .constants = made->constants,
                      .outputs = made->outputs,
                      .thunks = made->thunks};
    MUST_WORK(cuDeviceGetAttribute(&plan->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    MUST_WORK(cuDeviceGetAttribute(&plan->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
    return made;
}

int32_t add_allocation(test_plan *to, vl_role role, int64_t bytes) {
    to->allocations[to->plan.allocation_count] = (vl_allocation){.role = role, .bytes = bytes};
    return (int32_t)to->plan.allocation_count++;
}

int32_t add_parameter(test_plan *to, int32_t parameter, int64_t bytes) {
    const int32_t added = add_allocation(to, VL_ROLE_PARAMETER, bytes);
    to->allocations[added].parameter = parameter;
    return added;
}

int32_t add_constant(test_plan *to, const char *symbol, int64_t bytes, size_t content_bytes,
                     int value) {
    const size_t i = to->plan.constant_count++;
    to->constants[i] = (vl_constant){
        .symbol = symbol,
        .content = content_bytes ? memset(to->contents[i], value, content_bytes) : NULL,
        .bytes = content_bytes,
        .allocation = bytes ? add_allocation(to, VL_ROLE_CONSTANT, bytes) : VL_NO_ALLOCATION};
    return to->constants[i].allocation;
}

vl_output *add_output(test_plan *to, vl_shape_index index, int32_t allocation) {
    vl_output *added = &to->outputs[to->plan.output_count++];
    *added = (vl_output){
        .index = index, .info.allocation = allocation, .bytes = to->allocations[allocation].bytes};
    return added;
}

vl_output *add_alias(test_plan *to, vl_shape_index index, int32_t allocation, vl_alias_kind kind) {
    const vl_allocation *parameter = &to->allocations[allocation];
    vl_output *added = add_output(to, index, allocation);
    added->info.alias = (vl_alias){kind, parameter->parameter, parameter->index};
    return added;
}

vl_slice whole(const test_plan *of, int32_t allocation) {
    return (vl_slice){allocation, 0, of->allocations[allocation].bytes};
}

static vl_thunk *add_thunk(test_plan *to, vl_thunk thunk, const vl_slice *slices, size_t count) {
    thunk.slices = &to->slices[to->slice_count];
    thunk.slice_count = count;
    for (size_t i = 0; i < count; i++) to->slices[to->slice_count++] = slices[i];
    to->thunks[to->plan.thunk_count] = thunk;
    return &to->thunks[to->plan.thunk_count++];
}

static vl_thunk *add_thunk_over(test_plan *to, vl_thunk thunk, int32_t allocation) {
    return add_thunk(to, thunk, (vl_slice[]){whole(to, allocation)}, 1);
}

vl_thunk *add_copy(test_plan *to, uint32_t stream, vl_slice source, vl_slice target) {
    return add_thunk(to, (vl_thunk){.kind = VL_THUNK_COPY, .stream = stream},
                     (vl_slice[]){source, target}, 2);
}

vl_thunk *add_memset(test_plan *to, uint32_t stream, int32_t allocation, int value) {
    return add_thunk_over(
        to, (vl_thunk){.kind = VL_THUNK_MEMSET, .stream = stream, .value = (uint8_t)value},
        allocation);
}

vl_thunk *add_wait(test_plan *to, uint32_t stream, uint32_t waits_for) {
    return add_thunk(
        to, (vl_thunk){.kind = VL_THUNK_WAIT, .stream = stream, .waits_for = waits_for}, NULL, 0);
}

vl_thunk *add_stamp(test_plan *to, uint32_t stream, int32_t allocation, int value) {
    vl_scalar *scalar = shared_with_children(sizeof *scalar);
    *scalar = (vl_scalar){(uint64_t)value, sizeof(uint32_t)};
    const vl_launch kernel = {.name = "stamp",
                              .grid = {1, 1, 1},
                              .block = {(uint32_t)to->allocations[allocation].bytes, 1, 1},
                              .scalars = scalar,
                              .scalar_count = 1};
    return add_thunk_over(
        to, (vl_thunk){.kind = VL_THUNK_KERNEL, .stream = stream, .kernel = kernel}, allocation);
}

static void note_address(void *noted, void *const *addresses, size_t count) {
    *(void *_Atomic *)noted = count == 1 ? addresses[0] : NULL;
}

vl_thunk *add_callback(test_plan *to, uint32_t stream, int32_t allocation, void *_Atomic *noted) {
    const vl_thunk_code code = {.context = (void *)noted, .callback = note_address};
    return add_thunk_over(to, (vl_thunk){.kind = VL_THUNK_CALLBACK, .stream = stream, .code = code},
                          allocation);
}

static vl_status pass_through(const probe *self, phase now, vl_error *error) {
    const size_t used = strlen(phase_log);
    snprintf(phase_log + used, sizeof phase_log - used, "%c%d ", " pie"[now], self -> number);
    if (self->fails_in != now && !fault_is_due("a custom thunk")) return VL_OK;
    *error = (vl_error){.message = PROBE_FAILURE_TEXT};
    return VL_ERR_NOT_FOUND;
}

static vl_status prepare(void *self, vl_error *error) { return pass_through(self, PREPARE, error); }

static vl_status initialize(void *self, vl_error *error) {
    return pass_through(self, INITIALIZE, error);
}

static vl_status execute(void *context, void *stream, void *const *addresses, size_t count,
                         vl_error *error) {
    probe *self = context;
    self->runs++;
    self->stream = stream;
    for (size_t i = 0; i < vl_min(count, VL_COUNT(self->addresses)); i++)
        self->addresses[i] = addresses[i];
    self->found_guard_held = fake_faults.guard && is_held(fake_faults.guard);
    if (self->holds_stream) fake_faults.guard = hold_stream(stream);
    if (self->also) self->also(self);
    return pass_through(self, EXECUTE, error);
}

probe *add_probe(test_plan *to, uint32_t stream, const vl_slice *slices, size_t count) {
    probe *added = &to->probes[to->probe_count];
    const vl_thunk_code code = {
        .context = added, .prepare = prepare, .initialize = initialize, .execute = execute};
    added->number = (int)to->probe_count++;
    added->thunk = add_thunk(
        to, (vl_thunk){.kind = VL_THUNK_CUSTOM, .stream = stream, .code = code}, slices, count);
    return added;
}

probe *add_probe_of_all(test_plan *to) {
    vl_slice slices[VL_COUNT(to->allocations)] = {0};
    for (size_t i = 0; i < to->plan.allocation_count; i++) slices[i] = whole(to, (int32_t)i);
    return add_probe(to, 0, slices, to->plan.allocation_count);
}

vl_thunk *nest(test_plan *in, size_t count) {
    vl_thunk *moved = &in->nested[in->nested_count];
    in->nested_count += count;
    in->plan.thunk_count -= count;
    memcpy(moved, &in->thunks[in->plan.thunk_count], count * sizeof *moved);
    return add_thunk(
        in, (vl_thunk){.kind = VL_THUNK_SEQUENCE, .thunks = moved, .thunk_count = count}, NULL, 0);
}
