/* cvt. The host's rounding mode is already the instruction's. */
#include "numbers.h"

#include <math.h>

static uint64_t largest(data_type type) {
    return low_bits(UINT64_MAX, bits_of(type) - is_signed(type));
}

static uint64_t saturated(uint64_t whole, data_type source, data_type target) {
    if (!is_signed(source) || (int64_t)whole >= 0) return vl_min(whole, largest(target));
    return is_signed(target) ? vl_max(whole, ~largest(target)) : 0;
}

static uint64_t whole_from_float(double real, data_type source, data_type target) {
    const double beyond = ldexp(1, (int)bits_of(target) - is_signed(target));
    if (isnan(real))
        return source == F64 || bits_of(target) == 64 ? (uint64_t)1 << (bits_of(target) - 1) : 0;
    if (real >= beyond) return largest(target);
    if (real >= 0) return (uint64_t)real;
    return !is_signed(target) ? 0 : real <= -beyond ? ~largest(target) : (uint64_t)(int64_t)real;
}

/* For a narrow format, digits that a double cannot hold are kept as an odd last one. */
static double float_from_whole(uint64_t whole, data_type source, data_type target) {
    const bool is_negative = is_signed(source) && (int64_t)whole < 0;
    uint64_t size = is_negative ? -whole : whole;
    if (target == F64) return is_negative ? (double)(int64_t)whole : whole ? (double)whole : 0;
    if (size >> 53 && size & 0x7ff) size = (size & ~(uint64_t)0x7ff) | 0x800;
    return is_negative ? -(double)size : size ? (double)size : 0;
}

static uint64_t convert(const instruction *in, uint64_t bits, data_type source, data_type target) {
    if (!is_floating(source) && !is_floating(target)) {
        bits = extended(bits, source);
        return extended(HAS(in, sat) ? saturated(bits, source, target) : bits, target);
    }
    if (HAS(in, ftz) && source == F32) bits = flushed(bits, F32);
    if (source == BF16 && target == F32 && !HAS(in, ftz)) return (uint32_t)(bits << 16);
    double real = is_floating(source) ? decode_float(bits, source)
                                      : float_from_whole(extended(bits, source), source, target);
    if (HAS(in, rni) || HAS(in, rzi) || HAS(in, rmi) || HAS(in, rpi)) real = nearbyint(real);
    if (!is_floating(target)) return extended(whole_from_float(real, source, target), target);
    if (HAS(in, sat)) real = real > 0 ? fmin(real, 1) : 0;
    if (HAS(in, relu) && signbit(real) && !isnan(real)) real = 0;
    if (source == F64 && target != F64 && isnan(real)) { /* it keeps its sign and leading digits */
        const number narrow = {.narrow = (float)real};
        return target == F16 ? _cvtss_sh(narrow.narrow, 0)
                             : (uint32_t)narrow.bits >> (32 - bits_of(target));
    }
    if (HAS(in, rna) && isnan(real)) return (uint32_t)bits & ~0x1fffU;
    bits = encode_float(real, target, rounding_of(in), HAS(in, satfinite));
    return HAS(in, ftz) && target == F32 ? flushed(bits, F32) : bits;
}

bool evaluate_conversion(const instruction *in, const uint64_t *x, uint64_t *result) {
    const data_type target = element_of(in->types[0]), source = element_of(in->types[1]);
    const unsigned bits = bits_of(target);
    if (!source || bits > 64 || bits_of(source) > 64) return false;
    if (target == in->types[0] && !HAS(in, pack)) {
        *result = convert(in, x[0], source, target);
        return true;
    }
    /* Of two inputs, the first gives the upper half. */
    const bool is_packed = source != in->types[1];
    if (bits > 16) return false;
    *result =
        low_bits(convert(in, is_packed ? x[0] : x[1], source, target), bits) |
        low_bits(convert(in, is_packed ? x[0] >> bits_of(source) : x[0], source, target), bits)
            << bits |
        x[2] << 2 * bits;
    return true;
}
