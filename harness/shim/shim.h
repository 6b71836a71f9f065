/* The front: a libcuda.so.1 that stands before the real driver, or before the device model. It
 * turns calls into events and resources; the core decides. Rows of core/calls.def call these. */
#ifndef VL_SHIM_H
#define VL_SHIM_H

#include "base/util.h"
#include "core/gate.h"
#include "core/ledger.h"

#include <cuda.h>

/* cuda.h points these names at newer versions, and we intercept the old ones too. */
#undef cuCtxDestroy
#undef cuCtxPopCurrent
#undef cuCtxPushCurrent
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuEventDestroy
#undef cuGetProcAddress
#undef cuGraphAddNode
#undef cuGraphInstantiate
#undef cuMemHostRegister
#undef cuMemcpy3DBatchAsync
#undef cuMemcpyBatchAsync
#undef cuStreamDestroy

#if CUDA_VERSION < 13030
typedef void (*CUgraphRecaptureCallback)(void); /* the shim only passes it on */
#endif

/* What the shim calls for its own needs, beside the intercepted calls. */
// clang-format off
#define SHIM_HELPERS(X) \
    X(cuCtxGetCurrent) \
    X(cuDeviceGetCount) \
    X(cuDeviceGetUuid_v2) \
    X(cuDevicePrimaryCtxGetState) \
    X(cuStreamGetCtx) \
    X(cuStreamIsCapturing) \
    X(cuStreamGetCaptureInfo_v3) \
    X(cuMemPoolGetAttribute) \
    X(cuArrayGetMemoryRequirements) \
    X(cuMipmappedArrayGetMemoryRequirements) \
    X(cuDeviceGetGraphMemAttribute) \
    X(cuThreadExchangeStreamCaptureMode) \
    X(cuStreamWaitValue32_v2) \
    X(cuMemHostGetDevicePointer_v2)
// clang-format on

/* The driver underneath. An entry is NULL where the driver is older than the call. */
typedef struct shim_driver {
#define VL_SYMBOL(symbol, per_thread, point, parameters, ...) CUresult(*symbol) parameters;
#include "core/calls.def"
#undef VL_SYMBOL
#define HELPER(symbol) __typeof__(symbol) *(symbol);
    SHIM_HELPERS(HELPER)
#undef HELPER
    void (*expect_free)(uint64_t address); /* only the model has this */
} shim_driver;

extern shim_driver driver;
#define REAL(symbol) __typeof__(driver.symbol) real

/* start.c */
extern _Atomic bool shim_started;
/* False, after saying why on stderr, when the library was loaded outside a session. */
bool shim_start(void);
CUresult shim_init(vl_event *event, REAL(cuInit), unsigned flags);
void shim_learn_devices(void);

/* controls.c */
struct vl_model_controls;
void shim_start_controls(const struct vl_model_controls *model);

/* wrappers.c */
CUresult shim_redirect(CUresult result, const char *name, int version, void **function);

/* contexts.c */
/* Passes the gate; returns the error to fail with, or CUDA_SUCCESS to go on. */
CUresult shim_admit(vl_event *event);
int shim_current_device(void); /* -1 with no context */
/* This thread had one when it last asked, and has made no call since that could take it away. */
extern VL_THREAD_LOCAL bool shim_has_context;
uint64_t shim_current_context(void);
/* -1 when the driver cannot say. */
int shim_stream_device(CUstream stream);
CUresult shim_total_memory(CUresult result, size_t *bytes, CUdevice device);
CUresult shim_memory_info(vl_event *event, REAL(cuMemGetInfo_v2), size_t *free_bytes,
                          size_t *total);
CUresult shim_retain_primary(vl_event *event, REAL(cuDevicePrimaryCtxRetain), CUcontext *context,
                             CUdevice device);
CUresult shim_release_primary(CUresult (*real)(CUdevice), CUdevice device);
CUresult shim_reset_primary(vl_event *event, CUresult (*real)(CUdevice), CUdevice device);
CUresult shim_note_context(vl_event *event, CUresult result, CUcontext *context);
CUresult shim_destroy_context(vl_event *event, CUresult (*real)(CUcontext), CUcontext context);

/* blocks.c */
/* The gate and the limit, for event->bytes of `kind`; then shim_commit() must follow a success. */
CUresult shim_prepare(vl_event *event, vl_kind kind, vl_resource *resource);
/* Returns the call's result. If the driver succeeded and this fails, undo the driver's work. */
CUresult shim_commit(vl_event *event, vl_resource *resource, CUresult result, uint64_t key);
CUresult shim_allocate(vl_event *event, REAL(cuMemAlloc_v2), CUdeviceptr *address);
CUresult shim_allocate_pitched(vl_event *event, REAL(cuMemAllocPitch_v2), CUdeviceptr *address,
                               size_t *pitch, size_t width, size_t height, unsigned element_bytes);
