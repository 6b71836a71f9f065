#include "products.h"

#include <string.h>

structure symmetry_of(const routine *r) {
    return r->name[strlen("cublasC")] == 'h' ? HERMITIAN : SYMMETRIC;
}

operand mirrored(structure symmetry, operand x) {
    return operated(symmetry == HERMITIAN ? CUBLAS_OP_C : CUBLAS_OP_T, x);
}

operand square_at(structure kind, int uplo, const void *address, int type, int64_t n,
                  int64_t leading) {
    return triangle(kind, uplo == CUBLAS_FILL_MODE_UPPER, matrix_at(address, type, n, n, leading));
}

static double product_cost(operand a, operand c) {
    const int64_t depth = a.transposed ? a.rows : a.columns;
    return multiply_add_cost(c.type) * (double)c.rows * (double)c.columns * (double)depth;
}

static void compute_product(const job *self, matrix *m) {
    multiply(m[0].at[0], m[1], m[2], m[3].at[0], m[4]);
}

int run_product(const routine *r, const blas_handle *h, operand alpha, operand a, operand b,
                operand beta, operand c, int64_t batch) {
    if (!c.rows || !c.columns || !batch) return CUBLAS_STATUS_SUCCESS;
    return run(h, &(job){r->name, compute_product, product_cost(a, c), .batch = batch,
                         .operands = {alpha, unless_zero(alpha, a), unless_zero(alpha, b), beta,
                                      scaled_by(beta, c)}});
}

static void compute_rank_2_update(const job *self, matrix *m) {
    multiply(m[0].at[0], m[1], m[2], m[6].at[0], m[7]);
    multiply(m[3].at[0], m[4], m[5], 1, m[7]);
}

int run_rank_2_update(const routine *r, const blas_handle *h, operand alpha, operand a, operand b,
                      operand beta, operand c) {
    if (!c.rows) return CUBLAS_STATUS_SUCCESS;
    return run(h,
               &(job){r->name, compute_rank_2_update, 2 * product_cost(a, c),
                      .operands = {alpha, a, mirrored(c.structure, b), mirrored(c.structure, alpha),
                                   b, mirrored(c.structure, a), beta, scaled_by(beta, c)}});
}

static void compute_solve(const job *self, matrix *m) {
    const operand *a = &self->operands[1];
    scale(m[0].at[0], m[2]);
    if (m[0].at[0] != 0) solve_triangular(m[1], (a->below == 0) != a->transposed, false, m[2]);
}

int run_solve(const routine *r, const blas_handle *h, operand alpha, operand a, operand b,
              int64_t batch) {
    if (!b.rows || !b.columns || !batch) return CUBLAS_STATUS_SUCCESS;
    return run(h, &(job){r->name, compute_solve, cubic_cost(a.rows, b.rows, b.columns),
                         .batch = batch, .operands = {alpha, a, updated(b)}});
}
