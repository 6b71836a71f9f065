#include "instance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vramlab/direct.h>

vl_error *vl_ignored_error(void) {
    static _Thread_local vl_error ignored;
    return &ignored;
}

static void *with_malloc(void *context, size_t bytes) { return (void)context, malloc(bytes); }
static void with_free(void *context, void *pointer) { (void)context, free(pointer); }

vl_host_allocator vl_host_or_malloc(vl_host_allocator host) {
    return host.allocate ? host : (vl_host_allocator){with_malloc, with_free, NULL};
}

void *vl_new_record(vl_host_allocator host, size_t bytes, vl_error *error) {
    void *record = host.allocate(host.context, bytes);
    if (record) return memset(record, 0, bytes);
    vl_report(error, VL_ERR_OOM, "the host has no memory for the allocator's own records");
    return NULL;
}

void vl_free_record(vl_host_allocator host, void *record) {
    if (record) host.deallocate(host.context, record);
}

static void exchange_mode(vl_visit *visit) {
    if (cudaThreadExchangeStreamCaptureMode(&visit->mode) != cudaSuccess) cudaGetLastError();
}

vl_status vl_begin_visit(int device, vl_visit *visit, vl_error *error) {
    *visit = (vl_visit){cudaStreamCaptureModeRelaxed, device, device};
    const cudaError_t native = device < 0 ? cudaSuccess : cudaGetDevice(&visit->caller_device);
    if (native != cudaSuccess) return vl_report_cuda(error, native, "cudaGetDevice");
    if (visit->caller_device != device) VL_TRY(vl_switch_device(device, error));
    exchange_mode(visit);
    return VL_OK;
}

void vl_end_visit(vl_visit *visit) {
    exchange_mode(visit);
    if (visit->caller_device != visit->device)
        vl_switch_device(visit->caller_device, vl_ignored_error());
}

vl_status vl_capture_of(void *stream, uint64_t *capture, vl_error *error) {
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    unsigned long long id = 0;
    *capture = 0;
    /* The default stream cannot capture, and asking it is an error while another does. */
    if (!stream || stream == cudaStreamLegacy) return VL_OK;
    const cudaError_t native =
        cudaStreamGetCaptureInfo(stream, &status, &id, NULL, NULL, NULL, NULL);
    if (native != cudaSuccess) return vl_report_cuda(error, native, "cudaStreamGetCaptureInfo");
    if (status == cudaStreamCaptureStatusInvalidated)
        return vl_report(error, VL_ERR_STATE, "the stream's capture has been invalidated; end it");
    if (status == cudaStreamCaptureStatusActive) *capture = id;
    return VL_OK;
}

vl_status vl_device_memory(int device, size_t *free_bytes, size_t *total, vl_error *error) {
    vl_visit visit;
    VL_TRY(vl_begin_visit(device, &visit, error));
    const cudaError_t native = cudaMemGetInfo(free_bytes, total);
    const vl_status status =
        native == cudaSuccess ? VL_OK : vl_report_cuda(error, native, "cudaMemGetInfo");
    vl_end_visit(&visit);
    return status;
}

void vl_gauge_add(vl_gauge *gauge, uint64_t bytes) {
    const uint64_t now = gauge->now += bytes;
    uint64_t peak = gauge->peak;
    while (peak < now && !atomic_compare_exchange_weak(&gauge->peak, &peak, now)) continue;
}

static vl_status promise(vl_usage *usage, const vl_request *request, uint64_t bytes,
                         vl_error *error) {
    uint64_t before = usage->promised;
    do {
        if (usage->limit && bytes > usage->limit - before)
            return vl_report(error, VL_ERR_OOM,
                             "out of memory on device %d: %zu bytes requested, %" PRIu64
                             " used, %" PRIu64 " free",
                             request->device, request->bytes, before, usage->limit - before);
    } while (!atomic_compare_exchange_weak(&usage->promised, &before, before + bytes));
    return VL_OK;
}

static void mention_limit(const vl_usage *usage, vl_error *error) {
    const size_t length = strlen(error->message);
    snprintf(error->message + length, sizeof error->message - length, "; %s is %" PRIu64,
             usage->limit_is_option ? "gpu_memory_limit_mb" : "limit_bytes",
             usage->limit_is_option ? usage->limit >> 20 : usage->limit);
}

/* A miss or a release on one stream must not break a capture on another. */
static vl_status ask_source(const vl_meter *meter, const vl_request *request, vl_block *taken,
                            const vl_block *given, vl_error *error) {
    vl_visit visit = {.mode = cudaStreamCaptureModeRelaxed};
    vl_request plain = *request;
    plain.alignment = 0;
    if (request->kind != VL_MEMORY_HOST) exchange_mode(&visit);
    const vl_status status = taken ? vl_allocate(meter->source, &plain, taken, error)
                                   : vl_deallocate(meter->source, &plain, given, error);
    if (request->kind != VL_MEMORY_HOST) exchange_mode(&visit);
    return status;
}

