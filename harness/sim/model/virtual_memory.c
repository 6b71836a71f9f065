/* Reserved addresses, physical allocations, and the mappings between them. */
#include "memory.h"

#include <fcntl.h>
#include <search.h>

typedef struct reservation {
    uint64_t address, bytes;
    span *span;
} reservation;

typedef struct physical {
    void *handle;
    CUmemAllocationProp properties;
    device *device;
    storage *storage;
    bool imported;
    unsigned handle_references, mappings;
} physical;

static void *reservations;

unsigned handle_types_of(const physical *of) { return of->properties.requestedHandleTypes; }

static bool is_paged(uint64_t value) { return value % VL_PAGE_BYTES == 0; }

static reservation *reservation_holding(uint64_t address, uint64_t bytes) {
    const uint64_t first_byte[] = {address, 1};
    reservation **found = (reservation **)tfind(first_byte, &reservations, compare_ranges);
    return found && bytes <= (*found)->address + (*found)->bytes - address ? *found : NULL;
}

static physical *physical_of(CUmemGenericAllocationHandle handle) {
    physical *found = object_of(HANDLE_PHYSICAL, (void *)(uintptr_t)handle);
    return found && found->handle_references ? found : NULL;
}

static CUresult device_at(const CUmemLocation *location, device **found) {
    if (location->type > CU_MEM_LOCATION_TYPE_DEVICE &&
        location->type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)
        return vl_model_unimplemented("virtual memory on the host"), CUDA_ERROR_NOT_SUPPORTED;
    REQUIRE(location->type == CU_MEM_LOCATION_TYPE_DEVICE, INVALID_VALUE);
    return find_device(location->id, found);
}

CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option) {
    ENTER();
    REQUIRE(bytes && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, INVALID_VALUE);
    *bytes = VL_PAGE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    ENTER();
    REQUIRE(address && bytes && is_paged(bytes) && is_paged(hint) &&
                !(alignment & (alignment - 1)) && !flags,
            INVALID_VALUE);
    alignment = vl_max(alignment, VL_PAGE_BYTES);
    span *taken = take_addresses(vl_add(bytes, alignment - VL_PAGE_BYTES));
    REQUIRE(taken, OUT_OF_MEMORY);
    reservation *made = NEW(reservation);
    *made = (reservation){vl_round_up(taken->start, alignment), bytes, taken};
    if (!tsearch(made, &reservations, compare_ranges)) vl_model_out_of_memory();
    *address = made->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
    ENTER();
    reservation *freed = reservation_holding(address, bytes);
    REQUIRE(freed && freed->bytes == bytes && !block_overlapping(address, bytes), INVALID_VALUE);
    tdelete(freed, &reservations, compare_ranges);
    give_addresses(freed->span);
    free(freed);
    return CUDA_SUCCESS;
}

static CUmemGenericAllocationHandle add_physical(physical made) {
    physical *added = NEW(physical);
    *added = made;
    added->handle_references = 1;
    added->handle = open_handle(HANDLE_PHYSICAL, added);
    return (uintptr_t)added->handle;
}

