/* Kernels are checked, counted and skipped. Any value but null names one. */
#include "streams.h"

enum {
    MOST_BLOCK_THREADS = 1024,
    MOST_MULTIPROCESSOR_THREADS = 2048,
    MOST_MULTIPROCESSOR_BLOCKS = 32
};

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream handle, void **arguments, void **extra) {
    ENTER_STREAM(handle);
    uint64_t threads = vl_multiply((uint64_t)block_x * block_y, block_z);
    REQUIRE(kernel, INVALID_HANDLE);
    REQUIRE(threads && threads <= MOST_BLOCK_THREADS && block_z <= 64 && !(arguments && extra),
            INVALID_VALUE);
    REQUIRE(grid_x && grid_y && grid_z && grid_x <= INT32_MAX && grid_y <= UINT16_MAX &&
                grid_z <= UINT16_MAX,
            INVALID_VALUE);
    REQUIRE(shared_bytes <= 227 * VL_KIB, INVALID_VALUE);
    const work launch = {.kind = WORK_KERNEL,
                         .kernel = kernel,
                         .grid = {grid_x, grid_y, grid_z},
                         .block = {block_x, block_y, block_z},
                         .shared_bytes = shared_bytes};
    return submit(stream, &launch, false);
}

CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream handle,
                                   void **arguments) {
    return cuLaunchKernel(kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                          handle, arguments, NULL);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments,
                          void **extra) {
    REQUIRE(config, INVALID_VALUE);
    return cuLaunchKernel(kernel, config->gridDimX, config->gridDimY, config->gridDimZ,
                          config->blockDimX, config->blockDimY, config->blockDimZ,
                          config->sharedMemBytes, config->hStream, arguments, extra);
}

/* Those of a small kernel. */
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction kernel) {
    ENTER();
    REQUIRE(kernel, INVALID_HANDLE);
    REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX, INVALID_VALUE);
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = MOST_BLOCK_THREADS,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = machine.compute_capability,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = machine.compute_capability,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = 48 << 10,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = -1};
    *value = values[attribute];
    return CUDA_SUCCESS;
}

/* These settings change only how a kernel runs. */
CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute attribute, int value) {
    return cuFuncGetAttribute(&value, attribute, kernel);
}

CUresult cuFuncSetCacheConfig(CUfunction kernel, CUfunc_cache config) {
    REQUIRE(kernel, INVALID_HANDLE);
    return config <= CU_FUNC_CACHE_PREFER_EQUAL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction kernel, int threads,
                                                     size_t shared_bytes) {
    REQUIRE(kernel, INVALID_HANDLE);
    REQUIRE(blocks && threads > 0, INVALID_VALUE);
    uint64_t by_threads = MOST_MULTIPROCESSOR_THREADS / vl_round_up((uint64_t)threads, 32);
    uint64_t by_memory = 228 * VL_KIB / vl_add(shared_bytes, VL_KIB);
    *blocks = (int)vl_min(MOST_MULTIPROCESSOR_BLOCKS, vl_min(by_threads, by_memory));
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction kernel,
                                                              int threads, size_t shared_bytes,
                                                              unsigned flags) {
    REQUIRE(flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE, INVALID_VALUE);
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
}
