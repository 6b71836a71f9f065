/* Containers for the readers and the engine. Running out of memory ends the process. */
#ifndef VL_KERNELS_SUPPORT_H
#define VL_KERNELS_SUPPORT_H

#include "base/util.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

extern void (*_Atomic on_out_of_memory)(void);
void *must_have(void *allocated) __attribute__((returns_nonnull));
static inline void *zeroed(size_t bytes) { return must_have(calloc(1, bytes ? bytes : 1)); }

/* A growing array. APPEND gives a pointer to a new, zeroed item. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
void *grow_list(void *items, size_t count, size_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));
#define APPEND(list)                                                                               \
    ((list).items = (__typeof__((list).items))grow_list(                                           \
         (void *)(list).items, (list).count, &(list).capacity, sizeof(__typeof__(*(list).items))), \
     &(list).items[(list).count++])
#define EACH(item, list)                                                                           \
    for (__typeof__(&*(list).items) item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
#define FREE_LIST(list) free((void *)(list).items)

/* Allocations that are freed together. */
typedef LIST(void *) arena;
void *arena_keep(arena *owner, void *allocated);
static inline void *arena_take(arena *owner, size_t bytes) {
    return arena_keep(owner, zeroed(bytes));
}
void arena_clear(arena *owner);

/* Not terminated. */
typedef struct text {
    const char *start;
    size_t length;
} text;

static inline text text_of(const char *string) { return (text){string, strlen(string)}; }
static inline bool same_text(text a, text b) {
    return a.length == b.length && !memcmp(a.start, b.start, a.length);
}
static inline bool text_is(text a, const char *string) { return same_text(a, text_of(string)); }
char *arena_copy(arena *owner, text copied);
/* Whether it is one of the words, which single spaces divide. */
bool is_among(text word, const char *words);

/* From names, whose bytes must last, to pointers. */
typedef struct name_map {
    struct map_entry {
        text name;
        void *value;
    } *entries;
    size_t count, capacity;
} name_map;

void *map_find(const name_map *map, text name);
void map_set(name_map *map, text name, void *value);

#endif
