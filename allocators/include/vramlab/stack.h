/* Making and using any allocator, and stacking one on another. docs/reference/allocators.md has
 * examples.
 *
 * `error` may be NULL in every function of this library, and is filled in only on failure. An
 * allocator borrows its source, which must outlive it. Free every block before destroying it. */
#ifndef VRAMLAB_STACK_H
#define VRAMLAB_STACK_H

#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `config` may be NULL. Any field of it may be zero, which means device 0, no limit, no options,
 * malloc for records, and CUDA itself as the source. */
VL_API vl_status vl_allocator_create(const vl_allocator_ops *ops, const vl_allocator_config *config,
                                     vl_allocator *made, vl_error *error);
/* Does nothing for one that is zeroed, as it is afterwards. */
VL_API void vl_allocator_destroy(vl_allocator *allocator);

/* A request's alignment may be 0, for the allocator's own. The same request comes back with the
 * block. */
VL_API vl_status vl_allocate(vl_allocator from, const vl_request *request, vl_block *block,
                             vl_error *error);
VL_API vl_status vl_deallocate(vl_allocator to, const vl_request *request, const vl_block *block,
                               vl_error *error);

/* Tells it that `stream` uses the block too. UNSUPPORTED without VL_CAP_RECORD. After any failure,
 * wait for that stream before freeing the block. */
VL_API vl_status vl_record(vl_allocator of, const vl_request *request, const vl_block *block,
                           void *stream, vl_error *error);
/* Gives idle memory back: none, from an allocator with no cache. `released_bytes` may be NULL. */
VL_API vl_status vl_release(vl_allocator of, uint64_t *released_bytes, vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
