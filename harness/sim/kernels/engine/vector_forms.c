/* The commonest instructions, as loops over all lanes that the compiler turns into vector code.
 * Each must give what scalar.c does. A value of 16 bits may have anything above it. */
#include "numbers.h"

#include <math.h>

typedef uint32_t u32;
typedef int32_t s32;
typedef uint64_t u64;
typedef int64_t s64;
typedef float f32;
typedef double f64;

#define INLINED static inline __attribute__((always_inline))

INLINED u32 to_bits(f32 x) {
    return (union {
               f32 real;
               u32 bits;
           }){x}
        .bits;
}
INLINED f32 to_real(u32 x) {
    return (union {
               u32 bits;
               f32 real;
           }){x}
        .real;
}
/* A GPU has one NaN of 32 bits. */
INLINED u32 tidy(f32 x) { return x == x ? to_bits(x) : 0x7fffffff; }
INLINED f32 flush(f32 x) {
    return to_real(to_bits(x) & (to_bits(x) & 0x7f800000 ? UINT32_MAX : 0x80000000));
}
INLINED f32 keep(f32 x) { return x; }
/* Rounding may lift a result to the least normal number, and it is flushed all the same. */
INLINED f32 flush_result(f32 x, f32 doubled) {
    return flush(to_real(to_bits(x) & (fabsf(doubled) < 0x1p-125F ? 0x80000000 : UINT32_MAX)));
}
INLINED f64 keep_widened(f32 x) { return x; }
INLINED f64 flush_widened(f32 x) { return to_real(tidy(flush(x))); }
INLINED f32 keep_result(f32 x, f32 doubled) { return (void)doubled, x; }
INLINED u32 least(f32 a, f32 b) {
    return a == b ? to_bits(a) | to_bits(b) : tidy(((a < b) | (b != b)) ? a : b);
}
INLINED u32 most(f32 a, f32 b) {
    return a == b ? to_bits(a) & to_bits(b) : tidy(((a > b) | (b != b)) ? a : b);
}
INLINED s32 to_whole(f32 x) {
    return x >= 0x1p31F ? INT32_MAX : x > -0x1p31F ? (s32)x : x == x ? INT32_MIN : 0;
}
INLINED u32 to_unsigned(f32 x) {
    return x >= 0x1p32F   ? UINT32_MAX
           : x >= 0x1p31F ? (u32)(s32)(x - 0x1p31F) | 1U << 31
           : x > 0        ? (u32)(s32)x
                          : 0;
}
INLINED s32 double_to_whole(f64 x) {
    return x >= 0x1p31 ? INT32_MAX : x > -0x1p31 ? (s32)x : INT32_MIN;
}
INLINED f64 extreme(f64 a, f64 b, bool is_least) {
    const bool a_is_less = (a < b) | ((a == b) & (copysign(1, a) < 0));
    return a != a ? b : b != b ? a : a_is_less == is_least ? a : b;
}
INLINED f32 quick_quotient(f32 a, f32 b) {
    return fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b;
}
INLINED u32 low_field(u32 length) { return length < 32 ? (1U << length) - 1 : UINT32_MAX; }
INLINED u32 to_bf16(f32 x) {
    return x == x ? (to_bits(x) + 0x7fff + (to_bits(x) >> 16 & 1)) >> 16 : 0x7fff;
}
INLINED u32 to_f16(f32 x) { return x == x ? _cvtss_sh(x, 0) : 0x7fff; }
INLINED f32 half_at(u32 pair, int shift) { return _cvtsh_ss((uint16_t)(pair >> shift)); }
INLINED u32 pick_byte(u32 a, u32 b, u32 selector) {
    const u32 byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
    return selector & 8 ? (byte >> 7) * 0xff : byte;
}

