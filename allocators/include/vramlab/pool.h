/* The allocator that we recommend; docs/reference/pool.md has its design and its figures.
 *
 * It has every capability but VL_CAP_PINNED, takes no source, and calls only the driver API, in
 * each device's primary context. A limit binds the bytes reserved on each device.
 *
 * Options:
 *     pages=auto|large|small   small ones waste least and cost most to map; auto takes them only
 *                              under a limit
 *     peers=0|1                whether the other devices that can reach a block may use it
 *
 * deallocate() and record() need only the block's pointer; its cookie and the request's device
 * make them quicker. A free takes effect on the stream of the request that comes with it, which
 * may be another than the allocation's. That stream, and any that the block was recorded on, must
 * still exist then.
 *
 * release(), destroy() and a request that would otherwise be OOM may wait for the device. That
 * leaves other threads' captures valid. */
#ifndef VRAMLAB_POOL_H
#define VRAMLAB_POOL_H

#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

VL_API const vl_allocator_ops *vl_pool_ops(void);

/* Changes one device's limit; 0 lifts it. What is already reserved stays until release(). */
VL_API vl_status vl_pool_set_limit(void *self, int device, uint64_t bytes, vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
