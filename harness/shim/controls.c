/* The shim's end of <vramlab/control.h> and <vramlab/testing.h>. */
#include "shim.h"

#include "base/text.h"
#include "core/cuda_errors.h"
#include "core/pause.h"
#include "core/scope.h"
#include "interfaces/control_table.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_HOLDS = 1024 };

struct vl_hold {
    bool taken;
    void *model_token;
};

static vl_controls controls;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vl_hold holds[MOST_HOLDS];
/* On a GPU, a held stream waits for its counter here to rise. A host callback would do for one
 * stream, but the driver runs all callbacks on one thread. */
static _Alignas(4096) _Atomic uint32_t releases[MOST_HOLDS];

static void release_all(void) {
    for (size_t i = 0; i < MOST_HOLDS; i++) releases[i]++;
}

static CUresult hold_on_gpu(CUstream stream, size_t index) {
    static bool releases_at_exit;
    CUdeviceptr counter = 0;
    if (!driver.cuStreamWaitValue32_v2) return CUDA_ERROR_NOT_SUPPORTED;
    /* Or a test that fails with a hold in place would hang in CUDA's own exit handler. */
    if (!releases_at_exit) releases_at_exit = atexit(release_all) == 0;
    CUresult result = driver.cuMemHostGetDevicePointer_v2(&counter, (void *)&releases[index], 0);
    if (result != CUDA_SUCCESS) {
        driver.cuMemHostRegister_v2((void *)releases, sizeof releases,
                                    CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
        result = driver.cuMemHostGetDevicePointer_v2(&counter, (void *)&releases[index], 0);
    }
    return result ? result
                  : driver.cuStreamWaitValue32_v2(stream, counter, releases[index] + 1,
                                                  CU_STREAM_WAIT_VALUE_GEQ);
}

static vl_status hold_stream(void *stream, vl_hold **hold, vl_error *error) {
    size_t index = 0;
    int result = CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    while (index < MOST_HOLDS && holds[index].taken) index++;
    if (index < MOST_HOLDS) {
        result = controls.model ? controls.model->hold_stream(stream, &holds[index].model_token)
                                : (int)hold_on_gpu(stream, index);
        holds[index].taken = result == CUDA_SUCCESS;
    }
    pthread_mutex_unlock(&lock);
    if (index == MOST_HOLDS)
        return vl_invalid(error, "%d holds exist already; release some", MOST_HOLDS);
    if (result == CUDA_SUCCESS) {
        *hold = &holds[index];
        return VL_OK;
    }
    vl_invalid(error, "the stream cannot be held (%s); CUDA must have started on this thread",
               vl_driver_error_name(result));
    error->native = result;
    return VL_ERR_BACKEND;
}

static void release_hold(vl_hold *hold) {
    pthread_mutex_lock(&lock);
    if (controls.model && hold->taken) controls.model->release_hold(hold->model_token);
    releases[hold - holds]++;
    hold->taken = false;
    pthread_mutex_unlock(&lock);
}

void shim_start_controls(const vl_model_controls *model) {
    controls = (vl_controls){model,           hold_stream,   release_hold,
                             vl_pause_create, vl_pause_wait, vl_pause_end};
}

const vl_controls *vl_shim_controls(void) { return shim_start() ? &controls : NULL; }

const vl_testing *vl_shim_testing(void) {
    static const vl_testing testing = {
        vl_ledger_sum,  vl_ledger_entries,  vl_scope_open,  vl_scope_arm,       vl_scope_set_limit,
        vl_scope_count, vl_scope_find_leak, vl_scope_close, vl_scope_close_all, vl_sweep_function};
    return shim_start() ? &testing : NULL;
}
