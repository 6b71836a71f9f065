/* The ops table, and the paths that a warm call takes. */
#include "state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void *allocate_from_libc(void *context, size_t bytes) {
    (void)context;
    return malloc(bytes);
}

static void free_to_libc(void *context, void *pointer) {
    (void)context;
    free(pointer);
}

static bool apply_option(pool *settings, const char *option) {
    if (!strcmp(option, "pages=auto"))
        settings->pages = PAGES_AUTO;
    else if (!strcmp(option, "pages=large"))
        settings->pages = PAGES_LARGE;
    else if (!strcmp(option, "pages=small"))
        settings->pages = PAGES_SMALL;
    else if (!strcmp(option, "peers=0") || !strcmp(option, "peers=1"))
        settings->peers = !strcmp(option, "peers=1");
    else
        return false;
    return true;
}

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    pool settings = {.host = config->host, .limit = config->limit_bytes};
    if (!settings.host.allocate)
        settings.host = (vl_host_allocator){allocate_from_libc, free_to_libc, NULL};
    if (config->source.ops)
        return pool_fail(error, VL_ERR_UNSUPPORTED, "the pool maps its own memory: give no source");
    for (const char *const *option = config->options; option && *option; option++) {
        if (!apply_option(&settings, *option))
            return pool_fail(error, VL_ERR_INVALID,
                             "the pool takes pages=auto|large|small and peers=0|1, not '%.200s'",
                             *option);
    }
    pool *made = pool_new(&settings, sizeof *made);
    if (!made) return pool_host_is_full(error);
    *made = settings;
    pthread_mutex_init(&made->opening_lock, NULL);
    *self = made;
    return VL_OK;
}

static void destroy(void *self) {
    pool *ended = self;
    for (int i = 0; i < MOST_DEVICES; i++) {
        if (ended->devices[i]) pool_close_device(ended->devices[i]);
    }
    pthread_mutex_destroy(&ended->opening_lock);
    pool_delete(ended, ended);
}

static inline void hand_out(heap *in, const span *taken, vl_block *block) {
    in->unfenced_bytes = less_or_zero(in->unfenced_bytes, taken->bytes);
    *block = (vl_block){(void *)(uintptr_t)taken->address, taken->bytes, in->index};
}

static inline bool allocate_warm(device *on, order *asked, vl_block *block) {
    heap *in = pool_recent_heap(on, &asked->key);
    if (!in) return false;
    if (in->withheld) pool_collect(in, false);
    const span *taken = NULL;
    if (pool_count(in, asked->bytes)) {
        if ((taken = spans_take_any(&in->spans, asked->bytes, asked->alignment)))
            hand_out(in, taken, block);
        else
            pool_uncount(in, asked->bytes);
    }
    spin_release(&in->lock);
    return taken != NULL;
}

static vl_status find_or_make_span(heap *in, const order *asked, bool frugal, span **from,
                                   vl_error *error) {
    visit inside;
    if (!spans_reserve(&in->spans, 2)) return pool_host_is_full(error);
    if ((*from = spans_fit(&in->spans, asked->padded))) return VL_OK;
    vl_status status = pool_enter(in->device->context, &inside, error);
    if (status != VL_OK) return status;
    status = pool_refill(in, asked->padded, frugal, from, error);
    pool_leave(&inside);
    return status;
}

static vl_status try_cold(device *on, const order *asked, bool frugal, vl_block *block,
                          vl_error *error) {
    heap *in = NULL;
    span *from = NULL;
    pthread_mutex_lock(&on->lock);
    vl_status status = pool_heap_for(on, asked->stream, asked->key, &in, error);
    if (status == VL_OK) {
        status = find_or_make_span(in, asked, frugal, &from, error);
        if (status == VL_OK)
            hand_out(in, spans_take(&in->spans, from, asked->bytes, asked->alignment), block);
        if (status == VL_OK && !pool_count(in, asked->bytes)) {
            in->in_use += asked->bytes;
            pool_count_exactly(on, in, false);
        }
        spin_release(&in->lock);
    }
    pthread_mutex_unlock(&on->lock);
    return status;
}

static vl_allocator_stats read_stats(device *on, bool reset_peaks) {
    pthread_mutex_lock(&on->lock);
    const uint64_t in_use = pool_count_exactly(on, NULL, reset_peaks);
    if (reset_peaks) on->peak_reserved = on->reserved;
    const vl_allocator_stats now = {in_use, on->reserved, on->peak_in_use, on->peak_reserved};
    pthread_mutex_unlock(&on->lock);
    return now;
}

static bool device_is_full(vl_status status, const vl_error *error) {
    return status == VL_ERR_OOM && error->native == CUDA_ERROR_OUT_OF_MEMORY;
}

