/* Virtual memory. Handles and mappings both name physical memory, which carries the charge. */
#include "shim.h"

#include "base/util.h"

#include <pthread.h>

/* Keeps a range from being mapped again before its old mappings have left the ledger. */
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;

/* Each reference to a handle is an entry of its own, since each needs a release of its own. */
static void add_handle(CUmemGenericAllocationHandle handle, const vl_resource *named,
                       uint64_t physical) {
    vl_event unrecorded = {0};
    vl_resource resource = {.kind = VL_KIND_HANDLE,
                            .key = handle,
                            .bytes = named->bytes,
                            .parent = physical,
                            .device = named->device};
    vl_ledger_commit(&unrecorded, &resource);
}

CUresult shim_create_physical(vl_event *event, REAL(cuMemCreate),
                              CUmemGenericAllocationHandle *handle,
                              const CUmemAllocationProp *properties, unsigned long long flags) {
    vl_resource physical;
    if (!handle || !properties) return real(handle, event->bytes, properties, flags);
    event->device = shim_location_device(&properties->location);
    if (event->device < 0) event->point = VL_POINT_HOST_ALLOC;
    CUresult result = shim_prepare(event, VL_KIND_PHYSICAL, &physical);
    if (result != CUDA_SUCCESS) return result;
    result = shim_commit(event, &physical, real(handle, event->bytes, properties, flags), 0);
    if (result != CUDA_SUCCESS) return result;
    event->handle = *handle;
    add_handle(*handle, &physical, physical.key);
    return CUDA_SUCCESS;
}

CUresult shim_retain_handle(CUresult result, const CUmemGenericAllocationHandle *handle,
                            const void *address) {
    vl_resource mapping;
    if (result == CUDA_SUCCESS && vl_ledger_find_mapping((uintptr_t)address, &mapping))
        add_handle(*handle, &mapping, mapping.parent);
    return result;
}

/* The process that made the memory pays for it, so this handle names none of ours. */
CUresult shim_note_import(CUresult result, const CUmemGenericAllocationHandle *handle) {
    if (result == CUDA_SUCCESS) add_handle(*handle, &(vl_resource){.device = -1}, 0);
    return result;
}

CUresult shim_note_mapping(vl_event *event, CUresult result) {
    vl_resource handle = {.device = -1};
    if (result != CUDA_SUCCESS) return result;
    vl_ledger_find(VL_KIND_HANDLE, event->detail, &handle);
    vl_resource mapping = {.kind = VL_KIND_MAPPING,
                           .bytes = event->bytes,
                           .parent = handle.parent,
                           .device = handle.device};
    pthread_mutex_lock(&mappings_lock);
    result = shim_commit(event, &mapping, result, event->handle);
    pthread_mutex_unlock(&mappings_lock);
    return result;
}

/* Steps *offset past the next mapping in the event's range, which may hold gaps. */
static bool next_mapping(const vl_event *event, uint64_t *offset, vl_resource *mapping) {
    for (; *offset < event->bytes; *offset += VL_PAGE_BYTES) {
        if (!vl_ledger_find(VL_KIND_MAPPING, event->handle + *offset, mapping)) continue;
        *offset += mapping->bytes;
        return true;
    }
    return false;
}

CUresult shim_unmap(vl_event *event, REAL(cuMemUnmap)) {
    vl_resource mapping;
    CUresult result = shim_admit(event);
    if (result != CUDA_SUCCESS) return result;
    pthread_mutex_lock(&mappings_lock);
    result = real(event->handle, event->bytes);
    for (uint64_t offset = 0; result == CUDA_SUCCESS && next_mapping(event, &offset, &mapping);) {
        if (vl_ledger_detach(VL_KIND_MAPPING, mapping.key, &mapping))
            vl_ledger_retire(event, &mapping);
    }
    pthread_mutex_unlock(&mappings_lock);
    return result;
}

CUresult shim_note_access(const vl_event *event, CUresult result, const CUmemAccessDesc *access,
                          size_t count) {
    vl_resource mapping;
    for (uint64_t offset = 0; result == CUDA_SUCCESS && next_mapping(event, &offset, &mapping);) {
        for (size_t i = 0; i < count; i++) {
            if (shim_location_device(&access[i].location) == mapping.device)
                vl_ledger_set_writable(mapping.key,
                                       access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        }
    }
    return result;
}
