/* cuSPARSE's products of a sparse and a dense operand. */
#include "entries.h"

#include <stdlib.h>
#include <string.h>

enum { ALPHA = OWN, BETA, B, C };

static int64_t seen_rows(operand x) { return x.transposed ? x.columns : x.rows; }
static int64_t seen_columns(operand x) { return x.transposed ? x.rows : x.columns; }

static void compute_product(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, self->options[OWN_OPTION]);
    multiply(0, m[B], m[B], m[BETA].at[0], m[C]);
    scale(m[ALPHA].at[0], m[B]);
    for (int64_t j = 0; j < m[C].columns; j++)
        EACH(e, a) AT(m[C], e->row, j) += e->value * AT(m[B], e->column, j);
    free(a.at);
}

static int product(const char *name, sparse_handle *h, int op, const void *alpha,
                   const sparse_matrix *a, operand b, const void *beta, operand c, int scalar_type,
                   int batch) {
    ENTER(h);
    REQUIRE(seen_rows(b) == (op ? rows_of(a) : columns_of(a)) &&
                seen_rows(c) == (op ? columns_of(a) : rows_of(a)),
            INVALID_VALUE);
    REQUIRE(seen_columns(b) == seen_columns(c) && alpha && beta, INVALID_VALUE);
    const operand factor = sparse_scalar(h, beta, scalar_type);
    job work = {
        name,
        compute_product,
        16 * (double)entries_of(a) * (double)seen_columns(c),
        {[OWN_OPTION] = op},
        batch,
        .operands = {
            [ALPHA] = sparse_scalar(h, alpha, scalar_type), factor, b, scaled_by(factor, c)}};
    add_input(&work, FIRST, a);
    return run(h, &work);
}

int cusparseSpMM_bufferSize(sparse_handle *h, int op_a, int op_b, const void *alpha,
                            const sparse_matrix *a, const dense_matrix *b, const void *beta,
                            const dense_matrix *c, int compute_type, int algorithm, size_t *bytes) {
    REQUIRE(c, INVALID_VALUE);
    return give_size(__func__, h, a,
                     algorithm * 4 + (op_a != 0) * 2 + (c->order == CUSPARSE_ORDER_ROW), c->columns,
                     0, bytes);
}

int cusparseSpMV_bufferSize(sparse_handle *h, int op, const void *alpha, const sparse_matrix *a,
                            const dense_matrix *x, const void *beta, const dense_matrix *y,
                            int compute_type, int algorithm, size_t *bytes) {
    return give_size(__func__, h, a, algorithm * 2 + (op != 0), 0, 0, bytes);
}

/* A preparation has nothing to do but to check its arguments. */
static bool only_prepares(const routine *r) { return strstr(r->name, "_preprocess"); }

EXPORTS("cusparseSpMM{,_preprocess}")
int sparse_spmm(const routine *r, sparse_handle *h, int op_a, int op_b, const void *alpha,
                const sparse_matrix *a, const dense_matrix *b, const void *beta,
                const dense_matrix *c, int compute_type, int algorithm, void *buffer) {
    REQUIRE(a && b && c, INVALID_VALUE);
    size_t needed = 0;
    if (!buffer && strstr(r->name, "SpMM"))
        cusparseSpMM_bufferSize(h, op_a, op_b, alpha, a, b, beta, c, compute_type, algorithm,
                                &needed);
    if (!buffer && strstr(r->name, "SpMV"))
        cusparseSpMV_bufferSize(h, op_a, alpha, a, b, beta, c, compute_type, algorithm, &needed);
    if (needed) return refuse_null_workspace(r);
    if (only_prepares(r)) return CUSPARSE_STATUS_SUCCESS;
    return product(r->name, h, op_a, alpha, a, dense_operand(b, op_b), beta, dense_operand(c, 0),
                   compute_type, c->batch);
}

EXPORTS("cusparseSpMV{,_preprocess}")
int sparse_spmv(const routine *r, sparse_handle *h, int op, const void *alpha,
                const sparse_matrix *a, const dense_matrix *x, const void *beta,
                const dense_matrix *y, int compute_type, int algorithm, void *buffer) {
    return sparse_spmm(r, h, op, 0, alpha, a, x, beta, y, compute_type, algorithm, buffer);
}

EXPORTS("cusparse{S,D,C,Z}bsrmm")
int sparse_bsrmm(const routine *r, sparse_handle *h, int by_columns, int op_a, int op_b, int rows,
                 int n, int columns, int stored, const void *alpha, const matrix_traits *traits,
                 const void *values, const int *offsets, const int *indices, int block,
                 const void *b, int ldb, const void *beta, void *c, int ldc) {
    REQUIRE(traits && block > 0, INVALID_VALUE);
    const int t = type_of(r);
    const sparse_matrix a = in_blocks(loose_matrix(CUSPARSE_FORMAT_BSR, rows, columns, stored,
                                                   traits->base, offsets, indices, t, values),
                                      block, by_columns);
    return product(r->name, h, op_a, alpha, &a, operated_at(op_b, b, t, columns_of(&a), n, ldb),
                   beta, matrix_at(c, t, rows_of(&a), n, ldc), t, 1);
}

