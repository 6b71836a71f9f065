#include "modules.h"

#include "overheads.h"
#include "tracing.h"
#include "values.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <unistd.h>

static void *entities;

static int by_key(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)*(const void *const *)left,
                    b = (uintptr_t)*(const void *const *)right;
    return (a > b) - (a < b);
}

entity *find_entity(const void *key) {
    entity **node = (entity **)tfind((const void *)&key, &entities, by_key);
    return node ? *node : NULL;
}

entity *add_entity(entity made) {
    entity *added = NEW(entity);
    *added = made;
    added->key = made.key ? made.key : added;
    added->dynamic_shared_limit = added->carveout = -1;
    added->next = made.module->entities;
    made.module->entities = added;
    if (!tsearch(added, &entities, by_key)) vl_model_out_of_memory();
    return added;
}

static vl_image_status read_image(module *into, const void *data, size_t size) {
    into->image = kernels->new_image(machine.compute_capability);
    vl_image_status status = data ? kernels->add(into->image, data, size) : VL_IMAGE_READ;
    const vl_image_status linked = kernels->link(into->image, status == VL_IMAGE_READ);
    if (!status) status = linked;
    if (status) into->problem = lasting_text("%s", kernels->error(into->image));
    return status;
}

vl_symbol *symbol_of(entity *named) {
    if (named->is_resolved) return named->symbol;
    if (!named->module->image) read_image(named->module, named->module->wrapper, SIZE_MAX);
    vl_symbol *found = kernels->find(named->module->image, named->name);
    named->is_resolved = true;
    if (found && found->kind == (named->is_variable ? VL_SYMBOL_VARIABLE : VL_SYMBOL_KERNEL))
        named->symbol = found;
    return named->symbol;
}

void release_module(module *dropped) {
    if (--dropped->references) return;
    for (entity *next = NULL; dropped->entities; dropped->entities = next) {
        next = dropped->entities->next;
        free(dropped->entities);
    }
    if (dropped->image) kernels->free_image(dropped->image);
    free(dropped);
}

/* Pending work and graphs keep the code, but not the variables. */
void unload_module(module *unloaded) {
    for (entity *each = unloaded->entities; each; each = each->next) {
        if (find_entity(each->key) == each) tdelete(each, &entities, by_key);
        if (each->symbol) each->name = each->symbol->name;
    }
    if (unloaded->image) forget_variables_of(unloaded);
    if (unloaded->handle) close_handle(unloaded->handle, false);
    unloaded->wrapper = unloaded->handle = NULL;
    release_module(unloaded);
}

CUresult bring_into(context *owner, module *used) {
    if (is_known_in(owner, used)) return CUDA_SUCCESS;
    if (!used->image) read_image(used, used->wrapper, SIZE_MAX);
    TRY(charge_module(owner, kernels->imports(used->image)));
    vl_symbol *each = NULL;
    for (size_t i = 0; (each = kernels->symbol_at(used->image, i)); i++) {
        if (each->kind == VL_SYMBOL_VARIABLE) each->user = used;
    }
    /* The small ones wait until they are used, since they change no figure. */
    for (size_t i = 0; (each = kernels->symbol_at(used->image, i)); i++) {
        if (each->kind == VL_SYMBOL_VARIABLE && each->bytes >= VL_PAGE_BYTES &&
            kernels->find(used->image, each->name) == each)
            TRY(address_of_variable(owner, each, &(uint64_t){0}));
    }
    remember_in(owner, used, used);
    return CUDA_SUCCESS;
}

CUresult load_module(void **handle, const void *data, size_t size, bool in_context, char *log,
                     size_t log_bytes) {
    ENTER_MODULES();
    context *current = NULL;
    if (in_context) TRY(current_context(&current));
    REQUIRE(handle && data, INVALID_VALUE);
    module *loaded = NEW(module);
    loaded->references = 1;
    CUresult result = (CUresult)read_image(loaded, data, size);
    if (result && log_bytes) snprintf(log, log_bytes, "%s", loaded->problem);
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        vl_model_unimplemented(lasting_text("loading a module, since %s", loaded->problem));
    if (!result && current) result = bring_into(current, loaded);
    if (result)
        unload_module(loaded);
    else
        *handle = loaded->handle = open_handle(HANDLE_MODULE, loaded);
    return result;
}

CUresult read_whole_file(const char *path, char **data, size_t *size) {
    REQUIRE(path, INVALID_VALUE);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    REQUIRE(file >= 0, FILE_NOT_FOUND);
    const off_t end = lseek(file, 0, SEEK_END);
    *size = (size_t)end;
    *data = end >= 0 && end < INT32_MAX ? model_allocate(*size + 1) : NULL;
    const bool is_whole = *data && pread(file, *data, *size, 0) == end;
    close(file);
    if (is_whole) return CUDA_SUCCESS;
    free(*data);
    return CUDA_ERROR_INVALID_IMAGE;
}

