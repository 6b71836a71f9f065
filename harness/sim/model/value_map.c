#include "value_map.h"

#include "model.h"

#include <errno.h>

typedef struct entry {
    uint64_t start, end;
    const char *cause;
    vl_value_state state;
} entry;

struct value_map {
    size_t count, capacity;
    bool shared;
    pthread_mutex_t lock; /* if it is shared; else the model's lock is enough */
    entry entries[];
};

/* A cause is a pointer, which means nothing to another process. */
static const char shared_cause[] = "skipped work on memory that processes share";

static void lock_map(value_map *map) {
    if (map->shared && pthread_mutex_lock(&map->lock) == EOWNERDEAD)
        pthread_mutex_consistent(&map->lock);
}

static void unlock_map(value_map *map) {
    if (map->shared) pthread_mutex_unlock(&map->lock);
}

static size_t first_ending_after(const value_map *map, uint64_t offset) {
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (map->entries[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Makes room in a map that cannot grow. It errs towards doubt. */
static void merge_pairs(value_map *map) {
    for (size_t i = 0; i < map->count; i += 2) {
        const entry *last = &map->entries[vl_min(i + 1, map->count - 1)];
        entry merged = map->entries[i];
        merged.end = last->end;
        merged.state = (vl_value_state)vl_max(merged.state, last->state);
        map->entries[i / 2] = merged;
    }
    map->count = (map->count + 1) / 2;
}

static value_map *grown(value_map *map) {
    const size_t count = map ? map->count : 0, capacity = 2 * count + 4;
    map = model_resize(map, 1, sizeof *map + capacity * sizeof(entry));
    *map = (value_map){.count = count, .capacity = capacity};
    return map;
}

static void append(entry *list, size_t *count, entry added) {
    entry *last = *count ? &list[*count - 1] : NULL;
    if (added.start >= added.end || added.state == VL_COMPUTED) return;
    if (last && last->end == added.start && last->state == added.state &&
        last->cause == added.cause)
        last->end = added.end;
    else
        list[(*count)++] = added;
}

/* The map has room for two more entries. Those that only touch the new one are taken in too, so
 * that equal neighbours join. */
static void replace(value_map *map, entry added) {
    const size_t first = added.start ? first_ending_after(map, added.start - 1) : 0;
    size_t after = first, count = 0;
    entry list[3];
    while (after < map->count && map->entries[after].start <= added.end) after++;
    entry left = first < after ? map->entries[first] : (entry){0};
    entry right = first < after ? map->entries[after - 1] : (entry){0};
    left.end = vl_min(left.end, added.start);
    right.start = vl_max(right.start, added.end);
    append(list, &count, left);
    append(list, &count, added);
    append(list, &count, right);
    memmove(&map->entries[first + count], &map->entries[after],
            (map->count - after) * sizeof(entry));
    memcpy(&map->entries[first], list, count * sizeof(entry));
    map->count += count - (after - first);
}

void value_map_set(value_map **map, uint64_t offset, vl_value_run run) {
    if (!run.bytes || (!*map && run.state == VL_COMPUTED)) return;
    if (!*map || (!(*map)->shared && (*map)->count + 2 > (*map)->capacity)) *map = grown(*map);
    lock_map(*map);
    if ((*map)->count + 2 > (*map)->capacity) merge_pairs(*map);
    replace(*map, (entry){offset, offset + run.bytes, run.cause, run.state});
    unlock_map(*map);
}

vl_value_run value_map_get(value_map *map, uint64_t offset, uint64_t bytes) {
    vl_value_run run = {.bytes = bytes, .state = VL_COMPUTED};
    if (!map) return run;
    lock_map(map);
    const size_t index = first_ending_after(map, offset);
    const entry *next = &map->entries[index];
    if (index < map->count && next->start > offset)
        run.bytes = vl_min(bytes, next->start - offset);
    else if (index < map->count)
        run = (vl_value_run){vl_min(bytes, next->end - offset), next->state,
                             map->shared ? shared_cause : next->cause};
    unlock_map(map);
    return run;
}

value_map *value_map_share(value_map *map, void *memory) {
    value_map *shared = memory;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&shared->lock, &attributes);
    shared->shared = true;
    shared->capacity = (SHARED_MAP_BYTES - sizeof *shared) / sizeof(entry);
    if (!map) return shared;
    while (map->count > shared->capacity) merge_pairs(map);
    memcpy(shared->entries, map->entries, map->count * sizeof(entry));
    shared->count = map->count;
    free(map);
    return shared;
}
