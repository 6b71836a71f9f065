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

CUresult cuCtxSetCacheConfig(CUfunc_cache preference) {
    ENTER_CONTEXT();
    REQUIRE(preference <= CU_FUNC_CACHE_PREFER_EQUAL, INVALID_VALUE);
    context->cache_preference = preference;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *preference) {
    ENTER_CONTEXT();
    REQUIRE(preference, INVALID_VALUE);
    *preference = context->cache_preference;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction kernel, CUfunc_cache preference) {
    REQUIRE(kernel, INVALID_HANDLE);
    return preference <= CU_FUNC_CACHE_PREFER_EQUAL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Banks have had one size since Maxwell. */
CUresult cuCtxSetSharedMemConfig(CUsharedconfig banks) {
    ENTER_CONTEXT();
    return banks <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncSetSharedMemConfig(CUfunction kernel, CUsharedconfig banks) {
    REQUIRE(kernel, INVALID_HANDLE);
    return cuCtxSetSharedMemConfig(banks);
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig *banks) {
    ENTER_CONTEXT();
    REQUIRE(banks, INVALID_VALUE);
    *banks = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
    return CUDA_SUCCESS;
}
