#ifndef VL_CUBLAS_HANDLE_H
#define VL_CUBLAS_HANDLE_H

#include "cublas.h"
#include "sim/libraries/common/routines.h"

typedef struct blas_handle {
    vl_holdings held;
    CUstream stream;
    CUdeviceptr results; /* where a result waits to be copied to the host */
    int pointer_mode, atomics_mode, math_mode, multiprocessor_target;
    int emulation_strategy, special_values, mantissa_control, mantissa_bits, mantissa_offset;
    int *mantissa_bits_used;
} blas_handle;

bool is_blas_handle(const blas_handle *h);

#define ENTER(h) REQUIRE(is_blas_handle(h), NOT_INITIALIZED)

#endif
