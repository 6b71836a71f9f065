/* An allocator that refuses early, for systems that swap or hang when they are oversubscribed.
 * A request is OOM unless the device has room for it and VL_CHECKED_MARGIN more.
 *
 * Two variables are read once, at first use. Each is unset, empty or decimal digits; anything else
 * makes every request INVALID.
 *   C2H_DEVICE_MEMORY_LIMIT           bytes that the device is taken to have; 0 for all of them
 *   C2H_DEBUG_CHECKED_ALLOC_FAILURES  if not 0, each refusal is explained on stderr
 *
 * All of it is safe from any thread. On failure, *pointer is left alone. */
#ifndef VRAMLAB_CHECKED_H
#define VRAMLAB_CHECKED_H

#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VL_CHECKED_MARGIN ((size_t)16 << 20)

/* Memory on the current device. Zero bytes gives NULL. */
VL_API vl_status vl_checked_allocate(size_t count, size_t element_bytes, void **pointer,
                                     vl_error *error);
VL_API vl_status vl_checked_deallocate(void *pointer, vl_error *error);

/* Pageable host memory, which is checked too where the current device shares the host's memory.
 * `alignment` is a power of two. */
VL_API vl_status vl_checked_allocate_host(size_t bytes, size_t alignment, void **pointer,
                                          vl_error *error);
VL_API void vl_checked_deallocate_host(void *pointer);

/* The same, as an allocator of VL_MEMORY_DEVICE and VL_MEMORY_HOST. Instances hold no state. */
VL_API const vl_allocator_ops *vl_checked_ops(void);

#ifdef __cplusplus
}
#endif

#endif
