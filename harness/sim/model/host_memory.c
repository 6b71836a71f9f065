/* Memory that the host can touch: managed, pinned and registered. */
#include "memory.h"
#include "streams.h"

#include <unistd.h>

/* Small blocks share pages, as on hardware; a page's `range` is its storage. */
static heap small_managed[VL_MAX_DEVICES], small_pinned;

static heap *heap_for(block_kind kind, const device *on) {
    return kind == BLOCK_MANAGED ? &small_managed[on->ordinal] : &small_pinned;
}

static CUresult allocate_on_host(context *owner, size_t bytes, block_kind kind, unsigned flags,
                                 void **pointer) {
    heap *pages = heap_for(kind, owner->device);
    uint64_t rounded = vl_round_up(bytes, VL_SMALL_STRIDE);
    block made = {
        .bytes = bytes, .kind = kind, .flags = flags, .device = owner->device, .context = owner};
    *pointer = NULL;
    if (rounded < VL_PAGE_BYTES) made.span = heap_take(pages, rounded);
    if (!made.span) {
        made.storage = storage_on_host(bytes);
        REQUIRE(made.storage, OUT_OF_MEMORY);
        made.address = (uintptr_t)made.storage->bytes;
        if (rounded < VL_PAGE_BYTES) {
            heap_add(pages, made.address, VL_PAGE_BYTES, made.storage);
            made.span = heap_take(pages, rounded);
        }
    }
    if (made.span) {
        made.address = made.span->start;
        made.storage = storage_borrow((void *)(uintptr_t)made.address, bytes);
    }
    *pointer = (void *)(uintptr_t)add_block(made)->address;
    return CUDA_SUCCESS;
}

void free_host_block(block *freed) {
    span *used = freed->span;
    heap *pages = heap_for(freed->kind, freed->device);
    storage *page = used ? used->range : NULL;
    remove_block(freed);
    if (used && heap_give(pages, used)) storage_release(page);
}

/* Managed memory takes none of the device's until a kernel touches it, and none does here. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    ENTER_CONTEXT();
    void *pointer = NULL;
    REQUIRE(address && bytes && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST),
            INVALID_VALUE);
    TRY(forbid_unless_relaxed());
    CUresult result = allocate_on_host(context, bytes, BLOCK_MANAGED, flags, &pointer);
    *address = (uintptr_t)pointer;
    return result;
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    ENTER_CONTEXT();
    const unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    REQUIRE(pointer && !(flags & ~known), INVALID_VALUE);
    *pointer = NULL;
    if (!bytes) return CUDA_SUCCESS;
    TRY(forbid_unless_relaxed());
    /* Pinned pages cannot be swapped, so no more can be had than the host has. */
    REQUIRE(bytes / (size_t)sysconf(_SC_PAGESIZE) < (size_t)sysconf(_SC_PHYS_PAGES), OUT_OF_MEMORY);
    return allocate_on_host(context, bytes, BLOCK_PINNED, flags | CU_MEMHOSTALLOC_DEVICEMAP,
                            pointer);
}

CUresult cuMemAllocHost_v2(void **pointer, size_t bytes) {
    return cuMemHostAlloc(pointer, bytes, 0);
}

CUresult cuMemFreeHost(void *pointer) {
    ENTER();
    if (!pointer) return CUDA_SUCCESS;
    TRY(forbid_unless_relaxed());
    block *freed = block_starting_at((uintptr_t)pointer, BLOCK_PINNED);
    REQUIRE(freed, INVALID_VALUE);
    return free_after_synchronizing(freed);
}

CUresult cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags) {
    ENTER_CONTEXT();
    uint64_t address = (uintptr_t)pointer;
    REQUIRE(pointer && bytes && bytes <= UINT64_MAX - address &&
                flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY,
            INVALID_VALUE);
    const block *known = block_overlapping(address, bytes);
    REQUIRE(!known || known->kind != BLOCK_REGISTERED, HOST_MEMORY_ALREADY_REGISTERED);
    REQUIRE(!known, INVALID_VALUE);
    add_block((block){.address = address,
                      .bytes = bytes,
                      .kind = BLOCK_REGISTERED,
                      .flags = flags | CU_MEMHOSTREGISTER_DEVICEMAP,
                      .device = context->device,
                      .context = context,
                      .storage = storage_borrow(pointer, bytes)});
    return CUDA_SUCCESS;
}
ALSO_NAMED(cuMemHostRegister, cuMemHostRegister_v2);

CUresult cuMemHostUnregister(void *pointer) {
    ENTER();
    REQUIRE(pointer, INVALID_VALUE);
    REQUIRE(block_at((uintptr_t)pointer), HOST_MEMORY_NOT_REGISTERED);
    block *freed = block_starting_at((uintptr_t)pointer, BLOCK_REGISTERED);
    REQUIRE(freed, INVALID_VALUE);
    return free_after_synchronizing(freed);
}

static const block *page_locked_block(const void *pointer) {
    const block *found = block_at((uintptr_t)pointer);
    return found && (found->kind == BLOCK_PINNED || found->kind == BLOCK_REGISTERED) ? found : NULL;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(address && !flags && page_locked_block(pointer), INVALID_VALUE);
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer) {
    ENTER_CONTEXT();
    const block *found = page_locked_block(pointer);
    REQUIRE(flags && found, INVALID_VALUE);
    *flags = found->flags;
    return CUDA_SUCCESS;
}

/* Advice and prefetches say where managed pages should be. They change no data, so checking them is
 * all that there is to do. */
static CUresult check_hint(CUdeviceptr address, size_t bytes) {
    ENTER_CONTEXT();
    const block *found = block_at(address);
    REQUIRE(found && found->kind == BLOCK_MANAGED && bytes &&
                bytes <= found->address + found->bytes - address,
            INVALID_VALUE);
    return CUDA_SUCCESS;
}

static CUresult check_destination(int ordinal) {
    return ordinal >= CU_DEVICE_CPU && ordinal < device_count ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice ordinal, CUstream stream) {
    (void)stream;
    TRY(check_hint(address, bytes));
    return check_destination(ordinal);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation to, unsigned flags,
                               CUstream stream) {
    REQUIRE(!flags, INVALID_VALUE);
    return cuMemPrefetchAsync(
        address, bytes, to.type == CU_MEM_LOCATION_TYPE_DEVICE ? to.id : CU_DEVICE_CPU, stream);
}

CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice ordinal) {
    REQUIRE(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY,
            INVALID_VALUE);
    TRY(check_hint(address, bytes));
    return advice <= CU_MEM_ADVISE_UNSET_READ_MOSTLY ? CUDA_SUCCESS : check_destination(ordinal);
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation to) {
    return cuMemAdvise(address, bytes, advice,
                       to.type == CU_MEM_LOCATION_TYPE_DEVICE ? to.id : CU_DEVICE_CPU);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes,
                                unsigned flags) {
    (void)stream;
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
                flags == CU_MEM_ATTACH_SINGLE,
            INVALID_VALUE);
    return check_hint(address, bytes ? bytes : 1);
}
