#include "engines.h"

bool shapes_agree(const convolution *c) {
    const int rank = c->axes + 2;
    if (c->x.rank != rank || c->w.rank != rank || c->y.rank != rank) return false;
    return c->x.dims[0] == c->y.dims[0] && c->w.dims[0] == c->y.dims[1] &&
           c->x.dims[1] % c->w.dims[1] == 0 && c->w.dims[0] % group_count(c) == 0;
}

bool read_convolution(const descriptor *operation, convolution *c) {
    if (!is_convolution(operation)) return false;
    *c = (convolution){.pass = (pass)operation->kind};
    const int first = first_attribute(c->pass);
    const descriptor *window = child_of(operation, first + AT_WINDOW);
    const size_t axes =
        integers_of(window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, c->stride, MOST_AXES);
    integers_of(window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, c->pad, MOST_AXES);
    integers_of(window, CUDNN_ATTR_CONVOLUTION_DILATIONS, c->dilation, MOST_AXES);
    if (!axes || axes > MOST_AXES) return false;
    c->axes = (int)axes;
    for (size_t i = 0; i < axes; i++) {
        if (c->stride[i] <= 0 || c->dilation[i] <= 0 || c->pad[i] < 0) return false;
    }
    return read_tensor(child_of(operation, first + AT_X), &c->x) &&
           read_tensor(child_of(operation, first + AT_W), &c->w) &&
           read_tensor(child_of(operation, first + AT_Y), &c->y) && shapes_agree(c);
}

static bool find_convolution(const descriptor *graph, convolution *c) {
    const attribute *operations = find_attribute(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS);
    for (size_t i = 0; i < child_count(operations); i++) {
        if (read_convolution(child_at(operations, i), c)) return true;
    }
    return false;
}

void rank_engines(const descriptor *graph, CUdevice device, bool fallback, ranking *ranked) {
    convolution c;
    const bool convolves = find_convolution(graph, &c);
    if (!ask_real_library(graph, device, fallback, ranked)) ranked->count = 0;
    if (convolves && ranked->count) correct_convolution(&c, device, ranked);
    if (ranked->count || fallback) return;
    if (convolves)
        estimate_convolution(&c, ranked);
    else
        estimate_graph(graph, ranked);
}
