/* The driver's linker. Its result is no cubin, but a bundle of its inputs that only we can load. */
#include "modules.h"

#include <stdio.h>

typedef struct linker {
    char *bundle, *log;
    size_t size, log_bytes;
} linker;

#define ENTER_LINKER(handle)                                                                       \
    ENTER_MODULES();                                                                               \
    linker *found = object_of(HANDLE_LINKER, handle);                                              \
    REQUIRE(found, INVALID_HANDLE)

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values,
                         CUlinkState *handle) {
    ENTER_CONTEXT();
    linker made = {0};
    REQUIRE(handle, INVALID_VALUE);
    TRY(open_jit_logs(count, options, values, &made.log, &made.log_bytes));
    *handle = open_handle(HANDLE_LINKER, memcpy(NEW(linker), &made, sizeof made));
    return CUDA_SUCCESS;
}

static CUresult check(const linker *of, const void *data, size_t size) {
    vl_image *image = kernels->new_image(machine.compute_capability);
    vl_image_status status = kernels->add(image, data, size);
    if (!status) status = kernels->link(image, true);
    if (status && of->log_bytes) snprintf(of->log, of->log_bytes, "%s", kernels->error(image));
    kernels->free_image(image);
    return status == VL_IMAGE_BEYOND_US ? CUDA_SUCCESS : (CUresult)status; /* loading will say so */
}

CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values) {
    ENTER_LINKER(handle);
    (void)name;
    REQUIRE(data && size && type < CU_JIT_NUM_INPUT_TYPES && (!count || (options && values)),
            INVALID_VALUE);
    /* A kernel that calls into an archive stops there, and says which function it lacks. */
    if (type == CU_JIT_INPUT_LIBRARY) return CUDA_SUCCESS;
    if (type > CU_JIT_INPUT_FATBINARY)
        return (CUresult)vl_model_unimplemented("linking a host object or NVVM IR");
    char *ended = memcpy(model_allocate(size + 1), data, size);
    const CUresult result = check(found, ended, size);
    if (!result) kernels->bundle(&found->bundle, &found->size, ended, size);
    free(ended);
    return result;
}

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                          CUjit_option *options, void **values) {
    char *data = NULL;
    size_t size = 0;
    TRY(read_whole_file(path, &data, &size));
    const CUresult result =
        cuLinkAddData_v2(handle, type, data, size, path, count, options, values);
    free(data);
    return result;
}

CUresult cuLinkComplete(CUlinkState handle, void **image, size_t *size) {
    ENTER_LINKER(handle);
    REQUIRE(image && found->bundle, INVALID_VALUE);
    *image = found->bundle;
    if (size) *size = found->size;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState handle) {
    ENTER_LINKER(handle);
    close_handle(handle, false);
    free(found->bundle);
    free(found);
    return CUDA_SUCCESS;
}
