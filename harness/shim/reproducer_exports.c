/* What the C files that shrinking writes look up with dlsym(), since they include no header of
 * ours. Users keep those files, so these never change. */
#include "shim.h"

#include "interfaces/control_table.h"

/* Sees each call before and after it. Before, it returns the error to inject, or 0. */
typedef int call_hook(const char *point, bool after, void *stream);

VL_API void vl_aid_hook_calls(call_hook *given);
/* Blocks of device and pinned memory; with `handles`, also events, streams and the like. */
VL_API uint64_t vl_aid_count_held(bool handles);
VL_API void vl_aid_recycle_streams(bool recycle);

static call_hook *_Atomic hook;

static int before_call(const vl_event *event) {
    return hook(vl_point_name(event->point), false, (void *)event->stream);
}

static void after_call(const vl_event *event) {
    if (event->point != VL_POINT_NONE)
        hook(vl_point_name(event->point), true, (void *)event->stream);
}

static bool stay_blocked(void) { return false; }
static void ignore_race(const char *message) { (void)message; }
/* Not every call that takes a stream is intercepted, but the model sees them all. */
static void on_stale_stream(void *stream) { hook("CUDA", true, stream); }

void vl_aid_hook_calls(call_hook *given) {
    static const vl_model_watcher of_model = {stay_blocked, ignore_race, on_stale_stream};
    const vl_controls *controls = vl_shim_controls();
    static const vl_watcher watcher = {before_call, after_call};
    hook = given;
    vl_gate_watch(&watcher);
    if (controls && controls->model) controls->model->watch(&of_model);
}

uint64_t vl_aid_count_held(bool handles) {
    vl_ledger_totals totals = {0};
    if (vl_shim_testing()) vl_shim_testing()->sum(&totals);
    return totals.device_blocks + totals.host_blocks + (handles ? totals.handles : 0);
}

void vl_aid_recycle_streams(bool recycle) {
    const vl_controls *controls = vl_shim_controls();
    if (controls && controls->model) controls->model->recycle_stream_handles(recycle);
}