EXPORTS("cusparse{S,D,C,Z}bsrmv")
int sparse_bsrmv(const routine *r, sparse_handle *h, int by_columns, int op, int rows, int columns,
                 int stored, const void *alpha, const matrix_traits *traits, const void *values,
                 const int *offsets, const int *indices, int block, const void *x, const void *beta,
                 void *y) {
    return sparse_bsrmm(r, h, by_columns, op, 0, rows, 1, columns, stored, alpha, traits, values,
                        offsets, indices, block, x, 1, beta, y, 1);
}

static void compute_sampled_product(const job *self, matrix *m) {
    const entry_list c = read_entries(self, m, FIRST, 0);
    EACH(e, c) {
        number sum = 0;
        for (int64_t k = 0; k < m[B].columns; k++)
            sum += AT(m[B], e->row, k) * AT(m[C], k, e->column);
        m[VALUES].at[e->position] =
            m[ALPHA].at[0] * sum + (m[BETA].at[0] == 0 ? 0 : m[BETA].at[0] * e->value);
    }
    free(c.at);
}

EXPORTS("cusparseSDDMM{,_preprocess}")
int sparse_sddmm(const routine *r, sparse_handle *h, int op_a, int op_b, const void *alpha,
                 const dense_matrix *a, const dense_matrix *b, const void *beta,
                 const sparse_matrix *c, int compute_type) {
    ENTER(h);
    REQUIRE(a && b && c && alpha && beta, INVALID_VALUE);
    const operand left = dense_operand(a, op_a), right = dense_operand(b, op_b);
    REQUIRE(seen_rows(left) == rows_of(c) && seen_columns(right) == columns_of(c) &&
                seen_columns(left) == seen_rows(right),
            INVALID_VALUE);
    job work = {r->name, compute_sampled_product,
                16 * (double)entries_of(c) * (double)seen_columns(left), .batch = c->batch,
                .operands = {[ALPHA] = sparse_scalar(h, alpha, compute_type),
                             sparse_scalar(h, beta, compute_type),
                             left,
                             right}};
    add_matrix(&work, FIRST, c, VL_READS, VL_READS, scaled_by(work.operands[BETA], left).mode);
    return only_prepares(r) ? CUSPARSE_STATUS_SUCCESS : run(h, &work);
}

int cusparseSDDMM_bufferSize(sparse_handle *h, int op_a, int op_b, const void *alpha,
                             const dense_matrix *a, const dense_matrix *b, const void *beta,
                             const sparse_matrix *c, int compute_type, int algorithm,
                             size_t *bytes) {
    REQUIRE(a, INVALID_VALUE);
    return give_size(__func__, h, c, 0, op_a ? a->rows : a->columns, 0, bytes);
}

/* A sparse vector and a dense one */

static int run_on_vectors(sparse_handle *h, job work, const sparse_matrix *x, int x_mode,
                          const dense_matrix *y, int y_mode) {
    REQUIRE(x && y && x->shape.rows <= y->rows, INVALID_VALUE);
    add_matrix(&work, FIRST, x, VL_READS, 0, x_mode);
    work.operands[B] = dense_operand(y, 0);
    work.operands[B].mode = y_mode;
    return run(h, &work);
}

static void compute_gather(const job *self, matrix *m) {
    const entry_list x = read_entries(self, m, FIRST, 0);
    EACH(e, x) m[VALUES].at[e->position] = m[B].at[e->row];
    free(x.at);
}

int cusparseGather(sparse_handle *h, const dense_matrix *y, const sparse_matrix *x) {
    return run_on_vectors(h, (job){__func__, compute_gather}, x, VL_WRITES, y, VL_READS);
}

static void compute_scatter(const job *self, matrix *m) {
    const entry_list x = read_entries(self, m, FIRST, 0);
    EACH(e, x) m[B].at[e->row] = e->value;
    free(x.at);
}

int cusparseScatter(sparse_handle *h, const sparse_matrix *x, const dense_matrix *y) {
    return run_on_vectors(h, (job){__func__, compute_scatter}, x, VL_READS, y, VL_UPDATES);
}

int cusparseAxpby(sparse_handle *h, const void *alpha, const sparse_matrix *x, const void *beta,
                  const dense_matrix *y) {
    REQUIRE(x && y, INVALID_VALUE);
    const int wide = is_complex(y->type) ? CUDA_C_32F : CUDA_R_32F;
    return product(__func__, h, 0, alpha, x, constant(1), beta, dense_operand(y, 0),
                   type_bytes(real_type(y->type)) < 4 ? wide : y->type, 1);
}

static void compute_dot(const job *self, matrix *m) {
    const entry_list x = read_entries(self, m, FIRST, 0);
    EACH(e, x)
    m[C].at[0] += (self->options[OWN_OPTION] ? conj(e->value) : e->value) * m[B].at[e->row];
    free(x.at);
}

int cusparseSpVV(sparse_handle *h, int op, const sparse_matrix *x, const dense_matrix *y,
                 void *result, int compute_type, void *buffer) {
    ENTER(h);
    return run_on_vectors(
        h,
        (job){__func__, compute_dot, .options = {[OWN_OPTION] = op},
              .operands = {[C] = result_at(result, compute_type, h->pointers_on_device)}},
        x, VL_READS, y, VL_READS);
}

int cusparseSpVV_bufferSize(sparse_handle *h, int op, const sparse_matrix *x, const dense_matrix *y,
                            const void *result, int compute_type, size_t *bytes) {
    return give_size(__func__, h, x, 0, 0, 0, bytes);
}
