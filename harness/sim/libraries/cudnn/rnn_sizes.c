/* What a recurrent network needs. */
#include "rnn.h"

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

uint64_t rnn_workspace_bytes(const rnn *r, const sequences *x, bool training) {
    (void)training;
    const uint64_t states = x->vectors * r->hidden * r->directions * type_bytes(r->type);
    return states * (gate_count(r) + 1) + rnn_weight_bytes(r) +
           8 * VL_MIB * r->layers * r->directions;
}

uint64_t rnn_reserve_bytes(const rnn *r, const sequences *x) {
    const uint64_t states = x->vectors * r->hidden * r->directions * type_bytes(r->type);
    return states * (r->layers * (r->cell == CUDNN_GRU ? 7 : gate_count(r) + 2) - 1) + 256;
}
