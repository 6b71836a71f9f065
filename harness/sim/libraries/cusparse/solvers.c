/* cuSPARSE's triangular solves, incomplete factorisations and banded solvers. */
#include "entries.h"

#include <stdlib.h>
#include <string.h>

enum { ALPHA = OWN, B, X };
enum { OP = OWN_OPTION, IS_UPPER, IS_UNIT };

static void compute_solve(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, self->options[OP]);
    const bool is_upper = self->options[IS_UPPER] != (self->options[OP] != 0);
    const int64_t n = m[X].rows;
    sort_entries(a, false);
    int64_t *starts = row_starts(a, n);
    for (int64_t step = 0; step < size_of(m[X]); step++) {
        const int64_t j = step / n, i = is_upper ? n - 1 - step % n : step % n;
        number sum = m[ALPHA].at[0] * AT(m[B], i, j), diagonal = 0;
        for (const entry *e = a.at + starts[i]; e < a.at + starts[i + 1]; e++) {
            if (e->column == i) diagonal += e->value;
            if (is_upper ? e->column > i : e->column < i) sum -= e->value * AT(m[X], e->column, j);
        }
        AT(m[X], i, j) = self->options[IS_UNIT] ? sum : sum / diagonal;
    }
    free(starts);
    free(a.at);
}

static int solve(const char *name, sparse_handle *h, int op, const void *alpha, int type,
                 const sparse_matrix *a, operand b, operand x) {
    ENTER(h);
    const int64_t n = rows_of(a), elements = x.rows * x.columns;
    REQUIRE(n == columns_of(a) && n == (x.transposed ? x.columns : x.rows) &&
                n == (b.transposed ? b.columns : b.rows),
            INVALID_VALUE);
    REQUIRE(b.rows * b.columns == elements, INVALID_VALUE);
    job work = {name,
                compute_solve,
                (double)entries_of(a) * (SORT_COST + 16 * (double)elements / (double)greater(n, 1)),
                {[OP] = op, a->is_upper, a->is_unit},
                .operands = {[ALPHA] = sparse_scalar(h, alpha, type), b, written(x)}};
    add_input(&work, FIRST, a);
    return run(h, &work);
}

