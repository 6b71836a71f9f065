#include "interfaces/control_table.h"

#include <dlfcn.h>
#include <stdio.h>

static const vl_controls *find_controls(void) {
    __typeof__(&vl_shim_controls) get = (__typeof__(get))dlsym(RTLD_DEFAULT, "vl_shim_controls");
    return get ? get() : NULL;
}

static vl_status report(vl_error *error, vl_status status, int native, const char *message) {
    if (!error) return status;
    error->native = native;
    snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

static vl_status outside_a_run(vl_error *error) {
    return report(error, VL_ERR_STATE, 0, VL_OUTSIDE_A_RUN);
}

static vl_status find_model(const vl_model_controls **model, vl_error *error) {
    const vl_controls *controls = find_controls();
    if (!controls) return outside_a_run(error);
    *model = controls->model;
    return *model ? VL_OK
                  : report(error, VL_ERR_UNSUPPORTED, 0,
                           "only the simulator can do this: use --backend sim");
}

bool vl_kernels_run(void) {
    const vl_controls *controls = find_controls();
    return !controls || !controls->model;
}

vl_status vl_hold_stream(void *stream, vl_hold **hold, vl_error *error) {
    const vl_controls *controls = find_controls();
    vl_error unused;
    return controls ? controls->hold_stream(stream, hold, error ? error : &unused)
                    : outside_a_run(error);
}

void vl_release_hold(vl_hold *hold) {
    const vl_controls *controls = find_controls();
    if (controls && hold) controls->release_hold(hold);
}

vl_status vl_pause_at(const char *point, vl_pause **pause, vl_error *error) {
    const vl_controls *controls = find_controls();
    vl_error unused;
    return controls ? controls->pause_at(point, pause, error ? error : &unused)
                    : outside_a_run(error);
}

bool vl_wait_until_paused(vl_pause *pause, unsigned milliseconds) {
    const vl_controls *controls = find_controls();
    return controls && pause && controls->wait_until_paused(pause, milliseconds);
}

void vl_resume(vl_pause *pause) {
    const vl_controls *controls = find_controls();
    if (controls && pause) controls->resume(pause);
}

vl_status vl_queue_work(void *stream, const vl_range *ranges, size_t count, vl_error *error) {
    const vl_model_controls *model = NULL;
    vl_status status = find_model(&model, error);
    int native = status == VL_OK ? model->queue_work(stream, ranges, count) : 0;
    if (!native) return status;
    return report(error, VL_ERR_INVALID, native,
                  "the stream is not a live one, or a range is not wholly in live memory");
}

vl_status vl_set_placement(vl_placement placement, vl_error *error) {
    const vl_model_controls *model = NULL;
    if ((unsigned)placement > VL_PLACE_BARELY_ALIGNED)
        return report(error, VL_ERR_INVALID, 0, "there is no such placement");
    vl_status status = find_model(&model, error);
    if (status == VL_OK) model->set_placement(placement);
    return status;
}

vl_status vl_recycle_stream_handles(bool recycle, vl_error *error) {
    const vl_model_controls *model = NULL;
    vl_status status = find_model(&model, error);
    if (status == VL_OK) model->recycle_stream_handles(recycle);
    return status;
}

vl_status vl_set_compute_capability(int major, int minor, vl_error *error) {
    const vl_model_controls *model = NULL;
    if (major < 1 || major > 99 || minor < 0 || minor > 9)
        return report(error, VL_ERR_INVALID, 0, "a compute capability runs from 1.0 to 99.9");
    vl_status status = find_model(&model, error);
    if (status == VL_OK) model->set_compute_capability(10 * major + minor);
    return status;
}
