#include "support.h"

void (*_Atomic on_out_of_memory)(void);

void *must_have(void *allocated) {
    if (allocated) return allocated;
    if (on_out_of_memory) on_out_of_memory();
    abort();
}

void *grow_list(void *items, size_t count, size_t *capacity, size_t item_bytes) {
    if (!items || count == *capacity)
        items = must_have(reallocarray(items, *capacity = 2 * count + 8, item_bytes));
    memset((char *)items + count * item_bytes, 0, item_bytes);
    return items;
}

void *arena_keep(arena *owner, void *allocated) { return *APPEND(*owner) = allocated; }

void arena_clear(arena *owner) {
    EACH(allocated, *owner) free(*allocated);
    FREE_LIST(*owner);
    *owner = (arena){0};
}

char *arena_copy(arena *owner, text copied) {
    return memcpy(arena_take(owner, copied.length + 1), copied.start, copied.length);
}

bool is_among(text word, const char *words) {
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (same_text(word, (text){words, length})) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

static struct map_entry *entry_for(const name_map *map, text name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++) hash = hash * 131 + (unsigned char)name.start[i];
    for (hash = vl_mix(hash);; hash++) {
        struct map_entry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->value || same_text(entry->name, name)) return entry;
    }
}

void *map_find(const name_map *map, text name) {
    return map->count ? entry_for(map, name)->value : NULL;
}

void map_set(name_map *map, text name, void *value) {
    if (2 * map->count >= map->capacity) {
        const name_map old = *map;
        map->capacity = vl_max(2 * old.capacity, 16);
        map->entries = zeroed(map->capacity * sizeof *map->entries);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.entries[i].value) *entry_for(map, old.entries[i].name) = old.entries[i];
        }
        free(old.entries);
    }
    struct map_entry *entry = entry_for(map, name);
    map->count += !entry->value;
    *entry = (struct map_entry){name, value};
}
