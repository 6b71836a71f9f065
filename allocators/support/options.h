/* The options of the facade and its parts, read strictly. */
#ifndef VL_ALLOCATORS_OPTIONS_H
#define VL_ALLOCATORS_OPTIONS_H

#include <stdbool.h>
#include <vramlab/allocator.h>

typedef enum vl_strategy { VL_AUTO_GROWTH, VL_NAIVE_BEST_FIT, VL_THREAD_LOCAL_ARENAS } vl_strategy;

/* Sizes are in bytes, whatever unit the option has. */
typedef struct vl_options {
    vl_strategy strategy;
    bool use_system, use_mappings, stream_safe;
    uint32_t retry_ms;
    uint64_t limit;

    uint64_t chunk_size;
    bool free_idle_chunk, free_when_no_cache_hit;

    double device_fraction, host_fraction, pinned_fraction;
    uint64_t first_device_chunk, later_device_chunk, host_chunk, host_memory;
    bool fill;
} vl_options;

/* Which part an option belongs to. */
enum {
    VL_OF_FACADE = 1,
    VL_OF_GROWTH = 2,
    VL_OF_DEVICE_ARENA = 4,
    VL_OF_PINNED_ARENA = 8,
    VL_OF_HOST_ARENA = 16,
    VL_OF_ANY = 31
};

/* Takes the defaults, then the environment if the facade is among `parts`, then `list`. */
vl_status vl_read_options(const char *const *list, unsigned parts, vl_options *options,
                          vl_error *error);

#endif
