#ifndef VL_CUBLAS_HANDLE_H
#define VL_CUBLAS_HANDLE_H

#include "cublas.h"
#include "sim/libraries/common/dense_jobs.h"

typedef struct blas_handle {
    vl_holdings held;
    CUstream stream;
    int pointer_mode, atomics_mode, math_mode, multiprocessor_target;
    int emulation_strategy, special_values, mantissa_control, mantissa_bits, mantissa_offset;
    int *mantissa_bits_used;
} blas_handle;

bool is_blas_handle(const blas_handle *h);

/* Returns a status. */
int run(const blas_handle *h, const job *work);

/* These lie where the handle's pointer mode says. */
operand blas_scalar(const blas_handle *h, const void *address, int type);
operand blas_result(const blas_handle *h, void *address, int type);

#define ENTER(h) REQUIRE(is_blas_handle(h), NOT_INITIALIZED)

#endif
