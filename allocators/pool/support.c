/* Errors, host memory, and making a device's context current. The pool does without cuda_calls.c,
 * which needs the CUDA 13 runtime, so that it loads into a framework built for any other. */
#include "state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void pool_explain(vl_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->native = 0;
}

void pool_explain_cuda(vl_error *error, CUresult result, const char *call) {
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    pool_explain(error, "%s failed: %s", call, name ? name : "an unknown error");
    error->native = (int)result;
}

void *pool_new(const pool *owner, size_t bytes) {
    return owner->host.allocate(owner->host.context, bytes);
}

void pool_delete(const pool *owner, void *pointer) {
    if (pointer) owner->host.deallocate(owner->host.context, pointer);
}

bool pool_grow_array(const pool *owner, void *at, size_t *capacity, size_t wanted, size_t each) {
    const size_t count = pool_max(2 * wanted, 256);
    void *old = NULL, *grown = pool_new(owner, count * each);
    if (!grown) return false;
    memcpy((void *)&old, at, sizeof old);
    if (old) memcpy(grown, old, *capacity * each);
    pool_delete(owner, old);
    memcpy(at, (void *)&grown, sizeof grown);
    *capacity = count;
    return true;
}

vl_status pool_enter(CUcontext context, visit *begun, vl_error *error) {
    *begun = (visit){.mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    vl_status status = CHECKED(cuCtxGetCurrent, &begun->callers_context);
    if (status == VL_OK) status = CHECKED(cuThreadExchangeStreamCaptureMode, &begun->mode);
    if (status != VL_OK || begun->callers_context == context) return status;
    status = CHECKED(cuCtxSetCurrent, context);
    begun->switched = status == VL_OK;
    if (status != VL_OK) pool_leave(begun);
    return status;
}

void pool_leave(visit *ended) {
    /* The caller's next launch would go to the wrong device, which is worth a second try. */
    if (ended->switched && driver.cuCtxSetCurrent(ended->callers_context) != CUDA_SUCCESS)
        driver.cuCtxSetCurrent(ended->callers_context);
    driver.cuThreadExchangeStreamCaptureMode(&ended->mode);
}

/* cuCtxSynchronize() ends every capture in the context, whichever thread began it, and nothing says
 * whether there is one. Unpinning host memory waits for the same work, and a relaxed thread may. */
vl_status pool_wait_for_device(vl_error *error) {
    const size_t bytes = (size_t)getpagesize();
    void *pinned = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pinned == MAP_FAILED) return pool_host_is_full(error);
    const vl_status pinning = CHECKED(cuMemHostRegister, pinned, bytes, 0);
    const vl_status status = pinning == VL_OK ? CHECKED(cuMemHostUnregister, pinned) : pinning;
    if (status == pinning) munmap(pinned, bytes); /* else CUDA still has it */
    return status;
}
