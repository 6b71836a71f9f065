#include <vramlab/direct.h>

#include "support/cuda_calls.h"

#include <stdlib.h>

enum { HOST_ALIGNMENT = 4096 };

static vl_status allocate_here(size_t bytes, void **pointer, vl_error *error) {
    size_t free_bytes = 0, total = 0;
    int device = 0;
    vl_status status = vl_cuda_malloc(bytes, pointer, error);
    if (status != VL_ERR_OOM) return status;
    if (cudaGetDevice(&device) != cudaSuccess ||
        cudaMemGetInfo(&free_bytes, &total) != cudaSuccess) {
        cudaGetLastError();
        return status;
    }
    vl_report(error, status, "out of memory on device %d: %zu bytes requested, %zu used, %zu free",
              device, bytes, total - free_bytes, free_bytes);
    error->native = cudaErrorMemoryAllocation;
    return status;
}

static vl_status allocate_pinned(size_t bytes, void **pointer, vl_error *error) {
    const cudaError_t native = cudaHostAlloc(pointer, bytes, cudaHostAllocPortable);
    if (native == cudaSuccess) return VL_OK;
    const vl_status status = vl_report_cuda(error, native, "cudaHostAlloc");
    return native == cudaErrorMemoryAllocation ? VL_ERR_OOM : status;
}

static vl_status free_pinned(void *pointer, vl_error *error) {
    const cudaError_t native = pointer ? cudaFreeHost(pointer) : cudaSuccess;
    if (native == cudaSuccess) return VL_OK;
    const vl_status status = vl_report_cuda(error, native, "cudaFreeHost");
    return native == cudaErrorCudartUnloading ? VL_OK : status;
}

static vl_status allocate_on_host(const vl_request *request, void **pointer, vl_error *error) {
    if (!request->bytes) return VL_OK;
    if (request->bytes <= PTRDIFF_MAX / 2) {
        if (request->kind == VL_MEMORY_PINNED)
            return allocate_pinned(request->bytes, pointer, error);
        if (posix_memalign(pointer, HOST_ALIGNMENT, request->bytes) == 0) return VL_OK;
    }
    return vl_report(error, VL_ERR_OOM, "the host cannot give %zu bytes", request->bytes);
}

static vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    void *pointer = NULL;
    (void)self;
    if (request->kind != VL_MEMORY_PINNED && request->kind != VL_MEMORY_HOST)
        return vl_allocate_on_device(allocate_here, request, block, error);
    const vl_status status = allocate_on_host(request, &pointer, error);
    if (status == VL_OK) *block = (vl_block){.pointer = pointer, .bytes = request->bytes};
    return status;
}

static vl_status deallocate(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    (void)self;
    if (request->kind == VL_MEMORY_DEVICE) return vl_cuda_free(block->pointer, error);
    if (request->kind == VL_MEMORY_PINNED) return free_pinned(block->pointer, error);
    free(block->pointer);
    return VL_OK;
}

const vl_allocator_ops *vl_direct_ops(void) {
    static const vl_allocator_ops ops = {.struct_size = sizeof ops,
                                         .abi_version = VL_ALLOCATOR_ABI_VERSION,
                                         .name = "direct",
                                         .create = vl_create_stateless,
                                         .destroy = vl_destroy_stateless,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .capabilities =
                                             VL_CAP_THREADS | VL_CAP_MULTI_DEVICE | VL_CAP_PINNED,
                                         .contract = "direct"};
    return &ops;
}