static vl_status metered_allocate(void *self, const vl_request *request, vl_block *block,
                                  vl_error *error) {
    vl_meter *meter = self;
    const uint64_t bytes = vl_rounded(request->bytes, meter->granule);
    vl_status status = promise(meter->usage, request, bytes, error);
    if (status == VL_OK && (status = ask_source(meter, request, block, NULL, error)) != VL_OK)
        meter->usage->promised -= bytes;
    if (status == VL_OK) vl_gauge_add(&meter->usage->reserved, bytes);
    if (status == VL_ERR_OOM && meter->usage->limit) mention_limit(meter->usage, error);
    return status;
}

static vl_status metered_deallocate(void *self, const vl_request *request, const vl_block *block,
                                    vl_error *error) {
    vl_meter *meter = self;
    const uint64_t bytes = vl_rounded(request->bytes, meter->granule);
    const vl_status status = ask_source(meter, request, NULL, block, error);
    meter->usage->reserved.now -= bytes;
    meter->usage->promised -= bytes;
    return status;
}

vl_allocator vl_metered(vl_meter *meter) {
#define METERED                                                                                    \
    VL_TABLE_HEAD, .allocate = metered_allocate, .deallocate = metered_deallocate,                 \
        .capabilities = VL_CAP_THREADS
    static const vl_allocator_ops aligned = {METERED}, unaligned = {METERED, .base_alignment = 1};
    return (vl_allocator){vl_base_alignment(meter->source.ops) < VL_UNIT ? &unaligned : &aligned,
                          meter};
}

static vl_status read_config(const vl_allocator_config *config, vl_memory_kind kind, unsigned parts,
                             vl_setup *setup, vl_error *error) {
    *setup = (vl_setup){
        .host = vl_host_or_malloc(config->host),
        .kind = kind,
        .device = config->device,
        .source = config->source.ops ? config->source : (vl_allocator){vl_direct_ops(), NULL},
        .source_waits = !config->source.ops || config->source.ops == vl_direct_ops(),
        .limit = config->limit_bytes};
    if (config->device < 0)
        return vl_report(error, VL_ERR_NOT_FOUND, "there is no device %d", config->device);
    return vl_read_options(config->options, parts, &setup->options, error);
}

vl_status vl_create_with(vl_status (*make)(const vl_setup *, vl_allocator *, vl_error *),
                         vl_memory_kind kind, unsigned parts, const vl_allocator_config *config,
                         void **self, vl_error *error) {
    vl_setup setup;
    vl_allocator made;
    VL_TRY(read_config(config, kind, parts, &setup, error));
    VL_TRY(make(&setup, &made, error));
    *self = made.self;
    return VL_OK;
}

void vl_start_base(vl_base *base, const vl_setup *setup) {
    base->setup = *setup;
    base->usage.limit = setup->limit;
    base->meter = (vl_meter){setup->source, &base->usage, vl_max(setup->granule, 1)};
}

void *vl_new_instance(const vl_setup *setup, size_t bytes, vl_error *error) {
    vl_base *made = vl_new_record(setup->host, bytes, error);
    if (made) vl_start_base(made, setup);
    return made;
}

vl_setup vl_inner_setup(vl_base *base) {
    vl_setup inner = base->setup;
    inner.source = vl_metered(&base->meter);
    inner.limit = 0;
    if (base->usage.limit) inner.enclosing = &base->usage;
    return inner;
}

vl_status vl_admit(const vl_base *base, const vl_request *request, vl_error *error) {
    if (request->kind != base->setup.kind)
        return vl_report(error, VL_ERR_UNSUPPORTED, "this kind of memory is not served");
    if (request->kind == VL_MEMORY_DEVICE && request->device != base->setup.device)
        return vl_report(error, VL_ERR_INVALID, "this allocator serves device %d, not device %d",
                         base->setup.device, request->device);
    if (request->alignment > VL_UNIT)
        return vl_report(error, VL_ERR_UNSUPPORTED,
                         "blocks are aligned to %zu bytes, not %zu; vl_aligned_create() gives more",
                         VL_UNIT, request->alignment);
    if (request->bytes > VL_LARGEST_REQUEST)
        return vl_report(error, VL_ERR_OOM, "no memory holds %zu bytes", request->bytes);
    return VL_OK;
}

vl_status vl_base_stats(void *self, int device, vl_allocator_stats *stats) {
    const vl_base *base = self;
    const vl_usage *usage = &base->usage;
    const bool served = base->setup.kind != VL_MEMORY_DEVICE || device == base->setup.device;
    *stats = served ? (vl_allocator_stats){usage->in_use.now, usage->reserved.now,
                                           usage->in_use.peak, usage->reserved.peak}
                    : (vl_allocator_stats){0};
    return VL_OK;
}

vl_status vl_base_reset_peaks(void *self, int device) {
    vl_base *base = self;
    if (base->setup.kind == VL_MEMORY_DEVICE && device != base->setup.device) return VL_OK;
    base->usage.in_use.peak = base->usage.in_use.now;
    base->usage.reserved.peak = base->usage.reserved.now;
    return VL_OK;
}
