/* The versions and the statuses of cuBLAS and cuBLASLt. */
#include "cublas.h"

static const struct status_words {
    const char *name, *text;
} statuses[] = {
#define STATUS(name, text) [CUBLAS_STATUS_##name] = {"CUBLAS_STATUS_" #name, text}
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "the library was not initialized"),
    STATUS(ALLOC_FAILED, "the resource allocation failed"),
    STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function"),
    STATUS(ARCH_MISMATCH, "the device lacks a feature that the function needs"),
    STATUS(MAPPING_ERROR, "an access to GPU memory space failed"),
    STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU"),
    STATUS(INTERNAL_ERROR, "an internal operation failed"),
    STATUS(NOT_SUPPORTED, "the requested functionality is not supported"),
    STATUS(LICENSE_ERROR, "the function needs a license")};

static struct status_words words_for(int status) {
    const bool is_known = (size_t)status < VL_COUNT(statuses) && statuses[status].name;
    return is_known ? statuses[status] : (struct status_words){"<unknown>", "<unknown>"};
}

const char *blas_status_name(int status) { return words_for(status).name; }
const char *blas_status_text(int status) { return words_for(status).text; }

vl_version blas_version(void) {
    return vl_library_version(
        "cublas_api.h", "CUBLAS_VER_MAJOR", "CUBLAS_VER_MINOR", "CUBLAS_VER_PATCH",
        vl_library_major == 12 ? (vl_version){12, 9, 1} : (vl_version){13, 1, 0});
}

size_t blas_version_number(void) {
    const vl_version version = blas_version();
    return (size_t)version.major * 10000 + (size_t)version.minor * 100 + (size_t)version.patch;
}

size_t blas_runtime_version(void) { return vl_library_major == 12 ? 12090 : 13000; }
