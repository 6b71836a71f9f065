/* cuDNN's handle, and what the library says of itself. */
#include "cudnn.h"

#include "interfaces/model_host.h"
#include "sim/libraries/common/routines.h"

/* What a handle of cuDNN 9.19 takes. */
enum { SIDE_STREAMS = 16, TABLE_BYTES = 25344, FLAG_BYTES = 4 };

static const char handle_kind;

bool is_handle(const dnn_handle *h) { return vl_object_is(h, &handle_kind); }

static int take_resources(vl_holdings *held) {
    for (int i = 0; i < SIDE_STREAMS; i++) REQUIRE(!vl_hold_new_stream(held, NULL), INTERNAL_ERROR);
    REQUIRE(!vl_hold_device_memory(held, TABLE_BYTES, NULL) &&
                !vl_hold_device_memory(held, FLAG_BYTES, NULL),
            INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
    REQUIRE(!vl_hold_events(held, 1) && !vl_hold_pinned_memory(held, FLAG_BYTES, NULL),
            INTERNAL_ERROR);

    return CUDNN_STATUS_SUCCESS;
}

int cudnnCreate(dnn_handle **made) {
    REQUIRE(made, BAD_PARAM);
    CUdevice device = 0;
    REQUIRE(!vl_library_bind_context() && !cuCtxGetDevice(&device), NOT_INITIALIZED);
    dnn_handle *h = vl_object_new(&handle_kind, sizeof *h);
    h->device = device;
    const int status = take_resources(&h->held);
    if (status) {
        vl_release_held(&h->held);
        vl_object_free(h);
        return status;
    }
    *made = h;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnDestroy(dnn_handle *h) {
    if (!h) return CUDNN_STATUS_SUCCESS;
    ENTER(h);
    vl_release_held(&h->held);
    vl_object_free(h);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetStream(dnn_handle *h, CUstream stream) {
    ENTER(h);
    h->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetStream(dnn_handle *h, CUstream *stream) {
    ENTER(h);
    REQUIRE(stream, BAD_PARAM);
    *stream = h->stream;
    return CUDNN_STATUS_SUCCESS;
}

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
    int value = 0;
    return vl_model_attribute(&value, (int)attribute, device) ? 0 : value;
}

int submit(const dnn_handle *h, const char *name, const vl_access *accesses, size_t access_count) {
    const vl_library_call call = {.name = name, .accesses = accesses, .access_count = access_count};
    REQUIRE(!vl_library_submit(h->stream, &call), EXECUTION_FAILED_CUDART);
    return CUDNN_STATUS_SUCCESS;
}

vl_version dnn_version(void) {
    return vl_library_version("cudnn_version.h", "CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL",
                              (vl_version){9, 19, 0});
}

size_t cudnnGetVersion(void) {
    const vl_version version = dnn_version();
    return (size_t)version.major * 10000 + (size_t)version.minor * 100 + (size_t)version.patch;
}

size_t cudnnGetCudartVersion(void) { return VL_MODEL_CUDA_VERSION; }
size_t cudnnGetMaxDeviceVersion(void) { return 1210; }

int cudnnGetProperty(int property, int *value) {
    REQUIRE(vl_version_property(dnn_version(), property, value), BAD_PARAM);
    return CUDNN_STATUS_SUCCESS;
}

/* The parts are one file here, so they always agree. */
EXPORTS("cudnn{Graph,Ops,Cnn,Adv}VersionCheck")
int check_version(const routine *r) {
    (void)r;
    return CUDNN_STATUS_SUCCESS;
}

const char *cudnnGetErrorString(int status) {
#define NAME(suffix)                                                                               \
    case CUDNN_STATUS_##suffix: return "CUDNN_STATUS_" #suffix
    switch (status) {
        NAME(SUCCESS);
        NAME(NOT_INITIALIZED);
        NAME(BAD_PARAM);
        NAME(BAD_PARAM_NULL_POINTER);
        NAME(BAD_PARAM_NOT_FINALIZED);
        NAME(BAD_PARAM_ATTRIBUTE_TYPE);
        NAME(NOT_SUPPORTED);
        NAME(INTERNAL_ERROR);
        NAME(INTERNAL_ERROR_HOST_ALLOCATION_FAILED);
        NAME(INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
        NAME(EXECUTION_FAILED);
        NAME(EXECUTION_FAILED_CUDART);
    default: return "CUDNN_UNKNOWN_STATUS";
    }
}

/* The stand-in has nothing to add to a status. */
void cudnnGetLastErrorString(char *message, size_t most) {
    if (message && most) *message = '\0';
}
