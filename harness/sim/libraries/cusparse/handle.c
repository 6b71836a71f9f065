/* cuSPARSE's handle, and what the library says of itself. */
#include "sparse.h"

#include "sim/libraries/common/sizes.h"

static const char handle_kind;

bool is_sparse_handle(const sparse_handle *h) { return vl_object_is(h, &handle_kind); }

int run(const sparse_handle *h, const job *work) {
    ENTER(h);
    for (const operand *x = work->operands; x < work->operands + MOST_OPERANDS; x++)
        REQUIRE(x->rows >= 0 && x->columns >= 0, INVALID_VALUE);
    REQUIRE(!run_job(h->stream, work), EXECUTION_FAILED);
    return CUSPARSE_STATUS_SUCCESS;
}

operand sparse_scalar(const sparse_handle *h, const void *address, int type) {
    return scalar_at(address, type, h->pointers_on_device);
}

int answer_size_query(const size_query *query) {
    ENTER(query->handle);
    return fill_size_query(query, CUSPARSE_STATUS_INVALID_VALUE);
}

int give_size(const char *name, const sparse_handle *h, const sparse_matrix *a, int option,
              int64_t n, int64_t b, size_t *bytes) {
    REQUIRE(a, INVALID_VALUE);
    return answer_size_query(&(size_query){name,
                                           h,
                                           a->type,
                                           {(int)a->shape.format, option},
                                           {rows_of(a), n, entries_of(a), b},
                                           .as_size = bytes});
}

int cusparseCreate(sparse_handle **made) {
    REQUIRE(made, INVALID_VALUE);
    REQUIRE(!vl_library_bind_context(), NOT_INITIALIZED);
    *made = vl_object_new(&handle_kind, sizeof **made);
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseDestroy(sparse_handle *h) {
    ENTER(h);
    vl_object_free(h);
    return CUSPARSE_STATUS_SUCCESS;
}

#define SETTING(name, type, field)                                                                 \
    int cusparseSet##name(sparse_handle *h, type value) {                                          \
        ENTER(h);                                                                                  \
        h->field = value;                                                                          \
        return CUSPARSE_STATUS_SUCCESS;                                                            \
    }                                                                                              \
    int cusparseGet##name(sparse_handle *h, type *value) {                                         \
        ENTER(h);                                                                                  \
        REQUIRE(value, INVALID_VALUE);                                                             \
        *value = h->field;                                                                         \
        return CUSPARSE_STATUS_SUCCESS;                                                            \
    }

SETTING(Stream, CUstream, stream)
SETTING(PointerMode, int, pointers_on_device)

static vl_version version(void) {
    return vl_library_version("cusparse.h", "CUSPARSE_VER_MAJOR", "CUSPARSE_VER_MINOR",
                              "CUSPARSE_VER_PATCH", (vl_version){12, 6, 3});
}

int cusparseGetVersion(sparse_handle *h, int *number) {
    REQUIRE(number, INVALID_VALUE);
    *number = version().major * 1000 + version().minor * 100 + version().patch;
    return CUSPARSE_STATUS_SUCCESS;
}

int cusparseGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(version(), property, value), INVALID_VALUE);
    return CUSPARSE_STATUS_SUCCESS;
}

static const struct {
    const char *name, *text;
} statuses[] = {
#define STATUS(name, text) [CUSPARSE_STATUS_##name] = {"CUSPARSE_STATUS_" #name, text}
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "initialization error"),
    STATUS(ALLOC_FAILED, "out of memory"),
    STATUS(INVALID_VALUE, "invalid value"),
    STATUS(ARCH_MISMATCH, "architecture mismatch"),
    STATUS(MAPPING_ERROR, "texture memory mapping error"),
    STATUS(EXECUTION_FAILED, "kernel launch failure"),
    STATUS(INTERNAL_ERROR, "internal error"),
    STATUS(MATRIX_TYPE_NOT_SUPPORTED, "matrix type not supported"),
    STATUS(ZERO_PIVOT, "zero pivot"),
    STATUS(NOT_SUPPORTED, "operation not supported"),
    STATUS(INSUFFICIENT_RESOURCES, "insufficient resources")};

const char *cusparseGetErrorName(int status) {
    return (size_t)status < VL_COUNT(statuses) ? statuses[status].name : "unrecognized error code";
}

const char *cusparseGetErrorString(int status) {
    return (size_t)status < VL_COUNT(statuses) ? statuses[status].text : "unrecognized error code";
}
