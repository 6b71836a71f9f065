/* Starting and unloading, the current device, and the last error. */
#include "runtime.h"

#include "core/cuda_errors.h"
#include "sim/error_text.h"

static pthread_once_t started = PTHREAD_ONCE_INIT;
static _Atomic int start_error;
static int device_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUcontext _Atomic primaries[VL_MAX_DEVICES];
static _Atomic bool retained[VL_MAX_DEVICES], any_reset;

static VL_THREAD_LOCAL cudaError_t last_error;
static VL_THREAD_LOCAL int thread_device, per_thread_depth;

void vl_use_per_thread_stream(int change) { per_thread_depth += change; }
bool uses_per_thread_stream(void) { return per_thread_depth > 0; }
CUstream meant(cudaStream_t stream) {
    return !stream && per_thread_depth ? CU_STREAM_PER_THREAD : stream;
}

cudaError_t finish(int error) {
    if (error && error != cudaErrorNotReady) last_error = (cudaError_t)error;
    return (cudaError_t)error;
}

int vl_runtime_unimplemented(const char *name) { return (int)finish(vl_model_unimplemented(name)); }

static void unload(void) { start_error = cudaErrorCudartUnloading; }

/* The real runtime registers its exit handler now too, so it is gone for the destructors of statics
 * that were built earlier. */
static void start_once(void) {
    CUresult result = cuInit(0);
    start_error = (int)(result ? result : cuDeviceGetCount(&device_count));
    atexit(unload);
}

int start_runtime(void) {
    pthread_once(&started, start_once);
    return start_error;
}

int primary_context(int device, CUcontext *context) {
    CUresult result = CUDA_SUCCESS;
    REQUIRE(device >= 0 && device < device_count, InvalidDevice);
    if (!retained[device]) {
        pthread_mutex_lock(&lock);
        if (!retained[device] && !(result = cuDevicePrimaryCtxRetain(context, device))) {
            primaries[device] = *context;
            retained[device] = true;
        }
        pthread_mutex_unlock(&lock);
    }
    *context = primaries[device];
    /* As NVIDIA's runtime answers when a reset has not mended a sticky error. */
    const bool is_broken =
        result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED;
    return is_broken ? cudaErrorDevicesUnavailable : (int)result;
}

static int set_device(int device) {
    CUcontext context = NULL;
    TRY(primary_context(device, &context));
    TRY(cuCtxSetCurrent(context));
    thread_device = device;
    return 0;
}

static int device_with_primary(CUcontext context) {
    for (int device = 0; device < device_count; device++) {
        if (context && primaries[device] == context) return device;
    }
    return -1;
}

int bind_context(void) {
    CUcontext current = NULL;
    TRY(start_runtime());
    TRY(cuCtxGetCurrent(&current));
    if (!current) return set_device(thread_device);
    int device = any_reset ? device_with_primary(current) : -1;
    return device < 0 ? 0 : primary_context(device, &current);
}

static int get_device(int *device) {
    CUcontext current = NULL;
    REQUIRE(device, InvalidValue);
    CUresult result = cuCtxGetDevice(device);
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return (int)result;
    cuCtxGetCurrent(&current);
    *device = device_with_primary(current) < 0 ? thread_device : device_with_primary(current);
    return 0;
}

static int reset_device(void) {
    int device = 0;
    TRY(get_device(&device));
    TRY(cuDevicePrimaryCtxReset(device));
    any_reset = true;
    retained[device] = false;
    return 0;
}

static int set_flags(unsigned flags) {
    int device = 0;
    TRY(get_device(&device));
    return (int)cuDevicePrimaryCtxSetFlags(device, flags);
}

static int init_device(int device, unsigned device_flags, unsigned flags) {
    CUcontext context = NULL;
    TRY(primary_context(device, &context));
    return flags & cudaInitDeviceFlagsAreValid
               ? (int)cuDevicePrimaryCtxSetFlags(device, device_flags)
               : 0;
}

