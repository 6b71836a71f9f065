#include "tensors.h"

#include "base/util.h"
#include "block_list.h"
#include "gate.h"
#include "labels.h"
#include "process.h"
#include "scope.h"
#include "shortfall.h"

#include <errno.h>

/* A handler may make a flag or a message while it has the error in hand. A retry takes more. */
enum { MOST_BLAMED = 1000, KEPT_PER_RETRIED_BYTE = 16 };

/* These are under the process's lock. */
static vl_table tensors;
static bool has_stopped;
static unsigned blamed_count;

static _Atomic uint64_t bytes_on[VL_MAX_DEVICES], kept_errors;

static VL_THREAD_LOCAL vl_event request;
static VL_THREAD_LOCAL bool is_awaited, is_starved;
static VL_THREAD_LOCAL uint64_t thread_bytes, blamed_bytes;
static VL_THREAD_LOCAL vl_kept_by_error blamed;

void vl_tensor_forget_all(void) { vl_table_destroy(&tensors); }

bool vl_tensor_is_counting(void) { return !has_stopped; }

/* Once counting has stopped, what a tensor is can no longer change. */
const vl_table *vl_tensor_table(void) {
    static const vl_table none;
    return has_stopped ? &none : &tensors;
}

bool vl_tensor_is_awaited(void) { return is_awaited; }

bool vl_tensor_is_being_served(void) { return is_awaited || is_starved; }

void vl_tensor_starve(bool begin) {
    is_starved = begin;
    vl_gate_starve(begin);
}

bool vl_tensor_admit(uint64_t bytes, int device, uint64_t stream) {
    request = (vl_event){.call = VL_CALL_TENSOR,
                         .point = VL_POINT_TENSOR,
                         .bytes = bytes,
                         .stream = stream,
                         .device = (int16_t)device};
    vl_shortfall_begin();
    int error = vl_gate_enter(&request);
    if (!error && !vl_scopes_admit_tensor(bytes, device)) {
        error = VL_CUDA_OUT_OF_MEMORY;
        request.cause = VL_CAUSE_LIMIT;
    }
    if (error) vl_gate_leave(&request, error);
    is_awaited = !error;
    return is_awaited;
}

static void count_held(const vl_resource *tensor, int direction) {
    vl_count_held(tensor, direction);
    if (tensor->device >= 0 && tensor->device < VL_MAX_DEVICES)
        bytes_on[tensor->device] += (uint64_t)direction * tensor->bytes;
}

uint64_t vl_tensor_bytes_on(int device) { return bytes_on[device]; }

bool vl_tensor_is_any_live(void) { return tensors.count; }

static void enter(vl_resource *tensor) {
    vl_tally *tally = vl_self.tally;
    tensor->serial = ++vl_self.serial;
    vl_label_at_birth(tensor);
    if (!vl_table_insert(&tensors, tensor)) vl_session_fail(vl_the_session, ENOMEM);
    count_held(tensor, 1);
    if (vl_self.lists_blocks) vl_block_list_add(tensor, request.stream);
    tally->tensors++;
    tally->peak_tensor_bytes = vl_max(tally->peak_tensor_bytes, tally->held[VL_KIND_TENSOR].bytes);
}

void vl_tensor_granted(uint64_t address) {
    vl_resource tensor = {.kind = VL_KIND_TENSOR,
                          .key = address,
                          .bytes = request.bytes,
                          .parent = request.stream,
                          .origin = request.origin,
                          .device = request.device};
    if (!is_awaited) return;
    is_awaited = false;
    vl_tensor_freed(address); /* one whose free went unseen */
    vl_process_lock();
    if (!has_stopped) enter(&tensor);
    vl_process_unlock();
    thread_bytes += request.bytes;
    request.handle = address;
    vl_gate_leave(&request, 0);
}

void vl_tensor_ran_out(void) {
    if (!is_awaited) return;
    is_awaited = false;
    request.cause = VL_CAUSE_FRAMEWORK;
    vl_gate_leave(&request, VL_CUDA_OUT_OF_MEMORY);
}

void vl_tensor_abandoned(void) { is_awaited = false; }

static void blame(const vl_resource *tensor) {
    blamed.bytes = tensor->bytes;
    blamed_bytes += tensor->bytes;
    blamed.origin = tensor->origin ? tensor->origin->tally->number : 0;
    if (blamed_count++ < MOST_BLAMED)
        vl_capture_append(&vl_self.writer, VL_RECORD_KEPT_BY_ERROR, &blamed, sizeof blamed);
}

void vl_tensor_freed(uint64_t address) {
    vl_event event = {.call = VL_CALL_FREE_TENSOR, .point = VL_POINT_FREE_TENSOR};
    if (!vl_self.joined) return; /* a forked child that drops its parent's tensors */
    vl_process_lock();
    vl_resource *tensor = vl_table_find(&tensors, VL_KIND_TENSOR, address);
    if (tensor && tensor->serial <= blamed.mark) blame(tensor);
    if (tensor && !has_stopped) {
        event.handle = address;
        event.bytes = tensor->bytes;
        event.stream = tensor->parent;
        event.device = tensor->device;
        if (vl_the_session->explains) vl_label_at_death(tensor);
        count_held(tensor, -1);
        if (vl_self.lists_blocks) vl_block_list_remove(tensor);
    }
    if (tensor) vl_table_remove(&tensors, tensor);
    vl_process_unlock();
    if (event.handle && vl_session_records(vl_the_session, event.point)) vl_record_event(&event);
}

uint64_t vl_tensor_mark(void) {
    if (!vl_self.joined) return 0;
    vl_process_lock();
    const uint64_t mark = vl_self.serial;
    vl_process_unlock();
    return mark;
}

uint64_t vl_tensor_thread_bytes(void) { return thread_bytes; }

void vl_tensor_blame_error(uint64_t mark, uint64_t bytes_since) {
    if (blamed_bytes && blamed.bytes_since >= blamed_bytes / KEPT_PER_RETRIED_BYTE) kept_errors++;
    blamed_bytes = 0;
    blamed = (vl_kept_by_error){.mark = mark, .bytes_since = bytes_since};
}

uint64_t vl_tensor_kept_errors(void) { return kept_errors; }

void vl_tensor_stop_counting(void) {
    if (!vl_self.joined) return;
    vl_process_lock();
    has_stopped = true;
    vl_process_unlock();
}

const vl_origin *vl_tensor_largest_since(uint64_t serial) {
    vl_process_lock();
    const vl_origin *origin = vl_table_largest_since(&tensors, serial);
    vl_process_unlock();
    return origin;
}
