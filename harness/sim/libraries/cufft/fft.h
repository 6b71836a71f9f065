/* cuFFT. The names and numbers are NVIDIA's. */
#ifndef VL_CUFFT_H
#define VL_CUFFT_H

#include "sim/libraries/common/job.h"

enum {
    CUFFT_SUCCESS = 0,
    CUFFT_INVALID_PLAN = 1,
    CUFFT_ALLOC_FAILED = 2,
    CUFFT_INVALID_TYPE = 3,
    CUFFT_INVALID_VALUE = 4,
    CUFFT_INTERNAL_ERROR = 5,
    CUFFT_EXEC_FAILED = 6,
    CUFFT_INVALID_SIZE = 8,
    CUFFT_NO_WORKSPACE = 13,
    CUFFT_NOT_SUPPORTED = 16
};
enum {
    CUFFT_C2C = 0x29,
    CUFFT_R2C = 0x2a,
    CUFFT_C2R = 0x2c,
    CUFFT_Z2Z = 0x69,
    CUFFT_D2Z = 0x6a,
    CUFFT_Z2D = 0x6c
};
enum { MOST_AXES = 3 };

#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) return CUFFT_##status;                                                   \
    } while (0)

/* Of the input or the output, in its own elements. */
typedef struct fft_layout {
    int64_t type;
    int64_t steps[MOST_AXES], batch_step;
} fft_layout;

typedef struct fft_shape {
    int64_t lengths[MOST_AXES]; /* the last is innermost; a lower rank starts with ones */
    int64_t batch;
    int64_t is_packed; /* it was given no layout, so real data is padded when in place */
    fft_layout in, out;
} fft_shape;

static inline bool is_real_transform(const fft_shape *s) { return s->in.type != s->out.type; }
static inline int complex_type_of(const fft_shape *s) { return complex_type((int)s->in.type); }

/* How many elements of this type an axis has. Half of a real transform's spectrum is implied. */
static inline int64_t stored_length(const fft_shape *s, int axis, int64_t type) {
    const bool is_halved = axis == MOST_AXES - 1 && is_real_transform(s) && is_complex((int)type);
    return is_halved ? s->lengths[axis] / 2 + 1 : s->lengths[axis];
}

/* memory.c */
int64_t largest_prime_factor(int64_t n);
size_t work_area_bytes(const fft_shape *s);
/* All that a plan takes but its work area. Returns a status. */
int hold_tables(const fft_shape *s, vl_holdings *held);

/* transform.c. The direction is the sign of the exponent. */
job_status run_transform(const char *name, CUstream stream, fft_shape s, const void *in, void *out,
                         int direction);

#endif
