#include "numbers.h"

#include "base/util.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct small_float {
    int exponent_bits, fraction_bits;
    bool has_infinity; /* if not, it has only the one NaN of each sign */
    bool saturates;
} small_float;

static const small_float half = {5, 10, true, false}, brain = {8, 7, true, false},
                         e4m3 = {4, 3, false, true}, e5m2 = {5, 2, true, true};

static double decode(const small_float *format, unsigned bits) {
    const unsigned top = (1U << format->exponent_bits) - 1, one = 1U << format->fraction_bits;
    const unsigned exponent = bits >> format->fraction_bits & top, fraction = bits & (one - 1);
    const int bias = (int)top / 2 + format->fraction_bits;
    double value =
        exponent ? ldexp(one + fraction, (int)exponent - bias) : ldexp(fraction, 1 - bias);
    if (exponent == top && format->has_infinity) value = fraction ? NAN : INFINITY;
    if (exponent == top && fraction == one - 1) value = NAN;
    return bits >> (format->exponent_bits + format->fraction_bits) ? -value : value;
}

static unsigned encode(const small_float *format, double value) {
    const unsigned top = (1U << format->exponent_bits) - 1, one = 1U << format->fraction_bits;
    const unsigned not_a_number = (top + 1) * one - 1, sign = signbit(value) ? not_a_number + 1 : 0;
    const unsigned overflow = format->has_infinity ? top * one : not_a_number;
    if (isnan(value)) return not_a_number;
    const double size = fmin(fabs(value), 0x1p200);
    const int least = 1 - (int)top / 2;
    const int exponent = size < ldexp(1, least) ? least : ilogb(size);
    /* A fraction that rounds up to two carries into the exponent by itself. */
    const unsigned bits = (unsigned)(exponent - least) * one +
                          (unsigned)rint(ldexp(size, format->fraction_bits - exponent));
    return sign | (unsigned)vl_min(bits, overflow - format->saturates);
}

static const struct {
    int real, complex_twin;
    size_t bytes;
} types[] = {
    {CUDA_R_32F, CUDA_C_32F, 4},   {CUDA_R_64F, CUDA_C_64F, 8}, {CUDA_R_16F, CUDA_C_16F, 2},
    {CUDA_R_16BF, CUDA_C_16BF, 2}, {CUDA_R_8I, CUDA_C_8I, 1},   {CUDA_R_8U, CUDA_C_8U, 1},
    {CUDA_R_32I, CUDA_C_32I, 4},   {CUDA_R_64I, CUDA_C_64I, 8}, {CUDA_R_16U, CUDA_C_16U, 2},
    {CUDA_R_8F_E4M3, -1, 1},       {CUDA_R_8F_E5M2, -1, 1}};

static int row_of(int type) {
    for (int i = 0; type >= 0 && i < (int)VL_COUNT(types); i++) {
        if (type == types[i].real || type == types[i].complex_twin) return i;
    }
    return -1;
}

bool is_computable(int type) { return row_of(type) >= 0; }
int real_type(int type) { return is_computable(type) ? types[row_of(type)].real : type; }
int complex_type(int type) { return is_computable(type) ? types[row_of(type)].complex_twin : type; }
bool is_complex(int type) { return real_type(type) != type; }

size_t type_bytes(int type) {
    return is_computable(type) ? types[row_of(type)].bytes << is_complex(type) : 1;
}

static int type_of_letter(char letter) {
    switch (toupper(letter)) {
    case 'D': return CUDA_R_64F;
    case 'C': return CUDA_C_32F;
    case 'Z': return CUDA_C_64F;
    case 'H': return CUDA_R_16F;
    case 'T': return CUDA_R_16BF;
    default: return CUDA_R_32F;
    }
}

static bool names_two_types(const routine *r) {
    return strlen(r->variant) == 2 && strstr("Sc Dz Cs Zd", r->variant);
}

int type_of(const routine *r) {
    const int first = type_of_letter(r->variant[0]);
    return names_two_types(r) ? complex_type(first) : first;
}

int scalar_type_of(const routine *r) {
    return names_two_types(r) ? real_type(type_of(r)) : type_of(r);
}

static double load_real(int type, const void *elements, int64_t i) {
    switch (type) {
    case CUDA_R_32F: return ((const float *)elements)[i];
    case CUDA_R_64F: return ((const double *)elements)[i];
    case CUDA_R_16F: return decode(&half, ((const uint16_t *)elements)[i]);
    case CUDA_R_16BF: return decode(&brain, ((const uint16_t *)elements)[i]);
    case CUDA_R_8F_E4M3: return decode(&e4m3, ((const uint8_t *)elements)[i]);
    case CUDA_R_8F_E5M2: return decode(&e5m2, ((const uint8_t *)elements)[i]);
    case CUDA_R_8I: return ((const int8_t *)elements)[i];
    case CUDA_R_8U: return ((const uint8_t *)elements)[i];
    case CUDA_R_16U: return ((const uint16_t *)elements)[i];
    case CUDA_R_32I: return ((const int32_t *)elements)[i];
    default: return (double)((const int64_t *)elements)[i];
    }
}

static int64_t to_integer(double value, double least, double most) {
    return (int64_t)rint(fmin(fmax(value, least), most));
}

static void store_real(int type, void *elements, int64_t i, double value) {
    switch (type) {
    case CUDA_R_32F: ((float *)elements)[i] = (float)value; break;
    case CUDA_R_64F: ((double *)elements)[i] = value; break;
    case CUDA_R_16F: ((uint16_t *)elements)[i] = (uint16_t)encode(&half, value); break;
    case CUDA_R_16BF: ((uint16_t *)elements)[i] = (uint16_t)encode(&brain, value); break;
    case CUDA_R_8F_E4M3: ((uint8_t *)elements)[i] = (uint8_t)encode(&e4m3, value); break;
    case CUDA_R_8F_E5M2: ((uint8_t *)elements)[i] = (uint8_t)encode(&e5m2, value); break;
    case CUDA_R_8I: ((int8_t *)elements)[i] = (int8_t)to_integer(value, INT8_MIN, INT8_MAX); break;
    case CUDA_R_8U: ((uint8_t *)elements)[i] = (uint8_t)to_integer(value, 0, UINT8_MAX); break;
    case CUDA_R_16U: ((uint16_t *)elements)[i] = (uint16_t)to_integer(value, 0, UINT16_MAX); break;
    /* A sum of 32-bit integers wraps. */
    case CUDA_R_32I: ((int32_t *)elements)[i] = (int32_t)to_integer(value, -0x1p62, 0x1p62); break;
    default: ((int64_t *)elements)[i] = to_integer(value, -0x1p62, 0x1p62);
    }
}

number load_number(int type, const void *elements, int64_t index) {
    const int part = real_type(type);
    if (part == type) return load_real(type, elements, index);
    return __builtin_complex(load_real(part, elements, 2 * index),
                             load_real(part, elements, 2 * index + 1));
}

void store_number(int type, void *elements, int64_t index, number value) {
    const int part = real_type(type);
    store_real(part, elements, part == type ? index : 2 * index, creal(value));
    if (part != type) store_real(part, elements, 2 * index + 1, cimag(value));
}
