/* Products of general matrices. */
#include "handle.h"

static int product(const routine *r, blas_handle *h, const void *a, const void *b, void *c) {
    ENTER(h);
    REQUIRE(!VL_SKIP(h->stream, r->name, VL_ACCESS(VL_READS, a, 0), VL_ACCESS(VL_READS, b, 0),
                     VL_ACCESS(VL_UPDATES, c, 0)),
            EXECUTION_FAILED);
    return CUBLAS_STATUS_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

EXPORTS("cublas{S,D,C,Z}gemm_v2{,_64} cublas{H}gemm{,_64}")
int blas_gemm(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n, count k,
              const void *alpha, const void *a, count lda, const void *b, count ldb,
              const void *beta, void *c, count ldc) {
    return product(r, h, a, b, c);
}

EXPORTS("cublas{S,D,C,Z,H}gemmStridedBatched{,_64}")
int blas_gemm_strided(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                      count k, const void *alpha, const void *a, count lda, int64_t stride_a,
                      const void *b, count ldb, int64_t stride_b, const void *beta, void *c) {
    return product(r, h, a, b, c);
}

EXPORTS("cublasSgemmEx cublasGemmEx")
int blas_gemm_ex(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n, count k,
                 const void *alpha, const void *a, int type_a, count lda, const void *b, int type_b,
                 count ldb, const void *beta, void *c) {
    return product(r, h, a, b, c);
}

EXPORTS("cublasGemmStridedBatchedEx")
int blas_gemm_strided_ex(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
                         count k, const void *alpha, const void *a, int type_a, count lda,
                         int64_t stride_a, const void *b, int type_b, count ldb, int64_t stride_b,
                         const void *beta, void *c) {
    return product(r, h, a, b, c);
}
