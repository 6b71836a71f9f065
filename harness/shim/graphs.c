/* Memory that graphs allocate. The driver reserves it, per device, when a graph is uploaded or
 * launched. A launch cannot be undone, so the graph is uploaded first and the growth charged. */
#include "shim.h"

#include "base/util.h"
#include "core/limit.h"
#include "core/process.h"

/* Most programs never capture, and few graphs allocate. They pay for none of this. */
static _Atomic bool any_capture, any_graph_allocates;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t charged[VL_MAX_DEVICES];

void shim_forget_graph_memory(void) {
    pthread_mutex_init(&lock, NULL);
    for (int device = 0; device < VL_MAX_DEVICES; device++) charged[device] = 0;
}

CUresult shim_note_capture(CUresult result) {
    any_capture = true;
    return result;
}

bool shim_is_capturing(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (any_capture) driver.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUstreamCaptureMode shim_begin_own_calls(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (any_capture) driver.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void shim_end_own_calls(CUstreamCaptureMode mode) {
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED) driver.cuThreadExchangeStreamCaptureMode(&mode);
}

CUresult shim_note_graph_memory(CUresult result) {
    any_graph_allocates = true;
    return result;
}

/* Brings one device's charge in line with the driver; false if the limit refuses the growth. */
static bool follow_driver(vl_event *event, int device) {
    cuuint64_t reserved = charged[device];
    CUstreamCaptureMode mode = shim_begin_own_calls();
    driver.cuDeviceGetGraphMemAttribute(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &reserved);
    shim_end_own_calls(mode);
    if (reserved < charged[device]) {
        vl_limit_refund(device, charged[device] - reserved);
    } else if (reserved > charged[device]) {
        if (!event) return true; /* a launch on another thread is about to pay for it */
        event->device = (int16_t)device;
        event->bytes = reserved - charged[device];
        if (!vl_limit_reserve(event, event->bytes)) return false;
        event->charged = vl_limit_settle(device, event->bytes);
    }
    charged[device] = reserved;
    return true;
}

void shim_refresh_graph_charges(void) {
    if (!any_graph_allocates) return;
    pthread_mutex_lock(&lock);
    for (int device = 0; device < VL_MAX_DEVICES; device++) {
        if (charged[device]) follow_driver(NULL, device);
    }
    pthread_mutex_unlock(&lock);
}

void shim_trim_graph_memory(int device) {
    if (!any_graph_allocates) return;
    driver.cuDeviceGraphMemTrim(device);
    shim_refresh_graph_charges();
}

static bool charge_growth(vl_event *event) {
    bool fits = true;
    pthread_mutex_lock(&lock);
    for (int device = 0; fits && device < VL_MAX_DEVICES && vl_self.devices[device]; device++)
        fits = follow_driver(event, device);
    pthread_mutex_unlock(&lock);
    return fits;
}

CUresult shim_launch_graph(vl_event *event, REAL(cuGraphLaunch), CUgraphExec executable,
                           CUstream stream) {
    CUstream meant = shim_event_stream(event);
    CUresult result = shim_admit(event);
    if (result != CUDA_SUCCESS) return result;
    if (!any_graph_allocates || shim_is_capturing(meant)) return real(executable, stream);
    for (int attempt = 0; attempt < 2; attempt++) {
        /* If the upload fails, so will the launch, with the error that the program expects. */
        if (driver.cuGraphUpload(executable, meant) != CUDA_SUCCESS || charge_growth(event))
            return real(executable, stream);
        driver.cuStreamSynchronize(meant);
        shim_trim_pools(event->device);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}
