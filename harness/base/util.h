#ifndef VL_UTIL_H
#define VL_UTIL_H

#include <stdint.h>
#include <time.h>

#define VL_COUNT(array) (sizeof(array) / sizeof *(array))
#define VL_KIB ((uint64_t)1 << 10)
#define VL_MIB ((uint64_t)1 << 20)
#define VL_GIB ((uint64_t)1 << 30)
#define VL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
/* A hot call is compiled as one function, without the paths that it seldom takes. */
#define VL_HOT __attribute__((flatten))
#define VL_NOINLINE __attribute__((noinline))
#define VL_COLD __attribute__((noinline, cold))
/* Our libraries are preloaded, so they can use the cheapest kind of thread-local storage. */
#define VL_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* How hardware hands out memory: in pages, which all requests smaller than one share. */
#define VL_PAGE_BYTES (2 * VL_MIB)
#define VL_SMALL_STRIDE ((uint64_t)512)

static inline uint64_t vl_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t vl_max(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* Arithmetic on sizes saturates, so that a huge request stays huge. */
static inline uint64_t vl_add(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t vl_subtract(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

static inline uint64_t vl_multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t vl_round_up(uint64_t bytes, uint64_t step) {
    return bytes % step ? vl_add(bytes, step - bytes % step) : bytes;
}

/* Starts to bring in an object of at most two cache lines. */
static inline void vl_prefetch(const void *object, uint64_t bytes) {
    __builtin_prefetch(object);
    __builtin_prefetch((const char *)object + bytes - 1);
}

/* The SplitMix64 finaliser. */
static inline uint64_t vl_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t vl_random(uint64_t *state) { return vl_mix(*state += 0x9e3779b97f4a7c15U); }

static inline uint64_t vl_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

#endif
