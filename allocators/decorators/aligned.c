#include <vramlab/aligned.h>

#include "support/instance.h"

#define MOST_ALIGNMENT ((size_t)1 << 30)
/* The source's statistics, limit and checks are of the padded blocks, so they are not ours. */
#define NOT_PASSED_ON (VL_CAP_STATS | VL_CAP_LIMIT | VL_CAP_CHECKS_FREE)

typedef struct aligner {
    vl_allocator_ops ops;
    vl_host_allocator host;
    vl_allocator source;
} aligner;

typedef struct original {
    vl_request request;
    vl_block block;
} original;

static vl_status check_alignment(size_t alignment, vl_error *error) {
    if (!alignment || alignment & (alignment - 1))
        return vl_report(error, VL_ERR_INVALID, "the alignment %zu is not a power of two",
                         alignment);
    if (alignment > MOST_ALIGNMENT)
        return vl_report(error, VL_ERR_UNSUPPORTED, "the alignment %zu is above the most, 1 GiB",
                         alignment);
    return VL_OK;
}

static vl_status allocate(void *instance, const vl_request *request, vl_block *block,
                          vl_error *error) {
    const aligner *self = instance;
    const size_t alignment = vl_max(request->alignment, self->ops.base_alignment);
    VL_TRY(check_alignment(request->alignment, error));
    if (!request->bytes) return *block = (vl_block){0}, VL_OK;
    if (request->bytes > SIZE_MAX - alignment)
        return vl_report(error, VL_ERR_OOM, "no memory holds %zu bytes and their padding",
                         request->bytes);
    original *padded = vl_new_record(self->host, sizeof *padded, error);
    if (!padded) return VL_ERR_OOM;
    padded->request = *request;
    padded->request.bytes += alignment;
    padded->request.alignment = 0;
    const vl_status status = vl_allocate(self->source, &padded->request, &padded->block, error);
    if (status != VL_OK) {
        vl_free_record(self->host, padded);
        return status;
    }
    const size_t offset = -(uintptr_t)padded->block.pointer % alignment;
    *block = (vl_block){(char *)padded->block.pointer + offset, padded->block.bytes - offset,
                        (uintptr_t)padded};
    return VL_OK;
}

static vl_status deallocate(void *instance, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    const aligner *self = instance;
    original *padded = (original *)block->cookie;
    (void)request;
    if (!block->pointer) return VL_OK;
    const vl_status status = vl_deallocate(self->source, &padded->request, &padded->block, error);
    vl_free_record(self->host, padded);
    return status;
}

static vl_status record(void *instance, const vl_request *request, const vl_block *block,
                        void *stream, vl_error *error) {
    const original *padded = (const original *)block->cookie;
    (void)request;
    if (!block->pointer) return VL_OK;
    return vl_record(((aligner *)instance)->source, &padded->request, &padded->block, stream,
                     error);
}

static vl_status release(void *instance, uint64_t *released_bytes, vl_error *error) {
    return vl_release(((aligner *)instance)->source, released_bytes, error);
}

static void destroy(void *instance) { vl_free_record(((aligner *)instance)->host, instance); }

vl_status vl_aligned_create(const vl_allocator_config *config, size_t alignment, vl_allocator *made,
                            vl_error *error) {
    error = VL_OR_IGNORED(error);
    VL_TRY(check_alignment(alignment, error));
    if (!config || !config->source.ops)
        return vl_report(error, VL_ERR_INVALID, "an aligned allocator needs a source");
    const vl_allocator_ops *below = config->source.ops;
    const vl_host_allocator host = vl_host_or_malloc(config->host);
    aligner *self = vl_new_record(host, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    *self =
        (aligner){.host = host,
                  .source = config->source,
                  .ops = {VL_TABLE_HEAD, .name = "aligned", .destroy = destroy,
                          .allocate = allocate, .deallocate = deallocate,
                          .capabilities = (below->capabilities & ~NOT_PASSED_ON) | VL_CAP_ALIGN,
                          .base_alignment = alignment, .max_alignment = MOST_ALIGNMENT,
                          .growth_step = below->growth_step + alignment,
                          .oom_wait_ms = below->oom_wait_ms, .release = release, .record = record}};
    *made = (vl_allocator){&self->ops, self};
    return VL_OK;
}
