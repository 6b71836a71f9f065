/* The legacy interface to convolutions, in which a program names an algorithm. */
#include "engines.h"

#include "sim/libraries/common/routines.h"

#include <string.h>

enum { CUDNN_NUMERICAL_NOTE_FFT = 3, CUDNN_NUMERICAL_NOTE_WINOGRAD = 5 };

typedef struct window {
    int axes, pad[MOST_AXES], stride[MOST_AXES], dilation[MOST_AXES];
    int mode, type, math, reorder, extra_groups;
} window;

static const char window_kind;

DESCRIPTOR(Convolution, window, window_kind)

static bool is_window(const window *w) { return vl_object_is(w, &window_kind); }

int cudnnSetConvolutionNdDescriptor(window *w, int axes, const int *pad, const int *stride,
                                    const int *dilation, int mode, int type) {
    REQUIRE(is_window(w) && axes > 0 && pad && stride && dilation, BAD_PARAM);
    REQUIRE(axes <= MOST_AXES, NOT_SUPPORTED);
    for (int i = 0; i < axes; i++)
        REQUIRE(pad[i] >= 0 && stride[i] > 0 && dilation[i] > 0, BAD_PARAM);
    for (int i = 0; i < axes; i++)
        w->pad[i] = pad[i], w->stride[i] = stride[i], w->dilation[i] = dilation[i];
    w->axes = axes, w->mode = mode, w->type = type;
    return CUDNN_STATUS_SUCCESS;
}

int cudnnSetConvolution2dDescriptor(window *w, int pad_h, int pad_w, int stride_h, int stride_w,
                                    int dilation_h, int dilation_w, int mode, int type) {
    return cudnnSetConvolutionNdDescriptor(w, 2, (int[]){pad_h, pad_w}, (int[]){stride_h, stride_w},
                                           (int[]){dilation_h, dilation_w}, mode, type);
}

int cudnnGetConvolutionNdDescriptor(const window *w, int most, int *axes, int *pad, int *stride,
                                    int *dilation, int *mode, int *type) {
    REQUIRE(is_window(w) && most >= 0, BAD_PARAM);
    GIVE(axes, w->axes);
    GIVE(mode, w->mode);
    GIVE(type, w->type);
    const size_t bytes = vl_min((size_t)most, (size_t)w->axes) * sizeof(int);
    if (pad) memcpy(pad, w->pad, bytes);
    if (stride) memcpy(stride, w->stride, bytes);
    if (dilation) memcpy(dilation, w->dilation, bytes);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetConvolution2dDescriptor(const window *w, int *pad_h, int *pad_w, int *stride_h,
                                    int *stride_w, int *dilation_h, int *dilation_w, int *mode,
                                    int *type) {
    REQUIRE(is_window(w), BAD_PARAM);
    int *const places[] = {pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w, mode, type};
    const int values[] = {w->pad[0],      w->pad[1],      w->stride[0], w->stride[1],
                          w->dilation[0], w->dilation[1], w->mode,      w->type};
    for (size_t i = 0; i < VL_COUNT(places); i++) GIVE(places[i], values[i]);
    return CUDNN_STATUS_SUCCESS;
}

#define SETTING(name, field, least)                                                                \
    int cudnnSetConvolution##name(window *w, int value) {                                          \
        REQUIRE(is_window(w) && value >= (least), BAD_PARAM);                                      \
        w->field = value - (least);                                                                \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }                                                                                              \
    int cudnnGetConvolution##name(const window *w, int *value) {                                   \
        REQUIRE(is_window(w) && value, BAD_PARAM);                                                 \
        *value = w->field + (least);                                                               \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

SETTING(MathType, math, 0)
SETTING(ReorderType, reorder, 0)
SETTING(GroupCount, extra_groups, 1)

