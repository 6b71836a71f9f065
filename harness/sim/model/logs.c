/* The driver's log of errors. The model explains a failure by its code alone, so its log is always
 * empty and a callback is never called. These calls work before cuInit. */
#include "model.h"

#include <stdio.h>

struct CUlogsCallbackEntry_st {
    struct CUlogsCallbackEntry_st *next;
};

static CUlogsCallbackHandle callbacks;

CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle) {
    __attribute__((cleanup(model_unlock))) CUresult state = model_lock();
    (void)state;
    (void)data;
    REQUIRE(callback, INVALID_VALUE);
    CUlogsCallbackHandle added = NEW(struct CUlogsCallbackEntry_st);
    added->next = callbacks;
    callbacks = added;
    if (handle) *handle = added;
    return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
    __attribute__((cleanup(model_unlock))) CUresult state = model_lock();
    (void)state;
    CUlogsCallbackHandle *link = &callbacks;
    while (*link && *link != handle) link = &(*link)->next;
    REQUIRE(*link, INVALID_VALUE);
    *link = handle->next;
    free(handle);
    return CUDA_SUCCESS;
}

CUresult cuLogsCurrent(CUlogIterator *position, unsigned flags) {
    REQUIRE(position && !flags, INVALID_VALUE);
    *position = 0;
    return CUDA_SUCCESS;
}

CUresult cuLogsDumpToMemory(CUlogIterator *position, char *buffer, size_t *bytes, unsigned flags) {
    REQUIRE(buffer && bytes && !flags, INVALID_VALUE);
    if (position) *position = 0;
    if (*bytes) buffer[0] = '\0';
    *bytes = 0;
    return CUDA_SUCCESS;
}

CUresult cuLogsDumpToFile(CUlogIterator *position, const char *path, unsigned flags) {
    FILE *file = path && !flags ? fopen(path, "ae") : NULL;
    REQUIRE(file, INVALID_VALUE);
    if (position) *position = 0;
    fclose(file);
    return CUDA_SUCCESS;
}
