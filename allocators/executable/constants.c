/* Resolution: loading the module, and finding its kernels and constants, once on each device. */
#include "executable.h"

#include <inttypes.h>

static bool load_module(const vl_plan *plan, resolution *made, first_error *of) {
    const void *image = plan->binary_bytes ? plan->binary : plan->ptx;
    char log[300] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule module = NULL;
    first_error load = {0};
    if (!plan->binary_bytes && !(plan->ptx && *plan->ptx)) return true;
    if (CUDA(&load, cuModuleLoadDataEx, &module, image, 2, options, values)) {
        made->module = module;
        return true;
    }
    of->error.native = load.error.native;
    return FAIL(of, load.status, "the code of '%s' cannot be loaded: %s%s%s", plan->name,
                load.error.message, *log ? ": " : "", log);
}

static bool find_kernel(const vl_launch *kernel, CUmodule module, CUfunction *found,
                        first_error *of) {
    const CUresult result = cuModuleGetFunction(found, module, kernel->name);
    if (result == CUDA_ERROR_NOT_FOUND)
        return FAIL(of, VL_ERR_NOT_FOUND, "the module has no kernel '%s'; give its mangled name",
                    kernel->name);
    return cuda_succeeded(of, result, "cuModuleGetFunction");
}

/* A kernel gets more than 48 KiB of shared memory only by asking, and thunks may share one. */
static bool allow_shared_memory(CUfunction kernel, uint32_t bytes, first_error *of) {
    const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int allowed = 0;
    return !bytes || (CUDA(of, cuFuncGetAttribute, &allowed, limit, kernel) &&
                      (bytes <= (uint32_t)allowed ||
                       CUDA(of, cuFuncSetAttribute, kernel, limit, (int)bytes)));
}

static bool find_kernels(const layout *steps, resolution *made, first_error *of) {
    for (size_t i = 0; i < steps->step_count; i++) {
        const vl_thunk *thunk = steps->steps[i].thunk;
        if (thunk->kind == VL_THUNK_KERNEL &&
            !(find_kernel(&thunk->kernel, made->module, &made->kernels[i], of) &&
              allow_shared_memory(made->kernels[i], thunk->kernel.shared_bytes, of)))
            return false;
    }
    return true;
}

static bool resolve_constant(const vl_plan *plan, size_t i, CUcontext context, CUstream stream,
                             resolution *made, first_error *of) {
    const vl_constant *constant = &plan->constants[i];
    const bool is_mapped = constant->allocation != VL_NO_ALLOCATION;
    const int64_t needed = is_mapped ? plan->allocations[constant->allocation].bytes : 0;
    CUdeviceptr address = 0;
    size_t room = 0;
    const CUresult lookup = made->module
                                ? cuModuleGetGlobal(&address, &room, made->module, constant->symbol)
                                : CUDA_ERROR_NOT_FOUND;
    const bool is_variable = lookup != CUDA_ERROR_NOT_FOUND;
    if (is_variable && !cuda_succeeded(of, lookup, "cuModuleGetGlobal")) return false;
    if (!is_variable && !(room = constant->bytes))
        return INVALID(of, "constants[%zu]: the module has no '%s', so give it content", i,
                       constant->symbol);
    if (constant->bytes > room)
        return INVALID(of, "constants[%zu]: '%s' has %zu bytes, too few for the %zu of its content",
                       i, constant->symbol, room, constant->bytes);
    if ((size_t)needed > room)
        return INVALID(
            of, "constants[%zu]: '%s' has %zu bytes, too few for the %" PRId64 " of its allocation",
            i, constant->symbol, room, needed);
    if (!is_variable)
        made->shares[i] = share_constant(context, constant, stream, &address, of);
    else if (constant->bytes)
        upload(address, constant, stream, of);
    if (is_mapped)
        made->map[made->map_count++] =
            (vl_resolved_constant){constant->allocation, (void *)address};
    return is_ok(of);
}

/* On a stream of their own, uploads wait for none of the caller's work while locks are held. */
static bool resolve_constants(const vl_plan *plan, CUcontext context, resolution *made,
                              first_error *of) {
    CUstream stream = NULL;
    if (!plan->constant_count) return true;
    if (!CUDA(of, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) return false;
    for (size_t i = 0; i < plan->constant_count && is_ok(of); i++)
        resolve_constant(plan, i, context, stream, made, of);
    CUDA(of, cuStreamDestroy, stream);
    return is_ok(of);
}

void undo_resolution(const vl_executable *executable, resolution *made, first_error *of) {
    for (size_t i = 0; made->shares && i < executable->plan.constant_count; i++) {
        if (made->shares[i]) unshare_constant(made->shares[i], of);
    }
    if (made->module) CUDA(of, cuModuleUnload, made->module);
    arena_free(made->memory);
    *made = (resolution){0};
}

static void resolve_afresh(const vl_executable *executable, residence *home, first_error *of) {
    const vl_plan *plan = &executable->plan;
    resolution *made = &home->resolved;
    arena *in = &made->memory;
    in->host = executable->memory.host;
    made->kernels =
        (CUfunction *)arena_allocate(in, executable->layout.step_count, sizeof(void *), of);
    made->shares = (shared_constant **)arena_allocate(in, plan->constant_count, sizeof(void *), of);
    made->map = arena_allocate(in, plan->constant_count, sizeof *made->map, of);
    if (!(is_ok(of) && load_module(plan, made, of) && find_kernels(&executable->layout, made, of) &&
          resolve_constants(plan, home->context, made, of)))
        undo_resolution(executable, made, of);
}

bool resolve(const vl_executable *executable, residence *home, first_error *of) {
    pthread_mutex_lock(&home->lock);
    if (!home->resolved.map) resolve_afresh(executable, home, of);
    pthread_mutex_unlock(&home->lock);
    return is_ok(of);
}

vl_status vl_executable_resolve(vl_executable *executable, void *stream,
                                const vl_resolved_constant **map, size_t *count, vl_error *error) {
    first_error of = {0};
    visit stay;
    residence *home =
        enter_context_of(&stay, stream, &of) ? find_residence(executable, stay.context, &of) : NULL;
    if (home && resolve(executable, home, &of)) {
        *map = home->resolved.map;
        *count = home->resolved.map_count;
    }
    leave_context(&stay, &of);
    return conclude(&of, error);
}
