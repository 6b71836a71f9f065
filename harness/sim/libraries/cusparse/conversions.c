/* cuSPARSE's changes of format and of order. */
#include "entries.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void compute_conversion(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0);
    if (shape_in(self, SECOND).format == CUSPARSE_FORMAT_CSC) sort_entries(a, true);
    write_entries(self, m, SECOND, a);
    free(a.at);
}

static int convert(const char *name, sparse_handle *h, sparse_matrix from, sparse_matrix to) {
    job work = {name, compute_conversion, SORT_COST * (double)from.stored};
    add_input(&work, FIRST, &from);
    add_matrix(&work, SECOND, &to, VL_WRITES, VL_WRITES, VL_WRITES);
    return run(h, &work);
}

int cusparseCsr2cscEx2(sparse_handle *h, int m, int n, int stored, const void *values,
                       const int *offsets, const int *columns, void *new_values, int *new_offsets,
                       int *rows, int type, int moves_values, int base, int algorithm,
                       void *buffer) {
    return convert(__func__, h,
                   loose_matrix(CUSPARSE_FORMAT_CSR, m, n, stored, base, offsets, columns, type,
                                moves_values ? values : NULL),
                   loose_matrix(CUSPARSE_FORMAT_CSC, m, n, stored, base, new_offsets, rows, type,
                                moves_values ? new_values : NULL));
}

int cusparseXcoo2csr(sparse_handle *h, const int *rows, int stored, int m, int *offsets, int base) {
    return convert(__func__, h,
                   loose_matrix(CUSPARSE_FORMAT_COO, m, 1, stored, base, rows, NULL, 0, NULL),
                   loose_matrix(CUSPARSE_FORMAT_CSR, m, 1, stored, base, offsets, NULL, 0, NULL));
}

static void compute_rows(const job *self, matrix *m) {
    const double base = (double)self->options[0];
    for (int64_t i = 0, row = 0; i < m[1].rows; i++) {
        while (row + 2 < m[0].rows && creal(m[0].at[row + 1]) - base <= (double)i) row++;
        m[1].at[i] = (double)row + base;
    }
}

int cusparseXcsr2coo(sparse_handle *h, const int *offsets, int stored, int m, int *rows, int base) {
    return run(h, &(job){__func__, compute_rows, .options = {base},
                         .operands = {array_at(offsets, CUDA_R_32I, m + 1),
                                      written(array_at(rows, CUDA_R_32I, stored))}});
}

static void compute_identity(const job *self, matrix *m) {
    for (int64_t i = 0; i < m[0].rows; i++) m[0].at[i] = (double)i;
}

int cusparseCreateIdentityPermutation(sparse_handle *h, int n, int *permutation) {
    return run(h, &(job){__func__, compute_identity,
                         .operands = {written(array_at(permutation, CUDA_R_32I, n))}});
}

static void compute_sort(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0);
    sort_entries(a, false);
    write_entries(self, m, FIRST, a);
    free(a.at);
}

/* The permutation moves as the values would. A sort needs no bound on the indices, nor their base.
 */
EXPORTS("cusparseXcoosortBy{Row,Column}")
int sparse_sort_coo(const routine *r, sparse_handle *h, int m, int n, int stored, int *rows,
                    int *columns, int *permutation) {
    const bool by_rows = r->variant[0] == 'R';
    const sparse_matrix a =
        loose_matrix(CUSPARSE_FORMAT_COO, INT_MAX, INT_MAX, stored, 0, by_rows ? rows : columns,
                     by_rows ? columns : rows, CUDA_R_32I, permutation);
    job work = {r->name, compute_sort, SORT_COST * (double)stored};
    add_matrix(&work, FIRST, &a, VL_UPDATES, VL_UPDATES, VL_UPDATES);
    return run(h, &work);
}

EXPORTS("cusparseX{csr,csc}sort")
int sparse_sort(const routine *r, sparse_handle *h, int m, int n, int stored,
                const matrix_traits *traits, const int *offsets, int *indices, int *permutation) {
    REQUIRE(traits, INVALID_VALUE);
    const sparse_matrix a =
        loose_matrix(CUSPARSE_FORMAT_CSR, r->variant[2] == 'r' ? m : n, INT_MAX, stored,
                     traits->base, offsets, indices, CUDA_R_32I, permutation);
    job work = {r->name, compute_sort, SORT_COST * (double)stored};
    add_matrix(&work, FIRST, &a, VL_READS, VL_UPDATES, VL_UPDATES);
    return run(h, &work);
}

