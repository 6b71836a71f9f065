#include <vramlab/arena.h>

#include "support/chunks.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define HOST_UNIT ((size_t)4 << 10)
#define PINNED_UNIT ((size_t)64 << 10)

enum { FILL_BYTE = 0xEF };

static size_t share_of(uint64_t bytes, double fraction) {
    return (size_t)((double)bytes * fraction);
}

static vl_status usable_bytes(const vl_chunks *self, size_t *usable, vl_error *error) {
    const vl_usage *usage = self->base.usage.limit ? &self->base.usage : self->base.setup.enclosing;
    size_t total = 0;
    VL_TRY(vl_device_memory(self->base.setup.device, usable, &total, error));
    if (usage) *usable = vl_min(*usable, usage->limit - usage->promised);
    *usable -= *usable / 20;
    return VL_OK;
}

static vl_status check_option(const char *name, uint64_t bytes, size_t usable, vl_error *error) {
    if (bytes <= usable) return VL_OK;
    return vl_report(error, VL_ERR_OOM, "%s is %" PRIu64 ", but only %zu MiB are usable; lower it",
                     name, bytes >> 20, usable >> 20);
}

static vl_status device_chunk_size(vl_chunks *self, size_t *bytes, vl_error *error) {
    const vl_options *options = &self->base.setup.options;
    size_t usable = 0;
    VL_TRY(usable_bytes(self, &usable, error));
    const size_t share = share_of(usable, options->device_fraction) / self->unit * self->unit;
    const size_t first = options->first_device_chunk ? options->first_device_chunk : share;
    const size_t later = options->later_device_chunk ? options->later_device_chunk : share;
    if (self->largest_cached == SIZE_MAX) {
        VL_TRY(check_option("initial_gpu_memory_in_mb", first, usable, error));
        VL_TRY(check_option("reallocate_gpu_memory_in_mb", later, usable, error));
        self->largest_cached = vl_max(first, later);
    }
    *bytes = self->has_grown ? later : first;
    return VL_OK;
}

static vl_status host_chunk_size(vl_chunks *self, size_t *bytes, vl_error *error) {
    const vl_options *options = &self->base.setup.options;
    const uint64_t ram = options->host_memory
                             ? options->host_memory
                             : (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const size_t size =
        self->base.setup.kind == VL_MEMORY_PINNED
            ? share_of(ram, options->pinned_fraction) / 256
            : vl_min(share_of(ram, options->host_fraction) / 32, options->host_chunk);
    (void)error;
    *bytes = self->largest_cached = size / self->unit * self->unit;
    return VL_OK;
}

vl_status vl_make_arena(const vl_setup *setup, vl_allocator *made, vl_error *error) {
    vl_chunks *self = NULL;
    VL_TRY(vl_chunks_create(setup, &self, error));
    *made = (vl_allocator){vl_arena_ops(), self};
    self->chunk_size = device_chunk_size;
    if (setup->kind == VL_MEMORY_DEVICE) return VL_OK;
    made->ops = setup->kind == VL_MEMORY_PINNED ? vl_pinned_arena_ops() : vl_host_arena_ops();
    self->unit = setup->kind == VL_MEMORY_PINNED ? PINNED_UNIT : HOST_UNIT;
    self->chunk_size = host_chunk_size;
    return VL_OK;
}

/* It has ended on return, since the block's user may be any stream. */
static vl_status fill_on_device(const vl_request *request, void *pointer, vl_error *error) {
    vl_visit visit;
    VL_TRY(vl_begin_visit(request->device, &visit, error));
    cudaError_t native = cudaMemsetAsync(pointer, FILL_BYTE, request->bytes, request->stream);
    if (native == cudaSuccess) native = cudaStreamSynchronize(request->stream);
    const vl_status status =
        native == cudaSuccess ? VL_OK : vl_report_cuda(error, native, "filling a block");
    vl_end_visit(&visit);
    return status;
}

static vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    const vl_chunks *arena = self;
    vl_block made;
    vl_status status = VL_OK;
    VL_TRY(vl_chunks_allocate(self, request, &made, error));
    if (arena->base.setup.options.fill && made.pointer) {
        if (request->kind == VL_MEMORY_DEVICE)
            status = fill_on_device(request, made.pointer, error);
        else
            memset(made.pointer, FILL_BYTE, request->bytes);
    }
    if (status == VL_OK)
        *block = made;
    else
        vl_chunks_deallocate(self, request, &made, vl_ignored_error());
    return status;
}

static vl_status create_on_device(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(vl_make_arena, VL_MEMORY_DEVICE, VL_OF_DEVICE_ARENA, config, self, error);
}

static vl_status create_pinned(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(vl_make_arena, VL_MEMORY_PINNED, VL_OF_PINNED_ARENA, config, self, error);
}

static vl_status create_on_host(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(vl_make_arena, VL_MEMORY_HOST, VL_OF_HOST_ARENA, config, self, error);
}

#define ARENA_TABLE VL_CHUNKS_TABLE, .destroy = vl_chunks_destroy, .allocate = allocate

const vl_allocator_ops *vl_arena_ops(void) {
    static const vl_allocator_ops ops = {ARENA_TABLE,
                                         .name = "arena",
                                         .create = create_on_device,
                                         .capabilities = VL_CHUNKS_CAPABILITIES,
                                         .growth_step = VL_ARENA_STEP,
                                         .contract = "arena"};
    return &ops;
}

const vl_allocator_ops *vl_pinned_arena_ops(void) {
    static const vl_allocator_ops ops = {
        ARENA_TABLE, .name = "pinned_arena", .create = create_pinned,
        .capabilities = VL_CHUNKS_CAPABILITIES | VL_CAP_PINNED, .growth_step = VL_HOST_STEP};
    return &ops;
}

const vl_allocator_ops *vl_host_arena_ops(void) {
    static const vl_allocator_ops ops = {
        ARENA_TABLE, .name = "host_arena", .create = create_on_host,
        .capabilities = VL_CHUNKS_CAPABILITIES, .growth_step = VL_HOST_STEP};
    return &ops;
}
