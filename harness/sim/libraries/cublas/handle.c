/* cuBLAS's handle, its settings, and what the library says of itself. */
#include "handle.h"

#include "sim/libraries/common/blas_resources.h"
#include <library_types.h>

static const char handle_kind;

bool is_blas_handle(const blas_handle *h) { return vl_object_is(h, &handle_kind); }

int run(const blas_handle *h, const job *work) {
    const job_status status = run_job(h->stream, work);
    REQUIRE(status != JOB_RESULT_NOT_COPIED, MAPPING_ERROR);
    REQUIRE(!status, EXECUTION_FAILED);
    return CUBLAS_STATUS_SUCCESS;
}

operand blas_scalar(const blas_handle *h, const void *address, int type) {
    return scalar_at(address, type, h->pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

operand blas_result(const blas_handle *h, void *address, int type) {
    return result_at(address, type, h->pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

int cublasCreate_v2(blas_handle **made) {
    REQUIRE(made, INVALID_VALUE);
    REQUIRE(!vl_library_bind_context(), NOT_INITIALIZED);
    blas_handle *h = vl_object_new(&handle_kind, sizeof *h);
    h->special_values = 0xffff;
    if (hold_blas_resources(&h->held)) {
        vl_release_held(&h->held);
        vl_object_free(h);
        return CUBLAS_STATUS_ALLOC_FAILED;
    }
    *made = h;
    return CUBLAS_STATUS_SUCCESS;
}

int cublasDestroy_v2(blas_handle *h) {
    ENTER(h);
    vl_release_held(&h->held);
    vl_object_free(h);
    return CUBLAS_STATUS_SUCCESS;
}

int cublasSetWorkspace_v2(blas_handle *h, void *workspace, size_t bytes) {
    ENTER(h);
    REQUIRE(!bytes || (uintptr_t)workspace % 256 == 0, INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

#define SETTING(name, type, field, is_valid)                                                       \
    int cublasSet##name(blas_handle *h, type value) {                                              \
        ENTER(h);                                                                                  \
        REQUIRE(is_valid, INVALID_VALUE);                                                          \
        h->field = value;                                                                          \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    int cublasGet##name(blas_handle *h, type *value) {                                             \
        ENTER(h);                                                                                  \
        REQUIRE(value, INVALID_VALUE);                                                             \
        *value = h->field;                                                                         \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

SETTING(Stream_v2, CUstream, stream, true)
SETTING(PointerMode_v2, int, pointer_mode, value == 0 || value == 1)
SETTING(AtomicsMode, int, atomics_mode, value == 0 || value == 1)
SETTING(MathMode, int, math_mode, value >= 0 && value < 32)
SETTING(SmCountTarget, int, multiprocessor_target, value >= 0)
SETTING(EmulationStrategy, int, emulation_strategy, value >= 0 && value <= 2)
SETTING(EmulationSpecialValuesSupport, int, special_values, true)
SETTING(FixedPointEmulationMantissaControl, int, mantissa_control, value == 0 || value == 1)
SETTING(FixedPointEmulationMaxMantissaBitCount, int, mantissa_bits, value >= 0)
SETTING(FixedPointEmulationMantissaBitOffset, int, mantissa_offset, true)
SETTING(FixedPointEmulationMantissaBitCountPointer, int *, mantissa_bits_used, true)

int cublasGetVersion_v2(blas_handle *h, int *version) {
    (void)h; /* which may be null */
    REQUIRE(version, INVALID_VALUE);
    *version = (int)blas_version_number();
    return CUBLAS_STATUS_SUCCESS;
}

int cublasGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(blas_version(), property, value), INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasGetCudartVersion(void) { return blas_runtime_version(); }
const char *cublasGetStatusName(int status) { return blas_status_name(status); }
const char *cublasGetStatusString(int status) { return blas_status_text(status); }
