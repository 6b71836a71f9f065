/* Kernels and device variables, as nvcc's generated code registers and launches them. */
#include "interfaces/model_tracing.h"
#include "kernel_name.h"
#include "runtime.h"

typedef struct launch_shape {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} launch_shape;

/* A launch's arguments may themselves launch. */
static _Thread_local launch_shape pushed[8];
static _Thread_local unsigned push_count;

// NOLINTBEGIN(bugprone-reserved-identifier, misc-unused-parameters): nvcc fixes these signatures.
#pragma GCC diagnostic ignored "-Wunused-parameter"

void **__cudaRegisterFatBinary(void *image) { return (void **)vl_model_register_binary(image); }
void __cudaUnregisterFatBinary(void **binary) { vl_model_unregister_binary((void *)binary); }

void __cudaRegisterFunction(void **binary, const char *host_function, char *device_function,
                            const char *name) {
    vl_model_register((void *)binary, host_function, name, 0, NULL);
}

void __cudaRegisterVar(void **binary, char *host_variable, char *device_variable, const char *name,
                       int external, size_t bytes) {
    vl_model_register((void *)binary, host_variable, name, vl_max(bytes, 1), NULL);
}

void __cudaRegisterManagedVar(void **binary, void **host_pointer, char *device_variable,
                              const char *name, int external, size_t bytes) {
    vl_model_register((void *)binary, (void *)host_pointer, name, vl_max(bytes, 1), host_pointer);
}

/* Host code calls this before it uses a managed variable. */
char __cudaInitModule(void **binary) {
    const int error = bind_context();
    return (char)!finish(error ? error : vl_model_place_managed((void *)binary));
}

void __cudaRegisterFatBinaryEnd(void **binary) {}
void __cudaRegisterHostVar(void **binary) {}
void __cudaRegisterUnifiedTable(void **binary) {}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    if (push_count == VL_COUNT(pushed)) return finish(cudaErrorMemoryAllocation);
    pushed[push_count++] = (launch_shape){grid, block, shared_bytes, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
    if (!push_count) return finish(cudaErrorMissingConfiguration);
    const launch_shape *top = &pushed[--push_count];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *host_function) {
    *kernel = (cudaKernel_t)host_function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes,
                            stream ? stream : cudaStreamPerThread);
}

void *__cudaGetProcAddress(const char *name) {
    vl_model_unimplemented("__cudaGetProcAddress");
    return NULL;
}
// NOLINTEND(bugprone-reserved-identifier, misc-unused-parameters)

static int prepare_launch(const void *kernel) {
    REQUIRE(kernel, InvalidDeviceFunction);
    const char *name = vl_model_is_traced() ? vl_model_registered_name(kernel) : NULL;
    if (name) vl_model_name_kernel(kernel, name);
    return 0;
}

static int status_of_launch(CUresult result) {
    return result == CUDA_ERROR_INVALID_VALUE ? BAD_LAUNCH_SHAPE : (int)result;
}

static int launch(const void *kernel, launch_shape shape, void **arguments, bool cooperative) {
    const dim3 grid = shape.grid, block = shape.block;
    const unsigned shared_bytes = (unsigned)vl_min(shape.shared_bytes, UINT32_MAX);
    TRY(prepare_launch(kernel));
    return status_of_launch(
        cooperative ? cuLaunchCooperativeKernel((CUfunction)kernel, grid.x, grid.y, grid.z, block.x,
                                                block.y, block.z, shared_bytes, meant(shape.stream),
                                                arguments)
                    : cuLaunchKernel((CUfunction)kernel, grid.x, grid.y, grid.z, block.x, block.y,
                                     block.z, shared_bytes, meant(shape.stream), arguments, NULL));
}

