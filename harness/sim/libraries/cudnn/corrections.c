/* Two kinds of engine size their workspaces by asking the GPU, so the real library gets them wrong
 * without one. The models here were fitted to cuDNN 9.19 on an H200. */
#include "engines.h"

#include <math.h>

enum {
    CUDNN_KNOB_TYPE_TILE_SIZE = 2,
    CUDNN_KNOB_TYPE_TILEK = 13,
    CUDNN_KNOB_TYPE_WORKSPACE = 25,
    CUDNN_KNOB_TYPE_TILE_CGA_M = 27,
    CUDNN_KNOB_TYPE_TILE_CGA_N = 28
};

/* A convolution as a matrix product. Each of `windows` adds its own columns, or its own depth. */
typedef struct product {
    uint64_t rows, columns, column_windows, depth, depth_windows, groups;
} product;

static product product_of(const convolution *c) {
    const uint64_t groups = (uint64_t)group_count(c), batch = (uint64_t)c->x.dims[0];
    const uint64_t in = (uint64_t)c->w.dims[1], out = (uint64_t)c->w.dims[0] / groups;
    const uint64_t windows = pixel_count(&c->w), outputs = batch * pixel_count(&c->y);
    if (c->pass == FORWARD) return (product){outputs, out, 1, in, windows, groups};
    if (c->pass == BACKWARD_FILTER) return (product){out, in, windows, outputs, 1, groups};
    return (product){batch * pixel_count(&c->x), in, 1, out, windows, groups};
}

/* Hopper's engines give each block of threads a tile of the result. The tiles that are left for a
 * last, partial wave are split along the depth, and their partial sums need memory. */

typedef struct tiling {
    uint64_t tiles, tile_area, cluster, steps, step_depth;
    double slowness; /* of a partial sum, against a step of the main loop */
} tiling;

static bool read_tiling(const convolution *c, const engine *e, tiling *t) {
    static const uint16_t shapes[][2] = {
        [0] = {128, 128}, [1] = {128, 64},  [2] = {128, 32},   [3] = {256, 128}, [4] = {256, 64},
        [5] = {64, 64},   [6] = {128, 256}, [7] = {64, 128},   [8] = {64, 32},   [9] = {64, 256},
        [16] = {256, 32}, [18] = {64, 192}, [19] = {128, 192}, [20] = {256, 96}};
    const int shape = e->knobs[CUDNN_KNOB_TYPE_TILE_SIZE];
    if (shape < 0 || shape >= (int)VL_COUNT(shapes) || !shapes[shape][0] ||
        e->knobs[CUDNN_KNOB_TYPE_TILE_CGA_M] < 1 || e->knobs[CUDNN_KNOB_TYPE_TILE_CGA_N] < 1 ||
        e->knobs[CUDNN_KNOB_TYPE_WORKSPACE] < 0)
        return false;
    const uint64_t height = shapes[shape][0], width = shapes[shape][1];
    const uint64_t down = (uint64_t)e->knobs[CUDNN_KNOB_TYPE_TILE_CGA_M];
    const uint64_t across = (uint64_t)e->knobs[CUDNN_KNOB_TYPE_TILE_CGA_N];
    product p = product_of(c);
    if (c->pass == BACKWARD_FILTER && p.rows == p.columns && width % p.columns == 0)
        p.groups = divide_up(p.groups, width / p.columns); /* small groups share a tile */
    t->tiles = p.groups * vl_round_up(divide_up(p.rows, height), down) *
               vl_round_up(p.column_windows * divide_up(p.columns, width), across);
    t->tile_area = height * width;
    t->cluster = down * across;
    t->step_depth = type_bytes(c->x.type) == 2 && e->knobs[CUDNN_KNOB_TYPE_TILEK] > 0 ? 64 : 32;
    t->steps = p.depth_windows * divide_up(p.depth, t->step_depth);
    t->slowness = (c->x.type == CUDNN_DATA_BFLOAT16 ? 256.0 : 32.0) / (double)t->step_depth;
    return true;
}

/* The blocks in a wave. A cluster of more than two must lie within one processing cluster, and
 * these are the sizes that an H100 or an H200 of 132 multiprocessors is sure to have. */
static uint64_t wave_size(uint64_t multiprocessors, uint64_t cluster) {
    static const uint8_t sizes[] = {18, 18, 16, 16, 16, 16, 16, 8};
    if (cluster <= 2) return multiprocessors / cluster * cluster;
    uint64_t blocks = 0;
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        const uint64_t size = vl_min(sizes[i], multiprocessors);
        blocks += size / cluster * cluster;
        multiprocessors -= size;
    }
    return blocks;
}

static uint64_t even_split(uint64_t steps, uint64_t most) {
    return divide_up(steps, divide_up(steps, most));
}

