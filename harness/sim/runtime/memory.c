/* Allocating, freeing and asking about memory. */
#include "runtime.h"

_Static_assert(sizeof(struct cudaMemPoolProps) == sizeof(CUmemPoolProps), "passed on as it is");
_Static_assert(sizeof(struct cudaMemAccessDesc) == sizeof(CUmemAccessDesc), "passed on as it is");

#define AS_ADDRESS(pointer) ((CUdeviceptr *)(pointer))

/* The driver rejects zero bytes, so the runtime answers for it. */
static int allocate(void **pointer, size_t bytes, bool managed, unsigned flags) {
    REQUIRE(pointer, InvalidValue);
    *pointer = NULL;
    if (!bytes) return 0;
    return (int)(managed ? cuMemAllocManaged(AS_ADDRESS(pointer), bytes, flags)
                         : cuMemAlloc(AS_ADDRESS(pointer), bytes));
}

static int allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t rows) {
    REQUIRE(pointer && pitch, InvalidValue);
    *pointer = NULL;
    *pitch = 0;
    return width && rows ? (int)cuMemAllocPitch(AS_ADDRESS(pointer), pitch, width, rows, 4) : 0;
}

static int allocate_3d(struct cudaPitchedPtr *volume, struct cudaExtent extent) {
    REQUIRE(volume, InvalidValue);
    *volume = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return allocate_pitched(&volume->ptr, &volume->pitch, extent.width,
                            vl_multiply(extent.height, extent.depth));
}

WITH_CONTEXT(cudaMalloc, (void **pointer, size_t bytes), allocate(pointer, bytes, false, 0))
WITH_CONTEXT(cudaMallocManaged, (void **pointer, size_t bytes, unsigned flags),
             allocate(pointer, bytes, true, flags))
WITH_CONTEXT(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
             allocate_pitched(pointer, pitch, width, height))
WITH_CONTEXT(cudaMalloc3D, (struct cudaPitchedPtr * volume, struct cudaExtent extent),
             allocate_3d(volume, extent))
WITH_CONTEXT(cudaFree, (void *pointer), cuMemFree(address_of(pointer)))
WITH_CONTEXT(cudaMemGetInfo, (size_t *free_bytes, size_t *total), cuMemGetInfo(free_bytes, total))

WITH_CONTEXT(cudaMallocHost, (void **pointer, size_t bytes), cuMemHostAlloc(pointer, bytes, 0))
WITH_CONTEXT(cudaHostAlloc, (void **pointer, size_t bytes, unsigned flags),
             cuMemHostAlloc(pointer, bytes, flags))
WITH_CONTEXT(cudaFreeHost, (void *pointer), cuMemFreeHost(pointer))
WITH_CONTEXT(cudaHostRegister, (void *pointer, size_t bytes, unsigned flags),
             cuMemHostRegister(pointer, bytes, flags))
WITH_CONTEXT(cudaHostUnregister, (void *pointer), cuMemHostUnregister(pointer))
WITH_CONTEXT(cudaHostGetFlags, (unsigned *flags, void *pointer), cuMemHostGetFlags(flags, pointer))
WITH_CONTEXT(cudaHostGetDevicePointer, (void **mapped, void *pointer, unsigned flags),
             cuMemHostGetDevicePointer(AS_ADDRESS(mapped), pointer, flags))
WITH_CONTEXT(cudaStreamAttachMemAsync,
             (cudaStream_t stream, void *pointer, size_t bytes, unsigned flags),
             cuStreamAttachMemAsync(meant(stream), address_of(pointer), bytes, flags))

WITH_CONTEXT(cudaMallocAsync, (void **pointer, size_t bytes, cudaStream_t stream),
             cuMemAllocAsync(AS_ADDRESS(pointer), bytes, meant(stream)))
