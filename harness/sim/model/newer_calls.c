/* Calls from after CUDA 13.0 that only add hints to older ones. */
#include "model.h"

enum { LAST_SYNC_MODE = 1 };

static CUstream or_per_thread(CUstream stream) { return stream ? stream : CU_STREAM_PER_THREAD; }

CUresult cuLaunchHostFunc_v2(CUstream stream, CUhostFn function, void *data, unsigned sync_mode) {
    REQUIRE(sync_mode <= LAST_SYNC_MODE, INVALID_VALUE);
    return cuLaunchHostFunc(stream, function, data);
}

CUresult cuLaunchHostFunc_v2_ptsz(CUstream stream, CUhostFn function, void *data,
                                  unsigned sync_mode) {
    return cuLaunchHostFunc_v2(or_per_thread(stream), function, data, sync_mode);
}

CUresult cuMemcpyWithAttributesAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                                     CUmemcpyAttributes *attributes, CUstream stream) {
    REQUIRE(attributes, INVALID_VALUE);
    /* The other orders let the caller reuse the source early, which the model does not follow. */
    if (attributes->srcAccessOrder != CU_MEMCPY_SRC_ACCESS_ORDER_STREAM)
        return (CUresult)vl_model_unimplemented("copies that read outside their stream's order");
    return cuMemcpyAsync(to, from, bytes, stream);
}

CUresult cuMemcpyWithAttributesAsync_ptsz(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                                          CUmemcpyAttributes *attributes, CUstream stream) {
    return cuMemcpyWithAttributesAsync(to, from, bytes, attributes, or_per_thread(stream));
}
