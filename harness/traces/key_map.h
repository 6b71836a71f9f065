/* A hash table from one word to another, small enough to hold millions of live blocks. */
#ifndef VL_REPLAY_KEY_MAP_H
#define VL_REPLAY_KEY_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty one. */
typedef struct key_map {
    struct key_entry *entries;
    size_t count, capacity;
} key_map;

/* The value, until the map next changes; or NULL. */
uint64_t *key_map_find(const key_map *map, uint64_t key);
/* The key must be new, and a value is never UINT64_MAX. False if the host is out of memory. */
bool key_map_add(key_map *map, uint64_t key, uint64_t value);
/* The key must be there. */
void key_map_remove(key_map *map, uint64_t key);
/* For walking it: false where a position below `capacity` is empty. */
bool key_map_key_at(const key_map *map, size_t position, uint64_t *key);
void key_map_destroy(key_map *map);

#endif
