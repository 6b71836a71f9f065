#include <vramlab/direct.h>

#include "common.h"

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

static vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    (void)self;
    return vl_allocate_on_device(allocate_here, request, block, error);
}

static vl_status deallocate(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    (void)self, (void)request;
    return vl_cuda_free(block->pointer, error);
}

const vl_allocator_ops *vl_direct_ops(void) {
    static const vl_allocator_ops ops = {.struct_size = sizeof ops,
                                         .abi_version = VL_ALLOCATOR_ABI_VERSION,
                                         .name = "direct",
                                         .create = vl_create_stateless,
                                         .destroy = vl_destroy_stateless,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .capabilities = VL_CAP_THREADS | VL_CAP_MULTI_DEVICE};
    return &ops;
}
