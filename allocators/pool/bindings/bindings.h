/* One pool for the whole process, behind the plain functions that frameworks load by name.
 * vramlab's frameworks/bindings.py calls them. vl_binding_start() comes first. */
#ifndef VL_BINDINGS_H
#define VL_BINDINGS_H

#include <stdbool.h>
#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Once only. */
VL_API vl_status vl_binding_start(const char *const *options, uint64_t limit_bytes);
/* This thread's last failure. The status is VL_OK if there has been none. */
VL_API vl_status vl_binding_failure(vl_error *error);

/* PyTorch's pluggable signatures. NULL for zero bytes, and on failure. */
VL_API void *vl_binding_allocate(size_t bytes, int device, void *stream);
VL_API void vl_binding_free(void *pointer, size_t bytes, int device, void *stream);
VL_API void vl_binding_record(void *pointer, void *stream);
VL_API uint64_t vl_binding_release(void);
VL_API void vl_binding_set_fraction(double fraction, int device);
VL_API vl_status vl_binding_stats(int device, bool reset_peaks, vl_allocator_stats *stats);

/* For under a framework's own cache, which frees in order to give memory back to the device. */
VL_API void vl_binding_free_and_release(void *pointer, size_t bytes, int device, void *stream);

/* False if libc10.so, at that path, lacks what vl_torch_allocate() needs. */
VL_API bool vl_torch_connect(const char *path);
/* Fails by throwing, as PyTorch's global allocator must. */
VL_API void *vl_torch_allocate(size_t bytes, int device, void *stream);

#ifdef __cplusplus
}
#endif

#endif
