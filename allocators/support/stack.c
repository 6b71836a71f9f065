#include "instance.h"

vl_status vl_allocator_create(const vl_allocator_ops *ops, const vl_allocator_config *config,
                              vl_allocator *made, vl_error *error) {
    static const char *const no_options[] = {NULL};
    vl_allocator_config whole = config ? *config : (vl_allocator_config){0};
    void *self = NULL;
    if (!ops->create)
        return vl_report(VL_OR_IGNORED(error), VL_ERR_UNSUPPORTED,
                         "this table belongs to one instance, and makes no others");
    whole.struct_size = sizeof whole;
    whole.host = vl_host_or_malloc(whole.host);
    if (!whole.options) whole.options = no_options;
    VL_TRY(ops->create(&whole, &self, VL_OR_IGNORED(error)));
    *made = (vl_allocator){ops, self};
    return VL_OK;
}

void vl_allocator_destroy(vl_allocator *allocator) {
    if (allocator->ops) allocator->ops->destroy(allocator->self);
    *allocator = (vl_allocator){0};
}

static vl_request completed(vl_allocator of, const vl_request *request) {
    vl_request whole = *request;
    if (!whole.alignment) whole.alignment = vl_base_alignment(of.ops);
    return whole;
}

vl_status vl_allocate(vl_allocator from, const vl_request *request, vl_block *block,
                      vl_error *error) {
    const vl_request whole = completed(from, request);
    return from.ops->allocate(from.self, &whole, block, VL_OR_IGNORED(error));
}

vl_status vl_deallocate(vl_allocator to, const vl_request *request, const vl_block *block,
                        vl_error *error) {
    const vl_request whole = completed(to, request);
    return to.ops->deallocate(to.self, &whole, block, VL_OR_IGNORED(error));
}

vl_status vl_record(vl_allocator of, const vl_request *request, const vl_block *block, void *stream,
                    vl_error *error) {
    const vl_request whole = completed(of, request);
    if (!(of.ops->capabilities & VL_CAP_RECORD))
        return vl_report(
            VL_OR_IGNORED(error), VL_ERR_UNSUPPORTED,
            "this allocator does not follow streams; wait for the stream before the free");
    return of.ops->record(of.self, &whole, block, stream, VL_OR_IGNORED(error));
}

vl_status vl_release(vl_allocator of, uint64_t *released_bytes, vl_error *error) {
    uint64_t released = 0;
    const vl_status status = of.ops->capabilities & VL_CAP_RELEASE
                                 ? of.ops->release(of.self, &released, VL_OR_IGNORED(error))
                                 : VL_OK;
    if (released_bytes) *released_bytes = released;
    return status;
}
