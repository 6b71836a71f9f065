/* Memory that the program takes through NCCL, or registers with it. */
#include "nccl.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): a registration changes only the speed.

EXPORTS("{,p}ncclMemAlloc")
int allocate_buffer(const routine *r, CUdeviceptr *address, size_t bytes) {
    REQUIRE(address, ncclInvalidArgument, "the address's pointer is null");
    *address = 0;
    TRY(status_of(vl_library_bind_context()));
    return bytes ? status_of(cuMemAlloc(address, vl_round_up(bytes, VL_PAGE_BYTES))) : ncclSuccess;
}

EXPORTS("{,p}ncclMemFree")
int free_buffer(const routine *r, void *address) {
    return status_of(cuMemFree((uintptr_t)address));
}

EXPORTS("{,p}ncclCommRegister")
int register_buffer(const routine *r, communicator *comm, void *buffer, size_t bytes,
                    void **handle) {
    TRY(check_usable(comm));
    REQUIRE(handle, ncclInvalidArgument, "the handle's pointer is null");
    *handle = buffer;
    return ncclSuccess;
}

EXPORTS("{,p}ncclCommWindowRegister")
int register_window(const routine *r, communicator *comm, void *buffer, size_t bytes, void **handle,
                    int flags) {
    return register_buffer(r, comm, buffer, bytes, handle);
}

EXPORTS("{,p}ncclComm{,Window}Deregister")
int deregister_buffer(const routine *r, communicator *comm, void *handle) {
    return check_usable(comm);
}
// NOLINTEND(misc-unused-parameters)
