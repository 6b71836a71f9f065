/* Recurrent networks: their descriptors, and the sizes that follow from them. */
#ifndef VL_CUDNN_RNN_H
#define VL_CUDNN_RNN_H

#include "cudnn.h"

enum { CUDNN_RNN_RELU = 0, CUDNN_RNN_TANH = 1, CUDNN_LSTM = 2, CUDNN_GRU = 3 };
enum {
    CUDNN_RNN_ALGO_STANDARD = 0,
    CUDNN_RNN_ALGO_PERSIST_STATIC = 1,
    CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H = 3
};
enum {
    CUDNN_RNN_NO_BIAS = 0,
    CUDNN_RNN_SINGLE_INP_BIAS = 1,
    CUDNN_RNN_DOUBLE_BIAS = 2,
    CUDNN_RNN_SINGLE_REC_BIAS = 3
};
enum {
    CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED = 0,
    CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED = 1,
    CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED = 2
};

typedef struct rnn {
    int algorithm, cell, bias_mode, skips_input, type, math_precision, math;
    uint64_t directions, input, hidden, projection, layers;
    dropout *dropout;
    float drop_probability;
    uint32_t flags;
} rnn;

typedef struct sequences {
    int type, layout;
    uint64_t steps, batch, width;
    uint64_t vectors; /* that memory holds, padding included */
} sequences;

static inline uint64_t gate_count(const rnn *r) {
    return r->cell == CUDNN_LSTM ? 4 : r->cell == CUDNN_GRU ? 3 : 1;
}

/* rnn_sizes.c. The weights are every pseudo-layer's matrices, and then every one's biases. A
 * pseudo-layer is one direction of one layer. Offsets count elements. */
uint64_t layer_input(const rnn *r, uint64_t pseudo_layer);
uint64_t matrix_offset(const rnn *r, uint64_t pseudo_layer);
uint64_t bias_offset(const rnn *r, uint64_t pseudo_layer);
uint64_t rnn_weight_bytes(const rnn *r);
uint64_t rnn_workspace_bytes(const rnn *r, const sequences *x, bool training);
uint64_t rnn_reserve_bytes(const rnn *r, const sequences *x);

#endif
