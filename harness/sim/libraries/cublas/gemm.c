/* The forms of cuBLAS's general matrix product. */
#include "products.h"

#include <string.h>

typedef struct stored {
    const void *address;
    int type;
    int64_t leading, step;
} stored;

static int gemm(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n, count k,
                int scalar_type, const void *alpha, stored a, stored b, const void *beta, stored c,
                count batch) {
    ENTER(h);
    REQUIRE(is_op(op_a) && is_op(op_b) && m >= 0 && n >= 0 && k >= 0 && batch >= 0, INVALID_VALUE);
    REQUIRE(holds(a.leading, op_a ? k : m) && holds(b.leading, op_b ? n : k) && holds(c.leading, m),
            INVALID_VALUE);
    REQUIRE((alpha && beta) || !m || !n, INVALID_VALUE);
    operand x[] = {strided(a.step, operated_at(op_a, a.address, a.type, m, k, a.leading)),
                   strided(b.step, operated_at(op_b, b.address, b.type, k, n, b.leading)),
                   strided(c.step, matrix_at(c.address, c.type, m, n, c.leading))};
    const bool has_pointers = strstr(r->name, "Batched") && !strstr(r->name, "Strided");
    for (size_t i = 0; has_pointers && i < VL_COUNT(x); i++) x[i] = by_pointers(x[i]);
    return run_product(r, h, blas_scalar(h, alpha, scalar_type), x[0], x[1],
                       blas_scalar(h, beta, scalar_type), x[2], batch);
}

/* Old programs give a data type as the compute type. */
static int scalar_type_for(int compute_type, int output_type) {
    if (compute_type < CUBLAS_COMPUTE_16F) return compute_type;
    if (compute_type <= CUBLAS_COMPUTE_16F_PEDANTIC) return CUDA_R_16F;
    if (compute_type == CUBLAS_COMPUTE_32I || compute_type == CUBLAS_COMPUTE_32I_PEDANTIC)
        return CUDA_R_32I;
    if (real_type(output_type) == CUDA_R_64F) return output_type;
    return is_complex(output_type) ? CUDA_C_32F : CUDA_R_32F;
}

EXPORTS("cublasGemmStridedBatchedEx{,_64}")
int blas_gemm_strided_ex(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                         count k, const void *alpha, const void *a, int a_type, count lda,
                         int64_t a_step, const void *b, int b_type, count ldb, int64_t b_step,
                         const void *beta, void *c, int c_type, count ldc, int64_t c_step,
                         count batch, int compute_type) {
    return gemm(r, h, op_a, op_b, m, n, k, scalar_type_for(compute_type, c_type), alpha,
                (stored){a, a_type, lda, a_step}, (stored){b, b_type, ldb, b_step}, beta,
                (stored){c, c_type, ldc, c_step}, batch);
}

EXPORTS("cublasGemmBatchedEx{,_64}")
int blas_gemm_batched_ex(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                         count k, const void *alpha, const void *a, int a_type, count lda,
                         const void *b, int b_type, count ldb, const void *beta, void *c,
                         int c_type, count ldc, count batch, int compute_type) {
    return blas_gemm_strided_ex(r, h, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb,
                                0, beta, c, c_type, ldc, 0, batch, compute_type);
}

EXPORTS("cublasGemmEx{,_64}")
int blas_gemm_ex(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n, count k,
                 const void *alpha, const void *a, int a_type, count lda, const void *b, int b_type,
                 count ldb, const void *beta, void *c, int c_type, count ldc, int compute_type) {
    return blas_gemm_batched_ex(r, h, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb,
                                beta, c, c_type, ldc, 1, compute_type);
}

EXPORTS("cublas{S,C}gemmEx{,_64} cublas{C}gemm3mEx{,_64}")
int blas_typed_gemm_ex(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                       count k, const void *alpha, const void *a, int a_type, count lda,
                       const void *b, int b_type, count ldb, const void *beta, void *c, int c_type,
                       count ldc) {
    return blas_gemm_ex(r, h, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                        c_type, ldc, type_of(r));
}

EXPORTS("cublas{S,D,C,Z,H}gemmStridedBatched{,_64} cublas{C}gemm3mStridedBatched{,_64}")
int blas_gemm_strided(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                      count k, const void *alpha, const void *a, count lda, int64_t a_step,
                      const void *b, count ldb, int64_t b_step, const void *beta, void *c,
                      count ldc, int64_t c_step, count batch) {
    const int t = type_of(r);
    return blas_gemm_strided_ex(r, h, op_a, op_b, m, n, k, alpha, a, t, lda, a_step, b, t, ldb,
                                b_step, beta, c, t, ldc, c_step, batch, t);
}

EXPORTS("cublas{S,D,C,Z,H}gemmBatched{,_64} cublas{C}gemm3mBatched{,_64}")
int blas_gemm_batched(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                      count k, const void *alpha, const void *a, count lda, const void *b,
                      count ldb, const void *beta, void *c, count ldc, count batch) {
    return blas_gemm_strided(r, h, op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc,
                             0, batch);
}

EXPORTS("cublas{S,D,C,Z}gemm_v2{,_64} cublas{H}gemm{,_64} cublas{C,Z}gemm3m{,_64}")
int blas_gemm(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n, count k,
              const void *alpha, const void *a, count lda, const void *b, count ldb,
              const void *beta, void *c, count ldc) {
    return blas_gemm_batched(r, h, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, 1);
}

static count count_at(const routine *r, const void *counts, count index) {
    return r->wide ? ((const int64_t *)counts)[index] : ((const int *)counts)[index];
}

EXPORTS("cublasGemmGroupedBatchedEx{,_64}")
int blas_gemm_grouped_ex(const routine *r, blas_handle *h, const int *op_a, const int *op_b,
                         const void *m, const void *n, const void *k, const char *alpha,
                         void *const *a, int a_type, const void *lda, void *const *b, int b_type,
                         const void *ldb, const char *beta, void *const *c, int c_type,
                         const void *ldc, count groups, const void *sizes, int compute_type) {
    ENTER(h);
    REQUIRE(groups >= 0, INVALID_VALUE);
    const int64_t scalar_bytes = (int64_t)type_bytes(scalar_type_for(compute_type, c_type));
    int status = CUBLAS_STATUS_SUCCESS;
    for (count g = 0, first = 0; g < groups && !status; first += count_at(r, sizes, g++))
        status = blas_gemm_batched_ex(
            r, h, op_a[g], op_b[g], count_at(r, m, g), count_at(r, n, g), count_at(r, k, g),
            alpha + g * scalar_bytes, (const void *)(a + first), a_type, count_at(r, lda, g),
            (const void *)(b + first), b_type, count_at(r, ldb, g), beta + g * scalar_bytes,
            (void *)(c + first), c_type, count_at(r, ldc, g), count_at(r, sizes, g), compute_type);
    return status;
}

EXPORTS("cublas{S,D}gemmGroupedBatched{,_64}")
int blas_gemm_grouped(const routine *r, blas_handle *h, const int *op_a, const int *op_b,
                      const void *m, const void *n, const void *k, const char *alpha,
                      void *const *a, const void *lda, void *const *b, const void *ldb,
                      const char *beta, void *const *c, const void *ldc, count groups,
                      const void *sizes) {
    const int t = type_of(r);
    return blas_gemm_grouped_ex(r, h, op_a, op_b, m, n, k, alpha, a, t, lda, b, t, ldb, beta, c, t,
                                ldc, groups, sizes, t);
}
