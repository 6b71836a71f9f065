/* The legacy descriptors of tensors and filters. */
#include "cudnn.h"

enum { CUDNN_DIM_MAX = 8 };

static const char tensor_kind;

DESCRIPTOR(Tensor, tensor, tensor_kind)
DESCRIPTOR(Filter, tensor, tensor_kind)

bool is_tensor(const tensor *t) { return vl_object_is(t, &tensor_kind) && t->rank; }

/* By cudnnDataType_t. */
static uint64_t type_bits(int type) {
    static const uint16_t bits[] = {32, 64, 16, 8,  32, 8, 8, 8, 8,  16, 64,
                                    8,  8,  8,  32, 8,  4, 4, 4, 32, 64, 128};
    return type >= 0 && type < (int)VL_COUNT(bits) ? bits[type] : 8;
}

uint64_t type_bytes(int type) { return divide_up(type_bits(type), 8); }

uint64_t element_count(const tensor *t) {
    uint64_t count = 1;
    for (int i = 0; i < t->rank; i++) count = vl_multiply(count, (uint64_t)t->dims[i]);
    return count;
}

uint64_t tensor_bytes(const tensor *t) {
    uint64_t span = 1;
    for (int i = 0; i < t->rank; i++)
        span = vl_add(span, vl_multiply((uint64_t)t->dims[i] - 1, (uint64_t)t->strides[i]));
    return divide_up(vl_multiply(span, type_bits(t->type)), 8);
}

bool has_channels_last(const tensor *t) {
    return t->rank > 2 && t->strides[1] == 1 && t->strides[t->rank - 1] >= t->dims[1];
}

vl_access_mode blend_mode(const tensor *t, const void *beta) {
    const bool keeps =
        t->type == CUDNN_DATA_DOUBLE ? *(const double *)beta != 0 : *(const float *)beta != 0;
    return keeps ? VL_UPDATES : VL_WRITES;
}

static int set_shape(tensor *t, int type, int rank, const int *dims) {
    REQUIRE(vl_object_is(t, &tensor_kind) && dims && rank > 0 && type >= 0, BAD_PARAM);
    REQUIRE(rank <= CUDNN_DIM_MAX, NOT_SUPPORTED);
    for (int i = 0; i < rank; i++) REQUIRE(dims[i] > 0, BAD_PARAM);
    *t = (tensor){.type = type, .rank = rank};
    for (int i = 0; i < rank; i++) t->dims[i] = dims[i];
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetTensorNdDescriptor(tensor *t, int type, int rank, const int *dims, const int *strides) {
    REQUIRE(strides, BAD_PARAM);
    const int status = set_shape(t, type, rank, dims);
    for (int i = 0; !status && i < rank; i++) t->strides[i] = strides[i] < 0 ? 0 : strides[i];
    return status;
}

int cudnnSetTensorNdDescriptorEx(tensor *t, int format, int type, int rank, const int *dims) {
    REQUIRE(format >= CUDNN_TENSOR_NCHW && format <= CUDNN_TENSOR_NCHW_VECT_C, BAD_PARAM);
    const int status = set_shape(t, type, rank, dims);
    if (status) return status;
    t->format = format;
    const bool last = format == CUDNN_TENSOR_NHWC && rank > 2;
    uint64_t stride = last ? (uint64_t)dims[1] : 1;
    for (int i = rank - 1; i >= 0; i--) {
        t->strides[i] = last && i == 1 ? 1 : (int64_t)stride;
        if (!last || i != 1) stride = vl_multiply(stride, (uint64_t)dims[i]);
    }
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetTensor4dDescriptor(tensor *t, int format, int type, int n, int c, int h, int w) {
    return cudnnSetTensorNdDescriptorEx(t, format, type, 4, (int[]){n, c, h, w});
}

int cudnnSetTensor4dDescriptorEx(tensor *t, int type, int n, int c, int h, int w, int n_stride,
                                 int c_stride, int h_stride, int w_stride) {
    return cudnnSetTensorNdDescriptor(t, type, 4, (int[]){n, c, h, w},
                                      (int[]){n_stride, c_stride, h_stride, w_stride});
}

int cudnnSetFilterNdDescriptor(tensor *t, int type, int format, int rank, const int *dims) {
    return cudnnSetTensorNdDescriptorEx(t, format, type, rank, dims);
}

int cudnnSetFilter4dDescriptor(tensor *t, int type, int format, int k, int c, int h, int w) {
    return cudnnSetTensor4dDescriptor(t, format, type, k, c, h, w);
}

int cudnnGetTensorNdDescriptor(const tensor *t, int most, int *type, int *rank, int *dims,
                               int *strides) {
    REQUIRE(vl_object_is(t, &tensor_kind) && most >= 0, BAD_PARAM);
    GIVE(type, t->type);
    GIVE(rank, t->rank);
    for (int i = 0; i < most && i < t->rank; i++) {
        if (dims) dims[i] = (int)t->dims[i];
        if (strides) strides[i] = (int)t->strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetFilterNdDescriptor(const tensor *t, int most, int *type, int *format, int *rank,
                               int *dims) {
    const int status = cudnnGetTensorNdDescriptor(t, most, type, rank, dims, NULL);
    if (!status) GIVE(format, t->format);
    return status;
}

static void give_four(const int64_t *values, int *const places[4]) {
    for (int i = 0; i < 4; i++) GIVE(places[i], (int)values[i]);
}

int cudnnGetTensor4dDescriptor(const tensor *t, int *type, int *n, int *c, int *h, int *w,
                               int *n_stride, int *c_stride, int *h_stride, int *w_stride) {
    REQUIRE(is_tensor(t), BAD_PARAM);
    GIVE(type, t->type);
    give_four(t->dims, (int *[]){n, c, h, w});
    give_four(t->strides, (int *[]){n_stride, c_stride, h_stride, w_stride});
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetFilter4dDescriptor(const tensor *t, int *type, int *format, int *k, int *c, int *h,
                               int *w) {
    REQUIRE(is_tensor(t), BAD_PARAM);
    GIVE(format, t->format);
    return cudnnGetTensor4dDescriptor(t, type, k, c, h, w, NULL, NULL, NULL, NULL);
}

int cudnnGetTensorSizeInBytes(const tensor *t, size_t *bytes) {
    REQUIRE(is_tensor(t) && bytes, BAD_PARAM);
    *bytes = tensor_bytes(t);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetFilterSizeInBytes(const tensor *t, size_t *bytes) {
    return cudnnGetTensorSizeInBytes(t, bytes);
}
