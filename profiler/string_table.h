/* One lasting copy of each distinct string. All zeroes is an empty table. */
#ifndef VL_PROFILER_STRING_TABLE_H
#define VL_PROFILER_STRING_TABLE_H

#include "map.h"

typedef struct string_table {
    map by_hash;
    struct stored_string *newest;
    uint64_t count;
} string_table;

/* "" for NULL or empty text, and for a new string at the limit; NULL if there was no memory. */
const char *string_intern(string_table *self, const vl_host_allocator *host, const char *text,
                          uint64_t limit);
/* The same, with "" for no memory too. */
const char *string_intern_or_empty(string_table *self, const vl_host_allocator *host,
                                   const char *text, uint64_t limit);
/* Saves hashing a string that comes again from the same address, as CUPTI's names do. It serves one
 * table, and must be zeroed when that is cleared. */
typedef struct string_hints {
    const char *stored[512];
} string_hints;

const char *string_intern_hinted(string_table *self, const vl_host_allocator *host,
                                 const char *text, string_hints *hints);
/* Of a stored string that is not empty: how many its table held once it was added. */
uint64_t string_number(const char *stored);
/* Keeps the other table's strings alive, and leaves that one empty. */
void string_table_adopt(string_table *self, const vl_host_allocator *host, string_table *other);
void string_table_clear(string_table *self, const vl_host_allocator *host);

#endif
