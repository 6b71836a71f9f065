/* cuBLAS's operations on structured matrices, and those that work element by element. */
#include "products.h"

#include <string.h>

static int order_on(int side, count m, count n) { return (int)(side == CUBLAS_SIDE_LEFT ? m : n); }

static int sided_product(const routine *r, blas_handle *h, int side, const void *alpha, operand a,
                         const void *b, count ldb, operand beta, operand c) {
    REQUIRE(is_flag(side) && c.rows >= 0 && c.columns >= 0, INVALID_VALUE);
    REQUIRE(holds(a.column_step, a.rows) && holds(ldb, c.rows) && holds(c.column_step, c.rows),
            INVALID_VALUE);
    const operand other = matrix_at(b, c.type, c.rows, c.columns, ldb);
    const bool is_left = side == CUBLAS_SIDE_LEFT;
    return run_product(r, h, blas_scalar(h, alpha, c.type), is_left ? a : other,
                       is_left ? other : a, beta, c, 1);
}

EXPORTS("cublas{S,D,C,Z}symm_v2{,_64} cublas{C,Z}hemm_v2{,_64}")
int blas_symm(const routine *r, blas_handle *h, int side, int uplo, count m, count n,
              const void *alpha, const void *a, count lda, const void *b, count ldb,
              const void *beta, void *c, count ldc) {
    ENTER(h);
    REQUIRE(is_flag(uplo), INVALID_VALUE);
    const int t = type_of(r);
    return sided_product(r, h, side, alpha,
                         square_at(symmetry_of(r), uplo, a, t, order_on(side, m, n), lda), b, ldb,
                         blas_scalar(h, beta, t), matrix_at(c, t, m, n, ldc));
}

EXPORTS("cublas{S,D,C,Z}trmm_v2{,_64}")
int blas_trmm(const routine *r, blas_handle *h, int side, int uplo, int op, int diagonal, count m,
              count n, const void *alpha, const void *a, count lda, const void *b, count ldb,
              void *c, count ldc) {
    ENTER(h);
    REQUIRE(is_flag(uplo) && is_op(op) && is_flag(diagonal), INVALID_VALUE);
    const int t = type_of(r);
    return sided_product(
        r, h, side, alpha,
        operated(op, square_at(triangular(diagonal), uplo, a, t, order_on(side, m, n), lda)), b,
        ldb, constant(0), matrix_at(c, t, m, n, ldc));
}

EXPORTS("cublas{S,D,C,Z}trsmBatched{,_64}")
int blas_trsm_batched(const routine *r, blas_handle *h, int side, int uplo, int op, int diagonal,
                      count m, count n, const void *alpha, const void *a, count lda, void *b,
                      count ldb, count batch) {
    ENTER(h);
    REQUIRE(is_flag(side) && is_flag(uplo) && is_op(op) && is_flag(diagonal), INVALID_VALUE);
    REQUIRE(m >= 0 && n >= 0 && batch >= 0 && holds(lda, order_on(side, m, n)) && holds(ldb, m),
            INVALID_VALUE);
    const int t = type_of(r);
    operand x[] = {
        operated(op, square_at(triangular(diagonal), uplo, a, t, order_on(side, m, n), lda)),
        matrix_at(b, t, m, n, ldb)};
    for (size_t i = 0; i < VL_COUNT(x); i++) {
        if (side == CUBLAS_SIDE_RIGHT) x[i] = transposed(x[i]);
        if (strstr(r->name, "Batched")) x[i] = by_pointers(x[i]);
    }
    return run_solve(r, h, blas_scalar(h, alpha, t), x[0], x[1], batch);
}

EXPORTS("cublas{S,D,C,Z}trsm_v2{,_64}")
int blas_trsm(const routine *r, blas_handle *h, int side, int uplo, int op, int diagonal, count m,
              count n, const void *alpha, const void *a, count lda, void *b, count ldb) {
    return blas_trsm_batched(r, h, side, uplo, op, diagonal, m, n, alpha, a, lda, b, ldb, 1);
}

