/* cuSOLVER's Cholesky, LU and QR factorisations, and what uses their factors. */
#include "solver.h"

#include <stdlib.h>
#include <string.h>

/* The factor L of a = L L^H, from whichever triangle holds it. */
static operand lower_factor(int uplo, const void *a, int type, int64_t n, int64_t lda) {
    return operated(uplo == CUBLAS_FILL_MODE_UPPER ? 2 : 0,
                    half_of(TRIANGULAR, uplo, a, type, n, lda));
}

static void compute_cholesky(const job *self, matrix *m) {
    const int info = factor_cholesky(m[0]);
    if (m[1].at) m[1].at[0] = info;
}

static job cholesky_job(const routine *r, operand a, operand info) {
    return (job){r->name, compute_cholesky, cubic_cost(a.rows, a.rows, a.rows) / 2,
                 .operands = {updated(a), info}};
}

EXPORTS("cusolverDnXpotrf")
int solver_xpotrf(const routine *r, solver *h, void *settings, int uplo, int64_t n, int type,
                  void *a, int64_t lda, int compute_type, void *work, size_t bytes, void *host_work,
                  size_t host_bytes, int *info) {
    return run(h, cholesky_job(r, lower_factor(uplo, a, type, n, lda), status_at(info, 1)));
}

EXPORTS("cusolverDn{S,D,C,Z}potrf")
int solver_potrf(const routine *r, solver *h, int uplo, int n, void *a, int lda, void *work,
                 int length, int *info) {
    return run(h, cholesky_job(r, lower_factor(uplo, a, type_of(r), n, lda), status_at(info, 1)));
}

EXPORTS("cusolverDn{S,D,C,Z}potrfBatched")
int solver_potrf_batched(const routine *r, solver *h, int uplo, int n, void *a, int lda, int *info,
                         int batch) {
    return run_batch(h, batch,
                     cholesky_job(r, by_pointers(lower_factor(uplo, a, type_of(r), n, lda)),
                                  strided(1, status_at(info, 1))));
}

static void compute_cholesky_solve(const job *self, matrix *m) {
    const matrix upper = adjoint_of(m[0]);
    solve_triangular(m[0], false, false, m[1]);
    solve_triangular(upper, true, false, m[1]);
    free(upper.at);
}

static job cholesky_solve_job(const routine *r, operand a, operand b, int *info) {
    return (job){r->name, compute_cholesky_solve, 2 * cubic_cost(b.rows, b.rows, b.columns),
                 .operands = {a, updated(b), status_at(info, 1)}};
}

EXPORTS("cusolverDnXpotrs")
int solver_xpotrs(const routine *r, solver *h, void *settings, int uplo, int64_t n, int64_t sides,
                  int a_type, const void *a, int64_t lda, int b_type, void *b, int64_t ldb,
                  int *info) {
    return run(h, cholesky_solve_job(r, lower_factor(uplo, a, a_type, n, lda),
                                     matrix_at(b, b_type, n, sides, ldb), info));
}

EXPORTS("cusolverDn{S,D,C,Z}potrs")
int solver_potrs(const routine *r, solver *h, int uplo, int n, int sides, const void *a, int lda,
                 void *b, int ldb, int *info) {
    return solver_xpotrs(r, h, NULL, uplo, n, sides, type_of(r), a, lda, type_of(r), b, ldb, info);
}

EXPORTS("cusolverDn{S,D,C,Z}potrsBatched")
int solver_potrs_batched(const routine *r, solver *h, int uplo, int n, int sides, const void *a,
                         int lda, void *b, int ldb, int *info, int batch) {
    return run_batch(h, batch,
                     cholesky_solve_job(r, by_pointers(lower_factor(uplo, a, type_of(r), n, lda)),
                                        by_pointers(matrix_at(b, type_of(r), n, sides, ldb)),
                                        info));
}

EXPORTS("cusolverDnXgetrf")
int solver_xgetrf(const routine *r, solver *h, void *settings, int64_t m, int64_t n, int type,
                  void *a, int64_t lda, void *pivots, int compute_type, void *work, size_t bytes,
                  void *host_work, size_t host_bytes, int *info) {
    return run(h, lu_job(r->name, matrix_at(a, type, m, n, lda),
                         array_at(pivots, pivot_type(r), lesser(m, n)), status_at(info, 1), false));
}

