/* Building each place's stack of allocators from the options. */
#include "places.h"

#include "support/mappings.h"

#include <vramlab/direct.h>
#include <vramlab/retry.h>

enum { HOST_SITE, PINNED_SITE, FIRST_DEVICE_SITE };

static const char *place_name(vl_memory_kind kind) {
    return kind == VL_MEMORY_DEVICE   ? "a device"
           : kind == VL_MEMORY_PINNED ? "pinned memory"
                                      : "the host";
}

vl_status vl_find_site(vl_facade *facade, vl_place place, vl_site **found, vl_error *error) {
    if (place.kind == VL_MEMORY_HOST) return *found = &facade->sites[HOST_SITE], VL_OK;
    if (place.kind == VL_MEMORY_PINNED && facade->device_count)
        return *found = &facade->sites[PINNED_SITE], VL_OK;
    if (place.kind == VL_MEMORY_DEVICE && place.device >= 0 && place.device < facade->device_count)
        return *found = &facade->sites[FIRST_DEVICE_SITE + place.device], VL_OK;
    if (place.kind == VL_MEMORY_DEVICE)
        vl_report(error, VL_ERR_NOT_FOUND, "there is no device %d: this process sees %d",
                  place.device, facade->device_count);
    else if (place.kind == VL_MEMORY_PINNED)
        vl_report(error, VL_ERR_NOT_FOUND, "there is no pinned memory without a GPU");
    else
        vl_report(error, VL_ERR_NOT_FOUND, "there is no kind of memory %d", (int)place.kind);
    return VL_ERR_NOT_FOUND;
}

static vl_status count_devices(int *count, vl_error *error) {
    const cudaError_t native = cudaGetDeviceCount(count);
    if (native == cudaSuccess) return VL_OK;
    *count = 0;
    const vl_status status = vl_report_cuda(vl_is_no_gpu(native) ? vl_ignored_error() : error,
                                            native, "cudaGetDeviceCount");
    return vl_is_no_gpu(native) ? VL_OK : status;
}

static vl_status make_device_strategy(vl_site *site, vl_error *error) {
    const vl_options *options = &site->base.setup.options;
    const bool grows = options->strategy == VL_AUTO_GROWTH;
    /* A device that cannot map memory, or will not say, grows by cudaMalloc. */
    if (grows && options->use_mappings &&
        vl_use_mappings(&site->base, !options->stream_safe, vl_ignored_error()) == VL_ERR_OOM)
        return *error = *vl_ignored_error(), VL_ERR_OOM;
    const vl_setup setup = vl_inner_setup(&site->base);
    if (options->strategy == VL_NAIVE_BEST_FIT)
        return vl_make_arena(&setup, &site->strategy, error);
    if (!grows) return vl_make_thread_local(&setup, &site->strategy, error);
    return (options->stream_safe ? vl_make_stream_safe
                                 : vl_make_auto_growth)(&setup, &site->strategy, error);
}

static vl_status build_stack(vl_site *site, vl_error *error) {
    const vl_setup setup = vl_inner_setup(&site->base);
    site->ordinary = setup.source;
    if (setup.options.use_system) return VL_OK;
    VL_TRY(setup.kind == VL_MEMORY_DEVICE ? make_device_strategy(site, error)
                                          : vl_make_arena(&setup, &site->strategy, error));
    site->ordinary = site->strategy;
    if (setup.kind != VL_MEMORY_DEVICE || !setup.options.retry_ms) return VL_OK;
    const vl_allocator_config config = {
        .host = setup.host, .source = site->strategy, .limit_bytes = site->base.usage.limit};
    VL_TRY(vl_retry_create(&config, setup.options.retry_ms, &site->retry, error));
    site->ordinary = site->retry;
    return VL_OK;
}

