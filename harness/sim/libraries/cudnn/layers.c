/* The layers that need no workspace: activation, softmax, pooling, local response normalization and
 * the spatial transformer. Their descriptors keep what a program can read back. */
#include "cudnn.h"

static int forward(dnn_handle *h, const char *name, const void *alpha, const tensor *xt,
                   const void *x, const void *beta, const tensor *yt, void *y) {
    ENTER(h);
    REQUIRE(is_tensor(xt) && is_tensor(yt) && alpha && beta && x && y, BAD_PARAM);
    return submit(h, name, (vl_access[]){READS(xt, x), BLENDS(yt, y, beta)}, 2);
}

/* Some modes need only one of `x` and `y`. */
static int backward(dnn_handle *h, const char *name, const void *alpha, const tensor *yt,
                    const void *y, const tensor *dyt, const void *dy, const tensor *xt,
                    const void *x, const void *beta, const tensor *dxt, void *dx) {
    ENTER(h);
    REQUIRE(is_tensor(dyt) && is_tensor(dxt) && alpha && beta && dy && dx, BAD_PARAM);
    REQUIRE((!x || is_tensor(xt)) && (!y || is_tensor(yt)), BAD_PARAM);
    const vl_access accesses[] = {READS(yt, y), READS(dyt, dy), READS(xt, x),
                                  BLENDS(dxt, dx, beta)};
    return submit(h, name, accesses, VL_COUNT(accesses));
}

/* Activation */

typedef struct activation {
    int mode, nan_propagation;
    double coefficient, swish_beta;
} activation;

static const char activation_kind;

DESCRIPTOR(Activation, activation, activation_kind)

