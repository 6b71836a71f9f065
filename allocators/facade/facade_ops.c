/* The facade, and each of its places, behind an ops table. */
#include "places.h"

static vl_status allocate_at(void *self, const vl_request *request, vl_block *block,
                             vl_error *error) {
    const vl_site *site = self;
    const vl_place place = {site->base.setup.kind, site->base.setup.device};
    const vl_request placed = {request->bytes, request->alignment, NULL, place.device, place.kind};
    vl_allocation *made = NULL;
    VL_TRY(vl_admit(&site->base, &placed, error));
    if (!request->bytes) return *block = (vl_block){0}, VL_OK;
    VL_TRY(vl_facade_allocate(site->facade, place, request->bytes, request->stream, &made, error));
    *block = (vl_block){made->pointer, made->bytes, (uintptr_t)made};
    return VL_OK;
}

static vl_status deallocate(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    (void)self, (void)request;
    return block->pointer ? vl_allocation_free((vl_allocation *)block->cookie, error) : VL_OK;
}

static vl_status record(void *self, const vl_request *request, const vl_block *block, void *stream,
                        vl_error *error) {
    (void)self, (void)request;
    return block->pointer ? vl_allocation_record((vl_allocation *)block->cookie, stream, error)
                          : VL_OK;
}

static vl_status release_at(void *self, uint64_t *released_bytes, vl_error *error) {
    return vl_release(((vl_site *)self)->ordinary, released_bytes, error);
}

vl_allocator_ops vl_view_of(const vl_site *site) {
    const vl_allocator_ops *below = site->ordinary.ops;
    const unsigned passed_on = VL_CAP_CACHE | VL_CAP_STREAMS | VL_CAP_RECORD | VL_CAP_RECORD_LATE;
    return (vl_allocator_ops){VL_TABLE_HEAD,
                              .name = "place",
                              .destroy = vl_destroy_stateless,
                              .allocate = allocate_at,
                              .deallocate = deallocate,
                              .capabilities =
                                  (below->capabilities & passed_on) | VL_CAP_RELEASE |
                                  VL_CAP_STATS | VL_CAP_THREADS |
                                  (site->base.setup.kind == VL_MEMORY_PINNED ? VL_CAP_PINNED : 0),
                              .base_alignment = vl_min(vl_base_alignment(below), VL_UNIT),
                              .growth_step = below->growth_step,
                              .oom_wait_ms = below->oom_wait_ms,
                              .release = release_at,
                              .record = record,
                              .stats = vl_base_stats,
                              .reset_peaks = vl_base_reset_peaks};
}

static vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    vl_site *site = NULL;
    VL_TRY(vl_find_site(self, (vl_place){request->kind, request->device}, &site, error));
    return allocate_at(site, request, block, error);
}

static vl_status release(void *self, uint64_t *released_bytes, vl_error *error) {
    vl_facade *facade = self;
    vl_status result = VL_OK;
    *released_bytes = 0;
    for (vl_site *site = facade->sites; site < facade->sites + facade->site_count; site++) {
        uint64_t bytes = 0;
        const vl_status status = release_at(site, &bytes, error);
        if (status != VL_OK) result = status;
        *released_bytes += bytes;
    }
    return result;
}

static vl_status stats(void *self, int device, vl_allocator_stats *found) {
    return vl_facade_stats(self, (vl_place){VL_MEMORY_DEVICE, device}, found, NULL);
}

static vl_status reset_peaks(void *self, int device) {
    vl_site *site = NULL;
    VL_TRY(vl_find_site(self, (vl_place){VL_MEMORY_DEVICE, device}, &site, vl_ignored_error()));
    return vl_base_reset_peaks(site, device);
}

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    vl_facade *made = NULL;
    if (config->source.ops)
        return vl_report(error, VL_ERR_UNSUPPORTED, "the facade takes no source");
    VL_TRY(vl_facade_make(&(vl_facade_config){.options = config->options, .host = config->host},
                          config->limit_bytes, &made, error));
    if (made->options.strategy != VL_AUTO_GROWTH || made->options.use_system ||
        !made->options.stream_safe) {
        vl_facade_destroy(made);
        return vl_report(error, VL_ERR_UNSUPPORTED,
                         "these options leave no stream-safe pools; use vl_facade_create(), or the "
                         "strategy by itself");
    }
    made->prepares_graphs = true;
    *self = made;
    return VL_OK;
}

static void destroy(void *self) { vl_facade_destroy(self); }

const vl_allocator_ops *vl_facade_ops(void) {
    static const vl_allocator_ops ops = {VL_TABLE_HEAD,
                                         .name = "facade",
                                         .create = create,
                                         .destroy = destroy,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .capabilities = VL_STREAM_SAFE_CAPABILITIES |
                                                         VL_CAP_CAPTURE | VL_CAP_MULTI_DEVICE,
                                         .growth_step = VL_UNIT,
                                         .oom_wait_ms = 10000,
                                         .contract = "facade",
                                         .release = release,
                                         .record = record,
                                         .stats = stats,
                                         .reset_peaks = reset_peaks};
    return &ops;
}
