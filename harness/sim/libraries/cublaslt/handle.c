/* cuBLASLt's handle, and what the library says of itself. A cuBLAS handle serves as one too, so no
 * call looks inside. */
#include "sim/libraries/cublas/cublas.h"

#include <stdatomic.h>

static const char handle_kind;
static _Atomic size_t cache_capacity = 8192;

int cublasLtCreate(void **made) {
    REQUIRE(made, INVALID_VALUE);
    REQUIRE(!vl_library_bind_context(), NOT_INITIALIZED);
    *made = vl_object_new(&handle_kind, 1);
    return CUBLAS_STATUS_SUCCESS;
}

int cublasLtDestroy(void *handle) {
    REQUIRE(vl_object_is(handle, &handle_kind), NOT_INITIALIZED);
    vl_object_free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

int cublasLtGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(blas_version(), property, value), INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

int cublasLtHeuristicsCacheGetCapacity(size_t *capacity) {
    REQUIRE(capacity, INVALID_VALUE);
    *capacity = cache_capacity;
    return CUBLAS_STATUS_SUCCESS;
}

int cublasLtHeuristicsCacheSetCapacity(size_t capacity) {
    cache_capacity = capacity;
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasLtGetVersion(void) { return blas_version_number(); }
size_t cublasLtGetCudartVersion(void) { return blas_runtime_version(); }
const char *cublasLtGetStatusName(int status) { return blas_status_name(status); }
const char *cublasLtGetStatusString(int status) { return blas_status_text(status); }