EXPORTS("cublas{S,D,C,Z}{syr2k_v2,syrkx}{,_64} cublas{C,Z}{her2k_v2,herkx}{,_64}")
int blas_syr2k(const routine *r, blas_handle *h, int uplo, int op, count n, count k,
               const void *alpha, const void *a, count lda, const void *b, count ldb,
               const void *beta, void *c, count ldc) {
    ENTER(h);
    REQUIRE(is_flag(uplo) && is_op(op) && n >= 0 && k >= 0, INVALID_VALUE);
    REQUIRE(holds(lda, op ? k : n) && holds(ldb, op ? k : n) && holds(ldc, n), INVALID_VALUE);
    const int t = type_of(r), beta_type = symmetry_of(r) == HERMITIAN ? real_type(t) : t;
    const operand left = operated_at(op, a, t, n, k, lda), right = operated_at(op, b, t, n, k, ldb);
    const operand first = blas_scalar(h, alpha, strstr(r->name, "rk_") ? beta_type : t);
    const operand second = blas_scalar(h, beta, beta_type),
                  sum = square_at(symmetry_of(r), uplo, c, t, n, ldc);
    if (strstr(r->name, "2k")) return run_rank_2_update(r, h, first, left, right, second, sum);
    return run_product(r, h, first, left, mirrored(sum.structure, right), second, sum, 1);
}

EXPORTS("cublas{S,D,C,Z}syrk_v2{,_64} cublas{C,Z}herk_v2{,_64}")
int blas_syrk(const routine *r, blas_handle *h, int uplo, int op, count n, count k,
              const void *alpha, const void *a, count lda, const void *beta, void *c, count ldc) {
    return blas_syr2k(r, h, uplo, op, n, k, alpha, a, lda, a, lda, beta, c, ldc);
}

EXPORTS("cublas{S,D,C,Z}geam{,_64}")
int blas_geam(const routine *r, blas_handle *h, int op_a, int op_b, count m, count n,
              const void *alpha, const void *a, count lda, const void *beta, const void *b,
              count ldb, void *c, count ldc) {
    ENTER(h);
    REQUIRE(is_op(op_a) && is_op(op_b) && m >= 0 && n >= 0, INVALID_VALUE);
    REQUIRE(holds(lda, op_a ? n : m) && holds(ldb, op_b ? n : m) && holds(ldc, m), INVALID_VALUE);
    if (!m || !n) return CUBLAS_STATUS_SUCCESS;
    const int t = type_of(r);
    const job work = sum_job(r->name, blas_scalar(h, alpha, t), operated_at(op_a, a, t, m, n, lda),
                             blas_scalar(h, beta, t), operated_at(op_b, b, t, m, n, ldb),
                             matrix_at(c, t, m, n, ldc));
    return run(h, &work);
}

static void compute_diagonal_product(const job *self, matrix *m) {
    for (int64_t j = 0; j < m[0].columns; j++) {
        for (int64_t i = 0; i < m[0].rows; i++)
            AT(m[2], i, j) = AT(m[0], i, j) * m[1].at[self->options[0] == CUBLAS_SIDE_LEFT ? i : j];
    }
}

EXPORTS("cublas{S,D,C,Z}dgmm{,_64}")
int blas_dgmm(const routine *r, blas_handle *h, int side, count m, count n, const void *a,
              count lda, const void *x, count incx, void *c, count ldc) {
    ENTER(h);
    REQUIRE(is_flag(side) && m >= 0 && n >= 0 && holds(lda, m) && holds(ldc, m), INVALID_VALUE);
    if (!m || !n) return CUBLAS_STATUS_SUCCESS;
    const int t = type_of(r);
    return run(h, &(job){r->name, compute_diagonal_product, .options = {side},
                         .operands = {matrix_at(a, t, m, n, lda),
                                      vector_at(x, t, order_on(side, m, n), incx),
                                      written(matrix_at(c, t, m, n, ldc))}});
}

static int copy_triangle(const routine *r, blas_handle *h, int uplo, int n, int lda, operand from,
                         operand to) {
    ENTER(h);
    REQUIRE(is_flag(uplo) && n >= 0 && holds(lda, n), INVALID_VALUE);
    const job work = sum_job(r->name, constant(1), from, constant(0), (operand){0}, to);
    return run(h, &work);
}

EXPORTS("cublas{S,D,C,Z}tpttr")
int blas_tpttr(const routine *r, blas_handle *h, int uplo, int n, const void *p, void *a, int lda) {
    return copy_triangle(r, h, uplo, n, lda,
                         packed(square_at(TRIANGULAR, uplo, p, type_of(r), n, n)),
                         square_at(TRIANGULAR, uplo, a, type_of(r), n, lda));
}

EXPORTS("cublas{S,D,C,Z}trttp")
int blas_trttp(const routine *r, blas_handle *h, int uplo, int n, const void *a, int lda, void *p) {
    return copy_triangle(r, h, uplo, n, lda, square_at(TRIANGULAR, uplo, a, type_of(r), n, lda),
                         packed(square_at(TRIANGULAR, uplo, p, type_of(r), n, n)));
}