CUresult shim_allocate_managed(vl_event *event, REAL(cuMemAllocManaged), CUdeviceptr *address);
/* Enters something that carries no charge. */
CUresult shim_note_made(vl_event *event, vl_kind kind, uint64_t key);
/* These two go around a call that gives back event->handle. */
CUresult shim_begin_free(vl_event *event, vl_kind kind, vl_resource *resource);
CUresult shim_end_free(vl_event *event, vl_kind kind, const vl_resource *resource, CUresult result);

/* arrays.c */
CUresult shim_create_array(vl_event *event, REAL(cuArrayCreate_v2), CUarray *array,
                           const CUDA_ARRAY_DESCRIPTOR *shape);
CUresult shim_create_array_3d(vl_event *event, REAL(cuArray3DCreate_v2), CUarray *array,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape);
CUresult shim_create_mipmap(vl_event *event, REAL(cuMipmappedArrayCreate), CUmipmappedArray *array,
                            const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels);

/* pools.c */
CUresult shim_allocate_async(vl_event *event, REAL(cuMemAllocAsync), CUdeviceptr *address);
CUresult shim_allocate_from_pool(vl_event *event, REAL(cuMemAllocFromPoolAsync),
                                 CUdeviceptr *address, CUmemoryPool pool);
CUresult shim_create_pool(vl_event *event, REAL(cuMemPoolCreate), CUmemoryPool *pool,
                          const CUmemPoolProps *properties);
CUresult shim_destroy_pool(vl_event *event, REAL(cuMemPoolDestroy), CUmemoryPool pool);
CUresult shim_note_pool(CUresult result, const CUmemoryPool *pool, const CUmemLocation *location,
                        CUmemAllocationType type);
CUresult shim_note_device_pool(CUresult result, const CUmemoryPool *pool, CUdevice device);
CUresult shim_after_pool_switch(CUresult result);
/* Pools give memory back at a synchronisation, so their charges are read again. */
CUresult shim_after_sync(CUresult result);
void shim_pool_block_freed(const vl_event *event, const vl_resource *block);
void shim_trim_pools(int device);
void shim_forget_pools(void);

/* graphs.c */
CUresult shim_note_capture(CUresult result);
bool shim_is_capturing(CUstream stream);
/* Even a query of a pool breaks a graph capture that is under way, so the shim's own calls go
 * between these two. */
CUstreamCaptureMode shim_begin_own_calls(void);
void shim_end_own_calls(CUstreamCaptureMode mode);
CUresult shim_note_graph_memory(CUresult result);
CUresult shim_launch_graph(vl_event *event, REAL(cuGraphLaunch), CUgraphExec executable,
                           CUstream stream);
void shim_refresh_graph_charges(void);
void shim_trim_graph_memory(int device);
void shim_forget_graph_memory(void);

/* graph_blocks.c. `address` is null for a free. */
CUresult shim_note_captured_block(const vl_event *event, CUresult result,
                                  const CUdeviceptr *address);
CUresult shim_note_allocation_node(CUresult result, CUgraph graph,
                                   const CUDA_MEM_ALLOC_NODE_PARAMS *settings);
CUresult shim_note_free_node(CUresult result, CUgraph graph, CUdeviceptr address);
CUresult shim_note_node(CUresult result, CUgraph graph, const CUgraphNodeParams *settings);
CUresult shim_note_instance(CUresult result, const CUgraphExec *executable, CUgraph graph);
CUresult shim_note_launch(const vl_event *event, CUresult result, CUgraphExec executable);
/* Before a graph or an executable is destroyed, since its handle may then be given out again. */
void shim_forget_graph(const void *owner);

/* bad_pointers.c */
void shim_check_pointers(const vl_event *event, CUresult result);
CUresult shim_check_batch(const vl_event *event, CUresult result, const CUdeviceptr *to,
                          const CUdeviceptr *from, size_t count);

/* pending_work.c. Returns what the call is to return. */
CUresult shim_delay_work(const vl_event *event, CUresult result);

/* endings.c */
void shim_watch_endings(void);

/* virtual_memory.c */
CUresult shim_create_physical(vl_event *event, REAL(cuMemCreate),
                              CUmemGenericAllocationHandle *handle,
                              const CUmemAllocationProp *properties, unsigned long long flags);
CUresult shim_retain_handle(CUresult result, const CUmemGenericAllocationHandle *handle,
                            const void *address);
CUresult shim_note_import(CUresult result, const CUmemGenericAllocationHandle *handle);
CUresult shim_note_mapping(vl_event *event, CUresult result);
CUresult shim_unmap(vl_event *event, REAL(cuMemUnmap));
CUresult shim_note_access(const vl_event *event, CUresult result, const CUmemAccessDesc *access,
                          size_t count);

/* locations.c. Both give -1 for the host's memory. */
int16_t shim_location_device(const CUmemLocation *location);
int16_t shim_pool_device(const CUmemLocation *location, CUmemAllocationType type);

/* unknown_versions.c: for a function that cuGetProcAddress found and that has no wrapper. */
void shim_watch_unknown_version(const char *name, int version, void **function);

static inline CUstream shim_event_stream(const vl_event *event) {
    return (CUstream)(uintptr_t)event->stream;
}

#endif
