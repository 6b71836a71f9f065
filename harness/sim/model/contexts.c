/* Contexts, and each thread's stack of them. */
#include "overheads.h"
#include "streams.h"

#include <string.h>

enum { DEEPEST_STACK = 32 };

static VL_THREAD_LOCAL CUcontext stack[DEEPEST_STACK];
static VL_THREAD_LOCAL int depth;

static CUresult find_context(CUcontext handle, context **found) {
    if (!handle) return current_context(found);
    *found = object_of(HANDLE_CONTEXT, handle);
    REQUIRE(*found, INVALID_CONTEXT);
    return CUDA_SUCCESS;
}

CUresult current_context(context **found) {
    REQUIRE(depth, INVALID_CONTEXT);
    *found = object_of(HANDLE_CONTEXT, stack[depth - 1]);
    REQUIRE(*found && (*found)->active, CONTEXT_IS_DESTROYED);
    return CUDA_SUCCESS;
}

static context *new_context(device *on) {
    context *made = NEW(context);
    made->device = on;
    made->next = on->contexts;
    on->contexts = made;
    made->handle = open_handle(HANDLE_CONTEXT, made);
    return made;
}

enum { USUAL_PENDING_LAUNCHES = 2048 };

static CUresult activate(context *idle) {
    if (idle->active) return CUDA_SUCCESS;
    memset(idle->limits, 0, sizeof idle->limits);
    idle->limits[CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * VL_MIB;
    idle->limits[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = USUAL_PENDING_LAUNCHES;
    idle->limits[CU_LIMIT_PRINTF_FIFO_SIZE] =
        64 * VL_KIB * (size_t)device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    TRY(charge_context(idle));
    idle->active = true;
    idle->peers = 0;
    return CUDA_SUCCESS;
}

static void deactivate(context *dying) {
    if (!dying->active) return;
    synchronize_context(dying);
    dying->active = false;
    destroy_streams_of(dying);
    destroy_events_of(dying);
    destroy_arrays_of(dying);
    destroy_variables_of(dying);
    destroy_blocks_of(dying);
    refund_context(dying);
}

static void destroy_context(context *dying) {
    close_handle(dying->handle, false);
    deactivate(dying);
    context **link = &dying->device->contexts;
    while (*link != dying) link = &(*link)->next;
    *link = dying->next;
    free(dying);
}

static CUresult find_primary(CUdevice ordinal, context **primary) {
    device *on = NULL;
    TRY(find_device(ordinal, &on));
    if (!on->primary) on->primary = new_context(on);
    *primary = on->primary;
    return CUDA_SUCCESS;
}

#define ENTER_PRIMARY(ordinal)                                                                     \
    ENTER();                                                                                       \
    context *primary = NULL;                                                                       \
    TRY(find_primary(ordinal, &primary))

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice ordinal) {
    ENTER_PRIMARY(ordinal);
    REQUIRE(handle, INVALID_VALUE);
    TRY(activate(primary));
    primary->device->primary_references++;
    *handle = primary->handle;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice ordinal) {
    ENTER_PRIMARY(ordinal);
    REQUIRE(primary->device->primary_references, INVALID_CONTEXT);
    if (--primary->device->primary_references == 0) deactivate(primary);
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);

CUresult cuDevicePrimaryCtxReset_v2(CUdevice ordinal) {
    ENTER_PRIMARY(ordinal);
    deactivate(primary);
    primary->flags = 0;
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active) {
    ENTER_PRIMARY(ordinal);
    REQUIRE(flags && active, INVALID_VALUE);
    *flags = primary->flags;
    *active = primary->active;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice ordinal, unsigned flags) {
    ENTER_PRIMARY(ordinal);
    REQUIRE(!(flags & ~(unsigned)CU_CTX_FLAGS_MASK), INVALID_VALUE);
    primary->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice ordinal) {
    ENTER();
    device *on = NULL;
    REQUIRE(handle && !(flags & ~(unsigned)CU_CTX_FLAGS_MASK), INVALID_VALUE);
    TRY(find_device(ordinal, &on));
    REQUIRE(depth < DEEPEST_STACK, OUT_OF_MEMORY);
    context *made = new_context(on);
    made->flags = flags;
    if (activate(made) != CUDA_SUCCESS) {
        destroy_context(made);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *handle = stack[depth++] = made->handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinity, int count, unsigned flags,
                        CUdevice ordinal) {
    if (affinity && count) return (CUresult)vl_model_unimplemented("cuCtxCreate with an affinity");
    return cuCtxCreate_v2(handle, flags, ordinal);
}

CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *settings, unsigned flags,
                        CUdevice ordinal) {
    return cuCtxCreate_v3(handle, settings ? settings->execAffinityParams : NULL,
                          settings ? settings->numExecAffinityParams : 0, flags, ordinal);
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
    ENTER();
    context *dying = NULL;
    REQUIRE(handle, INVALID_VALUE);
    TRY(find_context(handle, &dying));
    REQUIRE(dying != dying->device->primary, INVALID_CONTEXT);
    destroy_context(dying);
    if (depth && stack[depth - 1] == handle) depth--;
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuCtxDestroy, cuCtxDestroy_v2);

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
    ENTER();
    REQUIRE(handle, INVALID_VALUE);
    REQUIRE(object_of(HANDLE_CONTEXT, handle), INVALID_CONTEXT);
    REQUIRE(depth < DEEPEST_STACK, OUT_OF_MEMORY);
    stack[depth++] = handle;
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuCtxPushCurrent, cuCtxPushCurrent_v2);

CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
    ENTER();
    REQUIRE(depth, INVALID_CONTEXT);
    depth--;
    if (handle) *handle = stack[depth];
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuCtxPopCurrent, cuCtxPopCurrent_v2);

CUresult cuCtxSetCurrent(CUcontext handle) {
    ENTER();
    REQUIRE(!handle || object_of(HANDLE_CONTEXT, handle), INVALID_CONTEXT);
    if (depth) depth--;
    if (handle) stack[depth++] = handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
    TRY(driver_state_now());
    REQUIRE(handle, INVALID_VALUE);
    *handle = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *ordinal, CUcontext handle) {
    ENTER();
    context *found = NULL;
    REQUIRE(ordinal, INVALID_VALUE);
    TRY(find_context(handle, &found));
    *ordinal = found->device->ordinal;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *ordinal) { return cuCtxGetDevice_v2(ordinal, NULL); }

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
    ENTER();
    context *found = NULL;
    REQUIRE(id, INVALID_VALUE);
    TRY(find_context(handle, &found));
    *id = (uintptr_t)found->handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned *version) {
    ENTER();
    context *found = NULL;
    REQUIRE(version, INVALID_VALUE);
    TRY(find_context(handle, &found));
    *version = 3020;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags) {
    ENTER_CONTEXT();
    REQUIRE(flags, INVALID_VALUE);
    *flags = context->flags | CU_CTX_MAP_HOST;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
    ENTER_CONTEXT();
    REQUIRE(value && limit < CU_LIMIT_MAX, INVALID_VALUE);
    *value = context->limits[limit];
    return CUDA_SUCCESS;
}

/* What an H200 takes for the launches that kernels may have pending, beyond the usual number. */
static int64_t pending_launch_bytes(uint64_t count) {
    const uint64_t bytes = vl_subtract(vl_min(count, UINT32_MAX), USUAL_PENDING_LAUNCHES) * 9424;
    return (int64_t)(bytes - bytes % VL_PAGE_BYTES);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    ENTER_CONTEXT();
    REQUIRE(limit < CU_LIMIT_MAX, INVALID_VALUE);
    if (limit == CU_LIMIT_STACK_SIZE) return charge_stack(context, value);
    if (limit == CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT)
        TRY(charge_variables(context, pending_launch_bytes(value) -
                                          pending_launch_bytes(context->limits[limit])));
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
    ENTER();
    context *found = NULL;
    TRY(find_context(handle, &found));
    TRY(forbid_while_capturing_in(found));
    synchronize_context(found);
    release_pool_memory();
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) { return cuCtxSynchronize_v2(NULL); }

static CUresult set_peer_access(CUcontext peer_handle, bool enabled) {
    ENTER_CONTEXT();
    struct context *peer = object_of(HANDLE_CONTEXT, peer_handle);
    REQUIRE(peer, INVALID_CONTEXT);
    REQUIRE(!enabled || (peer->device != context->device && !machine.lacks_peer_access),
            PEER_ACCESS_UNSUPPORTED);
    uint32_t bit = 1U << peer->device->ordinal;
    REQUIRE(!enabled || !(context->peers & bit), PEER_ACCESS_ALREADY_ENABLED);
    REQUIRE(enabled || context->peers & bit, PEER_ACCESS_NOT_ENABLED);
    context->peers ^= bit;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    return flags ? CUDA_ERROR_INVALID_VALUE : set_peer_access(peer, true);
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) { return set_peer_access(peer, false); }
