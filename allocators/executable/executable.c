/* Creating and destroying an executable. */
#include "executable.h"

// NOLINTNEXTLINE(misc-no-recursion): the plan is valid, so the depth is bounded
static vl_thunk *copy_thunks(arena *in, const vl_thunk *thunks, size_t count, first_error *of) {
    vl_thunk *copies = arena_copy(in, thunks, count, sizeof *thunks, of);
    for (size_t i = 0; copies && i < count; i++) {
        vl_thunk *copy = &copies[i];
        vl_launch *kernel = &copy->kernel;
        copy->label = arena_text(in, copy->label, of);
        copy->slices = arena_copy(in, copy->slices, copy->slice_count, sizeof(vl_slice), of);
        if (copy->kind == VL_THUNK_SEQUENCE)
            copy->thunks = copy_thunks(in, copy->thunks, copy->thunk_count, of);
        if (copy->kind != VL_THUNK_KERNEL) continue;
        kernel->name = arena_text(in, kernel->name, of);
        kernel->scalars =
            arena_copy(in, kernel->scalars, kernel->scalar_count, sizeof(vl_scalar), of);
    }
    return copies;
}

static bool copy_plan(arena *in, const vl_plan *plan, vl_plan *copy, first_error *of) {
    vl_constant *constants =
        arena_copy(in, plan->constants, plan->constant_count, sizeof *constants, of);
    for (size_t i = 0; constants && i < plan->constant_count; i++) {
        constants[i].symbol = arena_text(in, constants[i].symbol, of);
        constants[i].content = arena_copy(in, constants[i].content, constants[i].bytes, 1, of);
    }
    *copy = *plan;
    copy->constants = constants;
    copy->name = arena_text(in, plan->name, of);
    copy->ptx = arena_text(in, plan->ptx, of);
    copy->binary = arena_copy(in, plan->binary, plan->binary_bytes, 1, of);
    copy->allocations =
        arena_copy(in, plan->allocations, plan->allocation_count, sizeof(vl_allocation), of);
    copy->outputs = arena_copy(in, plan->outputs, plan->output_count, sizeof(vl_output), of);
    copy->thunks = copy_thunks(in, plan->thunks, plan->thunk_count, of);
    return is_ok(of);
}

vl_status vl_executable_create(const vl_plan *plan, const vl_host_allocator *host,
                               vl_executable **made, vl_error *error) {
    first_error of = {0};
    arena memory = {.host = host ? *host : (vl_host_allocator){0}};
    /* Only a valid plan is safe to copy, and the layout that is kept must refer to the copy. */
    vl_executable *executable =
        is_valid_plan(plan, &of) ? arena_allocate(&memory, 1, sizeof *executable, &of) : NULL;
    if (executable && copy_plan(&memory, plan, &executable->plan, &of) &&
        lay_out(&executable->plan, &executable->layout, &memory, &of)) {
        executable->memory = memory;
        pthread_mutex_init(&executable->lock, NULL);
        *made = executable;
    } else {
        arena_free(memory);
    }
    return conclude(&of, error);
}

static void vacate(const vl_executable *executable, residence *home, first_error *of) {
    visit stay;
    if (!home->resolved.map) return; /* so nothing has run here */
    enter_context(&stay, home->context, of);
    /* It is tried twice: the plan's host callbacks and constants must outlast the work. */
    if (!cuda_succeeded(of, cuCtxSynchronize(), "cuCtxSynchronize")) cuCtxSynchronize();
    undo_resolution(executable, &home->resolved, of);
    leave_context(&stay, of);
}

vl_status vl_executable_destroy(vl_executable *executable, vl_error *error) {
    first_error of = {0};
    if (!executable) return VL_OK;
    for (residence *home = executable->residences, *next = NULL; home; home = next) {
        next = home->next;
        vacate(executable, home, &of);
        pthread_mutex_destroy(&home->lock);
        host_free(&executable->memory.host, home->baseline);
        host_free(&executable->memory.host, home);
    }
    pthread_mutex_destroy(&executable->lock);
    arena_free(executable->memory);
    return conclude(&of, error);
}

const vl_plan *vl_executable_plan(const vl_executable *executable) { return &executable->plan; }

int64_t vl_executable_code_bytes(const vl_executable *executable) {
    const vl_plan *plan = &executable->plan;
    int64_t bytes = (int64_t)plan->binary_bytes;
    if (!bytes && plan->ptx && *plan->ptx) return -1;
    for (size_t i = 0; i < plan->allocation_count; i++)
        bytes += plan->allocations[i].role == VL_ROLE_CONSTANT ? plan->allocations[i].bytes : 0;
    return bytes;
}

static residence *add_residence(vl_executable *executable, CUcontext context, first_error *of) {
    residence found = {.next = executable->residences, .context = context};
    if (!CUDA(of, cuCtxGetDevice, &found.device) ||
        !CUDA(of, cuDeviceGetAttribute, &found.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
              found.device) ||
        !CUDA(of, cuDeviceGetAttribute, &found.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
              found.device))
        return NULL;
    residence *home = host_allocate(&executable->memory.host, 1, sizeof *home, of);
    if (!home) return NULL;
    *home = found;
    pthread_mutex_init(&home->lock, NULL);
    return executable->residences = home;
}

residence *find_residence(vl_executable *executable, CUcontext context, first_error *of) {
    const vl_plan *plan = &executable->plan;
    pthread_mutex_lock(&executable->lock);
    residence *home = executable->residences;
    while (home && home->context != context) home = home->next;
    if (!home) home = add_residence(executable, context, of);
    pthread_mutex_unlock(&executable->lock);
    if (!home || (home->major == plan->major && home->minor == plan->minor)) return home;
    note_failure(
        of, VL_ERR_STATE,
        "'%s' is for compute capability %d.%d and device %d has %d.%d; compile it for that",
        plan->name, plan->major, plan->minor, home->device, home->major, home->minor);
    return NULL;
}
