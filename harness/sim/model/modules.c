/* Modules and their variables. Any kernel is taken to be in a fat binary, and no variable. */
#include "module_image.h"
#include "tracing.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct variable {
    struct variable *next;
    const void *key;
    block *block;
} variable;

typedef struct symbol {
    struct symbol *next;
    uint64_t bytes; /* 0 for a kernel */
    char name[];
} symbol;

typedef struct module {
    bool opaque;
    symbol *symbols;
} module;

void destroy_variables_of(context *owner) {
    for (variable *next = NULL; owner->variables; owner->variables = next) {
        next = owner->variables->next;
        free(owner->variables); /* its block goes with the context's others */
    }
}

static CUresult find_variable(context *owner, const void *key, uint64_t bytes, uint64_t *address) {
    variable *found = owner->variables;
    while (found && found->key != key) found = found->next;
    if (!found) {
        block *made = NULL;
        TRY(allocate_on_device(owner, vl_max(bytes, 1), BLOCK_INTERNAL, &made));
        found = NEW(variable);
        *found = (variable){owner->variables, key, made};
        owner->variables = found;
    }
    *address = found->block->address;
    return CUDA_SUCCESS;
}

static CUresult variable_in_current_context(const void *key, size_t bytes, uint64_t *address) {
    ENTER_CONTEXT();
    return find_variable(context, key, bytes, address);
}

int vl_model_variable(const void *key, size_t bytes, uint64_t *address) {
    return (int)variable_in_current_context(key, bytes, address);
}

static void add_symbol(void *loading, const char *name, size_t length, uint64_t bytes) {
    module *to = loading;
    symbol *added = model_allocate(sizeof *added + length + 1);
    memcpy(added->name, name, length);
    added->bytes = bytes;
    added->next = to->symbols;
    to->symbols = added;
}

static CUresult load(CUmodule *handle, const void *image, size_t size) {
    ENTER_CONTEXT();
    module found = {0};
    REQUIRE(handle && image, INVALID_VALUE);
    const image_kind kind = read_module_image(image, size, add_symbol, &found);
    REQUIRE(kind != IMAGE_INVALID, INVALID_IMAGE);
    module *loaded = NEW(module);
    *loaded = (module){.opaque = kind == IMAGE_FAT, .symbols = found.symbols};
    *handle = open_handle(HANDLE_MODULE, loaded);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    return load(handle, image, SIZE_MAX);
}

CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image) {
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
    REQUIRE(!count || (options && values), INVALID_VALUE);
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoad(CUmodule *handle, const char *path) {
    REQUIRE(path, INVALID_VALUE);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    REQUIRE(file >= 0, FILE_NOT_FOUND);
    off_t size = lseek(file, 0, SEEK_END);
    char *image = size >= 0 && size < INT32_MAX ? model_allocate((size_t)size + 1) : NULL;
    bool whole = image && pread(file, image, (size_t)size, 0) == size;
    CUresult result = whole ? load(handle, image, (size_t)size) : CUDA_ERROR_INVALID_IMAGE;
    close(file);
    free(image);
    return result;
}

static void free_variable(context *owner, const void *key) {
    variable **link = &owner->variables;
    while (*link && (*link)->key != key) link = &(*link)->next;
    variable *freed = *link;
    if (!freed) return;
    *link = freed->next;
    free_block(freed->block);
    free(freed);
}

CUresult cuModuleUnload(CUmodule handle) {
    ENTER();
    module *unloaded = object_of(HANDLE_MODULE, handle);
    REQUIRE(unloaded, INVALID_HANDLE);
    for (symbol *next = NULL; unloaded->symbols; unloaded->symbols = next) {
        next = unloaded->symbols->next;
        for (int i = 0; i < device_count && unloaded->symbols->bytes; i++) {
            for (context *owner = devices[i].contexts; owner; owner = owner->next)
                free_variable(owner, unloaded->symbols);
        }
        free(unloaded->symbols);
    }
    close_handle(handle, false);
    free(unloaded);
    return CUDA_SUCCESS;
}

static const symbol *find_symbol(const module *in, const char *name, bool is_variable) {
    const symbol *found = in->symbols;
    while (found && (strcmp(found->name, name) != 0 || (found->bytes > 0) != is_variable))
        found = found->next;
    return found;
}

CUresult cuModuleGetFunction(CUfunction *kernel, CUmodule handle, const char *name) {
    ENTER();
    module *in = object_of(HANDLE_MODULE, handle);
    REQUIRE(kernel && name, INVALID_VALUE);
    REQUIRE(in, INVALID_HANDLE);
    if (in->opaque && !find_symbol(in, name, false)) add_symbol(in, name, strlen(name), 0);
    *kernel = (CUfunction)find_symbol(in, name, false);
    REQUIRE(*kernel, NOT_FOUND);
    name_kernel(*kernel, name);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule handle,
                              const char *name) {
    ENTER_CONTEXT();
    const module *in = object_of(HANDLE_MODULE, handle);
    uint64_t start = 0;
    REQUIRE(name && (address || bytes), INVALID_VALUE);
    REQUIRE(in, INVALID_HANDLE);
    if (in->opaque) return (CUresult)vl_model_unimplemented("cuModuleGetGlobal on a fat binary");
    const symbol *found = find_symbol(in, name, true);
    REQUIRE(found, NOT_FOUND);
    TRY(find_variable(context, found, found->bytes, &start));
    if (address) *address = start;
    if (bytes) *bytes = found->bytes;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode) {
    REQUIRE(mode, INVALID_VALUE);
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}
