/* Stream-ordered pools. A pool is a range of addresses, backed 32 MiB at a time. */
#include "memory.h"
#include "streams.h"

#include <sys/mman.h>
#include <unistd.h>

#define CHUNK_BYTES (32 * VL_MIB)

typedef struct chunk {
    bool backed;
    unsigned blocks;
    clock_set frees; /* it can be given back only once the host has seen these happen */
} chunk;

typedef struct pool {
    struct pool *next;
    CUmemoryPool handle; /* NULL once destroyed; it lives on while it has blocks */
    device *device;
    span *addresses;
    heap heap;
    chunk *chunks;
    size_t chunk_count;
    uint64_t most_bytes, threshold, reserved, used, reserved_high, used_high;
    uint64_t freed_without_stream; /* counts as used until the next synchronisation */
    int reuse_policies[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];
    uint32_t peers;
    bool is_exportable, is_imported;
} pool;

static pool *pools;

CUmemoryPool pool_handle(const pool *of) { return of->handle; }

static pool *new_pool(device *on, uint64_t most_bytes) {
    pool *made = NEW(pool);
    *made = (pool){.next = pools,
                   .device = on,
                   .most_bytes = most_bytes ? vl_round_up(most_bytes, CHUNK_BYTES) : UINT64_MAX,
                   .reuse_policies = {0, 1, 1, 1}};
    made->handle = open_handle(HANDLE_POOL, made);
    return pools = made;
}

static pool *default_pool(device *on) {
    if (!on->default_pool) on->default_pool = new_pool(on, 0);
    return on->default_pool;
}

static pool *current_pool(device *on) {
    return on->current_pool ? on->current_pool : default_pool(on);
}

static void trim(pool *trimmed, uint64_t keep) {
    for (size_t i = trimmed->chunk_count;
         i-- > 0 && trimmed->reserved >= vl_add(keep, CHUNK_BYTES);) {
        chunk *idle = &trimmed->chunks[i];
        if (!idle->backed || idle->blocks || !clock_is_observed(&idle->frees)) continue;
        idle->backed = false;
        clock_clear(&idle->frees);
        trimmed->reserved -= CHUNK_BYTES;
        trimmed->device->used -= CHUNK_BYTES;
    }
    while (trimmed->chunk_count && !trimmed->chunks[trimmed->chunk_count - 1].backed &&
           !trimmed->chunks[trimmed->chunk_count - 1].blocks)
        trimmed->chunk_count--;
}

void trim_pools(device *on) {
    for (pool *next = pools; next; next = next->next) {
        if (next->device == on) trim(next, 0);
    }
    trim_graph_memory(on);
}

void release_pool_memory(void) {
    for (pool **link = &pools; *link;) {
        pool *next = *link;
        next->freed_without_stream = 0;
        trim(next, next->handle ? next->threshold : 0);
        if (next->handle || next->reserved) {
            link = &next->next;
            continue;
        }
        *link = next->next;
        if (next->addresses) give_addresses(next->addresses);
        heap_clear(&next->heap);
        free(next->chunks);
        free(next);
    }
}

static size_t first_chunk(const pool *of, const span *used) {
    return (used->start - of->addresses->start) / CHUNK_BYTES;
}

static size_t end_chunk(const pool *of, const span *used) {
    return (used->start + used->bytes - 1 - of->addresses->start) / CHUNK_BYTES + 1;
}

static void give_span(pool *to, span *used, moment when) {
    for (size_t i = first_chunk(to, used); i < end_chunk(to, used); i++) {
        to->chunks[i].blocks--;
        if (when.lane) clock_add(&to->chunks[i].frees, when);
    }
    heap_give(&to->heap, used);
}

