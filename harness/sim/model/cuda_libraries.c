/* CUDA's libraries and kernels. They are modules and functions that need no context, as ours are.
 */
#include "modules.h"

CUresult cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
    char *log = NULL;
    size_t log_bytes = 0;
    REQUIRE(!count || (options && values), INVALID_VALUE);
    TRY(open_jit_logs(jit_count, jit_options, jit_values, &log, &log_bytes));
    return load_module((void **)handle, image, SIZE_MAX, false, log, log_bytes);
}

CUresult cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_options,
                               void **jit_values, unsigned jit_count, CUlibraryOption *options,
                               void **values, unsigned count) {
    char *log = NULL, *image = NULL;
    size_t log_bytes = 0, size = 0;
    REQUIRE(!count || (options && values), INVALID_VALUE);
    TRY(open_jit_logs(jit_count, jit_options, jit_values, &log, &log_bytes));
    TRY(read_whole_file(path, &image, &size));
    const CUresult result = load_module((void **)handle, image, size, false, log, log_bytes);
    free(image);
    return result;
}

CUresult cuLibraryUnload(CUlibrary handle) { return cuModuleUnload((CUmodule)handle); }

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary handle, const char *name) {
    return find_kernel_in(handle, name, (void **)kernel);
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary handle) {
    return cuModuleGetFunctionCount(count, (CUmodule)handle);
}

CUresult cuLibraryEnumerateKernels(CUkernel *found, unsigned most, CUlibrary handle) {
    return cuModuleEnumerateFunctions((CUfunction *)found, most, (CUmodule)handle);
}

CUresult cuLibraryGetModule(CUmodule *found, CUlibrary handle) {
    ENTER_CONTEXT();
    module *library = object_of(HANDLE_MODULE, handle);
    REQUIRE(found, INVALID_VALUE);
    REQUIRE(library, INVALID_HANDLE);
    *found = (CUmodule)handle;
    return bring_into(context, library);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary handle,
                            const char *name) {
    return find_variable_in(handle, name, false, address, bytes);
}

CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *bytes, CUlibrary handle,
                             const char *name) {
    return find_variable_in(handle, name, true, address, bytes);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    ENTER();
    REQUIRE(function, INVALID_VALUE);
    REQUIRE(find_entity(kernel), INVALID_HANDLE);
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel) {
    return cuFuncGetModule((CUmodule *)library, (CUfunction)kernel);
}
CUresult cuKernelGetName(const char **name, CUkernel kernel) {
    return cuFuncGetName(name, (CUfunction)kernel);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *bytes) {
    return cuFuncGetParamInfo((CUfunction)kernel, index, offset, bytes);
}

static CUresult check_device(CUdevice ordinal) {
    ENTER();
    return find_device(ordinal, &(device *){NULL});
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice ordinal) {
    TRY(check_device(ordinal));
    return cuFuncGetAttribute(value, attribute, (CUfunction)kernel);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice ordinal) {
    TRY(check_device(ordinal));
    return cuFuncSetAttribute((CUfunction)kernel, attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice ordinal) {
    TRY(check_device(ordinal));
    return cuFuncSetCacheConfig((CUfunction)kernel, config);
}
