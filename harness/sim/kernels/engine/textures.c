/* Textures and surfaces. Weights have eight bits of fraction, as on hardware. */
#include "numbers.h"

#include <math.h>

/* One lane's use of one level. */
typedef struct sampler {
    warp *on;
    const instruction *in;
    unsigned lane, dimensions;
    const vl_texture *texture;
    uint64_t address, row_bytes;
    int64_t size[3], layer;
    bool is_cube;
} sampler;

static void note_texture(footprint *used, uint64_t handle, const vl_texture *texture) {
    enum { MOST_TEXTURES_KEPT = 16 };
    EACH(each, used->textures) {
        if (each->handle == handle) return;
    }
    used->is_whole &= used->textures.count < MOST_TEXTURES_KEPT;
    if (!used->is_whole) return;
    texture_use *added = APPEND(used->textures);
    added->handle = handle;
    memcpy(&added->texture, texture, sizeof *texture);
}

static sampler open_sampler(warp *on, const instruction *in, unsigned group, unsigned lane) {
    worker *self = on->worker;
    const vl_launch *launch = self->grid->launch;
    const uint64_t handle = input(on, in, group, 0, lane);
    if (!self->texture || self->texture_handle != handle) {
        pthread_mutex_lock(&self->grid->lock);
        self->texture =
            launch->services->find_texture(launch->state, self->texture_handle = handle);
        if (self->texture) note_texture(self->grid->used, handle, self->texture);
        pthread_mutex_unlock(&self->grid->lock);
    }
    if (!self->texture) {
        note_misuse(on, misuse_at(on, in, lane, VL_MISUSE_TEXTURE), 0);
        stop(self, VL_KERNEL_FAILED, ERROR_ADDRESS, "");
    }
    if (self->texture->is_beyond_us)
        stop_for_lack(on, "sRGB, anisotropy, views of resources and seamless cube maps");
    /* A texture of one dimension is sampled as one row of two, at a height of 0. */
    const bool is_line = (HAS(in, 1d) || HAS(in, a1d)) && in->types[1] != F32;
    const unsigned dimensions = HAS(in, 3d) ? 3 : is_line ? 1 : 2;
    return (sampler){
        on, in, lane, dimensions, self->texture, .is_cube = HAS(in, cube) || HAS(in, acube)};
}

static void choose_level(sampler *of, unsigned level) {
    const vl_texture *texture = of->texture;
    for (int axis = 0; axis < 3; axis++)
        of->size[axis] = (int64_t)vl_max(
            texture->size[axis] >> (axis == 2 && texture->is_layered ? 0 : level), 1);
    of->address = texture->levels[level];
    of->row_bytes = texture->pitch
                        ? texture->pitch
                        : (uint64_t)of->size[0] * texture->channels * texture->channel_bytes;
}

static uint64_t row_address(const sampler *of, const int64_t *at) {
    return of->address + (uint64_t)((at[2] + of->layer) * of->size[1] + at[1]) * of->row_bytes;
}

static int64_t within(int64_t index, int64_t size) {
    return index < 0 ? 0 : index >= size ? size - 1 : index;
}

static vl_edge_mode edge_of(const sampler *of, unsigned axis) {
    const vl_edge_mode asked = of->texture->edges[axis];
    if (of->texture->is_linear_memory) return VL_EDGE_BORDER;
    return of->is_cube || (asked != VL_EDGE_BORDER && !of->texture->normalized_coordinates)
               ? VL_EDGE_CLAMP
               : asked;
}

/* -1 for the border. */
static int64_t apply_edge(const sampler *of, unsigned axis, int64_t index) {
    const int64_t size = of->size[axis];
    if (index >= 0 && index < size) return index;
    const vl_edge_mode mode = edge_of(of, axis);
    if (mode == VL_EDGE_BORDER) return -1;
    if (mode == VL_EDGE_CLAMP) return within(index, size);
    const int64_t period = mode == VL_EDGE_WRAP ? size : 2 * size,
                  place = (index % period + period) % period;
    return place < size ? place : period - 1 - place;
}

static bool gives_floats(const vl_texture *texture) {
    return texture->kind == VL_TEXEL_FLOAT ||
           (!texture->reads_integers && texture->channel_bytes < 4);
}