static CUresult back_span(pool *from, span *taken) {
    const size_t first = first_chunk(from, taken), end = end_chunk(from, taken);
    uint64_t growth = 0;
    if (end > from->chunk_count) {
        from->chunks = model_resize(from->chunks, end, sizeof(chunk));
        while (from->chunk_count < end) from->chunks[from->chunk_count++] = (chunk){0};
    }
    for (size_t i = first; i < end; i++) {
        from->chunks[i].blocks++;
        growth += from->chunks[i].backed ? 0 : CHUNK_BYTES;
    }
    if (!growth) return CUDA_SUCCESS;
    if (growth > from->most_bytes - from->reserved) trim(from, 0);
    if (growth > from->most_bytes - from->reserved ||
        take_physical(from->device, growth) != CUDA_SUCCESS) {
        give_span(from, taken, (moment){0});
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    for (size_t i = first; i < end; i++) from->chunks[i].backed = true;
    from->reserved += growth;
    from->reserved_high = vl_max(from->reserved_high, from->reserved);
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t bytes, pool *from, stream *on) {
    REQUIRE(address && !from->is_imported, INVALID_VALUE);
    *address = 0;
    if (!bytes) return CUDA_SUCCESS;
    if (on->capture) return capture_allocation(on, from->device, bytes, address);
    TRY(forbid_if_capturing(on));
    REQUIRE(bytes <= machine.memory_bytes, OUT_OF_MEMORY);
    if (!from->addresses) {
        /* Twice the card, so that holes do not make it run out of addresses first. */
        from->addresses = take_addresses(2 * vl_round_up(machine.memory_bytes, CHUNK_BYTES));
        REQUIRE(from->addresses, OUT_OF_MEMORY);
        heap_add(&from->heap, from->addresses->start, from->addresses->bytes, NULL);
    }
    span *taken = heap_take(&from->heap, vl_round_up(bytes, VL_SMALL_STRIDE));
    REQUIRE(taken, OUT_OF_MEMORY);
    TRY(back_span(from, taken));
    from->used += bytes;
    from->used_high = vl_max(from->used_high, from->used);
    block *made = add_block((block){.address = taken->start,
                                    .bytes = bytes,
                                    .kind = BLOCK_POOLED,
                                    .device = from->device,
                                    .span = taken,
                                    .pool = from});
    note_block_change(made, "its allocation", mark_stream(on), &on->after);
    *address = made->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream handle) {
    ENTER_STREAM(handle);
    return allocate(address, bytes, current_pool(stream->context->device), stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool from,
                                 CUstream handle) {
    ENTER_STREAM(handle);
    pool *found = object_of(HANDLE_POOL, from);
    REQUIRE(found, INVALID_VALUE);
    return allocate(address, bytes, found, stream);
}

static void free_pooled_block(block *freed, moment when) {
    pool *to = freed->pool;
    span *used = freed->span;
    to->used -= freed->bytes;
    remove_block(freed);
    give_span(to, used, when);
}

/* It does not wait for the device; the program must have. */
void free_pooled_block_now(block *freed) {
    freed->pool->freed_without_stream += freed->bytes;
    note_removal(freed->storage->history, "a free", freed->address, freed->bytes);
    free_pooled_block(freed, (moment){0});
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
    ENTER_STREAM(handle);
    if (!address) return CUDA_SUCCESS;
    block *freed = block_at(address);
    REQUIRE(freed && freed->address == address, INVALID_VALUE);
    if (stream->capture) return capture_free(stream, freed);
    TRY(forbid_if_capturing(stream));
    REQUIRE(freed->kind == BLOCK_POOLED || freed->kind == BLOCK_DEVICE ||
                freed->kind == BLOCK_GRAPH ||
                (freed->kind == BLOCK_IMPORTED && !freed->times_opened),
            INVALID_VALUE);
    moment when = mark_stream(stream);
    note_block_change(freed, "a stream-ordered free", when, &stream->after);
    if (freed->kind == BLOCK_GRAPH) return free_graph_block(freed);
    if (freed->kind == BLOCK_POOLED)
        free_pooled_block(freed, when);
    else
        free_block(freed);
    return CUDA_SUCCESS;
}

#define ENTER_POOL(handle)                                                                         \
    ENTER();                                                                                       \
    pool *found = object_of(HANDLE_POOL, handle);                                                  \
    REQUIRE(found, INVALID_VALUE);                                                                 \
    TRY(forbid_unless_relaxed())

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties) {
    ENTER();
    device *on = NULL;
    REQUIRE(handle && properties && properties->allocType != CU_MEM_ALLOCATION_TYPE_INVALID,
            INVALID_VALUE);
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type > CU_MEM_LOCATION_TYPE_DEVICE)
        return (CUresult)vl_model_unimplemented("pools of host or managed memory");
    REQUIRE(properties->location.type && find_device(properties->location.id, &on) == CUDA_SUCCESS,
            INVALID_VALUE);
    REQUIRE(properties->handleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, NOT_SUPPORTED);
    pool *made = new_pool(on, properties->maxSize);
    made->is_exportable = properties->handleTypes;
    *handle = made->handle;
    return CUDA_SUCCESS;
}

