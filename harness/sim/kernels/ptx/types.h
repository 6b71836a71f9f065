#ifndef VL_PTX_TYPES_H
#define VL_PTX_TYPES_H

#include <stdbool.h>
#include <stdint.h>

/* The name, its spelling, its bits, and whether it is Bits, Unsigned, Signed or Floating. */
// clang-format off
#define DATA_TYPES(X) \
    X(NO_TYPE, "", 0, 'b') X(PRED, "pred", 32, 'b') X(B8, "b8", 8, 'b') \
    X(B16, "b16", 16, 'b') X(B32, "b32", 32, 'b') X(B64, "b64", 64, 'b') \
    X(B128, "b128", 128, 'b') X(U4, "u4", 4, 'u') X(U8, "u8", 8, 'u') \
    X(U16, "u16", 16, 'u') X(U32, "u32", 32, 'u') X(U64, "u64", 64, 'u') \
    X(S4, "s4", 4, 's') X(S8, "s8", 8, 's') X(S16, "s16", 16, 's') \
    X(S32, "s32", 32, 's') X(S64, "s64", 64, 's') X(U16X2, "u16x2", 32, 'u') \
    X(S16X2, "s16x2", 32, 's') X(F16, "f16", 16, 'f') X(BF16, "bf16", 16, 'f') \
    X(TF32, "tf32", 32, 'f') X(F32, "f32", 32, 'f') X(F64, "f64", 64, 'f') \
    X(E4M3, "e4m3", 8, 'f') X(E5M2, "e5m2", 8, 'f') X(F16X2, "f16x2", 32, 'f') \
    X(BF16X2, "bf16x2", 32, 'f') X(F32X2, "f32x2", 64, 'f') X(E4M3X2, "e4m3x2", 16, 'f') \
    X(E5M2X2, "e5m2x2", 16, 'f')
// clang-format on

#define AS_ENUMERATOR(name, ...) name,
typedef enum __attribute__((packed)) data_type { DATA_TYPES(AS_ENUMERATOR) TYPE_COUNT } data_type;

extern const struct type_facts {
    const char *name;
    uint8_t bits;
    char family;
} type_facts[TYPE_COUNT];

static inline unsigned bits_of(data_type type) { return type_facts[type].bits; }
static inline unsigned bytes_of(data_type type) { return type_facts[type].bits / 8U; }
static inline bool is_signed(data_type type) { return type_facts[type].family == 's'; }
static inline bool is_floating(data_type type) { return type_facts[type].family == 'f'; }

/* The type of each half of a packed pair; any other type itself. */
static inline data_type element_of(data_type type) {
    switch (type) {
    case U16X2: return U16;
    case S16X2: return S16;
    case F16X2: return F16;
    case BF16X2: return BF16;
    case F32X2: return F32;
    case E4M3X2: return E4M3;
    case E5M2X2: return E5M2;
    default: return type;
    }
}

static inline uint64_t low_bits(uint64_t value, unsigned bits) {
    return bits >= 64 ? value : value & (((uint64_t)1 << bits) - 1);
}

/* Drops what lies above the type's bits, and extends the rest to 64. */
static inline uint64_t extended(uint64_t value, data_type type) {
    const unsigned unused = (64 - bits_of(type)) & 63;
    return is_signed(type) ? (uint64_t)((int64_t)(value << unused) >> unused)
                           : value << unused >> unused;
}

#endif