static uint32_t value_of_channel(const vl_texture *texture, uint64_t bits) {
    const data_type narrow = texture->channel_bytes == 1   ? S8
                             : texture->channel_bytes == 2 ? S16
                                                           : S32;
    const bool has_sign = texture->kind == VL_TEXEL_SIGNED;
    if (texture->kind == VL_TEXEL_FLOAT)
        return (uint32_t)(narrow == S32 ? bits
                                        : (number){.narrow = _cvtsh_ss((uint16_t)bits)}.bits);
    if (has_sign) bits = extended(bits, narrow);
    if (!gives_floats(texture)) return (uint32_t)bits;
    const float scaled =
        (float)(int64_t)bits / (float)low_bits(UINT64_MAX, bits_of(narrow) - has_sign);
    return (uint32_t)(number){.narrow = fmaxf(scaled, -1)}.bits;
}

static void fetch(const sampler *of, const int64_t *wanted, uint32_t *texel) {
    const vl_texture *texture = of->texture;
    const unsigned bytes = texture->channels * texture->channel_bytes;
    int64_t at[3] = {0};
    bool is_border = false;
    for (unsigned axis = 0; axis < of->dimensions; axis++)
        is_border |= (at[axis] = apply_edge(of, axis, wanted[axis])) < 0;
    memset(texel, 0, 4 * sizeof *texel);
    if (is_border) {
        if (!texture->is_linear_memory)
            memcpy(texel, texture->border, texture->channels * sizeof *texel);
        return;
    }
    const unsigned char *memory =
        locate(of->on, of->in, of->lane, SPACE_GLOBAL,
               row_address(of, at) + (uint64_t)at[0] * bytes, bytes, ACCESS_READ);
    for (size_t i = 0; i < texture->channels; i++) {
        const unsigned char *channel = memory + i * texture->channel_bytes;
        texel[i] =
            value_of_channel(texture, texture->channel_bytes == 4   ? *(const uint32_t *)channel
                                      : texture->channel_bytes == 2 ? *(const uint16_t *)channel
                                                                    : *channel);
    }
    charge(of->on, 6);
}

/* In texels. */
static double position_of(const sampler *of, unsigned axis, float coordinate) {
    const double scaled = of->texture->normalized_coordinates || of->is_cube
                              ? (double)coordinate * (double)of->size[axis]
                              : coordinate;
    return isnan(scaled) ? 0 : scaled < -0x1p40 ? -0x1p40 : scaled > 0x1p40 ? 0x1p40 : scaled;
}

static void find_corner(const sampler *of, const float *coordinates, int64_t *corner,
                        int64_t *fractions) {
    for (unsigned axis = 0; axis < of->dimensions; axis++) {
        int64_t fixed =
            (int64_t)floor((position_of(of, axis, coordinates[axis]) - 0.5) * 256 + 0.5);
        if (of->in->op == OP_TEX && edge_of(of, axis) == VL_EDGE_CLAMP)
            fixed = within(fixed, (of->size[axis] - 1) * 256 + 1);
        corner[axis] = fixed >> 8;
        fractions[axis] = fixed & 255;
    }
}

/* Shares a weight, in 256ths, between the texels on each side. The shares stay whole. */
static int64_t weight_of(const sampler *of, const int64_t *fractions, unsigned corner) {
    int64_t weight = 256;
    for (unsigned axis = of->dimensions; axis-- > 0;) {
        const int64_t far = (weight * fractions[axis] + (axis || corner & 2 ? 128 : 127)) / 256;
        weight = corner >> axis & 1 ? far : weight - far;
    }
    return weight;
}

/* A blend has no more digits than a texel of 16 bits, unless the texels are floats. */
static uint32_t rounded_blend(const vl_texture *texture, double sum) {
    if (texture->channel_bytes == 4 && (float)sum == sum)
        return (uint32_t)(number){.narrow = (float)sum}.bits;
    const double steps = texture->kind == VL_TEXEL_SIGNED ? INT16_MAX : UINT16_MAX;
    if (texture->kind != VL_TEXEL_FLOAT) sum = (float)(round(sum * steps) / steps);
    if (texture->kind == VL_TEXEL_FLOAT && texture->channel_bytes == 2)
        sum = decode_float(encode_float(sum, F16, ROUND_AWAY, false), F16);
    return (uint32_t)encode_float(sum, F32, ROUND_AWAY, false);
}

