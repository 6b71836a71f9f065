/* What each context has of each module: its variables, and what it has been charged for. */
#include "launches.h"
#include "overheads.h"
#include "values.h"

#include <search.h>

typedef struct instance {
    context *context; /* NULL for a managed variable, which all of them share */
    const void *key;
    const module *module;
    block *block; /* NULL unless it is a variable */
    struct instance *next;
} instance;

static void *tree;
static instance *instances;

static int by_context_and_key(const void *left, const void *right) {
    return memcmp(left, right, offsetof(instance, module));
}

static instance *find_instance(const context *owner, const void *key) {
    instance **node =
        (instance **)tfind(&(instance){(context *)owner, .key = key}, &tree, by_context_and_key);
    return node ? *node : NULL;
}

static instance *add_instance(instance made) {
    instance *added = NEW(instance);
    *added = made;
    added->next = instances;
    if (!tsearch(instances = added, &tree, by_context_and_key)) vl_model_out_of_memory();
    return added;
}

bool is_known_in(const context *owner, const void *key) { return find_instance(owner, key); }
void remember_in(context *owner, const module *of, const void *key) {
    add_instance((instance){owner, key, .module = of});
}

static int64_t whole_pages(uint64_t bytes) { return (int64_t)(bytes - bytes % VL_PAGE_BYTES); }

static CUresult allocate_variable(context *owner, uint64_t bytes, bool is_managed, block **made) {
    bytes = vl_max(bytes, 1);
    if (is_managed) {
        storage *on_host = storage_on_host(bytes);
        REQUIRE(on_host, OUT_OF_MEMORY);
        *made = add_block((block){(uintptr_t)on_host->bytes, bytes, BLOCK_MANAGED,
                                  CU_MEM_ATTACH_GLOBAL, owner->device, .storage = on_host});
        return CUDA_SUCCESS;
    }
    TRY(allocate_on_device(owner, bytes, BLOCK_INTERNAL, made));
    const CUresult result = charge_variables(owner, whole_pages(bytes));
    if (result) free_block(*made);
    return result;
}

static void mark_unknown(const block *held, const char *name) {
    set_state(held->storage, 0,
              (vl_value_run){held->bytes, VL_UNCOMPUTED,
                             lasting_text("the initial value of the device variable %.160s, which "
                                          "the simulator cannot read (build its module with PTX)",
                                          name)});
}

/* Variables may point to each other, so they are all placed before any is filled. */
typedef struct placed_variables {
    struct {
        const vl_symbol *symbol;
        block *block;
    } *items;
    size_t count;
} placed_variables;

static CUresult place(context *owner, const vl_symbol *variable, placed_variables *placed,
                      uint64_t *address) {
    const instance *known = find_instance(variable->managed ? NULL : owner, variable);
    if (!known) {
        block *made = NULL;
        TRY(allocate_variable(owner, variable->bytes, variable->managed, &made));
        known = add_instance(
            (instance){variable->managed ? NULL : owner, variable, variable->user, .block = made});
        placed->items = model_resize(placed->items, placed->count + 1, sizeof *placed->items);
        placed->items[placed->count].symbol = variable;
        placed->items[placed->count++].block = made;
    }
    *address = known->block->address;
    return CUDA_SUCCESS;
}

CUresult address_of_variable(context *owner, const vl_symbol *variable, uint64_t *address) {
    placed_variables placed = {0};
    const CUresult result = place(owner, variable, &placed, address);
    for (size_t i = 0; i < placed.count; i++) {
        const vl_symbol *each = placed.items[i].symbol;
        storage *filled = storage_of(placed.items[i].block);
        bool is_known = !each->has_unknown_value;
        storage_write(filled, 0, each->initial, each->initial_bytes);
        for (size_t r = 0; r < each->relocation_count; r++) {
            const vl_relocation *part = &each->relocations[r];
            uint64_t target = 0;
            is_known &= place(owner, part->target, &placed, &target) == CUDA_SUCCESS;
            target = (target + part->addend) >> 8 * part->first;
            storage_write(filled, part->offset, &target, part->bytes);
        }
        if (!is_known) mark_unknown(placed.items[i].block, each->name);
    }
    free(placed.items);
    return result;
}

CUresult address_of_unknown_variable(context *owner, const entity *variable, uint64_t *address) {
    const instance *known = find_instance(variable->managed_pointer ? NULL : owner, variable);
    if (!known) {
        block *made = NULL;
        TRY(allocate_variable(owner, variable->bytes, variable->managed_pointer, &made));
        known = add_instance((instance){variable->managed_pointer ? NULL : owner, variable,
                                        variable->module, .block = made});
        storage_of(made);
        if (variable->module->problem) mark_unknown(made, variable->name);
    }
    *address = known->block->address;
    return CUDA_SUCCESS;
}

static CUresult find_library_variable(const void *key, size_t bytes, uint64_t *address) {
    ENTER_CONTEXT();
    const instance *known = find_instance(context, key);
    block *made = NULL;
    if (!known) TRY(allocate_variable(context, bytes, false, &made));
    if (!known) known = add_instance((instance){context, key, .block = made});
    *address = known->block->address;
    return CUDA_SUCCESS;
}

int vl_model_library_variable(const void *key, size_t bytes, uint64_t *address) {
    return (int)find_library_variable(key, bytes, address);
}

/* One of the two is NULL. A context's blocks go with its others. */
static void forget_instances(const context *owner, const module *of) {
    for (instance **link = &instances; *link;) {
        instance *each = *link;
        if (owner ? each->context != owner : each->module != of) {
            link = &each->next;
            continue;
        }
        if (of && each->block && each->context)
            charge_variables(each->context, -whole_pages(each->block->bytes));
        if (of && each->block) free_block(each->block);
        tdelete(each, &tree, by_context_and_key);
        *link = each->next;
        free(each);
    }
}

void forget_variables_of(const module *unloaded) { forget_instances(NULL, unloaded); }

void destroy_variables_of(context *owner) {
    forget_instances(owner, NULL);
    destroy_device_heap_of(owner);
}
