/* What kernels say of themselves, and how many of their blocks fit. PTX does not say how many
 * registers a kernel takes, so that counts as few. */
#include "launches.h"

enum { USUAL_REGISTERS = 32, USUAL_SHARED_BYTES = 48 << 10, WARP_THREADS = 32 };

typedef struct resources {
    int most_threads, registers, architecture;
    int shared_bytes, local_bytes, dynamic_limit, carveout;
} resources;

/* Inside an operator, and for what is unknown, those of a small kernel. */
static resources resources_of(entity *kernel) {
    resources found = {1024, USUAL_REGISTERS, machine.compute_capability,
                       .carveout = kernel ? kernel->carveout : -1};
    vl_symbol *symbol =
        kernel && !kernel->is_variable && !current_operator ? symbol_of(kernel) : NULL;
    if (symbol) {
        const vl_code *code = kernels->prepare(kernel->module->image, symbol);
        if (symbol->most_threads) found.most_threads = (int)vl_min(symbol->most_threads, 1024);
        if (symbol->registers) found.registers = (int)vl_min(symbol->registers, 255);
        found.architecture = symbol->architecture;
        found.shared_bytes = (int)vl_min(code->shared_bytes, VL_MIB);
        found.local_bytes = (int)vl_min(code->local_bytes, VL_MIB);
    }
    found.dynamic_limit = kernel && kernel->dynamic_shared_limit >= 0
                              ? kernel->dynamic_shared_limit
                              : USUAL_SHARED_BYTES - found.shared_bytes;
    return found;
}

static uint64_t attribute(CUdevice_attribute which) { return (uint64_t)device_attribute(which); }

static uint64_t resident_blocks(const resources *of, uint64_t threads, uint64_t dynamic_bytes) {
    const uint64_t warps = vl_round_up(threads, WARP_THREADS) / WARP_THREADS;
    const uint64_t shared = vl_round_up(
        vl_add(dynamic_bytes, (uint64_t)of->shared_bytes +
                                  attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)),
        128);
    /* Each of four schedulers has a quarter of the registers. */
    const uint64_t by_registers = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) /
                                  4 / vl_round_up((uint64_t)of->registers * WARP_THREADS, 256) * 4;
    const uint64_t by_threads =
        attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / WARP_THREADS;
    if (threads > (uint64_t)of->most_threads) return 0;
    return vl_min(vl_min(attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                         vl_min(by_registers, by_threads) / warps),
                  attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
                      vl_max(shared, 1));
}

CUresult check_resources(const launch_request *asked, entity *kernel) {
    const resources has = resources_of(kernel);
    const uint32_t *exact = kernel->symbol->exact_block;
    const uint64_t threads = (uint64_t)asked->block[0] * asked->block[1] * asked->block[2];
    const uint64_t blocks = (uint64_t)asked->grid[0] * asked->grid[1] * asked->grid[2];
    REQUIRE(threads <= (uint64_t)has.most_threads &&
                (int64_t)asked->shared_bytes <= has.dynamic_limit,
            INVALID_VALUE);
    REQUIRE(!exact[0] || !memcmp(exact, asked->block, sizeof asked->block), INVALID_VALUE);
    REQUIRE(!asked->cooperative ||
                blocks <= resident_blocks(&has, threads, asked->shared_bytes) *
                              attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}

CUresult choose_cluster(const launch_request *asked, const entity *kernel, uint32_t *cluster) {
    const uint32_t *exact = kernel->symbol->exact_cluster;
    uint64_t blocks = 1;
    memcpy(cluster, exact[0] ? exact : asked->cluster, sizeof asked->cluster);
    if (!cluster[0]) return CUDA_SUCCESS;
    REQUIRE(!asked->cluster[0] || !memcmp(cluster, asked->cluster, sizeof asked->cluster),
            INVALID_CLUSTER_SIZE);
    for (int axis = 0; axis < 3; axis++) {
        REQUIRE(cluster[axis] && asked->grid[axis] % cluster[axis] == 0, INVALID_CLUSTER_SIZE);
        blocks *= cluster[axis];
    }
    REQUIRE(blocks <= (machine.compute_capability < 90 ? 1
                       : kernel->allows_large_clusters ? 16
                                                       : 8),
            INVALID_CLUSTER_SIZE);
    return CUDA_SUCCESS;
}

#define ENTER_KERNEL(handle)                                                                       \
    ENTER_MODULES();                                                                               \
    REQUIRE(handle, INVALID_HANDLE);                                                               \
    entity *kernel = find_entity(handle)

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction handle) {
    ENTER_KERNEL(handle);
    REQUIRE(value && which < CU_FUNC_ATTRIBUTE_MAX, INVALID_VALUE);
    const resources has = resources_of(kernel);
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = has.most_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = has.shared_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = has.local_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = has.registers,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = has.architecture,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = machine.compute_capability,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = has.dynamic_limit,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = has.carveout};
    *value = values[which];
    return CUDA_SUCCESS;
}

