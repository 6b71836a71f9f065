/* The suites whose subject is an ops table of their own, and not an allocator.
 *
 * The subject's library is loaded by start_cuda() or load_subject(). It must be CUDA's client like
 * any other, so the helpers of device.h, faults.h, stream_holds.h and held_resources.h all apply.
 */
#ifndef VL_TABLE_SUITE_H
#define VL_TABLE_SUITE_H

#include "case.h"
#include "suite.h"

typedef struct table_entry {
    const char *name;
    size_t offset;
} table_entry;

/* The table begins with uint32_t struct_size and abi_version. */
typedef struct ops_table {
    const char *symbol; /* the function that returns it */
    uint32_t abi_version;
    void *table; /* where it is copied to */
    size_t table_bytes;
    const table_entry *required;    /* functions that may not be NULL; ends with an empty entry */
    const test_case *const *groups; /* ends with NULL */
} ops_table;

/* Such a suite defines this, and makes `the_suite` of the three functions below. */
extern const ops_table the_table;

vl_status open_table(subject_spec given, vl_error *error);
void describe_table_cases(FILE *file);
void run_table_case(const char *id);

#endif
