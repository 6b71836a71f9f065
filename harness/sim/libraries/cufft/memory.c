/* The memory that cuFFT's plans take. These rules were fitted to the first 6000 plans in
 * fixtures/hardware/libraries/recorded; the tests judge them on the rest.
 *
 * An axis that one kernel can transform needs no work area. A longer one needs a copy of the data.
 * One with a prime factor above 127 is done by Bluestein's method, on data padded to twice its
 * length. */
#include "fft.h"

#include <math.h>
#include <pthread.h>

enum { LARGEST_RADIX = 127, SINGLE_TWIDDLE_BYTES = 6967984, DOUBLE_TWIDDLE_BYTES = 4335936 };

int64_t largest_prime_factor(int64_t n) {
    for (int64_t p = 2; p * p <= n; p++) {
        while (n % p == 0 && n > p) n /= p;
    }
    return n;
}

static bool is_power_of_two(int64_t n) { return (n & (n - 1)) == 0; }

/* The least length of at least 2n - 1 that has no prime factor above 5, or 0 if n needs none. */
static int64_t padded_length(int64_t n) {
    if (largest_prime_factor(n) <= LARGEST_RADIX) return 0;
    int64_t best = 4 * n;
    for (int64_t fives = 1; fives < best; fives *= 5) {
        for (int64_t odd = fives; odd < best; odd *= 3) {
            int64_t length = odd;
            while (length < 2 * n - 1) length *= 2;
            best = lesser(best, length);
        }
    }
    return best;
}

static bool pads_in_one_kernel(int64_t n, int64_t element_bytes) {
    return n * element_bytes <= 32768;
}

static bool fits_one_kernel(int64_t n, int64_t element_bytes, bool is_strided) {
    if (largest_prime_factor(n) > 7) return n <= LARGEST_RADIX;
    if (element_bytes == 4) return n <= (is_strided ? 32768 : 8192);
    if (is_strided) return n * element_bytes <= (is_power_of_two(n) ? 32768 : 16384);
    return is_power_of_two(n) ? n <= 16384 : n * element_bytes <= 135 * (int64_t)VL_KIB;
}

/* As a multiple of the data's size. */
typedef struct need {
    double copies, padding;
} need;

static need need_of(int64_t n, int64_t element_bytes, bool is_strided) {
    const int64_t padded = padded_length(n);
    if (!padded) return (need){.copies = !fits_one_kernel(n, element_bytes, is_strided)};
    return (need){.padding =
                      pads_in_one_kernel(n, element_bytes) ? 0 : 2 * (double)padded / (double)n};
}

static bool has_real_kernel(int64_t n, int64_t element_bytes, bool is_strided, bool is_only_axis) {
    if (largest_prime_factor(n) > 7) return n % 2 && n < 32;
    if (element_bytes == 4) return n <= 8192 && !(is_strided && is_only_axis);
    if (!is_power_of_two(n)) return n <= (n % 2 ? 200 : is_strided ? 256 : 1000);
    return n <= (is_strided ? 1024 : element_bytes == 8 ? 32768 : 4096);
}

/* With no kernel of its own, a real axis is done as a complex one in a buffer: of half the length
 * if that is even, and otherwise of two lines at once, if they pair up. */
static need real_need_of(const fft_shape *s, int64_t element_bytes, bool is_strided) {
    const int64_t n = s->lengths[2], planes = s->lengths[0] * s->lengths[1];
    if (has_real_kernel(n, element_bytes, is_strided, planes == 1)) return (need){0};
    const need inner = need_of(n % 2 ? n : n / 2, element_bytes, false);
    const double half = (double)stored_length(s, 2, complex_type_of(s));
    const double buffer = (n % 2 && s->batch % 2 ? (double)n : (double)n / 2) / half;
    return (need){n % 2 ? buffer * (1 + inner.copies) : buffer, buffer * inner.padding};
}

size_t work_area_bytes(const fft_shape *s) {
    const int type = complex_type_of(s);
    const int64_t element_bytes = (int64_t)type_bytes(type);
    double data = (double)(s->batch * element_bytes), buffer = 0;
    need most = {0};
    for (int axis = 0; axis < MOST_AXES; axis++) {
        const bool is_strided = s->in.steps[axis] > 1 || s->out.steps[axis] > 1;
        const bool is_real = axis == MOST_AXES - 1 && is_real_transform(s);
        const need one = is_real ? real_need_of(s, element_bytes, is_strided)
                                 : need_of(s->lengths[axis], element_bytes, is_strided);
        most = (need){fmax(most.copies, one.copies), fmax(most.padding, one.padding)};
        if (is_real) buffer = one.copies;
        data *= (double)stored_length(s, axis, type);
    }
    return (size_t)fmin(ceil(data * fmax(most.copies, buffer + most.padding)), 0x1p63);
}

/* The first plan of each precision in a context makes a table that is never freed. */
static CUresult make_twiddles(bool is_double) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static unsigned long long made[256]; /* the latest; each is a context's id and a precision */
    static size_t made_count;
    unsigned long long key = 0;
    CUdeviceptr table = 0;
    CUresult result = cuCtxGetId(NULL, &key);
    key = (key + 1) * 2 + is_double;
    pthread_mutex_lock(&lock);
    bool is_made = false;
    for (size_t i = 0; i < VL_COUNT(made); i++) is_made |= made[i] == key;
    if (!result && !is_made)
        result = cuMemAlloc(&table, is_double ? DOUBLE_TWIDDLE_BYTES : SINGLE_TWIDDLE_BYTES);
    if (table) made[made_count++ % VL_COUNT(made)] = key;
    pthread_mutex_unlock(&lock);
    return result;
}

/* The chirp's spectrum is worked out in double precision, in memory that is then given back. */
static int prepare_chirp(size_t padded, bool is_simple) {
    vl_holdings scratch = {0};
    const size_t bytes = padded * type_bytes(CUDA_C_64F);
    int status = CUFFT_SUCCESS;
    for (int i = 0; i < 2 && !status; i++)
        status = vl_hold_device_memory(&scratch, bytes, NULL) ? CUFFT_ALLOC_FAILED : status;
    if (!status && is_simple) make_twiddles(true);
    if (!status && !is_simple &&
        (make_twiddles(true) || vl_hold_device_memory(&scratch, bytes, NULL)))
        status = CUFFT_INTERNAL_ERROR;
    vl_release_held(&scratch);
    return status;
}

int hold_tables(const fft_shape *s, vl_holdings *held) {
    const size_t element_bytes = type_bytes(complex_type_of(s));
    const bool is_double = complex_type_of(s) == CUDA_C_64F, is_simple = !work_area_bytes(s);
    size_t longest = 0;
    if (is_simple) make_twiddles(is_double); /* such a plan does without them if it must */
    for (int axis = 0; axis < MOST_AXES; axis++) {
        const bool is_real = axis == MOST_AXES - 1 && is_real_transform(s);
        const int64_t n = s->lengths[axis];
        const size_t padded = (size_t)padded_length(is_real && n % 2 == 0 ? n / 2 : n);
        for (int i = 0; padded && i < (is_real ? 4 : 2); i++)
            REQUIRE(!vl_hold_device_memory(held, padded * element_bytes, NULL), ALLOC_FAILED);
        longest = vl_max(longest, padded);
    }
    REQUIRE(is_simple || !make_twiddles(is_double), INTERNAL_ERROR);
    return longest ? prepare_chirp(longest, is_simple) : CUFFT_SUCCESS;
}
