/* Workspaces that follow from a problem's shape alone. They serve where the program's own cuDNN is
 * missing or too old to answer without a GPU, and they err upward. */
#include "engines.h"

enum { TENSOR_CORES = 1 << CUDNN_NUMERICAL_NOTE_TENSOR_CORE, COUNTER_BYTES = 256 };

static void offer(ranking *ranked, uint16_t notes, uint64_t workspace) {
    ranked->engines[ranked->count++] =
        (engine){.number = -1, .notes = notes, .workspace = workspace};
}

static uint64_t padded_bytes(const tensor *t, uint64_t outer, uint64_t channels) {
    return vl_multiply(outer * channels * type_bytes(t->type), pixel_count(t));
}

/* Tensor cores want the channels last, in multiples of 16 bytes. Other tensors are copied. */
uint64_t layout_copy_bytes(const convolution *c) {
    const uint64_t step = 16 / type_bytes(c->x.type), groups = (uint64_t)group_count(c);
    const uint64_t batch = (uint64_t)c->x.dims[0];
    const uint64_t in = vl_round_up((uint64_t)c->w.dims[1], step);
    const uint64_t out = vl_round_up((uint64_t)c->w.dims[0] / groups, step) * groups;
    const bool pads_in = in != (uint64_t)c->w.dims[1], pads_out = out != (uint64_t)c->w.dims[0];
    uint64_t bytes = 0;
    if (pads_in || !has_channels_last(&c->x)) bytes += padded_bytes(&c->x, batch, in * groups);
    if (pads_out || !has_channels_last(&c->y)) bytes += padded_bytes(&c->y, batch, out);
    if (pads_in || pads_out || !has_channels_last(&c->w)) bytes += padded_bytes(&c->w, out, in);
    return bytes;
}

static bool is_matrix_product(const convolution *c) {
    for (int i = 0; i < c->axes; i++) {
        if (c->w.dims[i + 2] != 1 || c->stride[i] != 1 || c->pad[i]) return false;
    }
    return group_count(c) == 1;
}

void estimate_convolution(const convolution *c, ranking *ranked) {
    const bool is_direct = c->w.dims[1] == 1 && group_count(c) > 1;
    if (!is_direct && c->x.type != CUDNN_DATA_DOUBLE) {
        const uint64_t partial_sums = c->pass == BACKWARD_FILTER ? 8 * VL_MIB : 0;
        const uint64_t copies = is_matrix_product(c) ? 0 : layout_copy_bytes(c);
        offer(ranked, TENSOR_CORES, copies + partial_sums + COUNTER_BYTES);
    }
    offer(ranked, 0, 0); /* an implicit product, which always fits */
}

/* cuDNN's frontend adds the large buffers of attention itself. */
void estimate_graph(const descriptor *graph, ranking *ranked) {
    (void)graph;
    offer(ranked, TENSOR_CORES, COUNTER_BYTES);
}
