/* What only an adapter can do: pinned blocks, and recording a block's use on a stream. */
#include "state.h"

static vl_status need_adapter(const vl_dispatcher *self, vl_error *error) {
    VL_TRY(need_cuda(self, error));
    return self->adapter
               ? VL_OK
               : refuse(error, VL_ERR_UNSUPPORTED, "this needs an adapter; load one first");
}

vl_status vl_dispatcher_record_stream(vl_dispatcher *self, const vl_tensor_block *block,
                                      void *stream, vl_error *error) {
    VL_TRY(need_adapter(self, error));
    if (!block->pointer) return VL_OK;
    if (block->cookie != MADE_BY_ADAPTER || block->device == VL_HOST_DEVICE)
        return refuse(error, VL_ERR_INVALID, "only the adapter's device blocks can be recorded");
    self->entries.RecordStream(block->pointer, stream, block->device);
    return VL_OK;
}

vl_status vl_dispatcher_allocate_pinned(vl_dispatcher *self, size_t bytes, vl_tensor_block *block,
                                        vl_error *error) {
    vl_tensor_block made = {.bytes = bytes, .device = VL_HOST_DEVICE, .cookie = PINNED_BY_ADAPTER};
    VL_TRY(need_adapter(self, error));
    if (bytes) {
        made.pointer = self->entries.CUDARawHostAlloc(bytes, &made.context, &made.deleter);
        if (!made.pointer || !made.context || !made.deleter) {
            if (made.deleter) self->entries.CUDARawHostDelete(&made.deleter);
            return vl_report(VL_OR_IGNORED(error), VL_ERR_OOM,
                             "the adapter could not pin %zu bytes", bytes);
        }
        retain(self);
    }
    *block = made;
    return VL_OK;
}

static vl_status need_pinned(const vl_dispatcher *self, const vl_tensor_block *block,
                             vl_error *error) {
    VL_TRY(need_adapter(self, error));
    if (!block->pointer || block->cookie == PINNED_BY_ADAPTER) return VL_OK;
    return refuse(error, VL_ERR_INVALID, "this is not one of the adapter's pinned blocks");
}

vl_status vl_dispatcher_free_pinned(vl_dispatcher *self, vl_tensor_block *block, vl_error *error) {
    VL_TRY(need_pinned(self, block, error));
    if (!block->pointer) return VL_OK;
    self->entries.CUDARawHostDelete(&block->deleter);
    *block = (vl_tensor_block){0};
    let_go(self);
    return VL_OK;
}

vl_status vl_dispatcher_record_pinned(vl_dispatcher *self, const vl_tensor_block *block,
                                      void *stream, int device, vl_error *error) {
    VL_TRY(need_pinned(self, block, error));
    if (block->pointer)
        self->entries.CUDARecordHostAlloc(block->pointer, block->context, stream, device);
    return VL_OK;
}

vl_status vl_dispatcher_empty_pinned_cache(vl_dispatcher *self, vl_error *error) {
    VL_TRY(need_adapter(self, error));
    self->entries.CUDAHostAllocatorEmptyCache();
    return VL_OK;
}