WITH_CONTEXT(cudaMallocFromPoolAsync,
             (void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
             cuMemAllocFromPoolAsync(AS_ADDRESS(pointer), bytes, pool, meant(stream)))
WITH_CONTEXT(cudaFreeAsync, (void *pointer, cudaStream_t stream),
             cuMemFreeAsync(address_of(pointer), meant(stream)))
WITH_CONTEXT(cudaMemPoolCreate, (cudaMemPool_t * pool, const struct cudaMemPoolProps *properties),
             cuMemPoolCreate(pool, (const CUmemPoolProps *)properties))
WITH_CONTEXT(cudaMemPoolDestroy, (cudaMemPool_t pool), cuMemPoolDestroy(pool))
WITH_CONTEXT(cudaMemPoolTrimTo, (cudaMemPool_t pool, size_t keep), cuMemPoolTrimTo(pool, keep))
WITH_CONTEXT(cudaMemPoolGetAttribute,
             (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
             cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, value))
WITH_CONTEXT(cudaMemPoolSetAttribute,
             (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
             cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, value))
WITH_CONTEXT(cudaMemPoolSetAccess,
             (cudaMemPool_t pool, const struct cudaMemAccessDesc *access, size_t count),
             cuMemPoolSetAccess(pool, (const CUmemAccessDesc *)access, count))
WITH_CONTEXT(cudaMemPoolGetAccess,
             (enum cudaMemAccessFlags * flags, cudaMemPool_t pool,
              struct cudaMemLocation *location),
             cuMemPoolGetAccess((CUmemAccess_flags *)flags, pool, (CUmemLocation *)location))
WITH_DRIVER(cudaDeviceGetDefaultMemPool, (cudaMemPool_t * pool, int device),
            cuDeviceGetDefaultMemPool(pool, device))
WITH_DRIVER(cudaDeviceGetMemPool, (cudaMemPool_t * pool, int device),
            cuDeviceGetMemPool(pool, device))
WITH_DRIVER(cudaDeviceSetMemPool, (int device, cudaMemPool_t pool),
            cuDeviceSetMemPool(device, pool))
WITH_DRIVER(cudaMemGetDefaultMemPool,
            (cudaMemPool_t * pool, struct cudaMemLocation *location,
             enum cudaMemAllocationType type),
            cuMemGetDefaultMemPool(pool, (CUmemLocation *)location, (CUmemAllocationType)type))
WITH_DRIVER(cudaMemGetMemPool,
            (cudaMemPool_t * pool, struct cudaMemLocation *location,
             enum cudaMemAllocationType type),
            cuMemGetMemPool(pool, (CUmemLocation *)location, (CUmemAllocationType)type))
WITH_DRIVER(cudaMemSetMemPool,
            (struct cudaMemLocation * location, enum cudaMemAllocationType type,
             cudaMemPool_t pool),
            cuMemSetMemPool((CUmemLocation *)location, (CUmemAllocationType)type, pool))

static int open_shared(void **pointer, cudaIpcMemHandle_t given, unsigned flags) {
    CUipcMemHandle handle;
    memcpy(&handle, &given, sizeof handle);
    return (int)cuIpcOpenMemHandle(AS_ADDRESS(pointer), handle, flags);
}

WITH_CONTEXT(cudaIpcGetMemHandle, (cudaIpcMemHandle_t * handle, void *pointer),
             cuIpcGetMemHandle((CUipcMemHandle *)handle, address_of(pointer)))
WITH_CONTEXT(cudaIpcOpenMemHandle, (void **pointer, cudaIpcMemHandle_t handle, unsigned flags),
             open_shared(pointer, handle, flags))
WITH_CONTEXT(cudaIpcCloseMemHandle, (void *pointer), cuIpcCloseMemHandle(address_of(pointer)))

/* Field by field: CUDA 12's structure is shorter. */
static int get_attributes(struct cudaPointerAttributes *found, const void *pointer) {
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    unsigned type = 0, managed = 0;
    REQUIRE(found, InvalidValue);
    void *answers[] = {&type, &managed, &found->device, (void *)&found->devicePointer,
                       (void *)&found->hostPointer};
    TRY(cuPointerGetAttributes(VL_COUNT(asked), asked, answers, address_of(pointer)));
    found->type = managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    return 0;
}

WITH_DRIVER(cudaPointerGetAttributes, (struct cudaPointerAttributes * found, const void *pointer),
            get_attributes(found, pointer))
WITH_CONTEXT(cudaMemPoolExportToShareableHandle,
             (void *shared, cudaMemPool_t pool, enum cudaMemAllocationHandleType type,
              unsigned flags),
             cuMemPoolExportToShareableHandle(shared, pool, (CUmemAllocationHandleType)type, flags))
WITH_CONTEXT(cudaMemPoolImportFromShareableHandle,
             (cudaMemPool_t * pool, void *shared, enum cudaMemAllocationHandleType type,
              unsigned flags),
             cuMemPoolImportFromShareableHandle(pool, shared, (CUmemAllocationHandleType)type,
                                                flags))
WITH_CONTEXT(cudaMemPoolExportPointer, (struct cudaMemPoolPtrExportData * shared, void *pointer),
             cuMemPoolExportPointer((CUmemPoolPtrExportData *)shared, address_of(pointer)))
WITH_CONTEXT(cudaMemPoolImportPointer,
             (void **pointer, cudaMemPool_t pool, struct cudaMemPoolPtrExportData *shared),
             cuMemPoolImportPointer((CUdeviceptr *)pointer, pool, (CUmemPoolPtrExportData *)shared))