/* The runtime's attributes have the driver's numbers and layout. */
static int launch_as_configured(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments) {
    REQUIRE(config && (config->attrs || !config->numAttrs), InvalidValue);
    TRY(prepare_launch(kernel));
    const dim3 grid = config->gridDim, block = config->blockDim;
    const CUlaunchConfig same = {grid.x,
                                 grid.y,
                                 grid.z,
                                 block.x,
                                 block.y,
                                 block.z,
                                 (unsigned)vl_min(config->dynamicSmemBytes, UINT32_MAX),
                                 meant(config->stream),
                                 (CUlaunchAttribute *)config->attrs,
                                 config->numAttrs};
    return status_of_launch(cuLaunchKernelEx(&same, (CUfunction)kernel, arguments, NULL));
}

static int get_attributes(struct cudaFuncAttributes *found, const void *kernel) {
    int values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT + 1];
    REQUIRE(found, InvalidValue);
    REQUIRE(kernel, InvalidDeviceFunction);
    for (size_t i = 0; i < VL_COUNT(values); i++)
        TRY(cuFuncGetAttribute(&values[i], (CUfunction_attribute)i, (CUfunction)kernel));
    *found = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
        .localSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
        .maxThreadsPerBlock = values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .numRegs = values[CU_FUNC_ATTRIBUTE_NUM_REGS],
        .ptxVersion =
            ptx_version(vl_model_registered_name(kernel), values[CU_FUNC_ATTRIBUTE_PTX_VERSION]),
        .binaryVersion = values[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
        .maxDynamicSharedSizeBytes = values[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .preferredShmemCarveout = values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT]};
    return 0;
}

int find_symbol(const void *symbol, CUdeviceptr *address, size_t *bytes) {
    REQUIRE(address && bytes, InvalidValue);
    const int error = vl_model_variable(symbol, (uint64_t *)address, bytes);
    return error == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidSymbol : error;
}

static int get_kernel(void **handle, const void *kernel) {
    REQUIRE(handle, InvalidValue);
    REQUIRE(vl_model_registered_name(kernel), InvalidDeviceFunction);
    *handle = (void *)kernel;
    return 0;
}

WITH_CONTEXT(cudaLaunchKernel,
             (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
              cudaStream_t stream),
             launch(kernel, (launch_shape){grid, block, shared_bytes, stream}, arguments, false))
WITH_CONTEXT(cudaLaunchCooperativeKernel,
             (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
              cudaStream_t stream),
             launch(kernel, (launch_shape){grid, block, shared_bytes, stream}, arguments, true))
WITH_CONTEXT(cudaLaunchKernelExC,
             (const cudaLaunchConfig_t *config, const void *kernel, void **arguments),
             launch_as_configured(config, kernel, arguments))
WITH_CONTEXT(cudaFuncGetAttributes, (struct cudaFuncAttributes * found, const void *kernel),
             get_attributes(found, kernel))
WITH_CONTEXT(cudaFuncSetAttribute,
             (const void *kernel, enum cudaFuncAttribute attribute, int value),
             cuFuncSetAttribute((CUfunction)kernel, (CUfunction_attribute)attribute, value))
WITH_CONTEXT(cudaFuncSetCacheConfig, (const void *kernel, enum cudaFuncCache config),
             cuFuncSetCacheConfig((CUfunction)kernel, (CUfunc_cache)config))
WITH_CONTEXT(cudaDeviceSetCacheConfig, (enum cudaFuncCache config),
             cuCtxSetCacheConfig((CUfunc_cache)config))
WITH_CONTEXT(cudaDeviceGetCacheConfig, (enum cudaFuncCache * config),
             cuCtxGetCacheConfig((CUfunc_cache *)config))
WITH_CONTEXT(cudaFuncSetSharedMemConfig, (const void *kernel, enum cudaSharedMemConfig banks),
             cuFuncSetSharedMemConfig((CUfunction)kernel, (CUsharedconfig)banks))
WITH_CONTEXT(cudaDeviceSetSharedMemConfig, (enum cudaSharedMemConfig banks),
             cuCtxSetSharedMemConfig((CUsharedconfig)banks))
WITH_CONTEXT(cudaDeviceGetSharedMemConfig, (enum cudaSharedMemConfig * banks),
             cuCtxGetSharedMemConfig((CUsharedconfig *)banks))
