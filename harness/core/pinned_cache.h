/* A framework's requests to its own cache of pinned memory. They pass the gate as `host.alloc`, but
 * only a rule that also selects tensors counts them. */
#ifndef VL_PINNED_CACHE_H
#define VL_PINNED_CACHE_H

#include <stdbool.h>
#include <stdint.h>
#include <vramlab/status.h>

/* False if a rule refuses the request. Otherwise the framework is asked, and this thread then gives
 * the key that the block will be freed by, or 0 if the framework failed. */
VL_API bool vl_pinned_cache_admit(uint64_t bytes);
VL_API void vl_pinned_cache_answered(uint64_t key);
VL_API void vl_pinned_cache_freed(uint64_t key);

/* Whether this thread is between the first two. */
bool vl_pinned_cache_is_asked(void);
/* For a forked child. */
void vl_pinned_cache_forget_all(void);

#endif
