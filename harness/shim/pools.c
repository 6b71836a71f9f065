/* Stream-ordered pools, charged by what they reserve. Only the driver knows when a pool grows, so
 * it is asked after an allocation, and growth past the limit is undone. */
#include "shim.h"

#include "base/util.h"
#include "core/limit.h"
#include "core/process.h"

#include <errno.h>
#include <stdlib.h>
#include <x86intrin.h>

#define POOL_GROWTH_STEP (32 * VL_MIB) /* as measured; it only ever informs a report */

/* Records are reused and never freed, so the list can be walked with no lock. */
typedef struct pool {
    struct pool *next;
    CUmemoryPool _Atomic handle;       /* NULL once destroyed */
    _Atomic uint64_t allocated, freed; /* bytes of blocks, which can outlast the pool's handle */
    vl_lock lock; /* held from an allocation to its charge, so none lands in doomed growth */
    _Atomic uint64_t charged;
    uint64_t last_cycle; /* at which an allocation ended; under the lock */
    int16_t device;      /* -1 for a pool of host memory */
} pool;

static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
static pool *_Atomic pools;
static pool *_Atomic current_pools[VL_MAX_DEVICES];

void shim_forget_pools(void) {
    pthread_mutex_init(&pools_lock, NULL);
    pools = NULL;
    shim_after_pool_switch(CUDA_SUCCESS);
}

static uint64_t used_bytes(const pool *record) { return record->allocated - record->freed; }

static pool *find_pool(CUmemoryPool handle) {
    pool *found = pools;
    while (found && found->handle != handle) found = found->next;
    return found;
}

static pool *unused_record(void) {
    for (pool *record = pools; record; record = record->next) {
        if (!record->handle && !used_bytes(record) && !record->charged) return record;
    }
    pool *record = calloc(1, sizeof *record);
    if (!record) return NULL;
    record->next = pools;
    pools = record;
    return record;
}

VL_COLD static pool *enter_pool(CUmemoryPool handle, int device) {
    pthread_mutex_lock(&pools_lock);
    pool *record = find_pool(handle);
    if (!record && (record = unused_record())) {
        vl_lock_acquire(&record->lock);
        record->device = (int16_t)device;
        record->handle = handle;
        vl_lock_release(&record->lock);
    }
    pthread_mutex_unlock(&pools_lock);
    if (!record) vl_session_fail(vl_the_session, ENOMEM);
    return record;
}

VL_NOINLINE static uint64_t reserved_bytes(const pool *record) {
    cuuint64_t reserved = record->charged;
    if (!record->handle) return used_bytes(record) ? reserved : 0;
    CUstreamCaptureMode mode = shim_begin_own_calls();
    driver.cuMemPoolGetAttribute(record->handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
    shim_end_own_calls(mode);
    return reserved;
}

static void refund_shrinkage(pool *record, uint64_t reserved) {
    if (reserved >= record->charged) return;
    vl_limit_refund(record->device, record->charged - reserved);
    record->charged = reserved;
}

/* Reads every pool's charge again, after trimming the pools of `trimmed_device`, if not -1. */
VL_NOINLINE static void refresh_pools(int trimmed_device) {
    for (pool *record = pools; record; record = record->next) {
        if (!record->charged) continue;
        vl_lock_acquire(&record->lock);
        if (record->handle && record->device == trimmed_device)
            driver.cuMemPoolTrimTo(record->handle, 0);
        refund_shrinkage(record, reserved_bytes(record));
        vl_lock_release(&record->lock);
    }
}

CUresult shim_after_sync(CUresult result) {
    refresh_pools(-1);
    shim_refresh_graph_charges();
    return result;
}

VL_COLD void shim_trim_pools(int device) {
    CUstreamCaptureMode mode = shim_begin_own_calls();
    refresh_pools(device);
    shim_trim_graph_memory(device);
    shim_end_own_calls(mode);
}

void shim_pool_block_freed(const vl_event *event, const vl_resource *block) {
    pool *record = (pool *)(uintptr_t)block->parent;
    if (!record) return; /* a graph's */
    record->freed += block->bytes;
    if (event->point != VL_POINT_FREE_ASYNC || !record->handle) refresh_pools(-1);
}

typedef struct request {
    vl_event *event;
    pool *from;
    __typeof__(driver.cuMemAllocAsync) from_current; /* one of these two is set */
    __typeof__(driver.cuMemAllocFromPoolAsync) from_named;
    CUdeviceptr *address;
} request;

static CUresult call_driver(const request *asked) {
    CUstream stream = shim_event_stream(asked->event);
    size_t bytes = asked->event->bytes;
    if (asked->from_named)
        return asked->from_named(asked->address, bytes, asked->from->handle, stream);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): one of the two is always set.
    return asked->from_current(asked->address, bytes, stream);
}

