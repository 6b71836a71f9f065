#include "pinned_cache.h"

#include "base/util.h"
#include "gate.h"
#include "process.h"
#include "tensors.h"

#include <errno.h>

/* In place of a device, so that their origins are told from those of calls to CUDA. */
enum { PINNED_CACHE = -2 };

static vl_table tensors; /* under the process's lock */
static VL_THREAD_LOCAL vl_event request;
static VL_THREAD_LOCAL bool is_asked;

bool vl_pinned_cache_is_asked(void) { return is_asked; }

void vl_pinned_cache_forget_all(void) { vl_table_destroy(&tensors); }

bool vl_pinned_cache_admit(uint64_t bytes) {
    request = (vl_event){.call = VL_CALL_TENSOR,
                         .point = VL_POINT_HOST_ALLOC,
                         .bytes = bytes,
                         .device = PINNED_CACHE};
    const int error = vl_gate_enter(&request);
    request.device = -1;
    if (error) vl_gate_leave(&request, error);
    return is_asked = !error;
}

void vl_pinned_cache_answered(uint64_t key) {
    vl_resource tensor = {.kind = VL_KIND_PINNED_TENSOR,
                          .key = key,
                          .bytes = request.bytes,
                          .origin = request.origin,
                          .label.role = VL_ROLE_OTHER,
                          .device = -1};
    is_asked = false;
    if (!key) return;
    vl_process_lock();
    if (vl_tensor_is_counting()) {
        tensor.serial = ++vl_self.serial;
        if (!vl_table_insert(&tensors, &tensor)) vl_session_fail(vl_the_session, ENOMEM);
        vl_count_held(&tensor, 1);
    }
    vl_process_unlock();
    /* Readers of a capture take `host.alloc` for a call to CUDA, so only a sweep is told. */
    if (request.match) vl_gate_leave(&request, 0);
}

void vl_pinned_cache_freed(uint64_t key) {
    if (!vl_self.joined) return; /* a forked child that drops its parent's tensors */
    vl_process_lock();
    vl_resource *tensor = vl_table_find(&tensors, VL_KIND_PINNED_TENSOR, key);
    if (tensor && vl_tensor_is_counting()) vl_count_held(tensor, -1);
    if (tensor) vl_table_remove(&tensors, tensor);
    vl_process_unlock();
}
