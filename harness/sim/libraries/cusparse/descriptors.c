/* Making, reading and changing cuSPARSE's descriptors. */
#include "sparse.h"

#include <stdlib.h>

#define GIVE(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

operand dense_operand(const dense_matrix *dense, int op) {
    const operand x = operated_at(dense->order == CUSPARSE_ORDER_ROW, dense->values, dense->type,
                                  dense->rows, dense->columns, dense->leading);
    return strided(dense->batch > 1 ? dense->step : 0, operated(op, x));
}

sparse_matrix loose_matrix(int format, int rows, int columns, int stored, int base,
                           const void *major, const void *minor, int type, const void *values) {
    return (sparse_matrix){{format, rows, columns, base, 1, 1, CUSPARSE_ORDER_ROW},
                           stored,
                           (void *)major,
                           (void *)minor,
                           (void *)values,
                           CUSPARSE_INDEX_32I,
                           CUSPARSE_INDEX_32I,
                           type,
                           .batch = 1};
}

sparse_matrix in_blocks(sparse_matrix a, int block, bool by_columns) {
    a.shape.block_rows = a.shape.block_columns = block;
    a.shape.block_order = by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW;
    return a;
}

/* Room for the largest of them: the record of a solve, which is a sparse matrix. */
EXPORTS("cusparseCreate{MatDescr,Csric02Info,Bsrsv2Info,Bsrsm2Info}"
        " cusparse{SpSV,SpSM,SpGEMM}_createDescr")
int sparse_create(const routine *r, void **made) {
    REQUIRE(made, INVALID_VALUE);
    REQUIRE(*made = calloc(1, sizeof(sparse_matrix)), ALLOC_FAILED);
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparseDestroy{MatDescr,Csric02Info,Bsrsv2Info,Bsrsm2Info}"
        " cusparseDestroy{SpMat,SpVec,DnMat,DnVec} cusparse{SpSV,SpSM,SpGEMM}_destroyDescr")
int sparse_destroy(const routine *r, void *descriptor) {
    free(descriptor);
    return CUSPARSE_STATUS_SUCCESS;
}

typedef struct factorisation {
    sparse_matrix matrix;
    vl_holdings held;
} factorisation;

int cusparseDestroyCsrilu02Info(factorisation *info) {
    if (info) vl_release_held(&info->held);
    return sparse_destroy(NULL, info);
}

int cusparseCreateCsrilu02Info(factorisation **made) {
    REQUIRE(made, INVALID_VALUE);
    factorisation *info = new_zeros(1, sizeof *info);
    if (vl_library_bind_context() || vl_hold_device_memory(&info->held, 8, NULL) ||
        vl_hold_device_memory(&info->held, 16, NULL)) {
        cusparseDestroyCsrilu02Info(info);
        return CUSPARSE_STATUS_ALLOC_FAILED;
    }
    *made = info;
    return CUSPARSE_STATUS_SUCCESS;
}

#define TRAIT(name, field)                                                                         \
    int cusparseSetMat##name(matrix_traits *traits, int value) {                                   \
        REQUIRE(traits, INVALID_VALUE);                                                            \
        traits->field = value;                                                                     \
        return CUSPARSE_STATUS_SUCCESS;                                                            \
    }                                                                                              \
    int cusparseGetMat##name(const matrix_traits *traits) { return traits ? traits->field : 0; }

TRAIT(Type, type)
TRAIT(FillMode, is_upper)
TRAIT(DiagType, is_unit)
TRAIT(IndexBase, base)

/* Sparse matrices and vectors */

static int create_sparse(void **made, sparse_matrix a) {
    REQUIRE(a.shape.rows >= 0 && a.shape.columns >= 0 && a.stored >= 0, INVALID_VALUE);
    REQUIRE(a.shape.block_rows > 0 && a.shape.block_columns > 0, INVALID_VALUE);
    const int status = sparse_create(NULL, made);
    a.batch = 1;
    if (!status) *(sparse_matrix *)*made = a;
    return status;
}

EXPORTS("cusparseCreate{Csr,Csc} cusparseCreateConst{Csr,Csc}")
int sparse_create_compressed(const routine *r, void **made, int64_t rows, int64_t columns,
                             int64_t stored, void *offsets, void *indices, void *values,
                             int offset_type, int index_type, int base, int type) {
    const int format = r->variant[2] == 'r' ? CUSPARSE_FORMAT_CSR : CUSPARSE_FORMAT_CSC;
    return create_sparse(made, (sparse_matrix){{format, rows, columns, base, 1, 1},
                                               stored,
                                               offsets,
                                               indices,
                                               values,
                                               offset_type,
                                               index_type,
                                               type});
}

