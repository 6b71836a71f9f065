/* Floating arithmetic, and comparisons. The host's rounding mode is already the instruction's.
 * Approximate instructions give the nearest value, which is within the error that PTX allows. */
#include "numbers.h"

#include <math.h>

static double extreme(const instruction *in, double a, double b) {
    const bool is_negative = !signbit(a) != !signbit(b);
    if (HAS(in, abs)) a = fabs(a), b = fabs(b);
    if (HAS(in, NaN) && (isnan(a) || isnan(b))) return NAN;
    const bool a_is_less = a < b || (a == b && signbit(a));
    const double chosen = isnan(a) ? b : isnan(b) ? a : a_is_less == (in->op == OP_MIN) ? a : b;
    return HAS(in, xorsign) && is_negative ? -chosen : chosen;
}

/* With an odd last bit for an inexact sum, rounding again to a narrow format is as one rounding. */
static double sum_rounded_to_odd(double a, double b) {
    number sum = {.wide = a + b};
    const double part = sum.wide - a, error = (a - (sum.wide - part)) + (b - part);
    if (isfinite(sum.wide) && error != 0 && !(sum.bits & 1))
        sum.bits += (error > 0) == (sum.wide > 0) ? 1 : UINT64_MAX;
    return sum.wide;
}

static double multiply_add(data_type type, rounding mode, double a, double b, double c) {
    if (type == F64) return fma(a, b, c);
    return mode == ROUND_NEAREST ? sum_rounded_to_odd(a * b, c) : fma(a, b, c);
}

/* A double has over twice the digits of the narrower formats, so rounding their sums, products,
 * quotients and roots twice gives what rounding once does. */
static bool compute(const instruction *in, data_type type, const double *x, double *result) {
    switch (in->op) {
    case OP_ADD: *result = x[0] + x[1]; break;
    case OP_SUB: *result = x[0] - x[1]; break;
    case OP_MUL: *result = x[0] * x[1]; break;
    case OP_MAD:
    case OP_FMA:
        *result = multiply_add(type, rounding_of(in), in->variant & 1 ? -x[0] : x[0], x[1],
                               in->variant & 2 ? -x[2] : x[2]);
        break;
    case OP_DIV:
        *result = HAS(in, approx) && fabs(x[1]) > 0x1p126 ? x[0] * copysign(0, x[1]) : x[0] / x[1];
        break;
    case OP_ABS: *result = isnan(x[0]) ? x[0] : fabs(x[0]); break;
    case OP_NEG: *result = isnan(x[0]) ? x[0] : -x[0]; break;
    case OP_MIN:
    case OP_MAX: *result = extreme(in, x[0], x[1]); break;
    case OP_RCP: *result = 1 / x[0]; break;
    case OP_SQRT: *result = __builtin_sqrt(x[0]); break;
    case OP_RSQRT: *result = 1 / __builtin_sqrt(x[0]); break;
    case OP_SIN: *result = sin(x[0]); break;
    case OP_COS: *result = cos(x[0]); break;
    case OP_LG2: *result = log2(x[0]); break;
    case OP_EX2: *result = exp2(x[0]); break;
    case OP_TANH: *result = tanh(x[0]); break;
    default: return false;
    }
    return true;
}

static bool passes_test(const instruction *in, uint64_t bits, data_type type) {
    const double real = decode_float(bits, type);
    if (HAS(in, finite)) return isfinite(real);
    if (HAS(in, infinite)) return isinf(real);
    if (HAS(in, number) || HAS(in, notanumber)) return !isnan(real) == HAS(in, number);
    return HAS(in, subnormal) ? is_subnormal(bits, type)
                              : isfinite(real) && !is_subnormal(bits, type);
}

static double operand_of(const instruction *in, uint64_t bits, data_type type) {
    return decode_float(HAS(in, ftz) ? flushed(bits, type) : bits, type);
}

/* Flushing judges a result as if the format had room for all its digits. */
static bool is_tiny(double real, data_type type, rounding mode) {
    const double doubled = decode_float(encode_float(2 * real, type, mode, false), type);
    return is_subnormal(encode_float(doubled / 2, type, ROUND_ZERO, false), type) ||
           is_subnormal(encode_float(real, type, mode, false), type);
}

