/* The floating formats. */
#include "numbers.h"

#include <math.h>

typedef struct format {
    int exponent_bits, fraction_bits;
} format;

static format format_of(data_type type) {
    switch (type) {
    case F16: return (format){5, 10};
    case BF16: return (format){8, 7};
    case TF32: return (format){8, 10};
    case E4M3: return (format){4, 3};
    case E5M2: return (format){5, 2};
    case F64: return (format){11, 52};
    default: return (format){8, 23};
    }
}

double decode_float(uint64_t bits, data_type type) {
    switch (type) {
    case F64: return (number){bits}.wide;
    case F16: return _cvtsh_ss((uint16_t)bits);
    case E5M2: return _cvtsh_ss((uint16_t)(bits << 8));
    case E4M3: /* it has no infinity, and one NaN */
        if ((bits & 0x7f) == 0x7f) return NAN;
        return 256.0 * _cvtsh_ss((uint16_t)((bits & 0x80) << 8 | (bits & 0x7f) << 7));
    case BF16: return (number){bits << 16}.narrow;
    case TF32: return (number){bits & ~(uint64_t)0x1fff}.narrow;
    default: return (number){bits}.narrow;
    }
}

static bool rounds_outwards(rounding mode, bool is_negative, uint64_t kept, uint64_t rest,
                            uint64_t half) {
    if (mode == ROUND_NEAREST) return rest > half || (rest == half && kept & 1);
    if (mode == ROUND_AWAY) return rest >= half;
    return rest && mode == (is_negative ? ROUND_DOWN : ROUND_UP);
}

uint64_t encode_float(double real, data_type type, rounding mode, bool saturates) {
    const uint64_t bits = (number){.wide = real}.bits;
    if (type == F64) return bits;
    const format to = format_of(type);
    const int sign_at = to.exponent_bits + to.fraction_bits, padding = type == TF32 ? 13 : 0;
    const bool is_negative = bits >> 63;
    if (isnan(real)) return low_bits(UINT64_MAX, (unsigned)sign_at) << padding;
    const uint64_t beyond =
        type == E4M3 ? 0x7f : low_bits(UINT64_MAX, (unsigned)to.exponent_bits) << to.fraction_bits;
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + (1 << (to.exponent_bits - 1)) - 1;
    const uint64_t significand = low_bits(bits, 52) | (uint64_t)((bits >> 52 & 0x7ff) != 0) << 52;
    const unsigned dropped = (unsigned)vl_min(
        52U - (unsigned)to.fraction_bits + (exponent < 1 ? 1U - (unsigned)exponent : 0), 63);
    uint64_t size = (significand >> dropped) +
                    ((uint64_t)(exponent < 1 ? 0 : exponent - 1) << to.fraction_bits);
    size += rounds_outwards(mode, is_negative, size, low_bits(significand, dropped),
                            (uint64_t)1 << (dropped - 1));
    if (size >= beyond)
        size =
            beyond - (saturates || (!isinf(real) && !rounds_outwards(mode, is_negative, 0, 2, 1)));
    return ((uint64_t)is_negative << sign_at | size) << padding;
}

bool is_subnormal(uint64_t bits, data_type type) {
    const uint64_t size = low_bits(bits, (bits_of(type) - 1) & 63);
    return size && !(size >> format_of(type).fraction_bits);
}

uint64_t flushed(uint64_t bits, data_type type) {
    return is_subnormal(bits, type) ? bits & (uint64_t)1 << ((bits_of(type) - 1) & 63) : bits;
}

rounding rounding_of(const instruction *in) {
    if (HAS(in, rz) || HAS(in, rzi)) return ROUND_ZERO;
    if (HAS(in, rm) || HAS(in, rmi)) return ROUND_DOWN;
    if (HAS(in, rp) || HAS(in, rpi)) return ROUND_UP;
    return HAS(in, rna) ? ROUND_AWAY : ROUND_NEAREST;
}
