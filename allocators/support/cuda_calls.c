#include "cuda_calls.h"

#include <stdarg.h>
#include <stdio.h>

vl_status vl_report(vl_error *error, vl_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->native = 0;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

vl_status vl_report_cuda(vl_error *error, cudaError_t native, const char *call) {
    cudaGetLastError();
    vl_report(error, VL_ERR_BACKEND, "%s failed: %s", call, cudaGetErrorName(native));
    error->native = (int)native;
    return VL_ERR_BACKEND;
}

vl_status vl_cuda_malloc(size_t bytes, void **pointer, vl_error *error) {
    void *made = NULL;
    cudaError_t native = cudaMalloc(&made, bytes);
    if (native == cudaSuccess) {
        *pointer = made;
        return VL_OK;
    }
    vl_status status = vl_report_cuda(error, native, "cudaMalloc");
    return native == cudaErrorMemoryAllocation ? VL_ERR_OOM : status;
}

vl_status vl_cuda_free(void *pointer, vl_error *error) {
    cudaError_t native = pointer ? cudaFree(pointer) : cudaSuccess;
    if (native == cudaSuccess) return VL_OK;
    vl_status status = vl_report_cuda(error, native, "cudaFree");
    /* CUDA has shut down, and taken the memory with it. */
    return native == cudaErrorCudartUnloading ? VL_OK : status;
}

cudaError_t vl_wait_for_device(void) {
    void *pinned = NULL;
    if (cudaMallocHost(&pinned, 1) == cudaSuccess) return cudaFreeHost(pinned); /* which waits */
    cudaGetLastError();
    return cudaDeviceSynchronize();
}

vl_status vl_switch_device(int device, vl_error *error) {
    cudaError_t native = cudaSetDevice(device);
    if (native == cudaSuccess) return VL_OK;
    vl_status status = vl_report_cuda(error, native, "cudaSetDevice");
    if (native == cudaErrorMemoryAllocation) return VL_ERR_OOM; /* no room for a context */
    if (native != cudaErrorInvalidDevice) return status;
    return vl_report(error, VL_ERR_NOT_FOUND, "there is no device %d", device);
}

vl_status vl_allocate_on_device(vl_status (*allocate)(size_t bytes, void **pointer,
                                                      vl_error *error),
                                const vl_request *request, vl_block *block, vl_error *error) {
    void *pointer = NULL;
    int caller_device = 0;
    vl_error later_error;
    if (request->kind != VL_MEMORY_DEVICE)
        return vl_report(error, VL_ERR_UNSUPPORTED, "this kind of memory is not served");
    if (!request->bytes) {
        *block = (vl_block){0};
        return VL_OK;
    }
    cudaError_t native = cudaGetDevice(&caller_device);
    if (native != cudaSuccess) return vl_report_cuda(error, native, "cudaGetDevice");
    vl_status status =
        caller_device == request->device ? VL_OK : vl_switch_device(request->device, error);
    if (status != VL_OK) return status;

    status = allocate(request->bytes, &pointer, error);

    if (caller_device != request->device &&
        vl_switch_device(caller_device, &later_error) != VL_OK && status == VL_OK) {
        *error = later_error;
        vl_cuda_free(pointer, &later_error);
        return VL_ERR_BACKEND;
    }
    if (status == VL_OK) *block = (vl_block){.pointer = pointer, .bytes = request->bytes};
    return status;
}

vl_status vl_create_stateless(const vl_allocator_config *config, void **self, vl_error *error) {
    if (config->options && config->options[0])
        return vl_report(error, VL_ERR_INVALID, "unknown option '%s': this allocator takes none",
                         config->options[0]);
    if (config->source.ops || config->limit_bytes)
        return vl_report(error, VL_ERR_UNSUPPORTED, "this allocator takes no source and no limit");
    *self = NULL;
    return VL_OK;
}

void vl_destroy_stateless(void *self) { (void)self; }
