#include "string_table.h"

typedef struct stored_string {
    struct stored_string *older;
    uint64_t number;
    size_t length;
    char text[];
} stored_string;

/* Kernels' names run to hundreds of bytes, so two words are taken at a step. */
static uint64_t hash_of(const char *text, size_t length) {
    uint64_t first = length, second = 0, words[2];
    const size_t step = sizeof words;
    for (; length >= step; text += step, length -= step) {
        memcpy(words, text, step);
        first = mix(first ^ words[0]);
        second = mix(second ^ words[1]);
    }
    words[0] = words[1] = 0;
    memcpy(words, text, length);
    return mix(mix(first ^ words[0]) + 1) ^ mix(second ^ words[1]);
}

const char *string_intern(string_table *self, const vl_host_allocator *host, const char *text,
                          uint64_t limit) {
    if (!text || !*text) return "";
    const size_t length = strlen(text);
    uint64_t key = hash_of(text, length);
    for (const stored_string *found = NULL; (found = map_pointer(&self->by_hash, key)); key++) {
        if (found->length == length && !memcmp(found->text, text, length)) return found->text;
    }
    if (self->count >= or_unlimited(limit)) return "";
    stored_string *added = host_allocate(host, sizeof *added + length + 1);
    if (!added || !map_add(&self->by_hash, host, key, (uintptr_t)added)) {
        host_free(host, added);
        return NULL;
    }
    *added = (stored_string){self->newest, ++self->count, length};
    self->newest = added;
    return memcpy(added->text, text, length + 1);
}

const char *string_intern_or_empty(string_table *self, const vl_host_allocator *host,
                                   const char *text, uint64_t limit) {
    const char *stored = string_intern(self, host, text, limit);
    return stored ? stored : "";
}

const char *string_intern_hinted(string_table *self, const vl_host_allocator *host,
                                 const char *text, string_hints *hints) {
    if (!text || !*text) return "";
    const char **hint = &hints->stored[(mix((uintptr_t)text) >> 32) % COUNT(hints->stored)];
    if (!*hint || strcmp(*hint, text) != 0) *hint = string_intern(self, host, text, 0);
    return *hint;
}

uint64_t string_number(const char *stored) {
    return ((const stored_string *)(stored - offsetof(stored_string, text)))->number;
}

void string_table_adopt(string_table *self, const vl_host_allocator *host, string_table *other) {
    stored_string **end = &other->newest;
    while (*end) end = &(*end)->older;
    *end = self->newest;
    self->newest = other->newest;
    other->newest = NULL;
    string_table_clear(other, host);
}

void string_table_clear(string_table *self, const vl_host_allocator *host) {
    for (stored_string *older = NULL; self->newest; self->newest = older) {
        older = self->newest->older;
        host_free(host, self->newest);
    }
    map_clear(&self->by_hash, host);
    self->count = 0;
}
