/* Functions whose arguments changed between CUDA 12 and 13. The headers are 13's, so the symbols
 * are named here and not by the C names. */
#include "runtime.h"

EXPORT(LATEST(cudaMemAdvise, "_v2"), advise,
       (const void *pointer, size_t bytes, CUmem_advise advice, CUmemLocation location),
       cuMemAdvise(address_of(pointer), bytes, advice, location))
EXPORT(LATEST(cudaMemPrefetchAsync, "_v2"), prefetch,
       (const void *pointer, size_t bytes, CUmemLocation location, unsigned flags, CUstream stream),
       cuMemPrefetchAsync(address_of(pointer), bytes, location, flags, meant(stream)))
EXPORT(LATEST(cudaStreamGetCaptureInfo, "_v3"), capture_info,
       (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
        const CUgraphNode **after, const CUgraphEdgeData **edges, size_t *count),
       cuStreamGetCaptureInfo(meant(stream), status, id, graph, after, edges, count))

#if RUNTIME_MAJOR == 12
static CUmemLocation location_of(int device) {
    return (CUmemLocation){.type = device == cudaCpuDeviceId ? CU_MEM_LOCATION_TYPE_HOST
                                                             : CU_MEM_LOCATION_TYPE_DEVICE,
                           .id = device};
}

static CUstream per_thread(CUstream stream) { return stream ? stream : CU_STREAM_PER_THREAD; }

EXPORT("cudaMemAdvise", advise_for_device,
       (const void *pointer, size_t bytes, CUmem_advise advice, int device),
       cuMemAdvise(address_of(pointer), bytes, advice, location_of(device)))
EXPORT("cudaMemPrefetchAsync", prefetch_to_device,
       (const void *pointer, size_t bytes, int device, CUstream stream),
       cuMemPrefetchAsync(address_of(pointer), bytes, location_of(device), 0, meant(stream)))
EXPORT("cudaStreamGetCaptureInfo", capture_status,
       (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id),
       cuStreamGetCaptureInfo(meant(stream), status, id, NULL, NULL, NULL, NULL))
EXPORT("cudaStreamGetCaptureInfo_v2", capture_info_without_edges,
       (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
        const CUgraphNode **after, size_t *count),
       cuStreamGetCaptureInfo(meant(stream), status, id, graph, after, NULL, count))
EXPORT("cudaStreamGetCaptureInfo_v2_ptsz", per_thread_capture_info,
       (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
        const CUgraphNode **after, size_t *count),
       cuStreamGetCaptureInfo(per_thread(stream), status, id, graph, after, NULL, count))
EXPORT("cudaEventElapsedTime_v2", elapsed_time, (float *milliseconds, CUevent start, CUevent end),
       cuEventElapsedTime(milliseconds, start, end))
EXPORT("cudaThreadSynchronize", synchronize, (void), cuCtxSynchronize())
#endif
