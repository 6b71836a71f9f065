/* The rest of dense cuSOLVER. Each call names what it reads and writes, and leaves that uncomputed.
 */
#include "solver.h"

/* Matrices and arrays of the routine's own type. */
#define READ(a, rows, columns, leading) matrix_at(a, type_of(r), rows, columns, leading)
#define CHANGE(a, rows, columns, leading) updated(READ(a, rows, columns, leading))
#define GIVEN(x, length) array_at(x, type_of(r), length)
#define MAKE(x, length) output(x, type_of(r), length)
#define MAKE_REAL(x, length) output(x, real_type(type_of(r)), length)
#define INFO status_at(info, 1)

EXPORTS("cusolverDn{S,D,C,Z}{potri,lauum}")
int solver_potri(const routine *r, solver *h, int uplo, int n, void *a, int lda, void *work,
                 int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), INFO);
}

EXPORTS("cusolverDn{S,D,C,Z}laswp")
int solver_laswp(const routine *r, solver *h, int n, void *a, int lda, int first, int last,
                 const int *pivots) {
    return SKIP(CHANGE(a, lda, n, lda), array_at(pivots, CUDA_R_32I, last));
}

EXPORTS("cusolverDn{S,D,C,Z}sytrf")
int solver_sytrf(const routine *r, solver *h, int uplo, int n, void *a, int lda, int *pivots,
                 void *work, int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), optional(output(pivots, CUDA_R_32I, n)), INFO);
}

EXPORTS("cusolverDn{S,D,C,Z}sytri")
int solver_sytri(const routine *r, solver *h, int uplo, int n, void *a, int lda, const int *pivots,
                 void *work, int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), array_at(pivots, CUDA_R_32I, n), INFO);
}

EXPORTS("cusolverDn{S,D,C,Z}gebrd")
int solver_gebrd(const routine *r, solver *h, int m, int n, void *a, int lda, void *d, void *e,
                 void *tau_q, void *tau_p, void *work, int length, int *info) {
    return SKIP(CHANGE(a, m, n, lda), MAKE_REAL(d, n), MAKE_REAL(e, greater(n - 1, 0)),
                MAKE(tau_q, n), MAKE(tau_p, n), INFO);
}

EXPORTS("cusolverDn{Sor,Dor,Cun,Zun}gbr")
int solver_orgbr(const routine *r, solver *h, int side, int m, int n, int k, void *a, int lda,
                 const void *tau, void *work, int length, int *info) {
    return SKIP(CHANGE(a, m, n, lda), GIVEN(tau, lesser(side == CUBLAS_SIDE_LEFT ? m : n, k)),
                INFO);
}

EXPORTS("cusolverDn{Ssy,Dsy,Che,Zhe}trd")
int solver_sytrd(const routine *r, solver *h, int uplo, int n, void *a, int lda, void *d, void *e,
                 void *tau, void *work, int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), MAKE_REAL(d, n), MAKE_REAL(e, greater(n - 1, 0)),
                MAKE(tau, greater(n - 1, 0)), INFO);
}

EXPORTS("cusolverDn{Sor,Dor,Cun,Zun}gtr")
int solver_orgtr(const routine *r, solver *h, int uplo, int n, void *a, int lda, const void *tau,
                 void *work, int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), GIVEN(tau, greater(n - 1, 0)), INFO);
}

EXPORTS("cusolverDn{Sor,Dor,Cun,Zun}mtr")
int solver_ormtr(const routine *r, solver *h, int side, int uplo, int op, int m, int n,
                 const void *a, int lda, const void *tau, void *c, int ldc, void *work, int length,
                 int *info) {
    const int order = side == CUBLAS_SIDE_LEFT ? m : n;
    return SKIP(READ(a, order, order, lda), GIVEN(tau, greater(order - 1, 0)), CHANGE(c, m, n, ldc),
                INFO);
}

EXPORTS("cusolverDn{Ssy,Dsy,Che,Zhe}gv{d,j}")
int solver_sygvd(const routine *r, solver *h, int form, int wants_vectors, int uplo, int n, void *a,
                 int lda, void *b, int ldb, void *values, void *work, int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), CHANGE(b, n, n, ldb), MAKE_REAL(values, n), INFO);
}

enum { CUSOLVER_EIG_RANGE_I = 1002, CUSOLVER_EIG_RANGE_V = 1003 };

/* How many values were found rests on the matrix only when they are chosen by size. */
static operand found_count(void *found, int type, int range, int64_t n, int64_t first,
                           int64_t last) {
    if (found)
        store_number(type, found, 0,
                     (double)(range == CUSOLVER_EIG_RANGE_I ? last - first + 1 : n));
    return range == CUSOLVER_EIG_RANGE_V ? result_at(found, type, false) : (operand){0};
}

/* The bounds are floating-point arguments, which lie in other registers and so may be left out. */
EXPORTS("cusolverDn{Ssy,Dsy,Che,Zhe}evdx")
int solver_syevdx(const routine *r, solver *h, int wants_vectors, int range, int uplo, int n,
                  void *a, int lda, int first, int last, int *found, void *values, void *work,
                  int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), MAKE_REAL(values, n),
                found_count(found, CUDA_R_32I, range, n, first, last), INFO);
}

