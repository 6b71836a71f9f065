/* Settings of streams and caches that change only how fast work runs. */
#include "streams.h"

static bool is_kept(CUstreamAttrID which) {
    return which == CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW;
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID which,
                              const CUstreamAttrValue *value) {
    ENTER_STREAM(handle);
    REQUIRE(value, INVALID_VALUE);
    if (!is_kept(which)) return (CUresult)vl_model_unimplemented("this attribute of a stream");
    stream->cache_window = value->accessPolicyWindow;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID which, CUstreamAttrValue *value) {
    ENTER_STREAM(handle);
    REQUIRE(value, INVALID_VALUE);
    if (!is_kept(which)) return (CUresult)vl_model_unimplemented("this attribute of a stream");
    value->accessPolicyWindow = stream->cache_window;
    return CUDA_SUCCESS;
}

CUresult cuCtxResetPersistingL2Cache(void) {
    ENTER_CONTEXT();
    return CUDA_SUCCESS;
}
