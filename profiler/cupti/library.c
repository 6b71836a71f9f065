#include "library.h"

#include <dlfcn.h>

/* Those whose records tests/test_layouts.py has compared with ours. CUPTI counted its versions one
 * by one until CUDA 13. */
enum { CUPTI_12_0 = 18, CUPTI_12_9 = 28, CUPTI_13_0 = 130000, CUPTI_13_6 = 130600 };

static vl_status check_version(uint32_t version, const char *path, vl_error *error) {
    if ((version >= CUPTI_12_0 && version <= CUPTI_12_9) ||
        (version >= CUPTI_13_0 && version < CUPTI_13_6))
        return VL_OK;
    const char *cure = "its records may differ from those of CUDA 12.0 to 13.5, so name one of "
                       "those, or upgrade vramlab";
    if (version < CUPTI_13_0)
        return FAILURE(VL_ERR_UNSUPPORTED, error, "%.250s has the unknown CUPTI API version %u; %s",
                       path, version, cure);
    return FAILURE(VL_ERR_UNSUPPORTED, error, "%.250s is the unknown CUPTI %u.%u (%u); %s", path,
                   version / 10000, version / 100 % 100, version, cure);
}

vl_status open_cupti(const char *path, cupti_library *opened, vl_error *error) {
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : search_for_cupti();
    if (!library && path)
        return FAILURE(VL_ERR_NOT_FOUND, error, "cannot load CUPTI: %.400s", dlerror());
    if (!library)
        return FAILURE(VL_ERR_NOT_FOUND, error,
                       "CUPTI was not found; set CUDA_HOME to a toolkit, or run: pip install "
                       "nvidia-cuda-cupti%s",
                       driver_major_version() == 12 ? "-cu12" : "");
    const char *missing = NULL;
#define FIND(name)                                                                                 \
    opened->name = (__typeof__(opened->name))dlsym(library, #name);                                \
    if (!opened->name && !missing) missing = #name;
    CUPTI_FUNCTIONS(FIND)
#undef FIND
    opened->cuptiGetGraphExecId =
        (__typeof__(opened->cuptiGetGraphExecId))dlsym(library, "cuptiGetGraphExecId");
    opened->simulated = dlsym(library, "vl_cupti_set_delivery");
    dlerror(); /* a missing symbol is not the program's error to find */

    Dl_info found = {.dli_fname = path ? path : "libcupti"};
    if (opened->cuptiGetVersion) {
        dladdr((void *)opened->cuptiGetVersion, &found);
        opened->version = 0;
        opened->cuptiGetVersion(&opened->version);
        TRY(check_version(opened->version, found.dli_fname, error));
    }
    if (!missing) return VL_OK;
    return FAILURE(VL_ERR_UNSUPPORTED, error, "%.300s has no %s, so it is not CUPTI",
                   found.dli_fname, missing);
}

vl_status cupti_status(const cupti_library *cupti, CUptiResult result, const char *call,
                       vl_error *error) {
    if (result == CUPTI_SUCCESS) return VL_OK;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        say_why(error, (int)result,
                "another profiler already holds CUPTI, which serves one at a time; run without "
                "Nsight, compute-sanitizer or the framework's own profiler");
        return VL_ERR_STATE;
    }
    const char *name = "an unknown error";
    cupti->cuptiGetResultString(result, &name);
    say_why(error, (int)result, "%s failed with %s", call, name);
    return result == CUPTI_ERROR_OUT_OF_MEMORY ? VL_ERR_OOM : VL_ERR_BACKEND;
}
