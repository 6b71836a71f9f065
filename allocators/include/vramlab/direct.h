#ifndef VRAMLAB_DIRECT_H
#define VRAMLAB_DIRECT_H

#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One cudaMalloc for each request, on the request's device, and one cudaFree for each free. It
 * holds no state, takes no options and is safe from any thread. */
VL_API const vl_allocator_ops *vl_direct_ops(void);

#ifdef __cplusplus
}
#endif

#endif