int cudnnGetConvolutionNdForwardOutputDim(const window *w, const tensor *x, const tensor *filter,
                                          int rank, int *dims) {
    REQUIRE(is_window(w) && is_tensor(x) && is_tensor(filter) && dims, BAD_PARAM);
    REQUIRE(rank == w->axes + 2 && rank == x->rank && rank == filter->rank, BAD_PARAM);
    REQUIRE(x->dims[1] == filter->dims[1] * (w->extra_groups + 1), BAD_PARAM);
    dims[0] = (int)x->dims[0], dims[1] = (int)filter->dims[0];
    for (int i = 0; i < w->axes; i++) {
        const int64_t reach = (filter->dims[i + 2] - 1) * w->dilation[i] + 1;
        const int64_t room = x->dims[i + 2] + 2L * w->pad[i] - reach;
        REQUIRE(room >= 0, BAD_PARAM);
        dims[i + 2] = (int)(room / w->stride[i]) + 1;
    }
    return CUDNN_STATUS_SUCCESS;
}

int cudnnGetConvolution2dForwardOutputDim(const window *w, const tensor *x, const tensor *filter,
                                          int *n, int *c, int *height, int *width) {
    int dims[4] = {0};
    REQUIRE(n && c && height && width, BAD_PARAM);
    const int status = cudnnGetConvolutionNdForwardOutputDim(w, x, filter, 4, dims);
    if (!status) *n = dims[0], *c = dims[1], *height = dims[2], *width = dims[3];
    return status;
}

/* Algorithms */

typedef enum method { NONE, IMPLICIT, BEST, UNFOLDED, FFT, TILED_FFT, FUSED, WINOGRAD } method;

enum { MOST_ALGORITHMS = 8 };

/* Each pass, with its algorithms in the order of their enumeration. */
static const struct algorithms {
    const char *name;
    pass pass;
    int count;
    method methods[MOST_ALGORITHMS];
} passes[] = {
    {"Forward", FORWARD, 8, {IMPLICIT, BEST, UNFOLDED, NONE, FFT, TILED_FFT, FUSED, WINOGRAD}},
    {"BackwardData", BACKWARD_DATA, 6, {IMPLICIT, BEST, FFT, TILED_FFT, FUSED, WINOGRAD}},
    {"BackwardFilter",
     BACKWARD_FILTER,
     7,
     {IMPLICIT, BEST, FFT, IMPLICIT, NONE, WINOGRAD, TILED_FFT}},
};

typedef struct problem {
    const struct algorithms *algorithms;
    const dnn_handle *handle;
    const window *window;
    convolution c;
} problem;

static const struct algorithms *algorithms_of(const routine *r) {
    const struct algorithms *found = passes;
    while (strcmp(found->name, r->variant) != 0) found++;
    return found;
}

/* Every call of a pass takes its two inputs, the window, and then its output. */
static int read_problem(const routine *r, const dnn_handle *h, const tensor *a, const tensor *b,
                        const window *w, const tensor *result, problem *p) {
    ENTER(h);
    REQUIRE(is_window(w) && is_tensor(a) && is_tensor(b) && is_tensor(result), BAD_PARAM);
    *p = (problem){algorithms_of(r), h, w, {.pass = algorithms_of(r)->pass, .axes = w->axes}};
    convolution *c = &p->c;
    const tensor *x = c->pass == BACKWARD_DATA ? result : a, *y = c->pass == FORWARD ? result : b;
    const tensor *filter = c->pass == FORWARD ? b : c->pass == BACKWARD_DATA ? a : result;
    int dims[MOST_AXES + 2];
    const int status = cudnnGetConvolutionNdForwardOutputDim(w, x, filter, y->rank, dims);
    if (status) return status;
    c->x = *x, c->w = *filter, c->y = *y;
    for (int i = 0; i < w->axes; i++) {
        REQUIRE(y->dims[i + 2] <= dims[i + 2], BAD_PARAM);
        c->pad[i] = w->pad[i], c->stride[i] = w->stride[i], c->dilation[i] = w->dilation[i];
    }
    REQUIRE(shapes_agree(c), BAD_PARAM);
    return CUDNN_STATUS_SUCCESS;
}

