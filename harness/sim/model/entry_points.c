/* Looking up a function by its name and a CUDA version. */
#include "model.h"

#include <dlfcn.h>
#include <string.h>

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    static const struct {
        const char *name;
        int since;
        bool per_thread;
        const char *symbol;
    } rows[] = {
#include "driver_entry_points.inc"
    };
    CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    const char *symbol = NULL;
    int best = 0;
    REQUIRE(name && function && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
            INVALID_VALUE);
    for (size_t i = 0; i < VL_COUNT(rows); i++) {
        if (strcmp(rows[i].name, name) != 0) continue;
        if (rows[i].per_thread && flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) continue;
        found = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        int rank = 2 * rows[i].since + rows[i].per_thread;
        if (rows[i].since > version || rank < best) continue;
        best = rank;
        symbol = rows[i].symbol;
    }
    void *self = symbol ? dlopen("libvramlab_driver.so", RTLD_NOW | RTLD_NOLOAD) : NULL;
    *function = self ? dlsym(self, symbol) : NULL;
    if (status) *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : found;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    TRY(cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
