/* The model's end of <vramlab/control.h>. */
#include "interfaces/control_table.h"
#include "view.h"

const vl_model_watcher *watcher;

static CUresult hold(CUstream handle, void **token) {
    ENTER_STREAM(handle);
    TRY(forbid_if_capturing(stream));
    *token = NEW(bool);
    return submit(stream, &(work){.kind = WORK_HOLD, .argument = *token}, false);
}

static int hold_stream(void *handle, void **token) { return (int)hold(handle, token); }

static void release_hold(void *token) {
    model_lock();
    *(bool *)token = true;
    run_ready_work();
    model_unlock(NULL);
}

/* With no `when`, it only checks the range. */
static CUresult use_range(stream *on, const vl_range *range, const moment *when) {
    const work shape = {.width = range->bytes, .height = 1, .depth = 1};
    const operand where = {.address = (uintptr_t)range->start, .side = SIDE_DEVICE};
    view used;
    if (!range->bytes) return CUDA_SUCCESS;
    CUresult result = open_view(&used, &where, &shape, on->context->device, range->written);
    if (result == CUDA_SUCCESS && when) {
        memory_use how = {.when = *when,
                          .what = range->written ? "queued work's write" : "queued work's read",
                          .writes = range->written,
                          .moves_data = true};
        note_view_access(&used, &shape, how, &on->after);
    }
    close_view(&used);
    return result;
}

static CUresult queue(CUstream handle, const vl_range *ranges, size_t count) {
    ENTER_STREAM(handle);
    if (stream->capture) return (CUresult)vl_model_unimplemented("vl_queue_work during a capture");
    for (size_t i = 0; i < count; i++) TRY(use_range(stream, &ranges[i], NULL));
    const moment when = mark_stream(stream);
    for (size_t i = 0; i < count; i++) use_range(stream, &ranges[i], &when);
    return CUDA_SUCCESS;
}

static int queue_work(void *handle, const vl_range *ranges, size_t count) {
    return (int)queue(handle, ranges, count);
}

static void set_placement(vl_placement chosen) {
    model_lock();
    placement = chosen;
    model_unlock(NULL);
}

static void recycle_stream_handles(bool recycle) {
    model_lock();
    recycles_stream_handles = recycle;
    model_unlock(NULL);
}

static void set_compute_capability(int capability) {
    model_lock();
    machine.compute_capability = capability;
    model_unlock(NULL);
}

static void keep_spare_mappings(void) {
    model_lock();
    keeps_spare_mappings = true;
    model_unlock(NULL);
}

static void watch(const vl_model_watcher *chosen) {
    model_lock();
    watcher = chosen;
    model_unlock(NULL);
}

void note_race(const char *message) {
    host->race(message);
    if (watcher) watcher->race(message);
}

const vl_model_controls model_controls = {
    hold_stream,   release_hold,           queue_work,
    set_placement, recycle_stream_handles, set_compute_capability,
    watch,         set_attribute,          keep_spare_mappings};
