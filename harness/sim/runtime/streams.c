/* Streams, events and graphs: the runtime's handles are the driver's. */
#include "runtime.h"

WITH_CONTEXT(cudaStreamCreate, (cudaStream_t * stream), cuStreamCreate(stream, 0))
WITH_CONTEXT(cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags),
             cuStreamCreate(stream, flags))
WITH_CONTEXT(cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
             cuStreamCreateWithPriority(stream, flags, priority))
WITH_CONTEXT(cudaStreamDestroy, (cudaStream_t stream), cuStreamDestroy(stream))
WITH_CONTEXT(cudaStreamSynchronize, (cudaStream_t stream), cuStreamSynchronize(meant(stream)))
WITH_CONTEXT(cudaStreamQuery, (cudaStream_t stream), cuStreamQuery(meant(stream)))
WITH_CONTEXT(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
             cuStreamWaitEvent(meant(stream), event, flags))
WITH_CONTEXT(cudaStreamGetFlags, (cudaStream_t stream, unsigned *flags),
             cuStreamGetFlags(meant(stream), flags))
WITH_CONTEXT(cudaStreamGetPriority, (cudaStream_t stream, int *priority),
             cuStreamGetPriority(meant(stream), priority))
WITH_CONTEXT(cudaStreamGetId, (cudaStream_t stream, unsigned long long *id),
             cuStreamGetId(meant(stream), id))
WITH_CONTEXT(cudaStreamGetDevice, (cudaStream_t stream, int *device),
             cuStreamGetDevice(meant(stream), device))
WITH_CONTEXT(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
             cuCtxGetStreamPriorityRange(least, greatest))
WITH_CONTEXT(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t callback, void *argument),
             cuLaunchHostFunc(meant(stream), callback, argument))
WITH_CONTEXT(cudaStreamAddCallback,
             (cudaStream_t stream, cudaStreamCallback_t callback, void *argument, unsigned flags),
             cuStreamAddCallback(meant(stream), (CUstreamCallback)(void *)callback, argument,
                                 flags))

static int open_shared_event(cudaEvent_t *event, cudaIpcEventHandle_t given) {
    CUipcEventHandle handle;
    memcpy(&handle, &given, sizeof handle);
    return (int)cuIpcOpenEventHandle(event, handle);
}

WITH_CONTEXT(cudaEventCreate, (cudaEvent_t * event), cuEventCreate(event, 0))
WITH_CONTEXT(cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags),
             cuEventCreate(event, flags))
WITH_CONTEXT(cudaEventDestroy, (cudaEvent_t event), cuEventDestroy(event))
WITH_CONTEXT(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
             cuEventRecord(event, meant(stream)))
WITH_CONTEXT(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
             cuEventRecordWithFlags(event, meant(stream), flags))
WITH_DRIVER(cudaEventQuery, (cudaEvent_t event), cuEventQuery(event))
WITH_CONTEXT(cudaEventSynchronize, (cudaEvent_t event), cuEventSynchronize(event))
WITH_CONTEXT(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
             cuEventElapsedTime(milliseconds, start, end))
WITH_CONTEXT(cudaIpcGetEventHandle, (cudaIpcEventHandle_t * handle, cudaEvent_t event),
             cuIpcGetEventHandle((CUipcEventHandle *)handle, event))
WITH_CONTEXT(cudaIpcOpenEventHandle, (cudaEvent_t * event, cudaIpcEventHandle_t handle),
             open_shared_event(event, handle))

WITH_CONTEXT(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
             cuStreamBeginCapture(meant(stream), (CUstreamCaptureMode)mode))
WITH_CONTEXT(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
             cuStreamEndCapture(meant(stream), graph))
WITH_CONTEXT(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
             cuStreamIsCapturing(meant(stream), (CUstreamCaptureStatus *)status))
WITH_DRIVER(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode * mode),
            cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode))
WITH_CONTEXT(cudaGraphInstantiate,
             (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
             cuGraphInstantiateWithFlags(executable, graph, flags))
WITH_CONTEXT(cudaGraphInstantiateWithFlags,
             (cudaGraphExec_t * executable, cudaGraph_t graph, unsigned long long flags),
             cuGraphInstantiateWithFlags(executable, graph, flags))
WITH_CONTEXT(cudaGraphUpload, (cudaGraphExec_t executable, cudaStream_t stream),
             cuGraphUpload(executable, meant(stream)))
WITH_CONTEXT(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
             cuGraphLaunch(executable, meant(stream)))
WITH_CONTEXT(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
             cuGraphGetNodes(graph, nodes, count))
WITH_CONTEXT(cudaGraphDestroy, (cudaGraph_t graph), cuGraphDestroy(graph))
WITH_CONTEXT(cudaGraphExecDestroy, (cudaGraphExec_t executable), cuGraphExecDestroy(executable))
WITH_DRIVER(cudaUserObjectCreate,
            (cudaUserObject_t * object, void *argument, cudaHostFn_t destructor,
             unsigned references, unsigned flags),
            cuUserObjectCreate(object, argument, destructor, references, flags))
WITH_DRIVER(cudaUserObjectRetain, (cudaUserObject_t object, unsigned count),
            cuUserObjectRetain(object, count))
WITH_DRIVER(cudaUserObjectRelease, (cudaUserObject_t object, unsigned count),
            cuUserObjectRelease(object, count))
WITH_DRIVER(cudaGraphRetainUserObject,
            (cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags),
            cuGraphRetainUserObject(graph, object, count, flags))
WITH_DRIVER(cudaDeviceGraphMemTrim, (int device), cuDeviceGraphMemTrim(device))
WITH_DRIVER(cudaDeviceSetGraphMemAttribute,
            (int device, enum cudaGraphMemAttributeType attribute, void *value),
            cuDeviceSetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value))
WITH_DRIVER(cudaDeviceGetGraphMemAttribute,
            (int device, enum cudaGraphMemAttributeType attribute, void *value),
            cuDeviceGetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value))
WITH_CONTEXT(cudaStreamSetAttribute,
             (cudaStream_t stream, cudaStreamAttrID which, const cudaStreamAttrValue *value),
             cuStreamSetAttribute(meant(stream), (CUstreamAttrID)which,
                                  (const CUstreamAttrValue *)value))
WITH_CONTEXT(cudaStreamGetAttribute,
             (cudaStream_t stream, cudaStreamAttrID which, cudaStreamAttrValue *value),
             cuStreamGetAttribute(meant(stream), (CUstreamAttrID)which, (CUstreamAttrValue *)value))
WITH_CONTEXT(cudaCtxResetPersistingL2Cache, (void), cuCtxResetPersistingL2Cache())
