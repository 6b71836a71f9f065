/* For a subject that declares `current_device`: the suite does what its caller would have to. */
#include "current_device.h"

#include "base/text.h"
#include "conformance/framework/device.h"
#include "conformance/framework/subject.h"

#include <cuda.h>

static vl_allocator_ops inner;
static _Atomic int created_on;

typedef struct contexts {
    void *callers, *subjects;
} contexts;

static bool exists(int device) {
    int present = 0;
    return device == 0 || (device > 0 && !EXEMPT(cuDeviceGetCount(&present)) && device < present);
}

static contexts enter(int device) {
    void *callers = current_context();
    if (callers || device != 0) use_device(device); /* with no context, device 0 is current */
    return (contexts){callers, current_context()};
}

/* A subject that has switched device must still be seen to have, even if it was to the caller's. */
static void leave(const contexts *were) {
    if (were->callers == were->subjects) return;
    use_context(current_context() == were->subjects ? were->callers : were->subjects);
}

#define WITH_DEVICE(device) __attribute__((cleanup(leave))) const contexts were = enter(device)

static vl_status create_there(const vl_allocator_config *config, void **self, vl_error *error) {
    WITH_DEVICE(created_on = config->device);
    return inner.create(config, self, error);
}

static void destroy_there(void *self) {
    WITH_DEVICE(created_on);
    inner.destroy(self);
}

static vl_status allocate_there(void *self, const vl_request *request, vl_block *block,
                                vl_error *error) {
    if (!exists(request->device)) return vl_invalid(error, "there is no such device");
    WITH_DEVICE(request->device);
    return inner.allocate(self, request, block, error);
}

static vl_status deallocate_there(void *self, const vl_request *request, const vl_block *block,
                                  vl_error *error) {
    WITH_DEVICE(request->device);
    return inner.deallocate(self, request, block, error);
}

static vl_status release_there(void *self, uint64_t *released_bytes, vl_error *error) {
    WITH_DEVICE(created_on);
    return inner.release(self, released_bytes, error);
}

static vl_status record_there(void *self, const vl_request *request, const vl_block *block,
                              void *stream, vl_error *error) {
    WITH_DEVICE(request->device);
    return inner.record(self, request, block, stream, error);
}

void switch_devices_for(vl_allocator_ops *ops) {
    inner = *ops;
    ops->create = create_there;
    ops->destroy = destroy_there;
    ops->allocate = allocate_there;
    ops->deallocate = deallocate_there;
    if (ops->release) ops->release = release_there;
    if (ops->record) ops->record = record_there;
}