static void sample(const sampler *of, const float *coordinates, uint32_t *texel) {
    int64_t corner[3] = {0}, at[3] = {0}, fractions[3] = {0};
    double sums[4] = {0};
    if (!of->texture->interpolates || !gives_floats(of->texture)) {
        for (unsigned axis = 0; axis < of->dimensions; axis++)
            at[axis] = (int64_t)floor(position_of(of, axis, coordinates[axis]));
        fetch(of, at, texel);
        return;
    }
    find_corner(of, coordinates, corner, fractions);
    const unsigned spanned =
        (fractions[0] != 0) | (fractions[1] != 0) << 1 | (fractions[2] != 0) << 2;
    for (unsigned which = 0; which <= spanned; which++) {
        const double weight = which & ~spanned ? 0 : (double)weight_of(of, fractions, which) / 256;
        if (weight == 0) continue;
        for (unsigned axis = 0; axis < of->dimensions; axis++)
            at[axis] = corner[axis] + (which >> axis & 1);
        fetch(of, at, texel);
        for (int i = 0; i < 4; i++) sums[i] += weight * (number){texel[i]}.narrow;
    }
    for (unsigned i = 0; i < 4; i++)
        texel[i] = i < of->texture->channels ? rounded_blend(of->texture, sums[i]) : 0;
}

static void gather(const sampler *of, const float *coordinates, uint32_t *texels) {
    const int channel = HAS(of->in, g) ? 1 : HAS(of->in, b) ? 2 : HAS(of->in, a) ? 3 : 0;
    int64_t corner[3] = {0};
    int64_t fractions[3];
    uint32_t texel[4];
    find_corner(of, coordinates, corner, fractions);
    for (int i = 0; i < 4; i++) {
        fetch(of, (const int64_t[]){corner[0] + (i == 1 || i == 2), corner[1] + (i < 2), 0}, texel);
        texels[i] = texel[channel];
    }
}

/* Turns a direction into a place on a face, and returns the face. */
static int64_t project(float *c) {
    const float x = fabsf(c[0]), y = fabsf(c[1]), z = fabsf(c[2]);
    const int axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
    const float size = fabsf(c[axis]), sign = c[axis] < 0 ? -1 : 1;
    const float s = axis == 0   ? -sign * c[2]
                    : axis == 1 ? c[0]
                                : sign * c[0],
                t = axis == 1 ? sign * c[2] : -c[1];
    c[0] = (s / size + 1) / 2;
    c[1] = (t / size + 1) / 2;
    return 2 * axis + (sign < 0);
}

static float float_input(const sampler *of, unsigned group, unsigned element) {
    return (number){input(of->on, of->in, group, element, of->lane)}.narrow;
}

static double level_of_detail(const sampler *of) {
    const vl_texture *texture = of->texture;
    double level = HAS(of->in, level) ? float_input(of, 2, 0) : 0, longest = 0;
    for (unsigned group = 2; HAS(of->in, grad) && group < 4; group++) {
        double square = 0;
        for (unsigned axis = 0; axis < of->dimensions; axis++)
            square += pow((double)float_input(of, group, axis) * texture->size[axis], 2);
        level = log2(longest = fmax(longest, square)) / 2;
    }
    level = fmin(fmax(level + texture->level_bias, texture->least_level), texture->most_level);
    return floor(fmin(fmax(level, 0), texture->level_count - 1) * 256) / 256;
}

static void sample_levels(sampler *of, const float *coordinates, uint32_t *texel) {
    const double level = of->texture->level_count > 1 ? level_of_detail(of) : 0;
    const bool blends = of->texture->interpolates_levels && gives_floats(of->texture);
    const double fraction = blends ? level - floor(level) : 0;
    uint32_t next[4];
    if (of->texture->level_count > 1) choose_level(of, (unsigned)(blends ? level : level + 0.5));
    sample(of, coordinates, texel);
    if (fraction == 0) return;
    choose_level(of, (unsigned)level + 1);
    sample(of, coordinates, next);
    for (int i = 0; i < 4; i++)
        texel[i] = (uint32_t)(number){.narrow = (float)((1 - fraction) * (number){texel[i]}.narrow +
                                                        fraction * (number){next[i]}.narrow)}
                       .bits;
}

