/* cuBLASLt's choice of algorithm. They are all alike, and only their workspace matters. */
#include "matmul.h"

#include "sim/libraries/common/sizes.h"

enum { MOST_ALGORITHMS = 8 };

int cublasLtMatmulAlgoGetHeuristic(void *handle, const lt_matmul *matmul, const lt_layout *a,
                                   const lt_layout *b, const lt_layout *c, const lt_layout *d,
                                   const lt_preference *preference, int wanted,
                                   lt_heuristic *results, int *found) {
    REQUIRE(handle, NOT_INITIALIZED);
    REQUIRE(preference && wanted > 0 && results && found, INVALID_VALUE);
    const int status = check_product(matmul, a, b, c, d);
    *found = !status;
    if (status) return status;
    const size_query query = {
        __func__,
        .type = a->type,
        {matmul->op_a != CUBLAS_OP_N, preference->workspace_bytes > VL_MIB ? 32 : 1},
        {d->rows, d->columns, matmul->op_a ? a->rows : a->columns}};
    const size_t bytes = vl_min(fitted_size(&query), preference->workspace_bytes);
    /* Given a choice, a tuner tries each algorithm, on buffers of its own. */
    *found = wanted < MOST_ALGORITHMS ? wanted : MOST_ALGORITHMS;
    for (int id = 0; id < *found; id++)
        results[id] =
            (lt_heuristic){{.id = id, .split = 1, .workspace_bytes = bytes}, bytes, .waves = 1};
    return status;
}

int cublasLtMatmulAlgoCheck(void *handle, const lt_matmul *matmul, const lt_layout *a,
                            const lt_layout *b, const lt_layout *c, const lt_layout *d,
                            const lt_algorithm *algorithm, lt_heuristic *result) {
    REQUIRE(handle, NOT_INITIALIZED);
    REQUIRE(algorithm && result, INVALID_VALUE);
    result->workspace_bytes = algorithm->workspace_bytes;
    result->waves = 1;
    return result->status = check_product(matmul, a, b, c, d);
}

int cublasLtMatmulAlgoGetIds(void *handle, int compute_type, int scale_type, int a_type, int b_type,
                             int c_type, int d_type, int wanted, int *ids, int *found) {
    REQUIRE(wanted > 0 && ids && found, INVALID_VALUE);
    ids[0] = 0;
    *found = 1;
    return CUBLAS_STATUS_SUCCESS;
}

int cublasLtMatmulAlgoInit(void *handle, int compute_type, int scale_type, int a_type, int b_type,
                           int c_type, int d_type, int id, lt_algorithm *algorithm) {
    REQUIRE(algorithm, INVALID_VALUE);
    *algorithm = (lt_algorithm){.id = id, .split = 1};
    return CUBLAS_STATUS_SUCCESS;
}