EXPORTS("cusolverDn{Ssy,Dsy,Che,Zhe}gvdx")
int solver_sygvdx(const routine *r, solver *h, int form, int wants_vectors, int range, int uplo,
                  int n, void *a, int lda, void *b, int ldb, int first, int last, int *found,
                  void *values, void *work, int length, int *info) {
    return SKIP(CHANGE(a, n, n, lda), CHANGE(b, n, n, ldb), MAKE_REAL(values, n),
                found_count(found, CUDA_R_32I, range, n, first, last), INFO);
}

EXPORTS("cusolverDn{S,D,C,Z}gesvdaStridedBatched")
int solver_gesvda(const routine *r, solver *h, int wants_vectors, int rank, int m, int n,
                  const void *a, int lda, int64_t a_step, void *values, int64_t value_step, void *u,
                  int ldu, int64_t u_step, void *v, int ldv, int64_t v_step, void *work, int length,
                  int *info, double *residuals, int batch) {
    int status = run_batch(
        h, batch,
        (job){r->name,
              .operands = {
                  strided(a_step, READ(a, m, n, lda)), strided(value_step, MAKE_REAL(values, rank)),
                  strided(1, INFO),
                  optional(strided(u_step, CHANGE(wants_vectors ? u : NULL, m, rank, ldu))),
                  optional(strided(v_step, CHANGE(wants_vectors ? v : NULL, n, rank, ldv)))}});
    for (int i = 0; residuals && i < batch && !status; i++)
        status = SKIP(result_at(residuals + i, CUDA_R_64F, false));
    return status;
}

EXPORTS("cusolverDn{SS,DD,CC,ZZ}gesv")
int solver_gesv(const routine *r, solver *h, int n, int sides, void *a, int lda, int *pivots,
                const void *b, int ldb, void *x, int ldx, void *work, size_t bytes, int *iterations,
                int *info) {
    return SKIP(CHANGE(a, n, n, lda), output(pivots, CUDA_R_32I, n), READ(b, n, sides, ldb),
                CHANGE(x, n, sides, ldx), result_at(iterations, CUDA_R_32I, false), INFO);
}

EXPORTS("cusolverDn{SS,DD,CC,ZZ}gels")
int solver_gels(const routine *r, solver *h, int m, int n, int sides, void *a, int lda,
                const void *b, int ldb, void *x, int ldx, void *work, size_t bytes, int *iterations,
                int *info) {
    return SKIP(CHANGE(a, m, n, lda), READ(b, m, sides, ldb), CHANGE(x, n, sides, ldx),
                result_at(iterations, CUDA_R_32I, false), INFO);
}

EXPORTS("cusolverDnXtrtri")
int solver_xtrtri(const routine *r, solver *h, int uplo, int diagonal, int64_t n, int type, void *a,
                  int64_t lda, void *work, size_t bytes, void *host_work, size_t host_bytes,
                  int *info) {
    return SKIP(updated(matrix_at(a, type, n, n, lda)), INFO);
}

EXPORTS("cusolverDnXsytrs")
int solver_xsytrs(const routine *r, solver *h, int uplo, int64_t n, int64_t sides, int a_type,
                  const void *a, int64_t lda, const void *pivots, int b_type, void *b, int64_t ldb,
                  void *work, size_t bytes, void *host_work, size_t host_bytes, int *info) {
    return SKIP(matrix_at(a, a_type, n, n, lda), optional(array_at(pivots, CUDA_R_64I, n)),
                updated(matrix_at(b, b_type, n, sides, ldb)), INFO);
}

EXPORTS("cusolverDnXsyevdx")
int solver_xsyevdx(const routine *r, solver *h, void *settings, int wants_vectors, int range,
                   int uplo, int64_t n, int type, void *a, int64_t lda, void *low, void *high,
                   int64_t first, int64_t last, void *found, int value_type, void *values,
                   int compute_type, void *work, size_t bytes, void *host_work, size_t host_bytes,
                   int *info) {
    return SKIP(updated(matrix_at(a, type, n, n, lda)), output(values, value_type, n),
                found_count(found, CUDA_R_64I, range, n, first, last), INFO);
}

EXPORTS("cusolverDnXgeev")
int solver_xgeev(const routine *r, solver *h, void *settings, int wants_left, int wants_right,
                 int64_t n, int type, void *a, int64_t lda, int value_type, void *values,
                 int left_type, void *left, int64_t ldl, int right_type, void *right, int64_t ldr,
                 int compute_type, void *work, size_t bytes, void *host_work, size_t host_bytes,
                 int *info) {
    return SKIP(updated(matrix_at(a, type, n, n, lda)), output(values, complex_type(value_type), n),
                optional(written(matrix_at(wants_left ? left : NULL, left_type, n, n, ldl))),
                optional(written(matrix_at(wants_right ? right : NULL, right_type, n, n, ldr))),
                INFO);
}

EXPORTS("cusolverDnXlarft")
int solver_xlarft(const routine *r, solver *h, void *settings, int direction, int storage,
                  int64_t n, int64_t k, int v_type, const void *v, int64_t ldv, int tau_type,
                  const void *tau, int t_type, void *t, int64_t ldt) {
    return SKIP(matrix_at(v, v_type, n, k, ldv), array_at(tau, tau_type, k),
                updated(matrix_at(t, t_type, k, k, ldt)));
}
