#include "support.h"

#include <stdarg.h>
#include <stdio.h>

void *host_allocate(const vl_host_allocator *host, size_t bytes) {
    return host->allocate ? host->allocate(host->context, bytes) : malloc(bytes);
}

void *host_zeroed(const vl_host_allocator *host, size_t count, size_t element_bytes) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_bytes, &bytes)) return NULL;
    void *made = host_allocate(host, bytes ? bytes : 1);
    return made ? memset(made, 0, bytes) : NULL;
}

void host_free(const vl_host_allocator *host, const void *pointer) {
    if (!host->allocate)
        free((void *)pointer);
    else if (pointer)
        host->deallocate(host->context, (void *)pointer);
}

char *host_copy_text(const vl_host_allocator *host, const char *text) {
    const size_t bytes = strlen(text) + 1;
    char *copy = host_allocate(host, bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

void *host_grow(const vl_host_allocator *host, void *array, size_t *capacity, size_t wanted,
                size_t element_bytes) {
    if (wanted <= *capacity) return array;
    const size_t count = profiler_max(profiler_max(wanted, 2 * *capacity), 16);
    void *grown = host_zeroed(host, count, element_bytes);
    if (!grown) return NULL;
    if (array) memcpy(grown, array, *capacity * element_bytes);
    host_free(host, array);
    *capacity = count;
    return grown;
}

void say_why(vl_error *error, int native, const char *format, ...) {
    if (!error) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->native = native;
}
