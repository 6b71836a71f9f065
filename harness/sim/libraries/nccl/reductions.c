#include "nccl.h"

#include <math.h>
#include <string.h>

size_t element_bytes(int type) {
    static const uint8_t sizes[ncclNumTypes] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    return sizes[type];
}

static bool is_float(int type) { return type >= ncclFloat16; }
static bool is_signed(int type) { return type % 2 == 0; }

/* Both 16-bit formats follow IEEE 754, and differ in where the exponent ends. */
static int fraction_bits(int type) { return type == ncclFloat16 ? 10 : 7; }
static int top_exponent(int type) { return 0x7fff >> fraction_bits(type); }

static double widen(int type, uint16_t bits) {
    const int shift = fraction_bits(type), top = top_exponent(type);
    const int exponent = (bits & 0x7fff) >> shift, fraction = bits & ((1 << shift) - 1);
    double size = fraction ? NAN : INFINITY;
    if (exponent != top)
        size = ldexp(exponent ? fraction | 1 << shift : fraction,
                     (exponent ? exponent : 1) - top / 2 - shift);
    return bits >> 15 ? -size : size;
}

static uint16_t narrow(int type, double value) {
    const int shift = fraction_bits(type), bias = top_exponent(type) / 2;
    const int infinity = top_exponent(type) << shift, sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (shift - 1) : 0));
    const int exponent = fabs(value) < ldexp(1, 1 - bias) ? 1 - bias : ilogb(value);
    /* A fraction that rounds up to 2 carries into the exponent. */
    const int bits =
        ((exponent + bias - 1) << shift) + (int)nearbyint(ldexp(fabs(value), shift - exponent));
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

typedef union element {
    uint16_t half;
    float single;
    double wide;
    uint64_t integer;
} element;

static element load(int type, const void *from) {
    element value = {.integer = 0};
    const size_t bytes = element_bytes(type);
    memcpy(&value, from, bytes);
    if (type == ncclFloat32) return (element){.wide = value.single};
    if (is_float(type)) return bytes == 2 ? (element){.wide = widen(type, value.half)} : value;
    const uint64_t sign = is_signed(type) ? (uint64_t)1 << (8 * bytes - 1) : 0;
    return (element){.integer = (value.integer ^ sign) - sign};
}

static void store(int type, void *to, element value) {
    if (type == ncclFloat32) value = (element){.single = (float)value.wide};
    if (element_bytes(type) == 2) value = (element){.half = narrow(type, value.wide)};
    memcpy(to, &value, element_bytes(type));
}

static double combine_floats(int reduction, double a, double b) {
    switch (reduction) {
    case ncclProd: return a * b;
    case ncclMax: return fmax(a, b);
    case ncclMin: return fmin(a, b);
    default: return a + b;
    }
}

static uint64_t combine_integers(int reduction, int type, uint64_t a, uint64_t b) {
    const bool is_less = is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
    switch (reduction) {
    case ncclProd: return a * b;
    case ncclMax: return is_less ? b : a;
    case ncclMin: return is_less ? a : b;
    default: return a + b;
    }
}

void reduce(int reduction, int type, void *sums, const void *terms, size_t bytes, size_t step) {
    for (size_t at = 0; at < bytes; at += element_bytes(type)) {
        element sum = load(type, (char *)sums + at);
        const element term = load(type, (const char *)terms + at * step);
        if (is_float(type))
            sum.wide = combine_floats(reduction, sum.wide, term.wide);
        else
            sum.integer = combine_integers(reduction, type, sum.integer, term.integer);
        store(type, (char *)sums + at, sum);
    }
}

void prepare_average(int type, void *terms, size_t bytes, int rank_count) {
    uint64_t share = 0;
    if (!is_float(type)) return;
    store(type, &share, (element){.wide = 1.0 / rank_count});
    reduce(ncclProd, type, terms, &share, bytes, 0);
}

void finish_average(int type, void *sums, size_t bytes, int rank_count) {
    for (size_t at = 0; at < bytes && !is_float(type); at += element_bytes(type)) {
        element sum = load(type, (char *)sums + at);
        sum.integer = is_signed(type) ? (uint64_t)((int64_t)sum.integer / rank_count)
                                      : sum.integer / (uint64_t)rank_count;
        store(type, (char *)sums + at, sum);
    }
}
