#include <vramlab/auto_growth.h>

#include "support/chunks.h"

static vl_status chunk_size(vl_chunks *self, size_t *bytes, vl_error *error) {
    (void)error;
    *bytes = vl_rounded(self->base.setup.options.chunk_size, VL_UNIT);
    return VL_OK;
}

vl_status vl_make_auto_growth(const vl_setup *setup, vl_allocator *made, vl_error *error) {
    vl_chunks *self = NULL;
    VL_TRY(vl_chunks_create(setup, &self, error));
    self->cuts_from_high_end = true;
    self->frees_when_idle = setup->options.free_idle_chunk;
    self->frees_before_growing = setup->options.free_when_no_cache_hit;
    self->chunk_size = chunk_size;
    *made = (vl_allocator){vl_auto_growth_ops(), self};
    return VL_OK;
}

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    return vl_create_with(vl_make_auto_growth, VL_MEMORY_DEVICE, VL_OF_GROWTH, config, self, error);
}

const vl_allocator_ops *vl_auto_growth_ops(void) {
    static const vl_allocator_ops ops = {VL_CHUNKS_TABLE,
                                         .name = "auto_growth",
                                         .create = create,
                                         .destroy = vl_chunks_destroy,
                                         .allocate = vl_chunks_allocate,
                                         .capabilities = VL_CHUNKS_CAPABILITIES,
                                         .growth_step = VL_UNIT,
                                         .contract = "growth"};
    return &ops;
}