__attribute__((noinline)) vl_status pool_allocate_cold(device *on, const order *asked,
                                                       vl_block *block, vl_error *error) {
    vl_error latest, ignored;
    uint64_t released = 0;
    vl_status status = try_cold(on, asked, false, block, &latest);
    if (device_is_full(status, &latest)) status = try_cold(on, asked, true, block, &latest);
    if (device_is_full(status, &latest)) {
        on->retries++;
        pool_release(on, &released, &ignored);
        status = try_cold(on, asked, true, block, &latest);
    }
    if (device_is_full(status, &latest)) {
        const vl_allocator_stats now = read_stats(on, false);
        pool_explain(error,
                     "out of memory on device %d: %" PRIu64 " bytes requested, with %" PRIu64
                     " in use and %" PRIu64 " reserved (%.200s)",
                     on->ordinal, asked->bytes, now.in_use_bytes, now.reserved_bytes,
                     latest.message);
        error->native = latest.native;
    } else if (status != VL_OK) {
        *error = latest;
    }
    return status;
}

static inline vl_status check_request(const vl_request *request, vl_error *error) {
    const size_t alignment = request->alignment;
    if (request->kind != VL_MEMORY_DEVICE)
        return pool_fail(error, VL_ERR_UNSUPPORTED, "the pool serves only device memory");
    if (!alignment || alignment & (alignment - 1))
        return pool_fail(error, VL_ERR_INVALID, "the alignment %zu is not a power of two",
                         alignment);
    if (alignment > GRANULE)
        return pool_fail(error, VL_ERR_UNSUPPORTED, "the alignment %zu is above 2 MiB", alignment);
    if (request->bytes > LARGEST_REQUEST)
        return pool_fail(error, VL_ERR_OOM, "out of memory: no device has %zu bytes",
                         request->bytes);
    return VL_OK;
}

static inline device *opened_device(pool *owner, int ordinal) {
    return (unsigned)ordinal < MOST_DEVICES ? owner->devices[ordinal] : NULL;
}

__attribute__((flatten)) static vl_status allocate(void *self, const vl_request *request,
                                                   vl_block *block, vl_error *error) {
    vl_status status = check_request(request, error);
    if (status != VL_OK) return status;
    if (!request->bytes) {
        *block = (vl_block){0};
        return VL_OK;
    }
    device *on = opened_device(self, request->device);
    if (!on && (status = pool_open_device(self, request->device, &on, error)) != VL_OK)
        return status;
    order asked = {.bytes = round_up(request->bytes, SPAN_UNIT),
                   .alignment = pool_max(request->alignment, SPAN_UNIT),
                   .stream = request->stream};
    asked.padded = asked.bytes + asked.alignment - SPAN_UNIT;
    asked.key.small = asked.padded <= SMALL_BLOCK;
    if (!is_default_stream(asked.stream) &&
        (status = pool_identify(on, asked.stream, &asked.key.on, error)) != VL_OK)
        return status;
    return allocate_warm(on, &asked, block) ? VL_OK : pool_allocate_cold(on, &asked, block, error);
}

static inline span *lock_if_live(heap *in, const vl_block *block) {
    spin_acquire(&in->lock);
    span *found = spans_find_live(&in->spans, (uintptr_t)block->pointer);
    if (!found) spin_release(&in->lock);
    return found;
}

/* Returns with the block's heap locked. The cookie is only a hint, as a bad free may bring any. */
static inline span *lock_block(pool *owner, const vl_request *request, const vl_block *block,
                               heap **in) {
    device *on = opened_device(owner, request->device);
    span *found = NULL;
    if (on && block->cookie < on->heap_count)
        found = lock_if_live(*in = on->heaps[block->cookie], block);
    for (int ordinal = 0; !found && ordinal < MOST_DEVICES; ordinal++) {
        on = owner->devices[ordinal];
        for (unsigned i = 0; on && !found && i < on->heap_count; i++)
            found = lock_if_live(*in = on->heaps[i], block);
    }
    return found;
}

static vl_status refuse_pointer(const vl_block *block, vl_error *error) {
    return pool_fail(error, VL_ERR_INVALID, "%p is not the start of a live block of this pool",
                     block->pointer);
}

/* A recycled handle passes for the heap's own stream. That is safe: nothing more is allocated from
 * a heap whose stream is gone, and a fence makes sure of the stream first. */
