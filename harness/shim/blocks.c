/* Acquiring and giving back resources, and the three plain ways to allocate. */
#include "shim.h"

#include "base/util.h"

CUresult shim_prepare(vl_event *event, vl_kind kind, vl_resource *resource) {
    /* Not an allocation: runtimes differ in whether they pass such a request on at all. */
    if (!event->bytes && kind != VL_KIND_ARRAY) event->point = VL_POINT_NONE;
    CUresult result = shim_admit(event);
    if (result != CUDA_SUCCESS) return result;
    shim_learn_devices();
    *resource =
        (vl_resource){.kind = (uint8_t)kind, .bytes = event->bytes, .device = event->device};
    if (kind != VL_KIND_PHYSICAL) resource->context = shim_current_context();
    if (event->point == VL_POINT_HOST_ALLOC || event->point == VL_POINT_NONE) resource->device = -1;
    return vl_ledger_prepare(event, resource) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult shim_commit(vl_event *event, vl_resource *resource, CUresult result, uint64_t key) {
    if (result != CUDA_SUCCESS) {
        vl_ledger_cancel(resource);
        return result;
    }
    resource->key = key;
    if (!vl_ledger_commit(event, resource)) return CUDA_ERROR_OUT_OF_MEMORY;
    event->handle = key;
    return CUDA_SUCCESS;
}

static CUresult refuse(CUresult result, CUdeviceptr *address) {
    *address = 0;
    return result;
}

static CUresult commit_block(vl_event *event, vl_resource *block, CUresult result,
                             CUdeviceptr *address) {
    CUresult outcome = shim_commit(event, block, result, result == CUDA_SUCCESS ? *address : 0);
    if (outcome == result) return result;
    driver.cuMemFree_v2(*address);
    return refuse(outcome, address);
}

CUresult shim_allocate(vl_event *event, REAL(cuMemAlloc_v2), CUdeviceptr *address) {
    vl_resource block;
    if (!address) return real(address, event->bytes);
    CUresult result = shim_prepare(event, VL_KIND_DEVICE, &block);
    if (result != CUDA_SUCCESS) return refuse(result, address);
    return commit_block(event, &block, real(address, event->bytes), address);
}

CUresult shim_allocate_managed(vl_event *event, REAL(cuMemAllocManaged), CUdeviceptr *address) {
    vl_resource block;
    unsigned flags = (unsigned)event->detail;
    if (!address || !event->bytes) return real(address, event->bytes, flags);
    CUresult result = shim_prepare(event, VL_KIND_MANAGED, &block);
    if (result != CUDA_SUCCESS) return refuse(result, address);
    return commit_block(event, &block, real(address, event->bytes, flags), address);
}

CUresult shim_allocate_pitched(vl_event *event, REAL(cuMemAllocPitch_v2), CUdeviceptr *address,
                               size_t *pitch, size_t width, size_t height, unsigned element_bytes) {
    vl_resource block;
    if (!address || !pitch) return real(address, pitch, width, height, element_bytes);
    event->bytes = vl_multiply(vl_round_up(width, VL_SMALL_STRIDE), height);
    CUresult result = shim_prepare(event, VL_KIND_DEVICE, &block);
    if (result != CUDA_SUCCESS) return refuse(result, address);
    result = real(address, pitch, width, height, element_bytes);
    if (result == CUDA_SUCCESS && *pitch * height != event->bytes) {
        /* This card pads rows differently: charge what it really took. */
        vl_ledger_cancel(&block);
        block.bytes = event->bytes = *pitch * height;
        if (!vl_ledger_prepare(event, &block)) {
            driver.cuMemFree_v2(*address);
            return refuse(CUDA_ERROR_OUT_OF_MEMORY, address);
        }
    }
    return commit_block(event, &block, result, address);
}

CUresult shim_note_made(vl_event *event, vl_kind kind, uint64_t key) {
    vl_resource resource = {.kind = (uint8_t)kind, .bytes = event->bytes, .device = -1};
    if (!key) return CUDA_SUCCESS; /* zero bytes of pinned memory */
    if (kind == VL_KIND_EVENT || kind == VL_KIND_STREAM) resource.device = event->device;
    if (kind != VL_KIND_RESERVATION) resource.context = shim_current_context();
    return shim_commit(event, &resource, CUDA_SUCCESS, key);
}

CUresult shim_begin_free(vl_event *event, vl_kind kind, vl_resource *resource) {
    if (!event->handle) event->point = VL_POINT_NONE;
    resource->key = 0;
    /* With very many blocks, the ledger and the model would each wait for memory in turn. */
    if (driver.expect_free && vl_ledger_prefetch(kind, event->handle))
        driver.expect_free(event->handle);
    /* Rules may select a free by its size or device, which only the ledger knows. */
    if (vl_gate_is_watching(event->point) && vl_ledger_find(kind, event->handle, resource)) {
        event->bytes = resource->bytes;
        event->device = resource->device;
    }
    CUresult result = vl_gate_is_open(event->point) ? CUDA_SUCCESS : shim_admit(event);
    if (result == CUDA_SUCCESS && !vl_ledger_detach(kind, event->handle, resource))
        resource->key = 0;
    return result;
}

CUresult shim_end_free(vl_event *event, vl_kind kind, const vl_resource *resource,
                       CUresult result) {
    if (result == CUDA_SUCCESS && resource->key) {
        vl_ledger_retire(event, resource);
        if (resource->kind == VL_KIND_POOLED) shim_pool_block_freed(event, resource);
    } else if (resource->key) {
        vl_ledger_reattach(resource);
    }
    /* Only the driver's rejection makes misuse: it also takes pointers that we never saw made,
     * such as imported ones. */
    bool rejected = result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_HANDLE ||
                    result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED ||
                    result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (rejected && event->handle && !resource->key) vl_ledger_diagnose_free(event, kind);
    return result;
}