static bool evaluate_element(const instruction *in, data_type type, const uint64_t *x,
                             uint64_t *result) {
    const uint64_t sign = (uint64_t)1 << (bits_of(type) - 1);
    /* These two work on the upper word alone, and give only that. */
    const uint64_t kept =
        type == F64 && HAS(in, approx) && HAS(in, ftz) ? (uint64_t)UINT32_MAX << 32 : UINT64_MAX;
    const double inputs[] = {operand_of(in, x[0] & kept, type), operand_of(in, x[1], type),
                             operand_of(in, x[2], type)};
    double real = 0;
    if (in->op == OP_TESTP || in->op == OP_COPYSIGN) {
        *result = in->op == OP_TESTP ? truth(passes_test(in, x[0], type))
                                     : (x[0] & sign) | (x[1] & (sign - 1));
        return true;
    }
    if (!compute(in, type, inputs, &real)) return false;
    if (HAS(in, sat)) real = real > 0 ? fmin(real, 1) : 0;
    if (HAS(in, relu) && signbit(real) && !isnan(real)) real = 0;
    *result = encode_float(real, type, rounding_of(in), false) & kept;
    if (kept != UINT64_MAX && isnan(real)) *result = kept >> 1 & kept;
    if (HAS(in, ftz)) *result = is_tiny(real, type, rounding_of(in)) ? *result & sign : *result;
    return true;
}

bool evaluate_float(const instruction *in, const uint64_t *x, uint64_t *result) {
    const data_type element = element_of(in->types[0]);
    const unsigned bits = bits_of(element);
    uint64_t upper = 0;
    if (!evaluate_element(in, element, x, result)) return false;
    if (element == in->types[0]) return true;
    evaluate_element(in, element, (const uint64_t[]){x[0] >> bits, x[1] >> bits, x[2] >> bits},
                     &upper);
    *result = low_bits(*result, bits) | upper << bits;
    return true;
}

static bool compare(const instruction *in, data_type type, uint64_t a, uint64_t b) {
    enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
    /* The outcomes that each accepts, from MOD_eq on. */
    static const uint8_t accepted[] = {2, 5, 1, 3, 4, 6, 1, 3, 4, 6, 10, 13, 9, 11, 12, 14, 7, 8};
    unsigned outcome = 0;
    if (is_floating(type)) {
        const double x = operand_of(in, a, type), y = operand_of(in, b, type);
        outcome = x < y ? LESS : x == y ? EQUAL : x > y ? GREATER : UNORDERED;
    } else {
        const uint64_t bias = is_signed(type) ? (uint64_t)1 << 63 : 0;
        const uint64_t x = extended(a, type) ^ bias, y = extended(b, type) ^ bias;
        outcome = x < y ? LESS : x == y ? EQUAL : GREATER;
    }
    return accepted[in->comparison - MOD_eq] & outcome;
}

static bool combine(const instruction *in, bool holds, bool other) {
    return HAS(in, and)   ? holds && other
           : HAS(in, or)  ? holds || other
           : HAS(in, xor) ? holds != other
                          : holds;
}

bool evaluate_comparison(const instruction *in, const uint64_t *x, uint64_t *result) {
    const data_type source = in->types[in->op == OP_SET], element = element_of(source),
                    target = element_of(in->types[0]);
    const bool is_packed = element != source, other = (uint32_t)x[2];
    if (in->comparison < MOD_eq) return false;
    const bool lower = compare(in, element, x[0], x[1]);
    const bool upper = is_packed ? compare(in, element, x[0] >> 16, x[1] >> 16) : !lower;
    if (in->op == OP_SETP) {
        *result = truth(combine(in, in->variant ? upper : lower, other));
        return true;
    }
    const uint64_t yes = is_floating(target) ? encode_float(1, target, ROUND_NEAREST, false)
                         : is_packed         ? 0xffff
                                             : UINT32_MAX;
    *result = (combine(in, lower, other) ? yes : 0) |
              (is_packed && combine(in, upper, other) ? yes << 16 : 0);
    return true;
}
