/* Which engines cuDNN would offer for a graph, and what workspace each would need. */
#ifndef VL_CUDNN_ENGINES_H
#define VL_CUDNN_ENGINES_H

#include "descriptors.h"
#include "protocol.h"

enum { MOST_AXES = 3 };

typedef enum pass {
    FORWARD = CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
    BACKWARD_FILTER = CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
    BACKWARD_DATA = CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
} pass;

/* In every pass, `x` has the shape of the input and `y` that of the output. */
typedef struct convolution {
    pass pass;
    tensor x, w, y;
    int axes;
    int64_t pad[MOST_AXES], stride[MOST_AXES], dilation[MOST_AXES];
} convolution;

static inline int first_attribute(pass p) {
    return p == FORWARD         ? CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA
           : p == BACKWARD_DATA ? CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA
                                : CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA;
}

static inline bool is_convolution(const descriptor *operation) {
    return operation->kind >= FORWARD && operation->kind <= BACKWARD_DATA;
}

/* The elements of one channel of one image. */
static inline uint64_t pixel_count(const tensor *t) {
    return element_count(t) / (uint64_t)t->dims[0] / (uint64_t)t->dims[1];
}

static inline int64_t group_count(const convolution *c) { return c->x.dims[1] / c->w.dims[1]; }

/* engines.c */
bool shapes_agree(const convolution *c);
bool read_convolution(const descriptor *operation, convolution *c);
/* Gives at least one engine, unless `fallback` asks for the list that programs try last. */
void rank_engines(const descriptor *graph, CUdevice device, bool fallback, ranking *ranked);
/* The same, for a convolution that the legacy interface describes. */
void rank_convolution(const convolution *c, int compute_type, CUdevice device, ranking *ranked);

/* heuristics.c. False if there is no real library that can answer without a GPU. */
bool ask_real_library(const descriptor *graph, CUdevice device, bool fallback, ranking *ranked);

/* corrections.c. Adds what the real library can know only on a GPU. */
void correct_convolution(const convolution *c, CUdevice device, ranking *ranked);

/* estimates.c, for when the real library gives no answer. */
uint64_t layout_copy_bytes(const convolution *c);
void estimate_convolution(const convolution *c, ranking *ranked);
void estimate_graph(const descriptor *graph, ranking *ranked);

#endif