WITH_CONTEXT(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
             (int *blocks, const void *kernel, int threads, size_t shared_bytes),
             cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (CUfunction)kernel, threads,
                                                         shared_bytes))
WITH_CONTEXT(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             (int *blocks, const void *kernel, int threads, size_t shared_bytes, unsigned flags),
             cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (CUfunction)kernel,
                                                                  threads, shared_bytes, flags))
WITH_CONTEXT(cudaGetKernel, (cudaKernel_t * handle, const void *kernel),
             get_kernel((void **)handle, kernel))
WITH_CONTEXT(cudaGetFuncBySymbol, (cudaFunction_t * handle, const void *kernel),
             get_kernel((void **)handle, kernel))
WITH_CONTEXT(cudaGetSymbolAddress, (void **pointer, const void *symbol),
             find_symbol(symbol, (CUdeviceptr *)pointer, &(size_t){0}))
WITH_CONTEXT(cudaGetSymbolSize, (size_t *bytes, const void *symbol),
             find_symbol(symbol, &(CUdeviceptr){0}, bytes))
WITH_CONTEXT(cudaOccupancyAvailableDynamicSMemPerBlock,
             (size_t *bytes, const void *kernel, int blocks, int threads),
             cuOccupancyAvailableDynamicSMemPerBlock(bytes, (CUfunction)kernel, blocks, threads))
WITH_CONTEXT(cudaFuncGetName, (const char **name, const void *kernel),
             cuFuncGetName(name, (CUfunction)kernel))
WITH_CONTEXT(cudaFuncGetParamInfo,
             (const void *kernel, size_t index, size_t *offset, size_t *bytes),
             cuFuncGetParamInfo((CUfunction)kernel, index, offset, bytes))
WITH_CONTEXT(cudaKernelSetAttributeForDevice,
             (cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value, int device),
             cuKernelSetAttribute((CUfunction_attribute)attribute, value, kernel, device))

/* The runtime's options have the driver's values. */
WITH_DRIVER(cudaLibraryLoadData,
            (cudaLibrary_t * library, const void *image, enum cudaJitOption *jit_options,
             void **jit_values, unsigned jit_count, enum cudaLibraryOption *options, void **values,
             unsigned count),
            cuLibraryLoadData(library, image, (CUjit_option *)jit_options, jit_values, jit_count,
                              (CUlibraryOption *)options, values, count))
WITH_DRIVER(cudaLibraryLoadFromFile,
            (cudaLibrary_t * library, const char *path, enum cudaJitOption *jit_options,
             void **jit_values, unsigned jit_count, enum cudaLibraryOption *options, void **values,
             unsigned count),
            cuLibraryLoadFromFile(library, path, (CUjit_option *)jit_options, jit_values, jit_count,
                                  (CUlibraryOption *)options, values, count))
WITH_DRIVER(cudaLibraryUnload, (cudaLibrary_t library), cuLibraryUnload(library))
WITH_DRIVER(cudaLibraryGetKernel, (cudaKernel_t * kernel, cudaLibrary_t library, const char *name),
            cuLibraryGetKernel(kernel, library, name))
WITH_DRIVER(cudaLibraryGetKernelCount, (unsigned *count, cudaLibrary_t library),
            cuLibraryGetKernelCount(count, library))
WITH_DRIVER(cudaLibraryEnumerateKernels,
            (cudaKernel_t * kernels, unsigned most, cudaLibrary_t library),
            cuLibraryEnumerateKernels(kernels, most, library))
WITH_CONTEXT(cudaLibraryGetGlobal,
             (void **pointer, size_t *bytes, cudaLibrary_t library, const char *name),
             cuLibraryGetGlobal((CUdeviceptr *)pointer, bytes, library, name))
WITH_CONTEXT(cudaLibraryGetManaged,
             (void **pointer, size_t *bytes, cudaLibrary_t library, const char *name),
             cuLibraryGetManaged((CUdeviceptr *)pointer, bytes, library, name))
