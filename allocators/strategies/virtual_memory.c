#include <vramlab/virtual_memory.h>

#include "support/chunks.h"
#include "support/mappings.h"

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    if (config->source.ops)
        return vl_report(error, VL_ERR_UNSUPPORTED, "this allocator takes no source");
    VL_TRY(
        vl_create_with(vl_make_auto_growth, VL_MEMORY_DEVICE, VL_OF_GROWTH, config, self, error));
    const vl_status status = vl_use_mappings(*self, true, error);
    if (status != VL_OK) vl_chunks_destroy(*self);
    return status;
}

static void destroy(void *self) {
    vl_allocator mappings = ((vl_base *)self)->meter.source;
    vl_chunks_destroy(self);
    vl_allocator_destroy(&mappings);
}

const vl_allocator_ops *vl_virtual_memory_ops(void) {
    static const vl_allocator_ops ops = {VL_CHUNKS_TABLE,
                                         .name = "virtual_memory",
                                         .create = create,
                                         .destroy = destroy,
                                         .allocate = vl_chunks_allocate,
                                         .capabilities = VL_CHUNKS_CAPABILITIES,
                                         .growth_step = (size_t)2 << 20,
                                         .contract = "vmm"};
    return &ops;
}
