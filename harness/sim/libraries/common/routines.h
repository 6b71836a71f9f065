/* One function serves a family of exported ones, which differ in their element type or in the width
 * of their sizes:
 *
 *     EXPORTS("cublas{S,D,C,Z}copy_v2{,_64}")
 *     int blas_copy(const routine *r, blas_handle *h, count n, const void *x, ...)
 *
 * generate_entries.py expands the braces, and writes a function for each name that calls this one.
 * Any other parameter must be a pointer with a visible star, or of a standard type. */
#ifndef VL_ROUTINES_H
#define VL_ROUTINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTS(patterns)

/* The caller passes an int64_t if the function's name has "64" in it, and otherwise an int. */
typedef int64_t count;

typedef struct routine {
    const char *name;
    const char *variant; /* what the pattern's first braces gave, such as "S" or "Zd" */
    bool wide;           /* its counts are 64 bits */
} routine;

/* Reports the call, and returns its status. A generated function calls this itself if a parameter
 * named `work` is null, and the next, named `length` or `bytes`, is not zero. */
int refuse_null_workspace(const routine *r);

#endif
