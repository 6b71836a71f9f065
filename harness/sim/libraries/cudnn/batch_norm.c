/* Batch normalization. Only its kernels for channels-last tensors need a workspace. */
#include "cudnn.h"

enum { CUDNN_BATCHNORM_PER_ACTIVATION = 0, CUDNN_BATCHNORM_SPATIAL_PERSISTENT = 2 };
enum { CUDNN_BATCHNORM_OPS_BN = 0, CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION = 2 };

static bool is_persistent(int mode, const tensor *x) {
    return mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT && has_channels_last(x) &&
           x->type != CUDNN_DATA_DOUBLE;
}

static uint64_t sample_count(const tensor *x) { return element_count(x) / (uint64_t)x->dims[1]; }

/* Each block of threads takes a tile of channels and pixels, and leaves two sums for each channel.
 * The forward pass also leaves a count. */
static uint64_t workspace_bytes(int mode, const tensor *x, bool backward) {
    if (!is_persistent(mode, x)) return 0;
    const uint64_t channels = (uint64_t)x->dims[1];
    uint64_t width = 64, height = backward ? 96 : type_bytes(x->type) == 2 ? 160 : 64;
    if (channels % 4) width = channels < 4 ? 4 : 16;
    if (width == 4) height *= 4;
    const uint64_t columns = divide_up(channels, width), rows = divide_up(sample_count(x), height);
    const uint64_t per_tile = width * 2 * sizeof(float) + (backward ? 0 : sizeof(int));
    return columns * (rows * per_tile + sizeof(int)) + (backward ? 1056 : 1072);
}

/* One bit for each element says whether the activation passed it. */
static uint64_t reserve_bytes(int mode, int fused, const tensor *x) {
    if (!is_persistent(mode, x) || fused != CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) return 0;
    return vl_round_up(sample_count(x), 32) * vl_round_up((uint64_t)x->dims[1], 64) / 8 + 1024;
}

int cudnnDeriveBNTensorDescriptor(tensor *derived, const tensor *x, int mode) {
    REQUIRE(is_tensor(x) && x->rank >= 3, BAD_PARAM);
    int dims[MOST_DIMENSIONS] = {1};
    for (int i = 1; i < x->rank; i++)
        dims[i] = i == 1 || mode == CUDNN_BATCHNORM_PER_ACTIVATION ? (int)x->dims[i] : 1;
    const int type = x->type == CUDNN_DATA_DOUBLE ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
    return cudnnSetTensorNdDescriptorEx(derived, CUDNN_TENSOR_NCHW, type, x->rank, dims);
}

