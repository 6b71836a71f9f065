/* Whole numbers and bits. */
#include "numbers.h"

__extension__ typedef unsigned __int128 u128;
__extension__ typedef __int128 s128;

static uint64_t clamped(int64_t whole) {
    return (uint64_t)(whole < INT32_MIN ? INT32_MIN : whole > INT32_MAX ? INT32_MAX : whole);
}

static bool is_less(uint64_t a, uint64_t b, data_type type) {
    return is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t product(const instruction *in, uint64_t a, uint64_t b) {
    const data_type type = in->types[0];
    if (in->op == OP_MUL24 || in->op == OP_MAD24) {
        const uint64_t whole = (extended(a << 8, type) * extended(b << 8, type));
        return (is_signed(type) ? (uint64_t)((int64_t)whole >> 16) : whole >> 16) >>
               (HAS(in, hi) ? 16 : 0);
    }
    if (!HAS(in, hi)) return a * b;
    return (uint64_t)((is_signed(type) ? (u128)((s128)(int64_t)a * (int64_t)b) : (u128)a * b) >>
                      bits_of(type));
}

uint64_t evaluate_with_carry(const instruction *in, const uint64_t *x, bool *carry) {
    const data_type type = in->types[0];
    const unsigned bits = bits_of(type);
    const bool multiplies = in->op == OP_MAD || in->op == OP_MADC;
    const bool subtracts = in->op == OP_SUB || in->op == OP_SUBC;
    const u128 a =
        low_bits(multiplies ? product(in, extended(x[0], type), extended(x[1], type)) : x[0], bits);
    const u128 b =
        (u128)low_bits(x[1 + multiplies], bits) + (in->op >= OP_ADDC && *carry != subtracts);
    const u128 total = subtracts ? a - b : a + b;
    if (HAS(in, cc)) *carry = (total >> bits & 1) != subtracts; /* clear for a borrow */
    return (uint64_t)total;
}

static uint64_t divide(uint64_t a, uint64_t b, data_type type, bool wants_rest) {
    if (!b) return UINT64_MAX;
    if (!is_signed(type)) return wants_rest ? a % b : a / b;
    if (b == UINT64_MAX) return wants_rest ? 0 : -a;
    return (uint64_t)(wants_rest ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
}

static uint64_t extract_field(uint64_t a, unsigned start, unsigned length, data_type type) {
    const unsigned bits = bits_of(type),
                   inside = (unsigned)vl_min(length, vl_subtract(bits, start));
    const bool is_negative =
        is_signed(type) && length && a >> vl_min(start + length - 1, bits - 1) & 1;
    return (inside ? low_bits(a >> start, inside) : 0) |
           (is_negative ? ~low_bits(UINT64_MAX, inside) : 0);
}

static uint64_t field_mask(unsigned start, unsigned length) {
    return start < 64 ? low_bits(UINT64_MAX, length) << start : 0;
}

static uint64_t find_top_bit(const instruction *in, uint64_t a) {
    if (is_signed(in->types[0]) && (int64_t)a < 0) a = ~a;
    if (!a) return UINT32_MAX;
    const unsigned place = 63 - (unsigned)__builtin_clzll(a);
    return HAS(in, shiftamt) ? bits_of(in->types[0]) - 1 - place : place;
}

static uint64_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
    int64_t left = offset < 0 ? -(int64_t)offset : offset;
    if (!offset) return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    for (; base < 32; base += offset > 0 ? 1 : UINT32_MAX) {
        if (mask >> base & 1 && --left == 0) return base;
    }
    return UINT32_MAX;
}

static uint64_t reverse(uint64_t a, unsigned bits) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bits; i++) reversed = reversed << 1 | (a >> i & 1);
    return reversed;
}

