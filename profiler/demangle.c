#include "demangle.h"

#include <dlfcn.h>
#include <pthread.h>

static char *(*demangle)(const char *name, char *into, size_t *length, int *status);

static void find_demangler(void) {
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    if (library) demangle = (__typeof__(demangle))dlsym(library, "__cxa_demangle");
}

const char *demangled(demangler *self, const vl_host_allocator *host, const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(name, "_Z", 2) != 0) return name;
    const char *found = map_pointer(&self->known, (uintptr_t)name);
    if (found) return found;
    pthread_once(&once, find_demangler);
    int status = 0;
    char *text = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    found = string_intern_or_empty(&self->names, host, text, 0);
    free(text);
    if (!*found) found = name;
    map_add(&self->known, host, (uintptr_t)name, (uintptr_t)found);
    return found;
}

void demangler_clear(demangler *self, const vl_host_allocator *host) {
    map_clear(&self->known, host);
    string_table_clear(&self->names, host);
}
