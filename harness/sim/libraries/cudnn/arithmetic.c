/* Filling, scaling, combining and reducing tensors. */
#include "cudnn.h"

int cudnnSetTensor(dnn_handle *h, const tensor *yt, void *y, const void *value) {
    ENTER(h);
    REQUIRE(is_tensor(yt) && y && value, BAD_PARAM);
    return SUBMIT(h, WRITES(yt, y));
}

int cudnnScaleTensor(dnn_handle *h, const tensor *yt, void *y, const void *alpha) {
    ENTER(h);
    REQUIRE(is_tensor(yt) && y && alpha, BAD_PARAM);
    return SUBMIT(h, UPDATES(yt, y));
}

#define BLENDING(name)                                                                             \
    int name(dnn_handle *h, const void *alpha, const tensor *xt, const void *x, const void *beta,  \
             const tensor *yt, void *y) {                                                          \
        ENTER(h);                                                                                  \
        REQUIRE(is_tensor(xt) && is_tensor(yt) && alpha && beta && x && y, BAD_PARAM);             \
        return SUBMIT(h, READS(xt, x), BLENDS(yt, y, beta));                                       \
    }

BLENDING(cudnnAddTensor)
BLENDING(cudnnTransformTensor)
BLENDING(cudnnConvolutionBackwardBias)

typedef struct operation {
    int code, type, nan_propagation, wants_indices, index_type;
} operation;

static const char combination_kind, reduction_kind;

DESCRIPTOR(OpTensor, operation, combination_kind)
DESCRIPTOR(ReduceTensor, operation, reduction_kind)

int cudnnSetOpTensorDescriptor(operation *o, int code, int type, int nan_propagation) {
    REQUIRE(vl_object_is(o, &combination_kind), BAD_PARAM);
    *o = (operation){.code = code, .type = type, .nan_propagation = nan_propagation};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetOpTensorDescriptor(const operation *o, int *code, int *type, int *nan_propagation) {
    REQUIRE(vl_object_is(o, &combination_kind) && code && type && nan_propagation, BAD_PARAM);
    *code = o->code, *type = o->type, *nan_propagation = o->nan_propagation;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnOpTensor(dnn_handle *h, const operation *o, const void *a_scale, const tensor *at,
                  const void *a, const void *b_scale, const tensor *bt, const void *b,
                  const void *beta, const tensor *ct, void *c) {
    ENTER(h);
    REQUIRE(vl_object_is(o, &combination_kind) && a_scale && b_scale && beta, BAD_PARAM);
    REQUIRE(is_tensor(at) && is_tensor(bt) && is_tensor(ct) && a && b && c, BAD_PARAM);
    return SUBMIT(h, READS(at, a), READS(bt, b), BLENDS(ct, c, beta));
}

int cudnnSetReduceTensorDescriptor(operation *o, int code, int type, int nan_propagation,
                                   int wants_indices, int index_type) {
    REQUIRE(vl_object_is(o, &reduction_kind), BAD_PARAM);
    *o = (operation){code, type, nan_propagation, wants_indices, index_type};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetReduceTensorDescriptor(const operation *o, int *code, int *type, int *nan_propagation,
                                   int *wants_indices, int *index_type) {
    REQUIRE(vl_object_is(o, &reduction_kind), BAD_PARAM);
    GIVE(code, o->code);
    GIVE(type, o->type);
    GIVE(nan_propagation, o->nan_propagation);
    GIVE(wants_indices, o->wants_indices);
    GIVE(index_type, o->index_type);
    return CUDNN_STATUS_SUCCESS;
}

static uint64_t index_bytes(const operation *o) { return o->wants_indices ? sizeof(int32_t) : 0; }

int cudnnGetReductionIndicesSize(dnn_handle *h, const operation *o, const tensor *source,
                                 const tensor *result, size_t *bytes) {
    ENTER(h);
    REQUIRE(vl_object_is(o, &reduction_kind) && is_tensor(source) && is_tensor(result) && bytes,
            BAD_PARAM);
    *bytes = element_count(result) * index_bytes(o);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetReductionWorkspaceSize(dnn_handle *h, const operation *o, const tensor *source,
                                   const tensor *result, size_t *bytes) {
    const int status = cudnnGetReductionIndicesSize(h, o, source, result, bytes);
    if (!status) *bytes = element_count(source) * (type_bytes(o->type) + index_bytes(o));
    return status;
}

int cudnnReduceTensor(dnn_handle *h, const operation *o, void *indices, size_t indices_size,
                      void *workspace, size_t workspace_size, const void *alpha, const tensor *at,
                      const void *a, const void *beta, const tensor *ct, void *c) {
    size_t needed = 0;
    const int status = cudnnGetReductionIndicesSize(h, o, at, ct, &needed);
    if (status) return status;
    REQUIRE(alpha && beta && a && c && indices_size >= needed, BAD_PARAM);
    return SUBMIT(h, READS(at, a), BLENDS(ct, c, beta), SPACE(VL_WRITES, indices, needed),
                  SPACE(VL_WRITES, workspace, workspace_size));
}