static int set_peer_access(int peer, unsigned flags, bool enabled) {
    CUcontext context = NULL;
    TRY(primary_context(peer, &context));
    return (int)(enabled ? cuCtxEnablePeerAccess(context, flags) : cuCtxDisablePeerAccess(context));
}

WITH_DRIVER(cudaGetDevice, (int *device), get_device(device))
WITH_DRIVER(cudaSetDevice, (int device), set_device(device))
WITH_DRIVER(cudaInitDevice, (int device, unsigned device_flags, unsigned flags),
            init_device(device, device_flags, flags))
WITH_DRIVER(cudaDeviceReset, (void), reset_device())
WITH_DRIVER(cudaSetDeviceFlags, (unsigned flags), set_flags(flags))
WITH_CONTEXT(cudaGetDeviceFlags, (unsigned *flags), cuCtxGetFlags(flags))
WITH_CONTEXT(cudaDeviceSynchronize, (void), cuCtxSynchronize())
WITH_CONTEXT(cudaDeviceGetLimit, (size_t *value, enum cudaLimit limit),
             cuCtxGetLimit(value, (CUlimit)limit))
WITH_CONTEXT(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value),
             cuCtxSetLimit((CUlimit)limit, value))
WITH_DRIVER(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
            cuDeviceCanAccessPeer(can, device, peer))
WITH_CONTEXT(cudaDeviceEnablePeerAccess, (int peer, unsigned flags),
             set_peer_access(peer, flags, true))
WITH_CONTEXT(cudaDeviceDisablePeerAccess, (int peer), set_peer_access(peer, 0, false))
WITH_DRIVER(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int device),
            cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device))
WITH_DRIVER(cudaDeviceGetPCIBusId, (char *text, int size, int device),
            cuDeviceGetPCIBusId(text, size, device))
WITH_DRIVER(cudaDeviceGetByPCIBusId, (int *device, const char *text),
            cuDeviceGetByPCIBusId(device, text))

/* With no profiler attached, these do nothing on hardware either. */
WITH_CONTEXT(cudaProfilerStart, (void), 0)
WITH_CONTEXT(cudaProfilerStop, (void), 0)

cudaError_t cudaGetDeviceCount(int *count) {
    if (!count) return finish(cudaErrorInvalidValue);
    int error = start_runtime();
    *count = error ? 0 : device_count;
    return finish(error);
}

cudaError_t cudaDriverGetVersion(int *version) { return finish((int)cuDriverGetVersion(version)); }

cudaError_t cudaRuntimeGetVersion(int *version) {
    if (version) *version = RUNTIME_VERSION;
    return finish(version ? 0 : cudaErrorInvalidValue);
}

cudaError_t cudaPeekAtLastError(void) {
    return start_error == cudaErrorCudartUnloading ? cudaErrorCudartUnloading : last_error;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error) {
    const char *name = vl_runtime_error_name((int)error);
    return name ? name : "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
    return vl_error_text((int)error, cudaGetErrorName(error));
}

static int find_entry_point(const char *name, void **function, unsigned version,
                            unsigned long long flags,
                            enum cudaDriverEntryPointQueryResult *status) {
    CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SUCCESS;
    if (!flags && per_thread_depth) flags = cudaEnablePerThreadDefaultStream;
    TRY(cuGetProcAddress(name, function, (int)version, flags, &found));
    if (status) *status = (enum cudaDriverEntryPointQueryResult)found;
    return 0;
}

WITH_DRIVER(cudaGetDriverEntryPointByVersion,
            (const char *name, void **function, unsigned version, unsigned long long flags,
             enum cudaDriverEntryPointQueryResult *status),
            find_entry_point(name, function, version, flags, status))
WITH_DRIVER(cudaGetDriverEntryPoint,
            (const char *name, void **function, unsigned long long flags,
             enum cudaDriverEntryPointQueryResult *status),
            find_entry_point(name, function, RUNTIME_MAJOR * 1000, flags, status))
