/* What a recurrent network needs. The terms were fitted to cuDNN 9.19 on an H200, and count
 * elements unless they say otherwise. */
#include "rnn.h"

enum { PRODUCT_WORKSPACE_BYTES = 8 << 20, ALIGNMENT_BYTES = 256 };

uint64_t layer_input(const rnn *r, uint64_t pseudo_layer) {
    if (pseudo_layer >= r->directions) return r->projection * r->directions;
    return r->skips_input ? 0 : r->input;
}

uint64_t matrix_offset(const rnn *r, uint64_t pseudo_layer) {
    const uint64_t first = vl_min(pseudo_layer, r->directions), later = pseudo_layer - first;
    const uint64_t inputs = first * layer_input(r, 0) + later * layer_input(r, r->directions);
    const uint64_t recurrent = gate_count(r) + (r->projection < r->hidden);
    return r->hidden * (gate_count(r) * inputs + pseudo_layer * recurrent * r->projection);
}

uint64_t bias_offset(const rnn *r, uint64_t pseudo_layer) {
    const uint64_t sets = r->bias_mode == CUDNN_RNN_DOUBLE_BIAS ? 2 : r->bias_mode != 0;
    return matrix_offset(r, r->layers * r->directions) +
           pseudo_layer * sets * gate_count(r) * r->hidden;
}

uint64_t rnn_weight_bytes(const rnn *r) {
    return bias_offset(r, r->layers * r->directions) * type_bytes(r->type);
}

/* cuDNN has no persistent kernels for bfloat16, and quietly uses the standard ones. */
static bool is_persistent(const rnn *r) {
    return r->algorithm != CUDNN_RNN_ALGO_STANDARD && r->type != CUDNN_DATA_BFLOAT16;
}

static bool is_padded(const sequences *x) {
    return x->layout != CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED;
}

static uint64_t by_cell(const rnn *r, uint64_t plain, uint64_t lstm, uint64_t gru) {
    return r->cell == CUDNN_LSTM ? lstm : r->cell == CUDNN_GRU ? gru : plain;
}

/* One hidden vector for each step of each sequence, in one direction. */
static uint64_t activations(const rnn *r, const sequences *x) { return x->vectors * r->hidden; }

/* One hidden vector for each sequence in each pseudo-layer. */
static uint64_t states(const rnn *r, const sequences *x) {
    return x->batch * r->hidden * r->layers * r->directions;
}

/* Padded sequences are sorted by length and packed, along with their first and last states. */
static uint64_t packed_copies(const rnn *r, const sequences *x) {
    if (!is_padded(x)) return 0;
    const uint64_t state_width = r->projection + by_cell(r, 0, r->hidden, 0);
    return x->vectors * (r->input + r->projection * r->directions) +
           2 * x->batch * state_width * r->layers * r->directions;
}

static uint64_t forward_elements(const rnn *r, const sequences *x) {
    enum { MOST_STEPS_AT_ONCE = 256 };
    const uint64_t gates = gate_count(r), all = activations(r, x);
    if (r->directions == 2) {
        return is_persistent(r) ? by_cell(r, 3, 5, 3) * states(r, x) + 2 * (3 * gates + 2) * all
                                : by_cell(r, 3, 8, 5) * states(r, x) + 2 * (gates + 2) * all;
    }
    const uint64_t dropped = r->drop_probability > 0 ? all : 0;
    if (is_persistent(r)) return by_cell(r, 2, 4, 2) * states(r, x) + 5 * gates * all + dropped;
    const uint64_t at_once = vl_min(x->vectors, MOST_STEPS_AT_ONCE * x->batch);
    return by_cell(r, 1, 6, 3) * states(r, x) + gates * at_once * r->hidden + dropped;
}

static uint64_t backward_elements(const rnn *r, const sequences *x) {
    const uint64_t all = activations(r, x);
    const uint64_t inputs = x->vectors * vl_max(r->input, r->hidden);
    uint64_t elements = by_cell(r, 1, 3, 1) * states(r, x);
    if (is_persistent(r)) elements += by_cell(r, 9, 12, 14) * all;
    if (r->directions == 2)
        return elements + 2 * states(r, x) + 4 * inputs + 2 * vl_min(r->layers, 2) * all;
    if (is_persistent(r)) return elements + states(r, x) + inputs + vl_min(r->layers, 2) * all;
    if (r->layers == 1) return elements + inputs + all;
    /* The layers run as a pipeline, and each holds a few steps. Short sequences hold fewer. */
    const uint64_t steps = x->batch == 1 ? 32 : x->batch <= 8 ? 16 : 8;
    return elements + inputs + vl_min(x->vectors, steps * (r->layers + 1) * x->batch) * r->hidden;
}

static uint64_t unprojected(const rnn *r, const sequences *x) {
    return r->projection < r->hidden ? activations(r, x) * r->directions : 0;
}

uint64_t rnn_workspace_bytes(const rnn *r, const sequences *x, bool training) {
    const uint64_t pseudo_layers = r->layers * r->directions, copies = packed_copies(r, x);
    uint64_t elements = forward_elements(r, x) + copies;
    if (training) elements = vl_max(elements, backward_elements(r, x) + 2 * copies);
    elements += unprojected(r, x) + matrix_offset(r, pseudo_layers); /* transposed */
    const uint64_t order_bytes = is_padded(x) ? 2 * vl_round_up(x->batch * sizeof(int), 16) : 0;
    return vl_round_up(elements * type_bytes(r->type), 32) + order_bytes +
           pseudo_layers * PRODUCT_WORKSPACE_BYTES + ALIGNMENT_BYTES;
}

uint64_t rnn_reserve_bytes(const rnn *r, const sequences *x) {
    const uint64_t layer = activations(r, x) * r->directions;
    uint64_t elements = (by_cell(r, 2, 6, 7) * r->layers - 1) * layer;
    if (r->projection < r->hidden)
        elements += r->layers * (layer + x->vectors * r->projection * r->directions);
    const uint64_t mask_bits = x->steps * x->batch * r->projection * r->directions;
    const uint64_t masks = r->drop_probability > 0 ? (r->layers - 1) * r->directions : 0;
    return vl_round_up(elements * type_bytes(r->type), 32) +
           masks * vl_round_up(divide_up(mask_bits, 8), 16) + ALIGNMENT_BYTES;
}
