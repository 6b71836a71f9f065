/* cuBLAS's factorisations of many small matrices. Where `info` is on the host, it speaks only of
 * the arguments. */
#include "handle.h"

#include <stdlib.h>

static operand matrices(const routine *r, const void *pointers, int rows, int columns,
                        int leading) {
    return by_pointers(matrix_at(pointers, type_of(r), rows, columns, leading));
}

static operand pivots_at(const int *address, int n) {
    return strided(n, array_at(address, CUDA_R_32I, n));
}

static int run_batch(const blas_handle *h, int batch, job work) {
    ENTER(h);
    REQUIRE(batch >= 0, INVALID_VALUE);
    for (const operand *x = work.operands; x < work.operands + MOST_OPERANDS; x++) {
        const bool is_matrix = x->place == BY_POINTER_ARRAY && x->columns != 1;
        REQUIRE(x->rows >= 0 && x->columns >= 0 && (!is_matrix || holds(x->column_step, x->rows)),
                INVALID_VALUE);
    }
    work.batch = batch;
    return batch ? run(h, &work) : CUBLAS_STATUS_SUCCESS;
}

static int with_info(int *info, int status) {
    if (info) *info = status == CUBLAS_STATUS_INVALID_VALUE ? -1 : 0;
    return status;
}

EXPORTS("cublas{S,D,C,Z}getrfBatched")
int blas_getrf(const routine *r, blas_handle *h, int n, void *a, int lda, int *pivots, int *info,
               int batch) {
    return run_batch(h, batch,
                     lu_job(r->name, matrices(r, a, n, n, lda), pivots_at(pivots, n),
                            strided(1, status_at(info, 1)), true));
}

EXPORTS("cublas{S,D,C,Z}getrsBatched")
int blas_getrs(const routine *r, blas_handle *h, int op, int n, int sides, const void *a, int lda,
               const int *pivots, void *b, int ldb, int *info, int batch) {
    return with_info(
        info, run_batch(h, batch,
                        lu_solve_job(r->name, op, matrices(r, a, n, n, lda), pivots_at(pivots, n),
                                     matrices(r, b, n, sides, ldb), (operand){0})));
}

static int first_zero_on_diagonal(matrix a) {
    for (int64_t i = 0; i < a.columns; i++) {
        if (AT(a, i, i) == 0) return (int)i + 1;
    }
    return 0;
}

static void compute_inverse_from_lu(const job *self, matrix *m) {
    for (int64_t i = 0; i < m[2].rows; i++) AT(m[2], i, i) = 1;
    solve_lu(CUBLAS_OP_N, m[0], m[1], m[2]);
    if (m[3].at) m[3].at[0] = first_zero_on_diagonal(m[0]);
}

static void compute_inverse(const job *self, matrix *m) {
    m[1] = new_matrix(m[0].rows, 1);
    factor_lu(m[0], m[1], true);
    compute_inverse_from_lu(self, m);
}

EXPORTS("cublas{S,D,C,Z}getriBatched")
int blas_getri(const routine *r, blas_handle *h, int n, const void *a, int lda, const int *pivots,
               void *c, int ldc, int *info, int batch) {
    return run_batch(
        h, batch,
        (job){r->name, compute_inverse_from_lu, 2 * cubic_cost(n, n, n),
              .operands = {matrices(r, a, n, n, lda), optional(pivots_at(pivots, n)),
                           written(matrices(r, c, n, n, ldc)), strided(1, status_at(info, 1))}});
}

EXPORTS("cublas{S,D,C,Z}matinvBatched")
int blas_matinv(const routine *r, blas_handle *h, int n, const void *a, int lda, void *c, int ldc,
                int *info, int batch) {
    REQUIRE(n <= 32, INVALID_VALUE);
    return run_batch(h, batch,
                     (job){r->name, compute_inverse, 3 * cubic_cost(n, n, n),
                           .operands = {matrices(r, a, n, n, lda),
                                        {0},
                                        written(matrices(r, c, n, n, ldc)),
                                        strided(1, status_at(info, 1))}});
}

EXPORTS("cublas{S,D,C,Z}geqrfBatched")
int blas_geqrf(const routine *r, blas_handle *h, int m, int n, void *a, int lda, void *tau,
               int *info, int batch) {
    return with_info(info, run_batch(h, batch,
                                     qr_job(r->name, matrices(r, a, m, n, lda),
                                            by_pointers(array_at(tau, type_of(r), lesser(m, n))),
                                            (operand){0})));
}

static void compute_least_squares(const job *self, matrix *m) {
    const matrix tau = new_matrix(m[0].columns, 1);
    factor_qr(m[0], tau);
    apply_q(m[0], tau, true, m[1]);
    solve_triangular(m[0], true, false, m[1]);
    if (m[2].at) m[2].at[0] = first_zero_on_diagonal(m[0]);
    free(tau.at);
}

EXPORTS("cublas{S,D,C,Z}gelsBatched")
int blas_gels(const routine *r, blas_handle *h, int op, int m, int n, int sides, void *a, int lda,
              void *c, int ldc, int *info, int *device_info, int batch) {
    REQUIRE(op == CUBLAS_OP_N && m >= n, NOT_SUPPORTED);
    return with_info(
        info, run_batch(h, batch,
                        (job){r->name, compute_least_squares, 2 * cubic_cost(m, n, n + sides),
                              .operands = {updated(matrices(r, a, m, n, lda)),
                                           updated(matrices(r, c, m, sides, ldc)),
                                           strided(1, status_at(device_info, 1))}}));
}
