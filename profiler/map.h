/* From any 64-bit key to a value that is not 0. All zeroes is an empty map. */
#ifndef VL_PROFILER_MAP_H
#define VL_PROFILER_MAP_H

#include "support.h"

typedef struct map_slot {
    uint64_t key, value;
} map_slot;

typedef struct map {
    map_slot *slots; /* those in use have a value */
    size_t capacity, count;
} map;

/* 0 if the key is absent. */
uint64_t map_get(const map *self, uint64_t key);
/* The first value for a key stays. False only if there was no memory. */
bool map_add(map *self, const vl_host_allocator *host, uint64_t key, uint64_t value);
void map_remove(map *self, uint64_t key);
void map_clear(map *self, const vl_host_allocator *host);

static inline void *map_pointer(const map *self, uint64_t key) {
    return (void *)(uintptr_t)map_get(self, key);
}

#endif