// clang-format off
#define COMPARISONS(X, T, name, in) \
    X(eq_##name, "setp.eq." #name " setp.eq.b" #in, 2, s32, T, T, T, -(a == b)) \
    X(ne_##name, "setp.ne." #name " setp.ne.b" #in, 2, s32, T, T, T, -(a != b)) \
    X(lt_##name, "setp.lt." #name " setp.lo." #name, 2, s32, T, T, T, -(a < b)) \
    X(le_##name, "setp.le." #name " setp.ls." #name, 2, s32, T, T, T, -(a <= b)) \
    X(gt_##name, "setp.gt." #name " setp.hi." #name, 2, s32, T, T, T, -(a > b)) \
    X(ge_##name, "setp.ge." #name " setp.hs." #name, 2, s32, T, T, T, -(a >= b))

#define FLOAT_COMPARISONS(X, T, name, s, in) \
    X(eq_##name, "setp" s ".eq." #T, 2, s32, T, T, T, -(in(a) == in(b))) \
    X(lt_##name, "setp" s ".lt." #T, 2, s32, T, T, T, -(in(a) < in(b))) \
    X(le_##name, "setp" s ".le." #T, 2, s32, T, T, T, -(in(a) <= in(b))) \
    X(gt_##name, "setp" s ".gt." #T, 2, s32, T, T, T, -(in(a) > in(b))) \
    X(ge_##name, "setp" s ".ge." #T, 2, s32, T, T, T, -(in(a) >= in(b))) \
    X(ne_##name, "setp" s ".ne." #T, 2, s32, T, T, T, -((in(a) < in(b)) | (in(a) > in(b)))) \
    X(equ_##name, "setp" s ".equ." #T, 2, s32, T, T, T, ((in(a) < in(b)) | (in(a) > in(b))) - 1) \
    X(nan_##name, "setp" s ".nan." #T, 2, s32, T, T, T, -((a != a) | (b != b))) \
    X(neu_##name, "setp" s ".neu." #T, 2, s32, T, T, T, -(in(a) != in(b))) \
    X(ltu_##name, "setp" s ".ltu." #T, 2, s32, T, T, T, (in(a) >= in(b)) - 1) \
    X(leu_##name, "setp" s ".leu." #T, 2, s32, T, T, T, (in(a) > in(b)) - 1) \
    X(gtu_##name, "setp" s ".gtu." #T, 2, s32, T, T, T, (in(a) <= in(b)) - 1) \
    X(geu_##name, "setp" s ".geu." #T, 2, s32, T, T, T, (in(a) < in(b)) - 1)

#define FUSED(X, name, s, f, variant, p, q) \
    X(fma_##name, "fma" s ".f32" variant, 3, u32, f32, f32, f32, tidy(f##_result(fmaf(p f(a), f(b), q f(c)), fmaf(p 2 * f(a), f(b), q 2 * f(c)))))

#define SINGLES(X, name, s, f) \
    X(add_##name, "add" s ".f32", 2, u32, f32, f32, f32, tidy(f(f(a) + f(b)))) \
    X(sub_##name, "sub" s ".f32", 2, u32, f32, f32, f32, tidy(f(f(a) - f(b)))) \
    X(mul_##name, "mul" s ".f32", 2, u32, f32, f32, f32, tidy(f##_result(f(a) * f(b), 2 * f(a) * f(b)))) \
    FUSED(X, name, s, f, "", , ) FUSED(X, name##_1, s, f, "/1", -, ) FUSED(X, name##_2, s, f, "/2", , -) \
    X(div_##name, "div" s ".f32 div.full" s ".f32", 2, u32, f32, f32, f32, tidy(f##_result(f(a) / f(b), 2 * f(a) / f(b)))) \
    X(quick_div_##name, "div.approx" s ".f32", 2, u32, f32, f32, f32, tidy(f(quick_quotient(f(a), f(b))))) \
    X(exp2_##name, "ex2.approx" s ".f32", 1, u32, f32, f32, f32, tidy(f(exp2f(a)))) \
    X(log2_##name, "lg2.approx" s ".f32", 1, u32, f32, f32, f32, tidy(log2f(f(a)))) \
    X(sin_##name, "sin.approx" s ".f32", 1, u32, f32, f32, f32, tidy(f(sinf(a)))) \
    X(cos_##name, "cos.approx" s ".f32", 1, u32, f32, f32, f32, tidy(cosf(a))) \
    X(rcp_##name, "rcp" s ".f32 rcp.approx" s ".f32", 1, u32, f32, f32, f32, tidy(f(1 / f(a)))) \
    X(sqrt_##name, "sqrt" s ".f32 sqrt.approx" s ".f32", 1, u32, f32, f32, f32, tidy(sqrtf(f(a)))) \
    X(rsqrt_##name, "rsqrt.approx" s ".f32", 1, u32, f32, f32, f32, tidy((f32)(1 / sqrt((f64)f(a))))) \
    X(abs_##name, "abs" s ".f32", 1, u32, f32, f32, f32, tidy(fabsf(f(a)))) \
    X(neg_##name, "neg" s ".f32", 1, u32, f32, f32, f32, tidy(-f(a))) \
    X(min_##name, "min" s ".f32", 2, u32, f32, f32, f32, least(f(a), f(b))) \
    X(max_##name, "max" s ".f32", 2, u32, f32, f32, f32, most(f(a), f(b))) \
    X(widen_##name, "cvt" s ".f64.f32", 1, f64, f32, f32, f32, f##_widened(a)) \
    FLOAT_COMPARISONS(X, f32, name, s, f)

#define WHOLES(X, U, S, n, more) \
    X(mov##n, "mov.b" #n " mov.u" #n " mov.s" #n " mov.f" #n " cvt.u" #n ".s" #n " cvt.s" #n ".u" #n " cvt.u" #n ".u" #n more("mov"), 1, U, U, U, U, a) \
    X(selp##n, "selp.b" #n " selp.u" #n " selp.s" #n " selp.f" #n more("selp"), 3, U, U, U, u32, c ? a : b) \
    X(add##n, "add.u" #n " add.s" #n more("add"), 2, U, U, U, U, a + b) \
    X(sub##n, "sub.u" #n " sub.s" #n more("sub"), 2, U, U, U, U, a - b) \
    X(mul##n, "mul.lo.u" #n " mul.lo.s" #n more("mul.lo"), 2, U, U, U, U, a * b) \
    X(mad##n, "mad.lo.u" #n " mad.lo.s" #n more("mad.lo"), 3, U, U, U, U, a * b + c) \
    X(neg##n, "neg.s" #n more("neg"), 1, U, U, U, U, -a) \
    X(and##n, "and.b" #n more("and"), 2, U, U, U, U, a & b) \
    X(or##n, "or.b" #n more("or"), 2, U, U, U, U, a | b) \
    X(xor##n, "xor.b" #n more("xor"), 2, U, U, U, U, a ^ b) \
    X(not##n, "not.b" #n more("not"), 1, U, U, U, U, ~a) \
    X(shl##n, "shl.b" #n more("shl"), 2, U, U, u32, U, b < n ? a << b : 0) \
    X(shr_u##n, "shr.b" #n " shr.u" #n, 2, U, U, u32, U, b < n ? a >> b : 0) \
    X(shr_s##n, "shr.s" #n, 2, S, S, u32, U, a >> (b < n ? b : n - 1)) \
    X(abs##n, "abs.s" #n, 1, U, U, U, U, (S)a < 0 ? -a : a) \
    X(min_u##n, "min.u" #n, 2, U, U, U, U, a < b ? a : b) \
    X(max_u##n, "max.u" #n, 2, U, U, U, U, a > b ? a : b) \
    X(min_s##n, "min.s" #n, 2, S, S, S, S, a < b ? a : b) \
    X(max_s##n, "max.s" #n, 2, S, S, S, S, a > b ? a : b) \
    X(div_u##n, "div.u" #n, 2, U, U, U, U, b ? a / b : ~(U)0) \
    X(rem_u##n, "rem.u" #n, 2, U, U, U, U, b ? a % b : ~(U)0) \
    X(div_s##n, "div.s" #n, 2, U, S, S, S, b == -1 ? -(U)a : b ? (U)(a / b) : ~(U)0) \
    X(rem_s##n, "rem.s" #n, 2, U, S, S, S, b == -1 ? 0 : b ? (U)(a % b) : ~(U)0) \
    X(popc##n, "popc.b" #n, 1, s32, U, U, U, __builtin_popcountll(a)) \
    X(clz##n, "clz.b" #n, 1, u32, U, U, U, (u32)_lzcnt_u64(a) - (64 - n)) \
    X(single_u##n, "cvt.f32.u" #n, 1, f32, U, U, U, (f32)a) \
    X(single_s##n, "cvt.f32.s" #n, 1, f32, S, S, S, (f32)a) \
    X(double_u##n, "cvt.f64.u" #n, 1, f64, U, U, U, (f64)a) \
    X(double_s##n, "cvt.f64.s" #n, 1, f64, S, S, S, (f64)a) \
    COMPARISONS(X, U, u##n, n) COMPARISONS(X, S, s##n, n)
/* A float has over twice a half's digits, so rounding twice gives what rounding once does. */
#define HALVES(X, name, op) \
    X(name##_f16, #name ".f16", 2, u32, u32, u32, u32, to_f16(half_at(a, 0) op half_at(b, 0))) \
    X(name##_f16x2, #name ".f16x2", 2, u32, u32, u32, u32, to_f16(half_at(a, 0) op half_at(b, 0)) | to_f16(half_at(a, 16) op half_at(b, 16)) << 16)
#define SHORT_ORDERS(X, T, name) \
    X(lt_##name, "setp.lt." #name, 2, s32, s32, s32, s32, -((T)a < (T)b)) \
    X(le_##name, "setp.le." #name, 2, s32, s32, s32, s32, -((T)a <= (T)b)) \
    X(gt_##name, "setp.gt." #name, 2, s32, s32, s32, s32, -((T)a > (T)b)) \
    X(ge_##name, "setp.ge." #name, 2, s32, s32, s32, s32, -((T)a >= (T)b))
#define NARROWER(op) " " op ".pred " op ".b16 " op ".u16 " op ".s16"
#define NONE(op) ""

/* A name, its spellings, how many inputs it has, the types of d, a, b and c, and its value. */
#define FORMS(X) \
    WHOLES(X, u32, s32, 32, NARROWER) WHOLES(X, u64, s64, 64, NONE) \
    SINGLES(X, f32, "", keep) SINGLES(X, ftz, ".ftz", flush) FLOAT_COMPARISONS(X, f64, f64, "", ) \
    X(add_f64, "add.f64", 2, f64, f64, f64, f64, a + b) \
    X(sub_f64, "sub.f64", 2, f64, f64, f64, f64, a - b) \
    X(mul_f64, "mul.f64", 2, f64, f64, f64, f64, a * b) \
    X(fma_f64, "fma.f64", 3, f64, f64, f64, f64, fma(a, b, c)) \
    X(fma_f64_1, "fma.f64/1", 3, f64, f64, f64, f64, fma(-a, b, c)) \
    X(fma_f64_2, "fma.f64/2", 3, f64, f64, f64, f64, fma(a, b, -c)) \
    X(div_f64, "div.f64", 2, f64, f64, f64, f64, a / b) \
    X(sqrt_f64, "sqrt.f64", 1, f64, f64, f64, f64, sqrt(a)) \
    X(abs_f64, "abs.f64", 1, f64, f64, f64, f64, a == a ? fabs(a) : a) \
    X(neg_f64, "neg.f64", 1, f64, f64, f64, f64, a == a ? -a : a) \
    X(narrow, "cvt.f32.f64", 1, f32, f64, f64, f64, (f32)a) \
    X(truncate, "cvt.rzi.s32.f32 cvt.rzi.ftz.s32.f32", 1, s32, f32, f32, f32, to_whole(a)) \
    X(nearest, "cvt.rni.s32.f32 cvt.rni.ftz.s32.f32", 1, s32, f32, f32, f32, to_whole(nearbyintf(a))) \
    X(round, "cvt.rni.f32.f32 cvt.rni.ftz.f32.f32", 1, u32, f32, f32, f32, tidy(nearbyintf(a))) \
    X(floor, "cvt.rmi.f32.f32", 1, u32, f32, f32, f32, tidy(floorf(a))) \
    X(saturate, "cvt.sat.f32.f32", 1, f32, f32, f32, f32, a > 0 ? (a < 1 ? a : 1) : 0) \
    X(from_half, "cvt.f32.f16", 1, u32, u32, u32, u32, tidy(_cvtsh_ss((uint16_t)a))) \
    X(half, "cvt.f16.f32", 1, u32, f32, f32, f32, to_f16(a)) \
    X(halves, "cvt.f16x2.f32", 2, u32, f32, f32, f32, to_f16(a) << 16 | to_f16(b)) \
    X(from_brain, "cvt.f32.bf16", 1, u32, u32, u32, u32, a << 16) \
    X(brain, "cvt.bf16.f32", 1, u32, f32, f32, f32, to_bf16(a)) \
    X(brains, "cvt.bf16x2.f32", 2, u32, f32, f32, f32, to_bf16(a) << 16 | to_bf16(b)) \
    HALVES(X, add, +) HALVES(X, sub, -) HALVES(X, mul, *) \
    SHORT_ORDERS(X, uint16_t, u16) SHORT_ORDERS(X, int16_t, s16) \
    X(rcp_f64, "rcp.f64", 1, f64, f64, f64, f64, 1 / a) \
    X(min_f64, "min.f64", 2, f64, f64, f64, f64, extreme(a, b, true)) \
    X(max_f64, "max.f64", 2, f64, f64, f64, f64, extreme(a, b, false)) \
    X(sign32, "copysign.f32", 2, f32, f32, f32, f32, copysignf(b, a)) \
    X(sign64, "copysign.f64", 2, f64, f64, f64, f64, copysign(b, a)) \
    X(truncate_u, "cvt.rzi.u32.f32 cvt.rzi.ftz.u32.f32", 1, u32, f32, f32, f32, to_unsigned(a)) \
    X(truncate_f64, "cvt.rzi.s32.f64", 1, s32, f64, f64, f64, double_to_whole(a)) \
    X(nearest_f64, "cvt.rni.s32.f64", 1, s32, f64, f64, f64, double_to_whole(nearbyint(a))) \
    X(chop, "cvt.rzi.f32.f32 cvt.rzi.ftz.f32.f32", 1, u32, f32, f32, f32, tidy(truncf(a))) \
    X(ceiling, "cvt.rpi.f32.f32", 1, u32, f32, f32, f32, tidy(ceilf(a))) \
    X(high_u64, "mul.hi.u64", 2, u64, u64, u64, u64, (u64)((unsigned __int128)a * b >> 64)) \
    X(high_s64, "mul.hi.s64", 2, s64, s64, s64, s64, (s64)((__int128)a * b >> 64)) \
    X(wide_s16, "mul.wide.s16", 2, s32, s32, s32, s32, (int16_t)a * (int16_t)b) \
    X(mul24_s, "mul24.lo.s32", 2, u32, u32, u32, u32, (u32)((s32)(a << 8) >> 8) * (u32)((s32)(b << 8) >> 8)) \
    X(wide_u, "mul.wide.u32", 2, u64, u32, u32, u32, (u64)a * b) \
    X(wide_s, "mul.wide.s32", 2, s64, s32, s32, s32, (s64)a * b) \
    X(mad_wide_u, "mad.wide.u32", 3, u64, u32, u32, u64, (u64)a * b + c) \
    X(mad_wide_s, "mad.wide.s32", 3, u64, s32, s32, u64, (u64)((s64)a * b) + c) \
    X(wide_u16, "mul.wide.u16", 2, u32, u32, u32, u32, (a & 0xffff) * (b & 0xffff)) \
    X(high_u, "mul.hi.u32", 2, u32, u32, u32, u32, (u32)((u64)a * b >> 32)) \
    X(high_s, "mul.hi.s32", 2, s32, s32, s32, s32, (s32)((s64)a * b >> 32)) \
    X(mul24, "mul24.lo.u32", 2, u32, u32, u32, u32, (a & 0xffffff) * (b & 0xffffff)) \
    X(extend_u, "cvt.u64.u32 cvt.s64.u32", 1, u64, u32, u32, u32, a) \
    X(extend_s, "cvt.s64.s32 cvt.u64.s32", 1, s64, s32, s32, s32, a) \
    X(extend_low_u, "cvt.u64.u32/wide cvt.s64.u32/wide", 1, u64, u64, u64, u64, (u32)a) \
    X(extend_low_s, "cvt.s64.s32/wide cvt.u64.s32/wide", 1, s64, u64, u64, u64, (s32)a) \
    X(lowest16, "cvt.u16.u64", 1, u32, u64, u64, u64, (u32)a & 0xffff) \
    X(high_u16, "mul.hi.u16", 2, u32, u32, u32, u32, (a & 0xffff) * (b & 0xffff) >> 16) \
    X(shr_s16, "shr.s16", 2, s32, s32, u32, u32, (int16_t)a >> (b < 16 ? b : 15)) \
    X(add_pairs, "add.u16x2 add.s16x2", 2, u32, u32, u32, u32, ((a + b) & 0xffff) | ((a & 0xffff0000) + (b & 0xffff0000))) \
    X(round_f64, "cvt.rni.f64.f64", 1, f64, f64, f64, f64, nearbyint(a)) \
    X(floor_f64, "cvt.rmi.f64.f64", 1, f64, f64, f64, f64, floor(a)) \
    X(chop_f64, "cvt.rzi.f64.f64", 1, f64, f64, f64, f64, trunc(a)) \
    X(lower, "cvt.u32.u64 cvt.s32.s64 cvt.u32.s64 cvt.s32.u64 unpack32.b64", 1, u32, u64, u64, u64, (u32)a) \
    X(upper, "unpack32.b64/1", 1, u32, u64, u64, u64, (u32)(a >> 32)) \
    X(pack, "pack32.b64", 2, u64, u32, u32, u32, (u64)b << 32 | a) \
    X(lower16, "cvt.u16.u32 cvt.u32.u16 unpack16.b32", 1, u32, u32, u32, u32, a & 0xffff) \
    X(upper16, "unpack16.b32/1", 1, u32, u32, u32, u32, a >> 16) \
    X(pack16, "pack16.b32", 2, u32, u32, u32, u32, b << 16 | (a & 0xffff)) \
    X(extend_s16, "cvt.s32.s16", 1, s32, s32, s32, s32, (int16_t)a) \
    X(extend_u16, "cvt.u64.u16", 1, u64, u32, u32, u32, a & 0xffff) \
    X(extend_s8, "cvt.s32.s8 cvt.s16.s8", 1, s32, s32, s32, s32, ((a & 0xff) ^ 0x80) - 0x80) \
    X(extend_u8, "cvt.u32.u8 cvt.u16.u8", 1, u32, u32, u32, u32, a & 0xff) \
    X(single_u16, "cvt.f32.u16", 1, f32, s32, s32, s32, (f32)(a & 0xffff)) \
    X(shr16, "shr.u16 shr.b16", 2, u32, u32, u32, u32, b < 16 ? (a & 0xffff) >> b : 0) \
    X(eq16, "setp.eq.s16 setp.eq.u16 setp.eq.b16", 2, s32, u32, u32, u32, -!((a ^ b) & 0xffff)) \
    X(ne16, "setp.ne.s16 setp.ne.u16 setp.ne.b16", 2, s32, u32, u32, u32, !((a ^ b) & 0xffff) - 1) \
    X(field, "bfe.u32", 3, u32, u32, u32, u32, (b & 0xff) < 32 ? a >> (b & 0xff) & low_field(c & 0xff) : 0) \
    X(rotate_left, "shf.l.wrap.b32", 3, u32, u32, u32, u32, b << (c & 31) | a >> 1 >> (~c & 31)) \
    X(rotate_right, "shf.r.wrap.b32", 3, u32, u32, u32, u32, a >> (c & 31) | b << 1 << (~c & 31)) \
    X(permute, "prmt.b32", 3, u32, u32, u32, u32, pick_byte(a, b, c) | pick_byte(a, b, c >> 4) << 8 | pick_byte(a, b, c >> 8) << 16 | pick_byte(a, b, c >> 12) << 24)

/* Those that also run in another of the host's rounding modes: a name, inputs and a type. */
#define IN_MODE(X, mode, number, T) \
    X(add, 2, T, mode, number) X(sub, 2, T, mode, number) X(mul, 2, T, mode, number) X(fma, 3, T, mode, number) \
    X(div, 2, T, mode, number) X(sqrt, 1, T, mode, number) X(rcp, 1, T, mode, number)
#define DIRECTED(X, T) IN_MODE(X, rm, ROUND_DOWN, T) IN_MODE(X, rp, ROUND_UP, T) IN_MODE(X, rz, ROUND_ZERO, T)
// clang-format on

#ifdef __clang__
#define LANES_ARE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Counting or checking each lane of each would stop the compiler from using vectors. */
#define AS_FUNCTION(name, spellings, inputs, D, A, B, C, expression)                               \
    __attribute__((no_profile_instrument_function, no_sanitize("address", "thread"))) static void  \
    form_##name(void *to, const void *as, const void *bs, const void *cs) {                        \
        LANES_ARE_INDEPENDENT                                                                      \
        for (int lane = 0; lane < LANES; lane++) {                                                 \
            const A a = ((const A *)as)[lane];                                                     \
            __attribute__((unused)) const B b = inputs > 1 ? ((const B *)bs)[lane] : 0;            \
            __attribute__((unused)) const C c = inputs > 2 ? ((const C *)cs)[lane] : 0;            \
            ((D *)to)[lane] = (expression);                                                        \
        }                                                                                          \
    }
FORMS(AS_FUNCTION) // NOLINT(misc-redundant-expression): x == x is the test for NaN.

/* The pointer is volatile so that no arithmetic is moved across a change of mode. */
#define AS_DIRECTED_FUNCTION(name, inputs, T, mode, number)                                        \
    static void form_##name##_##mode##_##T(void *d, const void *a, const void *b, const void *c) { \
        vector_form *volatile nearest = form_##name##_##T;                                         \
        _mm_setcsr(DEFAULT_CONTROL | (number) << ROUNDING_SHIFT);                                  \
        nearest(d, a, b, c);                                                                       \
        _mm_setcsr(DEFAULT_CONTROL);                                                               \
    }
DIRECTED(AS_DIRECTED_FUNCTION, f32)
DIRECTED(AS_DIRECTED_FUNCTION, f64)

static const struct form_row {
    const char *spellings;
    vector_form *form;
    unsigned inputs, widths;
} rows[] = {
#define AS_ROW(name, spellings, inputs, D, A, B, C, expression)                                    \
    {spellings, form_##name, inputs,                                                               \
     sizeof(D) / 8 | sizeof(A) / 8 << 1 | sizeof(B) / 8 << 2 | sizeof(C) / 8 << 3},
#define AS_DIRECTED_ROW(name, inputs, T, mode, number)                                             \
    {#name "." #mode "." #T, form_##name##_##mode##_##T, inputs, sizeof(T) / 8 * 15},
    FORMS(AS_ROW) DIRECTED(AS_DIRECTED_ROW, f32) DIRECTED(AS_DIRECTED_ROW, f64)};

vector_form *find_vector_form(const instruction *in, bool is_in_wide_register, unsigned *widths) {
    static name_map by_spelling;
    for (size_t i = by_spelling.count ? VL_COUNT(rows) : 0; i < VL_COUNT(rows); i++) {
        for (const char *next = rows[i].spellings; *next; next += *next == ' ') {
            const text spelling = {next, strcspn(next, " ")};
            map_set(&by_spelling, spelling, (void *)&rows[i]);
            next += spelling.length;
        }
    }
    char spelling[128];
    spell(in, spelling, sizeof spelling - sizeof "/wide");
    if (is_in_wide_register && bits_of(in->types[1]) < 64)
        memcpy(strchr(spelling, 0), "/wide", sizeof "/wide");
    const struct form_row *found = map_find(&by_spelling, text_of(spelling));
    if (!found || operand_count(in) != found->inputs + 1 || group_size(in, 0) != 1) return NULL;
    *widths = found->widths;
    return found->form;
}
