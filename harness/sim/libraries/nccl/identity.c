/* NCCL's version and statuses. */
#include "nccl.h"

static const char *_Atomic last_error = "";

int fail(int status, const char *message) {
    last_error = message;
    return status;
}

int status_of(CUresult result) {
    if (result == CUDA_SUCCESS) return ncclSuccess;
    return fail(ncclUnhandledCudaError, result == CUDA_ERROR_OUT_OF_MEMORY
                                            ? "Cuda failure 2 'out of memory'"
                                            : "Cuda failure");
}

const char *ncclGetErrorString(int status) {
    static const char *const texts[] = {"no error",
                                        "unhandled cuda error",
                                        "unhandled system error",
                                        "internal error",
                                        "invalid argument",
                                        "invalid usage",
                                        "remote process exited or there was a network error",
                                        "NCCL operation in progress"};
    return (size_t)status < VL_COUNT(texts) ? texts[status] : "unknown result code";
}

const char *ncclGetLastError(const communicator *comm) {
    (void)comm;
    return last_error;
}

const char *pncclGetErrorString(int status) { return ncclGetErrorString(status); }
const char *pncclGetLastError(const communicator *comm) { return ncclGetLastError(comm); }

EXPORTS("{,p}ncclGetVersion")
int get_version(const routine *r, int *code) {
    (void)r;
    REQUIRE(code, ncclInvalidArgument, "the version's pointer is null");
    const vl_version version = vl_library_version("nccl.h", "NCCL_MAJOR", "NCCL_MINOR",
                                                  "NCCL_PATCH", (vl_version){2, 28, 9});
    *code = version.major * 10000 + version.minor * 100 + version.patch;
    return ncclSuccess;
}
