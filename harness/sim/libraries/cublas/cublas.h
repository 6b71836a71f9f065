/* What cuBLAS and cuBLASLt have in common. The names and numbers are NVIDIA's. */
#ifndef VL_CUBLAS_H
#define VL_CUBLAS_H

#include "sim/libraries/common/library.h"

enum {
    CUBLAS_STATUS_SUCCESS = 0,
    CUBLAS_STATUS_NOT_INITIALIZED = 1,
    CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7,
    CUBLAS_STATUS_ARCH_MISMATCH = 8,
    CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13,
    CUBLAS_STATUS_INTERNAL_ERROR = 14,
    CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16
};
enum { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1, CUBLAS_OP_C = 2 };
enum { CUBLAS_FILL_MODE_LOWER = 0, CUBLAS_FILL_MODE_UPPER = 1, CUBLAS_FILL_MODE_FULL = 2 };
enum { CUBLAS_DIAG_NON_UNIT = 0, CUBLAS_DIAG_UNIT = 1 };
enum { CUBLAS_SIDE_LEFT = 0, CUBLAS_SIDE_RIGHT = 1 };
enum { CUBLAS_POINTER_MODE_HOST = 0, CUBLAS_POINTER_MODE_DEVICE = 1 };
enum {
    CUBLAS_COMPUTE_16F = 64,
    CUBLAS_COMPUTE_16F_PEDANTIC = 65,
    CUBLAS_COMPUTE_32I = 72,
    CUBLAS_COMPUTE_32I_PEDANTIC = 73,
};

static inline bool is_op(int op) { return op >= CUBLAS_OP_N && op <= CUBLAS_OP_C; }
/* A side, a triangle or a kind of diagonal. */
static inline bool is_flag(int flag) { return flag == 0 || flag == 1; }

#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) return CUBLAS_STATUS_##status;                                           \
    } while (0)

/* identity.c */
const char *blas_status_name(int status);
const char *blas_status_text(int status);
vl_version blas_version(void);
size_t blas_version_number(void);
size_t blas_runtime_version(void);

#endif
