#ifndef VL_PROFILER_DEMANGLE_H
#define VL_PROFILER_DEMANGLE_H

#include "string_table.h"

/* Remembers names by their addresses, so they must not move. All zeroes is a new one. */
typedef struct demangler {
    map known;
    string_table names;
} demangler;

/* The name itself if it is not C++'s, or if this machine has no C++ library. */
const char *demangled(demangler *self, const vl_host_allocator *host, const char *name);
void demangler_clear(demangler *self, const vl_host_allocator *host);

#endif
