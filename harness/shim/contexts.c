/* Which device a call is for, what the device's memory looks like, and what dies with a context. */
#include "shim.h"

#include "core/facts.h"
#include "core/limit.h"
#include "core/process.h"

static _Atomic uint64_t primary_contexts[VL_MAX_DEVICES];

VL_THREAD_LOCAL bool shim_has_context;

int shim_current_device(void) {
    CUdevice device = -1;
    return driver.cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : -1;
}

uint64_t shim_current_context(void) {
    CUcontext context = NULL;
    driver.cuCtxGetCurrent(&context);
    return (uintptr_t)context;
}

int shim_stream_device(CUstream stream) {
    CUcontext context = NULL;
    const bool is_only_device = vl_self.devices[0] && !vl_self.devices[1];
    if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
        if (is_only_device && shim_has_context) return 0;
        const int device = shim_current_device();
        shim_has_context = device >= 0;
        return device;
    }
    if (is_only_device) return 0;
    if (driver.cuStreamGetCtx(stream, &context) != CUDA_SUCCESS) return -1;
    for (int device = 0; device < VL_MAX_DEVICES && vl_self.devices[device]; device++) {
        if (primary_contexts[device] == (uintptr_t)context) return device;
    }
    if (driver.cuCtxPushCurrent_v2(context) != CUDA_SUCCESS) return -1;
    int device = shim_current_device();
    driver.cuCtxPopCurrent_v2(&context);
    return device;
}

CUresult shim_total_memory(CUresult result, size_t *bytes, CUdevice device) {
    uint64_t unused = 0;
    if (result != CUDA_SUCCESS) return result;
    shim_learn_devices();
    vl_limit_apply(device, &unused, bytes);
    return result;
}

CUresult shim_memory_info(vl_event *event, REAL(cuMemGetInfo_v2), size_t *free_bytes,
                          size_t *total) {
    size_t free_now = 0, total_now = 0;
    CUresult result = shim_admit(event);
    if (result == CUDA_SUCCESS) result = shim_after_sync(real(&free_now, &total_now));
    if (result != CUDA_SUCCESS) return result;
    shim_learn_devices();
    vl_the_session->size_queries++;
    vl_limit_apply(event->device, &free_now, &total_now);
    if (free_bytes) *free_bytes = free_now;
    if (total) *total = total_now;
    return result;
}

/* Enters a context that the driver has just made or retained; false if the limit refuses it. */
static bool charge_context(vl_event *event, CUcontext context) {
    vl_resource resource = {.kind = VL_KIND_CONTEXT,
                            .key = (uintptr_t)context,
                            .context = (uintptr_t)context,
                            .bytes = vl_the_session->context_cost,
                            .device = event->device};
    vl_resource known;
    shim_learn_devices();
    event->handle = resource.key;
    if (vl_ledger_find(VL_KIND_CONTEXT, resource.key, &known)) return true;
    vl_the_session->contexts++;
    event->bytes = resource.bytes;
    if (!vl_ledger_prepare(event, &resource)) return false;
    /* Of threads that retain a new primary context together, one pays. */
    static pthread_mutex_t first_use = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_use);
    const bool is_new = !vl_ledger_find(VL_KIND_CONTEXT, resource.key, &known);
    if (is_new)
        vl_ledger_commit(event, &resource);
    else
        vl_ledger_cancel(&resource);
    pthread_mutex_unlock(&first_use);
    if (is_new) vl_facts_note_context(event->device);
    return true;
}

CUresult shim_retain_primary(vl_event *event, REAL(cuDevicePrimaryCtxRetain), CUcontext *context,
                             CUdevice device) {
    CUresult result = shim_admit(event);
    if (result == CUDA_SUCCESS) result = real(context, device);
    if (result != CUDA_SUCCESS || device >= VL_MAX_DEVICES) return result;
    primary_contexts[device] = (uintptr_t)*context;
    if (charge_context(event, *context)) return CUDA_SUCCESS;
    driver.cuDevicePrimaryCtxRelease_v2(device);
    *context = NULL;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult shim_note_context(vl_event *event, CUresult result, CUcontext *context) {
    if (result != CUDA_SUCCESS || charge_context(event, *context)) return result;
    driver.cuCtxDestroy_v2(*context);
    *context = NULL;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult after_teardown(uint64_t context, bool abandoned) {
    if (context) vl_ledger_drop_context(context, abandoned);
    return shim_after_sync(CUDA_SUCCESS);
}

/* A runtime releases its context as the process exits. What goes with it was never freed. */
CUresult shim_release_primary(CUresult (*real)(CUdevice), CUdevice device) {
    unsigned flags = 0;
    int active = 1;
    CUresult result = real(device);
    if (result != CUDA_SUCCESS || device >= VL_MAX_DEVICES) return result;
    driver.cuDevicePrimaryCtxGetState(device, &flags, &active);
    return active ? result : after_teardown(primary_contexts[device], true);
}

CUresult shim_reset_primary(vl_event *event, CUresult (*real)(CUdevice), CUdevice device) {
    CUresult result = shim_admit(event);
    if (result == CUDA_SUCCESS) result = real(device);
    if (result != CUDA_SUCCESS || device >= VL_MAX_DEVICES) return result;
    return after_teardown(primary_contexts[device], false);
}

CUresult shim_destroy_context(vl_event *event, CUresult (*real)(CUcontext), CUcontext context) {
    CUresult result = shim_admit(event);
    if (result == CUDA_SUCCESS) result = real(context);
    return result == CUDA_SUCCESS ? after_teardown((uintptr_t)context, false) : result;
}