/* The tuned algorithm is the best engine that is deterministic and works on the pixels themselves.
 * Types of 16 bits use tensor cores only on request, and are otherwise converted or copied. */
static uint64_t best_workspace(const problem *p) {
    const convolution *c = &p->c;
    const bool is_narrow = type_bytes(c->x.type) == 2;
    const bool is_plain =
        p->window->math == CUDNN_FMA_MATH || (is_narrow && p->window->math == CUDNN_DEFAULT_MATH);
    if (is_plain && is_narrow && c->w.dims[1] * c->w.dims[0] > group_count(c)) {
        const uint64_t copies = tensor_bytes(&c->x) + tensor_bytes(&c->w) + tensor_bytes(&c->y);
        if (c->pass == FORWARD) return 2 * copies + 16;
        if (c->pass == BACKWARD_DATA && has_channels_last(&c->x)) return copies + 16;
    }
    const unsigned unwanted = 1U << CUDNN_NUMERICAL_NOTE_FFT | 1U << CUDNN_NUMERICAL_NOTE_WINOGRAD |
                              1U << CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC |
                              (unsigned)is_plain << CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
    ranking ranked;
    rank_convolution(c, p->window->type, p->handle->device, &ranked);
    for (const engine *e = ranked.engines; e < ranked.engines + ranked.count; e++) {
        if (!(e->notes & unwanted)) return e->workspace;
    }
    return 0;
}

/* The spectra of every plane of the three tensors, twice over. Tiles are at most 32 a side. */
static uint64_t spectra_bytes(const convolution *c, bool tiled) {
    uint64_t points = 1;
    for (int i = 0; i < c->axes; i++) {
        uint64_t side = 16;
        while (side < (uint64_t)(c->x.dims[i + 2] + 2 * c->pad[i]) && !(tiled && side == 32))
            side *= 2;
        points *= i ? side : side / 2 + 1;
    }
    const int64_t planes =
        c->x.dims[0] * (c->x.dims[1] + c->y.dims[1]) + c->w.dims[0] * c->w.dims[1];
    return 2 * (uint64_t)planes * points * 2 * sizeof(float);
}

