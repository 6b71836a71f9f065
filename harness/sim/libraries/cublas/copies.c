/* cuBLAS's helpers that copy vectors and matrices between the host and the device. */
#include "cublas.h"
#include "sim/libraries/common/routines.h"

#include <string.h>

EXPORTS("cublas{Set,Get}MatrixAsync{,_64}")
int blas_copy_matrix_async(const routine *r, count rows, count columns, count element_bytes,
                           const void *from, count from_leading, void *to, count to_leading,
                           void *stream) {
    REQUIRE(rows >= 0 && columns >= 0 && element_bytes > 0 && from_leading > 0 && to_leading > 0,
            INVALID_VALUE);
    if (!rows || !columns) return CUBLAS_STATUS_SUCCESS;
    REQUIRE(!vl_library_bind_context(), MAPPING_ERROR);
    const bool waits = !strstr(r->name, "Async");
    const size_t width = (size_t)(rows * element_bytes);
    if (columns == 1 || (from_leading == rows && to_leading == rows)) {
        const size_t bytes = width * (size_t)columns;
        REQUIRE(!(waits ? cuMemcpy((uintptr_t)to, (uintptr_t)from, bytes)
                        : cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, stream)),
                MAPPING_ERROR);
        return CUBLAS_STATUS_SUCCESS;
    }
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .srcDevice = (uintptr_t)from,
                                .srcPitch = (size_t)(from_leading * element_bytes),
                                .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                .dstDevice = (uintptr_t)to,
                                .dstPitch = (size_t)(to_leading * element_bytes),
                                .WidthInBytes = width,
                                .Height = (size_t)columns};
    REQUIRE(!(waits ? cuMemcpy2DUnaligned(&copy) : cuMemcpy2DAsync(&copy, stream)), MAPPING_ERROR);
    return CUBLAS_STATUS_SUCCESS;
}

EXPORTS("cublas{Set,Get}Matrix{,_64}")
int blas_copy_matrix(const routine *r, count rows, count columns, count element_bytes,
                     const void *from, count from_leading, void *to, count to_leading) {
    return blas_copy_matrix_async(r, rows, columns, element_bytes, from, from_leading, to,
                                  to_leading, NULL);
}

EXPORTS("cublas{Set,Get}VectorAsync{,_64}")
int blas_copy_vector_async(const routine *r, count n, count element_bytes, const void *from,
                           count from_step, void *to, count to_step, void *stream) {
    return blas_copy_matrix_async(r, 1, n, element_bytes, from, from_step, to, to_step, stream);
}

EXPORTS("cublas{Set,Get}Vector{,_64}")
int blas_copy_vector(const routine *r, count n, count element_bytes, const void *from,
                     count from_step, void *to, count to_step) {
    return blas_copy_matrix(r, 1, n, element_bytes, from, from_step, to, to_step);
}