int cudnnSetActivationDescriptor(activation *a, int mode, int nan_propagation, double coefficient) {
    REQUIRE(vl_object_is(a, &activation_kind), BAD_PARAM);
    *a = (activation){mode, nan_propagation, coefficient, a->swish_beta};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetActivationDescriptor(const activation *a, int *mode, int *nan_propagation,
                                 double *coefficient) {
    REQUIRE(vl_object_is(a, &activation_kind), BAD_PARAM);
    GIVE(mode, a->mode);
    GIVE(nan_propagation, a->nan_propagation);
    GIVE(coefficient, a->coefficient);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetActivationDescriptorSwishBeta(activation *a, double beta) {
    REQUIRE(vl_object_is(a, &activation_kind), BAD_PARAM);
    a->swish_beta = beta;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetActivationDescriptorSwishBeta(const activation *a, double *beta) {
    REQUIRE(vl_object_is(a, &activation_kind) && beta, BAD_PARAM);
    *beta = a->swish_beta;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnActivationForward(dnn_handle *h, const activation *a, const void *alpha, const tensor *xt,
                           const void *x, const void *beta, const tensor *yt, void *y) {
    REQUIRE(vl_object_is(a, &activation_kind), BAD_PARAM);
    return forward(h, __func__, alpha, xt, x, beta, yt, y);
}

int cudnnActivationBackward(dnn_handle *h, const activation *a, const void *alpha, const tensor *yt,
                            const void *y, const tensor *dyt, const void *dy, const tensor *xt,
                            const void *x, const void *beta, const tensor *dxt, void *dx) {
    REQUIRE(vl_object_is(a, &activation_kind), BAD_PARAM);
    return backward(h, __func__, alpha, yt, y, dyt, dy, xt, x, beta, dxt, dx);
}

/* Softmax */

int cudnnSoftmaxForward(dnn_handle *h, int algorithm, int mode, const void *alpha, const tensor *xt,
                        const void *x, const void *beta, const tensor *yt, void *y) {
    (void)algorithm, (void)mode;
    return forward(h, __func__, alpha, xt, x, beta, yt, y);
}

int cudnnSoftmaxBackward(dnn_handle *h, int algorithm, int mode, const void *alpha,
                         const tensor *yt, const void *y, const tensor *dyt, const void *dy,
                         const void *beta, const tensor *dxt, void *dx) {
    (void)algorithm, (void)mode;
    return backward(h, __func__, alpha, yt, y, dyt, dy, NULL, NULL, beta, dxt, dx);
}

/* Pooling */

enum { MOST_POOLED_AXES = 6 };

typedef struct pooling {
    int mode, nan_propagation, axes;
    int window[MOST_POOLED_AXES], pad[MOST_POOLED_AXES], stride[MOST_POOLED_AXES];
} pooling;

static const char pooling_kind;

DESCRIPTOR(Pooling, pooling, pooling_kind)

int cudnnSetPoolingNdDescriptor(pooling *p, int mode, int nan_propagation, int axes,
                                const int *window, const int *pad, const int *stride) {
    REQUIRE(vl_object_is(p, &pooling_kind) && axes > 0 && window && pad && stride, BAD_PARAM);
    REQUIRE(axes <= MOST_POOLED_AXES, NOT_SUPPORTED);
    pooling set = {.mode = mode, .nan_propagation = nan_propagation, .axes = axes};
    for (int i = 0; i < axes; i++) {
        REQUIRE(window[i] > 0 && pad[i] >= 0 && stride[i] > 0, BAD_PARAM);
        set.window[i] = window[i], set.pad[i] = pad[i], set.stride[i] = stride[i];
    }
    *p = set;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetPooling2dDescriptor(pooling *p, int mode, int nan_propagation, int height, int width,
                                int pad_h, int pad_w, int stride_h, int stride_w) {
    return cudnnSetPoolingNdDescriptor(p, mode, nan_propagation, 2, (int[]){height, width},
                                       (int[]){pad_h, pad_w}, (int[]){stride_h, stride_w});
}

int cudnnGetPoolingNdDescriptor(const pooling *p, int most, int *mode, int *nan_propagation,
                                int *axes, int *window, int *pad, int *stride) {
    REQUIRE(vl_object_is(p, &pooling_kind) && window && pad && stride, BAD_PARAM);
    GIVE(mode, p->mode);
    GIVE(nan_propagation, p->nan_propagation);
    GIVE(axes, p->axes);
    for (int i = 0; i < most && i < p->axes; i++)
        window[i] = p->window[i], pad[i] = p->pad[i], stride[i] = p->stride[i];
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetPooling2dDescriptor(const pooling *p, int *mode, int *nan_propagation, int *height,
                                int *width, int *pad_h, int *pad_w, int *stride_h, int *stride_w) {
    REQUIRE(vl_object_is(p, &pooling_kind), BAD_PARAM);
    int *const places[] = {mode, nan_propagation, height, width, pad_h, pad_w, stride_h, stride_w};
    const int values[] = {p->mode,   p->nan_propagation, p->window[0], p->window[1],
                          p->pad[0], p->pad[1],          p->stride[0], p->stride[1]};
    for (size_t i = 0; i < VL_COUNT(places); i++) GIVE(places[i], values[i]);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetPoolingNdForwardOutputDim(const pooling *p, const tensor *x, int rank, int *dims) {
    REQUIRE(vl_object_is(p, &pooling_kind) && is_tensor(x) && dims, BAD_PARAM);
    REQUIRE(rank == x->rank && rank == p->axes + 2, BAD_PARAM);
    dims[0] = (int)x->dims[0], dims[1] = (int)x->dims[1];
    for (int i = 0; i < p->axes; i++)
        dims[i + 2] = 1 + (int)((x->dims[i + 2] + 2L * p->pad[i] - p->window[i]) / p->stride[i]);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetPooling2dForwardOutputDim(const pooling *p, const tensor *x, int *n, int *c,
                                      int *height, int *width) {
    int dims[4] = {0};
    REQUIRE(n && c && height && width, BAD_PARAM);
    const int status = cudnnGetPoolingNdForwardOutputDim(p, x, 4, dims);
    if (!status) *n = dims[0], *c = dims[1], *height = dims[2], *width = dims[3];
    return status;
}

int cudnnPoolingForward(dnn_handle *h, const pooling *p, const void *alpha, const tensor *xt,
                        const void *x, const void *beta, const tensor *yt, void *y) {
    REQUIRE(vl_object_is(p, &pooling_kind), BAD_PARAM);
    return forward(h, __func__, alpha, xt, x, beta, yt, y);
}

int cudnnPoolingBackward(dnn_handle *h, const pooling *p, const void *alpha, const tensor *yt,
                         const void *y, const tensor *dyt, const void *dy, const tensor *xt,
                         const void *x, const void *beta, const tensor *dxt, void *dx) {
    REQUIRE(vl_object_is(p, &pooling_kind), BAD_PARAM);
    return backward(h, __func__, alpha, yt, y, dyt, dy, xt, x, beta, dxt, dx);
}

/* Local response normalization */

typedef struct response_norm {
    unsigned width;
    double alpha, beta, k;
} response_norm;

static const char response_norm_kind;

DESCRIPTOR(LRN, response_norm, response_norm_kind)

int cudnnSetLRNDescriptor(response_norm *r, unsigned width, double alpha, double beta, double k) {
    REQUIRE(vl_object_is(r, &response_norm_kind) && width >= 1 && width <= 16, BAD_PARAM);
    *r = (response_norm){width, alpha, beta, k};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetLRNDescriptor(const response_norm *r, unsigned *width, double *alpha, double *beta,
                          double *k) {
    REQUIRE(vl_object_is(r, &response_norm_kind), BAD_PARAM);
    GIVE(width, r->width);
    GIVE(alpha, r->alpha);
    GIVE(beta, r->beta);
    GIVE(k, r->k);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnLRNCrossChannelForward(dnn_handle *h, const response_norm *r, int mode, const void *alpha,
                                const tensor *xt, const void *x, const void *beta, const tensor *yt,
                                void *y) {
    REQUIRE(vl_object_is(r, &response_norm_kind) && !mode, BAD_PARAM);
    return forward(h, __func__, alpha, xt, x, beta, yt, y);
}

int cudnnLRNCrossChannelBackward(dnn_handle *h, const response_norm *r, int mode, const void *alpha,
                                 const tensor *yt, const void *y, const tensor *dyt, const void *dy,
                                 const tensor *xt, const void *x, const void *beta,
                                 const tensor *dxt, void *dx) {
    REQUIRE(vl_object_is(r, &response_norm_kind) && !mode, BAD_PARAM);
    return backward(h, __func__, alpha, yt, y, dyt, dy, xt, x, beta, dxt, dx);
}

/* The spatial transformer */

typedef struct sampler {
    tensor grid, transforms;
} sampler;

static const char sampler_kind;

DESCRIPTOR(SpatialTransformer, sampler, sampler_kind)

static bool is_sampler(const sampler *s) { return vl_object_is(s, &sampler_kind) && s->grid.rank; }

int cudnnSetSpatialTransformerNdDescriptor(sampler *s, int interpolation, int type, int rank,
                                           const int *dims) {
    REQUIRE(vl_object_is(s, &sampler_kind) && !interpolation && rank == 4 && dims, BAD_PARAM);
    REQUIRE(dims[0] > 0 && dims[2] > 0 && dims[3] > 0, BAD_PARAM);
    const int64_t coordinates = 2L * dims[2] * dims[3];
    s->grid = (tensor){type, 0, 2, {dims[0], coordinates}, {coordinates, 1}};
    s->transforms = (tensor){type, 0, 2, {dims[0], 6}, {6, 1}};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSpatialTfGridGeneratorForward(dnn_handle *h, const sampler *s, const void *theta,
                                       void *grid) {
    ENTER(h);
    REQUIRE(is_sampler(s) && theta && grid, BAD_PARAM);
    return SUBMIT(h, READS(&s->transforms, theta), WRITES(&s->grid, grid));
}

int cudnnSpatialTfGridGeneratorBackward(dnn_handle *h, const sampler *s, const void *dgrid,
                                        void *dtheta) {
    ENTER(h);
    REQUIRE(is_sampler(s) && dgrid && dtheta, BAD_PARAM);
    return SUBMIT(h, READS(&s->grid, dgrid), WRITES(&s->transforms, dtheta));
}

int cudnnSpatialTfSamplerForward(dnn_handle *h, const sampler *s, const void *alpha,
                                 const tensor *xt, const void *x, const void *grid,
                                 const void *beta, const tensor *yt, void *y) {
    ENTER(h);
    REQUIRE(is_sampler(s) && is_tensor(xt) && is_tensor(yt), BAD_PARAM);
    REQUIRE(alpha && beta && x && grid && y, BAD_PARAM);
    return SUBMIT(h, READS(xt, x), READS(&s->grid, grid), BLENDS(yt, y, beta));
}

int cudnnSpatialTfSamplerBackward(dnn_handle *h, const sampler *s, const void *alpha,
                                  const tensor *xt, const void *x, const void *beta,
                                  const tensor *dxt, void *dx, const void *grid_alpha,
                                  const tensor *dyt, const void *dy, const void *grid,
                                  const void *grid_beta, void *dgrid) {
    ENTER(h);
    REQUIRE(is_sampler(s) && is_tensor(xt) && is_tensor(dxt) && is_tensor(dyt), BAD_PARAM);
    REQUIRE(alpha && beta && grid_alpha && grid_beta && x && dx && dy && grid && dgrid, BAD_PARAM);
    return SUBMIT(h, READS(xt, x), READS(dyt, dy), READS(&s->grid, grid), BLENDS(dxt, dx, beta),
                  BLENDS(&s->grid, dgrid, grid_beta));
}
