/* Calls from after CUDA 13.0, whose declarations the headers may lack. */
#include "runtime.h"

_Static_assert(sizeof(struct cudaMemcpyAttributes) == sizeof(CUmemcpyAttributes),
               "passed on as it is");

CUresult cuLaunchHostFunc_v2(CUstream stream, CUhostFn function, void *data, unsigned sync_mode);
CUresult cuMemcpyWithAttributesAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                                     CUmemcpyAttributes *attributes, CUstream stream);

/* Defines a call and its twin for the per-thread default stream. `body` may use `on`. */
#define WITH_TWIN(name, parameters, body)                                                          \
    cudaError_t name parameters {                                                                  \
        CUstream on = stream;                                                                      \
        const int error = bind_context();                                                          \
        return finish(error ? error : (int)(body));                                                \
    }                                                                                              \
    cudaError_t name##_ptsz parameters {                                                           \
        CUstream on = stream ? stream : CU_STREAM_PER_THREAD;                                      \
        const int error = bind_context();                                                          \
        return finish(error ? error : (int)(body));                                                \
    }

WITH_TWIN(cudaLaunchHostFunc_v2,
          (cudaStream_t stream, cudaHostFn_t function, void *data, unsigned sync_mode),
          cuLaunchHostFunc_v2(on, function, data, sync_mode))
WITH_TWIN(cudaMemcpyWithAttributesAsync,
          (void *to, const void *from, size_t bytes, struct cudaMemcpyAttributes *attributes,
           cudaStream_t stream),
          cuMemcpyWithAttributesAsync(address_of(to), address_of(from), bytes,
                                      (CUmemcpyAttributes *)attributes, on))
