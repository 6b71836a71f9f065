#include "library.h"

#include "interfaces/model_host.h"
#include "routines.h"

#include <pthread.h>
#include <search.h>
#include <stdalign.h>
#include <stdio.h>

int vl_library_lacks(const char *name) {
    vl_model_unimplemented(name);
    return vl_library_not_supported;
}

static int compare_texts(const void *a, const void *b) { return strcmp(a, b); }

int vl_library_lacks_use(const char *name, const char *use) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *reported; /* the model keeps each text, and tells them apart by address */
    char *text = NULL;
    if (asprintf(&text, "%s with %s", name, use) < 0) vl_model_out_of_memory();
    pthread_mutex_lock(&lock);
    char **found = (char **)tsearch(text, &reported, compare_texts);
    const char *kept = found ? *found : text;
    pthread_mutex_unlock(&lock);
    if (kept != text) free(text);
    return vl_library_lacks(kept);
}

int refuse_null_workspace(const routine *r) {
    return vl_library_lacks_use(r->name, "a null workspace");
}

typedef struct object_header {
    alignas(max_align_t) const void *volatile kind; /* volatile, so that clearing it is kept */
} object_header;

void *vl_object_new(const void *kind, size_t bytes) {
    object_header *header = calloc(1, vl_add(sizeof *header, bytes));
    if (!header) vl_model_out_of_memory();
    header->kind = kind;
    return header + 1;
}

bool vl_object_is(const void *object, const void *kind) {
    return object && ((const object_header *)object)[-1].kind == kind;
}

void vl_object_free(void *object) {
    if (!object) return;
    object_header *header = (object_header *)object - 1;
    header->kind = NULL;
    free(header);
}

CUresult vl_library_bind_context(void) {
    CUcontext context = NULL;
    CUresult result = cuCtxGetCurrent(&context);
    if (context) return result;
    if (result == CUDA_ERROR_NOT_INITIALIZED) result = cuInit(0);
    if (!result) result = cuDevicePrimaryCtxRetain(&context, 0);
    return result ? result : cuCtxSetCurrent(context);
}

int vl_library_compute_capability(void) {
    int device = 0, major = 0, minor = 0;
    if (!vl_library_bind_context()) cuCtxGetDevice(&device);
    vl_model_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    vl_model_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return major * 10 + minor;
}

static CUresult hold(vl_holdings *held, CUresult result, int kind, uint64_t handle) {
    if (result) return result;
    if (held->count == VL_MOST_HELD) abort();
    held->items[held->count].kind = kind;
    held->items[held->count++].handle = handle;
    return CUDA_SUCCESS;
}

CUresult vl_hold_device_memory(vl_holdings *held, size_t bytes, CUdeviceptr *address) {
    CUdeviceptr taken = 0;
    const CUresult result = cuMemAlloc(&taken, bytes);
    if (address) *address = taken;
    return hold(held, result, VL_HELD_DEVICE, taken);
}

CUresult vl_hold_pinned_memory(vl_holdings *held, size_t bytes, void **address) {
    void *taken = NULL;
    const CUresult result = cuMemHostAlloc(&taken, bytes, 0);
    if (address) *address = taken;
    return hold(held, result, VL_HELD_PINNED, (uintptr_t)taken);
}

CUresult vl_hold_events(vl_holdings *held, int count) {
    CUresult result = CUDA_SUCCESS;
    for (int i = 0; i < count && !result; i++) {
        CUevent event = NULL;
        result = cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
        hold(held, result, VL_HELD_EVENT, (uintptr_t)event);
    }
    return result;
}

CUresult vl_hold_new_stream(vl_holdings *held, CUstream *stream) {
    CUstream made = NULL;
    const CUresult result = cuStreamCreate(&made, CU_STREAM_NON_BLOCKING);
    if (stream) *stream = made;
    return hold(held, result, VL_HELD_STREAM, (uintptr_t)made);
}

static CUresult release(int kind, uint64_t handle) {
    switch (kind) {
    case VL_HELD_DEVICE: return cuMemFree(handle);
    case VL_HELD_PINNED: return cuMemFreeHost((void *)handle);
    case VL_HELD_EVENT: return cuEventDestroy((CUevent)handle);
    default: return cuStreamDestroy((CUstream)handle);
    }
}

CUresult vl_release_held(vl_holdings *held) {
    CUresult first = CUDA_SUCCESS;
    while (held->count) {
        held->count--;
        const CUresult result =
            release(held->items[held->count].kind, held->items[held->count].handle);
        if (!first) first = result;
    }
    return first;
}

CUresult vl_library_submit(CUstream stream, const vl_library_call *call) {
    const CUresult result = vl_library_bind_context();
    if (result) return result;
    void *extra[] = {VL_LAUNCH_LIBRARY_CALL, (void *)call, CU_LAUNCH_PARAM_END};
    return cuLaunchKernel((CUfunction)call->name, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra);
}
