/* cuSPARSE's handle and descriptors. The names and numbers are NVIDIA's. */
#ifndef VL_CUSPARSE_H
#define VL_CUSPARSE_H

#include "sim/libraries/common/dense_jobs.h"

enum {
    CUSPARSE_STATUS_SUCCESS = 0,
    CUSPARSE_STATUS_NOT_INITIALIZED = 1,
    CUSPARSE_STATUS_ALLOC_FAILED = 2,
    CUSPARSE_STATUS_INVALID_VALUE = 3,
    CUSPARSE_STATUS_ARCH_MISMATCH = 4,
    CUSPARSE_STATUS_MAPPING_ERROR = 5,
    CUSPARSE_STATUS_EXECUTION_FAILED = 6,
    CUSPARSE_STATUS_INTERNAL_ERROR = 7,
    CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8,
    CUSPARSE_STATUS_ZERO_PIVOT = 9,
    CUSPARSE_STATUS_NOT_SUPPORTED = 10,
    CUSPARSE_STATUS_INSUFFICIENT_RESOURCES = 11
};
enum {
    CUSPARSE_FORMAT_CSR = 1,
    CUSPARSE_FORMAT_CSC = 2,
    CUSPARSE_FORMAT_COO = 3,
    CUSPARSE_FORMAT_BSR = 6
};
enum { CUSPARSE_INDEX_16U = 1, CUSPARSE_INDEX_32I = 2, CUSPARSE_INDEX_64I = 3 };
enum { CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW = 2 };

#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) return CUSPARSE_STATUS_##status;                                         \
    } while (0)

typedef struct sparse_handle {
    CUstream stream;
    int pointers_on_device;
} sparse_handle;

/* What is needed, beside its three arrays, to read a sparse matrix. */
typedef struct sparse_shape {
    int64_t format, rows, columns; /* which count blocks */
    int64_t base, block_rows, block_columns, block_order;
} sparse_shape;

/* A sparse vector is a matrix of one column, with no second array. */
typedef struct sparse_matrix {
    sparse_shape shape;
    int64_t stored;      /* entries, or blocks */
    void *major, *minor; /* offsets and indices; for COO, rows and columns */
    void *values;
    int major_type, minor_type, type; /* the first two are index types */
    int batch, is_upper, is_unit;
    int64_t major_step, minor_step, value_step;
} sparse_matrix;

/* A dense vector is a matrix of one column. */
typedef struct dense_matrix {
    int64_t rows, columns, leading, step;
    void *values;
    int type, order, batch;
} dense_matrix;

/* The older calls' cusparseMatDescr_t. */
typedef struct matrix_traits {
    int type, is_upper, is_unit, base;
} matrix_traits;

/* handle.c */
bool is_sparse_handle(const sparse_handle *h);
#define ENTER(h) REQUIRE(is_sparse_handle(h), NOT_INITIALIZED)
/* Returns a status. */
int run(const sparse_handle *h, const job *work);
operand sparse_scalar(const sparse_handle *h, const void *address, int type);
/* Answers a size query. Its shape is a's rows and entries, and two more sizes. */
int give_size(const char *name, const sparse_handle *h, const sparse_matrix *a, int option,
              int64_t n, int64_t b, size_t *bytes);

/* descriptors.c */
operand dense_operand(const dense_matrix *dense, int op);
/* What the older calls give as loose arguments. */
sparse_matrix loose_matrix(int format, int rows, int columns, int stored, int base,
                           const void *major, const void *minor, int type, const void *values);
sparse_matrix in_blocks(sparse_matrix a, int block, bool by_columns);

static inline int64_t rows_of(const sparse_matrix *a) {
    return a->shape.rows * a->shape.block_rows;
}
static inline int64_t columns_of(const sparse_matrix *a) {
    return a->shape.columns * a->shape.block_columns;
}
static inline int64_t entries_of(const sparse_matrix *a) {
    return a->stored * a->shape.block_rows * a->shape.block_columns;
}

#endif
