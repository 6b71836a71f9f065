/* A device is opened by the first request for it, so one that is never used gets no context. */
#include "state.h"

#include <string.h>

static vl_status check_support(int ordinal, vl_error *error) {
    const CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal}};
    int supported = 0;
    size_t granule = 0;
    vl_status status = CHECKED(cuDeviceGetAttribute, &supported,
                               CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, ordinal);
    if (status == VL_OK && supported)
        status = CHECKED(cuMemGetAllocationGranularity, &granule, &properties,
                         CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    if (status != VL_OK || (granule && GRANULE % granule == 0)) return status;
    return pool_fail(error, VL_ERR_UNSUPPORTED,
                     "device %d cannot map memory in pages of 2 MiB; use another allocator",
                     ordinal);
}

static CUmemAccessDesc access_for(int ordinal) {
    return (CUmemAccessDesc){{.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal},
                             CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
}

static vl_status list_access(device *to, int device_count, vl_error *error) {
    for (int from = 0; from < device_count && from < MOST_DEVICES; from++) {
        int reaches = from == to->ordinal;
        const vl_status status = reaches || !to->pool->peers
                                     ? VL_OK
                                     : CHECKED(cuDeviceCanAccessPeer, &reaches, from, to->ordinal);
        if (status != VL_OK) return status;
        if (reaches) to->access[to->access_count++] = access_for(from);
    }
    return VL_OK;
}

vl_status pool_admit_peer(device *to, int peer, vl_error *error) {
    const CUmemAccessDesc access = access_for(peer);
    bool known = false;
    visit inside;
    vl_status status = pool_enter(to->context, &inside, error);
    if (status != VL_OK) return status;
    pthread_mutex_lock(&to->lock);
    for (size_t i = 0; i < to->access_count; i++) known |= to->access[i].location.id == peer;
    for (size_t i = 0; !known && status == VL_OK && i < to->mappings.count; i++) {
        const mapping *mapped = &to->mappings.at[i];
        status = CHECKED(cuMemSetAccess, mapped->address, mapped->page->bytes, &access, 1);
    }
    if (!known && status == VL_OK) to->access[to->access_count++] = access;
    pthread_mutex_unlock(&to->lock);
    pool_leave(&inside);
    return status;
}

static vl_status make_device(pool *owner, int ordinal, device **opened, vl_error *error) {
    int count = 0;
    vl_status status = pool_count_devices(&count, error);
    if (status != VL_OK) return status;
    if (ordinal >= count)
        return pool_fail(error, VL_ERR_NOT_FOUND, "there is no device %d", ordinal);
    if ((status = check_support(ordinal, error)) != VL_OK) return status;

    device *made = pool_new(owner, sizeof *made);
    if (!made) return pool_host_is_full(error);
    memset(made, 0, offsetof(device, heaps)); /* which need not take up memory until it fills */
    made->pool = owner;
    made->ordinal = ordinal;
    made->limit = owner->limit;
    made->recent_peak = UINT64_MAX;
    status = list_access(made, count, error);
    if (status == VL_OK) status = CHECKED(cuDevicePrimaryCtxRetain, &made->context, ordinal);
    if (status != VL_OK) {
        pool_delete(owner, made);
        return status;
    }
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->sync_lock, NULL);
    owner->devices[ordinal] = *opened = made;
    return VL_OK;
}

vl_status pool_open_device(pool *owner, int ordinal, device **opened, vl_error *error) {
    if (ordinal < 0 || ordinal >= MOST_DEVICES)
        return pool_fail(error, VL_ERR_NOT_FOUND, "there is no device %d", ordinal);
    if ((*opened = owner->devices[ordinal])) return VL_OK;
    pthread_mutex_lock(&owner->opening_lock);
    *opened = owner->devices[ordinal];
    const vl_status status = *opened ? VL_OK : make_device(owner, ordinal, opened, error);
    pthread_mutex_unlock(&owner->opening_lock);
    return status;
}

static void destroy_heap(heap *ended) {
    for (span *held = ended->withheld; held; held = held->next) pool_drop_uses(ended, held, true);
    for (size_t i = 0; i < ended->spans.bucket_count; i++) {
        for (span *live = ended->spans.buckets[i]; live; live = live->next)
            pool_drop_uses(ended, live, false);
    }
    driver.cuEventDestroy(ended->fence);
    spans_destroy(&ended->spans);
    pool_delete(ended->device->pool, ended);
}

void pool_close_device(device *closed) {
    const pool *owner = closed->pool;
    vl_error ignored;
    uint64_t released = 0;
    visit inside;
    pool_release(closed, &released, &ignored);
    const bool entered = pool_enter(closed->context, &inside, &ignored) == VL_OK;
    /* What is left has live blocks in it, or belongs to a graph. */
    if (entered && closed->pages && pool_wait_for_device(&ignored) != VL_OK)
        driver.cuCtxSynchronize(); /* a broken capture is better than a fault in a kernel */
    for (unsigned i = 0; i < closed->heap_count; i++) destroy_heap(closed->heaps[i]);
    pool_forget_graphs(closed);
    for (page *next = closed->pages; next; next = next->next) next->owner = NULL;
    pool_sweep(closed, &ignored);
    if (entered) pool_leave(&inside);

    /* These remain only if CUDA refused them, as it does once it has shut down. */
    for (page *left = closed->pages, *next = NULL; left; left = next) {
        next = left->next;
        pool_delete(owner, left);
    }
    for (region *left = closed->regions, *next = NULL; left; left = next) {
        next = left->next;
        pool_delete(owner, left);
    }
    pool_delete(owner, closed->mappings.at);
    pool_delete(owner, closed->pieces.at);
    pool_delete(owner, (void *)closed->surveyed.at);
    pool_delete(owner, (void *)closed->plan.at);
    driver.cuDevicePrimaryCtxRelease(closed->ordinal);
    pthread_mutex_destroy(&closed->lock);
    pthread_mutex_destroy(&closed->sync_lock);
    pool_delete(owner, closed);
}