CUresult open_jit_logs(unsigned count, const CUjit_option *options, void **values, char **log,
                       size_t *log_bytes) {
    char *logs[2] = {NULL};
    size_t sizes[2] = {0};
    REQUIRE(!count || (options && values), INVALID_VALUE);
    for (unsigned i = 0; i < count; i++) {
        const bool is_error = options[i] >= CU_JIT_ERROR_LOG_BUFFER;
        if (options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER)
            logs[is_error] = values[i];
        if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
            options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            sizes[is_error] = (uint32_t)(uintptr_t)values[i];
    }
    for (int i = 0; i < 2; i++) {
        if (logs[i] && sizes[i]) *logs[i] = '\0';
    }
    *log = logs[1];
    *log_bytes = logs[1] ? sizes[1] : 0;
    return CUDA_SUCCESS;
}

entity *entity_for(module *in, vl_symbol *kernel) {
    if (!kernel->user) {
        kernel->user = add_entity(
            (entity){.module = in, .name = kernel->name, .is_resolved = true, .symbol = kernel});
        name_kernel(kernel->user, kernel->name);
    }
    return kernel->user;
}

CUresult find_kernel_in(const void *handle, const char *name, void **kernel) {
    ENTER();
    module *in = object_of(HANDLE_MODULE, handle);
    REQUIRE(kernel && name, INVALID_VALUE);
    REQUIRE(in, INVALID_HANDLE);
    vl_symbol *found = kernels->find(in->image, name);
    *kernel = found && found->kind == VL_SYMBOL_KERNEL ? entity_for(in, found) : NULL;
    return *kernel ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult find_variable_in(const void *handle, const char *name, bool must_be_managed,
                          CUdeviceptr *address, size_t *bytes) {
    ENTER_CONTEXT();
    module *in = object_of(HANDLE_MODULE, handle);
    uint64_t start = 0;
    REQUIRE(name && (address || bytes), INVALID_VALUE);
    REQUIRE(in, INVALID_HANDLE);
    const vl_symbol *found = kernels->find(in->image, name);
    REQUIRE(found && found->kind == VL_SYMBOL_VARIABLE && (found->managed || !must_be_managed),
            NOT_FOUND);
    TRY(bring_into(context, in));
    TRY(address_of_variable(context, found, &start));
    if (address) *address = start;
    if (bytes) *bytes = found->bytes;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
    char *log = NULL;
    size_t log_bytes = 0;
    TRY(open_jit_logs(count, options, values, &log, &log_bytes));
    return load_module((void **)handle, image, SIZE_MAX, true, log, log_bytes);
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    return cuModuleLoadDataEx(handle, image, 0, NULL, NULL);
}
CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image) {
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoad(CUmodule *handle, const char *path) {
    char *image = NULL;
    size_t size = 0;
    TRY(read_whole_file(path, &image, &size));
    const CUresult result = load_module((void **)handle, image, size, true, NULL, 0);
    free(image);
    return result;
}

CUresult cuModuleUnload(CUmodule handle) {
    ENTER();
    module *unloaded = object_of(HANDLE_MODULE, handle);
    context *current = NULL;
    if (unloaded && unloaded->references > 1 && has_pending_work() && !current_context(&current))
        synchronize_context(current);
    REQUIRE(unloaded = object_of(HANDLE_MODULE, handle), INVALID_HANDLE);
    unload_module(unloaded);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *kernel, CUmodule handle, const char *name) {
    return find_kernel_in(handle, name, (void **)kernel);
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule handle,
                              const char *name) {
    return find_variable_in(handle, name, false, address, bytes);
}

static CUresult list_kernels(const void *handle, CUfunction *found, unsigned most,
                             unsigned *count) {
    ENTER();
    module *in = object_of(HANDLE_MODULE, handle);
    vl_symbol *each = NULL;
    REQUIRE(in, INVALID_HANDLE);
    *count = 0;
    for (size_t i = 0; *count < most && (each = kernels->symbol_at(in->image, i)); i++) {
        if (each->kind != VL_SYMBOL_KERNEL || kernels->find(in->image, each->name) != each)
            continue;
        if (found) found[*count] = (CUfunction)entity_for(in, each);
        ++*count;
    }
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule handle) {
    REQUIRE(count, INVALID_VALUE);
    return list_kernels(handle, NULL, UINT_MAX, count);
}

CUresult cuModuleEnumerateFunctions(CUfunction *found, unsigned most, CUmodule handle) {
    REQUIRE(found, INVALID_VALUE);
    return list_kernels(handle, found, most, &(unsigned){0});
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode) {
    REQUIRE(mode, INVALID_VALUE);
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}