EXPORTS("cusparseCreate{,Const}Coo")
int sparse_create_coo(const routine *r, void **made, int64_t rows, int64_t columns, int64_t stored,
                      void *row_indices, void *column_indices, void *values, int index_type,
                      int base, int type) {
    return create_sparse(made, (sparse_matrix){{CUSPARSE_FORMAT_COO, rows, columns, base, 1, 1},
                                               stored,
                                               row_indices,
                                               column_indices,
                                               values,
                                               index_type,
                                               index_type,
                                               type});
}

EXPORTS("cusparseCreate{,Const}Bsr")
int sparse_create_bsr(const routine *r, void **made, int64_t rows, int64_t columns, int64_t stored,
                      int64_t block_rows, int64_t block_columns, void *offsets, void *indices,
                      void *values, int offset_type, int index_type, int base, int type,
                      int order) {
    return create_sparse(made, (sparse_matrix){{CUSPARSE_FORMAT_BSR, rows, columns, base,
                                                block_rows, block_columns, order},
                                               stored,
                                               offsets,
                                               indices,
                                               values,
                                               offset_type,
                                               index_type,
                                               type});
}

EXPORTS("cusparseCreate{,Const}SpVec")
int sparse_create_vector(const routine *r, void **made, int64_t length, int64_t stored,
                         void *indices, void *values, int index_type, int base, int type) {
    return sparse_create_coo(r, made, length, 1, stored, indices, NULL, values, index_type, base,
                             type);
}

