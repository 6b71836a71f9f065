/* The simulated CUDA runtime: a client of the driver API, as the real one is, so that each of its
 * calls meets the same points on both back ends. It is built once for each RUNTIME_MAJOR. */
#ifndef VL_RUNTIME_H
#define VL_RUNTIME_H

#include "base/util.h"
#include "interfaces/model_host.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

/* The runtime's errors have the driver's numbers, so both pass as int here. */

#if RUNTIME_MAJOR == 12
enum { RUNTIME_VERSION = 12090, BAD_LAUNCH_SHAPE = cudaErrorInvalidConfiguration };
#else
enum { RUNTIME_VERSION = VL_MODEL_CUDA_VERSION, BAD_LAUNCH_SHAPE = cudaErrorInvalidValue };
#endif

/* Each returns 0 or an error. */
int start_runtime(void);
/* Also makes the thread's device's primary context current, unless some context is. */
int bind_context(void);
int primary_context(int device, CUcontext *context);

/* Keeps a failure as the thread's last error. */
cudaError_t finish(int error);

/* What a call's stream argument means, given the symbol that the program called. */
CUstream meant(cudaStream_t stream);
bool uses_per_thread_stream(void);
/* The form of a blocking driver call that uses the same default stream as the runtime call. */
#define DECLARE_PER_THREAD(symbol) extern __typeof__(symbol) symbol##_ptds
#define ON_DEFAULT_STREAM(symbol) (uses_per_thread_stream() ? symbol##_ptds : (symbol))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried = (int)(call);                                                                   \
        if (tried) return tried;                                                                   \
    } while (0)
#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition)) return cudaError##error;                                                 \
    } while (0)

/* Defines a runtime function that prepares, then returns what `body` gives. */
#define DEFINE_AFTER(prepare, name, parameters, body)                                              \
    cudaError_t name parameters {                                                                  \
        int error = prepare();                                                                     \
        return finish(error ? error : (int)(body));                                                \
    }
#define WITH_CONTEXT(...) DEFINE_AFTER(bind_context, __VA_ARGS__)
#define WITH_DRIVER(...) DEFINE_AFTER(start_runtime, __VA_ARGS__)

/* For a function whose arguments changed between CUDA 12 and 13. */
#if RUNTIME_MAJOR == 12
#define LATEST(name, suffix_in_12) #name suffix_in_12
#else
#define LATEST(name, suffix_in_12) #name
#endif

#define EXPORT(symbol, c_name, parameters, body)                                                   \
    cudaError_t c_name parameters __asm__(symbol);                                                 \
    WITH_CONTEXT(c_name, parameters, body)

static inline CUdeviceptr address_of(const void *pointer) { return (uintptr_t)pointer; }

/* arrays.c */
int describe_array(const struct cudaChannelFormatDesc *channels, struct cudaExtent extent,
                   unsigned flags, CUDA_ARRAY3D_DESCRIPTOR *shape);
struct cudaChannelFormatDesc describe_channels(CUarray_format format, unsigned count);

/* copies.c */
int describe_copy(const struct cudaMemcpy3DParms *asked, CUDA_MEMCPY3D *made);

/* kernels.c */
int find_symbol(const void *symbol, CUdeviceptr *address, size_t *bytes);

#endif
