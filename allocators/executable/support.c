#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const role_names[] = {"",         "parameter",    "constant", "temp",
                                  "live-out", "thread-local", NULL};
const char *const thunk_names[] = {"",         "kernel",   "copy",   "memset", "wait",
                                   "sequence", "callback", "custom", NULL};

void note_failure(first_error *of, vl_status status, const char *format, ...) {
    if (!is_ok(of)) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(of->error.message, sizeof of->error.message, format, arguments);
    va_end(arguments);
    of->status = status;
}

bool adopt(first_error *of, vl_status status, const vl_error *error) {
    if (status != VL_OK && is_ok(of)) *of = (first_error){status, *error};
    return status == VL_OK;
}

vl_status conclude(const first_error *of, vl_error *error) {
    if (!is_ok(of) && error) *error = of->error;
    return of->status;
}

void *host_allocate(const vl_host_allocator *host, size_t count, size_t each, first_error *of) {
    size_t bytes = 0;
    void *made = NULL;
    if (!__builtin_mul_overflow(count ? count : 1, each, &bytes))
        made = host->allocate ? host->allocate(host->context, bytes) : malloc(bytes);
    if (made) return memset(made, 0, bytes);
    note_failure(of, VL_ERR_OOM, "the host has no room for %zu records of %zu bytes", count, each);
    return NULL;
}

void host_free(const vl_host_allocator *host, void *pointer) {
    if (!host->allocate)
        free(pointer);
    else if (pointer)
        host->deallocate(host->context, pointer);
}

typedef union arena_item {
    union arena_item *older;
    max_align_t alignment;
} arena_item;

void *arena_allocate(arena *in, size_t count, size_t each, first_error *of) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, each, &bytes)) bytes = SIZE_MAX;
    /* One record for the link, and one that leaves at least a zero byte after the items. */
    arena_item *made = host_allocate(&in->host, bytes / sizeof *made + 2, sizeof *made, of);
    if (!made) return NULL;
    made->older = in->newest;
    in->newest = made;
    return made + 1;
}

void *arena_copy(arena *in, const void *items, size_t count, size_t each, first_error *of) {
    void *copy = items ? arena_allocate(in, count, each, of) : NULL;
    return copy ? memcpy(copy, items, count * each) : NULL;
}

char *arena_text(arena *in, const char *text, first_error *of) {
    return text ? arena_copy(in, text, strlen(text), 1, of) : NULL;
}

void arena_free(arena all) {
    for (arena_item *older = NULL; all.newest; all.newest = older) {
        older = all.newest->older;
        host_free(&all.host, all.newest);
    }
}

bool is_valid_index(const vl_shape_index *index) {
    if (index->length > VL_MAX_TUPLE_DEPTH) return false;
    for (uint32_t i = 0; i < index->length; i++) {
        if (index->path[i] < 0) return false;
    }
    return true;
}

int compare_indexes(const vl_shape_index *a, const vl_shape_index *b) {
    for (uint32_t i = 0; i < a->length && i < b->length && i < VL_MAX_TUPLE_DEPTH; i++) {
        if (a->path[i] != b->path[i]) return a->path[i] < b->path[i] ? -1 : 1;
    }
    return (a->length > b->length) - (a->length < b->length);
}

short_text index_text(const vl_shape_index *index) {
    short_text made = {"{"};
    char *end = made.text + 1;
    for (uint32_t i = 0; i < index->length && i < VL_MAX_TUPLE_DEPTH; i++)
        end += sprintf(end, i ? ", %d" : "%d", index->path[i]);
    *end = '}';
    return made;
}

short_text parameter_text(int32_t parameter, const vl_shape_index *index) {
    short_text made;
    snprintf(made.text, sizeof made.text, "parameter %d at %.220s", parameter,
             index_text(index).text);
    return made;
}
