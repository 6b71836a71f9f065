/* The driver, opened on first use, so that the library still loads on a machine that has none. */
#ifndef VL_POOL_DRIVER_H
#define VL_POOL_DRIVER_H

#include <cuda.h>
#include <vramlab/status.h>

// clang-format off
#define POOL_DRIVER_CALLS(X) \
    X(cuCtxGetCurrent) \
    X(cuCtxSetCurrent) \
    X(cuCtxSynchronize) \
    X(cuDeviceCanAccessPeer) \
    X(cuDeviceGetAttribute) \
    X(cuDeviceGetCount) \
    X(cuDevicePrimaryCtxRelease) \
    X(cuDevicePrimaryCtxRetain) \
    X(cuDeviceTotalMem) \
    X(cuEventCreate) \
    X(cuEventDestroy) \
    X(cuEventQuery) \
    X(cuEventRecord) \
    X(cuEventSynchronize) \
    X(cuGetErrorName) \
    X(cuGraphRetainUserObject) \
    X(cuInit) \
    X(cuMemAddressFree) \
    X(cuMemAddressReserve) \
    X(cuMemCreate) \
    X(cuMemGetAllocationGranularity) \
    X(cuMemGetInfo) \
    X(cuMemHostRegister) \
    X(cuMemHostUnregister) \
    X(cuMemMap) \
    X(cuMemRelease) \
    X(cuMemSetAccess) \
    X(cuMemUnmap) \
    X(cuStreamGetCaptureInfo) \
    X(cuStreamGetCtx) \
    X(cuStreamGetId) \
    X(cuStreamIsCapturing) \
    X(cuStreamQuery) \
    X(cuStreamSynchronize) \
    X(cuThreadExchangeStreamCaptureMode) \
    X(cuUserObjectCreate) \
    X(cuUserObjectRelease)
// clang-format on

#define POOL_DRIVER_ENTRY(name) __typeof__(name) *(name);
extern struct pool_driver {
    POOL_DRIVER_CALLS(POOL_DRIVER_ENTRY)
} driver __asm__("pool_driver");

/* Also starts CUDA. Nothing in the table may be called until this has succeeded once. */
vl_status pool_count_devices(int *count, vl_error *error);

#endif
