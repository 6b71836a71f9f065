/* The entry points of recurrent networks. */
#include "rnn.h"

static const char rnn_kind, sequences_kind;

DESCRIPTOR(RNN, rnn, rnn_kind)
DESCRIPTOR(RNNData, sequences, sequences_kind)

static bool is_rnn(const rnn *r) { return vl_object_is(r, &rnn_kind) && r->layers; }
static bool is_sequences(const sequences *s) {
    return vl_object_is(s, &sequences_kind) && s->steps;
}

int cudnnSetRNNDescriptor_v8(rnn *r, int algorithm, int cell, int bias_mode, int bidirectional,
                             int skips_input, int type, int math_precision, int math, int32_t input,
                             int32_t hidden, int32_t projection, int32_t layers, dropout *d,
                             uint32_t flags) {
    REQUIRE(vl_object_is(r, &rnn_kind) && (!d || is_dropout(d)), BAD_PARAM);
    REQUIRE(cell >= CUDNN_RNN_RELU && cell <= CUDNN_GRU && layers > 0, BAD_PARAM);
    REQUIRE(input > 0 && projection > 0 && projection <= hidden, BAD_PARAM);
    REQUIRE(projection == hidden || (cell == CUDNN_LSTM && algorithm == CUDNN_RNN_ALGO_STANDARD),
            NOT_SUPPORTED);
    *r = (rnn){.algorithm = algorithm,
               .cell = cell,
               .bias_mode = bias_mode,
               .skips_input = skips_input,
               .type = type,
               .math_precision = math_precision,
               .math = math,
               .directions = bidirectional ? 2 : 1,
               .input = (uint64_t)input,
               .hidden = (uint64_t)hidden,
               .projection = (uint64_t)projection,
               .layers = (uint64_t)layers,
               .dropout = d,
               .drop_probability = d ? d->probability : 0,
               .flags = flags};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetRNNDescriptor_v8(const rnn *r, int *algorithm, int *cell, int *bias_mode,
                             int *bidirectional, int *skips_input, int *type, int *math_precision,
                             int *math, int32_t *input, int32_t *hidden, int32_t *projection,
                             int32_t *layers, dropout **d, uint32_t *flags) {
    REQUIRE(is_rnn(r), BAD_PARAM);
    int *const places[] = {algorithm,      cell, bias_mode, bidirectional, skips_input, type,
                           math_precision, math, input,     hidden,        projection,  layers};
    const int values[] = {r->algorithm,   r->cell,        r->bias_mode,       r->directions == 2,
                          r->skips_input, r->type,        r->math_precision,  r->math,
                          (int)r->input,  (int)r->hidden, (int)r->projection, (int)r->layers};
    for (size_t i = 0; i < VL_COUNT(places); i++) GIVE(places[i], values[i]);
    GIVE(d, r->dropout);
    GIVE(flags, r->flags);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetRNNDataDescriptor(sequences *s, int type, int layout, int steps, int batch, int width,
                              const int *lengths, void *padding) {
    (void)padding;
    REQUIRE(vl_object_is(s, &sequences_kind) && lengths, BAD_PARAM);
    REQUIRE(steps > 0 && batch > 0 && width > 0, BAD_PARAM);
    uint64_t vectors = 0;
    for (int i = 0; i < batch; i++) {
        REQUIRE(lengths[i] >= 0 && lengths[i] <= steps, BAD_PARAM);
        vectors +=
            (uint64_t)(layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED ? lengths[i] : steps);
    }
    *s = (sequences){type, layout, (uint64_t)steps, (uint64_t)batch, (uint64_t)width, vectors};
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetRNNWeightSpaceSize(dnn_handle *h, const rnn *r, size_t *bytes) {
    ENTER(h);
    REQUIRE(is_rnn(r) && bytes, BAD_PARAM);
    *bytes = rnn_weight_bytes(r);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetRNNTempSpaceSizes(dnn_handle *h, const rnn *r, int training, const sequences *x,
                              size_t *workspace, size_t *reserve) {
    ENTER(h);
    REQUIRE(is_rnn(r) && is_sequences(x), BAD_PARAM);
    GIVE(workspace, rnn_workspace_bytes(r, x, training));
    GIVE(reserve, training ? rnn_reserve_bytes(r, x) : 0);
    return CUDNN_STATUS_SUCCESS;
}

/* A part that the network lacks has no rows or no columns, and gets no dimensions or address. */
static int describe_part(const rnn *r, const void *weights, uint64_t offset, uint64_t rows,
                         uint64_t columns, tensor *shape, void **address) {
    const bool exists = rows && columns;
    GIVE(address, exists ? (void *)((uintptr_t)weights + offset * type_bytes(r->type)) : NULL);
    if (!shape) return CUDNN_STATUS_SUCCESS;
    const int dims[] = {1, exists ? (int)rows : 1, exists ? (int)columns : 1};
    const int status = cudnnSetTensorNdDescriptorEx(shape, CUDNN_TENSOR_NCHW, r->type, 3, dims);
    if (!status && !exists) shape->rank = 0;
    return status;
}

/* `part` counts the gates' input matrices, their recurrent ones, and then the projection. */
int cudnnGetRNNWeightParams(dnn_handle *h, const rnn *r, int32_t pseudo_layer, size_t weight_size,
                            const void *weights, int32_t part, tensor *matrix_shape, void **matrix,
                            tensor *bias_shape, void **bias) {
    ENTER(h);
    REQUIRE(is_rnn(r) && weight_size >= rnn_weight_bytes(r), BAD_PARAM);
    const uint64_t layer = (uint64_t)pseudo_layer, id = (uint64_t)part, gates = gate_count(r);
    REQUIRE(layer < r->layers * r->directions && id < 2 * gates + (r->cell == CUDNN_LSTM),
            BAD_PARAM);
    const uint64_t input = layer_input(r, layer), earlier_inputs = vl_min(id, gates);
    const uint64_t offset =
        matrix_offset(r, layer) +
        r->hidden * (earlier_inputs * input + (id - earlier_inputs) * r->projection);
    uint64_t rows = r->hidden, columns = id < gates ? input : r->projection;
    if (id == 2 * gates) rows = r->projection < r->hidden ? r->projection : 0, columns = r->hidden;
    const int status = describe_part(r, weights, offset, rows, columns, matrix_shape, matrix);
    if (status) return status;

    const bool is_double = r->bias_mode == CUDNN_RNN_DOUBLE_BIAS;
    const int single = id < gates ? CUDNN_RNN_SINGLE_INP_BIAS : CUDNN_RNN_SINGLE_REC_BIAS;
    const bool has_bias = id < 2 * gates && (is_double || r->bias_mode == single);
    const uint64_t place = bias_offset(r, layer) + (is_double ? id : id % gates) * r->hidden;
    return describe_part(r, weights, place, r->hidden, has_bias, bias_shape, bias);
}

#define SEQUENCES(mode, s, pointer)                                                                \
    SPACE(mode, pointer, vl_multiply((s)->vectors *(s)->width, type_bytes((s)->type)))

static bool is_enough(const rnn *r, const sequences *x, bool training, size_t weight_size,
                      const void *workspace, size_t workspace_size, const void *reserve,
                      size_t reserve_size) {
    return weight_size >= rnn_weight_bytes(r) && workspace &&
           workspace_size >= rnn_workspace_bytes(r, x, training) &&
           (!training || (reserve && reserve_size >= rnn_reserve_bytes(r, x)));
}

int cudnnRNNForward(dnn_handle *h, const rnn *r, int training, const int32_t *lengths,
                    const sequences *xs, const void *x, const sequences *ys, void *y,
                    const tensor *ht, const void *hx, void *hy, const tensor *ct, const void *cx,
                    void *cy, size_t weight_size, const void *weights, size_t workspace_size,
                    void *workspace, size_t reserve_size, void *reserve) {
    (void)lengths; /* cuDNN 9 takes them from the descriptor */
    ENTER(h);
    REQUIRE(is_rnn(r) && is_sequences(xs) && is_sequences(ys) && x && y && weights, BAD_PARAM);
    if (r->cell != CUDNN_LSTM) cx = cy = NULL;
    REQUIRE((is_tensor(ht) || !(hx || hy)) && (!(cx || cy) || is_tensor(ct)), BAD_PARAM);
    REQUIRE(
        is_enough(r, xs, training, weight_size, workspace, workspace_size, reserve, reserve_size),
        BAD_PARAM);
    return SUBMIT(h, SEQUENCES(VL_READS, xs, x), READS(ht, hx), READS(ct, cx),
                  SPACE(VL_READS, weights, rnn_weight_bytes(r)), SEQUENCES(VL_WRITES, ys, y),
                  WRITES(ht, hy), WRITES(ct, cy), SPACE(VL_WRITES, workspace, workspace_size),
                  SPACE(VL_WRITES, reserve, training ? reserve_size : 0));
}

int cudnnRNNBackwardData_v8(dnn_handle *h, const rnn *r, const int32_t *lengths,
                            const sequences *ys, const void *y, const void *dy, const sequences *xs,
                            void *dx, const tensor *ht, const void *hx, const void *dhy, void *dhx,
                            const tensor *ct, const void *cx, const void *dcy, void *dcx,
                            size_t weight_size, const void *weights, size_t workspace_size,
                            void *workspace, size_t reserve_size, void *reserve) {
    (void)lengths;
    ENTER(h);
    REQUIRE(is_rnn(r) && is_sequences(xs) && is_sequences(ys) && y && dy && dx && weights,
            BAD_PARAM);
    if (r->cell != CUDNN_LSTM) cx = dcy = dcx = NULL;
    REQUIRE(is_tensor(ht) || !(hx || dhy || dhx), BAD_PARAM);
    REQUIRE(!(cx || dcy || dcx) || is_tensor(ct), BAD_PARAM);
    REQUIRE(is_enough(r, xs, true, weight_size, workspace, workspace_size, reserve, reserve_size),
            BAD_PARAM);
    return SUBMIT(h, SEQUENCES(VL_READS, ys, y), SEQUENCES(VL_READS, ys, dy), READS(ht, hx),
                  READS(ht, dhy), READS(ct, cx), READS(ct, dcy),
                  SPACE(VL_READS, weights, rnn_weight_bytes(r)), SEQUENCES(VL_WRITES, xs, dx),
                  WRITES(ht, dhx), WRITES(ct, dcx), SPACE(VL_WRITES, workspace, workspace_size),
                  SPACE(VL_UPDATES, reserve, reserve_size));
}

int cudnnRNNBackwardWeights_v8(dnn_handle *h, const rnn *r, int overwrites, const int32_t *lengths,
                               const sequences *xs, const void *x, const tensor *ht, const void *hx,
                               const sequences *ys, const void *y, size_t weight_size,
                               void *gradients, size_t workspace_size, void *workspace,
                               size_t reserve_size, void *reserve) {
    (void)lengths;
    ENTER(h);
    REQUIRE(is_rnn(r) && is_sequences(xs) && is_sequences(ys) && x && y && gradients, BAD_PARAM);
    REQUIRE(!hx || is_tensor(ht), BAD_PARAM);
    REQUIRE(is_enough(r, xs, true, weight_size, workspace, workspace_size, reserve, reserve_size),
            BAD_PARAM);
    return SUBMIT(h, SEQUENCES(VL_READS, xs, x), SEQUENCES(VL_READS, ys, y), READS(ht, hx),
                  SPACE(VL_READS, reserve, reserve_size),
                  SPACE(overwrites ? VL_WRITES : VL_UPDATES, gradients, rnn_weight_bytes(r)),
                  SPACE(VL_WRITES, workspace, workspace_size));
}