/* To and from dense matrices */

static void compute_dense(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0);
    EACH(e, a) AT(m[OWN], e->row, e->column) = e->value;
    free(a.at);
}

static bool match(const sparse_matrix *a, const dense_matrix *b) {
    return a && b && rows_of(a) == b->rows && columns_of(a) == b->columns;
}

int cusparseSparseToDense(sparse_handle *h, const sparse_matrix *a, const dense_matrix *b,
                          int algorithm, void *buffer) {
    REQUIRE(match(a, b), INVALID_VALUE);
    job work = {__func__, compute_dense, .operands = {[OWN] = written(dense_operand(b, 0))}};
    add_input(&work, FIRST, a);
    return run(h, &work);
}

int cusparseSparseToDense_bufferSize(sparse_handle *h, const sparse_matrix *a,
                                     const dense_matrix *b, int algorithm, size_t *bytes) {
    REQUIRE(b, INVALID_VALUE);
    return give_size(__func__, h, a, 0, b->columns, 0, bytes);
}

static void compute_sparse(const job *self, matrix *m) {
    const matrix dense = m[OWN];
    const bool by_columns = shape_in(self, FIRST).format == CUSPARSE_FORMAT_CSC;
    entry_list a = {new_zeros(size_of(dense), sizeof(entry)), 0};
    for (int64_t k = 0; k < size_of(dense); k++) {
        const int64_t i = by_columns ? k % dense.rows : k / dense.columns,
                      j = by_columns ? k / dense.rows : k % dense.columns;
        if (AT(dense, i, j) != 0) a.at[a.length++] = (entry){i, j, .value = AT(dense, i, j)};
    }
    write_entries(self, m, FIRST, a);
    if (m[OWN + 1].at) m[OWN + 1].at[0] = (double)a.length;
    free(a.at);
}

EXPORTS("cusparseDenseToSparse_{analysis,convert}")
int sparse_from_dense(const routine *r, sparse_handle *h, const dense_matrix *a, sparse_matrix *b) {
    REQUIRE(match(b, a), INVALID_VALUE);
    REQUIRE(b->shape.format != CUSPARSE_FORMAT_BSR, NOT_SUPPORTED);
    const bool counts = !strcmp(r->variant, "analysis");
    const int mode = counts ? 0 : VL_WRITES;
    int stored = 0;
    job work = {r->name, compute_sparse,
                .operands = {[OWN] = dense_operand(a, 0),
                             count_at(counts ? &stored : NULL, false,
                                      (double)a->rows * (double)a->columns)}};
    add_matrix(&work, FIRST, b, b->shape.format == CUSPARSE_FORMAT_COO ? mode : VL_WRITES, mode,
               mode);
    const int status = run(h, &work);
    if (counts && !status) b->stored = stored;
    return status;
}

int cusparseDenseToSparse_bufferSize(sparse_handle *h, const dense_matrix *a,
                                     const sparse_matrix *b, int algorithm, size_t *bytes) {
    REQUIRE(a && b, INVALID_VALUE);
    sparse_matrix empty = *b;
    empty.stored = 0;
    return give_size(__func__, h, &empty, a->order == CUSPARSE_ORDER_ROW, a->columns, 0, bytes);
}

static void compute_counts(const job *self, matrix *m) {
    for (int64_t k = 0; k < size_of(m[0]); k++) {
        m[1].at[k % m[0].rows] += m[0].at[k] != 0;
        if (m[2].at) m[2].at[0] += m[0].at[k] != 0;
    }
}

EXPORTS("cusparse{S,D,C,Z}nnz")
int sparse_nnz(const routine *r, sparse_handle *h, int by_columns, int m, int n,
               const matrix_traits *traits, const void *a, int lda, int *counts, int *total) {
    ENTER(h);
    return run(h, &(job){r->name, compute_counts,
                         .operands = {operated(by_columns, matrix_at(a, type_of(r), m, n, lda)),
                                      written(array_at(counts, CUDA_R_32I, by_columns ? n : m)),
                                      count_at(total, h->pointers_on_device, (double)m * n)}});
}
