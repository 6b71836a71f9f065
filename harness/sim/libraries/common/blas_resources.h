#ifndef VL_BLAS_RESOURCES_H
#define VL_BLAS_RESOURCES_H

#include "library.h"

/* What a cuBLAS handle takes, in order; cuSOLVER's handle holds one too. The last block is two
 * workspaces, of the size that cuBLAS's manual gives for the architecture. */
static inline CUresult hold_blas_resources(vl_holdings *held) {
    const int capability = vl_library_compute_capability();
    const size_t workspace = (capability / 10 == 9 || capability / 10 == 10 ? 32 : 4) * VL_MIB;
    const struct {
        size_t bytes;
        int events;
    } steps[] = {{VL_KIB, 8}, {128 * VL_KIB, 8}, {2 * workspace, 2}};
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < VL_COUNT(steps) && !result; i++) {
        result = vl_hold_device_memory(held, steps[i].bytes, NULL);
        if (!result) result = vl_hold_events(held, steps[i].events);
    }
    return result;
}

#endif
