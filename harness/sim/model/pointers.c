/* Questions about an address. */
#include "memory.h"

#define ANSWER(type, value) (*(type *)data = (type)(value), CUDA_SUCCESS)

/* An unknown address reads as `nothing`. */
static CUresult answer(const block *of, CUpointer_attribute attribute, CUdeviceptr address,
                       void *data) {
    bool is_host = of->kind == BLOCK_PINNED || of->kind == BLOCK_REGISTERED;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return ANSWER(CUcontext, of->context ? of->context->handle : NULL);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return ANSWER(unsigned, !of->bytes ? 0
                                : is_host  ? CU_MEMORYTYPE_HOST
                                           : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return ANSWER(CUdeviceptr, of->bytes ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return ANSWER(uintptr_t, is_host || of->kind == BLOCK_MANAGED || !of->bytes ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return ANSWER(unsigned, 0);
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return ANSWER(unsigned long long, of->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return ANSWER(unsigned, of->kind == BLOCK_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return ANSWER(int, of->device ? of->device->ordinal : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return ANSWER(unsigned, of->bytes && of->kind == BLOCK_DEVICE);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return ANSWER(CUdeviceptr, of->address);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return ANSWER(size_t, of->bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED: return ANSWER(unsigned, of->bytes != 0);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return ANSWER(CUmemoryPool, of->kind == BLOCK_POOLED ? pool_handle(of->pool) : NULL);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
        return ANSWER(unsigned, of->kind == BLOCK_MAPPING ? handle_types_of(of->physical) : 0);
    default: return (CUresult)vl_model_unimplemented("this attribute of cuPointerGetAttribute");
    }
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
    ENTER();
    const block *found = block_at(address);
    REQUIRE(data && found, INVALID_VALUE);
    TRY(answer(found, attribute, address, data));
    REQUIRE(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || *(void **)data, INVALID_VALUE);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr address) {
    static const block nothing;
    ENTER();
    REQUIRE(count && attributes && data, INVALID_VALUE);
    const block *found = block_at(address);
    for (unsigned i = 0; i < count; i++)
        TRY(answer(found ? found : &nothing, attributes[i], address, data[i]));
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address) {
    ENTER_CONTEXT();
    const block *found = block_at(address);
    REQUIRE(found && (found->kind != BLOCK_MAPPING || found->readers), NOT_FOUND);
    if (base) *base = found->address;
    if (bytes) *bytes = found->bytes;
    return CUDA_SUCCESS;
}
