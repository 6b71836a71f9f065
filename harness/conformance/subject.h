/* The allocator under test: an ops table, or a bare pair of functions dressed as one. */
#ifndef VL_SUBJECT_H
#define VL_SUBJECT_H

#include <stdbool.h>
#include <vramlab/allocator.h>

typedef struct subject_spec {
    const char *library;
    const char *alloc, *free, *release; /* symbols of a bare subject, else NULL */
    char *declarations;                 /* comma-separated; consumed */
    const char *const *options;
} subject_spec;

typedef struct subject_info {
    vl_allocator_ops ops; /* whole, with the defaults filled in */
    const char *const *options;
    /* A bare subject has no statuses and one set of state for the life of its process. */
    bool bare;
    void *library;
} subject_info;

extern subject_info subject;

vl_status load_subject(subject_spec spec, vl_error *error);

/* NULL past the last. */
const char *capability_name(unsigned bit);

/* A function of the CUDA runtime that the subject itself calls, be that shared or linked into it.
 * NULL if it has none, or has one whose symbols were stripped. */
void *subject_runtime_function(const char *name);

#endif
