/* Plain device memory: whole pages for large requests, and shared pages for the rest. */
#include "memory.h"
#include "streams.h"

#include <assert.h>

CUresult take_physical(device *from, uint64_t bytes) {
    assert(from->used <= machine.memory_bytes); /* or more was given back than was taken */
    if (bytes > machine.memory_bytes - from->used) trim_pools(from);
    REQUIRE(bytes <= machine.memory_bytes - from->used, OUT_OF_MEMORY);
    from->used += bytes;
    return CUDA_SUCCESS;
}

static CUresult take_pages(device *from, uint64_t physical, uint64_t addresses, span **taken) {
    TRY(take_physical(from, physical));
    *taken = take_mapped_addresses(addresses);
    if (*taken) return CUDA_SUCCESS;
    from->used -= physical;
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult take_part_of_page(context *owner, uint64_t bytes, span **taken) {
    span *page = NULL;
    if (!owner->small_blocks) owner->small_blocks = NEW(heap);
    *taken = heap_take(owner->small_blocks, bytes);
    if (*taken) return CUDA_SUCCESS;
    TRY(take_pages(owner->device, VL_PAGE_BYTES, VL_PAGE_BYTES, &page));
    heap_add(owner->small_blocks, page->start, VL_PAGE_BYTES, page);
    *taken = heap_take(owner->small_blocks, bytes);
    return CUDA_SUCCESS;
}

CUresult allocate_on_device(context *owner, uint64_t bytes, block_kind kind, block **made) {
    span *taken = NULL;
    uint64_t lead = placement == VL_PLACE_BARELY_ALIGNED ? 256 : 0;
    uint64_t gap = placement == VL_PLACE_APART ? VL_SMALL_STRIDE : 0;
    uint64_t addresses = vl_round_up(vl_add(bytes, lead + gap), VL_SMALL_STRIDE);
    if (addresses < VL_PAGE_BYTES)
        TRY(take_part_of_page(owner, addresses, &taken));
    else
        TRY(take_pages(owner->device, vl_round_up(bytes, VL_PAGE_BYTES), addresses, &taken));
    *made = add_block((block){.address = taken->start + lead,
                              .bytes = bytes,
                              .kind = kind,
                              .device = owner->device,
                              .context = owner,
                              .span = taken});
    return CUDA_SUCCESS;
}

void free_block(block *freed) {
    span *used = freed->span;
    if (freed->kind != BLOCK_DEVICE && freed->kind != BLOCK_INTERNAL &&
        freed->kind != BLOCK_IMPORTED) {
        free_host_block(freed);
        return;
    }
    const block was = *freed;
    assert(was.address >= used->start && was.address + was.bytes <= used->start + used->bytes);
    span *page = used->bytes < VL_PAGE_BYTES ? used->range : NULL;
    remove_block(freed);
    if (page && !heap_give(was.context->small_blocks, used)) return;
    give_addresses(page ? page : used);
    if (was.kind == BLOCK_IMPORTED) return;
    assert(was.device->used >= vl_round_up(was.bytes, VL_PAGE_BYTES));
    was.device->used -= vl_round_up(was.bytes, VL_PAGE_BYTES);
}

void note_block_change(block *changed, const char *what, moment when, const clock_set *after) {
    memory_use change = {.where = {.bytes = changed->bytes, .rows = 1},
                         .address = changed->address,
                         .when = when,
                         .what = what,
                         .writes = true};
    note_access(&storage_of(changed)->history, &change, after);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ENTER_CONTEXT();
    block *made = NULL;
    REQUIRE(address && bytes, INVALID_VALUE);
    TRY(forbid_unless_relaxed());
    *address = 0;
    TRY(allocate_on_device(context, bytes, BLOCK_DEVICE, &made));
    *address = made->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                            unsigned element_bytes) {
    REQUIRE(pitch && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16),
            INVALID_VALUE);
    uint64_t row = vl_round_up(width, VL_SMALL_STRIDE);
    TRY(cuMemAlloc_v2(address, vl_multiply(row, height)));
    *pitch = row;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER();
    TRY(forbid_unless_relaxed());
    if (!address) return CUDA_SUCCESS;
    block *freed = block_at(address);
    REQUIRE(freed && freed->address == address, INVALID_VALUE);
    if (freed->kind == BLOCK_GRAPH) return free_graph_block(freed);
    if (freed->kind == BLOCK_POOLED) {
        free_pooled_block_now(freed);
        return CUDA_SUCCESS;
    }
    REQUIRE(freed->kind == BLOCK_DEVICE || freed->kind == BLOCK_MANAGED ||
                (freed->kind == BLOCK_IMPORTED && !freed->times_opened),
            INVALID_VALUE);
    return free_after_synchronizing(freed);
}

CUresult free_after_synchronizing(block *freed) {
    const block was = *freed;
    clock_set uses = {0}; /* some may be on other devices */
    if (was.storage) clock_add_history(&uses, was.storage->history);
    synchronize_device(was.device);
    wait_for(&uses);
    clock_clear(&uses);
    freed = block_at(was.address); /* another thread may have freed it during the wait */
    REQUIRE(freed && freed->id == was.id, INVALID_VALUE);
    free_block(freed);
    return CUDA_SUCCESS;
}