void run_texture(warp *on, const instruction *in, uint32_t lanes) {
    const unsigned first = 1 + (HAS(in, a1d) || HAS(in, a2d) || HAS(in, acube));
    if (bits_of(in->types[0]) != 32 || in->types[0] == F16X2 ||
        in->group_count > 2 + HAS(in, level) + 2 * HAS(in, grad))
        stop_for_lack(on, "this kind of texture fetch");
    sampler from = {0};
    EACH_LANE(lane, lanes) {
        float coordinates[3];
        int64_t at[3];
        uint32_t texel[4];
        if (!from.texture || from.texture->level_count > 1 ||
            input(on, in, 1, 0, lane) != on->worker->texture_handle) {
            from = open_sampler(on, in, 1, lane);
            choose_level(&from, 0);
        }
        from.lane = lane;
        for (unsigned axis = 0; axis < 3; axis++) {
            const number given = {input(on, in, 1, first + axis, lane)};
            coordinates[axis] = given.narrow;
            at[axis] = (int32_t)given.bits;
        }
        if (HAS(in, 1d) || HAS(in, a1d)) coordinates[1] = 0;
        const int64_t faces = from.is_cube ? 6 : 1,
                      layer = first > 1 ? (uint32_t)input(on, in, 1, 1, lane) : 0;
        from.layer =
            layer ? within(layer, (int64_t)vl_max((uint64_t)(from.size[2] / faces), 1)) * faces : 0;
        if (from.is_cube) from.layer += project(coordinates);
        if (in->op == OP_TLD4)
            gather(&from, coordinates, texel);
        else if (in->types[1] == F32)
            sample_levels(&from, coordinates, texel);
        else
            fetch(&from, at, texel);
        for (unsigned i = 0; i < 4; i++) output(on, in, i, lane, texel[i]);
    }
    charge_lanes(on, lanes, 10);
}

void run_texture_query(warp *on, const instruction *in, uint32_t lanes) {
    EACH_LANE(lane, lanes)
    output(on, in, 0, lane,
           open_sampler(on, in, 1, lane)
               .texture->size[HAS(in, height)  ? 1
                              : HAS(in, depth) ? 2
                                               : 0]);
    charge_lanes(on, lanes, 2);
}

/* NULL where the access falls outside, and is dropped. */
static unsigned char *locate_on_surface(sampler *of, unsigned group, unsigned bytes,
                                        access_mode mode) {
    const instruction *in = of->in;
    const unsigned first = 1 + (HAS(in, a1d) || HAS(in, a2d));
    int64_t at[3] = {0};
    bool is_outside = false;
    choose_level(of, 0);
    of->size[0] = (int64_t)(of->row_bytes - vl_min(of->row_bytes, bytes) + 1);
    for (unsigned axis = 0; axis < of->dimensions; axis++)
        at[axis] = (int32_t)input(of->on, in, group, first + axis, of->lane);
    if (first > 1) at[2] = (uint32_t)input(of->on, in, group, 1, of->lane);
    for (int axis = 0; axis < 3; axis++) {
        is_outside |= at[axis] != within(at[axis], of->size[axis]);
        at[axis] = within(at[axis], of->size[axis]);
    }
    if (is_outside && HAS(in, trap))
        note_misuse(of->on, misuse_at(of->on, in, of->lane, VL_MISUSE_SURFACE), ERROR_ADDRESS);
    if (is_outside && !HAS(in, clamp)) return NULL;
    return locate(of->on, in, of->lane, SPACE_GLOBAL, row_address(of, at) + (uint64_t)at[0], bytes,
                  mode);
}

void run_surface(warp *on, const instruction *in, uint32_t lanes) {
    const bool writes = in->op == OP_SUST;
    const unsigned count = group_size(in, writes), bytes = bytes_of(in->types[0]);
    if (count > 4 || count == 3 || !bytes || bytes > 8)
        stop_for_lack(on, "this kind of surface access");
    EACH_LANE(lane, lanes) {
        sampler surface = open_sampler(on, in, !writes, lane);
        unsigned char *memory = locate_on_surface(&surface, !writes, count * bytes,
                                                  writes ? ACCESS_WRITE : ACCESS_READ);
        for (unsigned i = 0; i < count; i++) {
            uint64_t bits = writes ? input(on, in, 1, i, lane) : 0;
            if (memory)
                memcpy(writes ? (void *)(memory + (size_t)i * bytes) : &bits,
                       writes ? (void *)&bits : memory + (size_t)i * bytes, bytes);
            output(on, in, i, lane, bits);
        }
    }
    on->has_written |= writes;
    charge_lanes(on, lanes, 10);
}