EXPORTS("cusolverDn{S,D,C,Z}getrf")
int solver_getrf(const routine *r, solver *h, int m, int n, void *a, int lda, void *work,
                 void *pivots, int *info) {
    if (!work && m > 0 && n > 0) return refuse_null_workspace(r);
    return solver_xgetrf(r, h, NULL, m, n, type_of(r), a, lda, pivots, 0, NULL, 0, NULL, 0, info);
}

EXPORTS("cusolverDnXgetrs")
int solver_xgetrs(const routine *r, solver *h, void *settings, int op, int64_t n, int64_t sides,
                  int a_type, const void *a, int64_t lda, const void *pivots, int b_type, void *b,
                  int64_t ldb, int *info) {
    return run(h, lu_solve_job(r->name, op, matrix_at(a, a_type, n, n, lda),
                               array_at(pivots, pivot_type(r), n),
                               matrix_at(b, b_type, n, sides, ldb), status_at(info, 1)));
}

EXPORTS("cusolverDn{S,D,C,Z}getrs")
int solver_getrs(const routine *r, solver *h, int op, int n, int sides, const void *a, int lda,
                 const void *pivots, void *b, int ldb, int *info) {
    return solver_xgetrs(r, h, NULL, op, n, sides, type_of(r), a, lda, pivots, type_of(r), b, ldb,
                         info);
}

EXPORTS("cusolverDnXgeqrf")
int solver_xgeqrf(const routine *r, solver *h, void *settings, int64_t m, int64_t n, int type,
                  void *a, int64_t lda, int tau_type, void *tau, int compute_type, void *work,
                  size_t bytes, void *host_work, size_t host_bytes, int *info) {
    return run(h, qr_job(r->name, matrix_at(a, type, m, n, lda),
                         array_at(tau, tau_type, lesser(m, n)), status_at(info, 1)));
}

EXPORTS("cusolverDn{S,D,C,Z}geqrf")
int solver_geqrf(const routine *r, solver *h, int m, int n, void *a, int lda, void *tau, void *work,
                 int length, int *info) {
    return solver_xgeqrf(r, h, NULL, m, n, type_of(r), a, lda, type_of(r), tau, 0, NULL, 0, NULL, 0,
                         info);
}

static void compute_q(const job *self, matrix *m) {
    const matrix reflectors = copy_of(m[0]);
    for (int64_t i = 0; i < size_of(m[0]); i++) m[0].at[i] = i % m[0].rows == i / m[0].rows;
    apply_q(reflectors, m[1], false, m[0]);
    free(reflectors.at);
}

EXPORTS("cusolverDn{Sor,Dor,Cun,Zun}gqr")
int solver_orgqr(const routine *r, solver *h, int m, int n, int k, void *a, int lda,
                 const void *tau, void *work, int length, int *info) {
    REQUIRE(m >= n && n >= k, INVALID_VALUE);
    return run(h, (job){r->name, compute_q, 2 * cubic_cost(m, n, k),
                        .operands = {updated(matrix_at(a, type_of(r), m, n, lda)),
                                     array_at(tau, type_of(r), k), status_at(info, 1)}});
}

static void compute_q_product(const job *self, matrix *m) {
    apply_q(m[0], m[1], self->options[0], m[2]);
}

/* From the right, c Q is the adjoint of Q^H c^H. */
EXPORTS("cusolverDn{Sor,Dor,Cun,Zun}mqr")
int solver_ormqr(const routine *r, solver *h, int side, int op, int m, int n, int k, const void *a,
                 int lda, const void *tau, void *c, int ldc, void *work, int length, int *info) {
    const bool is_left = side == CUBLAS_SIDE_LEFT;
    const int t = type_of(r), order = is_left ? m : n;
    REQUIRE(k <= order, INVALID_VALUE);
    return run(h, (job){r->name,
                        compute_q_product,
                        2 * cubic_cost(m, n, k),
                        {(op != 0) == is_left},
                        .operands = {matrix_at(a, t, order, k, lda), array_at(tau, t, k),
                                     updated(operated(is_left ? 0 : 2, matrix_at(c, t, m, n, ldc))),
                                     status_at(info, 1)}});
}