int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    dnn_handle *h, int mode, int fused, const tensor *x, const tensor *z, const tensor *y,
    const tensor *statistics, const void *activation, size_t *bytes) {
    (void)fused, (void)z, (void)y, (void)statistics, (void)activation;
    ENTER(h);
    REQUIRE(is_tensor(x) && bytes, BAD_PARAM);
    *bytes = workspace_bytes(mode, x, false);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetBatchNormalizationBackwardExWorkspaceSize(dnn_handle *h, int mode, int fused,
                                                      const tensor *x, const tensor *y,
                                                      const tensor *dy, const tensor *dz,
                                                      const tensor *dx, const tensor *statistics,
                                                      const void *activation, size_t *bytes) {
    (void)fused, (void)y, (void)dy, (void)dz, (void)dx, (void)statistics, (void)activation;
    ENTER(h);
    REQUIRE(is_tensor(x) && bytes, BAD_PARAM);
    *bytes = workspace_bytes(mode, x, true);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(dnn_handle *h, int mode, int fused,
                                                         const void *activation, const tensor *x,
                                                         size_t *bytes) {
    (void)activation;
    ENTER(h);
    REQUIRE(is_tensor(x) && bytes, BAD_PARAM);
    *bytes = reserve_bytes(mode, fused, x);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnBatchNormalizationForwardInference(dnn_handle *h, int mode, const void *alpha,
                                            const void *beta, const tensor *xt, const void *x,
                                            const tensor *yt, void *y, const tensor *st,
                                            const void *scale, const void *bias, const void *mean,
                                            const void *variance, double epsilon) {
    (void)mode;
    ENTER(h);
    REQUIRE(is_tensor(xt) && is_tensor(yt) && is_tensor(st) && epsilon >= 0, BAD_PARAM);
    REQUIRE(alpha && beta && x && y && scale && bias && mean && variance, BAD_PARAM);
    return SUBMIT(h, READS(xt, x), READS(st, scale), READS(st, bias), READS(st, mean),
                  READS(st, variance), BLENDS(yt, y, beta));
}

int cudnnBatchNormalizationForwardTrainingEx(dnn_handle *h, int mode, int fused, const void *alpha,
                                             const void *beta, const tensor *xt, const void *x,
                                             const tensor *zt, const void *z, const tensor *yt,
                                             void *y, const tensor *st, const void *scale,
                                             const void *bias, double momentum, void *running_mean,
                                             void *running_variance, double epsilon, void *mean,
                                             void *inverse_deviation, const void *activation,
                                             void *workspace, size_t workspace_size, void *reserve,
                                             size_t reserve_size) {
    (void)mode, (void)momentum, (void)activation;
    ENTER(h);
    if (fused != CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) z = NULL;
    REQUIRE(is_tensor(xt) && is_tensor(yt) && is_tensor(st) && (!z || is_tensor(zt)), BAD_PARAM);
    REQUIRE(alpha && beta && x && y && scale && bias && epsilon >= 0, BAD_PARAM);
    return SUBMIT(h, READS(xt, x), READS(zt, z), READS(st, scale), READS(st, bias),
                  BLENDS(yt, y, beta), UPDATES(st, running_mean), UPDATES(st, running_variance),
                  WRITES(st, mean), WRITES(st, inverse_deviation),
                  SPACE(VL_WRITES, workspace, workspace_size),
                  SPACE(VL_WRITES, reserve, reserve_size));
}

int cudnnBatchNormalizationForwardTraining(dnn_handle *h, int mode, const void *alpha,
                                           const void *beta, const tensor *xt, const void *x,
                                           const tensor *yt, void *y, const tensor *st,
                                           const void *scale, const void *bias, double momentum,
                                           void *running_mean, void *running_variance,
                                           double epsilon, void *mean, void *inverse_deviation) {
    return cudnnBatchNormalizationForwardTrainingEx(
        h, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, xt, x, NULL, NULL, yt, y, st, scale, bias,
        momentum, running_mean, running_variance, epsilon, mean, inverse_deviation, NULL, NULL, 0,
        NULL, 0);
}

int cudnnBatchNormalizationBackwardEx(
    dnn_handle *h, int mode, int fused, const void *alpha, const void *beta,
    const void *parameter_alpha, const void *parameter_beta, const tensor *xt, const void *x,
    const tensor *yt, const void *y, const tensor *dyt, const void *dy, const tensor *dzt, void *dz,
    const tensor *dxt, void *dx, const tensor *st, const void *scale, const void *bias,
    void *dscale, void *dbias, double epsilon, const void *mean, const void *inverse_deviation,
    const void *activation, void *workspace, size_t workspace_size, void *reserve,
    size_t reserve_size) {
    (void)mode, (void)activation;
    ENTER(h);
    if (fused == CUDNN_BATCHNORM_OPS_BN) y = bias = NULL;
    if (fused != CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) dz = NULL;
    REQUIRE(is_tensor(xt) && is_tensor(dyt) && is_tensor(dxt) && is_tensor(st), BAD_PARAM);
    REQUIRE((!y || is_tensor(yt)) && (!dz || is_tensor(dzt)) && epsilon >= 0, BAD_PARAM);
    REQUIRE(alpha && beta && parameter_alpha && parameter_beta, BAD_PARAM);
    REQUIRE(x && dy && dx && scale && dscale && dbias, BAD_PARAM);
    return SUBMIT(h, READS(xt, x), READS(yt, y), READS(dyt, dy), READS(st, scale), READS(st, bias),
                  READS(st, mean), READS(st, inverse_deviation), BLENDS(dxt, dx, beta),
                  WRITES(dzt, dz), BLENDS(st, dscale, parameter_beta),
                  BLENDS(st, dbias, parameter_beta), SPACE(VL_WRITES, workspace, workspace_size),
                  SPACE(VL_READS, reserve, reserve_size));
}

int cudnnBatchNormalizationBackward(dnn_handle *h, int mode, const void *alpha, const void *beta,
                                    const void *parameter_alpha, const void *parameter_beta,
                                    const tensor *xt, const void *x, const tensor *dyt,
                                    const void *dy, const tensor *dxt, void *dx, const tensor *st,
                                    const void *scale, void *dscale, void *dbias, double epsilon,
                                    const void *mean, const void *inverse_deviation) {
    return cudnnBatchNormalizationBackwardEx(
        h, mode, CUDNN_BATCHNORM_OPS_BN, alpha, beta, parameter_alpha, parameter_beta, xt, x, NULL,
        NULL, dyt, dy, NULL, NULL, dxt, dx, st, scale, NULL, dscale, dbias, epsilon, mean,
        inverse_deviation, NULL, NULL, 0, NULL, 0);
}