/* The stand-in's solves need no analysis. */
EXPORTS("cusparse{SpSV,SpSM}_analysis")
int sparse_analyse(const routine *r, sparse_handle *h) {
    ENTER(h);
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparseSpSM_solve")
int sparse_spsm(const routine *r, sparse_handle *h, int op_a, int op_b, const void *alpha,
                const sparse_matrix *a, const dense_matrix *b, const dense_matrix *c, int type) {
    REQUIRE(a && b && c, INVALID_VALUE);
    return solve(r->name, h, op_a, alpha, type, a, dense_operand(b, op_b), dense_operand(c, 0));
}

EXPORTS("cusparseSpSV_solve")
int sparse_spsv(const routine *r, sparse_handle *h, int op, const void *alpha,
                const sparse_matrix *a, const dense_matrix *x, const dense_matrix *y, int type) {
    return sparse_spsm(r, h, op, 0, alpha, a, x, y, type);
}

int cusparseSpSM_bufferSize(sparse_handle *h, int op_a, int op_b, const void *alpha,
                            const sparse_matrix *a, const dense_matrix *b, const dense_matrix *c,
                            int type, int algorithm, void *plan, size_t *bytes) {
    REQUIRE(c, INVALID_VALUE);
    return give_size(__func__, h, a, (op_a != 0) * 2 + (c->order == CUSPARSE_ORDER_ROW), c->columns,
                     0, bytes);
}

int cusparseSpSV_bufferSize(sparse_handle *h, int op, const void *alpha, const sparse_matrix *a,
                            const dense_matrix *x, const dense_matrix *y, int type, int algorithm,
                            void *plan, size_t *bytes) {
    return give_size(__func__, h, a, op != 0, 0, 0, bytes);
}

/* The older calls keep the matrix in their `info`, so that a zero pivot can be sought in it. */

static int remember(const routine *r, sparse_matrix *info, int n, int stored,
                    const matrix_traits *traits, const void *values, const int *offsets,
                    const int *indices, int block, int by_columns) {
    REQUIRE(info && traits && block > 0, INVALID_VALUE);
    *info = in_blocks(loose_matrix(CUSPARSE_FORMAT_BSR, n, n, stored, traits->base, offsets,
                                   indices, type_of(r), values),
                      block, by_columns);
    info->is_upper = traits->is_upper;
    info->is_unit = traits->is_unit;
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparse{S,D,C,Z}bsrsm2_analysis")
int sparse_bsrsm_analysis(const routine *r, sparse_handle *h, int by_columns, int op_a, int op_x,
                          int rows, int n, int stored, const matrix_traits *traits,
                          const void *values, const int *offsets, const int *indices, int block,
                          sparse_matrix *info) {
    return remember(r, info, rows, stored, traits, values, offsets, indices, block, by_columns);
}

EXPORTS("cusparse{S,D,C,Z}bsrsv2_analysis")
int sparse_bsrsv_analysis(const routine *r, sparse_handle *h, int by_columns, int op, int rows,
                          int stored, const matrix_traits *traits, const void *values,
                          const int *offsets, const int *indices, int block, sparse_matrix *info) {
    return remember(r, info, rows, stored, traits, values, offsets, indices, block, by_columns);
}

EXPORTS("cusparse{S,D,C,Z}bsrsm2_solve")
int sparse_bsrsm(const routine *r, sparse_handle *h, int by_columns, int op_a, int op_x, int rows,
                 int n, int stored, const void *alpha, const matrix_traits *traits,
                 const void *values, const int *offsets, const int *indices, int block,
                 sparse_matrix *info, const void *b, int ldb, void *x, int ldx) {
    const int t = type_of(r), status = remember(r, info, rows, stored, traits, values, offsets,
                                                indices, block, by_columns);
    return status ? status
                  : solve(r->name, h, op_a, alpha, t, info,
                          operated_at(op_x, b, t, rows_of(info), n, ldb),
                          operated_at(op_x, x, t, rows_of(info), n, ldx));
}

EXPORTS("cusparse{S,D,C,Z}bsrsv2_solve")
int sparse_bsrsv(const routine *r, sparse_handle *h, int by_columns, int op, int rows, int stored,
                 const void *alpha, const matrix_traits *traits, const void *values,
                 const int *offsets, const int *indices, int block, sparse_matrix *info,
                 const void *b, void *x) {
    return sparse_bsrsm(r, h, by_columns, op, 0, rows, 1, stored, alpha, traits, values, offsets,
                        indices, block, info, b, 1, x, 1);
}

/* In place, with no fill-in. Each row's entries are in order. */
static void compute_incomplete_lu(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0);
    const int64_t n = shape_in(self, FIRST).rows;
    int64_t *starts = row_starts(a, n);
    number *diagonal = new_zeros(n, sizeof(number));
    EACH(e, a) {
        if (e->column == e->row) diagonal[e->row] = e->value;
        if (e->column < e->row) e->value /= diagonal[e->column];
        m[VALUES].at[e->position] = e->value;
        const entry *above = a.at + starts[e->column], *end = a.at + starts[e->column + 1];
        for (entry *later = e + 1; e->column < e->row && later < a.at + starts[e->row + 1];
             later++) {
            while (above < end && above->column < later->column) above++;
            if (above < end && above->column == later->column)
                later->value -= e->value * above->value;
        }
    }
    free(diagonal);
    free(starts);
    free(a.at);
}

EXPORTS("cusparse{S,D,C,Z}csr{ilu,ic}02{,_analysis}")
int sparse_incomplete_factors(const routine *r, sparse_handle *h, int n, int stored,
                              const matrix_traits *traits, void *values, const int *offsets,
                              const int *indices, sparse_matrix *info) {
    const int status = remember(r, info, n, stored, traits, values, offsets, indices, 1, false);
    if (status) return status;
    info->is_unit = false;
    if (strstr(r->name, "_analysis")) {
        info->values = NULL; /* only a missing diagonal entry counts, as yet */
        return status;
    }
    job work = {r->name, strstr(r->name, "ilu") ? compute_incomplete_lu : NULL,
                16 * (double)stored * stored / (double)greater(n, 1)};
    add_matrix(&work, FIRST, info, VL_READS, VL_READS, VL_UPDATES);
    return run(h, &work);
}

static void compute_zero_pivot(const job *self, matrix *m) {
    const entry_list a = read_entries(self, m, FIRST, 0);
    const sparse_shape shape = shape_in(self, FIRST);
    const int64_t n = shape.rows * shape.block_rows;
    bool *has_pivot = new_zeros(n + 1, sizeof(bool));
    int64_t first = 0;
    EACH(e, a) has_pivot[e->row] |= e->row == e->column && (e->value != 0 || !m[VALUES].at);
    while (has_pivot[first]) first++;
    const int64_t block = first / shape.block_rows + shape.base;
    m[OWN].at[0] = m[OWN + 1].at[0] = first == n || self->options[IS_UNIT] ? -1 : (double)block;
    free(has_pivot);
    free(a.at);
}

EXPORTS("cusparseX{bsrsv2,bsrsm2,csrilu02,csric02}_zeroPivot")
int sparse_zero_pivot(const routine *r, sparse_handle *h, const sparse_matrix *info,
                      int *position) {
    ENTER(h);
    REQUIRE(info && info->shape.block_rows && position, INVALID_VALUE);
    int found = -1;
    job work = {r->name, compute_zero_pivot, .options = {[IS_UNIT] = info->is_unit},
                .operands = {[OWN] = count_at(position, h->pointers_on_device, -1),
                             count_at(&found, false, -1)}};
    add_input(&work, FIRST, info);
    const int status = run(h, &work);
    return status || found < 0 ? status : CUSPARSE_STATUS_ZERO_PIVOT;
}

/* Tridiagonal and pentadiagonal systems, which are not computed. */

static int skip_banded(const routine *r, sparse_handle *h, int mode, void *const *bands,
                       size_t band_count, int64_t length, operand x) {
    job work = {r->name, .operands = {updated(x)}};
    for (size_t i = 0; i < band_count; i++) {
        work.operands[i + 1] = array_at(bands[i], x.type, length);
        work.operands[i + 1].mode = mode;
    }
    return run(h, &work);
}

EXPORTS("cusparse{S,D,C,Z}gtsv2{,_nopivot}")
int sparse_gtsv(const routine *r, sparse_handle *h, int m, int n, void *lower, void *middle,
                void *upper, void *b, int ldb) {
    return skip_banded(r, h, VL_READS, (void *[]){lower, middle, upper}, 3, m,
                       matrix_at(b, type_of(r), m, n, ldb));
}

EXPORTS("cusparse{S,D,C,Z}gtsv2StridedBatch")
int sparse_gtsv_strided(const routine *r, sparse_handle *h, int m, void *lower, void *middle,
                        void *upper, void *x, int batch, int step) {
    return skip_banded(r, h, VL_READS, (void *[]){lower, middle, upper}, 3,
                       (int64_t)(batch - 1) * step + m, matrix_at(x, type_of(r), m, batch, step));
}

EXPORTS("cusparse{S,D,C,Z}gtsvInterleavedBatch")
int sparse_gtsv_interleaved(const routine *r, sparse_handle *h, int algorithm, int m, void *lower,
                            void *middle, void *upper, void *x, int batch) {
    const int64_t length = (int64_t)m * batch;
    return skip_banded(r, h, VL_UPDATES, (void *[]){lower, middle, upper}, 3, length,
                       array_at(x, type_of(r), length));
}

EXPORTS("cusparse{S,D,C,Z}gpsvInterleavedBatch")
int sparse_gpsv_interleaved(const routine *r, sparse_handle *h, int algorithm, int m, void *lowest,
                            void *lower, void *middle, void *upper, void *uppermost, void *x,
                            int batch) {
    const int64_t length = (int64_t)m * batch;
    return skip_banded(r, h, VL_UPDATES, (void *[]){lowest, lower, middle, upper, uppermost}, 5,
                       length, array_at(x, type_of(r), length));
}