static void start_site(vl_facade *facade, size_t index, uint64_t limit_bytes) {
    static const vl_memory_kind kinds[] = {VL_MEMORY_HOST, VL_MEMORY_PINNED, VL_MEMORY_DEVICE};
    const uint64_t option = facade->options.limit;
    const bool by_option = option && (!limit_bytes || option <= limit_bytes);
    const bool is_device = index >= FIRST_DEVICE_SITE;
    vl_site *site = &facade->sites[index];
    vl_start_base(&site->base, &(vl_setup){.host = facade->host,
                                           .kind = kinds[vl_min(index, FIRST_DEVICE_SITE)],
                                           .device = is_device ? (int)index - FIRST_DEVICE_SITE : 0,
                                           .source = {vl_direct_ops(), NULL},
                                           .source_waits = true,
                                           .limit = !is_device  ? 0
                                                    : by_option ? option
                                                                : limit_bytes,
                                           .options = facade->options});
    site->base.usage.limit_is_option = by_option;
    site->facade = facade;
    site->graph_meter = site->base.meter;
}

static vl_status plug_in(vl_facade *facade, const vl_facade_plug *plug, vl_error *error) {
    vl_site *site = NULL;
    VL_TRY(vl_find_site(facade, plug->place, &site, error));
    if (!plug->allocator.ops || !(plug->allocator.ops->capabilities & VL_CAP_THREADS))
        return vl_report(error, VL_ERR_INVALID,
                         "the allocator plugged in for %s%s does not declare threads",
                         plug->for_graphs ? "the graphs of " : "", place_name(plug->place.kind));
    *(plug->for_graphs ? &site->graph_meter.source : &site->ordinary) = plug->allocator;
    return VL_OK;
}

static vl_status build_sites(vl_facade *facade, const vl_facade_config *config, vl_error *error) {
    for (size_t i = 0; i < config->plug_count; i++)
        VL_TRY(plug_in(facade, &config->plugs[i], error));
    for (vl_site *site = facade->sites; site < facade->sites + facade->site_count; site++) {
        if (!site->ordinary.ops) VL_TRY(build_stack(site, error));
        site->view = vl_view_of(site);
    }
    return VL_OK;
}

vl_status vl_facade_make(const vl_facade_config *config, uint64_t limit_bytes, vl_facade **made,
                         vl_error *error) {
    vl_facade head = {.host = vl_host_or_malloc(config->host),
                      .graphs_lock = PTHREAD_MUTEX_INITIALIZER};
    VL_TRY(vl_read_options(config->options, VL_OF_ANY, &head.options, error));
    VL_TRY(count_devices(&head.device_count, error));
    head.site_count = FIRST_DEVICE_SITE + (size_t)head.device_count;
    vl_facade *facade =
        vl_new_record(head.host, sizeof head + head.site_count * sizeof(vl_site), error);
    if (!facade) return VL_ERR_OOM;
    *facade = head;
    for (size_t i = 0; i < facade->site_count; i++) start_site(facade, i, limit_bytes);
    const vl_status status = build_sites(facade, config, error);
    if (status == VL_OK)
        *made = facade;
    else
        vl_facade_destroy(facade);
    return status;
}

vl_status vl_facade_create(const vl_facade_config *config, vl_facade **made, vl_error *error) {
    return vl_facade_make(config ? config : &(vl_facade_config){0}, 0, made, VL_OR_IGNORED(error));
}

void vl_facade_destroy(vl_facade *facade) {
    if (!facade) return;
    vl_remove_all_graphs(facade);
    for (vl_site *site = facade->sites; site < facade->sites + facade->site_count; site++) {
        vl_allocator_destroy(&site->retry);
        vl_allocator_destroy(&site->strategy);
        vl_allocator_destroy(&site->base.meter.source);
    }
    pthread_mutex_destroy(&facade->graphs_lock);
    vl_free_record(facade->host, facade);
}

vl_status vl_facade_instance(vl_facade **instance, vl_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static vl_facade *_Atomic shared;
    vl_status status = VL_OK;
    if (!shared) {
        vl_facade *made = NULL;
        pthread_mutex_lock(&lock);
        if (!shared && (status = vl_facade_create(NULL, &made, error)) == VL_OK) shared = made;
        pthread_mutex_unlock(&lock);
    }
    if (status == VL_OK) *instance = shared;
    return status;
}