/* A split shortens the main loop, and each level of the tree that adds the parts costs time. */
static uint64_t choose_split(const tiling *t, uint64_t most, bool is_only_wave) {
    const uint64_t deep = vl_min(vl_min(most, 128), t->steps / (1024 / t->step_depth + 1));
    if (is_only_wave && deep > 8) return even_split(t->steps, deep);
    const double smallness = 4096.0 / (double)t->tile_area;
    const double level = t->slowness * (is_only_wave ? 10 + 14.6 * smallness : 4.4 + 7 * smallness);
    uint64_t best = 1;
    double least = (double)t->steps;
    for (uint64_t power = 2; power < 2 * most; power *= 2) {
        const uint64_t split = vl_min(power, most);
        const double levels = log2((double)(is_only_wave ? power : split));
        const double time = (double)divide_up(t->steps, split) + level * levels;
        if (time < least) least = time, best = even_split(t->steps, split);
    }
    return best;
}

static uint64_t split_bytes(const tiling *t, uint64_t wave, uint64_t split) {
    enum { ALIGNMENT = 127, HEADER = 32 };
    const uint64_t left = t->tiles % wave, next_tile = t->tiles > 2 * wave ? sizeof(int) : 0;
    if (split < 2) return next_tile ? next_tile + ALIGNMENT : 0;
    uint64_t counters = 0;
    for (uint64_t parts = split; parts > 1; counters += parts) parts = divide_up(parts, 2);
    return left * (split * t->tile_area * sizeof(float) + counters * sizeof(int)) + next_tile +
           HEADER + ALIGNMENT;
}

static uint64_t most_split(const tiling *t, const engine *e, uint64_t wave) {
    const uint64_t left = t->tiles % wave;
    return left && !e->knobs[CUDNN_KNOB_TYPE_WORKSPACE] ? wave / left : 1;
}

static uint64_t chosen_split(const tiling *t, const engine *e, uint64_t wave) {
    return choose_split(t, most_split(t, e, wave), t->tiles < wave);
}

/* Takes away the partial sums of one wave size from a workspace. What remains is copies of tensors,
 * in multiples of 16 bytes, which tells a wrong guess at the split from a right one. */
static bool remove_split(const tiling *t, const engine *e, uint64_t wave, uint64_t *workspace) {
    const uint64_t likely = chosen_split(t, e, wave), most = most_split(t, e, wave);
    for (uint64_t tried = 0; tried < 2 * most; tried++) {
        const uint64_t split = tried % 2 ? likely - (tried + 1) / 2 : likely + tried / 2;
        if (!split || split > most) continue;
        const uint64_t bytes = split_bytes(t, wave, split);
        if (bytes > *workspace || (*workspace - bytes) % 16) continue;
        *workspace -= bytes;
        return true;
    }
    return false;
}

static void correct_split(const convolution *c, uint64_t multiprocessors, engine *e) {
    enum { MULTIPROCESSORS_WITHOUT_DEVICE = 18 };
    tiling t;
    if (!read_tiling(c, e, &t)) return;
    const uint64_t assumed = wave_size(MULTIPROCESSORS_WITHOUT_DEVICE, t.cluster);
    const uint64_t wave = wave_size(multiprocessors, t.cluster);
    if (!assumed || !wave) return;
    remove_split(&t, e, assumed, &e->workspace); /* if that fails, the result errs upward */
    e->workspace += split_bytes(&t, wave, chosen_split(&t, e, wave));
}

/* An engine that calls cuBLASLt has one knob, which says how much workspace that may take. */
static bool calls_cublaslt(const engine *e) {
    int knobs = 0;
    for (int type = 0; type < MOST_KNOBS; type++) knobs += e->knobs[type] >= 0;
    return knobs == 1 && e->knobs[CUDNN_KNOB_TYPE_WORKSPACE] >= 0;
}

/* cuBLASLt splits a single deep product that has too few tiles to fill the device. */
static void correct_product(const convolution *c, uint64_t multiprocessors, engine *e) {
    enum { HEADER = 256 };
    const int allowance = e->knobs[CUDNN_KNOB_TYPE_WORKSPACE];
    const bool is_batched = !has_channels_last(&c->x) && c->x.dims[0] > 1;
    const bool is_narrow = type_bytes(c->x.type) == 2;
    const product p = product_of(c);
    if (!allowance || is_batched || (is_narrow && c->pass != BACKWARD_FILTER)) return;
    const uint64_t longer = vl_max(p.rows, p.columns), shorter = vl_min(p.rows, p.columns);
    const uint64_t tiles = is_narrow ? divide_up(longer, 128) * divide_up(shorter, 64)
                                     : divide_up(longer, 256) * divide_up(shorter, 128);
    const uint64_t split = vl_min(multiprocessors / tiles, p.depth / (is_narrow ? 1024 : 96));
    const uint64_t bytes = split * p.rows * p.columns * sizeof(float) + HEADER;
    if (split > 1 && (allowance > 1 || bytes <= 4 * VL_MIB)) e->workspace += bytes;
}

void correct_convolution(const convolution *c, CUdevice device, ranking *ranked) {
    const uint64_t multiprocessors =
        (uint64_t)device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    const int major = device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    for (engine *e = ranked->engines; e < ranked->engines + ranked->count; e++) {
        if (calls_cublaslt(e))
            correct_product(c, multiprocessors, e);
        else if (major == 9)
            correct_split(c, multiprocessors, e);
    }
}
