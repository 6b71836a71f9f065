/* The suites whose subject is an ops table of their own, and not an allocator. Each is a program
 * that has table.c where the allocators' has loading.c and catalogue.c.
 *
 * The subject's library is loaded by start_cuda() or load_subject(). It must be CUDA's client like
 * any other, so the helpers of device.h, faults.h, gates.h and holdings.h all apply. */
#ifndef VL_TABLE_SUITE_H
#define VL_TABLE_SUITE_H

#include "case.h"

typedef struct table_entry {
    const char *name;
    size_t offset;
} table_entry;

/* The table begins with uint32_t struct_size and abi_version. */
typedef struct table_suite {
    const char *symbol; /* the function that returns it */
    uint32_t abi_version;
    void *table; /* where it is copied to */
    size_t table_bytes;
    const table_entry *required;    /* functions that may not be NULL; ends with an empty entry */
    const test_case *const *groups; /* ends with NULL */
} table_suite;

/* Each suite defines this. */
extern const table_suite the_suite;

#endif
