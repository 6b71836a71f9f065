/* What the dispatcher's files share. */
#ifndef VL_DISPATCHER_STATE_H
#define VL_DISPATCHER_STATE_H

#include "support/instance.h"

#include <pthread.h>
#include <vramlab/dispatcher.h>
#include <vramlab/tensor_adapter.h>

typedef struct vl_entries {
#define ENTRY(symbol) __typeof__(symbol) *symbol;
    VL_ADAPTER_ENTRIES(ENTRY)
#undef ENTRY
} vl_entries;

/* A block's cookie. */
enum { MADE_BY_CALLER, MADE_BY_FALLBACK, MADE_BY_ADAPTER, PINNED_BY_ADAPTER };

struct vl_dispatcher {
    const vl_entries *_Atomic adapter; /* NULL until every entry is bound */
    bool host_only;
    bool is_counted;           /* all but the process's own */
    _Atomic size_t references; /* one for the owner, and one for each block of the adapter's */
    vl_host_allocator host;

    pthread_mutex_t loading;
    vl_entries entries;
    void *library;

    pthread_mutex_t pool_lock;
    struct workspace *_Atomic lent;
    struct pool *pools;
    pthread_key_t own_pool;
    _Atomic bool has_key;

    pthread_mutex_t pin_lock;
    struct pinned_range *_Atomic pinned;
};

/* life.c */
void vl_dispatcher_dispose(vl_dispatcher *self);

static inline void retain(vl_dispatcher *self) {
    if (self->is_counted) atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
}

static inline void let_go(vl_dispatcher *self) {
    if (self->is_counted && --self->references == 0) vl_dispatcher_dispose(self);
}

static inline vl_host_allocator host_of(const vl_dispatcher *self) {
    return vl_host_or_malloc(self->host);
}

static inline vl_status refuse(vl_error *error, vl_status status, const char *why) {
    return vl_report(VL_OR_IGNORED(error), status, "%s", why);
}

static inline vl_status need_cuda(const vl_dispatcher *self, vl_error *error) {
    return self->host_only
               ? refuse(error, VL_ERR_UNSUPPORTED, "this dispatcher is for the host only")
               : VL_OK;
}

/* Makes a device current. Leave it only if this succeeds. */
static inline vl_status enter_device(const vl_dispatcher *self, int device, int *caller_device,
                                     vl_error *error) {
    VL_TRY(need_cuda(self, error));
    const cudaError_t native = cudaGetDevice(caller_device);
    if (native != cudaSuccess) return vl_report_cuda(VL_OR_IGNORED(error), native, "cudaGetDevice");
    return device == *caller_device ? VL_OK : vl_switch_device(device, VL_OR_IGNORED(error));
}

/* Returns `status`, or if that is OK, how leaving went. */
static inline vl_status leave_device(int device, int caller_device, vl_status status,
                                     vl_error *error) {
    if (device == caller_device) return status;
    const vl_status left = vl_switch_device(caller_device, VL_OR_IGNORED(status ? NULL : error));
    return status ? status : left;
}

/* On the current device. */
static inline cudaStream_t stream_now(const vl_entries *adapter) {
    return adapter ? adapter->CUDACurrentStream() : NULL;
}

/* blocks.c: with a null `adapter`, the fallback. `bytes` is not 0. */
vl_status vl_dispatcher_take(vl_dispatcher *self, const vl_entries *adapter, int device,
                             size_t bytes, size_t alignment, vl_tensor_block *block,
                             vl_error *error);

/* workspace.c */
void vl_dispatcher_drop_pools(vl_dispatcher *self);

/* pinning.c: unregisters whatever the dispatcher registered that meets the range. */
vl_status vl_dispatcher_unpin_range(vl_dispatcher *self, const void *start, size_t bytes,
                                    vl_error *error);

#endif
