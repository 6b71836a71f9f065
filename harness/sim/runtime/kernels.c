/* Kernels and device variables, as nvcc's generated code registers and launches them. */
#include "interfaces/model_tracing.h"
#include "kernel_name.h"
#include "runtime.h"

#include <search.h>

typedef struct registration {
    const void *host_address; /* first, so that a pointer to one is a key */
    const char *name;
    size_t bytes; /* 0 for a kernel */
    bool managed;
    struct registration *next; /* in its binary */
} registration;

typedef struct launch_shape {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} launch_shape;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *registrations;
/* A launch's arguments may themselves launch. */
static _Thread_local launch_shape pushed[8];
static _Thread_local unsigned push_count;

static int by_host_address(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)*(const void *const *)left, b = (uintptr_t)*(const void *const *)right;
    return (a > b) - (a < b);
}

/* A binary's handle is the head of its list. */
static void add_registration(void **binary, registration made) {
    registration *added = malloc(sizeof *added);
    if (!added) vl_model_out_of_memory();
    pthread_mutex_lock(&lock);
    *added = made;
    added->next = *binary;
    *binary = added;
    if (!tsearch(added, &registrations, by_host_address)) vl_model_out_of_memory();
    pthread_mutex_unlock(&lock);
}

static registration find_registration(const void *host_address) {
    pthread_mutex_lock(&lock);
    registration **node =
        (registration **)tfind((const void *)&host_address, &registrations, by_host_address);
    registration found = node ? **node : (registration){0};
    pthread_mutex_unlock(&lock);
    return found;
}

// NOLINTBEGIN(bugprone-reserved-identifier, misc-unused-parameters): nvcc fixes these signatures.
#pragma GCC diagnostic ignored "-Wunused-parameter"

void **__cudaRegisterFatBinary(void *image) {
    void **binary = (void **)calloc(1, sizeof *binary);
    if (!binary) vl_model_out_of_memory();
    return binary;
}

void __cudaUnregisterFatBinary(void **binary) {
    pthread_mutex_lock(&lock);
    for (registration *entry = *binary, *next = NULL; entry; entry = next) {
        next = entry->next;
        registration **node = (registration **)tfind(entry, &registrations, by_host_address);
        if (node && *node == entry) tdelete(entry, &registrations, by_host_address);
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    free((void *)binary);
}

void __cudaRegisterFunction(void **binary, const char *host_function, char *device_function,
                            const char *name) {
    add_registration(binary, (registration){.host_address = host_function, .name = name});
}

void __cudaRegisterVar(void **binary, char *host_variable, char *device_variable, const char *name,
                       int external, size_t bytes) {
    add_registration(binary,
                     (registration){.host_address = host_variable, .name = name, .bytes = bytes});
}

void __cudaRegisterManagedVar(void **binary, void **host_pointer, char *device_variable,
                              const char *name, int external, size_t bytes) {
    const size_t rounded = vl_round_up(vl_max(bytes, 1), 256);
    *host_pointer = aligned_alloc(256, rounded);
    if (!*host_pointer) vl_model_out_of_memory();
    memset(*host_pointer, 0, rounded);
    add_registration(
        binary, (registration){
                    .host_address = *host_pointer, .name = name, .bytes = bytes, .managed = true});
}

/* These prepare things for running kernels. */
void __cudaRegisterFatBinaryEnd(void **binary) {}
void __cudaRegisterHostVar(void **binary) {}
void __cudaRegisterUnifiedTable(void **binary) {}
char __cudaInitModule(void **binary) { return 1; }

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

static int launch(const void *kernel, launch_shape shape, void **arguments) {
    REQUIRE(kernel, InvalidDeviceFunction);
    const char *name = vl_model_is_traced() ? find_registration(kernel).name : NULL;
    if (name) vl_model_name_kernel(kernel, name);
    CUresult result = cuLaunchKernel((CUfunction)kernel, shape.grid.x, shape.grid.y, shape.grid.z,
                                     shape.block.x, shape.block.y, shape.block.z,
                                     (unsigned)vl_min(shape.shared_bytes, UINT32_MAX),
                                     meant(shape.stream), arguments, NULL);
    return result == CUDA_ERROR_INVALID_VALUE ? BAD_LAUNCH_SHAPE : (int)result;
}

static int get_attributes(struct cudaFuncAttributes *found, const void *kernel) {
    CUfunction function = (CUfunction)kernel;
    REQUIRE(found, InvalidValue);
    REQUIRE(kernel, InvalidDeviceFunction);
    *found = (struct cudaFuncAttributes){.preferredShmemCarveout = -1};
    TRY(cuFuncGetAttribute(&found->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                           function));
    TRY(cuFuncGetAttribute(&found->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    TRY(cuFuncGetAttribute(&found->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function));
    TRY(cuFuncGetAttribute(&found->maxDynamicSharedSizeBytes,
                           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function));
    found->ptxVersion = ptx_version(find_registration(kernel).name, found->binaryVersion);
    return 0;
}

int find_symbol(const void *symbol, CUdeviceptr *address, size_t *bytes) {
    const registration found = find_registration(symbol);
    REQUIRE(address && bytes, InvalidValue);
    REQUIRE(found.bytes, InvalidSymbol);
    if (found.managed) return vl_model_unimplemented("a __managed__ variable as a symbol");
    *bytes = found.bytes;
    return vl_model_variable(symbol, found.bytes, (uint64_t *)address);
}

static int get_kernel(void **handle, const void *kernel) {
    REQUIRE(handle, InvalidValue);
    REQUIRE(find_registration(kernel).name, InvalidDeviceFunction);
    *handle = (void *)kernel;
    return 0;
}

WITH_CONTEXT(cudaLaunchKernel,
             (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
              cudaStream_t stream),
             launch(kernel, (launch_shape){grid, block, shared_bytes, stream}, arguments))
WITH_CONTEXT(cudaLaunchCooperativeKernel,
             (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
              cudaStream_t stream),
             launch(kernel, (launch_shape){grid, block, shared_bytes, stream}, arguments))
WITH_CONTEXT(cudaLaunchKernelExC,
             (const cudaLaunchConfig_t *config, const void *kernel, void **arguments),
             config ? launch(kernel,
                             (launch_shape){config->gridDim, config->blockDim,
                                            config->dynamicSmemBytes, config->stream},
                             arguments)
                    : cudaErrorInvalidValue)
WITH_CONTEXT(cudaFuncGetAttributes, (struct cudaFuncAttributes * found, const void *kernel),
             get_attributes(found, kernel))
WITH_CONTEXT(cudaFuncSetAttribute,
             (const void *kernel, enum cudaFuncAttribute attribute, int value),
             cuFuncSetAttribute((CUfunction)kernel, (CUfunction_attribute)attribute, value))
WITH_CONTEXT(cudaFuncSetCacheConfig, (const void *kernel, enum cudaFuncCache config),
             cuFuncSetCacheConfig((CUfunction)kernel, (CUfunc_cache)config))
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
