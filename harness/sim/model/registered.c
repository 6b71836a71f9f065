/* What nvcc's generated code registers with the runtime. An image is read only when one of its
 * kernels or variables is used. */
#include "modules.h"

void *vl_model_register_binary(const void *wrapper) {
    module *made = NEW(module);
    *made = (module){.references = 1, .wrapper = wrapper};
    return made;
}

void vl_model_unregister_binary(void *binary) {
    model_lock();
    unload_module(binary);
    model_unlock(NULL);
}

void vl_model_register(void *binary, const void *key, const char *name, size_t bytes,
                       void **managed_pointer) {
    model_lock();
    add_entity((entity){key, binary, .name = name, .is_variable = bytes > 0, .bytes = bytes,
                        .managed_pointer = managed_pointer});
    model_unlock(NULL);
}

const char *vl_model_registered_name(const void *kernel) {
    model_lock();
    const entity *found = find_entity(kernel);
    const char *name = found && !found->is_variable ? found->name : NULL;
    model_unlock(NULL);
    return name;
}

static CUresult address_of_entity(context *owner, entity *variable, uint64_t *address) {
    TRY(bring_into(owner, variable->module));
    const vl_symbol *symbol = symbol_of(variable);
    return symbol ? address_of_variable(owner, symbol, address)
                  : address_of_unknown_variable(owner, variable, address);
}

/* The program names a managed variable by the address that it gets here. */
static CUresult place_managed(module *binary) {
    load_kernels_library();
    ENTER_CONTEXT();
    for (entity *each = binary->entities; each; each = each->next) {
        uint64_t address = 0;
        if (!each->managed_pointer) continue;
        TRY(address_of_entity(context, each, &address));
        *each->managed_pointer = (void *)(uintptr_t)address;
        entity twin = *each;
        twin.key = *each->managed_pointer;
        if (!find_entity(twin.key)) add_entity(twin);
    }
    return CUDA_SUCCESS;
}

int vl_model_place_managed(void *binary) { return (int)place_managed(binary); }

static CUresult find_registered(const void *key, uint64_t *address, size_t *bytes) {
    load_kernels_library();
    ENTER_CONTEXT();
    entity *found = find_entity(key);
    REQUIRE(found && found->is_variable, NOT_FOUND);
    *bytes = found->bytes;
    return address_of_entity(context, found, address);
}

int vl_model_variable(const void *key, uint64_t *address, size_t *bytes) {
    return (int)find_registered(key, address, bytes);
}
