#include "descriptors.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

int cublasLtMatmulAlgoGetHeuristic(void *handle, const lt_matmul *matmul, const lt_layout *a,
                                   const lt_layout *b, const lt_layout *c, const lt_layout *d,
                                   const lt_preference *preference, int wanted,
                                   lt_heuristic *results, int *found) {
    REQUIRE(wanted > 0 && results && found, INVALID_VALUE);
    *results = (lt_heuristic){.waves = 1};
    *found = 1;
    return CUBLAS_STATUS_SUCCESS;
}

int cublasLtMatmul(void *handle, const lt_matmul *matmul, const void *alpha, const void *a,
                   const lt_layout *a_layout, const void *b, const lt_layout *b_layout,
                   const void *beta, const void *c, const lt_layout *c_layout, void *d,
                   const lt_layout *d_layout, const lt_algorithm *algorithm, void *workspace,
                   size_t workspace_bytes, CUstream stream) {
    REQUIRE(!VL_SKIP(stream, __func__, VL_ACCESS(VL_READS, a, 0), VL_ACCESS(VL_READS, b, 0),
                     VL_ACCESS(VL_UPDATES, d, 0)),
            EXECUTION_FAILED);
    return CUBLAS_STATUS_SUCCESS;
}
