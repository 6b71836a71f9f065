/* Launches. A value that names no known kernel is taken for one that could write anything. */
#include "launches.h"
#include "overheads.h"

_Static_assert(+VL_IMPORTS_PRINTF == NEEDS_PRINTF && +VL_IMPORTS_ASSERT == NEEDS_ASSERT &&
                   +VL_IMPORTS_HEAP == NEEDS_HEAP,
               "imports are charged as they are");

enum { MOST_BLOCK_THREADS = 1024, MOST_BLOCK_DEPTH = 64 };

static void destroy_launch(payload *ended) {
    const launch *self = (const launch *)ended;
    free((void *)self->given.arguments);
    free((void *)self->given.variable_addresses);
    release_module(self->kernel->module);
}

static CUresult copy_arguments(const vl_symbol *kernel, const launch_request *asked, uint8_t *to) {
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (void **extra = asked->extra; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        REQUIRE(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE,
                INVALID_VALUE);
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = extra[1];
        if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = extra[1];
    }
    if (buffer && size) {
        memcpy(to, buffer, vl_min(*size, kernel->bytes));
        return CUDA_SUCCESS;
    }
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        REQUIRE(asked->arguments && asked->arguments[i], INVALID_VALUE);
        memcpy(to + kernel->parameters[i].offset, asked->arguments[i], kernel->parameters[i].bytes);
    }
    return CUDA_SUCCESS;
}

static CUresult charge_for(context *owner, entity *kernel, const vl_code *code) {
    if (is_known_in(owner, kernel)) return CUDA_SUCCESS;
    TRY(bring_into(owner, kernel->module));
    TRY(charge_kernel(owner, kernel->symbol->code_bytes, code->local_bytes, code->imports));
    remember_in(owner, kernel->module, kernel);
    return CUDA_SUCCESS;
}

CUresult keep_launch(context *owner, entity *kernel, const launch_request *asked, uint32_t stack,
                     payload **kept) {
    const vl_code *code = kernels->prepare(kernel->module->image, kernel->symbol);
    TRY(check_resources(asked, kernel));
    TRY(charge_for(owner, kernel, code));
    uint8_t *arguments = model_allocate(vl_round_up(kernel->symbol->bytes, 8));
    uint64_t *addresses = model_resize(NULL, code->variable_count, sizeof *addresses);
    launch *made = NEW(launch);
    *made = (launch){{.references = 1, .run = run_launch, .destroy = destroy_launch},
                     kernel,
                     {code, arguments, addresses, .shared_bytes = asked->shared_bytes,
                      .cooperative = asked->cooperative},
                     stack};
    memcpy(made->given.grid, asked->grid, sizeof asked->grid);
    memcpy(made->given.block, asked->block, sizeof asked->block);
    kernel->module->references++;
    CUresult result = choose_cluster(asked, kernel, made->given.cluster);
    if (!result) result = copy_arguments(kernel->symbol, asked, arguments);
    for (size_t i = 0; !result && i < code->variable_count; i++)
        result = address_of_variable(owner, code->variables[i], &addresses[i]);
    if (result)
        release_payload(&made->payload);
    else
        *kept = &made->payload;
    return result;
}

CUresult check_shape(const launch_request *asked) {
    const uint32_t *grid = asked->grid, *block = asked->block;
    const uint64_t threads = vl_multiply((uint64_t)block[0] * block[1], block[2]);
    REQUIRE(threads && threads <= MOST_BLOCK_THREADS && block[2] <= MOST_BLOCK_DEPTH &&
                !(asked->arguments && asked->extra),
            INVALID_VALUE);
    REQUIRE(grid[0] && grid[1] && grid[2] && grid[0] <= INT32_MAX && grid[1] <= UINT16_MAX &&
                grid[2] <= UINT16_MAX,
            INVALID_VALUE);
    REQUIRE(asked->shared_bytes <= 227 * VL_KIB, INVALID_VALUE);
    return CUDA_SUCCESS;
}

CUresult make_launch(context *owner, const launch_request *asked, work *made) {
    REQUIRE(asked->kernel, INVALID_HANDLE);
    TRY(check_shape(asked));
    *made =
        (work){.kind = WORK_KERNEL, .kernel = asked->kernel, .shared_bytes = asked->shared_bytes};
    memcpy(made->grid, asked->grid, sizeof made->grid);
    memcpy(made->block, asked->block, sizeof made->block);
    /* An operator's images are large. They are read only until one has shown what the driver keeps
     * for the framework's asserts. */
    if (current_operator &&
        (!machine.has_overheads || owner->overhead_causes.services & NEEDS_ASSERT))
        return CUDA_SUCCESS;
    entity *kernel = find_entity(asked->kernel);
    if (!kernel || kernel->is_variable) return CUDA_SUCCESS;
    if (current_operator) return bring_into(owner, kernel->module);
    return symbol_of(kernel) ? keep_launch(owner, kernel, asked, host->stack_here(), &made->payload)
                             : CUDA_SUCCESS;
}

static CUresult launch_on(CUstream handle, const launch_request *asked) {
    if (asked->extra && asked->extra[0] == VL_LAUNCH_LIBRARY_CALL)
        return (CUresult)vl_model_submit_call(handle, asked->extra[1]);
    load_kernels_library();
    ENTER_STREAM(handle);
    work made;
    TRY(make_launch(stream->context, asked, &made));
    const CUresult result = submit(stream, &made, false);
    release_payload(made.payload);
    return result;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream handle, void **arguments, void **extra) {
    return launch_on(handle, &(launch_request){kernel,
                                               {grid_x, grid_y, grid_z},
                                               {block_x, block_y, block_z},
                                               shared_bytes,
                                               arguments,
                                               extra,
                                               .cooperative = false});
}

CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream handle,
                                   void **arguments) {
    return launch_on(handle, &(launch_request){kernel,
                                               {grid_x, grid_y, grid_z},
                                               {block_x, block_y, block_z},
                                               shared_bytes,
                                               arguments,
                                               .cooperative = true});
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments,
                          void **extra) {
    REQUIRE(config && (config->attrs || !config->numAttrs), INVALID_VALUE);
    launch_request asked = {kernel,
                            {config->gridDimX, config->gridDimY, config->gridDimZ},
                            {config->blockDimX, config->blockDimY, config->blockDimZ},
                            config->sharedMemBytes,
                            arguments,
                            extra,
                            .cooperative = false};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *each = &config->attrs[i];
        if (each->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            asked.cooperative = each->value.cooperative;
        if (each->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(asked.cluster, &each->value.clusterDim, sizeof asked.cluster);
    }
    return launch_on(config->hStream, &asked);
}
