#ifndef VL_PROFILER_SUPPORT_H
#define VL_PROFILER_SUPPORT_H

#include <stdlib.h>
#include <string.h>
#include <vramlab/profiler.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const vl_status tried = (call);                                                            \
        if (tried != VL_OK) return tried;                                                          \
    } while (0)

static inline uint64_t profiler_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t profiler_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }
static inline uint64_t or_unlimited(uint64_t limit) { return limit ? limit : UINT64_MAX; }

static inline uint64_t mix(uint64_t x) {
    x *= 0x9e3779b97f4a7c15U;
    return x ^ (x >> 32);
}

void *host_allocate(const vl_host_allocator *host, size_t bytes);
void *host_zeroed(const vl_host_allocator *host, size_t count, size_t element_bytes);
void host_free(const vl_host_allocator *host, const void *pointer);
char *host_copy_text(const vl_host_allocator *host, const char *text);
/* Returns the array with room for `wanted` elements, or NULL with the old one untouched. */
void *host_grow(const vl_host_allocator *host, void *array, size_t *capacity, size_t wanted,
                size_t element_bytes);

__attribute__((format(printf, 3, 4))) void say_why(vl_error *error, int native, const char *format,
                                                   ...);
#define FAILURE(status, error, ...) (say_why(error, 0, __VA_ARGS__), (status))
#define NO_MEMORY(error) FAILURE(VL_ERR_OOM, error, "the profiler ran out of host memory")

#endif
