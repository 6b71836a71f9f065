#include "key_map.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

#define EMPTY UINT64_MAX

typedef struct key_entry {
    uint64_t key, value;
} key_entry;

static size_t home_of(const key_map *map, uint64_t key) {
    return vl_mix(key) & (map->capacity - 1);
}

/* The key's entry, or the empty one where it would go. */
static key_entry *probe(const key_map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->entries[at].value != EMPTY && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

uint64_t *key_map_find(const key_map *map, uint64_t key) {
    key_entry *found = map->count ? probe(map, key) : NULL;
    return found && found->value != EMPTY ? &found->value : NULL;
}

static bool grow(key_map *map) {
    key_map grown = {.count = map->count, .capacity = vl_max(64, 2 * map->capacity)};
    if (!(grown.entries = malloc(grown.capacity * sizeof(key_entry)))) return false;
    memset(grown.entries, 0xff, grown.capacity * sizeof(key_entry));
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value != EMPTY) *probe(&grown, map->entries[i].key) = map->entries[i];
    }
    free(map->entries);
    *map = grown;
    return true;
}

bool key_map_add(key_map *map, uint64_t key, uint64_t value) {
    if (map->count >= map->capacity / 4 * 3 && !grow(map)) return false;
    *probe(map, key) = (key_entry){key, value};
    map->count++;
    return true;
}

void key_map_remove(key_map *map, uint64_t key) {
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->entries);
    /* Entries that probed past the hole move back into it. */
    for (size_t at = (hole + 1) & mask; map->entries[at].value != EMPTY; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) < ((at - hole) & mask)) continue;
        map->entries[hole] = map->entries[at];
        hole = at;
    }
    map->entries[hole].value = EMPTY;
    map->count--;
}

bool key_map_key_at(const key_map *map, size_t position, uint64_t *key) {
    *key = map->entries[position].key;
    return map->entries[position].value != EMPTY;
}

void key_map_destroy(key_map *map) { free(map->entries); }
