/* Dropout, and the states of its random number generators. */
#include "cudnn.h"

enum { STATE_BYTES_PER_MULTIPROCESSOR = 49152 };

static const char dropout_kind;

DESCRIPTOR(Dropout, dropout, dropout_kind)

bool is_dropout(const dropout *d) { return vl_object_is(d, &dropout_kind); }

static size_t state_bytes(const dnn_handle *h) {
    return (size_t)device_attribute(h->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
           STATE_BYTES_PER_MULTIPROCESSOR;
}

/* One bit for each element, in whole words. */
static size_t mask_bytes(const tensor *x) { return divide_up(element_count(x), 32) * 4; }

int cudnnDropoutGetStatesSize(dnn_handle *h, size_t *bytes) {
    ENTER(h);
    REQUIRE(bytes, BAD_PARAM);
    *bytes = state_bytes(h);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnDropoutGetReserveSpaceSize(const tensor *x, size_t *bytes) {
    REQUIRE(is_tensor(x) && bytes, BAD_PARAM);
    *bytes = mask_bytes(x);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnRestoreDropoutDescriptor(dropout *d, dnn_handle *h, float probability, void *states,
                                  size_t bytes, unsigned long long seed) {
    ENTER(h);
    REQUIRE(is_dropout(d) && (!states || bytes >= state_bytes(h)), BAD_PARAM);
    *d = (dropout){probability, states, states ? state_bytes(h) : 0, seed};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetDropoutDescriptor(dropout *d, dnn_handle *h, float probability, void *states,
                              size_t bytes, unsigned long long seed) {
    const int status = cudnnRestoreDropoutDescriptor(d, h, probability, states, bytes, seed);
    return status || !states ? status : SUBMIT(h, SPACE(VL_WRITES, states, d->state_bytes));
}

int cudnnGetDropoutDescriptor(const dropout *d, dnn_handle *h, float *probability, void **states,
                              unsigned long long *seed) {
    ENTER(h);
    REQUIRE(is_dropout(d), BAD_PARAM);
    GIVE(probability, d->probability);
    GIVE(states, d->states);
    GIVE(seed, d->seed);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnDropoutForward(dnn_handle *h, const dropout *d, const tensor *xt, const void *x,
                        const tensor *yt, void *y, void *mask, size_t bytes) {
    ENTER(h);
    REQUIRE(is_dropout(d) && is_tensor(xt) && is_tensor(yt) && x && y && mask, BAD_PARAM);
    REQUIRE(bytes >= mask_bytes(xt), BAD_PARAM);
    return SUBMIT(h, READS(xt, x), WRITES(yt, y), SPACE(VL_WRITES, mask, mask_bytes(xt)),
                  SPACE(VL_UPDATES, d->states, d->state_bytes));
}

int cudnnDropoutBackward(dnn_handle *h, const dropout *d, const tensor *dyt, const void *dy,
                         const tensor *dxt, void *dx, void *mask, size_t bytes) {
    ENTER(h);
    REQUIRE(is_dropout(d) && is_tensor(dyt) && is_tensor(dxt) && dy && dx && mask, BAD_PARAM);
    REQUIRE(bytes >= mask_bytes(dyt), BAD_PARAM);
    return SUBMIT(h, READS(dyt, dy), WRITES(dxt, dx), SPACE(VL_READS, mask, mask_bytes(dyt)));
}
