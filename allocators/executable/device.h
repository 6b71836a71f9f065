/* The library's dealings with CUDA. It uses the driver API, so it works beside any runtime and
 * leaves that runtime's last error alone. */
#ifndef VL_EXECUTABLE_DEVICE_H
#define VL_EXECUTABLE_DEVICE_H

#include "support.h"

#include <cuda.h>

/* Makes a driver call, notes its failure, and is true if it succeeded. */
#define CUDA(of, function, ...) cuda_succeeded(of, function(__VA_ARGS__), #function)
bool cuda_succeeded(first_error *of, CUresult result, const char *call);

/* A stay in a context, which ends with the caller's current again. */
typedef struct visit {
    CUcontext context, callers;
    bool switched;
} visit;

bool enter_context(visit *stay, CUcontext context, first_error *of);
bool enter_context_of(visit *stay, CUstream stream, first_error *of);
void leave_context(const visit *stay, first_error *of);

/* Memory is freed after this, so if the wait fails it tries the other ways that there are. When all
 * fail, the context has been lost and runs nothing more. */
bool drain_stream(CUstream stream, first_error *of);

#endif
