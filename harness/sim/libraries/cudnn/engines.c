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

static descriptor *describe_tensor(const tensor *t, int id) {
    descriptor *d = descriptor_new(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    set_integer(d, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, t->type);
    set_attribute(d, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, (size_t)t->rank, t->dims);
    set_attribute(d, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, (size_t)t->rank, t->strides);
    set_integer(d, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id);
    set_integer(d, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 16);
    return d;
}

static descriptor *describe_window(const convolution *c, int compute_type) {
    enum { CUDNN_CROSS_CORRELATION = 1 };
    const size_t axes = (size_t)c->axes;
    descriptor *d = descriptor_new(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    set_integer(d, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, compute_type);
    set_integer(d, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                CUDNN_CROSS_CORRELATION);
    set_integer(d, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, c->axes);
    set_attribute(d, CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, axes, c->dilation);
    set_attribute(d, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, axes, c->stride);
    set_attribute(d, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, axes, c->pad);
    set_attribute(d, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, axes, c->pad);
    return d;
}

void rank_convolution(const convolution *c, int compute_type, CUdevice device, ranking *ranked) {
    const int first = first_attribute(c->pass);
    descriptor *operation = descriptor_new((int)c->pass);
    adopt(operation, first + AT_WINDOW, describe_window(c, compute_type));
    adopt(operation, first + AT_X, describe_tensor(&c->x, 'x'));
    adopt(operation, first + AT_W, describe_tensor(&c->w, 'w'));
    adopt(operation, first + AT_Y, describe_tensor(&c->y, 'y'));
    descriptor *graph = descriptor_new(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    adopt(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
    rank_engines(graph, device, false, ranked);
    descriptor_release(graph);
}