/* The other settings change only how fast a kernel runs. */
CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute which, int value) {
    ENTER_KERNEL(handle);
    REQUIRE(which >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
                which < CU_FUNC_ATTRIBUTE_MAX,
            INVALID_VALUE);
    if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        REQUIRE(value >= 0 && value <= device_attribute(
                                           CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                                           resources_of(kernel).shared_bytes,
                INVALID_VALUE);
        if (kernel) kernel->dynamic_shared_limit = value;
    }
    if (which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100, INVALID_VALUE);
        if (kernel) kernel->carveout = value;
    }
    if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && kernel)
        kernel->allows_large_clusters = value;
    if (which >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
        which <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)
        return (CUresult)vl_model_unimplemented("cuFuncSetAttribute, for the size of a cluster");
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction handle) {
    ENTER_KERNEL(handle);
    REQUIRE(name && kernel, INVALID_VALUE);
    *name = kernel->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *found, CUfunction handle) {
    ENTER_KERNEL(handle);
    REQUIRE(found && kernel, INVALID_VALUE);
    symbol_of(kernel);
    if (!kernel->module->handle)
        kernel->module->handle = open_handle(HANDLE_MODULE, kernel->module);
    *found = kernel->module->handle;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *bytes) {
    ENTER_KERNEL(handle);
    const vl_symbol *symbol = kernel ? symbol_of(kernel) : NULL;
    REQUIRE(offset && symbol && index < symbol->parameter_count, INVALID_VALUE);
    *offset = symbol->parameters[index].offset;
    if (bytes) *bytes = symbol->parameters[index].bytes;
    return CUDA_SUCCESS;
}

CUresult cuFuncLoad(CUfunction handle) {
    ENTER_KERNEL(handle);
    context *current = NULL;
    REQUIRE(kernel, INVALID_HANDLE);
    TRY(current_context(&current));
    return bring_into(current, kernel->module);
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle) {
    ENTER_KERNEL(handle);
    context *current = NULL;
    REQUIRE(state && kernel, INVALID_VALUE);
    TRY(current_context(&current));
    *state = is_known_in(current, kernel->module) ? CU_FUNCTION_LOADING_STATE_LOADED
                                                  : CU_FUNCTION_LOADING_STATE_UNLOADED;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle,
                                                              int threads, size_t shared_bytes,
                                                              unsigned flags) {
    ENTER_KERNEL(handle);
    REQUIRE(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE, INVALID_VALUE);
    const resources has = resources_of(kernel);
    *blocks = (int)resident_blocks(&has, (uint64_t)threads, shared_bytes);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction kernel, int threads,
                                                     size_t shared_bytes) {
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads,
                                                                shared_bytes, 0);
}

/* The largest block among those that keep the most threads resident. */
CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction kernel,
                                                   CUoccupancyB2DSize shared_for,
                                                   size_t shared_bytes, int limit, unsigned flags) {
    int most = 0, best = 0;
    REQUIRE(grid && block && limit >= 0, INVALID_VALUE);
    TRY(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
    *grid = *block = 0;
    for (int threads = limit && limit < most ? limit : most; threads > 0;
         threads = (threads - 1) / WARP_THREADS * WARP_THREADS) {
        int blocks = 0;
        TRY(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
            &blocks, kernel, threads, shared_for ? shared_for(threads) : shared_bytes, flags));
        if (blocks * threads <= best) continue;
        best = blocks * threads;
        *block = threads;
        *grid = blocks * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction kernel,
                                          CUoccupancyB2DSize shared_for, size_t shared_bytes,
                                          int limit) {
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, kernel, shared_for, shared_bytes,
                                                     limit, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, CUfunction handle, int blocks,
                                                 int threads) {
    ENTER_KERNEL(handle);
    const resources has = resources_of(kernel);
    REQUIRE(bytes && blocks > 0 && threads > 0 &&
                (uint64_t)blocks <= resident_blocks(&has, (uint64_t)threads, 0),
            INVALID_VALUE);
    const uint64_t each = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
                          (uint64_t)blocks / 128 * 128;
    *bytes = vl_min(vl_subtract(each, (uint64_t)has.shared_bytes), (uint64_t)has.dynamic_limit);
    return CUDA_SUCCESS;
}
