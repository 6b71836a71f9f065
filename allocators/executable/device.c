#include "device.h"

#include <sched.h>

bool cuda_succeeded(first_error *of, CUresult result, const char *call) {
    const char *name = NULL;
    if (result == CUDA_SUCCESS || !is_ok(of)) return result == CUDA_SUCCESS;
    cuGetErrorName(result, &name);
    of->error.native = (int)result;
    return FAIL(of, result == CUDA_ERROR_OUT_OF_MEMORY ? VL_ERR_OOM : VL_ERR_BACKEND,
                "%s failed: %s", call, name ? name : "an unknown error");
}

bool enter_context(visit *stay, CUcontext context, first_error *of) {
    *stay = (visit){.context = context};
    if (!CUDA(of, cuCtxGetCurrent, &stay->callers)) return false;
    return stay->callers == context || (stay->switched = CUDA(of, cuCtxSetCurrent, context));
}

bool enter_context_of(visit *stay, CUstream stream, first_error *of) {
    CUcontext context = NULL;
    const CUresult result = cuStreamGetCtx(stream, &context);
    *stay = (visit){0};
    if (result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_NOT_INITIALIZED)
        return FAIL(of, VL_ERR_STATE,
                    "the stream has no device; call cudaSetDevice on this thread first");
    return cuda_succeeded(of, result, "cuStreamGetCtx") && enter_context(stay, context, of);
}

void leave_context(const visit *stay, first_error *of) {
    if (stay->switched) CUDA(of, cuCtxSetCurrent, stay->callers);
}

bool drain_stream(CUstream stream, first_error *of) {
    if (CUDA(of, cuStreamSynchronize, stream)) return true;
    if (cuCtxSynchronize() == CUDA_SUCCESS) return false;
    while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) sched_yield();
    return false;
}
