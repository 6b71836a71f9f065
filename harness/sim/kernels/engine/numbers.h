/* Arithmetic for one lane. Values travel as bits. */
#ifndef VL_ENGINE_NUMBERS_H
#define VL_ENGINE_NUMBERS_H

#include "engine.h"

typedef enum rounding {
    ROUND_NEAREST,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_ZERO,
    ROUND_AWAY
} rounding; /* as SSE's */

enum { ROUNDING_SHIFT = 13 }; /* in its control register */

typedef union number {
    uint64_t bits;
    double wide;
    float narrow;
} number;

/* formats.c. Every format's values are exact as doubles. */
double decode_float(uint64_t bits, data_type type);
uint64_t encode_float(double real, data_type type, rounding mode, bool saturates);
/* A subnormal becomes a zero of its sign. */
uint64_t flushed(uint64_t bits, data_type type);
bool is_subnormal(uint64_t bits, data_type type);
rounding rounding_of(const instruction *in);

/* `x` holds the inputs in order. Each returns false for a form that it lacks. */
typedef bool evaluator(const instruction *in, const uint64_t *x, uint64_t *result);
evaluator evaluate_integer, evaluate_float, evaluate_conversion, evaluate_comparison;
/* For .cc and the instructions that take a carry. */
uint64_t evaluate_with_carry(const instruction *in, const uint64_t *x, bool *carry);

#endif