/* The file names only the card, since each block is shared by itself. */
CUresult cuMemPoolExportToShareableHandle(void *shared, CUmemoryPool handle,
                                          CUmemAllocationHandleType type,
                                          unsigned long long flags) {
    ENTER_POOL(handle);
    REQUIRE(shared && found->is_exportable && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
                !flags,
            INVALID_VALUE);
    const int file = memfd_create("vramlab-pool", MFD_CLOEXEC), card = found->device->card;
    REQUIRE(file >= 0 && write(file, &card, sizeof card) == sizeof card, OUT_OF_MEMORY);
    *(int *)shared = file;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *handle, void *shared,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags) {
    ENTER();
    int card = -1;
    REQUIRE(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && !flags &&
                pread((int)(intptr_t)shared, &card, sizeof card, 0) == sizeof card,
            INVALID_VALUE);
    for (device *on = devices; on < devices + device_count; on++) {
        if (on->card != card) continue;
        pool *made = new_pool(on, 0);
        made->is_imported = true;
        *handle = made->handle;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemPoolExportPointer(CUmemPoolPtrExportData *shared, CUdeviceptr address) {
    ENTER();
    block *found = block_starting_at(address, BLOCK_POOLED);
    REQUIRE(shared && found && found->pool->is_exportable, INVALID_VALUE);
    return export_block(found, shared);
}

CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool handle,
                                CUmemPoolPtrExportData *shared) {
    ENTER_CONTEXT();
    const pool *found = object_of(HANDLE_POOL, handle);
    block *opened = NULL;
    REQUIRE(address && shared && found && found->is_imported, INVALID_VALUE);
    TRY(import_block(context, shared, &opened));
    *address = opened->address;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle) {
    ENTER_POOL(handle);
    REQUIRE(found != found->device->default_pool, INVALID_VALUE);
    if (found->device->current_pool == found) found->device->current_pool = NULL;
    close_handle(handle, false);
    found->handle = NULL;
    trim(found, 0);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep) {
    ENTER_POOL(handle);
    trim(found, keep);
    return CUDA_SUCCESS;
}

static bool is_reuse_policy(CUmemPool_attribute attribute) {
    return attribute > 0 && attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    ENTER_POOL(handle);
    const uint64_t figures[] = {[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD] = found->threshold,
                                [CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = found->reserved,
                                [CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH] = found->reserved_high,
                                [CU_MEMPOOL_ATTR_USED_MEM_CURRENT] =
                                    found->used + found->freed_without_stream,
                                [CU_MEMPOOL_ATTR_USED_MEM_HIGH] = found->used_high};
    REQUIRE(value && attribute > 0 && attribute < VL_COUNT(figures), INVALID_VALUE);
    if (is_reuse_policy(attribute))
        *(int *)value = found->reuse_policies[attribute];
    else
        *(uint64_t *)value = figures[attribute];
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    ENTER_POOL(handle);
    REQUIRE(value, INVALID_VALUE);
    if (is_reuse_policy(attribute))
        found->reuse_policies[attribute] = *(int *)value != 0;
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        found->threshold = *(uint64_t *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH && !*(uint64_t *)value)
        found->reserved_high = found->reserved;
    else if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH && !*(uint64_t *)value)
        found->used_high = found->used;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *access, size_t count) {
    ENTER_POOL(handle);
    REQUIRE(access, INVALID_VALUE);
    for (size_t i = 0; i < count; i++) {
        device *peer = NULL;
        TRY(find_device(access[i].location.id, &peer));
        REQUIRE(peer != found->device || access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                INVALID_DEVICE);
        REQUIRE(peer == found->device || !access[i].flags || !machine.lacks_peer_access,
                INVALID_DEVICE);
        found->peers =
            (found->peers & ~(1U << peer->ordinal)) | (access[i].flags ? 1U << peer->ordinal : 0);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool handle,
                            CUmemLocation *location) {
    ENTER_POOL(handle);
    device *peer = NULL;
    REQUIRE(flags && location, INVALID_VALUE);
    TRY(find_device(location->id, &peer));
    bool allowed = peer == found->device || found->peers >> peer->ordinal & 1;
    *flags = allowed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

static CUresult get_pool(CUmemoryPool *handle, CUdevice ordinal, pool *(*choose)(device *)) {
    ENTER();
    device *on = NULL;
    REQUIRE(handle, INVALID_VALUE);
    TRY(find_device(ordinal, &on));
    *handle = choose(on)->handle;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice ordinal) {
    return get_pool(handle, ordinal, default_pool);
}
CUresult cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice ordinal) {
    return get_pool(handle, ordinal, current_pool);
}

CUresult cuDeviceSetMemPool(CUdevice ordinal, CUmemoryPool handle) {
    ENTER_POOL(handle);
    REQUIRE(ordinal == found->device->ordinal && !found->is_imported, INVALID_VALUE);
    found->device->current_pool = found;
    return CUDA_SUCCESS;
}

static CUresult check_device_location(const CUmemLocation *location, CUmemAllocationType type) {
    REQUIRE(location, INVALID_VALUE);
    if (location->type == CU_MEM_LOCATION_TYPE_DEVICE && type == CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_SUCCESS;
    return (CUresult)vl_model_unimplemented("pools of host or managed memory");
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *handle, CUmemLocation *location,
                                CUmemAllocationType type) {
    TRY(check_device_location(location, type));
    return cuDeviceGetDefaultMemPool(handle, location->id);
}

CUresult cuMemGetMemPool(CUmemoryPool *handle, CUmemLocation *location, CUmemAllocationType type) {
    TRY(check_device_location(location, type));
    return cuDeviceGetMemPool(handle, location->id);
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool handle) {
    TRY(check_device_location(location, type));
    return cuDeviceSetMemPool(location->id, handle);
}
