/* What each kind of subject gives the runner. */
#ifndef VL_SUITE_H
#define VL_SUITE_H

#include "subjects/loading.h"

#include <stdio.h>

typedef struct suite {
    /* Loads the subject's library, and fills in `subject`. */
    vl_status (*open)(subject_spec given, vl_error *error);
    /* Lists its cases, as lines of tab-separated fields that `vramlab check` reads. */
    void (*describe)(FILE *file);
    /* Passes by returning. */
    void (*run)(const char *id);
} suite;

/* Each kind's suite.c defines this. */
extern const suite the_suite;

#endif