static bool is_supported(const problem *p, method m) {
    const convolution *c = &p->c;
    if (m <= BEST) return m != NONE;
    if (has_channels_last(&c->x)) return false;
    if (m == UNFOLDED) return c->axes == 2;
    bool is_strided = false;
    for (int i = 0; i < c->axes; i++) {
        if (c->dilation[i] > 1) return false;
        is_strided |= c->stride[i] > 1;
    }
    const bool is_dense = c->axes == 2 && !is_strided, has_fft = c->x.type != CUDNN_DATA_BFLOAT16;
    const int64_t side = c->w.dims[2] == c->w.dims[3] ? c->w.dims[2] : 0;
    const int major =
        device_attribute(p->handle->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    switch (m) {
    case FFT: return has_fft && is_dense;
    case TILED_FFT: return has_fft && (c->pass != BACKWARD_FILTER || c->x.dims[2] == 1);
    case FUSED: return is_dense && side == 3 && major < 9; /* Winograd's method in one kernel */
    default: return is_dense && (side == 3 || side == 5);
    }
}

static int workspace_for(const problem *p, int algorithm, size_t *bytes) {
    const convolution *c = &p->c;
    REQUIRE(algorithm >= 0 && algorithm < p->algorithms->count, BAD_PARAM);
    const method m = p->algorithms->methods[algorithm];
    REQUIRE(is_supported(p, m), NOT_SUPPORTED);
    const uint64_t copies = tensor_bytes(&c->x) + tensor_bytes(&c->y);
    switch (m) {
    case BEST: *bytes = best_workspace(p); break;
    case UNFOLDED:
        *bytes = (uint64_t)(c->x.dims[0] * c->x.dims[1]) * pixel_count(&c->w) * pixel_count(&c->y) *
                 type_bytes(c->x.type);
        break;
    case FFT:
    case TILED_FFT: *bytes = spectra_bytes(c, m == TILED_FFT); break;
    case FUSED: *bytes = 3 * tensor_bytes(&c->w); break;
    /* A tile of 4 by 4 pixels becomes one of 6 by 6, and the edges are padded. */
    case WINOGRAD: *bytes = 3 * copies + 4 * tensor_bytes(&c->w); break;
    default: *bytes = 0;
    }
    return CUDNN_STATUS_SUCCESS;
}

EXPORTS("cudnnGetConvolution{Forward,BackwardData,BackwardFilter}AlgorithmMaxCount")
int count_algorithms(const routine *r, dnn_handle *h, int *most) {
    ENTER(h);
    REQUIRE(most, BAD_PARAM);
    *most = algorithms_of(r)->count;
    return CUDNN_STATUS_SUCCESS;
}

EXPORTS("cudnnGetConvolution{Forward,BackwardData,BackwardFilter}WorkspaceSize")
int get_workspace_size(const routine *r, dnn_handle *h, const tensor *a, const tensor *b,
                       const window *w, const tensor *result, int algorithm, size_t *bytes) {
    problem p;
    const int status = read_problem(r, h, a, b, w, result, &p);
    REQUIRE(bytes, BAD_PARAM);
    return status ? status : workspace_for(&p, algorithm, bytes);
}

typedef struct performance {
    int algorithm, status;
    float milliseconds;
    size_t workspace;
    int is_deterministic, math, reserved[3];
} performance;

static bool can_allocate(size_t bytes) {
    CUdeviceptr address = 0;
    return !bytes || (!cuMemAlloc(&address, bytes) && !cuMemFree(address));
}

#define ALLOCATE_EACH (SIZE_MAX - 1) /* as the room for a workspace */

/* Lists the algorithms that fit in `room`, the tuned one first, and then those that failed. Nothing
 * runs, so their times only give the order. */
static int list_algorithms(const problem *p, size_t room, int most, int *given, performance *list) {
    REQUIRE(most > 0 && given && list, BAD_PARAM);
    performance all[MOST_ALGORITHMS];
    for (int i = 0; i < p->algorithms->count; i++) {
        const int algorithm = i < 2 ? 1 - i : i;
        const bool adds_atomically =
            p->c.pass != FORWARD && p->algorithms->methods[algorithm] == IMPLICIT;
        performance *row = &all[i];
        *row = (performance){
            .algorithm = algorithm, .is_deterministic = !adds_atomically, .math = p->window->math};
        row->status = workspace_for(p, algorithm, &row->workspace);
        const bool fits =
            room == ALLOCATE_EACH ? can_allocate(row->workspace) : row->workspace <= room;
        if (!fits) row->status = CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
        row->milliseconds = row->status ? -1 : (float)(i + 1);
    }
    *given = 0;
    for (int failed = 0; failed < 2; failed++) {
        for (int i = 0; i < p->algorithms->count && *given < most; i++) {
            if ((all[i].status != 0) == failed) list[(*given)++] = all[i];
        }
    }
    return CUDNN_STATUS_SUCCESS;
}

EXPORTS("cudnnGetConvolution{Forward,BackwardData,BackwardFilter}Algorithm_v7")
int get_algorithms(const routine *r, dnn_handle *h, const tensor *a, const tensor *b,
                   const window *w, const tensor *result, int most, int *given, performance *list) {
    problem p;
    const int status = read_problem(r, h, a, b, w, result, &p);
    return status ? status : list_algorithms(&p, SIZE_MAX, most, given, list);
}

/* This search allocates one block for its tensors, and then each workspace in turn. */
EXPORTS("cudnnFindConvolution{Forward,BackwardData,BackwardFilter}Algorithm")
int find_algorithms(const routine *r, dnn_handle *h, const tensor *a, const tensor *b,
                    const window *w, const tensor *result, int most, int *given,
                    performance *list) {
    problem p;
    int status = read_problem(r, h, a, b, w, result, &p);
    if (status) return status;
    CUdeviceptr tensors = 0;
    REQUIRE(!cuMemAlloc(&tensors, tensor_bytes(a) + tensor_bytes(b) + tensor_bytes(result)),
            INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED);
    status = list_algorithms(&p, ALLOCATE_EACH, most, given, list);
    cuMemFree(tensors);
    return status;
}

EXPORTS("cudnnFindConvolution{Forward,BackwardData,BackwardFilter}AlgorithmEx")
int find_algorithms_in(const routine *r, dnn_handle *h, const tensor *at, const void *a,
                       const tensor *bt, const void *b, const window *w, const tensor *rt,
                       void *result, int most, int *given, performance *list, void *workspace,
                       size_t room) {
    problem p;
    int status = read_problem(r, h, at, bt, w, rt, &p);
    REQUIRE(a && b && result, BAD_PARAM);
    if (!status) status = list_algorithms(&p, workspace ? room : 0, most, given, list);
    if (status) return status;
    const vl_access accesses[] = {READS(at, a), READS(bt, b), WRITES(rt, result),
                                  SPACE(VL_WRITES, workspace, room)};
    return submit(h, r->name, accesses, VL_COUNT(accesses));
}

static int check_workspace(const problem *p, int algorithm, const void *workspace, size_t room) {
    size_t needed = 0;
    const int status = workspace_for(p, algorithm, &needed);
    REQUIRE(status || !needed || (workspace && room >= needed), BAD_PARAM);
    return status;
}

EXPORTS("cudnnConvolution{Forward,BackwardData,BackwardFilter}")
int convolve(const routine *r, dnn_handle *h, const void *alpha, const tensor *at, const void *a,
             const tensor *bt, const void *b, const window *w, int algorithm, void *workspace,
             size_t room, const void *beta, const tensor *rt, void *result) {
    problem p;
    int status = read_problem(r, h, at, bt, w, rt, &p);
    REQUIRE(alpha && beta && a && b && result, BAD_PARAM);
    if (!status) status = check_workspace(&p, algorithm, workspace, room);
    if (status) return status;
    const vl_access accesses[] = {READS(at, a), READS(bt, b), BLENDS(rt, result, beta),
                                  SPACE(VL_WRITES, workspace, room)};
    return submit(h, r->name, accesses, VL_COUNT(accesses));
}

int cudnnConvolutionBiasActivationForward(dnn_handle *h, const void *alpha, const tensor *xt,
                                          const void *x, const tensor *ft, const void *filter,
                                          const window *w, int algorithm, void *workspace,
                                          size_t room, const void *z_scale, const tensor *zt,
                                          const void *z, const tensor *bt, const void *bias,
                                          const void *activation, const tensor *yt, void *y) {
    problem p;
    int status = read_problem(&(routine){.variant = "Forward"}, h, xt, ft, w, yt, &p);
    REQUIRE(is_tensor(zt) && is_tensor(bt) && activation, BAD_PARAM);
    REQUIRE(alpha && z_scale && x && filter && z && bias && y, BAD_PARAM);
    if (!status) status = check_workspace(&p, algorithm, workspace, room);
    if (status) return status;
    if (blend_mode(zt, z_scale) == VL_WRITES) z = NULL; /* it is scaled by zero */
    return SUBMIT(h, READS(xt, x), READS(ft, filter), READS(zt, z), READS(bt, bias), WRITES(yt, y),
                  SPACE(VL_WRITES, workspace, room));
}
