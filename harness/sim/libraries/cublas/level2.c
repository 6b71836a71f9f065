/* cuBLAS's operations on a matrix and vectors. */
#include "products.h"

#include <string.h>

/* "HSS" is half in, single arithmetic and single out. Other variants have one letter. */
static int variant_type(const routine *r, size_t position) {
    return type_of(&(routine){.variant = r->variant + (strlen(r->variant) == 3 ? position : 0)});
}

typedef struct batching {
    int64_t size, a_step, x_step, y_step;
    bool by_pointers;
} batching;

static operand batched(batching batch, int64_t step, operand x) {
    return batch.by_pointers ? by_pointers(x) : strided(step, x);
}

static int times_vector(const routine *r, blas_handle *h, int op, const void *alpha, operand a,
                        const void *x, count incx, const void *beta, void *y, count incy,
                        batching batch) {
    ENTER(h);
    REQUIRE(is_op(op) && a.rows >= 0 && a.columns >= 0 && batch.size >= 0, INVALID_VALUE);
    if (!a.rows || !a.columns) return CUBLAS_STATUS_SUCCESS;
    REQUIRE(incy, INVALID_VALUE);
    return run_product(
        r, h, blas_scalar(h, alpha, variant_type(r, 1)),
        batched(batch, batch.a_step, operated(op, a)),
        batched(batch, batch.x_step, vector_at(x, a.type, op ? a.rows : a.columns, incx)),
        blas_scalar(h, beta, variant_type(r, 1)),
        batched(batch, batch.y_step,
                vector_at(y, variant_type(r, 2), op ? a.columns : a.rows, incy)),
        batch.size);
}

static const batching single = {.size = 1};

EXPORTS("cublas{S,D,C,Z,HSH,HSS,TST,TSS}gemvStridedBatched{,_64}")
int blas_gemv_strided(const routine *r, blas_handle *h, int op, count m, count n, const void *alpha,
                      const void *a, count lda, int64_t a_step, const void *x, count incx,
                      int64_t x_step, const void *beta, void *y, count incy, int64_t y_step,
                      count batch) {
    REQUIRE(!m || !n || holds(lda, m), INVALID_VALUE);
    return times_vector(r, h, op, alpha, matrix_at(a, type_of(r), m, n, lda), x, incx, beta, y,
                        incy, (batching){batch, a_step, x_step, y_step});
}

EXPORTS("cublas{S,D,C,Z,HSH,HSS,TST,TSS}gemvBatched{,_64}")
int blas_gemv_batched(const routine *r, blas_handle *h, int op, count m, count n, const void *alpha,
                      const void *a, count lda, const void *x, count incx, const void *beta,
                      void *y, count incy, count batch) {
    REQUIRE(holds(lda, m), INVALID_VALUE);
    return times_vector(r, h, op, alpha, matrix_at(a, type_of(r), m, n, lda), x, incx, beta, y,
                        incy, (batching){batch, .by_pointers = true});
}

