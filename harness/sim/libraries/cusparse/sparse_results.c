/* cuSPARSE's sums and products of two sparse matrices. One call counts the result's entries, and
 * another fills the arrays that the program then allocates. */
#include "entries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALPHA = OWN, BETA, COUNT };

static number factor(const matrix *m, int which) { return m[which].at ? m[which].at[0] : 1; }

static void give_result(const job *self, matrix *m, entry_list terms) {
    const entry_list c = merge_entries(terms);
    write_entries(self, m, THIRD, c);
    if (m[COUNT].at) m[COUNT].at[0] = (double)c.length;
    free(c.at);
}

static void compute_product(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0), b = read_entries(self, m, SECOND, 0);
    int64_t *starts = row_starts(b, shape_in(self, SECOND).rows), products = 0;
    EACH(e, a) products += starts[e->column + 1] - starts[e->column];
    entry_list terms = {new_zeros(products, sizeof(entry)), 0};
    EACH(e, a) {
        for (const entry *f = b.at + starts[e->column]; f < b.at + starts[e->column + 1]; f++)
            terms.at[terms.length++] =
                (entry){e->row, f->column, e->position, factor(m, ALPHA) * e->value * f->value};
    }
    give_result(self, m, terms);
    free(starts);
    free(a.at);
    free(b.at);
}

/* As if b's entries were spread evenly over its rows. */
static double expected_products(const sparse_matrix *a, const sparse_matrix *b) {
    return ceil((double)a->stored * (double)b->stored / (double)greater(b->shape.rows, 1));
}

static int check_product(sparse_handle *h, int op_a, int op_b, const sparse_matrix *a,
                         const sparse_matrix *b, const sparse_matrix *c) {
    ENTER(h);
    REQUIRE(a && b && c && columns_of(a) == rows_of(b) && rows_of(c) == rows_of(a) &&
                columns_of(c) == columns_of(b),
            INVALID_VALUE);
    REQUIRE(!op_a && !op_b && a->shape.format == CUSPARSE_FORMAT_CSR &&
                b->shape.format == CUSPARSE_FORMAT_CSR && c->shape.format == CUSPARSE_FORMAT_CSR,
            NOT_SUPPORTED);
    return CUSPARSE_STATUS_SUCCESS;
}

/* With no buffer, each of these is a size query. */
EXPORTS("cusparseSpGEMM_{workEstimation,compute}")
int sparse_spgemm_count(const routine *r, sparse_handle *h, int op_a, int op_b, const void *alpha,
                        const sparse_matrix *a, const sparse_matrix *b, const void *beta,
                        sparse_matrix *c, int type, int algorithm, void *plan, size_t *bytes,
                        void *buffer) {
    int stored = 0, status = check_product(h, op_a, op_b, a, b, c);
    if (status) return status;
    const double products = expected_products(a, b);
    if (!buffer) return give_size(r->name, h, a, 0, b->stored, (int64_t)products, bytes);
    if (strcmp(r->variant, "compute") != 0) return status;
    job work = {r->name, compute_product, SORT_COST * products,
                .operands = {[COUNT] = count_at(
                                 &stored, false,
                                 fmin(products, (double)rows_of(c) * (double)columns_of(c)))}};
    add_matrix(&work, FIRST, a, VL_READS, VL_READS, 0);
    add_matrix(&work, SECOND, b, VL_READS, VL_READS, 0);
    add_matrix(&work, THIRD, c, 0, 0, 0);
    if (!(status = run(h, &work))) c->stored = stored;
    return status;
}

EXPORTS("cusparseSpGEMM_copy")
int sparse_spgemm(const routine *r, sparse_handle *h, int op_a, int op_b, const void *alpha,
                  const sparse_matrix *a, const sparse_matrix *b, const void *beta,
                  const sparse_matrix *c, int type) {
    const int status = check_product(h, op_a, op_b, a, b, c);
    if (status) return status;
    const operand old_share = sparse_scalar(h, beta, type);
    const bool is_plain = old_share.place != HOST_SCALAR || old_share.value == 0;
    job work = {r->name, is_plain ? compute_product : NULL, SORT_COST * expected_products(a, b),
                .operands = {[ALPHA] = sparse_scalar(h, alpha, type)}};
    add_input(&work, FIRST, a);
    add_input(&work, SECOND, b);
    add_matrix(&work, THIRD, c, VL_WRITES, VL_WRITES, VL_WRITES);
    return run(h, &work);
}

static void compute_sum(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0), b = read_entries(self, m, SECOND, 0);
    entry_list terms = {new_zeros(a.length + b.length, sizeof(entry)), 0};
    EACH(e, a)
    terms.at[terms.length++] = (entry){e->row, e->column, 0, factor(m, ALPHA) * e->value};
    EACH(e, b) terms.at[terms.length++] = (entry){e->row, e->column, 1, factor(m, BETA) * e->value};
    give_result(self, m, terms);
    free(a.at);
    free(b.at);
}

static int run_sum(sparse_handle *h, job work, sparse_matrix a, sparse_matrix b, sparse_matrix c) {
    work.compute = compute_sum;
    work.operations = SORT_COST * (double)(a.stored + b.stored);
    add_input(&work, FIRST, &a);
    add_input(&work, SECOND, &b);
    add_matrix(&work, THIRD, &c, VL_WRITES, VL_WRITES, VL_WRITES);
    return run(h, &work);
}

#define CSR(x, stored, type, values)                                                               \
    loose_matrix(CUSPARSE_FORMAT_CSR, m, n, stored, x->base, x##_offsets, x##_columns, type, values)

int cusparseXcsrgeam2Nnz(sparse_handle *h, int m, int n, const matrix_traits *a, int a_stored,
                         const int *a_offsets, const int *a_columns, const matrix_traits *b,
                         int b_stored, const int *b_offsets, const int *b_columns,
                         const matrix_traits *c, int *c_offsets, int *stored, void *buffer) {
    ENTER(h);
    REQUIRE(a && b && c, INVALID_VALUE);
    const int *c_columns = NULL;
    const job work = {__func__, .operands = {[COUNT] = count_at(stored, h->pointers_on_device,
                                                                fmin((double)a_stored + b_stored,
                                                                     (double)m * n))}};
    return run_sum(h, work, CSR(a, a_stored, 0, NULL), CSR(b, b_stored, 0, NULL),
                   CSR(c, 0, 0, NULL));
}

EXPORTS("cusparse{S,D,C,Z}csrgeam2")
int sparse_geam(const routine *r, sparse_handle *h, int m, int n, const void *alpha,
                const matrix_traits *a, int a_stored, const void *a_values, const int *a_offsets,
                const int *a_columns, const void *beta, const matrix_traits *b, int b_stored,
                const void *b_values, const int *b_offsets, const int *b_columns,
                const matrix_traits *c, void *c_values, int *c_offsets, int *c_columns) {
    ENTER(h);
    REQUIRE(a && b && c && c_offsets && m >= 0, INVALID_VALUE);
    /* Only the last offset says how long the result's arrays are. If that is not known, the program
     * was told when it read the count. */
    int end = 0;
    vl_model_peek((uintptr_t)(c_offsets + m), sizeof end, &end);
    const int t = type_of(r),
              stored = (int)lesser(greater(end - c->base, 0), (int64_t)a_stored + b_stored);
    const job work = {
        r->name, .operands = {[ALPHA] = sparse_scalar(h, alpha, t), sparse_scalar(h, beta, t)}};
    return run_sum(h, work, CSR(a, a_stored, t, a_values), CSR(b, b_stored, t, b_values),
                   CSR(c, stored, t, c_values));
}