static uint64_t permute(const instruction *in, uint64_t bytes, unsigned selector) {
    static const uint16_t by_mode[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    uint64_t result = 0;
    for (size_t mode = 0; mode < VL_COUNT(by_mode); mode++) {
        if (has_modifier(in, (modifier)(MOD_f4e + mode))) selector = by_mode[mode][selector % 4];
    }
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        const uint64_t byte = bytes >> 8 * (selector & 7) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t by_table(const uint64_t *x) {
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++) {
        if (x[3] >> row & 1)
            result |=
                (row & 4 ? x[0] : ~x[0]) & (row & 2 ? x[1] : ~x[1]) & (row & 1 ? x[2] : ~x[2]);
    }
    return result;
}

static uint64_t part_of(uint64_t whole, unsigned index, unsigned bits, data_type like) {
    return extract_field(whole, index * bits, bits, is_signed(like) ? S32 : U32);
}

static uint64_t dot_product(const instruction *in, const uint64_t *x) {
    const unsigned count = in->op == OP_DP4A ? 4 : 2;
    uint64_t total = x[2];
    for (unsigned i = 0; i < count; i++)
        total += part_of(x[0], i, 32 / count, in->types[0]) *
                 part_of(x[1], i + (HAS(in, hi) ? 2 : 0), 8, in->types[1]);
    return total;
}

static uint64_t absolute_differences(const instruction *in, const uint64_t *x) {
    const unsigned bits = in->op == OP_VABSDIFF4 ? 8 : in->op == OP_VABSDIFF2 ? 16 : 32;
    uint64_t total = HAS(in, add) ? x[2] : 0;
    for (unsigned i = 0; i < 32 / bits; i++) {
        uint64_t apart = (uint64_t)llabs(
            (int64_t)(part_of(x[0], i, bits, in->types[1]) - part_of(x[1], i, bits, in->types[2])));
        if (HAS(in, sat))
            apart = vl_min(apart, low_bits(UINT64_MAX, bits - is_signed(in->types[0])));
        total += HAS(in, add) ? apart : low_bits(apart, bits) << i * bits;
    }
    return total;
}

static unsigned amount_of(const instruction *in, uint64_t given) {
    return HAS(in, clamp) ? (unsigned)vl_min((uint32_t)given, 32) : given & 31;
}

static bool evaluate_bits(const instruction *in, const uint64_t *x, uint64_t a, uint64_t *result) {
    const data_type type = in->types[0];
    const unsigned bits = bits_of(type);
    const uint64_t pair = x[1] << 32 | (uint32_t)x[0], field = field_mask(x[2] & 0xff, x[3] & 0xff);
    const uint32_t shift = (uint32_t)x[1];
    switch (in->op) {
    case OP_AND: *result = a & x[1]; break;
    case OP_OR: *result = a | x[1]; break;
    case OP_XOR: *result = a ^ x[1]; break;
    case OP_NOT: *result = ~a; break;
    case OP_CNOT: *result = !a; break;
    case OP_LOP3: *result = by_table(x); break;
    case OP_SHL: *result = shift < bits ? a << shift : 0; break;
    case OP_SHR:
        *result = is_signed(type) ? (uint64_t)((int64_t)a >> vl_min(shift, 63))
                  : shift < bits  ? a >> shift
                                  : 0;
        break;
    case OP_SHF:
        *result = HAS(in, l) ? pair << amount_of(in, x[2]) >> 32 : pair >> amount_of(in, x[2]);
        break;
    case OP_PRMT: *result = permute(in, pair, (unsigned)x[2]); break;
    case OP_POPC: *result = (uint64_t)__builtin_popcountll(a); break;
    case OP_CLZ: *result = a ? (uint64_t)__builtin_clzll(a) - (64 - bits) : bits; break;
    case OP_BFIND: *result = find_top_bit(in, a); break;
    case OP_FNS: *result = find_nth_set((uint32_t)a, shift, (int32_t)x[2]); break;
    case OP_BREV: *result = reverse(a, bits); break;
    case OP_BFE: *result = extract_field(a, shift & 0xff, x[2] & 0xff, type); break;
    case OP_BFI: *result = (x[1] & ~field) | (a << (x[2] & 63) & field); break;
    case OP_SZEXT: *result = extract_field(a, 0, amount_of(in, shift), type); break;
    case OP_BMSK: *result = field_mask(amount_of(in, a), amount_of(in, shift)); break;
    case OP_DP4A:
    case OP_DP2A: *result = dot_product(in, x); break;
    case OP_VABSDIFF:
    case OP_VABSDIFF2:
    case OP_VABSDIFF4: *result = absolute_differences(in, x); break;
    default: return false;
    }
    return true;
}

static bool evaluate_element(const instruction *in, data_type type, const uint64_t *x,
                             uint64_t *result) {
    const uint64_t a = extended(x[0], type), b = extended(x[1], type);
    switch (in->op) {
    case OP_ADD: *result = a + b; break;
    case OP_SUB: *result = a - b; break;
    case OP_MUL:
    case OP_MUL24: *result = product(in, a, b); break;
    case OP_MAD:
    case OP_MAD24: *result = product(in, a, b) + (HAS(in, sat) ? extended(x[2], S32) : x[2]); break;
    case OP_SAD: *result = x[2] + (is_less(a, b, type) ? b - a : a - b); break;
    case OP_DIV:
    case OP_REM: *result = divide(a, b, type, in->op == OP_REM); break;
    case OP_ABS: *result = (int64_t)a < 0 ? -a : a; break;
    case OP_NEG: *result = -a; break;
    case OP_MIN:
    case OP_MAX: *result = is_less(a, b, type) == (in->op == OP_MIN) ? a : b; break;
    default: return evaluate_bits(in, x, a, result);
    }
    if (HAS(in, sat)) *result = clamped((int64_t)*result);
    if (HAS(in, relu) && (int64_t)*result < 0) *result = 0;
    return true;
}

bool evaluate_integer(const instruction *in, const uint64_t *x, uint64_t *result) {
    const data_type element = element_of(in->types[0]);
    uint64_t upper = 0;
    if (bits_of(element) > 64 || !evaluate_element(in, element, x, result)) return false;
    if (element == in->types[0]) return true;
    evaluate_element(in, element, (const uint64_t[]){x[0] >> 16, x[1] >> 16, 0, 0}, &upper);
    *result = low_bits(*result, 16) | upper << 16;
    return true;
}