EXPORTS("cublas{S,D,C,Z}gemv_v2{,_64}")
int blas_gemv(const routine *r, blas_handle *h, int op, count m, count n, const void *alpha,
              const void *a, count lda, const void *x, count incx, const void *beta, void *y,
              count incy) {
    return blas_gemv_strided(r, h, op, m, n, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}

EXPORTS("cublas{S,D,C,Z}gbmv_v2{,_64}")
int blas_gbmv(const routine *r, blas_handle *h, int op, count m, count n, count below, count above,
              const void *alpha, const void *a, count lda, const void *x, count incx,
              const void *beta, void *y, count incy) {
    REQUIRE(below >= 0 && above >= 0 && lda > below + above, INVALID_VALUE);
    return times_vector(r, h, op, alpha, banded(below, above, matrix_at(a, type_of(r), m, n, lda)),
                        x, incx, beta, y, incy, single);
}

static operand band_at(structure kind, int uplo, const void *a, int type, count n, count k,
                       count lda) {
    const bool is_upper = uplo == CUBLAS_FILL_MODE_UPPER;
    return banded(is_upper ? 0 : k, is_upper ? k : 0, square_at(kind, uplo, a, type, n, lda));
}

EXPORTS("cublas{S,D,C,Z}symv_v2{,_64} cublas{C,Z}hemv_v2{,_64}")
int blas_symv(const routine *r, blas_handle *h, int uplo, count n, const void *alpha, const void *a,
              count lda, const void *x, count incx, const void *beta, void *y, count incy) {
    REQUIRE(is_flag(uplo) && holds(lda, n), INVALID_VALUE);
    return times_vector(r, h, CUBLAS_OP_N, alpha,
                        square_at(symmetry_of(r), uplo, a, type_of(r), n, lda), x, incx, beta, y,
                        incy, single);
}

EXPORTS("cublas{S,D}sbmv_v2{,_64} cublas{C,Z}hbmv_v2{,_64}")
int blas_sbmv(const routine *r, blas_handle *h, int uplo, count n, count k, const void *alpha,
              const void *a, count lda, const void *x, count incx, const void *beta, void *y,
              count incy) {
    REQUIRE(is_flag(uplo) && k >= 0 && lda > k, INVALID_VALUE);
    return times_vector(r, h, CUBLAS_OP_N, alpha,
                        band_at(symmetry_of(r), uplo, a, type_of(r), n, k, lda), x, incx, beta, y,
                        incy, single);
}

EXPORTS("cublas{S,D}spmv_v2{,_64} cublas{C,Z}hpmv_v2{,_64}")
int blas_spmv(const routine *r, blas_handle *h, int uplo, count n, const void *alpha, const void *a,
              const void *x, count incx, const void *beta, void *y, count incy) {
    REQUIRE(is_flag(uplo), INVALID_VALUE);
    return times_vector(r, h, CUBLAS_OP_N, alpha,
                        packed(square_at(symmetry_of(r), uplo, a, type_of(r), n, n)), x, incx, beta,
                        y, incy, single);
}

/* The routines named ...mv multiply in place, and those named ...sv solve. */
static int apply_triangle(const routine *r, blas_handle *h, int uplo, int op, int diagonal,
                          operand a, void *x, count incx) {
    ENTER(h);
    REQUIRE(is_flag(uplo) && is_op(op) && is_flag(diagonal) && a.rows >= 0 && incx, INVALID_VALUE);
    const operand vector = vector_at(x, a.type, a.rows, incx);
    if (strstr(r->name, "sv_")) return run_solve(r, h, constant(1), operated(op, a), vector, 1);
    return run_product(r, h, constant(1), operated(op, a), vector, constant(0), vector, 1);
}

EXPORTS("cublas{S,D,C,Z}tr{m,s}v_v2{,_64}")
int blas_trmv(const routine *r, blas_handle *h, int uplo, int op, int diagonal, count n,
              const void *a, count lda, void *x, count incx) {
    REQUIRE(holds(lda, n), INVALID_VALUE);
    return apply_triangle(r, h, uplo, op, diagonal,
                          square_at(triangular(diagonal), uplo, a, type_of(r), n, lda), x, incx);
}

EXPORTS("cublas{S,D,C,Z}tb{m,s}v_v2{,_64}")
int blas_tbmv(const routine *r, blas_handle *h, int uplo, int op, int diagonal, count n, count k,
              const void *a, count lda, void *x, count incx) {
    REQUIRE(k >= 0 && lda > k, INVALID_VALUE);
    return apply_triangle(r, h, uplo, op, diagonal,
                          band_at(triangular(diagonal), uplo, a, type_of(r), n, k, lda), x, incx);
}

EXPORTS("cublas{S,D,C,Z}tp{m,s}v_v2{,_64}")
int blas_tpmv(const routine *r, blas_handle *h, int uplo, int op, int diagonal, count n,
              const void *a, void *x, count incx) {
    return apply_triangle(r, h, uplo, op, diagonal,
                          packed(square_at(triangular(diagonal), uplo, a, type_of(r), n, n)), x,
                          incx);
}

EXPORTS("cublas{S,D}ger_v2{,_64} cublas{C,Z}ger{u,c}_v2{,_64}")
int blas_ger(const routine *r, blas_handle *h, count m, count n, const void *alpha, const void *x,
             count incx, const void *y, count incy, void *a, count lda) {
    ENTER(h);
    REQUIRE(m >= 0 && n >= 0 && incx && incy && holds(lda, m), INVALID_VALUE);
    const int t = type_of(r), op = strstr(r->name, "gerc") ? CUBLAS_OP_C : CUBLAS_OP_T;
    return run_product(r, h, blas_scalar(h, alpha, t), vector_at(x, t, m, incx),
                       operated(op, vector_at(y, t, n, incy)), constant(1),
                       matrix_at(a, t, m, n, lda), 1);
}

/* Of rank 1 if `y` is absent. A leading dimension of 0 means packed. */
static int update(const routine *r, blas_handle *h, int uplo, const void *alpha, operand x,
                  operand y, void *a, count lda) {
    ENTER(h);
    REQUIRE(is_flag(uplo) && x.rows >= 0 && x.row_step && (!y.mode || y.row_step), INVALID_VALUE);
    operand c = square_at(symmetry_of(r), uplo, a, x.type, x.rows, lda);
    if (!lda) c = packed(c);
    if (y.mode) return run_rank_2_update(r, h, blas_scalar(h, alpha, x.type), x, y, constant(1), c);
    return run_product(r, h,
                       blas_scalar(h, alpha, c.structure == HERMITIAN ? real_type(x.type) : x.type),
                       x, mirrored(c.structure, x), constant(1), c, 1);
}

EXPORTS("cublas{S,D,C,Z}syr_v2{,_64} cublas{C,Z}her_v2{,_64}")
int blas_syr(const routine *r, blas_handle *h, int uplo, count n, const void *alpha, const void *x,
             count incx, void *a, count lda) {
    REQUIRE(holds(lda, n), INVALID_VALUE);
    return update(r, h, uplo, alpha, vector_at(x, type_of(r), n, incx), (operand){0}, a, lda);
}

EXPORTS("cublas{S,D}spr_v2{,_64} cublas{C,Z}hpr_v2{,_64}")
int blas_spr(const routine *r, blas_handle *h, int uplo, count n, const void *alpha, const void *x,
             count incx, void *a) {
    return update(r, h, uplo, alpha, vector_at(x, type_of(r), n, incx), (operand){0}, a, 0);
}

EXPORTS("cublas{S,D,C,Z}syr2_v2{,_64} cublas{C,Z}her2_v2{,_64}")
int blas_syr2(const routine *r, blas_handle *h, int uplo, count n, const void *alpha, const void *x,
              count incx, const void *y, count incy, void *a, count lda) {
    REQUIRE(holds(lda, n), INVALID_VALUE);
    return update(r, h, uplo, alpha, vector_at(x, type_of(r), n, incx),
                  vector_at(y, type_of(r), n, incy), a, lda);
}

EXPORTS("cublas{S,D}spr2_v2{,_64} cublas{C,Z}hpr2_v2{,_64}")
int blas_spr2(const routine *r, blas_handle *h, int uplo, count n, const void *alpha, const void *x,
              count incx, const void *y, count incy, void *a) {
    return update(r, h, uplo, alpha, vector_at(x, type_of(r), n, incx),
                  vector_at(y, type_of(r), n, incy), a, 0);
}
