/* The dense half of cuSOLVER. The names and numbers are NVIDIA's. */
#ifndef VL_CUSOLVER_H
#define VL_CUSOLVER_H

#include "sim/libraries/common/dense_jobs.h"

enum {
    CUSOLVER_STATUS_SUCCESS = 0,
    CUSOLVER_STATUS_NOT_INITIALIZED = 1,
    CUSOLVER_STATUS_ALLOC_FAILED = 2,
    CUSOLVER_STATUS_INVALID_VALUE = 3,
    CUSOLVER_STATUS_EXECUTION_FAILED = 6,
    CUSOLVER_STATUS_INTERNAL_ERROR = 7,
    CUSOLVER_STATUS_NOT_SUPPORTED = 9
};
enum { CUBLAS_FILL_MODE_UPPER = 1, CUBLAS_SIDE_LEFT = 0 };

#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) return CUSOLVER_STATUS_##status;                                         \
    } while (0)

typedef struct solver {
    vl_holdings held;
    CUstream stream;
    int deterministic_mode, math_mode, emulation_strategy;
} solver;

/* Checks the handle and the operands' shapes. Returns a status. */
int run(const solver *h, job work);
int run_batch(const solver *h, int64_t batch, job work);

/* Runs a call that is never computed, and so only names its operands. */
#define SKIP(...) run(h, (job){r->name, .operands = {__VA_ARGS__}})

/* The routines whose names start with X take 64-bit pivots, and types in place of a letter. */
static inline int pivot_type(const routine *r) { return r->variant[0] ? CUDA_R_32I : CUDA_R_64I; }

static inline operand half_of(structure kind, int uplo, const void *a, int type, int64_t n,
                              int64_t lda) {
    return triangle(kind, uplo == CUBLAS_FILL_MODE_UPPER, matrix_at(a, type, n, n, lda));
}

static inline operand output(void *address, int type, int64_t length) {
    return written(array_at(address, type, length));
}

#endif
