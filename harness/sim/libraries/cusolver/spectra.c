/* cuSOLVER's Hermitian eigenvalues and singular values. An eigenvector is only fixed up to a
 * factor, which may differ from the GPU's. Singular vectors are not computed. */
#include "solver.h"

enum { SWEEPS = 40 }; /* the passes over a matrix that Jacobi's method is counted as */

static void compute_eigenvalues(const job *self, matrix *m) {
    find_eigenvalues(m[0], m[1]);
    for (int64_t i = 0; i < size_of(m[3]); i++) m[3].at[i] = m[0].at[i];
}

EXPORTS("cusolverDnXsyevBatched")
int solver_xsyev_batched(const routine *r, solver *h, void *settings, int wants_vectors, int uplo,
                         int64_t n, int type, void *a, int64_t lda, int value_type, void *values,
                         int compute_type, void *work, size_t bytes, void *host_work,
                         size_t host_bytes, int *info, int64_t batch) {
    const operand vectors =
        strided(lda * n, written(matrix_at(wants_vectors ? a : NULL, type, n, n, lda)));
    return run_batch(h, batch,
                     (job){r->name, compute_eigenvalues, SWEEPS * cubic_cost(n, n, n),
                           .operands = {strided(lda * n, half_of(HERMITIAN, uplo, a, type, n, lda)),
                                        strided(n, output(values, value_type, n)),
                                        strided(1, status_at(info, 1)), optional(vectors)}});
}

EXPORTS("cusolverDnXsyevd")
int solver_xsyevd(const routine *r, solver *h, void *settings, int wants_vectors, int uplo,
                  int64_t n, int type, void *a, int64_t lda, int value_type, void *values,
                  int compute_type, void *work, size_t bytes, void *host_work, size_t host_bytes,
                  int *info) {
    return solver_xsyev_batched(r, h, NULL, wants_vectors, uplo, n, type, a, lda, value_type,
                                values, 0, NULL, 0, NULL, 0, info, 1);
}

EXPORTS("cusolverDn{Ssy,Dsy,Che,Zhe}evjBatched")
int solver_syevj_batched(const routine *r, solver *h, int wants_vectors, int uplo, int n, void *a,
                         int lda, void *values, void *work, int length, int *info, void *settings,
                         int batch) {
    const int t = type_of(r);
    return solver_xsyev_batched(r, h, NULL, wants_vectors, uplo, n, t, a, lda, real_type(t), values,
                                0, NULL, 0, NULL, 0, info, batch);
}

EXPORTS("cusolverDn{Ssy,Dsy,Che,Zhe}ev{d,j}")
int solver_syevd(const routine *r, solver *h, int wants_vectors, int uplo, int n, void *a, int lda,
                 void *values, void *work, int length, int *info) {
    return solver_syevj_batched(r, h, wants_vectors, uplo, n, a, lda, values, work, length, info,
                                NULL, 1);
}

static void compute_singular_values(const job *self, matrix *m) {
    find_singular_values(m[0], m[1]);
}

/* `u` and `v` have a null address if they are not wanted. */
static job svd_job(const routine *r, operand a, void *values, int *info, operand u, operand v,
                   bool overwrites) {
    const int64_t rank = lesser(a.rows, a.columns);
    const bool has_vectors = u.address || v.address || overwrites;
    return (job){r->name, has_vectors ? NULL : compute_singular_values,
                 SWEEPS * cubic_cost(a.rows, a.columns, rank),
                 .operands = {strided(a.column_step * a.columns, updated(a)),
                              strided(rank, output(values, real_type(a.type), rank)),
                              strided(1, status_at(info, 1)),
                              optional(strided(u.column_step * u.columns, written(u))),
                              optional(strided(v.column_step * v.columns, written(v)))}};
}

/* Each job is a letter: All, Some, Overwrite or None. */
EXPORTS("cusolverDnXgesvd")
int solver_xgesvd(const routine *r, solver *h, void *settings, signed char u_job, signed char v_job,
                  int64_t m, int64_t n, int type, void *a, int64_t lda, int value_type,
                  void *values, int u_type, void *u, int64_t ldu, int v_type, void *v, int64_t ldv,
                  int compute_type, void *work, size_t bytes, void *host_work, size_t host_bytes,
                  int *info) {
    REQUIRE(m >= n, INVALID_VALUE);
    return run(h, svd_job(r, matrix_at(a, type, m, n, lda), values, info,
                          matrix_at(u_job == 'A' || u_job == 'S' ? u : NULL, u_type, m,
                                    u_job == 'A' ? m : n, ldu),
                          matrix_at(v_job == 'A' || v_job == 'S' ? v : NULL, v_type, n, n, ldv),
                          u_job == 'O' || v_job == 'O'));
}

EXPORTS("cusolverDn{S,D,C,Z}gesvd")
int solver_gesvd(const routine *r, solver *h, signed char u_job, signed char v_job, int m, int n,
                 void *a, int lda, void *values, void *u, int ldu, void *v, int ldv, void *work,
                 int length, void *unconverged, int *info) {
    const int t = type_of(r);
    return solver_xgesvd(r, h, NULL, u_job, v_job, m, n, t, a, lda, 0, values, t, u, ldu, t, v, ldv,
                         0, NULL, 0, NULL, 0, info);
}

static job untransposed_svd_job(const routine *r, bool wants_vectors, bool is_thin, operand a,
                                void *values, void *u, int64_t ldu, void *v, int64_t ldv,
                                int *info) {
    const int64_t rank = lesser(a.rows, a.columns);
    return svd_job(
        r, a, values, info,
        matrix_at(wants_vectors ? u : NULL, a.type, a.rows, is_thin ? rank : a.rows, ldu),
        matrix_at(wants_vectors ? v : NULL, a.type, a.columns, is_thin ? rank : a.columns, ldv),
        false);
}

EXPORTS("cusolverDn{S,D,C,Z}gesvdj")
int solver_gesvdj(const routine *r, solver *h, int wants_vectors, int is_thin, int m, int n,
                  void *a, int lda, void *values, void *u, int ldu, void *v, int ldv, void *work,
                  int length, int *info) {
    return run(h,
               untransposed_svd_job(r, wants_vectors, is_thin, matrix_at(a, type_of(r), m, n, lda),
                                    values, u, ldu, v, ldv, info));
}

EXPORTS("cusolverDn{S,D,C,Z}gesvdjBatched")
int solver_gesvdj_batched(const routine *r, solver *h, int wants_vectors, int m, int n, void *a,
                          int lda, void *values, void *u, int ldu, void *v, int ldv, void *work,
                          int length, int *info, void *settings, int batch) {
    REQUIRE(m <= 32 && n <= 32, INVALID_VALUE);
    return run_batch(h, batch,
                     untransposed_svd_job(r, wants_vectors, false,
                                          matrix_at(a, type_of(r), m, n, lda), values, u, ldu, v,
                                          ldv, info));
}

EXPORTS("cusolverDnXgesvdp")
int solver_xgesvdp(const routine *r, solver *h, void *settings, int wants_vectors, int is_thin,
                   int64_t m, int64_t n, int type, void *a, int64_t lda, int value_type,
                   void *values, int u_type, void *u, int64_t ldu, int v_type, void *v, int64_t ldv,
                   int compute_type, void *work, size_t bytes, void *host_work, size_t host_bytes,
                   int *info, double *perturbation) {
    if (perturbation) *perturbation = 0; /* the stand-in does not disturb the matrix */
    return run(h, untransposed_svd_job(r, wants_vectors, is_thin, matrix_at(a, type, m, n, lda),
                                       values, u, ldu, v, ldv, info));
}