int cusparseSpMatGetSize(const sparse_matrix *a, int64_t *rows, int64_t *columns, int64_t *stored) {
    REQUIRE(a, INVALID_VALUE);
    GIVE(rows, a->shape.rows);
    GIVE(columns, a->shape.columns);
    GIVE(stored, a->stored);
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparse{,Const}{Csr,Csc}Get")
int sparse_get_compressed(const routine *r, const sparse_matrix *a, int64_t *rows, int64_t *columns,
                          int64_t *stored, void **offsets, void **indices, void **values,
                          int *offset_type, int *index_type, int *base, int *type) {
    REQUIRE(a, INVALID_VALUE);
    GIVE(offsets, a->major);
    GIVE(indices, a->minor);
    GIVE(values, a->values);
    GIVE(offset_type, a->major_type);
    GIVE(index_type, a->minor_type);
    GIVE(base, (int)a->shape.base);
    GIVE(type, a->type);
    return cusparseSpMatGetSize(a, rows, columns, stored);
}

EXPORTS("cusparse{,Const}CooGet")
int sparse_get_coo(const routine *r, const sparse_matrix *a, int64_t *rows, int64_t *columns,
                   int64_t *stored, void **row_indices, void **column_indices, void **values,
                   int *index_type, int *base, int *type) {
    return sparse_get_compressed(r, a, rows, columns, stored, row_indices, column_indices, values,
                                 NULL, index_type, base, type);
}

EXPORTS("cusparse{,Const}SpVecGet")
int sparse_get_vector(const routine *r, const sparse_matrix *a, int64_t *length, int64_t *stored,
                      void **indices, void **values, int *index_type, int *base, int *type) {
    return sparse_get_coo(r, a, length, NULL, stored, indices, NULL, values, index_type, base,
                          type);
}

EXPORTS("cusparse{Csr,Csc,Coo}SetPointers")
int sparse_set_pointers(const routine *r, sparse_matrix *a, void *major, void *minor,
                        void *values) {
    REQUIRE(a, INVALID_VALUE);
    a->major = major;
    a->minor = minor;
    a->values = values;
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparseSp{Mat,Vec}SetValues")
int sparse_set_values(const routine *r, sparse_matrix *a, void *values) {
    REQUIRE(a, INVALID_VALUE);
    return sparse_set_pointers(r, a, a->major, a->minor, values);
}

EXPORTS("cusparse{,Const}Sp{Mat,Vec}GetValues")
int sparse_get_values(const routine *r, const sparse_matrix *a, void **values) {
    return sparse_get_vector(r, a, NULL, NULL, NULL, values, NULL, NULL, NULL);
}

EXPORTS("cusparseSp{Mat,Vec}GetIndexBase")
int sparse_get_base(const routine *r, const sparse_matrix *a, int *base) {
    return sparse_get_vector(r, a, NULL, NULL, NULL, NULL, NULL, base, NULL);
}

int cusparseSpMatGetFormat(const sparse_matrix *a, int *format) {
    REQUIRE(a && format, INVALID_VALUE);
    *format = (int)a->shape.format;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseSpMatGetStridedBatch(const sparse_matrix *a, int *batch) {
    REQUIRE(a && batch, INVALID_VALUE);
    *batch = a->batch;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseBsrSetStridedBatch(sparse_matrix *a, int batch, int64_t offset_step, int64_t index_step,
                               int64_t value_step) {
    REQUIRE(a && batch > 0, INVALID_VALUE);
    a->batch = batch;
    a->major_step = offset_step;
    a->minor_step = index_step;
    a->value_step = value_step;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseCsrSetStridedBatch(sparse_matrix *a, int batch, int64_t offset_step, int64_t step) {
    return cusparseBsrSetStridedBatch(a, batch, offset_step, step, step);
}

int cusparseCooSetStridedBatch(sparse_matrix *a, int batch, int64_t step) {
    return cusparseBsrSetStridedBatch(a, batch, step, step, step);
}

/* The attributes are the triangle, and the kind of diagonal. */
int cusparseSpMatSetAttribute(sparse_matrix *a, int attribute, const int *value, size_t bytes) {
    REQUIRE(a && value && bytes == sizeof *value && (attribute == 0 || attribute == 1),
            INVALID_VALUE);
    *(attribute ? &a->is_unit : &a->is_upper) = *value;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseSpMatGetAttribute(const sparse_matrix *a, int attribute, int *value, size_t bytes) {
    REQUIRE(a && value && bytes == sizeof *value && (attribute == 0 || attribute == 1),
            INVALID_VALUE);
    *value = attribute ? a->is_unit : a->is_upper;
    return CUSPARSE_STATUS_SUCCESS;
}

/* Dense matrices and vectors */

EXPORTS("cusparseCreate{,Const}DnMat")
int dense_create(const routine *r, dense_matrix **made, int64_t rows, int64_t columns,
                 int64_t leading, void *values, int type, int order) {
    REQUIRE(made && rows >= 0 && columns >= 0 &&
                leading >= (order == CUSPARSE_ORDER_ROW ? columns : rows),
            INVALID_VALUE);
    REQUIRE(*made = malloc(sizeof **made), ALLOC_FAILED);
    **made = (dense_matrix){rows, columns, leading, 0, values, type, order, 1};
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparseCreate{,Const}DnVec")
int dense_create_vector(const routine *r, dense_matrix **made, int64_t length, void *values,
                        int type) {
    return dense_create(r, made, length, 1, length, values, type, CUSPARSE_ORDER_COL);
}

EXPORTS("cusparse{,Const}DnMatGet")
int dense_get(const routine *r, const dense_matrix *a, int64_t *rows, int64_t *columns,
              int64_t *leading, void **values, int *type, int *order) {
    REQUIRE(a, INVALID_VALUE);
    GIVE(rows, a->rows);
    GIVE(columns, a->columns);
    GIVE(leading, a->leading);
    GIVE(values, a->values);
    GIVE(type, a->type);
    GIVE(order, a->order);
    return CUSPARSE_STATUS_SUCCESS;
}

EXPORTS("cusparse{,Const}DnVecGet")
int dense_get_vector(const routine *r, const dense_matrix *a, int64_t *length, void **values,
                     int *type) {
    return dense_get(r, a, length, NULL, NULL, values, type, NULL);
}

EXPORTS("cusparse{,Const}Dn{Mat,Vec}GetValues")
int dense_get_values(const routine *r, const dense_matrix *a, void **values) {
    return dense_get_vector(r, a, NULL, values, NULL);
}

EXPORTS("cusparseDn{Mat,Vec}SetValues")
int dense_set_values(const routine *r, dense_matrix *a, void *values) {
    REQUIRE(a, INVALID_VALUE);
    a->values = values;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseDnMatSetStridedBatch(dense_matrix *a, int batch, int64_t step) {
    REQUIRE(a && batch > 0, INVALID_VALUE);
    a->batch = batch;
    a->step = step;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseDnMatGetStridedBatch(const dense_matrix *a, int *batch, int64_t *step) {
    REQUIRE(a, INVALID_VALUE);
    GIVE(batch, a->batch);
    GIVE(step, a->step);
    return CUSPARSE_STATUS_SUCCESS;
}