bool pool_is_own_stream(const heap *in, CUstream stream) {
    CUstreamCaptureStatus capturing = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream_identity is;
    vl_error ignored;
    if (is_default_stream(stream)) return !in->key.on.stream;
    if (stream != in->stream || stream == CU_STREAM_PER_THREAD || in->graph)
        return pool_identify(in->device, stream, &is, &ignored) == VL_OK &&
               same_stream(is, in->key.on);
    return driver.cuStreamIsCapturing(stream, &capturing) == CUDA_SUCCESS &&
           capturing == CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Following a capture takes the device's lock, which comes before the heap's. */
static __attribute__((noinline)) void withhold(heap *in, span *freed, CUstream stream, bool own) {
    in->closing++;
    spin_release(&in->lock);
    if (!own) pool_add_use(in, freed, pool_new_use(in->device, stream));
    pool_close_uses(in, freed);
    spin_acquire(&in->lock);
    in->closing--;
    freed->freed_at = ++in->clock;
    pool_collect(in, false);
    pool_withhold(in, freed);
}

void pool_free(heap *in, span *freed, CUstream stream, bool on_own_stream) {
    if (on_own_stream && !freed->uses && !freed->needs_device_sync) {
        freed->freed_at = ++in->clock;
        spans_give_or_park(&in->spans, freed);
    } else {
        withhold(in, freed, stream, on_own_stream);
    }
}

__attribute__((flatten)) static vl_status deallocate(void *self, const vl_request *request,
                                                     const vl_block *block, vl_error *error) {
    heap *in = NULL;
    if (!block->pointer) return VL_OK;
    span *freed = lock_block(self, request, block, &in);
    if (!freed) return refuse_pointer(block, error);
    const uint64_t bytes = freed->bytes;
    const bool own = pool_is_own_stream(in, request->stream);
    spans_detach_live(&in->spans, freed);
    pool_uncount(in, bytes);
    pool_free(in, freed, request->stream, own);
    if (own && in->key.on.stream && !in->graph) pool_fence_if_due(in, request->stream, bytes);
    spin_release(&in->lock);
    return VL_OK;
}

static vl_status record(void *self, const vl_request *request, const vl_block *block, void *stream,
                        vl_error *error) {
    heap *in = NULL;
    if (!block->pointer) return VL_OK;
    span *used = lock_block(self, request, block, &in);
    if (!used) return refuse_pointer(block, error);
    spin_release(&in->lock); /* the caller's block stays live meanwhile */
    use *added = pool_new_use(in->device, stream);
    spin_acquire(&in->lock);
    pool_add_use(in, used, added);
    spin_release(&in->lock);
    return VL_OK;
}

static vl_status release(void *self, uint64_t *released_bytes, vl_error *error) {
    vl_status first_failure = VL_OK;
    vl_error later;
    *released_bytes = 0;
    for (int ordinal = 0; ordinal < MOST_DEVICES; ordinal++) {
        device *on = opened_device(self, ordinal);
        const vl_status status =
            on ? pool_release(on, released_bytes, first_failure ? &later : error) : VL_OK;
        if (first_failure == VL_OK) first_failure = status;
        if (on) pool_forget_the_past(on);
    }
    return first_failure;
}

static vl_status report_stats(void *self, int ordinal, bool reset_peaks, vl_allocator_stats *now) {
    device *on = opened_device(self, ordinal);
    int count = MOST_DEVICES;
    *now = on ? read_stats(on, reset_peaks) : (vl_allocator_stats){0};
    if (!on) pool_count_devices(&count, &(vl_error){0});
    return ordinal >= 0 && ordinal < count ? VL_OK : VL_ERR_NOT_FOUND;
}

static vl_status stats(void *self, int ordinal, vl_allocator_stats *now) {
    return report_stats(self, ordinal, false, now);
}

static vl_status reset_peaks(void *self, int ordinal) {
    return report_stats(self, ordinal, true, &(vl_allocator_stats){0});
}

vl_status vl_pool_set_limit(void *self, int ordinal, uint64_t bytes, vl_error *error) {
    device *on = NULL;
    const vl_status status = pool_open_device(self, ordinal, &on, error);
    if (status != VL_OK) return status;
    pthread_mutex_lock(&on->lock);
    on->limit = bytes;
    pthread_mutex_unlock(&on->lock);
    return VL_OK;
}

const vl_allocator_ops *vl_pool_ops(void) {
    static const vl_allocator_ops ops = {
        .struct_size = sizeof ops,
        .abi_version = VL_ALLOCATOR_ABI_VERSION,
        .name = "pool",
        .create = create,
        .destroy = destroy,
        .allocate = allocate,
        .deallocate = deallocate,
        .capabilities = VL_CAP_ALIGN | VL_CAP_CACHE | VL_CAP_RELEASE | VL_CAP_STATS | VL_CAP_LIMIT |
                        VL_CAP_CHECKS_FREE | VL_CAP_STREAMS | VL_CAP_RECORD | VL_CAP_RECORD_LATE |
                        VL_CAP_CAPTURE | VL_CAP_THREADS | VL_CAP_MULTI_DEVICE,
        .zero_result = VL_ZERO_NULL,
        .base_alignment = SPAN_UNIT,
        .max_alignment = GRANULE,
        .growth_step = LARGEST_SURPLUS,
        .release = release,
        .record = record,
        .stats = stats,
        .reset_peaks = reset_peaks};
    return &ops;
}