/* The free must have happened on the device before the pool lets go of the memory. */
VL_COLD static void undo_growth(const request *asked) {
    CUstream stream = shim_event_stream(asked->event);
    CUstreamCaptureMode mode = shim_begin_own_calls();
    driver.cuMemFreeAsync(*asked->address, stream);
    driver.cuStreamSynchronize(stream);
    driver.cuMemPoolTrimTo(asked->from->handle, asked->from->charged);
    shim_end_own_calls(mode);
}

/* A real pool grows or shrinks through the kernel, which takes tens of microseconds. If its last
 * allocation ended far more recently than that, it has done neither. */
static bool has_had_time(pool *record) {
    enum { TOO_FEW_CYCLES_TO_MAP = 10000 };
    const uint64_t before = record->last_cycle;
    record->last_cycle = __rdtsc();
    return record->last_cycle - before > TOO_FEW_CYCLES_TO_MAP;
}

/* With the pool's lock held. event->cause is set when it is the limit that refuses. */
static CUresult try_allocation(const request *asked) {
    pool *record = asked->from;
    vl_event *event = asked->event;
    /* What cannot fit even in perfectly packed memory is refused without the overshoot. */
    uint64_t certain_growth =
        vl_subtract(vl_add(used_bytes(record), event->bytes), record->charged);
    if (certain_growth) {
        if (!vl_limit_reserve(event, certain_growth)) {
            event->wanted = vl_round_up(certain_growth, POOL_GROWTH_STEP);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
        vl_limit_cancel(record->device, certain_growth);
    }
    CUresult result = call_driver(asked);
    if (result != CUDA_SUCCESS) return result;

    const bool may_have_changed =
        certain_growth || vl_the_session->simulated || has_had_time(record);
    const uint64_t reserved = may_have_changed ? reserved_bytes(record) : record->charged;
    const uint64_t growth = vl_subtract(reserved, record->charged);
    if (growth && !vl_limit_reserve(event, growth)) {
        undo_growth(asked);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (growth) {
        event->charged = vl_limit_settle(record->device, growth);
        record->charged = reserved;
    }
    refund_shrinkage(record, reserved);
    /* Only the holder of the lock writes this, so it needs no atomic addition. */
    atomic_store_explicit(&record->allocated, record->allocated + event->bytes,
                          memory_order_relaxed);
    return CUDA_SUCCESS;
}

static CUresult allocate_within_limit(const request *asked) {
    for (int attempt = 0;; attempt++) {
        asked->event->cause = VL_CAUSE_NONE;
        vl_lock_acquire(&asked->from->lock);
        CUresult result = try_allocation(asked);
        vl_lock_release(&asked->from->lock);
        if (result == CUDA_SUCCESS || !asked->event->cause || attempt) return result;
        shim_trim_pools(asked->from->device);
    }
}

static CUresult allocate(const request *asked) {
    vl_event *event = asked->event;
    pool *record = asked->from;
    if (!asked->address || !event->bytes) {
        event->point = VL_POINT_NONE;
        return call_driver(asked);
    }
    event->device = record->device;
    event->detail = (uintptr_t)record->handle;
    if (record->device < 0) event->point = VL_POINT_HOST_ALLOC;
    CUresult result = (CUresult)vl_gate_enter(event);
    /* A captured allocation belongs to its graph, and takes memory when that is launched. */
    if (result == CUDA_SUCCESS && shim_is_capturing(shim_event_stream(event)))
        return shim_note_graph_memory(
            shim_note_captured_block(event, call_driver(asked), asked->address));
    if (result == CUDA_SUCCESS) result = allocate_within_limit(asked);
    if (result != CUDA_SUCCESS) {
        *asked->address = 0;
        return result;
    }
    vl_resource block = {.kind = VL_KIND_POOLED,
                         .bytes = event->bytes,
                         .parent = (uintptr_t)record,
                         .device = record->device};
    return shim_commit(event, &block, result, *asked->address);
}

static pool *current_pool(int device) {
    CUmemoryPool handle = NULL;
    if (device < 0 || device >= VL_MAX_DEVICES) return NULL;
    pool *record = current_pools[device];
    if (record || driver.cuDeviceGetMemPool(&handle, device) != CUDA_SUCCESS) return record;
    record = enter_pool(handle, device);
    current_pools[device] = record;
    return record;
}

CUresult shim_allocate_async(vl_event *event, REAL(cuMemAllocAsync), CUdeviceptr *address) {
    shim_learn_devices();
    CUstream stream = shim_event_stream(event);
    pool *record = current_pool(shim_stream_device(stream));
    if (!record) return real(address, event->bytes, stream); /* which will say what is wrong */
    return allocate(
        &(request){.event = event, .from = record, .from_current = real, .address = address});
}

CUresult shim_allocate_from_pool(vl_event *event, REAL(cuMemAllocFromPoolAsync),
                                 CUdeviceptr *address, CUmemoryPool handle) {
    CUstream stream = shim_event_stream(event);
    shim_learn_devices();
    int device = shim_stream_device(stream);
    pool *record = handle && device >= 0 ? find_pool(handle) : NULL;
    if (handle && device >= 0 && !record) record = enter_pool(handle, device);
    if (!record) return real(address, event->bytes, handle, stream);
    return allocate(
        &(request){.event = event, .from = record, .from_named = real, .address = address});
}

CUresult shim_note_pool(CUresult result, const CUmemoryPool *handle, const CUmemLocation *location,
                        CUmemAllocationType type) {
    if (result == CUDA_SUCCESS) enter_pool(*handle, shim_pool_device(location, type));
    return result;
}

CUresult shim_note_device_pool(CUresult result, const CUmemoryPool *handle, CUdevice device) {
    if (result == CUDA_SUCCESS) enter_pool(*handle, device);
    return result;
}

CUresult shim_after_pool_switch(CUresult result) {
    for (int device = 0; device < VL_MAX_DEVICES; device++) current_pools[device] = NULL;
    return result;
}

CUresult shim_create_pool(vl_event *event, REAL(cuMemPoolCreate), CUmemoryPool *handle,
                          const CUmemPoolProps *properties) {
    if (properties) event->device = shim_pool_device(&properties->location, properties->allocType);
    CUresult result = shim_admit(event);
    if (result == CUDA_SUCCESS) result = real(handle, properties);
    if (result != CUDA_SUCCESS || !properties) return result;
    shim_note_pool(result, handle, &properties->location, properties->allocType);
    vl_resource resource = {.kind = VL_KIND_POOL, .device = event->device};
    return shim_commit(event, &resource, result, (uintptr_t)*handle);
}

CUresult shim_destroy_pool(vl_event *event, REAL(cuMemPoolDestroy), CUmemoryPool handle) {
    vl_resource resource;
    pool *record = handle ? find_pool(handle) : NULL;
    CUresult result = shim_begin_free(event, VL_KIND_POOL, &resource);
    if (result != CUDA_SUCCESS) return result;
    if (record) vl_lock_acquire(&record->lock);
    result = real(handle);
    if (record && result == CUDA_SUCCESS) record->handle = NULL;
    if (record) vl_lock_release(&record->lock);
    if (result != CUDA_SUCCESS && resource.key) vl_ledger_reattach(&resource);
    return shim_after_sync(shim_after_pool_switch(result));
}
