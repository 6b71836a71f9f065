/* The host and device entries of the adapter over our facade. */
#include "live_blocks.h"

#include <cuda_runtime_api.h>
#include <vramlab/facade_adapter.h>
#include <vramlab/tensor_adapter.h>

enum { MOST_DEVICES = 64 };

static _Thread_local cudaStream_t current_streams[MOST_DEVICES];

/* -1 if CUDA cannot say. */
static int current_device(void) {
    int device = -1;
    if (cudaGetDevice(&device) == cudaSuccess) return device;
    cudaGetLastError();
    return -1;
}

void *CPURawAlloc(size_t bytes) { return vl_lend_by_address(VL_MEMORY_HOST, 0, bytes, NULL); }
void CPURawDelete(void *block) { vl_take_back_by_address(block); }

void *CUDARawAlloc(size_t bytes, cudaStream_t stream) {
    return vl_lend_by_address(VL_MEMORY_DEVICE, current_device(), bytes, stream);
}

void CUDARawDelete(void *block) { vl_take_back_by_address(block); }

cudaStream_t CUDACurrentStream(void) {
    const int device = current_device();
    return device >= 0 && device < MOST_DEVICES ? current_streams[device] : NULL;
}

vl_status vl_adapter_set_stream(int device, void *stream) {
    if (device < 0 || device >= MOST_DEVICES) return VL_ERR_INVALID;
    current_streams[device] = stream;
    return VL_OK;
}

void RecordStream(void *block, cudaStream_t stream, int device) {
    vl_allocation *lent = vl_find_live_block(block);
    (void)device; /* the block knows its own */
    /* The failure cannot be reported, so the reference is kept: the block is then never reused. */
    if (lent && vl_allocation_record(lent, stream, NULL) == VL_OK) vl_allocation_free(lent, NULL);
}