static void free_if_unused(physical *memory) {
    if (memory->handle_references || memory->mappings) return;
    if (!memory->imported) memory->device->used -= memory->storage->size;
    close_handle(memory->handle, false);
    storage_release(memory->storage);
    free(memory);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
    ENTER();
    device *on = NULL;
    REQUIRE(handle && properties && bytes && is_paged(bytes) && !flags, INVALID_VALUE);
    REQUIRE(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED, INVALID_VALUE);
    TRY(device_at(&properties->location, &on));
    REQUIRE(properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
            NOT_SUPPORTED);
    TRY(take_physical(on, bytes));
    *handle = add_physical(
        (physical){.properties = *properties, .device = on, .storage = storage_sparse(bytes)});
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    ENTER();
    physical *memory = physical_of(handle);
    REQUIRE(memory, INVALID_VALUE);
    memory->handle_references--;
    free_if_unused(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
    ENTER();
    const block *mapping = block_at((uintptr_t)address);
    REQUIRE(handle && mapping && mapping->kind == BLOCK_MAPPING, INVALID_VALUE);
    mapping->physical->handle_references++;
    *handle = (uintptr_t)mapping->physical->handle;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle) {
    ENTER();
    const physical *memory = physical_of(handle);
    REQUIRE(properties && memory, INVALID_VALUE);
    *properties = memory->properties;
    return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *shared, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
    ENTER();
    physical *memory = physical_of(handle);
    REQUIRE(shared && memory && !flags && type && type == memory->properties.requestedHandleTypes,
            INVALID_VALUE);
    int file = storage_share(memory->storage);
    *(int *)shared = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, 0);
    return *(int *)shared < 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                        CUmemAllocationHandleType type) {
    ENTER();
    context *current = NULL;
    REQUIRE(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE);
    int file = fcntl((int)(uintptr_t)shared, F_DUPFD_CLOEXEC, 0);
    storage *bytes = file < 0 ? NULL : storage_import(file);
    REQUIRE(bytes, INVALID_VALUE);
    device *on = current_context(&current) == CUDA_SUCCESS ? current->device : &devices[0];
    CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = type,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = on->ordinal}};
    *handle = add_physical(
        (physical){.properties = properties, .device = on, .storage = bytes, .imported = true});
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
    ENTER();
    physical *memory = physical_of(handle);
    REQUIRE(memory && bytes && is_paged(address) && is_paged(bytes) && !flags, INVALID_VALUE);
    REQUIRE(!offset && bytes == memory->storage->size, NOT_SUPPORTED);
    REQUIRE(reservation_holding(address, bytes) && !block_overlapping(address, bytes),
            INVALID_VALUE);
    memory->mappings++;
    add_block((block){.address = address,
                      .bytes = bytes,
                      .kind = BLOCK_MAPPING,
                      .device = memory->device,
                      .storage = storage_retain(memory->storage),
                      .physical = memory});
    return CUDA_SUCCESS;
}

/* A range may hold gaps, but may not cut a mapping. */
static CUresult check_whole_mappings(uint64_t address, uint64_t bytes) {
    REQUIRE(bytes && is_paged(address) && is_paged(bytes) && reservation_holding(address, bytes),
            INVALID_VALUE);
    const block *first = block_at(address), *last = block_at(address + bytes - 1);
    REQUIRE(!first || first->address == address, INVALID_VALUE);
    REQUIRE(!last || last->address + last->bytes == address + bytes, INVALID_VALUE);
    return CUDA_SUCCESS;
}

/* Unlike a free, this does not wait for the device. */
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
    ENTER();
    TRY(check_whole_mappings(address, bytes));
    for (block *mapping = NULL; (mapping = block_overlapping(address, bytes));) {
        physical *memory = mapping->physical;
        note_removal(mapping->storage->history, "an unmap", mapping->address, mapping->bytes);
        remove_block(mapping);
        memory->mappings--;
        free_if_unused(memory);
    }
    return CUDA_SUCCESS;
}

static void grant(block *mapping, const CUmemAccessDesc *access) {
    uint32_t bit = 1U << access->location.id;
    mapping->readers = (mapping->readers & ~bit) | (access->flags ? bit : 0);
    mapping->writers =
        (mapping->writers & ~bit) | (access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? bit : 0);
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access,
                        size_t count) {
    ENTER();
    device *user = NULL;
    REQUIRE(access && count, INVALID_VALUE);
    TRY(check_whole_mappings(address, bytes));
    REQUIRE(block_overlapping(address, bytes), INVALID_VALUE);
    for (size_t i = 0; i < count; i++) {
        TRY(device_at(&access[i].location, &user));
        REQUIRE(!machine.lacks_peer_access || !access[i].flags ||
                    user == block_overlapping(address, bytes)->device,
                INVALID_DEVICE);
    }
    for (uint64_t next = address; next < address + bytes;) {
        block *mapping = block_at(next);
        for (size_t i = 0; mapping && i < count; i++) grant(mapping, &access[i]);
        next += mapping ? mapping->bytes : VL_PAGE_BYTES;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address) {
    ENTER();
    device *on = NULL;
    const block *mapping = block_at(address);
    REQUIRE(flags && location && mapping && mapping->kind == BLOCK_MAPPING, INVALID_VALUE);
    TRY(device_at(location, &on));
    *flags = mapping->writers >> on->ordinal & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                 : mapping->readers >> on->ordinal & 1;
    return CUDA_SUCCESS;
}
