/* What the driver says of itself and its devices. */
#include "library.h"

#include <dlfcn.h>

#define DRIVER_FUNCTION(name) ((__typeof__(&(name)))driver_function(#name))

static void *driver_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return driver ? dlsym(driver, name) : NULL;
}

int driver_major_version(void) {
    __typeof__(&cuDriverGetVersion) get_version = DRIVER_FUNCTION(cuDriverGetVersion);
    int version = 0;
    return get_version && get_version(&version) == CUDA_SUCCESS ? version / 1000 : 0;
}

static uint32_t attribute(CUdevice_attribute asked, int device) {
    __typeof__(&cuDeviceGetAttribute) get = DRIVER_FUNCTION(cuDeviceGetAttribute);
    int value = 0;
    return get && get(&value, asked, device) == CUDA_SUCCESS ? (uint32_t)value : 0;
}

vl_status ask_for_devices(trace_facts *facts, vl_error *error) {
    __typeof__(&cuInit) init = DRIVER_FUNCTION(cuInit);
    __typeof__(&cuDeviceGetCount) get_count = DRIVER_FUNCTION(cuDeviceGetCount);
    if (!init || !get_count)
        return FAILURE(VL_ERR_NOT_FOUND, error,
                       "there is no CUDA driver; without a GPU, use `vramlab run`");
    int count = 0;
    CUresult result = init(0);
    if (result == CUDA_SUCCESS) result = get_count(&count);
    if (result != CUDA_SUCCESS) {
        say_why(error, (int)result, "CUDA did not start: error %d", (int)result);
        return VL_ERR_BACKEND;
    }
    facts->device_count = (uint32_t)profiler_min((uint64_t)count, MOST_DEVICES);
    for (int i = 0; i < (int)facts->device_count; i++)
        facts->devices[i] = (vl_profile_device){
            attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, i),
            attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, i),
            attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, i),
            attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, i),
            attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, i)};
    return VL_OK;
}
