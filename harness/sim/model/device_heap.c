/* The heap behind malloc and new in kernels. Copies cannot reach it, so it is no block. */
#include "launches.h"

#include <search.h>

enum { ALIGNMENT = 16 }; /* and the least gap between allocations */

typedef struct allocation {
    uint64_t address, bytes; /* first, so that it is its own key; with its gap */
    uint64_t asked;
    span *span;
} allocation;

typedef struct device_heap {
    span *addresses;
    storage *storage;
    heap holes;
    void *allocations;
} device_heap;

uint64_t heap_allocate(context *owner, uint64_t bytes) {
    device_heap *own = owner->device_heap;
    if (!own) {
        const uint64_t size =
            vl_min(owner->limits[CU_LIMIT_MALLOC_HEAP_SIZE], machine.memory_bytes);
        span *addresses = size ? take_addresses(size) : NULL;
        if (!addresses) return 0;
        own = owner->device_heap = NEW(device_heap);
        *own = (device_heap){addresses, .storage = storage_sparse(size)};
        heap_add(&own->holes, addresses->start, size, NULL);
    }
    span *taken = bytes < own->storage->size
                      ? heap_take(&own->holes, vl_round_up(bytes, ALIGNMENT) + ALIGNMENT)
                      : NULL;
    if (!taken) return 0;
    allocation *added = NEW(allocation);
    *added = (allocation){taken->start, taken->bytes, bytes, taken};
    if (!tsearch(added, &own->allocations, compare_ranges)) vl_model_out_of_memory();
    return added->address;
}

static allocation *allocation_at(const context *owner, uint64_t address) {
    if (!owner->device_heap) return NULL;
    allocation **node = (allocation **)tfind((const uint64_t[]){address, 1},
                                             &owner->device_heap->allocations, compare_ranges);
    return node ? *node : NULL;
}

bool heap_release(context *owner, uint64_t address) {
    allocation *freed = allocation_at(owner, address);
    if (!freed || freed->address != address) return false;
    tdelete(freed, &owner->device_heap->allocations, compare_ranges);
    heap_give(&owner->device_heap->holes, freed->span);
    free(freed);
    return true;
}

bool find_in_heap(const context *owner, uint64_t address, block *found) {
    const allocation *holder = allocation_at(owner, address);
    if (holder)
        *found = (block){holder->address,
                         holder->asked,
                         BLOCK_INTERNAL,
                         .device = owner->device,
                         .storage = owner->device_heap->storage,
                         .span = owner->device_heap->addresses};
    return holder;
}

bool is_in_heap(const context *owner, uint64_t address) {
    const device_heap *own = owner->device_heap;
    return own && address - own->addresses->start < own->addresses->bytes;
}

void mark_heap(const context *owner, vl_value_run like) {
    if (!owner->device_heap) return;
    like.bytes = owner->device_heap->storage->size;
    set_state(owner->device_heap->storage, 0, like);
}

void destroy_device_heap_of(context *owner) {
    device_heap *own = owner->device_heap;
    if (!own) return;
    while (own->allocations) heap_release(owner, (*(allocation **)own->allocations)->address);
    heap_clear(&own->holes);
    give_addresses(own->addresses);
    storage_release(own->storage);
    free(own);
    owner->device_heap = NULL;
}
