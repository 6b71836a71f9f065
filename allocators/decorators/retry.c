#include <vramlab/retry.h>

#include "support/instance.h"

#include <pthread.h>
#include <time.h>

typedef struct retrier {
    vl_allocator_ops ops;
    vl_host_allocator host;
    vl_allocator source;
    uint64_t limit;
    uint32_t wait_ms;

    /* A waiter reads the count before it tries, so a free just after its failure is not missed. */
    _Atomic uint64_t frees;
    _Atomic unsigned waiters;
    pthread_mutex_t lock;
    pthread_cond_t freed;
} retrier;

static struct timespec time_after(uint32_t milliseconds) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t nanoseconds = (uint64_t)now.tv_nsec + (uint64_t)milliseconds * 1000000;
    return (struct timespec){now.tv_sec + (time_t)(nanoseconds / 1000000000),
                             (long)(nanoseconds % 1000000000)};
}

static bool has_passed(const struct timespec *deadline) {
    const struct timespec now = time_after(0);
    return now.tv_sec != deadline->tv_sec ? now.tv_sec > deadline->tv_sec
                                          : now.tv_nsec >= deadline->tv_nsec;
}

static bool could_ever_fit(const retrier *self, const vl_request *request) {
    size_t free_bytes = 0, total = SIZE_MAX;
    if (request->bytes > VL_LARGEST_REQUEST || (self->limit && request->bytes > self->limit))
        return false;
    return request->kind != VL_MEMORY_DEVICE ||
           vl_device_memory(request->device, &free_bytes, &total, vl_ignored_error()) != VL_OK ||
           request->bytes <= total;
}

static void wait_for_free(retrier *self, uint64_t seen, const struct timespec *deadline) {
    pthread_mutex_lock(&self->lock);
    self->waiters++;
    while (self->frees == seen && pthread_cond_timedwait(&self->freed, &self->lock, deadline) == 0)
        continue;
    self->waiters--;
    pthread_mutex_unlock(&self->lock);
}

static void wake_waiters(retrier *self) {
    self->frees++;
    if (!self->waiters) return;
    pthread_mutex_lock(&self->lock);
    pthread_cond_broadcast(&self->freed);
    pthread_mutex_unlock(&self->lock);
}

static vl_status allocate(void *instance, const vl_request *request, vl_block *block,
                          vl_error *error) {
    retrier *self = instance;
    const vl_allocator source = self->source;
    uint64_t seen = self->frees;
    vl_status status = source.ops->allocate(source.self, request, block, error);
    if (status != VL_ERR_OOM || !self->wait_ms) return status;
    struct timespec deadline = time_after(self->wait_ms);
    if (!could_ever_fit(self, request)) return status;
    for (bool last = false; status == VL_ERR_OOM && !last;) {
        wait_for_free(self, seen, &deadline);
        last = has_passed(&deadline);
        seen = self->frees;
        status = source.ops->allocate(source.self, request, block, error);
    }
    return status;
}

static vl_status deallocate(void *instance, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    retrier *self = instance;
    const vl_status status = vl_deallocate(self->source, request, block, error);
    wake_waiters(self);
    return status;
}

static vl_status release(void *instance, uint64_t *released_bytes, vl_error *error) {
    retrier *self = instance;
    const vl_status status = vl_release(self->source, released_bytes, error);
    wake_waiters(self);
    return status;
}

static vl_status record(void *instance, const vl_request *request, const vl_block *block,
                        void *stream, vl_error *error) {
    return vl_record(((retrier *)instance)->source, request, block, stream, error);
}

static vl_status stats(void *instance, int device, vl_allocator_stats *found) {
    const vl_allocator source = ((retrier *)instance)->source;
    return source.ops->stats(source.self, device, found);
}

static vl_status reset_peaks(void *instance, int device) {
    const vl_allocator source = ((retrier *)instance)->source;
    return source.ops->reset_peaks(source.self, device);
}

static void destroy(void *instance) {
    retrier *self = instance;
    pthread_cond_destroy(&self->freed);
    pthread_mutex_destroy(&self->lock);
    vl_free_record(self->host, self);
}

vl_status vl_retry_create(const vl_allocator_config *config, uint32_t wait_ms, vl_allocator *made,
                          vl_error *error) {
    pthread_condattr_t monotonic;
    error = VL_OR_IGNORED(error);
    if (!config || !config->source.ops)
        return vl_report(error, VL_ERR_INVALID, "a retrying allocator needs a source");
    const vl_allocator_ops *below = config->source.ops;
    const vl_host_allocator host = vl_host_or_malloc(config->host);
    const bool has_stats = below->capabilities & VL_CAP_STATS;
    retrier *self = vl_new_record(host, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    *self = (retrier){
        .host = host,
        .source = config->source,
        .limit = config->limit_bytes,
        .wait_ms = wait_ms,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ops = {VL_TABLE_HEAD, .name = "retry", .destroy = destroy, .allocate = allocate,
                .deallocate = deallocate, .capabilities = below->capabilities,
                .zero_result = below->zero_result, .base_alignment = below->base_alignment,
                .max_alignment = below->max_alignment, .growth_step = below->growth_step,
                .oom_wait_ms = (uint32_t)vl_min((uint64_t)below->oom_wait_ms + wait_ms, UINT32_MAX),
                .release = release, .record = record, .stats = has_stats ? stats : NULL,
                .reset_peaks = has_stats ? reset_peaks : NULL}};
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->freed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    *made = (vl_allocator){&self->ops, self};
    return VL_OK;
}
