/* What the allocators share: turning CUDA's errors into statuses, and working on another device. */
#ifndef VL_ALLOCATORS_CUDA_CALLS_H
#define VL_ALLOCATORS_CUDA_CALLS_H

#include <cuda_runtime_api.h>
#include <vramlab/allocator.h>

__attribute__((format(printf, 3, 4))) vl_status vl_report(vl_error *error, vl_status status,
                                                          const char *format, ...);

/* For a runtime call that we made and that failed. Clears the thread's last error, which is ours.
 */
vl_status vl_report_cuda(vl_error *error, cudaError_t native, const char *call);

/* Runs `allocate` with the request's device current, and frees its block if the caller's device
 * cannot be made current again. Zero bytes gives a null block with no CUDA call. */
vl_status vl_allocate_on_device(vl_status (*allocate)(size_t bytes, void **pointer,
                                                      vl_error *error),
                                const vl_request *request, vl_block *block, vl_error *error);

/* An ordinal that does not exist is NOT_FOUND. */
vl_status vl_switch_device(int device, vl_error *error);

/* Whether the error says only that this machine has no GPU, or no driver for one. */
static inline int vl_is_no_gpu(cudaError_t native) {
    return native == cudaErrorNoDevice || native == cudaErrorInsufficientDriver ||
           native == cudaErrorStubLibrary;
}

vl_status vl_cuda_malloc(size_t bytes, void **pointer, vl_error *error);
vl_status vl_cuda_free(void *pointer, vl_error *error);
/* Waits for all the current device's work, as cudaDeviceSynchronize() does. That call would end any
 * other thread's capture; this does so only if no pinned memory is to be had. The thread's capture
 * mode must be relaxed. */
cudaError_t vl_wait_for_device(void);

/* The create and destroy of an allocator that has no state, options or source. */
vl_status vl_create_stateless(const vl_allocator_config *config, void **self, vl_error *error);
void vl_destroy_stateless(void *self);

#endif
